"""On traces that Playwright really wrote. Only the test runner's own list, which needs Node, is written here."""

import json
import re
import textwrap
import time
import zipfile

import pytest
from playwright.async_api import expect

from tests.lab import form, pdf
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.script_locators import ScriptLocators
from trodden_runner.browser.window import Window
from trodden_runner.importers.python import parse_python
from trodden_runner.importers.sources import read_file, sources_in
from trodden_runner.importers.trace import selectors
from trodden_runner.importers.trace.archive import Call
from trodden_runner.importers.trace.checks import PageValue, of_value
from trodden_runner.ports import Unattended
from trodden_runner.teach import importing
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.locator import selector


def traced(lab, test, name="trace.zip", title=None, **options):
    async def run():
        context = await (await lab.chromium.browser()).new_context(base_url=lab.site.url, **options)
        await context.tracing.start(snapshots=True, sources=True, title=title)
        page = await context.new_page()
        await page.goto("/")
        await test(page)
        await context.tracing.stop(path=lab.folder / name)
        await context.close()

    lab.wait(run())
    return lab.folder / name


def teach(lab, file):
    script, values = lab.wait(importing.prepared(read_file(file), {}, {}, None, file, Unattended()))
    lab.site.requests.clear()
    return lab._keep("task", lab.wait(importing.run_script(lab.chromium, script, values, lambda _: None)))


def with_runner(file, *lines):
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("test.trace", "".join(json.dumps(line) + "\n" for line in lines))
    return file


def expects(matcher, expected):
    stack = [{"file": "C:\\specs\\a.spec.ts", "line": 7}]
    call = {"type": "before", "callId": "x", "startTime": 1e15, "class": "Test", "method": "expect", "stack": stack}
    return call | {"title": f'Expect "{matcher}"', "params": {"expected": expected}}


def test_steps_come_from_the_calls_and_a_timestamp_is_fresh(lab, site):
    site.pages["/"] = form(
        "<label>Title <input name=t></label><label>Size <select name=s><option>S<option value=l>Large</select></label>"
        '<table><tr><td>A "1" >> b<td><input type=checkbox name=a><tr><td>Other<td><input type=checkbox name=b></table>'
    )

    async def test(page):
        await page.get_by_label("Title").fill(f"Lamp {time.time_ns() // 10**6}")
        await page.get_by_label(re.compile("size", re.I)).select_option(label="Large")
        await (
            page.get_by_role("row")
            .filter(has=page.get_by_text('A "1" >> b', exact=True))
            .get_by_role("checkbox")
            .check()
        )
        await expect(page.get_by_role("row")).to_have_text(['A "1" >> b', "Other"])
        await page.get_by_role("button", name="Save").click()
        await expect(page).to_have_url("/done")
        await expect(page.get_by_role("status")).not_to_contain_text("error", timeout=9000)

    task = teach(lab, traced(lab, test))
    assert task.version.body[-1].step.action.seconds == 9
    assert lab.run().ok
    (taught,), (sent,) = lab.taught, site.posts
    assert re.fullmatch(r"Lamp \d{13}", sent["t"]) and sent["t"] != taught["t"]
    assert sent | {"t": ""} == {"path": "/save", "t": "", "s": "l", "a": "on"}


def test_tabs_dialogs_uploads_and_downloads(lab, site):
    site.pages["/"] = "<h1>Start</h1><a href=/tab target=_blank>Open</a>"
    site.pages["/tab"] = (
        "<h1>Files</h1><label>Scan <input type=file></label><button onclick=\"document.title=prompt('Label?')\">Name it</button><a href=/f.pdf>Get</a>"
    )
    site.pages["/f.pdf"] = pdf("x")
    (scan := lab.folder / "scan.txt").write_text("x")

    async def test(page):
        async with page.expect_popup() as opened:
            await page.click("text=Open")
        tab = await opened.value
        await tab.get_by_label("Scan").set_input_files(scan)
        tab.once("dialog", lambda dialog: dialog.accept("Blue"))
        await tab.get_by_text("Name it").click()
        await expect(tab).to_have_title("Blue")
        async with tab.expect_download():
            await tab.get_by_role("link", name="Get").click()

    teach(lab, traced(lab, test))
    result = lab.run(label="Green")
    assert result.ok and len(result.downloads) == 1


