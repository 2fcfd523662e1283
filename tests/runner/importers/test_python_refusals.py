import re

import pytest

from trodden_runner.importers.python import parse_python
from trodden_taskgraph.errors import BadInput


def refusal(source):
    with pytest.raises(BadInput) as error:
        parse_python(source)
    return str(error.value)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('page.evaluate("canary")', "runs JavaScript"),
        ('page.route("canary", print)', "alters requests"),
        ("page.mouse.click(1, 2)", "not coordinates"),
        ('a.click(position={"x": 1, "y": 2})', "not coordinates"),
        ('browser.new_context(storage_state="canary")', "add the log-in as steps"),
        ('page.goto("file:///canary")', "not on the web"),
        ('page.goto(a.get_attribute("canary"))', "which site"),
        ('LoginPage(page).log_in("canary")', "`LoginPage` is given the page"),
        ('make().goto("canary")', "not known to be a page"),
        ('a.fill(make("canary"))', "does not run"),
        ("a.fill(settings.PIN)", "`settings.PIN` is not defined"),
        ("a.fill()", "lacks its `value`"),
        ('a.click(button="canary")', "the button cannot be used"),
        ('a.get_by_role("row", description="canary").click()', "with `description`"),
        ('a.get_by_text(re.compile("canary", re.DOTALL)).click()', "only flag"),
        ("context.pages[-1].reload()", "expect_popup"),
        ('expect(a).to_have_css("color", "canary")', "not a check that a task can make"),
        ('assert float(a.inner_text()) > 1, "canary"', "not a simple check"),
        ('text = a.inner_text(); a.click(); assert text == "canary"', "before a later action"),
        ("while a.is_visible(): a.click()", "this loop"),
        ("for row in a.all(): row.click()", "this loop"),
        ('for row in load("canary"): a.fill(row)', "this loop"),
        ('for text in a.all_inner_texts(): assert "canary" in text', "this loop"),
        ('if "canary" in page.url: a.click()', "depends on a condition"),
        ("if not a.is_visible(): a.click()", "depends on a condition"),
        ('if a.is_visible(): page.keyboard.press("Enter")', "only steps on an element"),
        ('page.on("dialog", lambda d: d.accept() if "canary" in d.message else d.dismiss())', "same answer"),
        ("with page.expect_popup(): pass", "no action here"),
        ("again = lambda: again(); again()", "calls itself"),
        ("page.frames[1].click('canary')", "known only at run time"),
        ("a.locator(a.first).click()", "nested locator"),
        ("a.fill(range(5000))", "this range has more than"),
        ("['canary'].sort()", "on a list or dict"),
        ("page.on('dialog', lambda d: d.wiggle('canary'))", "not something that a task can do"),
        ("context.wiggle('canary')", "not something that a task can do"),
        ("assert a.inner_text().isdigit(), 'canary'", "not a simple check"),
        ("a.fill(a.inner_text().lower())", "does not run"),
        ("a.fill('{missing} canary'.format(other=1))", "does not run"),
        ("a.fill(f'{1:s} canary')", "does not run"),
        ('a.click() if make("canary") else a.hover()', "depends on a condition"),
        ('make("canary") and a.click()', "depends on a condition"),
        ("[row.click() for row in a.all()]", "this loop"),
        ('steps = lambda: (yield "canary"); steps()', "a generator"),
        ('go = lambda key: a.press(key); go("canary", "canary")', "do not fit"),
        ('a.set_checked("canary")', "True or False"),
        ('a.drag_to("canary")', "a locator"),
        ('a.nth("canary").click()', "a whole number"),
        ('a.wiggle("canary")', "not something that a task can do"),
        ('page.keyboard.wiggle("canary")', "not something that a task can do"),
        ('a.wait_for(state="canary")', "the `state` must be"),
        ('a.select_option(label="canary", index=1)', "both by position and by name"),
        ('a.set_input_files({"name": "canary"})', "not contents made in the script"),
        ('context.add_cookies(["canary"])', "add the log-in as steps"),
        ('expect(page).to_match_aria_snapshot("canary")', "not a check that a task can make"),
        ('expect("canary").to_be_visible()', "a locator or a page"),
        ('assert 1 > 2, "canary"', "always fails"),
        ('page.on("download", print)', "hides which action"),
        ('page.on("dialog", "canary")', "a lambda or a function"),
        ('page.on("dialog", lambda d: (d.accept(), a.click()))', "can only answer"),
        ('page.on("dialog", lambda d: print("canary"))', "same answer"),
        ('with page.expect_event("dialog"): a.click()', "answered by a handler"),
        ('a.fill("%d%%" % ("canary", 1))', "does not run"),
        ('a.fill("canary {".format(1))', "does not run"),
        ('a.fill(f"{1:canary}")', "does not run"),
        ('a.fill("canary".upper(1))', "does not run"),
    ],
)
def test_a_refusal_names_its_line_and_quotes_no_string(code, cause):
    _, problem = refusal(f"a = page.locator('#a'); a.hover()\n{code}\n").splitlines()
    assert problem.startswith("  line 2: ")
    assert cause in problem
    assert "canary" not in problem


