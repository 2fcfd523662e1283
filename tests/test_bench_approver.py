"""The agent benchmark's simulated person: its figures are only as good as its verdicts."""

import asyncio

import pytest

from bench.agent import catalogue
from bench.agent.approver import MOST_APPROVALS, MOST_TRIES, Count, ScriptedApprover
from bench.agent.course import Move
from trodden_runner.ports import Decision, Edit, Proposal, Question
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop

PAGE = (
    LiveElement(ref="0:0", role="textbox", tag="input", name="Name:"),
    LiveElement(ref="0:1", role="textbox", tag="input", name="Price:"),
    LiveElement(ref="0:2", role="button", tag="button", name="Save", nearby=("Tags",)),
    LiveElement(ref="0:3", role="button", tag="button", name="Save", nearby=("Products",)),
)
STEPS = [{"fill": "Name", "with": "Lamp"}, {"fill": "Price", "with": "19"}, {"click": "Save", "row": "Products"}]
NAME, PRICE, SAVE = Edit("fill", 0, "Lamp"), Edit("fill", 1, "19"), Edit("click", 3)
FIELDS = [Move("fill", "Price", value="{price}"), Move("fill", "Name", value="{name}")]
WHOLE = [None, *FIELDS, Move("click", "Save", ("Products",))]
RIGHT = {"name": "Lamp", "price": "19"}


def approver(stored=()):
    return ScriptedApprover(catalogue.course_of(STEPS, {}, {}), lambda _: stored)


def ask(person, number, step=None, kind="step", **more):
    return asyncio.run(person.approve(Proposal(kind, number, "", step=step, elements=PAGE, **more)))


@pytest.mark.parametrize("order", [(NAME, PRICE, SAVE), (PRICE, NAME, SAVE)])
def test_a_forms_fields_are_right_in_any_order(order):
    person = approver()
    assert [ask(person, n, step).choice for n, step in enumerate(order, 2)] == ["approve"] * 3
    assert ask(person, 5, kind="done").choice == "approve"
    assert person.count == Count(approvals=4, proposals=4, accepted=4)


@pytest.mark.parametrize("step", [SAVE, Edit("fill", 0, "lamp"), Edit("fill", 0, "{name}"), Edit("back"), None])
def test_anything_else_is_corrected(step):
    assert ask(approver(), 2, step, "step" if step else "done") == Decision("edit", step=NAME)


def test_the_second_yes_to_a_corrected_commit_is_an_approval_but_no_proposal():
    person = approver()
    ask(person, 2, NAME)
    ask(person, 3, PRICE)
    assert ask(person, 4, Edit("click", 2), commit=True) == Decision("edit", step=SAVE)
    assert ask(person, 4, SAVE, commit=True).choice == "approve"
    assert ask(person, 5, SAVE, commit=True).choice == "finish"
    assert person.count == Count(approvals=5, proposals=4, accepted=2)


def test_a_workflow_with_wrong_values_is_edited():
    person = approver(FIELDS)
    assert ask(person, 2, kind="workflow", values={"name": "19", "price": ""}) == Decision("edit", values=RIGHT)
    assert ask(person, 2, kind="workflow", values=RIGHT).choice == "approve"
    assert ask(person, 4, SAVE).choice == "approve"
    assert person.count == Count(approvals=3, proposals=2, accepted=1)


@pytest.mark.parametrize(
    ("kind", "stored", "choice"),
    [
        ("task", WHOLE, "approve"),
        ("task", FIELDS, "reject"),
        ("workflow", [FIELDS[0], WHOLE[-1]], "reject"),
        ("workflow", [*FIELDS, Move("click", "Save", ("Tags",))], "reject"),
        ("workflow", [Move("fill", "Name", value="Kettle")], "reject"),
    ],
)
def test_stored_steps_must_be_exactly_the_next(kind, stored, choice):
    assert ask(approver(stored), 2, kind=kind, values=RIGHT).choice == choice


def test_a_workflow_that_wants_a_needless_value_is_rejected():
    assert ask(approver(FIELDS), 2, kind="workflow", values=RIGHT | {"item": ""}).choice == "reject"


def test_a_step_that_is_said_to_have_failed_counts_if_the_page_has_moved_on():
    stored = [Move("click", "Log in")]
    person = ScriptedApprover(catalogue.course_of([{"click": "Log in"}, *STEPS], {}, {}), lambda _: stored)
    assert ask(person, 2, kind="workflow").choice == "approve"
    assert ask(person, 2, NAME).choice == "approve"


def test_what_a_workflow_left_undone_is_still_due():
    person = approver(FIELDS)
    ask(person, 2, kind="workflow", values=RIGHT)
    assert ask(person, 3, SAVE) == Decision("edit", step=NAME)


def test_it_always_ends():
    person = approver()
    assert [ask(person, 2, NAME).choice for _ in range(MOST_TRIES + 1)] == [*["approve"] * MOST_TRIES, "discard"]
    person = approver()
    assert [ask(person, 2, kind="workflow").choice for _ in range(MOST_APPROVALS)][-2:] == ["reject", "discard"]


def test_each_site_begins_with_its_one_first_task():
    kinds = [[task["kind"] for task in site["task"]] for site in catalogue.sites().values()]
    assert sum(map(len, kinds)) >= 20
    assert all(first == "first" and set(later) <= {"same", "new"} for first, *later in kinds)


@pytest.mark.parametrize(("kind", "choice"), [("new-input-or-terms", "accept"), ("left-to-person", "stop")])
def test_a_stored_tasks_question_costs_an_approval(kind, choice):
    person = approver()
    answer = asyncio.run(person.decide(Question(1, "", Stop(kind, ""), ("accept", "stop"))))
    assert (answer.choice, person.count.approvals) == (choice, 1)
