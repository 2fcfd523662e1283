"""`trodden edit`, and what is left of its edits when the task is taught again."""

import pytest

from tests.lab import form, html_table, ok, trodden

pytestmark = pytest.mark.usefixtures("impatient")

STEPS = """
page.get_by_role('link', name='Kettle').click()
page.get_by_label('Price').fill('19.50')
page.get_by_label('Note').fill('spring sale')
page.get_by_role('button').click()
receipt = page.locator('#n').inner_text()
rows = page.locator('table').inner_text()
"""


@pytest.fixture
def script(lab, site, tmp_path):
    names = {11: "Kettle", 12: "Ladder"}
    site.pages["/"] = "<h1>Products</h1>" + html_table(
        ("Product", "Stock"), [(f"<a href=/p/{n}>{one}</a>", n) for n, one in names.items()]
    )
    for n, name in names.items():
        fields = "<label>Price <input name=price></label><label>Note <input name=note></label>"
        site.pages[f"/p/{n}"] = form(fields, action=f"/p/{n}", heading=f"Change {name}")
    site.pages["/done"] += "<b id=n>Receipt #77</b>" + html_table(("Day", "Price, net"), [("Monday", "1.00")])
    (path := tmp_path / "script.py").write_text(site.script(STEPS))
    ok("import", path, "--name", "task", "--yes")
    return path


EDITS = (
    "--parameter", "2=product", "--rename-param", "price=amount", "--require", "amount", "--default", "note=none",
    "--optional", "4", "--keep", "6=number", "--columns", '7="Price, net"', "--success", "was received",
)  # fmt: skip


@pytest.mark.parametrize("taught_again", [False, True])
def test_edits_hold_and_survive_teaching_again(lab, site, script, taught_again):
    said = ok("edit", "task", *EDITS).stderr
    assert "+ step 2: Click '{product}'" in said and "+ parameter amount (number, 0.00, required)" in said
    edited = lab.steps()
    if taught_again:
        ok("import", script, "--name", "task", "--yes")
    assert lab.steps() == edited and lab.home.tasks.get("task").version.outcome.exact
    assert "needs a value for" in trodden("run", "task", "-p", "product=Ladder").stderr
    assert lab.run(product="Ladder", amount="3.00").outputs == {"receipt": "77", "rows": [{"Price, net": "1.00"}]}
    assert site.posts == [{"path": "/p/12", "price": "3.00", "note": "none"}]


def test_that_a_request_is_safe_is_not_carried_over_to_another_request(lab, site, script):
    ok("edit", "task", "--effect", "5=session")
    ok("import", script, "--name", "task", "--yes")
    assert lab.steps()[3].endswith("[session]")
    site.pages["/p/11"] = site.pages["/p/11"].replace("action=/p/11", "action=/p/11/publish")
    ok("import", script, "--name", "task", "--yes")
    assert lab.steps()[3].endswith("[commit]")


def test_every_page_makes_a_table_of_a_tables_text(lab, script):
    assert "as one text" in lab.steps()[-1]
    ok("edit", "task", "--every-page", "7")
    assert lab.run().outputs["rows"] == [{"Day": "Monday", "Price, net": "1.00"}]


def test_a_bad_edit_says_why_and_changes_nothing(lab, script):
    for options, why in {
        ("--columns", "7=Week"): "It has: Day, Price, net",
        ("--columns", "6="): "reads no table",
        ("--keep", "6=match:("): "no regular expression",
        ("--keep", "3=number"): "reads nothing",
        ("--parameter", "3=what"): "picks no row",
        ("--parameter", "2=what:Mirror"): "It has: Kettle",
        ("--from-output", "note=receipt"): "is read only at step 6",
        ("--move", "3=5"): "would be left out",
        ("--move", "2=1"): "must open a page",
        ("--reteach", "1"): "teach the whole task again",
        ("--insert-after", "9"): "There is no step 9",
        ("--insert-after", "3"): "no terminal",
    }.items():
        done = trodden("edit", "task", *options)
        assert done.returncode == 2 and why in done.stderr, (options, done.stderr)
    assert lab.home.tasks.get("task").number == 1


def test_a_schedule_follows_a_renamed_parameter(lab, script):
    ok("schedule", "add", "task", "--every", "day", "-p", "price=2.00")
    ok("edit", "task", "--rename-param", "price=amount")
    assert lab.home.schedules.get("task").orders["run"]["params"] == {"amount": "2.00"}
