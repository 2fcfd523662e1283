from datetime import date
from pathlib import Path

import pytest

from bench.server import Reply
from tests.lab import ok, pdf, query
from trodden_taskgraph.errors import BadInput

PAGE = "<h1>Bills</h1><form action=/bill><label>Month <input name=month></label><button>Download</button></form>"
STEPS = (
    "page.get_by_label('Month').fill('10/2026')\nwith page.expect_download():\n    page.get_by_text('Download').click()"
)


@pytest.fixture
def bills(lab):
    lab.site.pages |= {"/": PAGE, "/bill": lambda request: pdf(query(request)["month"])}
    lab.teach(STEPS)
    return lab


def fetch(lab, month, save_as="{task}/{month}", **options):
    return lab.request(params={"month": month}, save_as=save_as, today=date(2027, 1, 9), **options)


def files(lab):
    folder = lab.folder / "downloads"
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_file_is_named_by_the_template_and_kept_once(bills):
    (first,) = fetch(bills, "last-month").downloads
    assert (first.status, files(bills)) == ("new", ["task/2026-12.pdf"])
    assert "12/2026" in Path(first.path).read_text()
    assert [one.status for one in fetch(bills, "2026-12").downloads] == ["already-fetched"]
    assert [one.status for one in fetch(bills, "2026-12", skip_existing=True).downloads] == ["already-fetched"]
    assert "/bill" not in [request.path for request in bills.site.requests]
    Path(first.path).unlink()
    assert [one.status for one in fetch(bills, "2026-12", skip_existing=True).downloads] == ["new"]


def test_a_fixed_name_holds_the_newest_file_and_the_older_ones_are_kept(bills):
    for text in ("Monday", "Tuesday", "Wednesday"):
        bills.site.pages["/bill"] = pdf(text)
        (got,) = fetch(bills, "2026-12", "report").downloads
        assert (got.status, Path(got.path).name) == ("new", "report.pdf") and text in Path(got.path).read_text()
    assert files(bills) == [f"report ({date.today()}) (1).pdf", f"report ({date.today()}).pdf", "report.pdf"]
    Path(got.path).write_text("my own notes")
    (beside,) = fetch(bills, "2026-12", "report").downloads
    assert (Path(beside.path).name, Path(got.path).read_text()) == ("report (1).pdf", "my own notes")


def test_last_months_file_under_this_months_name_is_flagged(bills):
    bills.site.pages["/bill"] = pdf("the same")
    (first,), (second,) = fetch(bills, "2026-11").downloads, fetch(bills, "2026-12").downloads
    assert (second.status, second.same_as) == ("identical", first.path)
    assert [one.status for one in fetch(bills, "2026-12").downloads] == ["identical"]
    bills.site.pages["/bill"] = pdf("December")
    (third,) = fetch(bills, "2026-12").downloads
    assert third.status == "new" and "December" in Path(third.path).read_text()


@pytest.mark.long
@pytest.mark.parametrize(
    ("body", "says"),
    [("<!doctype html><h1>Log in</h1>", "a web page"), ("", "empty"), ("x", "no PDF"), ("%PDF-1.4\n", "cut short")],
)
def test_a_file_of_another_type_is_not_kept(bills, body, says):
    bills.site.pages["/bill"] = Reply(body, 200, pdf("").headers)
    result = fetch(bills, "2026-11")
    assert (result.status, result.error.kind, files(bills)) == ("failed", "bad-download", [])
    assert says in result.error.message


def test_a_template_is_checked_before_the_site_is_visited(bills):
    for template, says in {"{mnth}": "cannot fill {mnth}", "../{month}": "inside the folder"}.items():
        with pytest.raises(BadInput, match=says):
            fetch(bills, "2026-11", template)
        assert not bills.site.requests


@pytest.mark.sample("_blank")
@pytest.mark.parametrize("target", ["_self", "_blank"])
def test_a_pdf_that_opens_inline_is_kept_and_a_preview_is_not(full_chromium, site, tmp_path, target):
    def inline(name):
        headers = {"Content-Type": "application/pdf", "Content-Disposition": f"inline; filename={name}.pdf"}
        return Reply(pdf(name).body, 200, headers)

    site.pages |= {"/bill": inline("march"), "/preview": inline("preview")}
    site.pages["/"] = f"<h1>Bills</h1><iframe src=/preview></iframe><a href=/bill target={target}>Open</a>"
    (tmp_path / "script.py").write_text(
        site.script("with page.expect_download():\n    page.get_by_text('Open').click()")
    )
    ok("import", "script.py", "--name", "task", "--yes", cwd=tmp_path, own_process=True)
    ok("run", "task", "--downloads", "kept", cwd=tmp_path, own_process=True)
    assert [(one.name, one.read_text()) for one in (tmp_path / "kept").iterdir()] == [("march.pdf", pdf("march").body)]
