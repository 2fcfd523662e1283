"""Decodes a request or a socket message into its operation and its fields."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from trodden_taskgraph.contract import conventions

SOCKET = "WS"  # stands in for the HTTP method of a socket message
READING_METHODS = ("GET", "HEAD", "OPTIONS", "PROPFIND", "QUERY", "REPORT", "SEARCH")  # their standards call them safe
DEEPEST = 20  # JSON below this depth counts as one text
_GRAPHQL = re.compile(r"\s*(#.*\n\s*)*(\{|(query|mutation|subscription|fragment)\b)")
# Engine.IO's "message", Socket.IO's "event", a namespace, the id of an acknowledgement, and the arguments.
_SOCKET_IO_EVENT = re.compile(r"4[25](?:\d+-)?(?:/[^,]*,)?(\d*)(\[.*)", re.S)
_SOCKET_IO_CONTROL = re.compile(r"[0-356](probe)?|4[01](/[^,]*,?)?(\{.*)?|43.*", re.S)

Pairs = Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Message:
    method: str
    path: str
    kind: Literal["read", "write", "control"]  # by its protocol alone. A handshake or heartbeat is "control"
    call: str = ""  # the GraphQL operation, JSON-RPC method or socket event
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by path, as in `WriteField`
    id: str = ""  # by which its answer refers to it
    opaque: bool = False  # its body could not be read
    headers: Mapping[str, str] = field(default_factory=dict)  # the page's own, by paths such as `@x-account`

    @cached_property
    def segments(self) -> dict[str, str]:
        return segments_of(self.path)

    def get(self, path: str) -> tuple[str, ...]:
        single = self.segments.get(path, self.headers.get(path))
        return self.fields.get(path, ()) if single is None else (single,)

    @property
    def paths(self) -> list[str]:
        """Everywhere that an entered value may be."""
        return list(dict.fromkeys((*self.segments, *self.fields, *self.headers)))

    def ids_besides(self, path: str) -> list[str]:
        """What its address may identify a record by."""
        return [part for key, part in self.segments.items() if key != path]

    @property
    def values(self) -> list[str]:
        return [*self.segments.values(), *(value for values in self.fields.values() for value in values)]

    @property
    def has_token(self) -> bool:
        """Whether it has an anti-forgery token, which a site asks for only where something can be changed."""
        if "?client_id" in self.fields:  # the nonce of a single sign-on
            return False
        return any(conventions.is_token(path, value) for path, values in self.fields.items() for value in values)

    @property
    def is_heartbeat(self) -> bool:
        named = (values[0] for path, values in self.fields.items() if conventions.names_call(path))
        return any(one and conventions.is_heartbeat(one) for one in (self.call, *self.get("/-1"), *named))


def segments_of(path: str) -> dict[str, str]:
    """A path's segments. They are counted from its end, so that a prefix makes no difference."""
    parts = [unquote(part) for part in path.split("/") if part]
    return {f"/{place - len(parts)}": part for place, part in enumerate(parts)}


def parse_json(text: str) -> Any:
    """None if the text is not JSON. Decimals stay as they were written."""
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each plain value of a JSON document, with its path. The items of a list of plain values share a path."""
    if isinstance(value, dict) and depth < DEEPEST:
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}" if path else key, depth + 1)
    elif value == []:
        yield f"{path}[]", ""
    elif isinstance(value, list) and depth < DEEPEST:
        for place, item in enumerate(value):
            yield from leaves(item, f"{path}[{place if isinstance(item, dict | list) else ''}]", depth + 1)
    else:
        yield path, as_text(value)


def decode(method: str, url: str, content_type: str = "", body: str = "", binary: bool = False) -> Message:
    parts = urlsplit(url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    # Some sites route by the query, as in /index.php?route=/posts/17.
    paths = (pair for pair in query if pair[1].startswith("/") and not conventions.is_return_address(*pair))
    routes = list(paths)[:1] if re.search(r"(/|\.\w+)$|^$", parts.path) else []
    path = parts.path + "".join(route.partition("?")[0] for _, route in routes)
    engine_io = any(name == "EIO" for name, _ in query)
    if method == SOCKET or (engine_io and method == "POST"):  # Socket.IO falls back on HTTP, with the same messages
        message = Message(SOCKET, path, "write")
        return replace(message, opaque=True) if binary else _from_socket(message, body, engine_io)
    message = Message(method, path, "read" if method in READING_METHODS else "write")
    if content_type.lower().startswith("multipart/") and body:
        message = _with(message, _from_form(_multipart(content_type, body)))
    elif binary:
        message = replace(message, opaque=True)
    elif content_type.lower().startswith("application/graphql") and not body.lstrip().startswith('{"'):
        message = _from_json(message, {"query": body})
    elif body:
        message = _from_text(message, body)
    message = _with(message, ((f"?{name}", value) for name, value in query if (name, value) not in routes))
    if not body and (document := dict(query).get("query", "")).lstrip().startswith("mutation"):
        message = _graphql(message, {**dict(query), "query": document, "variables": None}) or message
    return _with(message, ((key, part) for key, part in message.segments.items() if conventions.is_id(part)))


def _with(message: Message, pairs: Pairs) -> Message:
    fields = {path: list(values) for path, values in message.fields.items()}
    for path, value in pairs:
        fields.setdefault(path, []).append(value)
    return replace(message, fields={path: tuple(values) for path, values in fields.items()})


def _multipart(content_type: str, body: str) -> Iterator[tuple[str, str]]:
    """Each part's text, or the name of its file. Unlike python-multipart, this parser reads a damaged body too."""
    from email import policy  # slow to load
    from email.parser import BytesParser

    raw = f"Content-Type: {content_type}\r\n\r\n{body}".encode(errors="replace")
    for part in BytesParser(policy=policy.HTTP).parsebytes(raw).iter_parts():
        name, content = part.get_param("name", "", "content-disposition"), part.get_payload(decode=True)
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        yield str(name), part.get_filename(text)


