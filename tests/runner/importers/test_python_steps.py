"""Single calls, and what each becomes."""

import pytest

from trodden_runner.importers.python import parse_python
from trodden_runner.importers.script import ChooseIndex, DragTo, Focus, Goto, SetFiles, TypeKeys, Wait
from trodden_taskgraph.format.actions import Assert, Choose, Click, Fill, Hover, Navigate, Press, Read, Tick
from trodden_taskgraph.format.locator import ByRole, ByText, Combine, Filter, IntoFrame, Nth, Text, selector

A, B = selector("#a"), selector("#b")
FIRST, ENTER = Nth(by="nth", index=0), IntoFrame(by="frame")
PRELUDE = """import re, time
from pathlib import Path
page.goto("/")
a, b = page.locator("#a"), page.locator("#b")
"""


def instructions(code):
    return parse_python(PRELUDE + code).instructions[1:]


def check(that, locator=(A,), expected=None, **more):
    text = Text(text=expected) if isinstance(expected, str) else expected
    return Assert(do="assert", that=that, locator=locator, expected=text, **more)


@pytest.mark.parametrize(
    ("code", "hops"),
    [
        (
            'page.get_by_role("heading", name="Hi {x}", exact=True, level=2, expanded=False)',
            [
                ByRole(
                    by="role",
                    role="heading",
                    name=Text(text="Hi {{x}}"),
                    exact=True,
                    level=2,
                    states={"expanded": False},
                )
            ],
        ),
        (
            r'page.get_by_label(re.compile(r"\d{2}", re.I))',
            [ByText(by="label", text=Text(text=r"\d{{2}}", regex=True, ignore_case=True))],
        ),
        (
            'a.get_by_test_id("go").last',
            [A, ByText(by="test_id", text=Text(text="go")), Nth(by="nth", index=-1)],
        ),
        ("page.locator(\"li:has-text('x') >> nth=1\")", [selector("li:has-text('x') >> nth=1")]),
        (
            'page.locator("#a", has_text="x", has=b)',
            [A, Filter(by="filter", has_text=Text(text="x"), has=(B,))],
        ),
        ("a.filter(has_not=b, visible=True)", [A, Filter(by="filter", has_not=(B,), visible=True)]),
        ("a.or_(b).nth(-2)", [A, Combine(by="or", other=(B,)), Nth(by="nth", index=-2)]),
        ("a.locator(b)", [A, B]),
        ("a.within(b)", [B, A]),
        ("a.all()[0]", [A, FIRST]),
        ('page.query_selector("#a")', [A, FIRST]),
        ('page.frame_locator("#a").first.locator("#b")', [A, FIRST, ENTER, B]),
        (
            'a.content_frame.locator("#b").filter(has=a.content_frame.locator("#a"))',
            [A, ENTER, B, Filter(by="filter", has=(A,))],
        ),
        (
            'page.frame(name="pay").locator("#a")',
            [selector('iframe[name="pay"], frame[name="pay"]'), ENTER, A],
        ),
        (
            'playwright.selectors.set_test_id_attribute("data-qa"); page.get_by_test_id("go")',
            [selector('[data-qa="go"]')],
        ),
    ],
)
def test_locators(code, hops):
    [instruction] = instructions(code + ".click()")
    assert instruction.locators == (tuple(hops),)


@pytest.mark.parametrize(
    ("code", "operation"),
    [
        (
            'click(button="right", modifiers=["Shift"], timeout=5)',
            Click(do="click", button="right", modifiers=("Shift",)),
        ),
        ("click(click_count=3)", Click(do="click", count=3)),
        ("click(trial=True)", Wait("visible")),
        ("dblclick()", Click(do="click", count=2)),
        ("tap()", Click(do="click")),
        ("fill('{\"n\":1}')", Fill(do="fill", value='{{"n":1}}')),
        ("clear()", Fill(do="fill", value="")),
        ('press_sequentially("ab", delay=50)', TypeKeys("ab")),
        ('press("Control+a")', Press(do="press", key="Control+a")),
        ("uncheck()", Tick(do="tick", on=False)),
        ("set_checked(True)", Tick(do="tick", on=True)),
        ('select_option(["x", "y"])', Choose(do="choose", options=("x", "y"))),
        ('select_option(label="X")', Choose(do="choose", options=("X",))),
        ("select_option(index=0)", ChooseIndex((0,))),
        ("hover()", Hover(do="hover")),
        ("focus()", Focus()),
        ("drag_to(b)", DragTo((B,))),
        ('set_input_files(["x.pdf", Path(__file__).parent / "y" / "z.pdf"])', SetFiles(("x.pdf", "y/z.pdf"))),
        ('wait_for(state="detached")', Wait("detached")),
    ],
)
def test_actions_on_a_locator(code, operation):
    [instruction] = instructions("a." + code)
    assert (instruction.where, instruction.operation, instruction.locators) == ("line 5", operation, ((A,),))


@pytest.mark.parametrize(
    ("code", "operation"),
    [
        ('page.fill("#a", "x")', Fill(do="fill", value="x")),
        ('page.fill(value="x", selector="#a")', Fill(do="fill", value="x")),
        ('page.drag_and_drop("#a", "#b")', DragTo((B, FIRST))),
        ('page.wait_for_selector("#a", state="hidden")', Wait("hidden")),
    ],
)
def test_actions_on_a_selector_take_its_first_match(code, operation):
    [instruction] = instructions(code)
    assert (instruction.operation, instruction.locators) == (operation, ((A, FIRST),))