def test_all_problems_are_reported_once_each():
    message = refusal("""
def scroll(page):
    page.evaluate("scrollBy(0, 9)")
token = page.evaluate("token")
page.fill("#token", f"Bearer {token.strip()}")
scroll(page)
scroll(page)
with page.expect_popup() as info:
    page.mouse.click(1, 1)
info.value.click("#ok")
try:
    page.click("#new")
except Exception:
    page.click("#old")
""")
    assert re.findall(r"line (\d+):", message) == ["3", "4", "9", "13"]


@pytest.mark.parametrize("code", ['a.fill("canary)', 'a.fill(f"{canary canary}")', 'a.fill("canary\0")'])
def test_syntax_errors_do_not_quote_the_source(code):
    message = refusal(f"a = 1\n{code}\n")
    assert "not valid Python" in message
    assert "canary" not in message


def test_several_tests_are_named():
    message = refusal("def test_a(page): page.reload()\ndef test_b(page): page.reload()")
    assert "test_a (line 1), test_b (line 2)" in message


def test_a_fixture_with_steps_is_not_passed_over():
    source = "@pytest.fixture\ndef admin(page): page.goto('/login')\ndef test_a(page, admin): page.reload()"
    assert "line 2: the fixture `admin` has steps" in refusal(source)


@pytest.mark.parametrize("source", ["", "print('hello')", "import time\ntime.sleep(1)"])
def test_no_steps(source):
    assert "has no steps" in refusal(source)


@pytest.mark.sample(
    "file", "list", "locator", "long chain", "long sum", "parentheses", "repeated string", "steps", "string"
)
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        pytest.param("x = " + "+".join(["1"] * 100_000), "nested too deeply", id="long sum"),
        pytest.param("page" + ".first" * 900, "nested too deeply", id="long chain"),
        pytest.param("x = " + "(" * 500 + ")" * 500, "not valid Python", id="parentheses"),
        pytest.param("for _ in range(999):\n page.reload(); page.reload()", "at most 1,000 steps", id="steps"),
        pytest.param("r = range(999)\nfor a in r:\n for b in r:\n  for c in r: pass", "too much", id="loops"),
        pytest.param("x = 'ab'\nfor _ in range(99): x += x", "longer than 100,000", id="string"),
        pytest.param("x = 'ab' * 99999999999999", "longer than 100,000", id="repeated string"),
        pytest.param("x = [1]\nfor _ in range(99): x = x + x", "too much", id="list"),
        pytest.param("x = page.locator('a')\nfor _ in range(99): x = x.or_(x)", "60 parts", id="locator"),
        pytest.param("#" * 1_000_001, "longer than 1,000,000", id="file"),
    ],
)
def test_sizes_are_bounded(source, cause):
    assert cause in refusal(source)
