"""Undoes what spreadsheets, and Trodden's own files, do to a value when they save it."""

import re
import unicodedata
from dataclasses import replace
from decimal import Decimal

from trodden_runner.batch import writing
from trodden_runner.batch.cells import Cell, Line, Unusable, text_of
from trodden_runner.batch.results import WORDS
from trodden_runner.batch.sheets import Table

_ERROR = re.compile(r"#(N/A|NV|REF!|BEZUG!|VALUE!|WERT!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|#{3,})")
_SCIENTIFIC = re.compile(r"-?[0-9]([.,][0-9]+)?e(?P<sign>[+-])[0-9]{1,3}", re.I)
_NO_BREAK = str.maketrans("\xa0\u202f", "  ")


def without_results(table: Table) -> Table:
    """Turns a batch's results file back into its rows. Any other table stays as it is."""
    own, titles = writing.RESULT_COLUMNS, table.header.titles
    if tuple(titles.values())[: len(own)] != own or not all(text_of(one.cell(1)) in WORDS for one in table.lines):
        return table

    def restored(line: Line) -> Line:
        cells = {column: cell for column, cell in line.cells.items() if column >= len(own)}
        texts = {column: writing.restored(cell) for column, cell in cells.items() if isinstance(cell, str)}
        return replace(line, cells=cells | texts if table.format == "csv" else cells)

    # A parameter named like one of the file's own columns was numbered, and a row that read a list has several lines.
    names = {f"{name}_2": name for name in own}
    header = restored(replace(table.header, cells={column: names.get(one, one) for column, one in titles.items()}))
    firsts = {line.cell(0): line for line in reversed(table.lines)}
    lines = [restored(line) for line in table.lines if firsts[line.cell(0)] is line]
    return replace(table, header=header, lines=[line for line in lines if line.cells], guarded=False)


def plain(cell: Cell, kind: str, guarded: bool) -> Cell:
    """Returns the value for a parameter of that kind. `guarded` says that an apostrophe may disarm a formula."""
    if not isinstance(cell, str):
        return cell
    text = re.sub(r'^="([^"]*)"$', r"\1", cell)  # Excel users write ="007" to keep the zeros
    if kind == "secret":
        return text
    if _ERROR.fullmatch(text):
        return Unusable("is a spreadsheet's error. Mend its formula")
    if (found := _SCIENTIFIC.fullmatch(cell)) and (found["sign"] == "+" or kind == "number"):
        amount = Decimal(text.replace(",", "."))
        if int(amount.as_tuple().exponent) > 0:  # the last digits are gone
            return Unusable("is a number that a spreadsheet has rounded. Enter it as text")
        return f"{amount:f}".replace(".", ",") if "," in text and kind != "number" else amount
    if guarded and "'" not in (restored := writing.restored(text)):  # or else the apostrophes are quotation marks
        text = restored
    if kind == "file" or text.isascii():
        return text
    # macOS stores accents as separate characters. NFC would also replace some variants of kanji in names.
    composed = unicodedata.normalize("NFC", text)
    return (composed if len(composed) < len(text) else text).translate(_NO_BREAK)
