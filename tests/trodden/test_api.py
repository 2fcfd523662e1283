import asyncio
from decimal import Decimal

import numpy
import pytest

import trodden
from tests.lab import form, ok


def test_sync_async_and_inside_a_running_loop(site, tmp_path):
    site.pages["/"] = form("<label>Amount <input name=a></label>")
    (script := tmp_path / "script.py").write_text(
        site.script("page.get_by_label('Amount').fill('1')\npage.click('#go')")
    )
    home = tmp_path / "elsewhere"
    assert trodden.import_task(script, "pay", home=home) == 1

    async def notebook_cell():
        return trodden.run("pay", {"amount": 2.5}, home=home), await trodden.run_async("pay", {"amount": 3}, home=home)

    assert asyncio.run(notebook_cell()) == (trodden.Result("done", "pay", 1),) * 2
    assert [post["a"] for post in site.posts] == ["1", "2.5", "3"]
    assert (trodden.tasks(home=home), trodden.tasks()) == (["pay"], [])
    assert "amount: str" in trodden.export("pay", home=home)


def test_bad_input_raises():
    with pytest.raises(trodden.UnknownTask):
        trodden.run("nothing")
    with pytest.raises(trodden.BadInput, match="is a NoneType"):
        trodden.run("nothing", {"amount": None})


@pytest.fixture
def fees(lab):
    lab.site.pages["/"] = form("<label>Name <input name=n></label><label>Amount <input name=a></label>")
    lab.teach_once("page.fill('[name=n]', 'Ada')\npage.fill('[name=a]', '12,50')\npage.click('#go')")
    return lab


def test_a_batch_of_mappings_sends_each_once_and_holds_a_changed_key(fees):
    def rows(last):
        yield from ({"Name": "Al", "Amount": Decimal("1.234")}, {"Name": "Bo", "Amount": last})

    told = []
    result = trodden.run_batch("task", rows(float("nan")), key="Name", on_row=told.append)
    assert result.ok and told == result.rows and [(one.row, one.status) for one in told] == [(1, "done"), (2, "done")]
    result = asyncio.run(trodden.run_batch_async("task", rows(2.5), key="Name"))
    assert (result.status, [one.status for one in result.rows]) == ("needs-person", ["done-before", "held"])
    assert trodden.run_batch("task", rows(2.5), key="Name", skip=[2]).ok
    assert [(post["n"], post.get("a", "")) for post in fees.site.posts] == [("Al", "1,234"), ("Bo", "")]


@pytest.mark.long
def test_a_batch_from_a_file_shares_its_record_with_the_command_line(fees):
    (path := fees.folder / "fees.csv").write_text("Payer;Amount\nAl;2,50\n")
    results = fees.folder / "results.csv"
    assert trodden.run_batch("task", path, columns={"Payer": "name"}, output=results).tally == "1 done"
    assert "2,done" in results.read_text()
    with pytest.raises(trodden.BadInput, match="overwrite"):
        trodden.run_batch("task", [{"name": "Bo", "amount": 1}], output=path)
    assert "1 done before" in ok("run", "task", "--rows", path, "--column", "Payer=name").stderr


@pytest.mark.parametrize(
    ("rows", "options", "said"),
    [
        ([], {}, "no rows"),
        ([("Al", 1)], {}, "Row 1 is a tuple"),
        ([{"Name": ["Al"], "Amount": 1}], {}, "'Name' is a list"),
        ([{"Name": "Al", "Amount": 1}, {"Name": "Bo", "Amount": "lots"}], {}, "Row 2"),
        ([{"Name": "Al", "Amount": 1}], {"parallel": 0}, "from 1 to"),
    ],
)
def test_a_bad_batch_raises_before_any_row_runs(fees, rows, options, said):
    with pytest.raises(trodden.BadInput, match=said):
        trodden.run_batch("task", rows, **options)
    assert not fees.site.requests


def test_a_file_is_checked_without_visiting_the_site(fees):
    (path := fees.folder / "fees.csv").write_text('Name,Amount,Note\nAl,"1,234.50",x\nAl,2.00,y\n')
    found = trodden.check_rows("task", path)
    assert [(one.header, one.parameter) for one in found.columns][1:] == [("Amount", "amount"), ("Note", None)]
    assert (found.rows[0].values, fees.site.requests) == ({"name": "Al", "amount": "1234,50"}, [])
    with pytest.raises(trodden.BadInput, match="same key as row 2"):
        trodden.check_rows("task", path, key="Name")


def test_numbers_are_typed_as_a_spreadsheet_shows_them(fees):
    shown = [
        (410.0, "410"), (0.1 + 0.2, "0.3"), (1234.56 - 1234.5, "0.06"), (12.5, "12.5"), (1.234, "1.234"), (-0.0, "0"),
        (1e-7, "0.0000001"), (1234567890123456.0, "1234567890123456"), (12345678.1234567, "12345678.1234567"),
        (numpy.float32(0.1), "0.1"), (numpy.float64(7), "7"), (numpy.int64(7), "7"), (Decimal("12.50"), "12.50"),
    ]  # fmt: skip
    found = trodden.check_rows("task", [{"name": number, "amount": number} for number, _ in shown])
    assert [row.values for row in found.rows] == [{"name": text, "amount": text.replace(".", ",")} for _, text in shown]
    assert trodden.run("task", {"name": 410.0, "amount": 1.234}).ok
    assert trodden.run_batch("task", [{"name": numpy.float64(7)}], {"amount": 0.1 + 0.025}).ok
    assert [(post["n"], post["a"]) for post in fees.site.posts] == [("410", "1,234"), ("7", "0,125")]


@pytest.mark.parametrize(("number", "said"), [(float("nan"), "is nan"), (float("inf"), "range"), (1e18, "too large")])
def test_a_float_that_holds_no_exact_number_is_refused(number, said):
    with pytest.raises(trodden.BadInput, match=said):
        trodden.run("nothing", {"amount": number})
