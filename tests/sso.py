"""Two sites behind one identity provider, which can ask for a second factor."""

import secrets
from urllib.parse import parse_qsl, quote, urlsplit

import pyotp

from bench.server import Reply
from tests.lab import Site, form

PASSWORD, SEED = "canary-walnut-77", "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
BOX = "<input name=d{0} aria-label='Digit {0}' maxlength=1 size=1 required oninput='this.nextElementSibling?.focus()'>"
FACTORS = {
    "code": form("<label>Verification code <input name=d0></label>", "Verify", "/code", "Two-step verification"),
    "boxes": form("".join(map(BOX.format, range(6))), "Verify", "/code", "Two-step verification"),
    "push": "<h1>Check your phone</h1><p>Approve the sign-in request.</p>",
}


def to(url, cookie=None):
    return Reply("", 303, {"Location": url} | ({"Set-Cookie": f"{cookie}; Path=/; HttpOnly"} if cookie else {}))


def holder(request, sessions):
    return next((user for key, user in sessions.items() if key in request.cookie), None)


class Provider(Site):
    def __init__(self):
        super().__init__()
        self.url, self.factor, self.sessions, self.tickets, self.codes = (
            f"http://localhost:{self.port}",
            None,
            {},
            {},
            [],
        )
        self.pages |= {"/authorize": self._authorize, "POST /login": self._log_in, "POST /code": self._code}
        self.pages["/second"] = lambda _: FACTORS[self.factor]
        self.passwords_sent = 0

    def _authorize(self, request):
        self._back = dict(parse_qsl(urlsplit(request.target).query)).get("back") or self._back
        if user := holder(request, self.sessions):
            self.tickets[ticket := secrets.token_hex(8)] = user
            fields = f"<input type=hidden name=code value={ticket}><input type=hidden name=state value=s>"
            return f"<form method=post action={self._back}>{fields}</form><script>document.forms[0].submit()</script>"
        return self._form()

    def _form(self, error=""):
        return error + form(
            "<label>User name <input name=u></label><label>Password <input type=password name=p></label>",
            "Sign in",
            "/login",
            "Sign in",
        )

    def admit(self, user):
        self.sessions[key := secrets.token_hex(8)] = user
        return to("/authorize", f"idp={key}")

    def _log_in(self, request):
        fields, self.passwords_sent = dict(parse_qsl(request.body)), self.passwords_sent + 1
        if fields.get("p") != PASSWORD:
            return self._form("<p role=alert class=error>The password is incorrect.</p>")
        self._user = fields["u"]
        return to("/second") if self.factor else self.admit(self._user)

    def _code(self, request):
        self.codes.append(code := "".join(value for _, value in parse_qsl(request.body)))
        good = code == "135790" or pyotp.TOTP(SEED).verify(code, valid_window=1)
        return (
            self.admit(self._user)
            if good
            else "<p role=alert class=error>That code is wrong.</p>" + FACTORS[self.factor]
        )


class Application(Site):
    def __init__(self, provider, name):
        super().__init__()
        self.provider, self.name, self.sessions, self.saved = provider, name, {}, []
        self.pages["/"] = f"<h1>{name}</h1><a href=/new>New entry</a>"
        self.pages["/new"] = form("<label>Title <input name=title></label>", heading="New entry")

    def answer(self, request):
        if request.path == "/callback":
            self.sessions[key := secrets.token_hex(8)] = self.provider.tickets.pop(
                dict(parse_qsl(request.body))["code"]
            )
            return to("/", f"{self.name}={key}")
        if not (user := holder(request, self.sessions)):
            return to(f"{self.provider.url}/authorize?back={quote(self.url)}/callback")
        if request.method == "POST":
            self.saved.append((user, dict(parse_qsl(request.body)).get("title")))
        return super().answer(request)


LOG_IN = (
    f"page.get_by_label('User name').fill('ada')\npage.get_by_label('Password').fill('{PASSWORD}')\npage.click('#go')\n"
)
WORK = "page.get_by_role('link', name='New entry').click()\npage.get_by_label('Title').fill('Taught title')\npage.click('#go')"
