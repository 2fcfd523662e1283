"""How cells and rows are understood. No browser is needed, since the task is only its parameters."""

import io
import json
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest

from tests import hubs
from trodden_runner.batch import checking, rows, writing
from trodden_runner.batch.results import BatchResult, CheckedRow, RowResult
from trodden_runner.batch.sheets import Source
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.store.library.tasks import Task

TODAY = date(2026, 12, 1)
KINDS = {
    "day": {"kind": "date", "written": ("yyyy-mm-dd",)},
    "amount": {"kind": "number", "written": (".",)},
    "password": {"kind": "secret", "slots": ("main",)},
}


def task_with(names, defaults=None, **more):
    parameters = tuple(Parameter(name=name, **(KINDS | more).get(name, {})) for name in names.split(","))
    version = Version.model_validate(hubs.version()).model_copy(update={"parameters": parameters})
    return Task(1, "task", 1, version, "", datetime(2026, 1, 1), defaults or {}, True)


def checked(task, data, given=None, **options):
    source = Source(Path("rows"), content=data if isinstance(data, bytes) else data.encode())
    return checking.check(task, rows.Reading(source, **options), given or {}, TODAY, set())


def read(names, data, **options):
    return [list(row.values.values()) for row in checked(task_with(names), data, **options).rows]


def column(name, *cells, **options):
    text = "\n".join(f'"{one}"' for one in (name, *cells))
    return [value for (value,) in read(name, text, **options)]


def workbook(*lines, layout=None):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    if layout:
        book.active["A2"].number_format = layout
    book.save(data := io.BytesIO())
    return data.getvalue()


def rewritten(data, *changes):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            for before, after in changes:
                text = text.replace(before, after)
            new.writestr(name, text)
    return result.getvalue()


CLAIMS = "name,day,amount\nAda Byron,2026-11-03,12.50\nBo,2026-11-04,7.25\n"
PAIRS = "name,amount\nAda Byron,12.50\nBo,7.25\n"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        *(
            (f"{CLAIMS}{label},,19.75\n", "Row 4: it looks like a total")
            for label in ("Total EUR", "Yhteensä", "合計", "")
        ),
        (f"{PAIRS}Razem,19.75\n", "Row 4: it looks like a total"),
        ("name,amount\nA,10\nB,20\nTotal EUR,30\n", "Row 4: it looks like a total"),
        ("name,amount\nA,1\nA,2\nA Ergebnis,3\nB,5\n", "Row 4: it looks like a total"),
        ("name,amount\nA,1\nA Total,1\nB,5\nB Total,5\n", "(?s)Row 3: it looks like a total.*Row 5: it looks like"),
        ("name;day;amount\nA;2026-11-03;1.200,50\nB;2026-11-03;7,25\nИтого;;1.207,75\n", "Row 4: .* a total"),
        (CLAIMS.replace("\nAda", "\nAll claims,,19.75\nAda"), "Row 2: it looks like a total"),
        (f"{CLAIMS}Exported on 2026-12-01 by admin,,\n", "Row 4: it looks like a remark or a footer"),
        (f"{CLAIMS}Vertraulich,,\nSeite 1,,\n", "(?s)Row 4: .* a footer.*Row 5: .* a footer"),
        (f"{CLAIMS}\nErstellt am,2026-12-01,\n", "Row 5: .* a footer"),
        (f"{CLAIMS}Razem,,19.75\nWygenerowano 1.12.2026\n", "(?s)Row 4: .* a total.*Row 5: .* a footer"),
        (f"{PAIRS}Exported on Tuesday by admin,\n", "Row 4: .* a footer"),
        ("name\nP-1042\nP-1077\n\nExported on 2026-12-01 by admin\n", "Row 5: .* a footer"),
        ("email\nada@example.org\nbo7@example.org\nExported by the admin\n", "Row 4: .* a footer"),
        ("name\nAda\nBo\nExported on 2026-12-01 by admin\n", "Row 4: .* a footer"),
        ("name\nP-1042\nP-1077\nExported on 2026-12-01 by admin\n", "Row 4: .* a footer"),
    ],
)
def test_totals_and_footers_are_refused_in_any_language(text, says):
    with pytest.raises(BadInput, match=says):
        read(text.partition("\n")[0].replace(";", ","), text)


