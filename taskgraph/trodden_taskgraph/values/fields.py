"""Checks whether a field accepted a value, given that sites change the spacing, case and format of what is typed."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from trodden_taskgraph.format.page import Element

_DATE_HINT = re.compile(r"(dd|mm|yyyy)([./-])(dd|mm)\2(dd|yyyy)", re.I)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([T ].*)?|\d\d?([./-])\d\d?\2\d{4}|\d\d? [A-Za-z]{3,9},? \d{4}|[A-Za-z]{3,9} \d\d?, \d{4}"
)


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def as_number(text: str) -> Decimal | None:
    bare = re.sub(r"[$€£¥\s%]|,(?=\d{3}\b)", "", text[:60])
    return Decimal(bare.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", bare) else None


def is_date(text: str, field: Element) -> bool:
    return field.attributes.get("type") in ("date", "datetime-local", "month", "week") or bool(_DATE.fullmatch(text))


def holds_value(typed: str, field: Element, shown: str) -> bool:
    if field.attributes.get("type") == "password":
        return len(shown) == len(typed.encode("utf-16-le")) // 2
    if typed == shown:
        return True
    number = as_number(typed)
    is_code = field.attributes.get("type") == "tel" or re.fullmatch(r"0\d{2,}", typed)  # leading zeros count
    if number is not None and as_number(shown) is not None and not is_code:
        return number == as_number(shown)
    if not squeezed(typed):
        return typed.strip() == shown.strip()
    # A phone mask may add the country's code.
    return squeezed(typed) == squeezed(shown) or (shown.startswith("+") and squeezed(shown).endswith(squeezed(typed)))


def date_layout(field: Element) -> str | None:
    if field.attributes.get("type") == "date":
        return "yyyy-mm-dd"
    hint = _DATE_HINT.search(f"{field.attributes.get('placeholder', '')} {field.title}")
    return hint[0].lower() if hint else None


def for_field(text: str, taught: Element, field: Element, written: Sequence[str] = ()) -> str:
    """Rewrites a date in the layout that the field asks for. Other values and ambiguous dates stay as they are."""
    wanted = date_layout(field)
    given = "yyyy-mm-dd" if _ISO.fullmatch(text) else date_layout(taught)
    numbers = re.fullmatch(r"(\d+)[./-](\d+)[./-](\d+)", text)
    if not wanted or not numbers or given == wanted:
        return text
    known = [re.sub(r"\b([dm])\b", r"\1\1", one) for one in written if len(re.split(r"[./-]", one)) == 3]
    layouts = [given] if given else known or ["dd-mm-yyyy", "mm-dd-yyyy"]
    readings = set()
    for layout in layouts:
        parts = dict(zip(re.split(r"[./-]", layout), map(int, numbers.groups()), strict=True))
        try:
            readings.add(date(parts["yyyy"], parts["mm"], parts["dd"]))
        except (ValueError, KeyError, OverflowError):
            continue
    if len(readings) != 1:
        return text
    day = readings.pop()
    return wanted.replace("yyyy", f"{day.year:04}").replace("mm", f"{day.month:02}").replace("dd", f"{day.day:02}")
