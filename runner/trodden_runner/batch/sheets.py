"""Reads CSV, xlsx or JSON Lines into lines of cells."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path

from trodden_runner.batch.cells import Cell, Line, Unusable
from trodden_taskgraph import limits, userfile
from trodden_taskgraph.errors import BadInput

REMEDY = "Give a CSV, xlsx or JSON Lines file."
ENCODING_REMEDY = 'Name its encoding with --encoding, or save it as xlsx or "CSV UTF-8".'
DELIMITERS = ",;\t|"
HEAD = 30  # how many lines are searched for the header

Fit = Callable[[Line], int]  # how many of the task's parameters a line names


@dataclass(frozen=True)
class Source:
    path: Path
    sheet: str = ""
    encoding: str = ""
    content: bytes | None = field(default=None, repr=False)  # of an upload, whose path is only its name


def read(source: Source, fit: Fit) -> list[Line]:
    """Returns the file's lines from the header on, without blank ones."""
    data = userfile.read_bytes(source.path, REMEDY) if source.content is None else source.content
    if data.startswith(b"PK\x03\x04"):
        from trodden_runner.batch import workbook

        lines = _chosen_sheet(source, workbook.sheets(source.path, data, source.sheet), fit)
    elif source.sheet:
        raise BadInput(f"{source.path} is no workbook, so it has no sheets. Leave out --sheet.")
    elif (text := _text(source, data)).lstrip()[:1] == "{" or re.match(r"\s*\[\s*\{", text):
        lines = _records(source.path, text)
    else:
        lines = _delimited(source.path, text, fit)
    if not lines:
        raise BadInput(f"{source.path} is empty. Give it a header, and a row for each run.")
    return lines[lines.index(_header(lines, fit)) :]


def _header(lines: list[Line], fit: Fit) -> Line:
    return max(lines[:HEAD], key=lambda line: (fit(line), sum(cell != "" for cell in line.cells)))


def _bounded(path: Path, lines: Iterable[Line]) -> list[Line]:
    kept = list(islice((line for line in lines if not line.is_blank), limits.ROWS + HEAD + 1))
    if len(kept) > limits.ROWS + HEAD or any(len(line.cells) > limits.COLUMNS for line in kept):
        raise BadInput(f"{path} has more than {limits.ROWS:,} rows or {limits.COLUMNS:,} columns. Split it.")
    return kept


def _chosen_sheet(source: Source, sheets: Iterable[tuple[str, Iterable[Line]]], fit: Fit) -> list[Line]:
    filled = {name: kept for name, lines in sheets if (kept := _bounded(source.path, lines))}
    fits = {name: fit(_header(lines, fit)) for name, lines in filled.items()}
    best = [name for name in filled if fits[name] == max(fits.values())]
    if len(best) > 1:
        raise BadInput(f"{source.path} has several sheets that could be meant: {', '.join(best)}. Give one as --sheet.")
    return filled[best[0]] if best else []


def _text(source: Source, data: bytes) -> str:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{source.path} is an old .xls workbook, or has a password. Save it as plain xlsx, or as CSV.")
    text = userfile.decode(data, source.path, ENCODING_REMEDY, source.encoding)
    if "\0" in text:
        raise BadInput(f"{source.path} is not a text file. {ENCODING_REMEDY}")
    return text.removesuffix("\x1a")


def _split(text: str, delimiter: str, strict: bool = False) -> Iterator[Line]:
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    return (Line(number, [cell.strip() for cell in row]) for number, row in enumerate(rows, 1))


def _delimited(path: Path, text: str, fit: Fit) -> list[Line]:
    def rank(delimiter: str) -> tuple[int, int]:
        head = list(islice((line for line in _split(text, delimiter) if not line.is_blank), HEAD))
        return (fit(header := _header(head, fit)), len(header.cells)) if head else (0, 0)

    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    said = re.match(r'"?sep=([^"\r\n])"?\r?\n', text)
    delimiter = said[1] if said else max(DELIMITERS, key=rank)
    text, last = text[said.end() :] if said else text, 0
    try:
        # A quote that is never closed would silently swallow the rows after it.
        for line in _split(re.sub(r'" +', '"', text), delimiter, strict=True):
            last = line.number
    except csv.Error:
        raise BadInput(
            f'{path}, row {last + 1}: a value starts with a quote (") and does not end with one. '
            "Put the whole value in quotes, and write each quote inside it twice."
        ) from None
    lines = _bounded(path, _split(text, delimiter))
    widths = {len(line.cells) for line in lines[-3:-1]}
    if len(lines) > 2 and len(widths) == 1 and len(lines[-1].cells) < min(widths) and not text.endswith(("\n", "\r")):
        raise BadInput(
            f"{path} seems cut off in row {lines[-1].number}. Complete that row, or end it with a line break."
        )
    return lines


def _cell(value: object) -> Cell:
    if isinstance(value, dict | list):
        return Unusable("is a list or an object. Give text or a number")
    if isinstance(value, Decimal):
        return value if abs(value.adjusted()) < 100 else Unusable("is a number out of range. Give it as text")
    return "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value).strip()


def _records(path: Path, text: str) -> list[Line]:
    """Reads JSON Lines, or one JSON array of objects."""
    decode, number = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal).decode, 0
    records: dict[int, object] = {}
    try:
        if text.lstrip().startswith("["):
            records = dict(enumerate(decode(text), 1))
        else:
            for number, line in enumerate(io.StringIO(text, newline=None), 1):
                records |= {number: decode(line)} if line.strip() else {}
    except (ValueError, RecursionError, ArithmeticError) as error:
        place = number or getattr(error, "lineno", 1)
        raise BadInput(f"{path}, line {place}: that is not JSON. Write one object on each line.") from None
    objects = {number: one for number, one in records.items() if isinstance(one, dict)}
    if odd := records.keys() - objects.keys():
        raise BadInput(f'{path}, row {min(odd)}: that is no object. Write each row like {{"name": "Ada"}}.')
    keys = list(dict.fromkeys(key for one in objects.values() for key in one))[: limits.COLUMNS + 1]
    header = _bounded(path, [Line(0, [*keys])])
    return header + _bounded(path, (Line(n, [_cell(one.get(key)) for key in keys]) for n, one in objects.items()))