@pytest.mark.parametrize(
    "text",
    [
        "name,amount\nA,10\nB,20\nC,30\n",
        "name,amount\nA,1\nB,1\nC,2\n",
        "name,amount\nA,12.50\nB,25.00\nC,37.50\n",
        "name,amount\nAda,5\nTotal Energies,7\n",
        "name,amount\nAda,5\nBo,\n",
        "name,amount\nAda,5\nAda Byron,5\n",
        f"{CLAIMS}Cy,,3.00\n",
        f"{CLAIMS}Juan Carlos de la Cruz,2026-11-05,3.00\n",
        "name\nAda\nBo\nJuan Carlos de la Cruz\n",
        "name,note\nAda,ok\nBo,fine\nCy,Called on 3 May about it\n",
        "name,note\nAda,x\nBo,\nCy,\nDi,y\nEd,\n",
    ],
)
def test_records_that_resemble_them_are_read(text):
    header, *lines = text.splitlines()
    assert read(header, text) == [line.split(",") for line in lines]


def test_all_rows_runs_a_record_that_happens_to_be_a_sum():
    assert read("name,amount", f"{PAIRS}Cy,19.75\n", all_rows=True)[-1] == ["Cy", "19.75"]


@pytest.mark.parametrize(
    "text",
    [
        "Ada,2026-11-03,1\nname,day,amount\nZoe,2026-11-04,2\n",
        "Ada,2026-11-03,1\nBo,2026-11-04,2\nname,day,amount\n",
        "Ada,,1\nname,day,amount\nZoe,2026-11-04,2\n",
        "Ada,2026-11-03,1\n\nname,day,amount\nZoe,2026-11-04,2\n",
    ],
)
def test_a_header_that_was_sorted_among_the_rows_is_refused(text):
    with pytest.raises(BadInput, match="row 1 above it looks like a record"):
        read("name,day,amount", text)


def test_a_sorted_header_is_noticed_in_a_single_column():
    with pytest.raises(BadInput, match="header in row 2, and row 1 above it"):
        read("name", "Ada\nname\nZoe\n")


@pytest.mark.parametrize("title", ["Claims,,\n", "Exported:,1 Dec\n\n", "Who,When,How much\n"])
def test_titles_above_the_header_are_passed_over(title):
    assert read("name,day,amount", title + CLAIMS) == read("name,day,amount", CLAIMS)


@pytest.mark.parametrize(
    ("value", "layout", "shown"),
    [
        (42, '"INV-"0000', "INV-0042"),
        (42, '"TOP"0', "TOP42"),
        (1067, "0####", "01067"),
        (1234567890, r"000\.000\.000\-00", "012.345.678-90"),
        (123456, r"000\.000", "123.456"),
        (123456, "000 000", "123 456"),
        (2125550100, "[<=9999999]###-####;(###) ###-####", "(212) 555-0100"),
        (4930123, r"\+0", "+4930123"),
        (19, r"0\%", "19%"),
        (0.19, "0%", "19%"),
        (0.075, "0.0%", "7.5%"),
        (1234.5, '#,##0.00 "€"', "1234.50"),
        (-1234.5, "#,##0.00;[Red]#,##0.00", "-1234.50"),
        (-7, '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', "-7.00"),
        (0, '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', "0"),
        (123456789012, "0.00E+00", "123456789012"),
    ],
)
def test_a_cell_gives_what_it_shows(value, layout, shown):
    assert read("code", workbook(["code"], [value], layout=layout)) == [[shown]]


def test_a_number_parameter_takes_the_amount_without_its_unit():
    assert read("amount", workbook(["amount"], [2.5], layout='0.0 "kg"')) == [["2.5"]]


@pytest.mark.parametrize(
    ("value", "layout"), [(7.25, "0"), (1234567, "#,##0,"), (0.1234, "0.0%"), (42.5, '"INV-"0000')]
)
def test_a_format_that_hides_digits_is_refused(value, layout):
    with pytest.raises(BadInput, match=r"holds .* and shows"):
        read("code", workbook(["code"], [value], layout=layout))