def _from_form(pairs: Pairs) -> Iterator[tuple[str, str]]:
    """A field that holds a plain JSON object is taken apart. One that holds an editor's document stays whole."""
    for name, value in pairs:
        inner = list(leaves(parse_json(value), name)) if value.startswith('{"') else []
        is_plain = inner and all(path != name and not re.search(r"\[\d+\]", path[len(name) :]) for path, _ in inner)
        yield from inner if is_plain else [(name, value)]


def _from_text(message: Message, body: str) -> Message:
    document = parse_json(body.rstrip("\x1e"))  # SignalR ends each message with this character
    if isinstance(document, dict | list):
        return _from_json(message, document)
    if body.lstrip().startswith("<") and (fields := _from_xml(body)):
        return replace(_with(message, fields), call=dict(fields).get("methodName", ""))  # as XML-RPC names a call
    is_form = re.match(r"[^\s=&]+=", body) is not None
    return _with(message, _from_form(parse_qsl(body, keep_blank_values=True)) if is_form else [("body", body)])


def _from_xml(body: str) -> list[tuple[str, str]]:
    """The texts and attributes of a document that declares itself as XML, or has namespaces. Markup stays one text."""
    from lxml import etree  # slow to load

    def visit(element: Any, path: str) -> Iterator[tuple[str, str]]:
        yield from ((f"{path}.{etree.QName(key).localname}".lstrip("."), one) for key, one in element.attrib.items())
        children = [(etree.QName(one).localname, one) for one in element if isinstance(one.tag, str)]
        counts, seen = Counter(name for name, _ in children), Counter[str]()
        for name, child in children:
            yield from visit(child, f"{path}.{name}".lstrip(".") + f"[{seen[name]}]" * (counts[name] > 1))
            seen[name] += 1
        if path and not children:
            yield path, element.text or ""

    with suppress(etree.XMLSyntaxError, ValueError):
        root = etree.fromstring(body.strip().encode(), etree.XMLParser(resolve_entities=False, encoding="utf-8"))
        if root.nsmap or body.lstrip().startswith("<?xml"):
            return list(visit(root, ""))
    return []


def _from_socket(message: Message, body: str, engine_io: bool) -> Message:
    if not engine_io:
        match parse_json(body):
            case [_, number, str(topic), str(name), dict(payload)]:  # a Phoenix channel's message
                message = replace(_with(message, leaves({"topic": topic, **payload})), call=name, id=as_text(number))
            case [str(name), *arguments] if name.isidentifier():
                message = replace(_with(message, _arguments(arguments)), call=name)
            case _:
                message = _from_text(message, body)
        return replace(message, kind="control") if message.is_heartbeat or conventions.is_heartbeat(body) else message
    packets = [one for one in body.split("\x1e") if not _SOCKET_IO_CONTROL.fullmatch(one)]
    calls = []
    for packet in packets:
        if not (event := _SOCKET_IO_EVENT.fullmatch(packet)) or not (arguments := parse_json(event[2])):
            return replace(message, opaque=True)
        if not conventions.is_heartbeat(as_text(arguments[0])):
            calls.append(replace(_with(message, _arguments(arguments[1:])), call=as_text(arguments[0]), id=event[1]))
    return _batch(message, calls) if calls else replace(message, kind="control")


