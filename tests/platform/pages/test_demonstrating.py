"""A demonstration on the page keeps what the person did, also across a stop or a restart."""

import threading

import pytest

from bench.scripted_model import ScriptedModel
from bench.server import Reply
from tests.agents import DONE, does
from tests.lab import form
from tests.pages import Ui, at

pytestmark = pytest.mark.usefixtures("impatient")

NICK = f"<label>Nickname <input name=nick {at(200, 100)}></label>"


def placed_form(fields, *more):
    return form(fields, *more).replace("id=go", f"id=go {at(200, 500)}")


def demonstrate(me, ui, site, name="task"):
    me.page.goto(ui.entrance)
    me.page.goto(str(ui.post("/teach", url=site.url, how="demonstrate", name=name).url))
    me.sees("Do the task once", "#ask[data-armed]")
    me.sees(site.url, "#bar")


def type_at(me, x, y, text):
    me.click_site(x + 10, y + 10)
    me.page.keyboard.type(text)


def save(me, name="task"):
    me.sees("/done", "#bar")
    me.press("Hand back")
    me.answer("Name the parameters", "y")
    me.sees(f"Saved as {name}")


def test_a_list_opens_on_the_picture_and_the_keyboard_then_returns_to_the_site(lab, site, me, ui):
    size = f"<label>Size <select name=size {at(200, 50)}><option>Small<option disabled>Medium<option>Large</select></label>"
    site.pages["/"] = placed_form(size + NICK)
    demonstrate(me, ui, site)
    me.click_site(210, 60)
    options = me.page.get_by_label("Its options")
    me.expect(options).to_be_focused()
    picture, box = me.page.locator("#mirror").bounding_box(), options.bounding_box()
    assert 0 < box["x"] - picture["x"] < picture["width"] / 4 and 0 < box["y"] - picture["y"] < picture["height"] / 4
    me.inspect("ask-list")
    me.page.get_by_role("option", name="Large").click()
    me.expect(me.page.locator("#keys")).to_be_focused()
    me.page.keyboard.press("Tab")
    me.page.keyboard.type("Hugh\n")
    save(me)
    assert site.posts == [{"path": "/save", "size": "Large", "nick": "Hugh"}]


def test_a_date_picker_and_a_list_that_a_key_opens_are_shown_too(lab, site, me, ui):
    day = f"<label>Day <input type=date name=day {at(200, 50)[:-1]};width:150px'></label>"
    site.pages["/"] = placed_form(
        f"{NICK}<label>Size <select name=size><option>Small<option>Large</select></label>{day}"
    )
    demonstrate(me, ui, site)
    type_at(me, 200, 100, "Al")
    me.page.keyboard.press("Tab")
    me.page.keyboard.press("Space")
    me.expect(me.page.get_by_label("Its options")).to_be_focused()
    me.page.keyboard.press("ArrowDown")
    me.page.keyboard.press("Enter")
    me.expect(me.page.locator("#keys")).to_be_focused()
    me.click_site(342, 60)
    me.page.get_by_label("Its value").fill("2026-11-23")
    me.inspect("ask-picker")
    me.press("Choose")
    me.expect(me.page.locator("#keys")).to_be_focused()
    me.click_site(210, 510)
    save(me)
    assert lab.run(day="2027-01-05").ok and site.posts == [
        {"path": "/save", "nick": "Al", "size": "Large", "day": "2027-01-05"}
    ]


def test_a_name_that_was_taken_meanwhile_is_not_replaced_unasked(lab, site, me, ui):
    site.pages["/"] = placed_form(NICK)
    demonstrate(me, ui, site)
    other = lab.teach("")
    type_at(me, 200, 100, "Al\n")
    me.sees("/done", "#bar")
    me.press("Hand back")
    me.answer("There is a task named 'task' already", "n")
    me.answer("Name the parameters", "y")
    me.sees("Saved as task-2")
    assert lab.home.tasks.get("task") == other