def test_a_formula_that_was_never_calculated_is_refused():
    data = workbook(["amount"], ["=2-2"])
    stored_zero = ("<v></v>", "<v>0</v>"), ("<v/>", "<v>0</v>"), ("<v />", "<v>0</v>")
    with pytest.raises(BadInput, match="formula with no result"):
        read("amount", rewritten(data, *stored_zero))
    assert read("amount", rewritten(data, *stored_zero, ('fullCalcOnLoad="1"', ""))) == [["0"]]


@pytest.mark.parametrize(
    ("cells", "options", "days"),
    [
        (["11/23/2026 12:00:00 AM", "1/2/2026 12:00:00 AM"], {}, ["2026-11-23", "2026-01-02"]),
        (["2026-11-23T00:00:00Z", "2026-11-24 00:00:00.000+01:00"], {}, ["2026-11-23", "2026-11-24"]),
        (["２０２６／１１／２３", "２０２６-１１-２４"], {}, ["2026-11-23", "2026-11-24"]),
        (["25/12/26", "01/02/27"], {}, ["2026-12-25", "2027-02-01"]),
        (["26-Nov-23"], {}, ["2023-11-26"]),
        (["26-11-23"], {"dates": "ymd"}, ["2026-11-23"]),
        (["26/11/23"], {"dates": "ymd"}, ["2026-11-23"]),
        (["26-11-23"], {"dates": "dmy"}, ["2023-11-26"]),
        (["13-04-2026", "26-11-23"], {}, ["2026-04-13", "2023-11-26"]),
    ],
)
def test_dates(cells, options, days):
    assert column("day", *cells, **options) == days


@pytest.mark.parametrize(
    ("cell", "options", "says"),
    [
        ("01/02/65", {"dates": "dmy"}, "could be in 1965 or 2065"),
        ("25/12/85", {}, "could be in 1985 or 2085"),
        ("25 Dec 85", {"dates": "mdy"}, "could be in 1985 or 2085"),
        ("26-11-23", {}, "could be 2023-11-26 or 2026-11-23.*--dates dmy or --dates ymd"),
        ("11/23/2026 12:00:00 PM", {}, "has a time of day"),
        ("11/23/2026 12:00", {}, "has a time of day"),
        ("2026-11-22T23:00:00Z", {}, "has a time of day"),
    ],
)
def test_a_date_in_doubt_is_refused(cell, options, says):
    with pytest.raises(BadInput, match=says):
        column("day", cell, **options)


@pytest.mark.parametrize(
    ("cell", "amount"),
    {
        "12.50-": "-12.50",
        "12.-": "12",
        "CHF 1'200.–": "1200",
        "1.200,-": "1200",
        "1,23,456.50": "123456.50",
        "500 JPY": "500",
        "R$ 1.234,50": "1234.50",
        "($7.25)": "-7.25",
        "１２３４": "1234",
        "￥１，２３４．５": "1234.5",
        "3.10E+00": "3.10",
        "1,2345e+03": "1234.5",
        "2.5E-03": "0.0025",
    }.items(),
)
def test_amounts(cell, amount):
    assert column("amount", cell) == [amount]


@pytest.mark.parametrize("cell", ["500 PCS", "10²", "-12-", "(12", "12,34,5", "€5 USD", "NaN", "1_000", "5%"])
def test_what_is_no_amount(cell):
    with pytest.raises(BadInput, match="is not a number"):
        column("amount", cell)


def test_a_column_keeps_to_one_currency():
    with pytest.raises(BadInput, match=r"Row 3: '5 EUR' .* is not in JPY as row 2 is"):
        column("amount", "500 JPY", "5 EUR")


@pytest.mark.parametrize("name", ["code", "amount"])
@pytest.mark.parametrize("cell", ["1.23457e+11", "1,23E+11", "-1.2E+03"])
def test_a_number_that_has_lost_digits_is_refused(name, cell):
    with pytest.raises(BadInput, match="has rounded"):
        column(name, cell)


def test_text_stays_text():
    cells = ["12E3", "5E-12", "'-' or '+'", "１２３", "O’Brien – Jones", "\ufa19田"]
    assert column("code", *cells) == cells


