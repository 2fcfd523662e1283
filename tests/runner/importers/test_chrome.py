import pytest

from trodden_runner.importers.chrome import parse_recording
from trodden_runner.importers.script import Change, Goto, Instruction, Script, Scroll, TypeKeys, Wait
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Assert, Click, Hover, Navigate, Press
from trodden_taskgraph.format.locator import ByRole, ByText, IntoFrame, Nth, Text, selector

CLICK = Click(do="click")


def on(kind, css="#a", **more):
    return {"type": kind, "selectors": [[css]], **more}


def down(key):
    return {"type": "keyDown", "key": key}


def up(key):
    return {"type": "keyUp", "key": key}


def press(key):
    return Press(do="press", key=key)


def nth(index):
    return Nth(by="nth", index=index)


def instructions(*steps):
    return parse_recording({"title": "Pay", "steps": list(steps)}).instructions


def operations(*steps):
    return [instruction.operation for instruction in instructions(*steps)]


def locators(*selectors, **more):
    return instructions({"type": "click", "selectors": list(selectors), **more})[0].locators


def test_a_recording():
    steps = [
        {"type": "setViewport", "width": 800, "height": 600},
        {"type": "navigate", "url": "chrome://new-tab-page/"},
        {"type": "navigate", "url": "https://shop.test/?q={x}"},
        {"type": "emulateNetworkConditions", "download": 1, "upload": 1, "latency": 1},
        on("hover"),
        {"type": "scroll", "y": 400},
        on("change", value="{1}"),
        on("doubleClick", button="secondary"),
        on("click", button="back"),
        {"type": "close"},
    ]
    a = ((selector("#a"),),)
    assert parse_recording({"steps": steps}) == Script(
        (
            Instruction("step 3", Goto("https://shop.test/?q={{x}}")),
            Instruction("step 5", Hover(do="hover"), a),
            Instruction("step 6", Scroll(x=0, y=400), ((selector("html"),),)),
            Instruction("step 7", Change("{{1}}"), a),
            Instruction("step 8", Click(do="click", button="right", count=2), a),
            Instruction("step 9", Navigate(do="back")),
        ),
        viewport=(800, 600),
        first_match=True,
    )


def test_selectors_are_ordered_most_specific_first():
    assert locators("text/Pay", ['aria/Pay[role="button"]'], "#pay", ["xpath///a[2]"], ["pierce/#pay"]) == (
        (selector("#pay"),),
        (selector("xpath=//a[2]"),),
        (ByRole(by="role", role="button", name=Text(text="Pay"), exact=True),),
        (ByText(by="text", text=Text(text="Pay")),),
    )


def test_a_name_without_a_role_is_sought_wherever_names_come_from():
    found = locators(["aria/Add [1]", 'aria/[role="generic"]'])
    name = Text(text="Add [1]")
    assert found[0] == (ByText(by="label", text=name, exact=True),)
    assert (ByRole(by="role", role="link", name=name, exact=True),) in found
    assert found[-1] == (ByText(by="text", text=name, exact=True),)


def test_frames_and_shadow_roots():
    frames, enter = selector("iframe, frame"), IntoFrame(by="frame")
    assert locators(["x-card", 'aria/[role="image"]'], "x-card >>> img", frame=[1, 0]) == (
        (frames, nth(1), enter, frames, nth(0), enter, selector("x-card"), ByRole(by="role", role="img")),
    )


def test_typing_folds_into_one_change():
    assert operations(
        on("click"),
        *(down("Control"), down("a"), up("a"), up("Control")),
        *(down("Shift"), on("change", value="A"), up("Shift")),
        *(
            down("x"),
            up("x"),
            down("Backspace"),
            up("Backspace"),
            down("n"),
            on("change", value="An"),
            up("n"),
        ),
        *(down("Enter"), up("Enter")),
    ) == [CLICK, Change("An"), press("Enter")]


