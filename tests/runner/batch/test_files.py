"""Files as people save them. Each test goes through many, since teaching the task is what takes time."""

import io
import json
from datetime import date

import openpyxl
import pytest

from tests.lab import ok, trodden
from trodden_runner.batch import rows
from trodden_runner.batch.job_options import JobOptions
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.values import typed

TODAY = date(2026, 12, 1)
HEADER = "full_name,postcode,day,amount\n"
CLEAN = f"{HEADER}Zoë Müller,01067,2026-11-03,1234.50\nJosé Peña,00120,2026-11-25,7.00\n"
SENT = [["Zoë Müller", "01067", "03.11.2026", "1234,50"], ["José Peña", "00120", "25.11.2026", "7,00"]]
GERMAN = "Full Name;Postcode;Day;Amount\r\nZoë Müller;01067;03.11.2026;1.234,50\r\nJosé Peña;00120;25.11.2026;7,00\r\n"


def workbook(*sheets, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for number, lines in enumerate(sheets):
        sheet = book.create_sheet(f"Page {number + 1}")
        for line in lines:
            sheet.append(line)
        for row in sheet.iter_rows(min_col=2, max_col=4):
            row[0].number_format, row[2].number_format = "00000", "#,##0.00"
        change(sheet)
    book.save(data := io.BytesIO())
    return data.getvalue()


CELLS = [
    HEADER.strip().split(","),
    ["Zoë Müller", 1067, date(2026, 11, 3), 1234.5],
    ["José Peña", 120, date(2026, 11, 25), 7],
]
RECORDS = [dict(zip(CELLS[0], line.split(","), strict=True)) for line in CLEAN.splitlines()[1:]]
SAME = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without its mark": CLEAN.encode("utf-16-le"),
    "German Excel": GERMAN.encode("cp1252"),
    "a line that names the delimiter": f"sep=;\r\n{GERMAN}".encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "headers": CLEAN.replace(HEADER, " FULL  NAME ,Post-code,day,Amount (EUR)\n").encode(),
    "title and blank rows": ("Claims, November,,\n\n" + CLEAN.replace("\nJ", "\n,,,\n\nJ") + "\n\n").encode(),
    "repeated header": CLEAN.replace("\nJ", f"\n{HEADER}J").encode(),
    "zeros kept by a formula": CLEAN.replace("01067", '="01067"').encode(),
    "month first": CLEAN.replace("2026-11-03", "11/3/2026").replace("2026-11-25", "11/25/2026").encode(),
    "thousands": CLEAN.replace("1234.50", '"1,234.50"').encode(),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "JSON": json.dumps(RECORDS, indent=1).encode(),
    "workbook": workbook([["Notes"], ["none"]], [["Claims"], [], *CELLS]),
}
REFUSED = {
    f"{HEADER}A,1,03/04/2026,1\n": "Row 2: '03/04/2026' under 'day' could be 2026-04-03 or 2026-03-04.*--dates",
    f"{HEADER}A,1,13/04/2026,1\nB,1,04/13/2026,1\n": "Row 3.*not written as row 2 is",
    f'{HEADER}A,1,2026-11-03,"1,234"\n': "could be .*--decimal",
    f"{HEADER}A,1,46329,1\n": "is not a date.*format the column",
    f"{HEADER}A,1,31/11/2026,1\n": "November 2026 has only 30 days",
    f"{HEADER}A,1,2027-02-29,1\n": "February 2027 has only 28 days",
    f"{HEADER}A,1,2026-11-03,12.5O\n": "is not a number. Correct the cell.*`trodden edit task --type amount=text`",
    f"{HEADER}A,1,2026-11-03,12,50\n": "more values than the header",
    f"{HEADER}A,1.23E+11,2026-11-03,1\n": "rounded",
    f"{HEADER}A,#N/A,2026-11-03,1\n": "spreadsheet's error",
    f"{HEADER},1,2026-11-03,1\n": "'full_name' is blank",
    f'{HEADER}"A,1,2026-11-03,1\nB,1,2026-11-03,1\n': "row 2: a value starts with a quote",
    f"{CLEAN}Total,,,1241.50\n": "Row 4: it looks like a total",
    CLEAN.replace("postcode", "PLZ"): "No column is named for 'postcode'.*'PLZ'",
    CLEAN.replace("postcode", "Day"): "could both give 'day'",
    CLEAN.removeprefix(HEADER): "needs a header",
    HEADER: "has 0 rows",
    "": "empty",
    '{"day": "today"}\n{"day"': "line 2: that is not JSON",
    '// exported\n{"day": "today"}\n': "line 1: that is not JSON",
    b"\xd0\xcf\x11\xe0 old": "old .xls",
    b"PK\x03\x04 cut off": "damaged",
    workbook(CELLS, CELLS): "several sheets.*Page 1, Page 2",
    workbook([CELLS[0], ["A", "=1+1", date(2026, 1, 1), 1]]): "formula with no result",
    workbook(CELLS, change=lambda sheet: sheet.merge_cells("B2:B3")): "Row 3: the cell under 'postcode' is merged",
    workbook(CELLS, change=lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True)): "Row 3: it is hidden",
    workbook(
        [*CELLS, ["A", 1, date(2026, 1, 1), 7.25]], change=lambda sheet: setattr(sheet["D4"], "number_format", "0.0")
    ): "holds 7.25 and shows 7.3",
    f"{CLEAN}Bo,01067,2026-11-2": "seems cut off in row 4",
}


