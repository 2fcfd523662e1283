"""Reads CSV, xlsx or JSON Lines into a header and lines of cells."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path

from trodden_runner.batch.cells import HEAD, Cell, Line, Unusable, filled, too_large
from trodden_taskgraph import limits, userfile
from trodden_taskgraph.errors import BadInput

REMEDY = "Give a CSV, xlsx or JSON Lines file."
ENCODING_REMEDY = 'Name its encoding with --encoding, or save it as xlsx or "CSV UTF-8".'
DELIMITERS = ",;\t|"
# JSON after a comment or a code fence is refused as JSON, so that the message names that line.
_JSON = re.compile(r"(?:\s*+(?://|#|```).*+\n)*+\s*+(?:\[\s*+)?\{")

Fit = Callable[[Line], int]  # how many of the task's parameters a line names


@dataclass(frozen=True)
class Source:
    path: Path
    sheet: str = ""
    encoding: str = ""
    content: bytes | None = field(default=None, repr=False)  # of an upload, whose path is only its name


@dataclass(frozen=True)
class Table:
    """A file's lines, without the blank ones, and how they were read."""

    format: str  # "csv", "xlsx" or "json"
    above: list[Line]
    header: Line
    lines: list[Line]
    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    guarded: bool = False  # a value may have an apostrophe before it, to keep it from running as a formula


def read(source: Source, fit: Fit) -> Table:
    data = userfile.read_bytes(source.path, REMEDY) if source.content is None else source.content
    if data.startswith(b"PK\x03\x04"):
        return _workbook(source, data, fit)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{source.path} is an old .xls workbook, or has a password. Save it as plain xlsx, or as CSV.")
    if source.sheet:
        raise BadInput(f"{source.path} is no workbook, so it has no sheets. Leave out --sheet.")
    encoding = source.encoding or userfile.encoding_of(data, source.path, ENCODING_REMEDY)
    text = userfile.decode(data, source.path, ENCODING_REMEDY, encoding).removesuffix("\x1a")
    if "\0" in text:
        raise BadInput(f"{source.path} has a NUL character, so it is not plain text. Remove it. {ENCODING_REMEDY}")
    table = _records(source.path, text) if _JSON.match(text) else _delimited(source.path, text, fit)
    return replace(table, encoding=encoding)


def _header(head: list[Line], fit: Fit) -> Line:
    return max(head, key=lambda line: (fit(line), len(line.cells)))


def _table(path: Path, kind: str, lines: Iterator[Line], fit: Fit, count: int = 0) -> Table:
    """Finds the header. `count` is the number of lines, where that is known before they are read."""
    if not (head := list(islice(lines, HEAD))):
        raise BadInput(f"{path} is empty. Give it a header, and a row for each run.")
    start = head.index(_header(head, fit))
    if count - start - 1 > limits.ROWS:
        raise too_large(path)
    kept: list[Line] = []
    for line in chain(head, lines):
        if len(kept) - start > limits.ROWS or len(line.cells) > limits.COLUMNS:
            raise too_large(path)
        kept.append(line)
    return Table(kind, kept[:start], kept[start], kept[start + 1 :])


def _workbook(source: Source, data: bytes, fit: Fit) -> Table:
    from trodden_runner.batch import workbook

    with workbook.opened(source.path, data, source.sheet) as sheets:
        heads = {name: head for name, sheet in sheets.items() if (head := list(islice(sheet.lines, HEAD)))}
        fits = {name: fit(_header(head, fit)) for name, head in heads.items()}
        best = [name for name in fits if fits[name] == max(fits.values())]
        if len(best) > 1:
            listed = ", ".join(best)
            raise BadInput(f"{source.path} has several sheets that could be meant: {listed}. Give one as --sheet.")
        if not best:
            raise BadInput(f"{source.path} is empty. Give it a header, and a row for each run.")
        sheet = sheets[name := best[0]]
        return replace(_table(source.path, "xlsx", chain(heads[name], sheet.lines), fit, sheet.count), sheet=name)


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _lines(rows: Iterable[list[str]]) -> Iterator[Line]:
    for number, row in enumerate(rows, 1):
        if any(row) and (cells := filled(enumerate(map(str.strip, row)))):
            yield Line(number, cells)


def _delimited(path: Path, text: str, fit: Fit) -> Table:
    def rank(delimiter: str) -> tuple[int, int]:
        head = list(islice(_lines(_rows(text, delimiter)), HEAD))
        return (fit(header := _header(head, fit)), len(header.cells)) if head else (0, 0)

    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    said = re.match(r'"?sep=([^"\n])"?\n', text)
    delimiter = said[1] if said else max(DELIMITERS, key=lambda one: rank(one) if one in text else (0, 1))
    text, widths = text[said.end() :] if said else text, list[int]()
    table = _table(path, "csv", _lines(_rows(text, delimiter)), fit)
    try:
        # A quote that is never closed would silently swallow the rows after it.
        widths.extend(map(len, _rows(re.sub(r'" +', '"', text), delimiter, strict=True)))
    except csv.Error:
        raise BadInput(
            f'{path}, row {len(widths) + 1}: a value starts with a quote (") and does not end with one. '
            "Put the whole value in quotes, and write each quote inside it twice."
        ) from None
    earlier = {widths[line.number - 1] for line in [table.header, *table.lines][-3:-1]}
    if len(table.lines) > 1 and len(earlier) == 1 and widths[-1] < min(earlier) and text.rpartition("\n")[2].strip():
        raise BadInput(f"{path} seems cut off in row {len(widths)}. Complete that row, or end it with a line break.")
    return replace(table, separator=delimiter, guarded=True)


def _cell(value: object) -> Cell:
    if isinstance(value, dict | list):
        return Unusable("is a list or an object. Give text or a number")
    if isinstance(value, Decimal):
        in_range = value.is_finite() and abs(value.adjusted()) < 100
        return value if in_range else Unusable("is a number out of range. Give it as text")
    return "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value).strip()


def _objects(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """Parses JSON Lines, or one JSON array."""
    decode = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=Decimal).decode
    number = 0
    try:
        if text.lstrip().startswith("["):
            yield from enumerate(decode(text), 1)
        else:
            for number, line in enumerate(io.StringIO(text), 1):
                if line.strip():
                    yield number, decode(line)
    except (ValueError, RecursionError, ArithmeticError) as error:
        place = number or getattr(error, "lineno", 1)
        raise BadInput(f"{path}, line {place}: that is not JSON. Write one object on each line.") from None


def _records(path: Path, text: str) -> Table:
    columns, lines = dict[str, int](), list[Line]()
    for count, (number, record) in enumerate(_objects(path, text), 1):
        if not isinstance(record, dict):
            raise BadInput(f'{path}, row {number}: that is no object. Write each row like {{"name": "Ada"}}.')
        cells = filled((columns.setdefault(key, len(columns)), _cell(value)) for key, value in record.items())
        if count > limits.ROWS or len(columns) > limits.COLUMNS:
            raise too_large(path)
        if cells:
            lines.append(Line(number, cells))
    return Table("json", [], Line(0, {column: key for key, column in columns.items()}), lines)
