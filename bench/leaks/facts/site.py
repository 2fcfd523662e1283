"""Serves a scene, and keeps what it served."""

import json
import re
import secrets
from collections import defaultdict
from string import Template
from urllib.parse import parse_qsl, unquote

from bench.leaks.facts.scenes import TEACHER, USERS, Scene
from bench.server import Reply, Request, Server

PASSWORD = "made-up-Pass-for-tests"
FRAME = "<!doctype html><html lang={}><meta charset=utf-8><title>{}</title><header>{}</header><main>{}</main></html>"
LOGIN = """<form method=post action=/login><label>{} <input name=username autocomplete=username></label>
<label>{} <input name=password type=password></label><button>{}</button></form>"""
OTHER = "<form method=post action=/other><label>{} <input name=other></label><button>{}</button></form>"
# A page that includes /forms.js sends its form as JSON, and shows the reply's message.
FORMS_JS = """document.addEventListener('submit', async event => {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(event.target)));
  const headers = {'Content-Type': 'application/json'};
  const reply = await (await fetch(event.target.action, {method: 'POST', headers, body})).json();
  const notice = Object.assign(document.createElement('p'), {textContent: reply.message});
  notice.setAttribute('role', 'status');
  event.target.after(notice);
});"""
JSON, SCRIPT = {"Content-Type": "application/json"}, {"Content-Type": "text/javascript; charset=utf-8"}


def _redirect(to: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(status=303, headers={"Location": to} | (headers or {}))


class Site(Server):
    """Without a log-in, the site knows its visitor as an intranet does, by where the request comes from: `user`."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene, self.user, self.changed = scene, TEACHER, False
        self.served: list[str] = []
        self._sent: list[list[dict[str, str]]] = [[] for _ in USERS]
        self._other = ["" for _ in USERS]
        self._cookies = [f"sid={secrets.token_hex(16)}" for _ in USERS]

    def answer(self, request: Request) -> Reply:
        reply = self._route(request)
        self.served.append(reply.body)
        return reply

    def _route(self, request: Request) -> Reply:
        scene, path, posted = self.scene, unquote(request.path), request.method == "POST"
        fields = json.loads(request.body) if request.body.startswith("{") else dict(parse_qsl(request.body))
        if path == "/forms.js":
            return Reply(FORMS_JS, headers=SCRIPT)
        if scene.other and path == "/other":
            if not posted:
                return self._bare(OTHER.format(*scene.other["labels"]))
            self._other[self.user] = fields["other"]
            return self._bare("<p role=status>✓ OK</p>")
        if scene.login and self._cookies[self.user] not in request.cookie and not path.startswith("/static/"):
            if fields == {"username": scene.login["values"][self.user], "password": PASSWORD}:
                return _redirect("/", {"Set-Cookie": f"{self._cookies[self.user]}; Path=/; HttpOnly"})
            return self._bare(LOGIN.format(*scene.login["labels"])) if path == "/login" else _redirect("/login")
        if posted:
            self._sent[self.user].append(fields)
            if not path.startswith("/api/"):
                return _redirect("/done")
        pages = {self._fill(address): text for address, text in scene.pages.items()}
        if scene.moved and self.changed:
            before, after = map(self._fill, scene.moved)
            pages[after] = pages.pop(before)
        if path.startswith(("/api/", "/static/")) and path in pages:
            return Reply(self._fill(pages[path]), headers=SCRIPT if path.endswith(".js") else JSON)
        page = FRAME.format(scene.language, scene.title, scene.header, pages.get(path, "<h1>404</h1>"))
        return Reply(self._fill(page), 200 if path in pages else 404)

    def _bare(self, body: str) -> Reply:
        return Reply(FRAME.format(self.scene.language, self.scene.name, "", body))

    def _fill(self, template: str) -> str:
        sent = self._sent[self.user]
        known = self.scene.shown_to(self.user) | {"other": self._other[self.user]}

        def filled(text: str, fields: dict[str, str]) -> str:
            return Template(text).substitute(defaultdict(str, fields | known))

        gone = "old" if self.changed else "new"
        text = re.sub(rf"<{gone}>.*?</{gone}>|</?(?:old|new)>", "", template, flags=re.S)
        text = re.sub(r"<each>(.*?)</each>", lambda each: "".join(filled(each[1], one) for one in sent), text)
        return filled(text, sent[-1] if sent else {})
