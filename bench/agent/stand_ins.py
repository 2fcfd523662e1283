"""Scripted models, to check the benchmark itself: one that reads the approver's mind, and one that is always wrong."""

import re
from collections.abc import Callable

from bench.agent.course import Course, Move, fit
from bench.scripted_model import Call

STEP = re.compile(r'(\w+) [a-z ]+ "(.*?)"(?: in the row of (.*?))?(?: with (.*))?')
CONTROL = re.compile(r'([a-z ]+) "(.*?)"(?:.* in row: (.*))?.*')
NOTHING: dict[str, str] = {}
NOUNS = {"fill": ("field",), "press": ("field",), "choose": ("list",), "tick": ("checkbox", "radio button")}


def _moves(lines: list[str], course: Course) -> list[Move]:
    found = filter(None, (STEP.fullmatch(re.sub(r"<(\w+)>", r"{\1}", line)) for line in lines))
    return [Move(one[1], one[2], (one[3],) if one[3] else (), one[4] or "") for one in found]


def _step(call: Call, course: Course) -> dict[str, object]:
    if course.finished:
        return {"do": "done"}
    offered = re.findall(r'^Workflow (\d+), ".*?": (.*)', call.text, re.M)
    fitting = [
        (len(steps.split("; ")), n) for n, steps in offered if course.follow(_moves(steps.split("; "), course), {})
    ]
    if fitting:
        return {"do": "workflow", "target": int(max(fitting)[1])}
    for right in course.next:
        for number, line in call.elements().items():
            if (one := CONTROL.fullmatch(line)) and one[1] in NOUNS.get(right.do, ("link", "button", "element")):
                cells = tuple(cell.rpartition(": ")[2] for cell in (one[3] or "").split(" | "))
                if fit(Move(right.do, one[2], cells, right.value), right, {}) == {}:
                    return {"do": right.do, "target": number, "value": right.value}
    return {"do": "stuck"}


def _values(call: Call, course: Course) -> dict[str, object]:
    if routine := re.findall(r"^- (.*)", call.text, re.M):
        followed = course.follow(_moves(routine, course), {})
        return {**followed[1], "does all of the goal": True} if followed else {}
    typed = {move.label.rstrip(" :*"): move.value for route in course.routes for move in route}
    asked = re.findall(r'^"(\w+)": what the goal gives for the [a-z ]+ "(.*?)[ :*]*"$', call.text, re.M)
    return {name: typed.get(label, "") for name, label in asked}


def always_right(call: Call, course: Course) -> object:
    """As far as its prompt shows it the right element."""
    if call.shape == "Values":
        return _values(call, course)
    return {"reason": "It is next", **_step(call, course)} if call.asks_for_step else NOTHING


def always_wrong(call: Call, course: Course) -> object:
    """It presses the page's last button if that is wrong, since that is the likeliest to commit."""
    if not call.asks_for_step:
        return NOTHING
    buttons = [number for number, line in call.elements().items() if line.startswith("button")]
    if buttons and not any(move.do == "click" for move in course.next):
        return {"reason": "Why not", "do": "click", "target": buttons[-1]}
    return {"reason": "Why not", "do": "back" if course.finished else "done"}


STAND_INS: dict[str, Callable[[Call, Course], object]] = {"right": always_right, "wrong": always_wrong}
