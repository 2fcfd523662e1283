"""The permit office: turns a request into a reply, and knows nothing of sockets."""

import secrets
import threading
from dataclasses import asdict, dataclass, field
from http import HTTPStatus

from trodden.demo.town.pages import Html, read, recording, render
from trodden.demo.town.records import ACCOUNTS, PRICES, Account, Permit, Renewal

SESSION_COOKIE = "town_session"
FIRST_REFERENCE = 70311
LONGEST_PLATE = 12
ASSETS = {"style.css": "text/css", "cookies.js": "text/javascript"}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    fields: dict[str, str]
    session: str
    origin: str


@dataclass(frozen=True)
class Reply:
    status: HTTPStatus
    body: str = ""
    media_type: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)


class BadFormError(Exception):
    """A form's values cannot be accepted; the message is shown to the resident."""


class Office:
    def __init__(self) -> None:
        self.release = 1
        self.renewals: list[Renewal] = []
        self._sessions: dict[str, Account] = {}
        self._numbering = threading.Lock()

    def answer(self, request: Request) -> Reply:
        account = self._sessions.get(request.session)
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["static", name] if name == "style.css" or (name in ASSETS and self.release > 1):
                return Reply(HTTPStatus.OK, read(self.release, name), ASSETS[name])
            case "GET", ["renew.py"]:
                return Reply(HTTPStatus.OK, recording(request.origin), "text/x-python")
            case "GET", ["help"]:
                return self._page("help", "Help")
            case "GET", ["" | "login"]:
                return self._page("login", "Your account", email="", error="")
            case "POST", ["login"]:
                return self._log_in(request.fields)
            case _ if account is None:
                return _redirect("/login")
            case "GET", ["permits"] if self.release == 3:
                return self._page("services", "Services", name=account.name)
            case "GET", ["permits" | "motoring"]:
                rows = "".join(render(self.release, "permit", **asdict(each)) for each in account.permits)
                return self._page("permits", "Your permits", name=account.name, permits=Html(rows))
            case _, ["permits", number, stage]:
                for permit in account.permits:
                    if permit.number == number:
                        return self._renew(request, permit, stage)
            case "GET", ["renewals", reference]:
                own = {permit.number for permit in account.permits}
                for renewal in self.renewals:
                    if renewal.reference == reference and renewal.permit in own:
                        return self._page("done", "Confirmation", **asdict(renewal))
        return self._not_found()

    def _log_in(self, fields: dict[str, str]) -> Reply:
        email = fields.get("email", "")
        for account in ACCOUNTS:
            if (account.email, account.password) == (email.strip().lower(), fields.get("password")):
                session = secrets.token_hex(16)
                self._sessions[session] = account
                cookie = f"{SESSION_COOKIE}={session}; Path=/; HttpOnly; SameSite=Lax"
                return Reply(HTTPStatus.SEE_OTHER, headers={"Location": "/permits", "Set-Cookie": cookie})
        error = render(self.release, "error", message="The email or password is incorrect.")
        return self._page("login", "Your account", email=email, error=error)

    def _renew(self, request: Request, permit: Permit, stage: str) -> Reply:
        fields, title, about = request.fields, "Renew a permit", asdict(permit)
        try:
            match request.method, stage:
                case "GET", "cancel":
                    return self._page("help", "Help")
                case "GET", "vehicle":
                    return self._page("vehicle", title, error="", **about)
                case "GET", "options":
                    return self._page("options", title, plate=_plate(fields), **about)
                case "GET", "review":
                    months = _months(fields)
                    return self._page(
                        "review",
                        title,
                        plate=_plate(fields),
                        months=months,
                        price=f"£{PRICES[months]}.00",
                        paperless="Yes" if fields.get("paperless") == "Yes" else "No",
                        **about,
                    )
                case "POST", "renew":
                    return self._record(permit, fields)
        except BadFormError as problem:
            error = render(self.release, "error", message=problem)
            return self._page("vehicle", title, HTTPStatus.UNPROCESSABLE_ENTITY, error=error, **about)
        return self._not_found()

    def _record(self, permit: Permit, fields: dict[str, str]) -> Reply:
        plate, months, paperless = _plate(fields), _months(fields), fields.get("paperless") == "Yes"
        with self._numbering:
            reference = f"MD-{FIRST_REFERENCE + len(self.renewals)}"
            self.renewals.append(Renewal(permit.number, plate, months, paperless, reference))
        return _redirect(f"/renewals/{reference}")

    def _not_found(self) -> Reply:
        return self._page("missing", "Page not found", HTTPStatus.NOT_FOUND)

    def _page(self, template: str, title: str, status: HTTPStatus = HTTPStatus.OK, /, **values: object) -> Reply:
        content = render(self.release, template, **values)
        return Reply(status, render(self.release, "layout", title=title, content=content))


def _redirect(path: str) -> Reply:
    return Reply(HTTPStatus.SEE_OTHER, headers={"Location": path})


def _plate(fields: dict[str, str]) -> str:
    plate = fields.get("plate", "").strip()
    if not 0 < len(plate) <= LONGEST_PLATE:
        raise BadFormError(f"Enter a number plate of 1 to {LONGEST_PLATE} characters.")
    return plate


def _months(fields: dict[str, str]) -> int:
    months = fields.get("months", "")
    if months not in map(str, PRICES):
        raise BadFormError("That duration is not offered. Please start again.")
    return int(months)
