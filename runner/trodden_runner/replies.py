"""The replies that a person can give, each with its key and label. The terminal and the dashboard offer the same."""

from dataclasses import dataclass
from typing import Generic, TypeVar, get_args

from trodden_runner.ports import Answer, Choice, Decision, Proposal, Question, Verb
from trodden_taskgraph.match.query import CHOSEN, TICKED, TYPED
from trodden_taskgraph.snapshot import LiveElement

T = TypeVar("T", Answer, Decision)

VERBS = get_args(Verb)
TITLES = {"answer": "Answer", "done": "Done?", "stuck": "Your turn", "task": "Stored task", "workflow": "Workflow"}
COMMITS = "This commits: it may change something in the world."
_TO_A_STOP: dict[Choice, tuple[str, str]] = {
    "accept": ("y", "go ahead"),
    "point": ("p", "point at it in the window"),
    "lead": ("l", "point at a menu or link that leads to it"),
    "take-over": ("t", "do this step yourself in the window, and later runs do as you did"),
    "retry": ("r", "try again, once you have put things right in the window"),
    "window": ("w", "start again in a window, to point or take over"),
    "send": ("y", "send it"),
    "send-all": ("a", "send it, and all later commits without asking"),
    "hold": ("h", "hold it back and end the teaching here; you confirm the reply in the first real run"),
    # Not "y", which the question before it takes, and which may have been pressed twice.
    "worked": ("c", "confirm that it worked, and keep this as the sign of success"),
    "failed": ("n", "it did not work, and nothing was changed on the site"),
    "unsure": ("u", "I cannot tell"),
    "stop": ("s", "stop"),
}


@dataclass(frozen=True)
class Reply(Generic[T]):
    words: str
    value: T


def title_of(proposal: Proposal) -> str:
    return TITLES.get(proposal.kind, f"Step {proposal.number}")


def usual_verb(element: LiveElement | None) -> Verb:
    if element is None:
        return "open"
    if element.role in TICKED:
        return "untick" if element.state == "on" else "tick"
    return "choose" if element.role in CHOSEN else "fill" if element.role in TYPED else "click"


def to_proposal(proposal: Proposal) -> dict[str, Reply[Decision]]:
    """Returns the replies by key. The caller still adds the step or values to an edit, and the hint to a rejection."""
    kind, in_browser = proposal.kind, proposal.kind != "task"
    in_sight = proposal.visible and in_browser
    yes = {"done": "save it", "answer": "accept", "task": "run it"}.get(kind, "approve")
    no = {"stuck": "retry, with a hint", "task": "teach a new task"}.get(kind, "reject, with a hint")
    offered = (
        ("y", yes, Decision("approve"), proposal.approvable),
        ("e", "edit" if kind in ("step", "workflow", "task") else "give a step", Decision("edit"), True),
        ("r", no, Decision("reject"), True),
        ("o", "point at another element", Decision("point"), in_sight),
        ("t", "take over", Decision("take-over"), in_sight),
        ("f", "finish here", Decision("finish"), in_browser and kind != "done"),
        ("p", "pause", Decision("pause"), True),
        ("q", "discard", Decision("discard"), True),
    )
    return {key: Reply(words, decision) for key, words, decision, applies in offered if applies}


def to_question(question: Question) -> dict[str, Reply[Answer]]:
    picks = [Reply(f"use {one}", Answer("pick", n)) for n, one in enumerate(question.candidates)]
    ways = [Reply(f"look behind {one}", Answer("follow", n)) for n, one in enumerate(question.ways)]
    numbered = (one for one in (*picks, *ways) if one.value.choice in question.choices)
    named = ((*_TO_A_STOP[choice], choice) for choice in question.choices if choice in _TO_A_STOP)
    return {str(n): one for n, one in enumerate(numbered, 1)} | {
        key: Reply(words, Answer(choice)) for key, words, choice in named
    }
