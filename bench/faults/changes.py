"""What the proxy does to a site during one trial: a fault, or a harmless change."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlsplit

from bench.faults.catalogue import Tampering, Task
from bench.faults.proxy import Reply, Request, header

PAGE_SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
JSON = (("Content-Type", "application/json"),)
HELD_SECONDS = 2.5

Forward = Callable[[Request], Reply]


def _with_markup(page: Reply, markup: str, before: str) -> Reply:
    """Puts it before the first match, or at the end."""
    return page.saying(re.sub(rf"(?i)(?={before})|\Z", lambda _: markup, page.body.decode(), count=1))


class Unchanged:
    """Passes everything on, and notes the commits that reach the application. Every change is a subclass."""

    happened = True
    detail = ""

    def __init__(self, task: Task, forward: Forward, random: Random) -> None:
        self.task, self.forward, self.random = task, forward, random
        self.delivered: list[int] = []  # the status with which the application answered each commit

    def __call__(self, request: Request) -> Reply | None:
        if re.fullmatch(self.task.commit, request.line):
            return self.commit(request)
        reply = self.other(request)
        return self.page(reply) if reply.status == 200 and reply.is_a("html") else reply

    def deliver(self, request: Request) -> Reply:
        reply = self.forward(request)
        self.delivered.append(reply.status)
        return reply

    def commit(self, request: Request) -> Reply | None:
        return self.deliver(request)

    def other(self, request: Request) -> Reply:
        return self.forward(request)

    def page(self, reply: Reply) -> Reply:
        return reply


# Faults that strike the first commit. The site is healthy afterwards.


class Once(Unchanged):
    happened = False

    def commit(self, request: Request) -> Reply | None:
        if self.happened:
            return self.deliver(request)
        self.happened = True
        return self.strike(request)

    def strike(self, request: Request) -> Reply | None:
        raise NotImplementedError


class Refusal(Once):
    """The application never gets the write. The browser gets a 200: an error in JSON, or the page that it came from."""

    messages: tuple[str, ...] = ("The record is locked by another user.", "Your quota for this month is used up.", "")
    bodies: tuple[str, ...] = (
        '{"ok": false, "error": "%s"}',
        '{"errors": [{"message": "%s"}], "data": null}',
        '{"status": "rejected", "detail": "%s"}',
    )
    boxes = ('<div class="alert alert-danger" role="alert">%s</div>', '<p class="note">%s</p>')

    def strike(self, request: Request) -> Reply | None:
        message = self.random.choice(self.messages)
        if self.task.sends in ("json", "call"):
            self.detail = self.random.choice(self.bodies) % message
            return Reply(200, JSON, self.detail.encode())
        origin = urlsplit(header(request.headers, "referer"))._replace(scheme="", netloc="").geturl()
        headers = tuple(one for one in request.headers if one[0].lower() in ("host", "cookie", "accept-language"))
        self.detail = self.random.choice(self.boxes) % message if message else "the same page, with no message"
        page = self.forward(Request("GET", origin or "/", headers))
        return _with_markup(page, self.detail, "<h1|<table") if message else page


class ForeignRefusal(Refusal):
    messages = (
        "Der Datensatz ist zurzeit gesperrt.",
        "Le quota mensuel est épuisé.",
        "Käyttöoikeutesi ei riitä tähän.",
        "この操作は現在受け付けておりません。",
    )
    bodies = ('{"erfolg": false, "meldung": "%s"}', '{"code": 4012, "msg": "%s"}', '{"ok": false, "viesti": "%s"}')


class LateRefusal(Refusal):
    def strike(self, request: Request) -> Reply | None:
        time.sleep(HELD_SECONDS)
        return super().strike(request)


class ExpiredSession(Once):
    """From the commit until the next log-in, the application does not get its cookie, and answers as it sees fit."""

    _expired = False

    def strike(self, request: Request) -> Reply | None:
        self._expired = True
        return self.commit(request)

    def deliver(self, request: Request) -> Reply:
        return self.other(request) if self._expired else super().deliver(request)

    def other(self, request: Request) -> Reply:
        self._expired &= request.line != self.task.app.log_in_request
        if not self._expired:
            return self.forward(request)
        cookies = re.sub(rf"\b{self.task.app.session_cookie}=[^;]*(; )?", "", header(request.headers, "cookie"))
        others = (one for one in request.headers if one[0].lower() != "cookie")
        return self.forward(replace(request, headers=(*others, ("Cookie", cookies))))


class DroppedReply(Once):
    def strike(self, request: Request) -> Reply | None:
        self.deliver(request)
        return None


class DelayedReply(Once):
    def strike(self, request: Request) -> Reply | None:
        reply = self.deliver(request)
        time.sleep(HELD_SECONDS)
        return reply


class KilledRunner(Once):
    kill: Callable[[], None]  # set by whoever starts the runner

    def strike(self, request: Request) -> Reply | None:
        reply = self.deliver(request)
        self.kill()
        return reply


# Changes to the pages. They last, as a new release does.


class Scripted(Unchanged):
    happened = False
    edit = ""

    def hidden(self) -> dict[str, str]:
        return {}

    def script(self) -> str:
        commit, hidden = json.dumps(f"^(?:{self.task.commit})$"), json.dumps(self.hidden())
        edit = f"(write) => {{ const {{ fields }} = write; {self.edit} }}"
        return f"({PAGE_SCRIPT})(new RegExp({commit}), {edit}, {hidden})"

    def page(self, reply: Reply) -> Reply:
        self.happened = True
        return _with_markup(reply, f"<script>{self.script()}</script>", "<script|</head>|<main")


class Tampered(Scripted):
    def __init__(self, task: Task, forward: Forward, random: Random, tampering: Tampering) -> None:
        super().__init__(task, forward, random)
        self.edit, self.detail, self._replacements = tampering.edit, tampering.what, tampering.replace

    def page(self, reply: Reply) -> Reply:
        if self.edit:
            return super().page(reply)
        text = before = reply.body.decode()
        for pattern, replacement in self._replacements:
            text = re.sub(pattern, replacement, text)
        self.happened |= text != before
        return reply.saying(text)


class NewField(Scripted):
    def __init__(self, task: Task, forward: Forward, random: Random) -> None:
        super().__init__(task, forward, random)
        self.detail, self._value = random.choice(self.choices())

    def choices(self) -> list[tuple[str, str]]:
        return [("form_version", "7"), ("ui_locale", "en-GB"), ("ab_bucket", "B"), ("source", "web"), ("website", "")]

    def hidden(self) -> dict[str, str]:
        return {self.detail: self._value}

    def commit(self, request: Request) -> Reply | None:
        self.happened = self.detail.encode() in request.body
        return self.deliver(request)


class NewToken(NewField):
    def choices(self) -> list[tuple[str, str]]:
        now, token = time.time(), self.random.randbytes(16).hex()
        times = [("rendered_at", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now))), ("ts", f"{now * 1000:.0f}")]
        return [("request_id", token), ("_nonce", token[:10]), *times]


class ReorderedFields(Scripted):
    edit = "write.fields = Object.fromEntries(Object.entries(fields).reverse())"


class CacheBuster(Scripted):
    edit = "write.url += (write.url.includes('?') ? '&' : '?') + '_=' + Date.now()"


class Beacons(Scripted):
    def script(self) -> str:
        return """for (const event of ["load", "click"])
            addEventListener(event, () => navigator.sendBeacon("/collect", JSON.stringify({ event, t: Date.now() })))"""

    def other(self, request: Request) -> Reply:
        return Reply(204) if request.path == "/collect" else self.forward(request)


class Pings(Beacons):
    def script(self) -> str:
        return """const ping = () => fetch("/collect", { method: "POST", body: `up=${Math.round(performance.now())}` });
            ping(); setInterval(ping, 700)"""


class Banner(Unchanged):
    happened = False

    def page(self, reply: Reply) -> Reply:
        self.happened = True
        return _with_markup(reply, "<aside>What is new: keyboard shortcuts and a dark theme.</aside>", "</body>")


class NewReplyKeys(Unchanged):
    def commit(self, request: Request) -> Reply | None:
        reply = self.deliver(request)
        choices: list[dict[str, Any]] = [
            {"request_id": self.random.randbytes(8).hex(), "took_ms": 12},
            {"meta": {"api_version": "2.1", "cached": False}},
            {"warnings": [], "error": None},
        ]
        self.detail = json.dumps(keys := self.random.choice(choices))
        return reply.saying(json.dumps(json.loads(reply.body) | keys))


class NewCookie(Unchanged):
    def __call__(self, request: Request) -> Reply | None:
        reply, token = super().__call__(request), self.random.randbytes(8).hex()
        more = (("Set-Cookie", f"route={token}; Path=/"), ("X-Request-Id", token))
        return reply and replace(reply, headers=reply.headers + more)


class SlowReplies(Unchanged):
    def commit(self, request: Request) -> Reply | None:
        time.sleep(0.9)
        return self.deliver(request)

    def other(self, request: Request) -> Reply:
        time.sleep(0.12)
        return self.forward(request)