def sent(lab, data, **orders):
    (path := lab.folder / "rows").write_bytes(data if isinstance(data, bytes) else data.encode())
    task = lab.home.tasks.get("task")
    found = rows.read(task, JobOptions(rows=str(path), **orders).plan().reading, {}, TODAY, set())
    return [[typed.for_site(one, row.values[one.name], TODAY) for one in task.version.parameters] for row in found]


def test_all_ways_of_saving_give_the_same_rows(claims):
    assert {name: sent(claims, data) for name, data in SAME.items()} == dict.fromkeys(SAME, SENT)


def test_a_row_with_only_unused_columns_is_named(claims, caplog):
    numbered = f"no,{HEADER}1,Zoë Müller,01067,2026-11-03,1234.50\n2,,,,\n"
    assert sent(claims, numbered) == SENT[:1] and "passed over: 3." in caplog.text


def test_a_file_in_doubt_is_refused_with_its_cause(claims):
    for data, says in REFUSED.items():
        with pytest.raises(BadInput, match=says):
            sent(claims, data)


@pytest.mark.long
def test_the_user_can_settle_each_doubt(claims):
    vague = 'full_name,PLZ,day,amount\nA,1,03/04/2026,"1,234"\n'
    said = {"columns": {"plz": "postcode"}, "dates": "mdy", "decimal": "point"}
    assert sent(claims, vague, **said) == [["A", "1", "04.03.2026", "1234"]]
    assert sent(claims, workbook(CELLS[:2], CELLS), sheet="page 2") == SENT
    polish = CLEAN.replace("Zoë Müller", "Łucja").replace("José Peña", "Żak").encode("cp1250")
    assert [row[0] for row in sent(claims, polish, encoding="cp1250")] == ["Łucja", "Żak"]


def test_check_shows_the_values_and_asks_the_site_nothing(claims):
    (path := claims.folder / "rows.csv").write_text(GERMAN, "utf-8")
    claims.site.pages.clear()
    words = ("run", "task", "--rows", path, "--check")
    printed = ok(*words).stdout
    assert "Separator: semicolon" in printed and "Column 'Amount': amount (decimal comma)" in printed
    assert 'Row 2: full_name="Zoë Müller"  postcode="01067"  day="03.11.2026"  amount="1234,50"' in printed
    assert [list(row["values"].values()) for row in json.loads(ok(*words, "--json").stdout)["rows"]] == SENT
    path.write_text(f"{CLEAN}Total,,,1241.50\n", "utf-8")
    assert trodden(*words).returncode == 2
    assert trodden("run", "task", "--check").returncode == 2
