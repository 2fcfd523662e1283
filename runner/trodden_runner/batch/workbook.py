"""Reads an xlsx workbook's cells as Excel shows them."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet.cell_range import CellRange

from trodden_runner.batch import number_formats
from trodden_runner.batch.cells import HEAD, Cell, Line, Unusable, filled, too_large
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

LONGEST_MERGE = 100  # in rows; the first ones are enough to have the file refused
_ROW_END = re.compile(r"</(?:\w+:)?row>")
_VALUE = re.compile(r"<(?:\w+:)?(?:v>[^<]|is>)")
_FORMULA = re.compile(r"<(?:\w+:)?f[ >/]")
# A program that writes formulas without calculating them stores 0 as each result, and marks the workbook so.
_UNCALCULATED = re.compile(rb'\b(fullCalcOnLoad="(1|true)"|calcOnSave="(0|false)")')


@dataclass(frozen=True)
class Sheet:
    lines: Iterator[Line]
    count: int


def _cell(cell: Any, is_formula: bool, uncalculated: bool) -> Cell:
    value = cell.value
    if is_formula and (
        (value is None and cell.data_type == "n") or (uncalculated and value in (0, time(), timedelta()))
    ):
        return Unusable("is a formula with no result. Open the workbook, recalculate it, and save it")
    match value:
        case None:
            return ""
        case _ if cell.data_type == "e":
            return Unusable(f"is the error {value}. Mend its formula")
        case bool():
            return ("no", "yes")[value]
        case int() | float():
            return number_formats.shown(value, cell.number_format or "", is_formula)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return value.isoformat(timespec="seconds" if value.second else "minutes").replace("T", " ")
        case date():
            return value.isoformat()
        case timedelta():
            return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    return str(value).replace("_x000D_", "").strip()


def _adds_up(formula: Any) -> bool:
    """Whether a formula sums its own column. A running balance includes another column."""
    column = formula.column_letter
    pattern = rf"=(SUBTOTAL\(\d+,.*|SUM\(\$?{column}\$?\d+:\$?{column}\$?\d+\))"
    return bool(re.fullmatch(pattern, str(formula.value), re.I))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadInput:
        raise
    except Exception:  # openpyxl raises every kind, from zipfile, XML and its own checks
        raise BadInput(f"{path} is damaged, or no xlsx workbook. Save it again as xlsx, or as CSV.") from None


def _layout(xml: str) -> tuple[set[int], dict[int, list[int]]]:
    """Returns the hidden rows and, by row, the columns merged with the row above. openpyxl streams neither."""
    hidden = re.findall(r'<(?:\w+:)?row\b(?=[^<>]*\bhidden="(?:1|true)")[^<>]*?\br="(\d+)"', xml)
    merged: dict[int, list[int]] = {}
    for cells in re.findall(r'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml)[: limits.ROWS]:
        area = CellRange(cells)
        for row in range(area.min_row + 1, min(area.max_row, area.min_row + LONGEST_MERGE) + 1):
            merged.setdefault(row, []).append(area.min_col - 1)
    return set(map(int, hidden)), merged


def _lines(xml: str, values: Any, formulas: Any, uncalculated: bool) -> Iterator[Line]:
    hidden, merged = _layout(xml)
    for sheet in filter(None, (values, formulas)):
        sheet.reset_dimensions()  # some programs state them wrongly
    written = formulas.iter_rows() if formulas else iter(())
    for number, row in enumerate(values.iter_rows(), 1):
        computed = {column: one for column, one in enumerate(next(written, ())) if one.data_type == "f"}
        cells = filled((column, _cell(one, column in computed, uncalculated)) for column, one in enumerate(row))
        if cells:
            for column in merged.get(number, ()):
                cells[column] = Unusable("is merged with the one above. Unmerge them, and fill each")
            yield Line(number, cells, number in hidden, any(map(_adds_up, computed.values())))


def _count(path: Path, xml: str) -> int:
    """Counts the rows that have a value. Parsing them takes a hundred times as long."""
    count = start = 0
    for end in _ROW_END.finditer(xml):
        count, start = count + bool(_VALUE.search(xml, start, end.start())), end.end()
        if count > limits.ROWS + HEAD:
            raise too_large(path)
    return count


def _parts(path: Path, data: bytes, wanted: str) -> tuple[dict[str, str], bool]:
    """Returns the XML of the sheets to choose from, and whether their formulas were left uncalculated."""
    reader: Any = ExcelReader(io.BytesIO(data), read_only=True)
    with reader.archive as archive:
        if sum(one.file_size for one in archive.infolist()) > limits.UNPACKED_BYTES:
            raise BadInput(f"{path} unpacks to more than {limits.UNPACKED_BYTES:,} bytes. Split it.")
        reader.read_manifest()
        reader.read_workbook()
        parts = [(one, link.target) for one, link in reader.parser.find_sheets() if "chartsheet" not in link.Type]
        named = [(one, part) for one, part in parts if one.name.strip().casefold() == wanted.strip().casefold()]
        if wanted and not named:
            raise BadInput(f"{path} has no sheet '{wanted}'. It has: {', '.join(one.name for one, _ in parts)}.")
        chosen = named or [(one, part) for one, part in parts if one.state in ("visible", None)]
        texts = {one.name: archive.read(part).decode(errors="replace") for one, part in chosen}
        return texts, bool(_UNCALCULATED.search(archive.read(reader.parser.workbook_part_name)))


@contextmanager
def opened(path: Path, data: bytes, wanted: str) -> Iterator[dict[str, Sheet]]:
    """Yields the `wanted` sheet or, if none is named, every visible sheet."""
    with _reading(path), ExitStack() as stack:

        def load(data_only: bool) -> Any:
            return stack.enter_context(closing(openpyxl.load_workbook(io.BytesIO(data), True, data_only=data_only)))

        parts, uncalculated = _parts(path, data, wanted)
        counts = {name: _count(path, xml) for name, xml in parts.items()}
        # openpyxl gives either a formula or its result, so a workbook that has formulas is read twice.
        values, formulas = load(True), load(False) if any(map(_FORMULA.search, parts.values())) else None
        yield {
            name: Sheet(_lines(xml, values[name], formulas and formulas[name], uncalculated), counts[name])
            for name, xml in parts.items()
        }
