"""Numbers as people write them: `1,234.50`, `1.234,50 €`, `(12)`."""

import re
from decimal import Decimal

MARKS = ".,"
_SIGNS = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF)"


def readings(text: str) -> dict[str, Decimal]:
    """Returns the number that the text means under each decimal mark. `1,234` has two different readings."""
    bare = re.sub(rf"^([-(]?)\s*{_SIGNS}\s*|\s*{_SIGNS}$", r"\1", text.strip()[:60].replace("−", "-"))
    bare = re.sub(r"^\((.*)\)$", r"-\1", bare)
    found = {}
    for mark, group in zip(MARKS, reversed(MARKS), strict=True):
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+"
        if said := re.fullmatch(rf"([-+]?)({whole})?(?:[{mark}](\d+))?", bare, re.ASCII if bare.isascii() else 0):
            sign, digits, fraction = said.groups("")
            if digits or fraction:
                digits = re.sub(r"\D", "", digits)
                found[mark] = Decimal(f"{sign}{digits or 0}{'.' * bool(fraction)}{fraction}")
    return found


def write(amount: Decimal, mark: str) -> str:
    return f"{amount:f}".replace(".", mark)
