"""Checks whether a field accepted a value, given that sites change the spacing, case and format of what is typed."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.text import amounts

SHORTEST_PHONE = 7
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---", "\u200b\ufeff")
_DECIMAL = re.compile(r"(?<![\d.,])(\d+)[.,](\d+)(?![.,]?\d)")
_NEGATIVE = re.compile(r"(?<!\S)-(\d+)")
_DATE_HINT = re.compile(r"(dd|mm|yyyy)([./-])(dd|mm)\2(dd|yyyy)", re.I)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([T ].*)?|\d\d?([./-])\d\d?\2\d{4}|\d\d? [A-Za-z]{3,9},? \d{4}|[A-Za-z]{3,9} \d\d?, \d{4}"
)


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def number_in(text: str) -> Decimal | None:
    """The number that the text is. If it can be read in two ways, as `1,250` can, a point is its decimal mark."""
    return next(iter(_numbers(text)), None)


def _numbers(text: str) -> list[Decimal]:
    return list(amounts.readings(text.rstrip("% ")).values()) if len(text) <= 60 else []


def mask_spellings(text: str) -> list[str]:
    """Other ways to type an amount: for a mask with the other decimal mark, or one that fills in from the cents."""
    numbers = set(amounts.readings(text).values()) if len(text) <= 60 else set()
    if len(numbers) != 1 or re.match(r"0\d|\+", text):
        return []
    number = numbers.pop()
    places = [f"{number:f}", *[f"{number:.2f}"] * (number == round(number, 2) if abs(number) < 10**20 else False)]
    spellings = (one.replace(".", mark) for one in places for mark in amounts.MARKS)
    return [one for one in dict.fromkeys(spellings) if one != text]


def count_lines(text: str) -> int:
    return sum(bool(line.translate(_TYPOGRAPHY).strip()) for line in text.splitlines())


def same_value(typed: str, written: str) -> bool:
    """Whether a site has only written the value in its own way: in another case, or with other spacing or grouping."""
    if _normal(typed) == _normal(written):
        return True
    number, is_code = number_in(typed), re.fullmatch(r"0\d{2,}|\+[\d ]+", typed)  # leading zeros count
    if number is not None and not is_code and number in _numbers(written):
        return True
    if "@" in typed or not re.search(r"\d", typed) or _marks(typed) != _marks(written):
        return False
    if number is not None and _numbers(written) and not is_code and not written.startswith("+"):
        return False
    ours, theirs = (re.sub(r"[\s()/_.,:+-]", "", _normal(one)) for one in (typed, written))
    # A phone mask may add the country's code.
    is_phone = written.startswith("+") and ours.isdigit() and len(ours) >= SHORTEST_PHONE
    return ours == theirs or (is_phone and theirs.endswith(ours.lstrip("0")))


def _normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY).split())


def _marks(text: str) -> list[tuple[str, str]]:
    """The decimals and negative numbers in a text, whose marks cannot be left out."""
    return _DECIMAL.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)) + [("-", one) for one in _NEGATIVE.findall(text)]


def is_date(text: str, field: Element) -> bool:
    return field.attributes.get("type") in ("date", "datetime-local", "month", "week") or bool(_DATE.fullmatch(text))


def holds_value(typed: str, field: Element, shown: str) -> bool:
    if field.attributes.get("type") == "password":
        return len(shown) == len(typed.encode("utf-16-le")) // 2
    if field.attributes.get("type") == "tel":
        return squeezed(typed) == squeezed(shown) or (shown.startswith("+") and same_value(typed, shown))
    if field.attributes.get("type") == "code":
        return typed.strip().splitlines() == shown.strip().splitlines()
    if field.attributes.get("type") == "rich" and count_lines(shown) < count_lines(typed):
        return False
    # An editor turns marks such as `*` into formatting.
    formatted = field.attributes.get("type") == "rich" and squeezed(typed) == squeezed(shown) != ""
    return same_value(typed, shown) or (formatted and _marks(typed) == _marks(shown))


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