@pytest.mark.parametrize(
    ("code", "operation"),
    [
        ('page.goto("about:blank"); page.goto("https://shop.test/x")', Goto("https://shop.test/x")),
        ("page.go_back()", Navigate(do="back")),
        ('page.keyboard.insert_text("hi")', TypeKeys("hi")),
        ("page.wait_for_timeout(2 * 250)", Wait("time", seconds=0.5)),
        ("time.sleep(2)", Wait("time", seconds=2)),
        ('page.wait_for_load_state("networkidle")', Wait("rest")),
        ('page.wait_for_url("**/done")', Wait("url", url=Text(text="**/done"))),
    ],
)
def test_steps_without_an_element(code, operation):
    [instruction] = instructions(code)
    assert (instruction.operation, instruction.locators) == (operation, ())


def test_held_keys():
    code = 'k = page.keyboard; k.down("Shift"); k.press("End"); a.click(); k.up("Shift"); k.down("x"); k.up("x")'
    assert [each.operation for each in instructions(code)] == [
        Press(do="press", key="Shift+End"),
        Click(do="click", modifiers=("Shift",)),
        Press(do="press", key="x"),
    ]


def test_what_does_not_touch_the_task_is_ignored():
    code = """
page.set_default_timeout(5); page.screenshot(path="x.png"); page.bring_to_front(); page.mouse.wheel(0, 9)
a.scroll_into_view_if_needed(); context.tracing.start(); logging.info("at %s", page.url); print(page.title())
page.on("console", lambda message: print(message.text)); input("Press Enter"); a.click()
"""
    assert [each.operation for each in instructions(code)] == [Click(do="click")]


@pytest.mark.parametrize(
    ("code", "operation"),
    [
        ("expect(a).to_be_visible()", check("visible")),
        ("expect(a).to_be_hidden()", check("visible", negated=True)),
        ("expect(a).not_to_be_disabled()", check("enabled")),
        ("expect(a).to_be_checked(checked=False)", check("checked", negated=True)),
        ("expect(a).to_be_empty()", check("empty")),
        (
            'expect(a).to_have_text("x", ignore_case=True)',
            check("text", expected=Text(text="x", ignore_case=True)),
        ),
        ('expect(a, "why").not_to_contain_text("x")', check("contains", expected="x", negated=True)),
        ('expect(a).to_have_value("")', check("value", expected="")),
        ("expect(a).to_have_count(0)", check("count", count=0)),
        ('expect(a).to_have_attribute("lang", "en")', check("attribute", expected="en", attribute="lang")),
        ('expect(page).to_have_url(re.compile("/x$"))', check("url", (), Text(text="/x$", regex=True))),
        ('assert "x" in a.inner_text()', check("contains", expected="x")),
        ('assert "x" not in page.content()', check("contains", (selector("body"),), "x", negated=True)),
        ('assert a.text_content().strip() != "x", "why"', check("text", expected="x", negated=True)),
        ('assert page.title() == "Shop"', check("title", (), "Shop")),
        (
            'assert "a.b" in page.url.lower()',
            check("url", (), Text(text=r"a\.b", regex=True, ignore_case=True)),
        ),
        ('assert re.match("x", a.input_value())', check("value", expected=Text(text="^(?:x)", regex=True))),
        ("assert not a.is_visible()", check("visible", negated=True)),
        ("assert a.count() == 2", check("count", count=2)),
        ("assert 0 < len(a.all())", check("attached", (A, FIRST))),
        ('if a.is_visible(): raise RuntimeError("refused")', check("visible", negated=True)),
    ],
)
def test_assertions(code, operation):
    [instruction] = instructions(code)
    assert (instruction.operation, instruction.locators) == (operation, ())


def test_a_list_of_texts_is_checked_item_by_item():
    assert [each.operation for each in instructions('expect(a).to_have_text(["x"])')] == [
        check("count", count=1),
        check("text", (A, FIRST), "x"),
    ]


@pytest.mark.parametrize(
    ("code", "operation"),
    [
        ("orderId = a.inner_text().strip()", Read(do="read", output="order_id")),
        ('link = a.get_attribute("href")', Read(do="read", output="link", attribute="href")),
        ("names = a.all_text_contents()", Read(do="read", output="names", shape="list")),
        ("names = [x.inner_text() for x in a.all()]", Read(do="read", output="names", shape="list")),
        ('result = {"total": a.input_value()}', Read(do="read", output="total")),
        ('total = a.text_content() or ""', Read(do="read", output="total")),
        ('print(f"Total: {a.inner_text()}")', Read(do="read", output="a")),
        ("def get(): return a.inner_text()\ntotal = get()", Read(do="read", output="total")),
    ],
)
def test_reads(code, operation):
    [instruction] = instructions(code)
    assert (instruction.operation, instruction.locators) == (operation, ((A,),))


def test_what_was_read_can_be_checked_and_typed():
    code = 'n = a.inner_text(); assert "x" in n; b.fill("No. " + n); n = a.inner_text(); b.fill(n)'
    assert [each.operation for each in instructions(code)] == [
        Read(do="read", output="n"),
        check("contains", expected="x"),
        Fill(do="fill", value="No. {n}"),
        Read(do="read", output="n_2"),
        Fill(do="fill", value="{n_2}"),
    ]
