"""Reads an xlsx workbook's cells as Excel shows them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import openpyxl

from trodden_runner.batch.cells import Cell, Line, Unusable
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

DIGITS = 15  # that Excel keeps of a number


def _number(value: float, layout: str) -> Cell:
    amount = Decimal(f"{value:.{DIGITS}g}")
    if not amount.is_finite() or amount.adjusted() >= DIGITS:
        return Unusable(f"has more than {DIGITS} digits, which Excel does not keep. Enter it as text")
    layout = re.sub(r'"[^"]*"|\[[^\]]*\]|[_*].|\\', "", layout).partition(";")[0]
    if re.fullmatch(r"0[0 -]*0", layout) and value >= 0:  # a postcode or an account's number
        digits = f"{round(value):0{layout.count('0')}}"
        spare = len(digits) - layout.count("0")
        return digits[:spare] + layout.replace("0", "{}").format(*digits[spare:])
    amount *= 100 if "%" in layout else 1
    if places := re.search(r"[0#]\.(0+)(?![#0E])", layout):
        amount = amount.quantize(Decimal(10) ** -min(len(places[1]), 10), ROUND_HALF_UP)
    return f"{amount.normalize():f}%" if "%" in layout else amount


def _cell(cell: Any, formula: Any) -> Cell:
    match value := cell.value:
        case None:
            uncomputed = formula.data_type == "f" and cell.data_type == "n"
            return Unusable("is a formula with no result. Open the workbook, and save it") if uncomputed else ""
        case _ if cell.data_type == "e":
            return Unusable(f"is the error {value}. Mend its formula")
        case bool():
            return ("no", "yes")[value]
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return value.isoformat(timespec="seconds" if value.second else "minutes").replace("T", " ")
        case date():
            return value.isoformat()
        case timedelta():
            return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    return str(value).replace("_x000D_", "").strip()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadInput:
        raise
    except Exception:  # openpyxl lets every kind through, from zipfile, XML and its own checks
        raise BadInput(f"{path} is damaged, or no xlsx workbook. Save it again as xlsx, or as CSV.") from None


def _lines(path: Path, values: Any, formulas: Any) -> Iterator[Line]:
    with _reading(path):
        for sheet in (values, formulas):
            sheet.reset_dimensions()  # some programs state them wrongly
        for number, (row, written) in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
            cells = list(map(_cell, row, written))
            while cells and cells[-1] == "":
                cells.pop()
            yield Line(number, cells)


def sheets(path: Path, data: bytes, wanted: str) -> Iterator[tuple[str, Iterator[Line]]]:
    """The one that is wanted, or else all that are not hidden."""
    with _reading(path):
        if sum(one.file_size for one in zipfile.ZipFile(io.BytesIO(data)).infolist()) > limits.UNPACKED_BYTES:
            raise BadInput(f"{path} unpacks to more than {limits.UNPACKED_BYTES:,} bytes. Split it.")
        values, formulas = (openpyxl.load_workbook(io.BytesIO(data), True, data_only=only) for only in (True, False))
    with closing(values), closing(formulas):
        named = [one for one in values.worksheets if one.title.strip().casefold() == wanted.strip().casefold()]
        if wanted and not named:
            raise BadInput(f"{path} has no sheet '{wanted}'. It has: {', '.join(values.sheetnames)}.")
        for sheet in named or [one for one in values.worksheets if one.sheet_state == "visible"]:
            yield sheet.title, _lines(path, sheet, formulas[sheet.title])
