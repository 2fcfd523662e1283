"""Whole scripts: their shapes, variables, control flow and events."""

import textwrap

import pytest

from trodden_runner.importers.python import parse_python
from trodden_runner.importers.script import Answer, Goto, SetFiles, Wait
from trodden_taskgraph.format.actions import Click, Fill, Navigate, Read, Tick
from trodden_taskgraph.format.locator import ByText, Filter, Text, selector

CLICK = Click(do="click")

SYNC = """
import re
from playwright.sync_api import Playwright, sync_playwright, expect

def run(playwright: Playwright) -> None:
    browser = playwright.chromium.launch(headless=False)
    context = browser.new_context(viewport={"width": 800, "height": 600})
    page = context.new_page()
    page.goto("https://shop.test/")
    page.get_by_label("Name").fill("Ann")
    page.close()

    # ---------------------
    context.close()
    browser.close()

with sync_playwright() as playwright:
    run(playwright)
"""
ASYNC = """
import asyncio
from playwright.async_api import async_playwright

async def main():
    async with async_playwright() as p:
        browser = await p.chromium.launch()
        try:
            page = await browser.new_page(viewport={"width": 800, "height": 600}, base_url="https://shop.test")
            await page.goto("/")
            await page.get_by_label("Name").fill("Ann")
        except Exception as error:
            print(error, await page.locator(".error").inner_text())
        finally:
            if not page.is_closed():
                await page.close()
            await browser.close()

if __name__ == "__main__":
    asyncio.run(main())
"""
PYTEST = """
import pytest
from playwright.sync_api import Page

@pytest.fixture(scope="session")
def browser_context_args(browser_context_args, playwright):
    return {"viewport": {"width": 800, "height": 600}}

def test_example(page: Page) -> None:
    page.goto("https://shop.test/")
    page.get_by_label("Name").fill("Ann")
"""
HANDED_THE_PAGE = """
from playwright.sync_api import sync_playwright

def run(page, name):
    page.goto("https://shop.test/")
    page.get_by_label("Name").fill(name)

def main():
    who = "Ann"
    with sync_playwright() as p:
        run(p.chromium.launch().new_page(viewport={"width": 800, "height": 600}), who)

raise SystemExit(main())
"""
STEPS_AROUND_RUN = """
from playwright.sync_api import sync_playwright

def run(page):
    page.get_by_label("Name").fill("Ann")

page = sync_playwright().start().firefox.launch().new_page()
page.set_viewport_size({"width": 800, "height": 600})
page.goto("https://shop.test/")
run(page)
"""
EXPORT = r"""
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from playwright.sync_api import Page, TimeoutError, expect, sync_playwright

SITE = "http://127.0.0.1:8000"
SECRETS = ("password",)

def run(page: Page, *, email: str, password: str, scan: str, site: str = SITE, downloads: Path = Path()):
    outputs: dict[str, Any] = {}
    page.goto(f"{site}/orders/{quote(email, safe='')}")
    page.get_by_role("row").filter(has=page.get_by_text(email, exact=True)).click()
    with suppress(TimeoutError):
        page.get_by_role("button", name="No thanks").click(timeout=3000)
    outputs["total"] = page.locator("#total").inner_text()
    page.get_by_label("Total").fill(outputs["total"])
    outputs["rows"] = read_table(page.get_by_role("table"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Receipt").click()
    outputs["receipt"] = save(download.value, downloads)
    expect(page.get_by_text(re.compile(rf"Paid\ {re.escape(email)}\ \d+"))).to_be_visible()
    return outputs

def read_table(table):
    return table.evaluate("table => table.rows")

def main():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch().new_page()
        print(run(page, **vars(parser.parse_args())))

if __name__ == "__main__":
    main()
"""


def parse(source):
    return parse_python(textwrap.dedent(source))


def operations(source):
    return [instruction.operation for instruction in parse(source).instructions]


def fill(value):
    return Fill(do="fill", value=value)


@pytest.mark.parametrize("source", [SYNC, ASYNC, PYTEST, HANDED_THE_PAGE, STEPS_AROUND_RUN], ids=range(5))
def test_the_ways_to_write_one_task(source):
    script = parse_python(source)
    assert [(each.operation, each.tab, each.optional) for each in script.instructions] == [
        (Goto("https://shop.test/"), 0, False),
        (fill("Ann"), 0, False),
    ]
    assert (script.viewport, script.inputs, script.first_match) == ((800, 600), {}, False)


def test_troddens_own_export():
    script = parse_python(EXPORT)
    goto, row, dismiss, total, typed, rows, receipt, paid = script.instructions
    assert script.inputs == {"email": None, "password": None, "scan": None}
    assert script.secrets == {"password"}
    assert goto.operation == Goto("http://127.0.0.1:8000/orders/{email}")
    assert row.locators[0][1] == Filter(by="filter", has=(ByText(by="text", text=Text(text="{email}"), exact=True),))
    assert [each for each in script.instructions if each.optional] == [dismiss]
    assert (total.operation, typed.operation) == (Read(do="read", output="total"), fill("{total}"))
    assert rows.operation == Read(do="read", output="rows", shape="table")
    assert (receipt.operation, receipt.download) == (CLICK, True)
    assert paid.operation.locator[0].text == Text(text=r"Paid\ {email}\ \d+", regex=True)


def test_a_function_that_nothing_calls():
    script = parse("""
        def log_in(page, base_url, user="ann"):
            page.goto(base_url + "/login")
            page.fill("#user", user)
    """)
    assert [each.operation for each in script.instructions] == [Goto("/login"), fill("{user}")]
    assert script.inputs == {"user": "ann"}


