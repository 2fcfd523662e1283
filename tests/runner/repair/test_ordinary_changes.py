"""Changes that need no person, each beside a like one that does."""

import pytest

from bench.server import Reply
from tests.lab import form, html_table

pytestmark = pytest.mark.usefixtures("impatient")

TITLE, STEPS = "<label>Title <input name=title></label>", "page.get_by_label('Title').fill('Cinema')\npage.click('#go')"
KIND = "<label>Bill type <select name=kind><option>Expense<option>Refund</select></label>"


def with_bills(fields, *kinds):
    rows = [(f"<a href=/bills/{number}>Bill {number}</a>", kind) for number, kind in enumerate(kinds, 1)]
    return form(fields, heading="Bills") + html_table(("Bill", "Bill type"), rows)


def test_a_new_default_that_all_records_have_is_accepted_and_reported(lab):
    lab.site.pages["/"] = with_bills(TITLE, "", "")
    lab.teach(STEPS)
    lab.site.pages["/"] = with_bills(TITLE + KIND, "Expense", "Expense")
    result = lab.run()
    assert lab.site.posts == [{"path": "/save", "title": "Cinema", "kind": "Expense"}]
    assert any("'Bill type'" in one.summary and "'Expense'" in one.summary for one in result.repairs)


@pytest.mark.parametrize("kinds", [("Expense", "Refund"), ("Refund", "Refund"), ("Expense",)])
def test_a_new_default_without_that_evidence_needs_a_person(lab, kinds):
    lab.site.pages["/"] = with_bills(TITLE, "", "")
    lab.teach(STEPS)
    lab.site.pages["/"] = with_bills(TITLE + KIND, *kinds)
    assert (lab.run().error.kind, lab.site.posts) == ("new-input-or-terms", [])


def archive(controls="", asks=""):
    rows = [(name, f"<button onclick=\"press(this, '{name}')\">Archive</button>") for name in ("Rent", "Cinema")]
    return f"""<h1>Bills</h1>{controls}{html_table(("Bill", ""), rows)}<p role=status id=said></p><script>
    async function press(button, bill) {{
      if ('{asks}' && button.textContent != '{asks}') return button.textContent = '{asks}';
      await fetch('/archive', {{method: 'POST', body: new URLSearchParams({{bill}})}});
      said.textContent = 'Archived';
    }}</script>"""


CHANGES = {
    "page size": (archive("<label>Rows per page <select><option>10<option>25<option>50</select></label>"), True),
    "a second click": (archive(asks="Are you sure?"), True),
    "a second click for more": (archive(asks="Delete the whole account?"), False),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_lists_own_controls_and_a_second_click(lab, change):
    lab.site.pages |= {"/": archive(), "POST /archive": Reply("", 204)}
    lab.teach("page.get_by_role('row', name='Cinema').get_by_role('button').click()")
    lab.site.pages["/"], goes_on = CHANGES[change]
    assert lab.run().ok == goes_on and lab.site.posts == [{"path": "/archive", "bill": "Cinema"}] * goes_on


@pytest.mark.parametrize(("kinds", "goes_on"), [(("Expense", "Expense"), True), (("Expense", "Refund"), False)])
def test_the_records_may_be_listed_on_the_page_before(lab, kinds, goes_on):
    lab.site.pages |= {"/": "<h1>Bills</h1><a href=/new>Add bill</a>", "/new": form(TITLE)}
    lab.teach("page.get_by_text('Add bill').click()\n" + STEPS)
    lab.site.pages["/"] += html_table(("Bill", "Bill type"), [("Rent", one) for one in kinds])
    lab.site.pages["/new"] = form(TITLE + KIND)
    assert lab.run().ok == goes_on and len(lab.site.posts) == goes_on
