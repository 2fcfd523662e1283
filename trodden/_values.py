"""Turns the values that a Python program gives into the text that a spreadsheet would show for them."""

import json
from decimal import Context, Decimal
from numbers import Integral, Rational, Real

from trodden_taskgraph.errors import BadInput

DIGITS = 15  # the significant digits that a float, like a spreadsheet, always keeps
EXACT = 2**53  # from here on, a float cannot hold every whole number
NOISE = Decimal("1e-9")  # the most that adding and subtracting amounts is taken to leave behind


def _shown(name: str, value: Real) -> Decimal:
    # str() gives the shortest digits that identify a float of any width, so numpy's float32 gains none.
    amount = Decimal(str(float(value) if isinstance(value, Rational) else value))
    if not amount.is_finite():
        return amount
    if amount.copy_abs() >= EXACT:
        raise BadInput(f"The value of '{name}' is a float too large to keep all its digits. Give it as text or an int.")
    if amount == int(amount):
        return Decimal(int(amount))
    rounded, context = Decimal(f"{amount:.4f}"), Context(prec=DIGITS)
    is_noisy = len(amount.as_tuple().digits) >= DIGITS and (amount - rounded).copy_abs() < NOISE
    return context.normalize(rounded if is_noisy else amount)


def text(name: str, value: object) -> str:
    from trodden_taskgraph.values.typed import Numeral

    if value is None or isinstance(value, bytes | list | tuple | dict | set):
        raise BadInput(f"The value of '{name}' is a {type(value).__name__}. Give text, a number, a date or a path.")
    if _is_missing(value):
        raise BadInput(f"The value of '{name}' is {value}. Give text, a number, a date or a path.")
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return str(value)
    amount = (
        value
        if isinstance(value, Decimal)
        else Decimal(int(value))
        if isinstance(value, Integral)
        else _shown(name, value)
    )
    if not amount.is_finite() or abs(amount.adjusted()) >= 100:
        raise BadInput(f"The value of '{name}' is a number out of range. Give it as text.")
    return Numeral(f"{amount:f}")


def _is_missing(value: object) -> bool:
    """A data frame's blank cell is NaN, NaT, or pandas' NA, which has no truth value."""
    try:
        return bool(value != value)
    except TypeError:
        return True


def cell(name: str, value: object) -> str:
    """A cell as JSON. A number stays a number, so no decimal mark has to be guessed."""
    if value is None or _is_missing(value):
        return "null"
    if isinstance(value, bool):
        return json.dumps(value)
    shown = text(name, value)
    return shown if isinstance(value, Real | Decimal) else json.dumps(shown)