def test_helpers_and_loops_are_written_out():
    assert operations("""
        FORM = {"first": "Ann", "last": "Lee"}
        def enter(page, field, value, suffix="!"):
            page.locator(f"#{field}").fill(value.upper() + suffix)
        for field, value in FORM.items():
            enter(page, field, value)
        for number, tag in enumerate(["a", "skip", "b", "stop", "c"], 1):
            if tag == "skip":
                continue
            if tag in ("stop", "end"):
                break
            enter(page, "tag", "{}-{n:02d}".format(tag, n=number), suffix="%s" % "?")
    """) == [fill("ANN!"), fill("LEE!"), fill("A-01?"), fill("B-03?")]


def test_inputs_come_from_the_script_and_never_from_the_environment(monkeypatch):
    monkeypatch.setenv("TRODDEN_PARAM_CITY", "canary")
    script = parse("""
        import os
        from getpass import getpass
        BASE = os.getenv("BASE_URL", "https://shop.test")
        HEADLESS = os.getenv("HEADLESS") == "1"
        who = input("Who are you? ").strip()
        pin = getpass()
        if not pin:
            raise SystemExit("no PIN")
        page.goto(f"{BASE}/login")
        for value in who, pin, os.environ["TRODDEN_SECRET_KEY"], os.environ.get("TRODDEN_PARAM_CITY", "Oslo"):
            page.fill("#x", value)
        page.fill("#x", os.getenv("ZIP") or "0150")
    """)
    assert [each.operation for each in script.instructions] == [
        Goto("https://shop.test/login"),
        *map(fill, ["{who}", "{pin}", "{key}", "{city}", "{zip}"]),
    ]
    assert script.inputs == {"who": None, "pin": None, "key": None, "city": "Oslo", "zip": "0150"}
    assert script.secrets == {"pin", "key"}


def test_nothing_is_executed(tmp_path):
    marker = tmp_path / "ran"
    assert operations(f"open({str(marker)!r}, 'w').write('x')\npage.click('#a')") == [CLICK]
    assert not marker.exists()


def test_code_that_leaves_the_page_alone_may_branch_and_loop():
    assert operations("""
        import sys
        names = page.locator("li").all_inner_texts()
        with open("names.txt", "w") as file:
            for name in names:
                if name:
                    file.write(name.strip())
        if len(sys.argv) > 1:
            print("done")
    """) == [Read(do="read", output="names", shape="list")]


@pytest.mark.parametrize(
    ("block", "optional"),
    [
        ("if a.is_visible(): a.click()", True),
        ("if a.count() > 0 and a.is_enabled(): a.click()\nelse: print('none')", True),
        ("if a.count(): a.click()", True),
        ("if found := page.query_selector('#a'): found.click()", True),
        ("try: a.click()\nexcept TimeoutError: pass", True),
        ("try: a.click()\nexcept Exception: print('no banner')", True),
        ("try: a.click()\nexcept Exception: page.screenshot(); raise", False),
        ("try: a.click(); a.click(); a.click(); a.click()\nexcept Exception as error: print(error)", False),
        ("try: a.click()\nfinally: print('done')", False),
    ],
)
def test_optional_steps(block, optional):
    *inside, after = parse(f"a = page.locator('#a')\n{block}\na.hover()").instructions
    assert {(each.operation, each.optional) for each in inside} == {(CLICK, optional)}
    assert not after.optional


def test_ticking_only_if_unticked_is_just_ticking():
    [step] = parse("box = page.locator('#a')\nif not box.is_checked():\n    box.check()").instructions
    assert (step.where, step.operation, step.optional) == ("line 3", Tick(do="tick", on=True), False)


def test_tabs():
    script = parse("""
        page = context.new_page()
        with page.expect_popup() as popup_info:
            page.hover("#menu")
            page.click("#help")
        page1 = popup_info.value
        with context.expect_page() as info:
            page1.click("#more")
            info.value.click("#agree")
        page1.close()
        other = context.new_page()
        other.goto("https://mail.test/")
        other.close()
        page.close()
    """)
    assert [(each.tab, each.opens_tab) for each in script.instructions] == [
        (0, None), (0, 1), (1, 2), (2, None), (1, None), (3, None),
    ]  # fmt: skip
    assert script.instructions[4].operation == Navigate(do="close-tab")


def test_file_choosers_downloads_and_navigations():
    upload, download, submit, settle = parse("""
        with page.expect_file_chooser() as chooser:
            page.locator("#attach").click()
        chooser.value.set_files("scan.pdf")
        with page.expect_download() as info:
            page.click("#get")
        info.value.save_as("/tmp/" + info.value.suggested_filename)
        with page.expect_navigation():
            page.click("#send")
    """).instructions
    assert (upload.operation, upload.locators) == (SetFiles(("scan.pdf",)), ((selector("#attach"),),))
    assert (download.download, submit.download, settle.operation) == (True, False, Wait("rest"))


def test_dialog_handlers():
    script = parse("""
        def name_it(dialog):
            print(dialog.message)
            dialog.accept("Ann")
        page.click("#before")
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.wait_for_timeout(5)
        page.click("#delete")
        page.click("#between")
        page.on("dialog", name_it)
        page.click("#rename")
        page.click("#rename")
        page.remove_listener("dialog", name_it)
        page.click("#after")
    """)
    dismissed, named = (Answer(accept=False),), (Answer(accept=True, text="Ann"),)
    assert [each.answers for each in script.instructions] == [(), (), dismissed, (), named, named, ()]