def test_an_error_in_a_long_review_is_scrolled_to(lab, site, me, ui):
    site.pages["/"] = placed_form(
        NICK + "".join(f"<input name=f{n} aria-label='Field {chr(97 + n)}'>" for n in range(12))
    )
    demonstrate(me, ui, site)
    type_at(me, 200, 100, "Al")
    for n in range(12):
        me.page.keyboard.press("Tab")
        me.page.keyboard.type(chr(97 + n))
    me.page.keyboard.press("Enter")
    me.sees("/done", "#bar")
    me.press("Hand back")
    me.page.get_by_label("Name of nickname").fill("Not A Name")
    me.page.get_by_role("button", name="Save").scroll_into_view_if_needed()
    me.press("Save")
    me.expect(me.page.get_by_role("alert")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("reviewing", [False, True])
def test_a_demonstration_survives_a_restart(lab, site, me, reviewing):
    site.pages["/"] = placed_form(NICK + f"<label>PIN <input type=password name=pin {at(200, 200)}></label>")
    with Ui(lab.home) as ui:
        demonstrate(me, ui, site)
        type_at(me, 200, 100, "Al")
        type_at(me, 200, 200, "hunter-77\n")
        me.sees("/done", "#bar")
        if reviewing:
            me.press("Hand back")
            me.sees("Name the parameters")
        me.page.goto("about:blank")
    assert b"hunter-77" not in (lab.home.path / "trodden.db").read_bytes()
    with Ui(lab.home) as ui:
        me.page.goto(ui.entrance)
        me.follow("Needs you 1")
        me.sees("A demonstration that was not saved")
        me.inspect("inbox-unsaved")
        me.press("Review and save")
        me.answer("Name the parameters", "y")
        me.sees("Saved as task")
    assert not lab.home.teachings.all()
    assert lab.run(nickname="Bo", pin="hunter-78").ok and site.posts == [
        {"path": "/save", "nick": "Bo", "pin": "hunter-78"}
    ]


def test_a_demonstration_is_stored_as_it_goes_in_case_its_process_is_killed(lab, site, me, ui):
    site.pages["/"] = placed_form(NICK)
    demonstrate(me, ui, site)
    type_at(me, 200, 100, "Al")
    for _ in range(100):
        if [one.values for one in lab.home.teachings.all()] == [{"nickname": "Al"}]:
            return
        me.page.wait_for_timeout(100)
    pytest.fail("it was not stored")


@pytest.fixture
def start_goal(me, site, monkeypatch):
    def start(ui, model):
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        me.page.goto(ui.entrance)
        me.page.goto(str(ui.post("/teach", url=site.url, goal="Set the nickname", name="task").url))

    return start


def go_on(me, ui):
    me.page.goto(ui.entrance)
    me.follow("Needs you")
    me.sees("A teaching that was paused")
    me.press("Go on")


def finish(me):
    me.answer("Done?", "y")
    me.answer("Name the parameters", "y")
    me.sees("Saved as task")


def test_a_link_before_a_pause_does_not_become_a_commit(lab, site, me, ui, start_goal):
    site.pages |= {"/": "<h1>Home</h1><a href=/confirm>Delete account</a>", "/confirm": form(NICK)}
    with ScriptedModel(
        does("click", "Delete account"), does("click", "Save"), does("click", "Save"), DONE, otherwise={}
    ) as model:
        start_goal(ui, model)
        me.answer("Click link 'Delete account'", "y")
        me.answer("Click button 'Save'", "p")
        me.sees("Paused")
        go_on(me, ui)
        me.answer("Did it only lead to a page?", "y")
        me.answer("Click button 'Save'", "y")
        finish(me)
    assert lab.steps() == ["Click 'Delete account'", "Click 'Save'  [commit]"]


def test_stop_during_a_take_over_keeps_the_steps_and_their_commit(lab, site, me, ui, start_goal):
    site.pages["/"] = placed_form(NICK)
    with ScriptedModel({"do": "stuck"}, DONE, otherwise={}) as model:
        start_goal(ui, model)
        me.answer("Your turn", "t")
        me.sees("The browser is yours", "#ask[data-armed]")
        type_at(me, 200, 100, "Al\n")
        me.sees("/done", "#bar")
        me.press("Stop")
        me.sees("Paused")
        go_on(me, ui)
        finish(me)
    assert site.posts == [{"path": "/save", "nick": "Al"}]
    assert lab.run(nickname="Bo").ok and site.posts == [{"path": "/save", "nick": "Bo"}]


def test_a_restart_during_a_commit_keeps_that_step(lab, site, me, start_goal):
    arrived, released = threading.Event(), threading.Event()

    def slowly(_):
        arrived.set()
        released.wait(60)
        return Reply("", 303, {"Location": "/done"})

    site.pages |= {"/": form(NICK), "POST /save": slowly}
    with ScriptedModel(does("fill", "Nickname", "Al"), does("click", "Save"), DONE, otherwise={}) as model:
        with Ui(lab.home) as ui:
            start_goal(ui, model)
            me.answer("Type 'Al'", "y")
            me.answer("Click button 'Save'", "y")
            assert arrived.wait(30)
            me.page.goto("about:blank")
        released.set()
        with Ui(lab.home) as ui:
            go_on(me, ui)
            me.answer("Was it made?", "y")
            finish(me)
    assert site.posts == [{"path": "/save", "nick": "Al"}]
    assert lab.steps() == ["Type {nickname} into 'Nickname'", "Click 'Save'  [commit]"]
