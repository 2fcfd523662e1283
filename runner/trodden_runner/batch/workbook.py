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
from openpyxl.worksheet.cell_range import CellRange

from trodden_runner.batch.cells import Cell, Line, Unusable
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

DIGITS = 15  # the significant digits that Excel keeps
LONGEST_MERGE = 100  # in rows; the first ones are enough to have the file refused


def _number(value: float, layout: str, computed: bool) -> Cell:
    amount = Decimal(f"{value:.{DIGITS}g}")
    if not amount.is_finite() or amount.adjusted() >= DIGITS:
        return Unusable(f"has more than {DIGITS} digits, which Excel does not keep. Enter it as text")
    layout = re.sub(r'"[^"]*"|\[[^\]]*\]|[_*].|\\', "", layout).partition(";")[0]
    if re.fullmatch(r"0[0 -]*0", layout) and value >= 0 and value == round(value):  # a postcode or an account's number
        digits = f"{round(value):0{layout.count('0')}}"
        spare = len(digits) - layout.count("0")
        return digits[:spare] + layout.replace("0", "{}").format(*digits[spare:])
    amount *= 100 if "%" in layout else 1
    if places := re.search(r"[0#]\.(0+)(?![#0E])", layout):
        shown = amount.quantize(Decimal(10) ** -min(len(places[1]), 10), ROUND_HALF_UP)
        # A formula's result is meant as it is shown, rounded to cents. Hidden digits that someone typed may matter.
        if shown != amount and not (computed and len(places[1]) > 1):
            return Unusable(f"holds {amount.normalize():f} and shows {shown}. Round it, or show all its digits")
        amount = shown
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
            return _number(value, cell.number_format or "", formula.data_type == "f")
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
    except Exception:  # openpyxl raises every kind, from zipfile, XML and its own checks
        raise BadInput(f"{path} is damaged, or no xlsx workbook. Save it again as xlsx, or as CSV.") from None


def _layout(sheet: Any) -> tuple[set[int], dict[int, list[int]]]:
    """Returns the hidden rows and, by row, the columns merged with the row above. openpyxl streams neither."""
    with sheet._get_source() as source:
        xml = source.read().decode(errors="replace")
    hidden = re.findall(r'<(?:\w+:)?row\b(?=[^<>]*\bhidden="(?:1|true)")[^<>]*?\br="(\d+)"', xml)
    merged: dict[int, list[int]] = {}
    for cells in re.findall(r'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml)[: limits.ROWS]:
        area = CellRange(cells)
        for row in range(area.min_row + 1, min(area.max_row, area.min_row + LONGEST_MERGE) + 1):
            merged.setdefault(row, []).append(area.min_col)
    return set(map(int, hidden)), merged


def _lines(path: Path, values: Any, formulas: Any) -> Iterator[Line]:
    with _reading(path):
        hidden, merged = _layout(values)
        for sheet in (values, formulas):
            sheet.reset_dimensions()  # some programs state them wrongly
        for number, (row, written) in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
            cells = list(map(_cell, row, written))
            for column in merged.get(number, ()) if any(cell != "" for cell in cells) else ():
                cells += [""] * (column - len(cells))
                cells[column - 1] = Unusable("is merged with the one above. Unmerge them, and fill each")
            while cells and cells[-1] == "":
                cells.pop()
            yield Line(number, cells, number in hidden)


def sheets(path: Path, data: bytes, wanted: str) -> Iterator[tuple[str, Iterator[Line]]]:
    """Yields the `wanted` sheet or, if none is named, every visible sheet."""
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
