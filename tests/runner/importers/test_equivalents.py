"""Each construct of a source is imported as the same steps as a plain Playwright script that does the same."""

import json

import pytest

from trodden_runner.importers.python import parse_python
from trodden_runner.importers.sources import read_file
from trodden_runner.importers.trace import selectors
from trodden_taskgraph.errors import BadInput

PRELUDE = "import os, re, sys, urllib.parse\npage.goto('https://shop.test/')\na, b = page.locator('css=#a'), page.locator('css=#b')\n"


def steps(script):
    return [(one.operation, one.locators, one.answers, one.optional) for one in script.instructions[1:]]


def python(code):
    return steps(parse_python(PRELUDE + code))


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("'x' if 1 < 2 else 'y'", "x"),
        ("'x' if [] else 'y'", "y"),
        ("'x' if a else 'y'", "x"),
        ("'' or 'y'", "y"),
        ("'x' or 'y'", "x"),
        ("'x' and 'y'", "y"),
        ("'-'.join(['x', 'y'])", "x-y"),
        ("'-'.join([*['x', 'y'], 'z'])", "x-y-z"),
        ("''.join([one.upper() for one in ['x', 'y']])", "XY"),
        ("''.join(list(['x', 'y']))", "xy"),
        ("'x y'.split(' ')[1]", "y"),
        ("'x y'.replace(' ', '+')", "x+y"),
        ("{**{'k': 'x'}, 'l': 'y'}['k']", "x"),
        ("dict(k='x')['k']", "x"),
        ("str(len(['x', 'y']))", "2"),
        ("urllib.parse.quote_plus('x y')", "x+y"),
        ("os.path.dirname('x/y.txt')", "x"),
        ("{'k': 'x'}.get('l', 'y')", "y"),
        ("''.join({'k': 'x', 'l': 'y'}.keys())", "kl"),
        ("''.join({'k': 'x', 'l': 'y'}.copy().values())", "xy"),
        ("''.join([one + other for one, other in zip(['x'], ['y'])])", "xy"),
    ],
)
def test_a_python_expression_is_worked_out(expression, text):
    assert python(f"a.press({expression})") == python(f"a.press({text!r})")


@pytest.mark.parametrize(
    ("code", "plain"),
    [
        ("a.click(**{'button': 'right'})", "a.click(button='right')"),
        (
            "def go(*keys, **more):\n a.press(keys[1]); a.press(more['last'])\ngo('x', 'y', last='z')",
            "a.press('y'); a.press('z')",
        ),
        ("key = 'x'\ndef change():\n global key\n key = 'y'\nchange(); a.press(key)", "a.press('y')"),
        ("one = other = 'x'\na.press(one); b.press(other)", "a.press('x'); b.press('x')"),
        ("class Unused: pass\na.click()", "a.click()"),
        ("import time as clock\nclock.sleep(2); a.click()", "page.wait_for_timeout(2000); a.click()"),
        ("a.click(); sys.exit(0); b.click()", "a.click()"),
        ("a.click(); raise SystemExit(0); b.click()", "a.click()"),
        ("while make(): print('waiting')\na.click()", "a.click()"),
        ("print('x' if make() else 'y', [one for one in make()], make() or 'z'); a.click()", "a.click()"),
        ("def go():\n try:\n  a.click(); return\n finally:\n  b.click()\ngo()", "a.click(); b.click()"),
        ("a.select_text()", "a.press('ControlOrMeta+a')"),
        (
            "keys = ['x']; keys.append('y'); keys.extend(['z'])\nfor key in keys: a.press(key)",
            "a.press('x'); a.press('y'); a.press('z')",
        ),
        ("keys = {'k': 'x'}; keys.update({'k': 'y'}); a.press(keys['k'])", "a.press('y')"),
        ("a.describe('The first').click()", "a.click()"),
        ("a.content_frame.owner.click()", "a.click()"),
        ("a.page.reload()", "page.reload()"),
        ("page.query_selector_all('li')[1].click()", "page.locator('li').nth(1).click()"),
        ("a.click(); page.wait_for_event('download')", "with page.expect_download(): a.click()"),
        ("try:\n a.click(); sys.exit()\nfinally:\n b.click()", "a.click(); b.click()"),
        ("print(1 / 0, 'x' < 1, make().size); a.click()", "a.click()"),
        ("expect(a).to_have_class('x')", "expect(a).to_have_attribute('class', 'x')"),
        ("expect(a).to_have_id('x')", "expect(a).to_have_attribute('id', 'x')"),
        ("a.click(); assert page.title() == 'Shop'", "a.click(); expect(page).to_have_title('Shop')"),
        ("a.click(); assert b.is_visible() == False", "a.click(); assert not b.is_visible()"),
        ("a.click(); assert 'x' == b.inner_text()", "a.click(); assert b.inner_text() == 'x'"),
        ("a.click(); assert b.count() < 3", "a.click(); assert not b.count() >= 3"),
        ("a.click(); assert b.all()", "a.click(); assert b.count() > 0"),
        ("a.click(); assert b.inner_text().startswith('x')", r"a.click(); assert re.search(r'^\s*x', b.inner_text())"),
        ("a.click(); assert b.inner_text().endswith('x')", r"a.click(); assert re.search(r'x\s*$', b.inner_text())"),
        ("if b.is_visible(): a.click()\nelse: raise ValueError", "assert b.is_visible(); a.click()"),
        ("with page.expect_event('download'): a.click()", "with page.expect_download(): a.click()"),
        ("page.goto(urllib.parse.urljoin('https://shop.test/x/', 'y'))", "page.goto('https://shop.test/x/y')"),
    ],
)
def test_a_python_statement_is_followed(code, plain):
    assert python(code) == python(plain) != []


