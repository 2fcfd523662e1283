"""Numbers as people write them: `1,234.50`, `1.234,50 €`, `(12)`, `12.50-`, `500 JPY`."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

from trodden_taskgraph.text.digits import in_ascii

MARKS = ".,"
LONGEST = 60
_CURRENCY = r"[A-Z]{3}|[A-Z]{0,2}[^\w\s.,'’()+-]"  # EUR, € or R$
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?)\s*(?P<before>{_CURRENCY})?\s*(?P<inner>[-(]?)(?P<digits>[.,]?\d+(?:[.,\s'’]\d+)*)"
    rf"(?P<even>[.,][-–—]{{1,2}})?(?P<end>[-)]?)\s*(?P<after>{_CURRENCY})?(?P<last>[-)]?)"
)
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_SWAPPED = str.maketrans(".,", ",.")


def _is_currency(text: str) -> bool:
    if not text.isalpha():
        return unicodedata.category(text[-1]) == "Sc"
    from babel.core import get_global

    return text in get_global("all_currencies")


def _match(text: str) -> re.Match[str] | None:
    found = _AMOUNT.fullmatch(in_ascii(text.strip()).replace("−", "-")) if len(text) <= LONGEST else None
    if not found or (found["before"] and found["after"]):
        return None
    return found if not (named := found["before"] or found["after"]) or _is_currency(named) else None


def _parsed(digits: str) -> Decimal | None:
    """Parses digits with a decimal point, which may be grouped in thousands or in the Indian way."""
    if re.fullmatch(r"\d*\.?\d+", digits):
        return Decimal(digits)
    from babel.numbers import parse_decimal

    for locale in ("en", "en_IN"):
        with suppress(ValueError, ArithmeticError):
            return parse_decimal(digits, locale, strict=True)
    return None


def readings(text: str) -> dict[str, Decimal]:
    """Returns the number that the text means under each decimal mark. `1,234` has two different readings."""
    said = _match(text)
    if not said or (sign := _SIGNS.get("".join(said.group("sign", "inner", "end", "last")))) is None:
        return {}
    found = {}
    for mark in MARKS:
        if said["even"] and (said["even"][0] != mark or mark in said["digits"]):  # `12.-` has no cents
            continue
        digits = re.sub(r"[\s'’]", ",", said["digits"] if mark == "." else said["digits"].translate(_SWAPPED))
        if (amount := _parsed(digits)) is not None:
            found[mark] = amount.copy_negate() if sign else amount
    return found


def currency_of(text: str) -> str:
    said = _match(text)
    return (said["before"] or said["after"] or "") if said else ""


def write(amount: Decimal, mark: str) -> str:
    return f"{amount:f}".replace(".", mark)
