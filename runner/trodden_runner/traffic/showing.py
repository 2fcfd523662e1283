"""A request or its reply as a person is shown it, with no secret in it."""

from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.describe import address_of, field_name
from trodden_taskgraph.contract.message import Message, leaves, parse_json
from trodden_taskgraph.contract.replies import Response
from trodden_taskgraph.language import mentions

MOST_ROWS = 30
WIDEST = 100
HIDDEN = "(hidden)"

Scrub = Callable[[str], str]


def show_request(message: Message, scrub: Scrub) -> list[str]:
    fields = ((path, one) for path, values in message.fields.items() for one in values)
    unreadable = ["  (its content cannot be read)"] * message.opaque
    return [one_line(address_of(message), scrub), *_rows(fields, scrub), *unreadable]


def show_reply(response: Response, scrub: Scrub) -> list[str]:
    status = f"HTTP {response.status}" if response.status else "a socket message"
    head = status + f", a redirect to {urlsplit(response.location).path}" * bool(response.location)
    if isinstance(document := parse_json(response.body), dict | list):
        return [one_line(head, scrub), *_rows(leaves(document), scrub)]
    is_text = bool(response.body.strip()) and "html" not in response.media_type
    return [one_line(head, scrub), *[f"  {one_line(response.body, scrub)}"] * is_text]


def one_line(text: str, scrub: Scrub, widest: int = WIDEST) -> str:
    """It is cut only after it has been scrubbed, or the start of a secret could remain."""
    text = " ".join(scrub(text).split())
    return text if len(text) <= widest else text[: widest - 1] + "…"


def _rows(fields: Iterable[tuple[str, str]], scrub: Scrub) -> list[str]:
    filled_first = sorted(fields, key=lambda one: not one[1])
    rows = [
        (one_line(field_name(path), scrub), HIDDEN if _is_secret(path, value) else one_line(value, scrub) or "(empty)")
        for path, value in filled_first[:MOST_ROWS]
    ]
    width, more = max((len(name) for name, _ in rows), default=0), len(filled_first) - len(rows)
    return [*(f"  {name:{width}}  {value}" for name, value in rows), *[f"  and {more} more fields"] * bool(more)]


def _is_secret(path: str, value: str) -> bool:
    """By its name, for what the site has made and no step has typed."""
    return bool(value) and (conventions.is_token(path, value) or bool(mentions(conventions.name_words(path), "secret")))