def test_keys_that_are_not_typing_are_kept():
    assert operations(down("/"), down("h"), on("change", value="hat"), down("ArrowDown"), down(" "), down("é")) == [
        press("/"),
        Change("hat"),
        press("ArrowDown"),
        press("Space"),
        TypeKeys("é"),
    ]


def test_modifiers_fold_into_chords_and_clicks():
    assert operations(down("ShiftLeft"), down("Tab"), up("Tab"), on("click"), up("ShiftLeft"), down("Tab")) == [
        press("Shift+Tab"),
        Click(do="click", modifiers=("Shift",)),
        press("Tab"),
    ]


def test_a_modifier_whose_release_was_lost_does_not_stick():
    assert operations(down("Alt"), on("click"), down("Enter")) == [CLICK, press("Enter")]


def test_tabs():
    first, second = "https://shop.test/help", "https://shop.test/faq"
    found = instructions(
        on("click", target="main"),
        up("Enter"),
        on("click", target=first, assertedEvents=[{"type": "navigation", "url": second}]),
        on("click", target=second),
        {"type": "close", "target": second},
        on("click"),
        on("click", target=first),
    )
    assert [(each.tab, each.opens_tab) for each in found] == [
        (0, 1), (1, None), (1, None), (1, None), (0, 2), (2, None),
    ]  # fmt: skip
    assert found[3].operation == Navigate(do="close-tab")


@pytest.mark.parametrize(
    ("options", "that", "index", "more"),
    [
        ({}, "attached", 0, {}),
        ({"visible": True}, "visible", 0, {}),
        ({"visible": False}, "visible", 0, {"negated": True}),
        ({"operator": ">=", "count": 3}, "attached", 2, {}),
        ({"operator": "<=", "count": 3}, "attached", 3, {"negated": True}),
        ({"operator": "==", "count": 3}, "count", None, {"count": 3}),
        ({"count": 0}, "count", None, {"count": 0}),
    ],
)
def test_wait_for_element(options, that, index, more):
    locator = (selector("#a"),) if index is None else (selector("#a"), nth(index))
    assert operations(on("waitForElement", **options)) == [Assert(do="assert", that=that, locator=locator, **more)]


def test_wait_for_attributes_and_properties():
    first = (selector("#a"), nth(0))
    step = on("waitForElement", attributes={"lang": "en"}, properties={"disabled": True, "scrollTop": 0})
    assert operations(step)[1:] == [
        Assert(do="assert", that="attribute", locator=first, attribute="lang", expected=Text(text="en")),
        Assert(do="assert", that="enabled", locator=first, negated=True),
        Wait("rest"),
    ]


def test_every_problem_is_named_by_step_and_no_value_is_quoted():
    with pytest.raises(BadInput) as error:
        instructions(
            on("click", target="https://canary.test/"),
            {"type": "waitForExpression", "expression": "canary"},
            {"type": "customStep", "name": "canary"},
            {"type": "canary"},
            {"type": "navigate", "url": "file:///canary"},
            {"type": "change", "value": "canary"},
            on("change", value=["canary"]),
            down("canary" * 20),
            on("click", frame=["canary"]),
            {"type": "setViewport", "width": 0, "height": 5},
            "canary",
            on("click"),
        )
    lines = str(error.value).splitlines()[1:]
    assert [line.split(":")[0].strip() for line in lines] == [f"step {number}" for number in range(1, 12)]
    assert "canary" not in str(error.value)


@pytest.mark.parametrize("document", [None, [], {"type": "navigate"}, {"steps": 3}, {"steps": [up("a")]}])
def test_what_is_no_recording(document):
    with pytest.raises(BadInput, match="has no"):
        parse_recording(document)


def test_too_many_steps():
    with pytest.raises(BadInput, match=f"step {limits.STEPS + 1}: a task has at most"):
        instructions(*[on("click")] * (limits.STEPS + 5))
