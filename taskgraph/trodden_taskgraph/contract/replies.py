"""Learns what in a reply meant success, and judges later replies by it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.message import Message, as_text, leaves, parse_json
from trodden_taskgraph.contract.operations import same_text
from trodden_taskgraph.format.contract import Reply, Write
from trodden_taskgraph.language import mentions, says
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.outcome import masked, path_shape
from trodden_taskgraph.text import template
from trodden_taskgraph.values.fields import same_value

ENVELOPE = 5  # a reply with no more keys than this reports on the request, rather than returning a record
DEEPEST = 3
MOST_KEYS = 20
TEXT = "(text)"  # the path of a reply that is only a word or two
_WORD = re.compile(r"[^\W\d][^\W\d_]*([_ .-][^\W\d_]+){0,2}")
_SOCKET_IO = re.compile(r"4([23])(?:/[^,]*,)?(\d*)(\[.*)", re.S)


@dataclass(frozen=True)
class Response:
    status: int = 0
    location: str = ""
    media_type: str = ""
    body: str = ""


@dataclass(frozen=True)
class Verdict:
    # "unlike": it is not the taught reply, but has no sign of refusal, so the page must show success clearly.
    result: Literal["accepted", "unlike", "refused", "unknown"]
    reason: str = ""
    confirmed: bool = False  # a refusal would have looked different


def answers(message: Message, received: Sequence[str]) -> list[Response]:
    """The messages from a socket that may answer this one: the one with its id, or else any that is no heartbeat."""
    found = []
    for text in received:
        if packet := _SOCKET_IO.fullmatch(text):
            text, its_id = packet[3], packet[2] if packet[1] == "3" else ""
        elif isinstance(document := parse_json(text), list) and len(document) == 5:  # Phoenix's, as in message.py
            text, its_id = json.dumps(document[4]), as_text(document[1])
        else:
            its_id = as_text(document.get("id")) if isinstance(document, dict) else ""
        if message.id and its_id == message.id:
            return [Response(body=text)]
        if not (message.id or conventions.is_heartbeat(text) or re.fullmatch(r"\d(probe)?", text)):
            found.append(Response(body=text))
    return found


def _document(body: str) -> Any:
    """The body as JSON, with a list of one item, or an event's name and its one argument, unwrapped."""
    document = parse_json(body)
    if isinstance(document, list) and 0 < len(document) <= 2 and isinstance(document[-1], dict):
        named = len(document) == 2 and isinstance(document[0], str)
        return {"event": document[0], **document[-1]} if named else document[0] if len(document) == 1 else document
    return document


def _values(response: Response) -> dict[str, str]:
    """The plain values near the top of a reply, and in the query of its redirect."""
    document = _document(response.body)
    values = {f"?{name}": value for name, value in parse_qsl(urlsplit(response.location).query)}
    if isinstance(document, dict):
        return values | {path: one for path, one in leaves(document) if "[" not in path and path.count(".") < DEEPEST}
    text = response.body.strip().strip('"')
    is_short = 0 < len(text) <= 60 and "<" not in text and not isinstance(document, list)
    return values | ({TEXT: masked(text)} if is_short and masked(text) else {})


def _keys(document: Any, depth: int = 0) -> Iterator[str]:
    for key, item in document.items() if isinstance(document, dict) and depth < DEEPEST else ():
        if isinstance(item, dict):
            yield from _keys(item, depth + 1)
        elif item not in (None, "", []) and not conventions.is_id(key) and key not in ("jsonrpc", "__typename"):
            yield key