@pytest.mark.long
def test_what_was_read_and_then_typed_is_read_again(lab, site):
    page = lambda number: f"<p>Order: <b id=n>{number}</b></p>" + form("<label>Order <input name=o></label>")  # noqa: E731
    site.pages["/"] = page("A-1001")

    async def test(page):
        await page.get_by_label("Order").fill(await page.locator("#n").inner_text())
        await page.click("#go")

    teach(lab, traced(lab, test))
    site.pages["/"] = page("A-2002")
    assert lab.run().ok and site.posts[0]["o"] == "A-2002"


def test_an_assertion_on_a_value_is_kept_if_the_trace_shows_the_value(lab, site):
    site.pages["/"] = "<h1>Cart</h1><p id=t>12.50</p>"

    async def test(page):
        await page.locator("#t").text_content()

    with pytest.raises(BadInput, match=r"a\.spec\.ts:7: it asserts a value that the trace does not show"):
        read_file(with_runner(traced(lab, test), expects("toBe", "25.00")))
    teach(lab, with_runner(traced(lab, test), expects("toBe", "12.50")))
    site.pages["/"] = "<h1>Cart</h1><p id=t>12.00</p>"
    assert lab.run().error.kind == "check-failed"


@pytest.mark.parametrize(
    ("what", "value", "matcher", "expected", "kept"),
    [
        ("visible", True, "toBeTruthy", None, [("visible", False)]),
        ("hidden", False, "toBe", None, [("visible", False)]),
        ("visible", True, "toBeFalsy", None, []),
        ("count", 0, "toBe", None, [("count", False)]),
        ("count", 3, "toBeGreaterThan", "1", [("attached", False)]),
        ("count", 3, "toBeLessThan", "9", []),
        ("text", "Hello Ada", "not toContain", "Bob", [("contains", True)]),
        ("text", "Hello Ada", "toMatch", "Object", []),
        ("texts", ["a", "b"], "toEqual", "[a, b]", [("count", False), ("text", False), ("text", False)]),
    ],
)
def test_value_matchers(what, value, matcher, expected, kept):
    call = Call("Test", "expect", 0, {"expected": expected}, f'Expect "{matcher}"')
    assert [(one.that, one.negated) for one in of_value(call, PageValue(what, (selector("p"),), value))] == kept


def test_what_a_task_cannot_do_is_named_by_its_line(lab, site):
    site.pages["/"] = "<h1>Shop</h1>"

    async def test(page):
        await page.evaluate("'hunter2'")
        await page.route("**/api", lambda route: route.abort())
        await page.mouse.click(1, 1)
        await expect(page.locator("h1")).to_have_css("display", "block")

    with pytest.raises(BadInput) as refusal:
        read_file(traced(lab, test))
    for cause in (
        "it runs JavaScript",
        "it mocks the network",
        "it works the pointer",
        "a task has no assertion like `to.have.css`",
    ):
        assert re.search(rf"test_trace\.py:\d+: {cause}", str(refusal.value))
    assert "hunter2" not in str(refusal.value)


def test_a_folder_has_each_test_once_and_says_which_started_logged_in(lab, site):
    site.pages["/"] = "<h1>Shop</h1>"

    async def test(page):
        pass

    state = {"cookies": [{"name": "s", "value": "1", "domain": "127.0.0.1", "path": "/"}]}
    with_runner(traced(lab, test, "z/trace.zip", "cart.spec.ts:3 › pays"), {"type": "error"})
    traced(lab, test, "z-retry1/trace.zip", "cart.spec.ts:3 › pays")
    traced(lab, test, "a/trace.zip", "cart.spec.ts:9 › as admin › refunds", storage_state=state)
    with_runner(traced(lab, test, "b/trace.zip", "cart.spec.ts:20 › fails"), {"type": "error"})
    (lab.folder / "cut-trace.zip").write_bytes((lab.folder / "a/trace.zip").read_bytes()[:500])
    cut, pays, refunds, fails = sources_in(lab.folder)
    assert (pays.group, pays.title, pays.file.parent.name, pays.had_cookies) == ("cart", "pays", "z-retry1", False)
    assert (refunds.title, refunds.had_cookies) == ("as admin › refunds", True)
    assert "Its test failed" in str(fails.content) and "It is damaged" in str(cut.content)


