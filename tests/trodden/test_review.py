"""The review of a draft, and of a proposed step, at the terminal. The person's answers are scripted."""

import asyncio
import json

import pytest

from tests.lab import FIXTURES
from trodden.cli.console import approving, keyboard, review
from trodden_runner.ports import Decision, Draft, Edit, Proposal
from trodden_taskgraph.format import taskfile
from trodden_taskgraph.snapshot import LiveElement

VERSION = taskfile.parse(json.loads((FIXTURES / "format-1" / "task.json").read_text(encoding="utf-8"))).version
DEFAULTS = {"email": "ada@town.example", "plate": "AB12 CDE"}
ENTER = ""


@pytest.fixture
def typing(monkeypatch):
    """Runs a dialogue with these lines typed, and then Enter for every other question."""

    def run(dialogue, lines):
        left = list(lines)

        async def read_line(prompt, hidden=False):
            return left.pop(0) if left else ENTER

        for module in (approving, keyboard, review):
            monkeypatch.setattr(module, "read_line", read_line)
        result = asyncio.run(dialogue)
        assert left == []
        return result

    return run


@pytest.fixture
def reviewed(typing):
    return lambda *lines: typing(review.Review(Draft(VERSION, DEFAULTS)).run(), lines)


def up_to(step):
    return [ENTER] * (step - 1)


def test_enter_keeps_the_draft_and_q_discards_it(reviewed):
    assert reviewed() == Draft(VERSION, DEFAULTS)
    assert reviewed("a", ENTER, ENTER, ENTER, "r", "a", ENTER, ENTER, ENTER, "q") is None


def test_a_step_is_dropped(reviewed):
    steps = [node.step for node in VERSION.body]
    assert [node.step for node in reviewed(*up_to(9), "d").version.body] == steps[:8] + steps[9:]


@pytest.mark.parametrize(
    ("step", "keys", "field", "value"),
    [(9, ["o"], "optional", True), (11, ["m"], "by_person", True), (7, ["e", "c"], "effect", "commit")],
)
def test_a_step_is_edited(reviewed, step, keys, field, value):
    draft = reviewed(*up_to(step), "e", *keys)
    assert getattr(VERSION.body[step - 1].step, field) != value == getattr(draft.version.body[step - 1].step, field)


def test_a_steps_parameter_gets_a_new_name_and_default(reviewed):
    draft = reviewed(*up_to(6), "e", "v", "registration", "n", "XY34 ZZZ")
    assert draft.defaults == {"email": "ada@town.example", "registration": "XY34 ZZZ"}
    assert "registration" in [one.name for one in draft.version.parameters]


def test_a_parameter_that_is_made_secret_loses_its_default(reviewed, capsys):
    draft = reviewed("a", "unknown", "email", ENTER, "y")
    assert ({one.name for one in draft.version.secrets}, list(draft.defaults)) == ({"email", "password"}, ["plate"])
    assert "'unknown'" in capsys.readouterr().err


def test_commits_and_the_sign_of_success_are_changed(reviewed, capsys):
    draft = reviewed("a", ENTER, "seven", "7", ENTER, "Renewed")
    assert [number for number, node in enumerate(draft.version.body, 1) if node.step.effect == "commit"] == [7, 11]
    assert draft.version.outcome.message == "Renewed"
    assert "Give a step's number." in capsys.readouterr().err


ELEMENTS = tuple(
    LiveElement(ref=f"0:{number}", role="button", tag="button", name=name)
    for number, name in enumerate(("Help", "Save draft", "Save and send"))
)
STEP = Proposal("step", 1, "Click 'Help'", step=Edit("click", 0), elements=ELEMENTS, visible=True, doubt="a new page")
WORKFLOW = Proposal("workflow", 1, "Log in", values={"user": "ada", "desk": "7"})


@pytest.mark.parametrize(
    ("proposal", "lines", "decision"),
    [
        (STEP, ["e", "zebra", "save", "9", "save", "2", "wiggle", "click"], Decision("edit", step=Edit("click", 2))),
        (STEP, ["e", ENTER, "press", "Escape"], Decision("edit", step=Edit("press", 0, "Escape"))),
        (STEP, ["r", " Save it "], Decision("reject", "Save it")),
        (STEP, ["o"], Decision("point")),
        (STEP, ["q", "n"], Decision("pause")),
        (STEP, ["q", "y"], Decision("discard")),
        (WORKFLOW, ["e", "ben", ENTER], Decision("edit", values={"user": "ben", "desk": "7"})),
    ],
)
def test_a_proposal_is_answered(typing, proposal, lines, decision):
    assert typing(approving.approve(proposal), lines) == decision
