"""Exported scripts, run in Chromium without Trodden."""

import os
import subprocess
import sys

import pytest

from tests.lab import Site, form, html_table, ok
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.locator import selector

pytestmark = pytest.mark.long

ORDER = """<h1>Order</h1><form method=post action=/save>
<label for=@who>Customer</label><input id=@who name=who>
<table><tr><td>Street<td><input id=@street name=street><tr><td>Town<td><input id=@town oninput="this.form.town.value=this.value"></table>
<input type=hidden name=town><input type=hidden name=gift value=no><input type=checkbox id=@gift name=gift value=yes> Gift
<fieldset><legend>Billing</legend><button type=button id=@billing onclick="this.form.copied.value='billing'">Copy</button></fieldset>
<fieldset><legend>Shipping</legend><button type=button id=@shipping onclick="this.form.copied.value='shipping'">Copy</button></fieldset>
<input type=hidden name=copied><button id=@go>Order (COUNT)</button></form>"""
DONE = "<h1>Ordered</h1><p>Fee: <b id=@fee>2.00</b><p>Reference: <b id=@ref>REF</b>"
ORDERING = """
page.fill("#a-who", "Ada")
page.fill("#a-street", "Mill Lane")
page.fill("#a-town", "Leeds")
page.check("#a-gift")
page.click("#a-shipping")
page.click("#a-go")
reference = page.inner_text("#a-ref")
"""


def release(site, prefix, count, reference):
    site.pages["/"] = ORDER.replace("@", prefix).replace("COUNT", count)
    site.pages["/done"] = DONE.replace("@", prefix).replace("REF", reference)


def test_an_export_works_after_every_id_has_changed(lab, site):
    release(site, "a-", "3", "R-17")
    lab.teach(ORDERING)
    before = lab.export()
    release(site, "b-", "12", "R-23")
    assert lab.run().error is None
    assert "#a-" not in before + lab.export()
    assert lab.run_export() == {"reference": "R-23"} and site.posts == lab.taught


def test_a_stored_task_with_only_an_id_is_exported_by_its_fields_name(lab, site):
    page = form("<p>Street <input id={} name=street>").format
    site.pages["/"] = page("old")
    version = lab.teach('page.fill("#old", "Mill Lane")\npage.click("#go")').version
    opening, node, saving = version.body
    variant = node.taught.replace(target=node.taught.target.replace(locators=((selector("#old"),),)))
    lab.change(lambda _: version.replace(body=(opening, node.replace(variants=(variant,)), saving)))
    site.pages["/"] = page("new")
    lab.run_export()
    assert site.posts == [{"path": "/save", "street": "Mill Lane"}]


def test_an_export_follows_what_a_run_has_repaired(lab, site):
    site.pages["/"] = form("<label>Note <input name=n></label>")
    lab.teach('page.fill("input", "Hello")\npage.click("#go")')
    site.pages["/"] = form("<label>Note <input name=n></label>", "Save changes").replace("id=go", "id=submit")
    assert len(lab.run().repairs) == 1
    lab.run_export()
    assert site.posts == lab.taught


def test_a_target_that_no_locator_follows_is_not_left_to_the_focus(lab, site):
    site.pages["/"] = form("")
    version = lab.teach('page.click("#go")').version
    opening, node = version.body

    def without_locators(**changes):
        target = node.taught.target.replace(locators=(), element=node.taught.target.element.replace(**changes))
        lab.change(
            lambda _: version.replace(body=(opening, node.replace(variants=(node.taught.replace(target=target),))))
        )

    without_locators()
    assert 'get_by_role("button", name="Save", exact=True)' in lab.export()
    without_locators(listed=True)  # its name does not say which row's it is
    with pytest.raises(BadInput, match="no locator"):
        lab.export()


def test_calls_and_conditions_are_exported(lab, site):
    bills = [("A-17", "03.11.2026", "1,250.00"), ("B-23", "04.11.2026", "20.00"), ("C-31", "01.12.2026", "900.00")]
    site.pages["/"] = "<h1>Bills</h1>" + html_table(("Number", "Date", "Sum"), bills)
    fields = "<label>Bill <input name=bill></label><label>PIN <input type=password name=pin></label>"
    site.pages["/pay"] = form(fields, "Pay", "/pay", "Payment")
    lab.teach('rows = page.locator("table").inner_text()', "bills")
    lab.change(_as_table, name="bills")
    lab.teach(
        'page.goto("@SITE/pay")\npage.fill("[name=bill]", "Z-99")\npage.fill("[name=pin]", "made-up-pin")\npage.click("#go")',
        "pay",
    )
    ok("compose", "call", "task", "bills", "--keep", "rows")
    ok("compose", "call", "task", "pay", "--param", "bill={number}")
    ok("compose", "each", "task", "2", "--in", "rows", "--take", "number=Number", "--take", "day=Date", "--take", "sum=Sum")  # fmt: skip
    ok("compose", "if", "task", "2", "day", "--during", "{month}")
    ok("compose", "if", "task", "2", "sum", "--above", "100")
    (script := lab.folder / "monthly.py").write_text(lab.export(), encoding="utf-8")
    (test := lab.folder / "test_monthly.py").write_text(lab.export("pytest"), encoding="utf-8")
    env = os.environ | {"TRODDEN_SECRET_PAY_PIN": "another-pin", "TRODDEN_PARAM_MONTH": "2026-12"}
    site.requests.clear()
    with Site() as staging:
        staging.pages = site.pages
        subprocess.run([sys.executable, script, "--month", "2026-11", "--site", staging.url], env=env, check=True)
        assert (staging.posts, site.requests) == ([{"path": "/pay", "bill": "A-17", "pin": "another-pin"}], [])
    subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=env, cwd=lab.folder, check=True)
    assert [post["bill"] for post in site.posts] == ["C-31"]


def _as_table(version):
    opening, node = version.body
    step = node.step.replace(action=node.step.action.replace(shape="table"))
    return version.replace(body=(opening, node.replace(step=step)))
