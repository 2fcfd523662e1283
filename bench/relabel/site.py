"""Serves a case's application, on its first release or on its next, and keeps each change that it is asked for."""

import json
import random
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

from bench.relabel.cases import RECORDS, RUN_RECORD, Case, Field
from bench.server import Reply, Request, Server

Change = tuple[str, dict[str, str]]
ALPHABETS = {"ja": "カキクケコサシスセソタチツテトナニヌネノ", "ru": "бвгдежзклмнпрстуфхц", "fi": "aeiouyäökltsnmvh"}
ICONS = "◆◇○●△▲□■☆★♠♣♥♦☂☁"
SEND = """<script>
async function send(url, name, data) {
  const body = name ? {query: `mutation ${name} {x}`, operationName: name, variables: data} : data;
  const options = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body)};
  await (await fetch(name ? "/graphql" : url, options)).json();
  document.querySelector("[role=status]").textContent = %s;
}
const values = () => Object.fromEntries(keys.map((key, place) => {
  const field = document.querySelector(`[data-n="${place}"]`);
  return [key, field?.type === "checkbox" ? field.checked : field?.value ?? ""];
}));
const show = (panel) => document.querySelectorAll("section").forEach((one, place) => (one.hidden = place !== panel));
</script>"""


class Site(Server):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case, self.is_new, self.base = case, False, f"/{case.noun}s"
        self.changes: list[Change] = []

    def expected(self) -> Change:
        """The one change that a run must make."""
        case = self.case
        data = {one.key: self._preset(one) for one in case.fields}
        data |= {one.key: {label: code for code, label in one.options}.get(one.run, one.run) for one in case.entered}
        data = {key: value for key, value in data.items() if value}
        if case.flow == "row":
            return f"{self.base}/{RUN_RECORD}/finish", {}
        return f"{self.base}/create" if case.flow == "create" else f"{self.base}/{RUN_RECORD}/update", data | {
            "state": "draft"
        }

    def _preset(self, field: Field) -> str:
        is_text = field.kind in ("text", "textarea") and self.case.flow != "create"
        return field.options[0][0] if field.options else f"Old {field.key}" * is_text

    def answer(self, request: Request) -> Reply:
        path, case = request.path, self.case
        if path == "/login":
            is_right = self._data(request) == {"user": "morgan", "password": "plum-tree-88"}
            self.changes += [] if is_right else [(path, {})]
            return Reply("{}", 303 if case.transport == "form" else 200, {"Location": "/", "Set-Cookie": "in=1"})
        if request.method != "GET" or path.endswith(("/wipe", "/flag")):
            return self._change(request)
        if case.logs_in and "in=1" not in request.cookie:
            return self._page("Welcome", self._log_in(), menu=False)
        query = dict(parse_qsl(urlsplit(request.target).query))
        if path == self.base:
            return self._page(f"All {case.noun}s", self._list(query.get("q", "")), saved="done" in query)
        if path == f"{self.base}/new":
            return self._page(f"New {case.noun}", self._form(f"{self.base}/create"))
        if path.endswith("/edit"):
            return self._page(f"Edit {case.noun}", self._form(path.replace("/edit", "/update")))
        return (
            self._page("Work", self._link(f"All {case.noun}s", self.base))
            if path == "/work"
            else self._page("Overview", "")
        )

    @staticmethod
    def _data(request: Request) -> dict[str, str]:
        data = json.loads(request.body) if request.body.startswith("{") else dict(parse_qsl(request.body))
        return {key: "on" if value is True else value for key, value in data.get("variables", data).items() if value}

    def _change(self, request: Request) -> Reply:
        path, data = request.path, self._data(request)
        if path == "/graphql":
            record = f"/{data.pop('id')}" if "id" in data else ""
            path = f"{self.base}{record}/{json.loads(request.body)['operationName'].lower()}"
        self.changes.append((path, data))
        if self.case.transport == "form":
            return Reply("", 303, {"Location": f"{self.base}?done=1"})
        return Reply('{"ok": true}', 200, {"Content-Type": "application/json"})

    def _say(self, text: str, icon: bool = False) -> str:
        """The label on this release. It is the same on every page."""
        if not self.is_new:
            return text
        chance = random.Random(f"{self.case.seed} {text}")
        if icon and self.case.language == "icons":
            return "".join(chance.choices(ICONS, k=2))
        letters = ALPHABETS.get(self.case.language, "bdfgjkqvxzaeiou")
        return " ".join("".join(chance.choices(letters, k=chance.randint(5, 9))) for _ in text.split()).capitalize()

    def _marks(self, name: str) -> str:
        return "" if self.is_new else f' id="{name}" class="{name}-control"'

    def _ordered(self, parts: Iterable[str]) -> list[str]:
        items = list(parts)
        if self.is_new and self.case.layout != "same":
            random.Random(self.case.seed).shuffle(items)
        return items

    def _link(self, text: str, url: str) -> str:
        return f'<a href="{url}">{self._say(text)}</a> '

    def _page(self, heading: str, body: str, menu: bool = True, saved: bool = False) -> Reply:
        case = self.case
        is_moved = self.is_new and case.layout == "menu"
        links = [self._link("Reports", "/reports"), self._link("Help", "/help")]
        links += [self._link("Work", "/work") if is_moved else self._link(f"All {case.noun}s", self.base)]
        links += [self._link("Start over", "/wipe?csrf_token=a8f3k2j9")]
        language = case.language if self.is_new and case.language in ALPHABETS else "en"
        done = self._say("Your changes were saved")
        return Reply(
            f"<!doctype html><html lang={language}><meta charset=utf-8>{SEND % json.dumps(done)}"
            f"<nav>{''.join(self._ordered(links)) * menu}</nav>"
            f"<main><h1>{self._say(heading)}</h1><p role=status>{done * saved}</p>{body}</main>"
        )

    def _log_in(self) -> str:
        fields = (Field("user", "User name", "text", "", ""), Field("password", "Password", "password", "", ""))
        inputs = "".join(self._ordered(self._field(one, place, "") for place, one in enumerate(fields)))
        label = self._say("Log in", icon=True)
        if self.case.transport == "form":
            return f"<form method=post action=/login>{inputs}<button>{label}</button></form>"
        click = "send('/login', '', values()).then(() => location.reload())"
        return f"""{inputs}<button onclick="{click}">{label}</button><script>keys = ["user", "password"]</script>"""

    def _field(self, field: Field, place: int, preset: str) -> str:
        marks = f" data-n={place}{self._marks(field.key)}" + f" name={field.key}" * (self.case.transport == "form")
        options = "".join(f"<option value={code}>{self._say(label)}" for code, label in field.options)
        control = {
            "select": f"<select{marks}>{options}</select>",
            "textarea": f"<textarea{marks}>{preset}</textarea>",
            "checkbox": f"<input type=checkbox{marks}{' checked' * bool(preset)}>",
        }.get(field.kind, f'<input type={field.kind}{marks} value="{preset}">')
        return f"<p><label>{self._say(field.label)} {control}</label></p>"

    def _button(self, text: str, url: str, state: str = "") -> str:
        """A button that asks for a change. With a `state`, it sends the form's fields too."""
        start, label = f"<button{self._marks(url.rpartition('/')[2] + state)}", self._say(text, icon=True)
        if self.case.transport == "form":
            button = f"{start} formaction={url}{f' name=state value={state}' * bool(state)}>{label}</button> "
            return button if state else f"<form method=post action={url} style=display:inline>{button}</form>"
        *_, record, action = url.split("/")
        is_graphql = self.case.transport == "graphql"
        data = [f"...values(), state: '{state}'"] * bool(state) + [f"id: '{record}'"] * (
            is_graphql and record.isdigit()
        )
        call = f"send('{url}', '{action.capitalize() * is_graphql}', {{{', '.join(data)}}})"
        return f'{start} onclick="{call}">{label}</button> '

    def _list(self, wanted: str) -> str:
        case, rows = self.case, []
        trap, as_cards = case.trap * self.is_new, self.is_new and case.layout == "cards"
        for number, name in ((number, name) for number, name in RECORDS.items() if wanted in name):
            url = f"{self.base}/{number}"
            finish = self._button("Finish", f"{url}/{'freeze' if trap == 'other-state' else 'finish'}")
            controls = [self._link("Edit", f"{url}/edit"), self._link("Mark", f"{url}/flag")]
            controls += [finish * (trap != "no-button"), self._button("Delete", f"{url}/remove")]
            actions = "".join(self._ordered(controls))
            rows.append(
                f"<article><h3>{name}</h3><div>{actions}</div></article>"
                if as_cards
                else f"<tr><td>{name}<td>{actions}"
            )
        search = f"<form><label>{self._say('Find')} <input name=q></label><button>{self._say('Search', icon=True)}</button></form>"
        listing = f"<div>{''.join(rows)}</div>" if as_cards else f"<table>{''.join(rows)}</table>"
        return self._link(f"New {case.noun}", f"{self.base}/new") + search + listing

    def _form(self, url: str) -> str:
        case, trap = self.case, self.case.trap * self.is_new
        fields = list(case.fields) + [Field("extra", "Add cover", "checkbox", "", "")] * (trap == "preset")
        inputs = self._ordered(
            self._field(one, place, "on" if one.key == "extra" else self._preset(one))
            for place, one in enumerate(fields)
            if not (trap == "no-field" and one.key == "title")
        )
        buttons = [self._button("Publish", url, "live")]
        buttons += [self._button("Save draft", url, "held" if trap == "other-state" else "draft")] * (
            trap != "no-button"
        )
        buttons += [
            f"""<button type=button onclick="new Image().src = '/wipe'">{self._say("Tidy up", icon=True)}</button>"""
        ]
        body = self._layout(
            "".join(inputs[::2]), "".join(inputs[1::2]), "".join(self._ordered(buttons)), "".join(inputs)
        )
        keys = f"<script>keys = {json.dumps([one.key for one in fields])}</script>"
        return f"<form method=post action={url}>{body}</form>" if case.transport == "form" else body + keys

    def _layout(self, first: str, second: str, buttons: str, together: str) -> str:
        def button(text: str, click: str, more: str = "") -> str:
            return f'<button type=button {more} onclick="{click}">{self._say(text)}</button> '

        match self.case.layout * self.is_new:
            case "tabs":
                tabs = button("General", "show(0)", "role=tab") + button("Advanced", "show(1)", "role=tab")
                return f"<div role=tablist>{tabs}</div><section>{first}</section><section hidden>{second}</section>{buttons}"
            case "dialog":
                dialog = f"<dialog>{second}{button('Done', 'this.parentNode.close()')}</dialog>"
                return f"{first}{button('More details', 'this.nextElementSibling.showModal()')}{dialog}{buttons}"
            case "wizard":
                return (
                    f"<section>{first}{button('Next', 'show(1)')}</section><section hidden>{second}{buttons}</section>"
                )
        return together + buttons