def _errors(document: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, item in document.items() if isinstance(document, dict) and depth < DEEPEST else ():
        if conventions.names_error(key) and item and not conventions.is_unset(as_text(item)):
            yield key, item
        else:
            yield from _errors(item, depth + 1)


def learn_reply(response: Response, message: Message, write: Write, marker: Marker) -> Reply:
    values, document = _values(response), _document(response.body)
    is_envelope = isinstance(document, dict) and len(document) <= ENVELOPE
    sent = {conventions.key_of(path): path for path, found in message.fields.items() if len(found) == 1}
    sources = {one.path: one.source for one in write.fields}
    signs, echoes = {}, {}
    for path, value in values.items():
        field = sent.get(conventions.key_of(path))
        if field and message.get(field) == (value,) and not path.startswith("?"):
            # Sites tidy the texts that they store, so only a state or a number must come back unchanged.
            is_state = conventions.names_result(path) or value in ("true", "false") or re.fullmatch(r"-?[\d.]+", value)
            if value and is_state and sources.get(field) != "generated":
                echoes[marker.label(path)] = marker.label(field)
        elif value in message.values and value not in ("true", "false", "0", "1"):
            continue
        elif _is_sign(path, value, is_envelope and "." not in path, len(values) == 1):
            signs[marker.label(path)] = marker.label(value)
    signs |= {marker.label(key): "" for key, _ in _errors(document)}  # it was there when all was well
    return Reply(
        status=response.status,
        redirect=marker.address(urlsplit(response.location).path),
        keys=tuple(map(marker.label, dict.fromkeys(_keys(document))))[:MOST_KEYS],
        signs=tuple(signs.items())[:MOST_KEYS],
        echoes=tuple(echoes.items())[:MOST_KEYS],
    )


def _is_sign(path: str, value: str, in_envelope: bool, alone: bool) -> bool:
    if path == TEXT:
        return True
    if conventions.names_id(path):
        return False
    if value in ("true", "false"):
        return in_envelope or conventions.names_result(path)
    if value.isdigit():
        return len(value) <= 3 and conventions.names_result(path)
    is_prose = " " in value and conventions.key_of(path).lower() in ("message", "msg")  # the page shows that
    is_code = in_envelope and (alone or conventions.names_call(path) or value.isupper())
    return bool(_WORD.fullmatch(value)) and not is_prose and (conventions.names_result(path) or is_code)


def judge_reply(taught: Reply | None, response: Response, message: Message, values: Mapping[str, str]) -> Verdict:
    """Judges a reply that is no HTTP error. With no taught reply, only the common ways of refusing are known."""
    document, found = _document(response.body), _values(response)
    signs = {template.render(path, values): one for path, one in taught.signs} if taught else {}
    keys = set(_keys(document))
    errors = [item for key, item in _errors(document) if signs.get(key) != ""]
    failed = [path for path, one in found.items() if _says_no(path, one) and signs.get(path) != one]
    changed = [path for path, one in signs.items() if one and path in found and not same_text(one, found[path], values)]
    said = _quote(errors[0] if errors else document)
    if errors or failed or changed:
        path = next(iter((*failed, *changed)), "")
        reason = f"the site answered '{said}'" if said else _describe(path, found.get(path, ""), signs.get(path))
        # Anything that is left of the taught reply may mean that part of the work was done.
        kept = [path for path, one in signs.items() if one and path not in changed and found.get(path) == one]
        data = {key for key in keys.intersection(taught.keys if taught else keys) if conventions.names_id(key)}
        flipped = any(found[path] == "false" for path in changed)
        is_partial = kept or (data and not message.id) or (errors and _has_data(document))
        return Verdict("refused" if (errors or failed or flipped) and not is_partial else "unknown", reason)
    if taught is None:
        return Verdict("accepted")
    for path, field in taught.echoes:
        now, sent = found.get(template.render(path, values)), message.get(template.render(field, values))
        if now is not None and sent and not same_value(sent[0], now):
            return Verdict(
                "unknown", f"the site answered that '{path}' is '{now[:80]}', though '{sent[0][:80]}' was sent"
            )
    return _judge_shape(taught, response, keys, values, confirmed=any(signs.get(path) for path in found), said=said)


def _judge_shape(
    taught: Reply, response: Response, keys: set[str], values: Mapping[str, str], confirmed: bool, said: str
) -> Verdict:
    if taught.keys and not taught.redirect:
        if response.location or "html" in response.media_type:
            where = f"a redirect to {urlsplit(response.location).path}" if response.location else "a page"
            return Verdict("unknown", f"the site answered with {where}, and not with data as when it was taught")
        expected = {template.render(one, values) for one in taught.keys}
        ids = set(filter(conventions.names_id, expected))
        lost_id = ids and not any(map(conventions.names_id, keys))
        if keys and not confirmed and (not keys & expected or (lost_id and len(keys & expected) * 2 <= len(expected))):
            return Verdict("unknown", f"the site answered '{said}'" if said else "the reply is not like the taught one")
        return Verdict("accepted" if keys else "unlike", confirmed=confirmed or bool(keys & ids))
    if bool(taught.redirect) != bool(response.location):
        return Verdict("unlike")
    if taught.redirect:
        ours, theirs = path_shape(template.render(taught.redirect, values)), path_shape(response.location)
        confirmed |= _announces_success(response.location)
        return Verdict("accepted" if theirs.endswith(ours) and (ours or not theirs) else "unlike", confirmed=confirmed)
    # "Created" and "no content" leave no room for a refusal.
    return Verdict("accepted", confirmed=confirmed or taught.status == response.status in (201, 204))


def _announces_success(location: str) -> bool:
    """As a redirect to `?updated=1` or `?status=saved` does."""
    pairs = parse_qsl(urlsplit(location).query)
    flags = (
        value if conventions.names_result(name) else name for name, value in pairs if not conventions.is_unset(value)
    )
    return any(says(one, "success") == [one] for one in flags)


def _says_no(path: str, value: str) -> bool:
    if path.count(".") > 1 or not (conventions.names_result(path) or path == TEXT) or " " in value.strip():
        return False
    return value == "false" or (value.isalpha() and bool(mentions(value, "failure")))


def _has_data(document: Any) -> bool:
    """Whether a GraphQL reply has a result beside its errors."""
    data = document.get("data") if isinstance(document, dict) else None
    inner = (value for path, value in leaves(data) if not re.search("error|__typename", path, re.I))
    return any(not conventions.is_unset(value) for value in inner)


def _quote(document: Any) -> str:
    """The first thing in a reply that reads like a message."""
    texts = [text for _, text in leaves(document) if "<" not in text and any(map(str.isalpha, text))]
    sentences = (text for text in texts if " " in text.strip())
    return next(sentences, document if isinstance(document, str) else "")[:300]


def _describe(path: str, value: str, taught: str | None) -> str:
    if not path:
        return "the site answered with an error"
    name = "" if path == TEXT else f"that '{path.removeprefix('?')}' is "
    return f"the site answered {name}'{value[:80]}'" + (f", and not '{taught}' as when it was taught" if taught else "")


def is_listing(response: Response) -> bool:
    """Whether the reply is a list of things, or a piece of a page, as the answer to a query is."""
    document = parse_json(response.body)
    if isinstance(document, dict):
        inner = (one for item in document.values() if isinstance(item, dict) for one in item.items())
        lists = (item for key, item in (*document.items(), *inner) if not conventions.names_error(key))
        return any(isinstance(item, list) for item in lists)
    if isinstance(document, list):  # over a socket, a list may be just an event and its arguments
        return bool(response.status) or all(isinstance(item, dict) for item in document)
    return re.search(r"<(li|tr|option|a)\b", response.body) is not None


def error_message(response: Response) -> str:
    """What the body of an HTTP error says."""
    return _quote(_document(response.body))