def test_locators_mean_what_they_meant(lab, site):
    site.pages["/"] = (
        """<ul><li data-testid=k title="a]b">x/y 'z'<li><img alt=Logo><input placeholder='say "hi"'><li hidden>h</ul><h2>Two</h2>"""
    )

    async def compare():
        async with Window.open(lab.chromium, None) as window:
            page = window.page
            await page.goto(site.url)
            for locator in (
                page.get_by_test_id("k"), page.get_by_title("a]b", exact=True), page.get_by_alt_text(re.compile("^lo[g/]", re.I)),
                page.get_by_placeholder('say "hi"'), page.get_by_text(re.compile("x/y 'z'")), page.get_by_role("heading", level=2, name="two"),
                page.locator("li").filter(visible=True).last, page.locator("li").filter(has_not_text="x/y", has_not=page.locator("img")),
                page.locator("h2").or_(page.locator("//img")), page.locator("ul").locator(page.get_by_role("img")).describe("a logo"),
            ):  # fmt: skip
                ours = ScriptLocators(PageReader(window), {}).build(selectors.parse(locator._impl_obj._selector))
                theirs = await locator.evaluate_all("all => all.map(one => one.outerHTML)")
                assert theirs and await ours.evaluate_all("all => all.map(one => one.outerHTML)") == theirs, locator

    lab.wait(compare())


def test_source_code_and_other_zips_say_what_to_give(tmp_path):
    (code := tmp_path / "a.spec.ts").write_text("test('a', async () => {})")
    with zipfile.ZipFile(other := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "x")
    for file in (code, other):
        with pytest.raises(BadInput, match="--trace on"):
            read_file(file)


CONTROLS = """<title>Shop</title><input id=a class='big red' value=x><input id=b type=checkbox checked>
<select id=c><option>S<option>M</select><p id=d>Hello</p>"""
CALLS = """
await page.set_viewport_size({'width': 900, 'height': 700})
a, b, c, d = page.locator('#a'), page.locator('#b'), page.locator('#c'), page.locator('#d')
await expect(a).to_have_value('x')
await expect(a).to_have_count(1)
await expect(a).to_have_attribute('value', 'x')
await expect(a).to_have_class('big red')
await expect(a).to_be_enabled()
await expect(b).to_be_checked()
await expect(d).to_have_text(re.compile('^Hel'))
await a.focus()
await a.press_sequentially('y')
await a.press('Home')
await page.keyboard.press('End')
await page.keyboard.type('z')
await d.hover()
await c.select_option(index=1)
await d.wait_for(state='visible')
await d.drag_to(a)
await page.reload()
"""


def test_a_trace_gives_the_same_steps_as_the_script_that_made_it(lab, site):
    site.pages["/"] = CONTROLS
    source = f"import re\nasync def test_it(page):\n{textwrap.indent(CALLS, '    ')}"
    exec(source, names := {"expect": expect})
    of_trace, of_script = read_file(traced(lab, names["test_it"])), parse_python(source)
    assert of_trace.viewport == (900, 700)
    assert [(one.operation, one.locators) for one in of_trace.instructions[1:]] == [
        (one.operation, one.locators) for one in of_script.instructions
    ]


def test_an_aria_snapshot_is_an_assertion(lab, site):
    site.pages["/"] = "<main><h1>Cart</h1></main>"
    file = traced(lab, lambda page: expect(page.get_by_role("main")).to_match_aria_snapshot('- heading "Cart"'))
    check = read_file(file).instructions[-1].operation
    assert (check.that, check.expected.text) == ("snapshot", '- heading "Cart"')