def test_invisible_differences_are_evened_out():
    assert column("name", "Zoe\u0308\xa0Byron") == ["Zoë Byron"]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_results_file_gives_the_same_rows_again(suffix):
    texts = ["+49 30 123", "=1+1", "'+1", "- it's a;=b", "@ada"]
    results = [
        RowResult(number, "failed", {"phone": text, "status": "open"}, {"lines": ["a", "b"]})
        for number, text in enumerate(texts, 2)
    ]
    data = writing.encoded(BatchResult("task", 1, results), suffix)
    assert read("phone,status", data) == [[text, "open"] for text in texts]


def test_a_table_that_trodden_read_out_gives_the_same_values():
    assert column("phone", writing.inert("+49 30 123")) == ["+49 30 123"]


def test_a_header_with_a_note_does_not_beat_another_that_fits():
    text = "Name (old),New name\nAda,Bo\n"
    with pytest.raises(BadInput, match=r"'New name' and 'Name \(old\)' could both give 'name'"):
        read("name", text)
    assert read("name", text, columns={"New name": "name"}) == [["Bo"]]
    assert read("amount", "Amount（EUR）,Remarks\n5,x\n") == [["5"]]


def test_a_required_parameter_needs_a_column_or_a_param():
    task, text = task_with("ticket,note", {"ticket": "T-1"}, ticket={"required": True}), "note\na\nb\n"
    with pytest.raises(BadInput, match="needs a value for 'ticket', and the file has no column") as refusal:
        checked(task, text)
    assert str(refusal.value).count("needs a value") == 1
    assert checked(task, text, {"ticket": "T-2"}).shared == {"ticket": "T-2"}


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl"])
def test_the_limit_on_rows(kind, monkeypatch):
    def file(count):
        if kind == "xlsx":
            return workbook(["Title"], [], ["name"], *[["Ada"]] * count)
        return "name\n" + "Ada\n" * count if kind == "csv" else '{"name": "Ada"}\n' * count

    monkeypatch.setattr(limits, "ROWS", 40)
    assert len(read("name", file(40))) == 40
    for count in (41, 200):
        with pytest.raises(BadInput, match="more than 40 rows"):
            read("name", file(count))


def test_sparse_json_lines_hold_only_their_own_cells():
    text = "".join(json.dumps({"name": "Ada", f"extra{number}": number}) + "\n" for number in range(500))
    found = rows.understand(
        task_with("name"), rows.Reading(Source(Path("rows"), content=text.encode())), {}, TODAY, set()
    )
    assert len(found.rows) == 500 and {len(line.cells) for line in found.table.lines} == {2}


def test_a_check_says_how_the_file_was_understood_and_hides_secrets():
    text = "Claims\nName;Day;Amount;Password;Notes\nMüller;23.11.2026;1.200,50;hunter2;x\n"
    found = checked(
        task_with("name,day,amount,password,team", {"team": "Blue"}), text.encode("cp1252"), columns={"Notes": ""}
    )
    assert (found.format, found.encoding, found.separator, found.header_row) == ("csv", "cp1252", ";", 2)
    assert [(one.header, one.parameter, one.convention) for one in found.columns] == [
        ("Name", "name", None),
        ("Day", "day", "dmy"),
        ("Amount", "amount", "comma"),
        ("Password", "password", None),
        ("Notes", None, None),
    ]
    values = {"name": "Müller", "day": "2026-11-23", "amount": "1200.50", "password": "(secret)"}
    assert (found.shared, found.rows) == ({"team": "Blue"}, [CheckedRow(3, values)])


def test_a_missing_column_is_reported_with_the_value_that_is_used_and_the_remedy(caplog):
    checked(task_with("name,amount", {"amount": "18.40"}), "name\nAl\n")
    assert "every row gets '18.40', the value that the task was taught with" in caplog.text
    assert "`trodden edit task --require amount`" in caplog.text


def test_a_key_column_is_not_reported_as_unused(caplog):
    source = Source(Path("rows"), content=b"Receipt no,name,Note\n1,Al,x\n")
    checking.check(task_with("name"), rows.Reading(source), {}, TODAY, set(), ["receipt no"])
    assert "no use for these columns: 'Note'." in caplog.text
