"""Applies an xlsx cell's number format to its value."""

import re
from decimal import Decimal
from functools import lru_cache

from xlfmt import format_value

from trodden_runner.batch.cells import Cell, Formatted, Unusable
from trodden_taskgraph.text import amounts

DIGITS = 15  # the significant digits that Excel keeps
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![<>=])[^\]]*\]')


@lru_cache(256)
def _bare(layout: str) -> str:
    """Leaves of a format only what decides which digits are shown."""
    sections = _LITERAL.sub("", layout).split(";")[:3]
    # A section with no digit, such as the dash that accountants write for zero, shows 0.
    return ";".join("".join(re.findall(r"\[[^\]]*\]|General|E[+-]|\?/|[0#?.,%]", one)) or "0" for one in sections)


def _is_plain(shown: str, amount: Decimal) -> bool:
    """Whether the format only dresses an amount, with grouping, decimals or a currency."""
    if amount == 0 and not re.search(r"\w", shown):
        return True
    is_code = re.search(r"(?<![\d.,])0\d|\+", shown) or ("." not in shown and re.search(r"\d \d|[^\W\d]", shown))
    read = amounts.readings(shown).get(".")
    return not is_code and read is not None and (read == amount or read == -amount > 0)


def shown(value: float, layout: str, computed: bool) -> Cell:
    """Returns what the cell shows. `computed` says that the value is a formula's result."""
    amount = Decimal(f"{value:.{DIGITS}g}")
    if not amount.is_finite() or amount.adjusted() >= DIGITS:
        return Unusable(f"has more than {DIGITS} digits, which Excel does not keep. Enter it as text")
    bare = _bare(layout)
    # Scientific notation and fractions stand for the whole stored number.
    if layout.lower() in ("", "general", "@") or re.search(r"E[+-]|\?/", bare):
        return amount
    text, percent = format_value(value, layout).strip(), "%" in bare
    amount = amount.scaleb(2) if percent else amount
    digits = f"{amount:f}" if "General" in bare else format_value(value, bare)
    rounded = Decimal("0" + re.sub(r"[^\d.]", "", digits)).copy_sign(amount)
    # A formula's result is meant as it is shown, rounded to cents. Hidden digits that someone typed may matter.
    if rounded != amount and not (computed and re.search(r"\.\d\d", digits)):
        return Unusable(f"holds {amount.normalize():f} and shows {text}. Round it, or show all its digits")
    if percent:
        return f"{rounded:f}%"
    return rounded if _is_plain(text, rounded) else Formatted(str(text), rounded)