def _arguments(values: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """A call's arguments. Unlike a list's items, each has a place of its own."""
    if not isinstance(values, list):
        return leaves(values, path)
    if len(values) == 1 and isinstance(values[0], dict):
        return leaves(values[0], path)
    return (pair for place, value in enumerate(values) for pair in leaves(value, f"{path}[{place}]"))


def _from_json(message: Message, document: Any) -> Message:
    if isinstance(document, list):
        calls = [_call(message, one) for one in document]
        known = [one for one in calls if one]
        return _batch(message, known) if calls and len(known) == len(calls) else _with(message, _arguments(document))
    kind = "read" if _only_fetches(message, document) else message.kind
    return _call(message, document) or replace(_with(message, leaves(document)), kind=kind)


def _only_fetches(message: Message, document: dict[str, Any]) -> bool:
    """Whether it is a batch of HTTP requests, as in OData's JSON format, and all of them are reads."""
    requests, defaults = document.get("requests"), document.get("defaults", {})
    if not (message.path.rstrip("/").endswith("batch") and requests and isinstance(requests, list)):
        return False
    if not all(isinstance(one, dict) for one in (defaults, *requests)):
        return False
    whole = [defaults | one for one in requests]
    return all(as_text(one.get("method", "GET")).upper() in READING_METHODS and "body" not in one for one in whole)


def _batch(message: Message, calls: list[Message]) -> Message:
    """Several calls in one message. The reads among them are left out, since which are bundled depends on timing."""
    writes = [one for one in calls if one.kind == "write"]
    if len(writes) <= 1:
        return (writes or calls)[0]
    pairs = (
        (f"[{place}].{path}", value)
        for place, one in enumerate(writes)
        for path, values in one.fields.items()
        for value in values
    )
    return replace(_with(message, pairs), call=", ".join(one.call for one in writes))


def _call(message: Message, document: Any) -> Message | None:
    """A GraphQL or JSON-RPC call, if the document is one."""
    if not isinstance(document, dict):
        return None
    identified = replace(message, id=as_text(document.get("id")))
    if isinstance(method := document.get("method"), str) and ("jsonrpc" in document or "params" in document):
        others = {key: one for key, one in document.items() if key not in ("jsonrpc", "method", "params", "id")}
        pairs = (*_arguments(document.get("params", {}), "params"), *leaves(others))
        return replace(_with(identified, pairs), call=method)
    if message.method == SOCKET and isinstance(payload := document.get("payload"), dict):  # GraphQL over a socket
        return _graphql(identified, payload)
    return _graphql(identified, document)


def _graphql(message: Message, document: dict[str, Any]) -> Message | None:
    text, name = document.get("query"), as_text(document.get("operationName"))
    variables = leaves(document.get("variables") or {}, "variables")
    if name and text is None and "extensions" in document:  # a persisted operation does not say its type
        return replace(_with(message, variables), call=name)
    if not isinstance(text, str) or not _GRAPHQL.match(text):
        return None
    import graphql  # slow to load

    try:
        operation = graphql.get_operation_ast(graphql.parse(text, max_tokens=100_000), name or None)
    except (graphql.GraphQLError, RecursionError):
        return None
    if operation is None:
        return None
    roots = [one for one in operation.selection_set.selections if isinstance(one, graphql.FieldNode)]
    inline = (
        pair
        for root in roots
        for argument in root.arguments or ()
        for pair in leaves(_literal(argument.value), f"{root.name.value}.{argument.name.value}")
    )
    # The name is only the client's label; the root fields are what the server does.
    names = [operation.name.value] if operation.name else []
    names += [one.name.value for one in roots if one.name.value.lower() not in map(str.lower, names)]
    mutates = operation.operation == graphql.OperationType.MUTATION
    return replace(_with(message, (*variables, *inline)), call=" ".join(names), kind="write" if mutates else "read")


def _literal(node: Any) -> Any:
    """A GraphQL argument as JSON. A variable is left out, since its value is among the variables."""
    match node.kind:
        case "object_value":
            return {one.name.value: _literal(one.value) for one in node.fields}
        case "list_value":
            return [_literal(one) for one in node.values]
    return {} if node.kind == "variable" else getattr(node, "value", None)
