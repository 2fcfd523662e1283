"""What a request holds, what it is for, and whether it goes to a taught address."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote, urlsplit

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.encodings import encoding_of
from trodden_taskgraph.contract.replies import Response, answers
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import RequestShape
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.text import template

SHORTEST_CARRIED = 3  # a shorter value is in a request by chance
RECENT_REPLIES = 30
ASSETS = ("Script", "Stylesheet", "Font", "Image", "Media", "Other")
SIGN_ON_FIELDS = frozenset(
    {"SAMLRequest", "SAMLResponse", "RelayState", "id_token", "code", "state", "session_state", "iss"}
)


def carries(exchange: Exchange, values: Iterable[str]) -> bool:
    """Whether the request holds any of the values, in any encoding."""
    sent = [one for found in exchange.message.fields.values() for one in found]
    distinctive = (value for value in values if len(value.strip()) >= SHORTEST_CARRIED)
    return any(encoding_of(value, (), one) is not None for value in distinctive for one in sent)


def responses(exchange: Exchange) -> list[Response]:
    """What has come back for it. Of a Socket.IO message that went by HTTP, only its delivery is known."""
    if exchange.message.method != SOCKET:
        reply = Response(exchange.status, exchange.location, exchange.reply_type, exchange.reply)
        return [reply] if exchange.status else []
    if exchange.method != SOCKET:
        return [Response()] if exchange.status else []
    return answers(exchange.message, exchange.received)


def recent_replies(exchanges: Iterable[Exchange]) -> list[str]:
    return [one.reply for one in exchanges if one.reply and "json" in one.reply_type][-RECENT_REPLIES:]


def is_named(exchange: Exchange) -> bool:
    """Whether it says which call it is, apart from its address."""
    return bool(exchange.message.call) or any(map(conventions.names_call, exchange.message.fields))


def is_analytics(exchange: Exchange) -> bool:
    """Whether it is sent or named as analytics are. That alone never lets a write leave."""
    return exchange.kind == "Ping" or conventions.names_tracking(exchange.path) or exchange.message.is_heartbeat


def only_prepares(exchange: Exchange) -> bool:
    """Whether it is a GET that a page may need before it can send its write: for its own code, or for a token."""
    is_asset = exchange.kind in ASSETS and conventions.is_static_file(exchange.path)
    is_token = not exchange.is_document and conventions.names_token(exchange.path)
    return exchange.method == "GET" and (is_asset or is_token)


def is_single_sign_on(exchange: Exchange) -> bool:
    """SAML and OpenID Connect pass a session from site to site in a form that posts itself."""
    names = {name for name in exchange.message.fields if not name.startswith(("?", "/"))}
    proves = names & {"SAMLRequest", "SAMLResponse", "id_token"} or names >= {"code", "state"}
    return exchange.is_document and bool(proves) and names <= SIGN_ON_FIELDS


def same_path(taught: str, url: str) -> bool:
    """Ids may differ, and so may what anonymizing took out."""
    ours, theirs = (
        path_shape(text).split("/") for text in (taught.replace("<NUMBER>", "0"), url.replace("<NUMBER>", "0"))
    )
    return len(ours) == len(theirs) and all(
        one == other or (gaps.is_blank(one) and gaps.fits(one, other)) for one, other in zip(ours, theirs, strict=True)
    )


def same_record(shape: RequestShape, url: str, values: Mapping[str, str]) -> bool:
    """Whether the address has every id that the taught one spelled out."""
    ids = re.findall(r"[^/]*\d[^/]*", template.render(shape.path, values))
    return set(map(unquote, ids)) <= set(unquote(urlsplit(url).path).split("/"))


def has_shape(exchange: Exchange, shape: RequestShape, site: Site, values: Mapping[str, str]) -> bool:
    """The same method, site and path."""
    if exchange.message.method != shape.method or site.slot_of(exchange.url) != shape.slot:
        return False
    taught = template.render(shape.path, values)
    return any(same_path(prefix + taught, exchange.message.path) for prefix in {"", site.prefixes.get(shape.slot, "")})
