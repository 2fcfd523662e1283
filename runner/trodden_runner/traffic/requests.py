"""What a request holds, and whether it has a taught shape."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import RequestShape
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words, ideas
from trodden_taskgraph.values.fields import as_number, squeezed

_PART = re.compile(r'name="([^"]*)"[^\r\n]*\r\n(?:[^\r\n]+\r\n)*\r\n(.*?)\r\n--', re.S)
MOST_FIELDS = 100
SIGN_ON_FIELDS = frozenset(
    {"SAMLRequest", "SAMLResponse", "RelayState", "id_token", "code", "state", "session_state", "iss"}
)


def _leaves(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for inner, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _leaves(inner, item)
    else:
        yield key, str(value)


def fields_of(exchange: Exchange) -> list[tuple[str, str]]:
    fields, body = parse_qsl(urlsplit(exchange.url).query), exchange.body
    if body.startswith("--"):
        return fields + _PART.findall(body)
    try:
        return fields + list(_leaves("", json.loads(body)))
    except (ValueError, RecursionError):
        return fields + parse_qsl(body, keep_blank_values=True)


def carries(exchange: Exchange, value: str) -> bool:
    """Whether the request holds the value, however the page has spaced, escaped or marked it up."""
    texts = [unquote(urlsplit(exchange.url).path), exchange.body, *(text for _, text in fields_of(exchange))]
    if (number := as_number(value)) is not None and number in map(as_number, texts):
        return True
    held = squeezed(" ".join(texts))
    return all(squeezed(word) in held for word in re.findall(r"[A-Za-z0-9]+", value))


def shape_of(exchange: Exchange, site: Site, marker: Marker, typed: Mapping[str, str]) -> RequestShape:
    """`typed` maps the templates of the values just typed to what they were."""
    names = dict.fromkeys(name for name, _ in fields_of(exchange) if re.fullmatch(r"[\w.\[\]$:-]{1,60}", name))
    return RequestShape(
        method=exchange.method,
        slot=site.admit(exchange.url),
        path=marker.address(urlsplit(exchange.url).path),
        fields=tuple(map(marker.label, names))[:MOST_FIELDS],
        carries=tuple(
            source for source, value in typed.items() if len(squeezed(value)) > 2 and carries(exchange, value)
        ),
    )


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
    if exchange.method != shape.method or site.slot_of(exchange.url) != shape.slot:
        return False
    taught = template.render(shape.path, values)
    return any(same_path(prefix + taught, exchange.url) for prefix in {"", site.prefixes.get(shape.slot, "")})


def new_field(exchange: Exchange, shape: RequestShape, values: Mapping[str, str]) -> str | None:
    """A field that the taught request did not have."""
    taught = [template.render(name, values) for name in shape.fields]
    names = (name for name, _ in fields_of(exchange) if name and name not in taught)
    return next(
        (name for name in names if not any(gaps.GAP.search(one) and gaps.fits(one, name) for one in taught)), None
    )


def is_single_sign_on(exchange: Exchange) -> bool:
    """SAML and OpenID Connect pass a session from site to site in a form that posts itself."""
    names = {name for name, _ in parse_qsl(exchange.body)}
    proves = names & {"SAMLRequest", "SAMLResponse", "id_token"} or names >= {"code", "state"}
    return exchange.is_document and bool(proves) and names <= SIGN_ON_FIELDS


def sounds_like_tracking(exchange: Exchange) -> bool:
    return bool({"collect", "track", "analytic", "event", "log"} & ideas(code_words(exchange.path)))
