"""The ways in which a site may write an entered value into a field without changing what it means."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import pairwise

from trodden_taskgraph.contract.message import Message, decode, leaves, parse_json
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.text import dates
from trodden_taskgraph.values.fields import number_in, same_value

SCALES = ("100", "1000", "0.01")
SHORTEST_INSIDE = 3  # a shorter text is inside others by chance


def encoding_of(value: str, spellings: Iterable[str], sent: str) -> str | None:
    """The encoding by which the sent text is the value, or None if it is not the value."""
    if same_value(value, sent) or (sent and sent in spellings):
        return ""
    layouts = ["", *dates.layouts_of(sent)] if dates.readings(value) else []
    others = [*(f"date {one}" for one in layouts), *(f"times {one}" for one in SCALES if number_in(value))]
    others += ["inside"] * (len(value) >= SHORTEST_INSIDE and number_in(value) is None)
    found = next((one for one in others if is_encoded(value, (), sent, one)), None)
    return found or ("inside" if _has_code((one for one in spellings if len(one) >= SHORTEST_INSIDE), sent) else None)


def is_encoded(value: str, spellings: Iterable[str], sent: str, encoding: str) -> bool:
    kind, _, detail = encoding.partition(" ")
    if sent not in spellings and _joins_lines(value, sent):
        return False
    if kind == "times":
        number = number_in(value)
        return number is not None and number * Decimal(detail) == number_in(sent)
    if kind == "date":
        meant = {period.start for period in dates.readings(value).values()}
        if period := dates.read(sent, detail) if detail else None:
            return period.start in meant
        if meant & _days_of(sent):
            return True
    if same_value(value, sent) or (sent and sent in spellings):
        return True
    return kind == "inside" and (is_inside(value, sent) or _has_code(spellings, sent))


def _joins_lines(value: str, sent: str) -> bool:
    """Whether two lines of the value have become one, with at most a space between them."""
    lines = [line.strip() for line in value.splitlines() if line.strip()]
    joins = (f"{one}{gap}{other}" for one, other in pairwise(lines) for gap in ("", " ", "  "))
    return any(one in sent and one not in value for one in joins)


def _has_code(spellings: Iterable[str], sent: str) -> bool:
    """Whether an option's code is a part of a longer one, as in `room:sales`."""
    parts = re.split(r"[:/]", sent)
    return len(parts) > 1 and any(one and one in parts for one in spellings)


def is_inside(value: str, sent: str) -> bool:
    """Whether the value stands whole in a longer text, in markup, or in an editor's document."""
    pattern = re.compile(rf"(?<!\w)(?<!\d[.,]){re.escape(folded(value))}(?![.,]?\d|\w)")
    return any(pattern.search(folded(text)) for text in (sent, *_texts_in(sent)))


def _texts_in(sent: str) -> list[str]:
    if isinstance(document := parse_json(sent), dict | list):
        by_path: dict[str, list[str]] = {}
        for path, text in leaves(document):
            by_path.setdefault(without_places(path), []).append(text)
        return [" ".join(texts) for texts in by_path.values()]
    if "<" in sent or "&" in sent:
        from lxml import etree, html  # slow to load

        with suppress(etree.ParserError, ValueError):
            pieces = list(map(str, html.fromstring(sent).itertext()))
            return [" ".join(pieces), "".join(pieces)]
    return []


def without_places(path: str) -> str:
    """The path that all the items of a list share."""
    return re.sub(r"(?<=[\w\]])\[\d+\]", "[]", path)


def _days_of(sent: str) -> set[date]:
    """The day of a timestamp, here and in UTC: a page may send local midnight as the evening before."""
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"-?\d{9,13}", sent):
            moment = datetime.fromtimestamp(int(sent) / (1000 if len(sent) > 11 else 1), UTC)
        else:
            moment = datetime.fromisoformat(sent)
        return {moment.date(), moment.astimezone().date()}
    return set()


def as_document(value: str, message: Message) -> list[tuple[str, str]] | None:
    """The paths and values of a JSON document that was typed, if the message has just those at its paths."""
    if not isinstance(document := parse_json(value), dict | list):
        return None
    typed = decode(message.method, "", "application/json", value).fields if document else {}
    if typed and all(message.get(path) == values for path, values in typed.items()):
        return [(path, one) for path, values in typed.items() for one in values]
    return None