def selenium(folder, commands):
    keys = ("command", "target", "value")
    listed = [dict(zip(keys, one.split("|"), strict=False)) for one in ("open|/", *commands.split("; "))]
    (file := folder / "shop.side").write_text(
        json.dumps({"url": "https://shop.test", "tests": [{"name": "only", "commands": listed}]})
    )
    return steps(read_file(file))


@pytest.mark.parametrize(
    ("commands", "plain"),
    [
        ("pause|1500; click|css=#a", "page.wait_for_timeout(1500); a.click()"),
        ("mouseOver|css=#a", "a.hover()"),
        ("dragAndDropToObject|css=#a|css=#b", "a.drag_to(b)"),
        ("mouseDown|css=#a; mouseMove|css=#b; mouseUp|css=#b", "a.drag_to(b)"),
        ("mouseDown|css=#a; mouseUp|css=#a", "a.click()"),
        ("select|css=#a|index=2", "a.select_option(index=2)"),
        ("submit|css=#a", "a.locator('input:visible').first.press('Enter')"),
        ("selectFrame|css=#b; selectFrame|relative=parent; click|css=#a", "a.click()"),
        ("click|css=#a; answerPrompt|Ada", "page.once('dialog', lambda dialog: dialog.accept('Ada')); a.click()"),
        ("click|css=#a; assertValue|css=#b|x", "a.click(); expect(b.first).to_have_value('x')"),
        ("click|css=#a; assertChecked|css=#b", "a.click(); expect(b.first).to_be_checked()"),
        ("click|css=#a; waitForElementVisible|css=#b|5000", "a.click(); expect(b.first).to_be_visible()"),
        ("click|css=#a; storeTitle||title; assert|title|Shop", "a.click(); expect(page).to_have_title('Shop')"),
    ],
)
def test_a_selenium_command_is_translated(tmp_path, commands, plain):
    assert selenium(tmp_path, commands) == python(plain)


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("run|missing", "a test that the project does not have"),
        ("selectWindow|handle=${other}", "names a window"),
        ("select|css=#a|id=x", "by its id"),
        ("sendKeys|css=#a|${KEY_UNHEARD_OF}", "a key that Trodden does not know"),
        ("assert|never|x", "not just read from the page"),
    ],
)
def test_a_selenium_command_with_no_equivalent_is_refused(tmp_path, commands, cause):
    with pytest.raises(BadInput, match=cause):
        selenium(tmp_path, commands)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ('css=#a >> internal:has-text="x"i', "a.filter(has_text='x')"),
        ("css=#a >> internal:control=enter-frame >> #b", "a.content_frame.locator('#b')"),
        ("internal:role=checkbox[checked=true]", "page.get_by_role('checkbox', checked=True)"),
        ('internal:testid=[data-qa="x"s]', """page.locator('[data-qa="x"]')"""),
    ],
)
def test_a_traces_selector_is_translated(written, plain):
    assert (selectors.parse(written),) == python(f"{plain}.click()")[0][1]
