"""Finds the steps of a task that log in."""

from dataclasses import dataclass

from trodden_taskgraph.format.actions import INPUTS, Open
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.format.version import StepNode, Version, names_needed
from trodden_taskgraph.language import ideas, mentions
from trodden_taskgraph.text.words import code_words


@dataclass(frozen=True)
class LogIn:
    steps: range  # step indexes; they include opening the page, if only the log-in happens there
    sends: int  # the first step that sends a secret
    second_factor: bool
    own_values: frozenset[str]  # the parameters and secrets that no other step needs


def _submits(step: Step) -> bool:
    return step.effect == "session" and step.download is None and not step.refused


def _is_about_logging_in(node: StepNode) -> bool:
    target = node.step.target
    words = f"{target.name if target else ''} {node.taught.tree.heading} {code_words(node.taught.page.url)}"
    return "@login" in ideas(words) or bool(target and mentions(target.name, "sign_on"))


def _start(version: Version, first_secret: int) -> int:
    body, start = version.body, first_secret
    while start and not isinstance(body[start].step.action, Open):
        node = body[start - 1]
        step = node.step
        same_form = isinstance(step.action, INPUTS) and node.taught.page == body[start].taught.page
        # Such as the page that asks for the user name, before the one that asks for the password.
        leads_here = (_submits(step) or step.effect in ("read", "input")) and _is_about_logging_in(node)
        if step.effect == "commit" or not (same_form or leads_here or step.optional or isinstance(step.action, Open)):
            break
        start -= 1
    return start


def _rounds(version: Version, start: int) -> list[int]:
    """Returns the steps that submit a secret, from `start` until a step that is no part of logging in."""
    secrets, typed, found = {one.name for one in version.secrets}, False, []
    for index, node in list(enumerate(version.body))[start:]:
        typed = typed or bool(names_needed(node) & secrets)
        if typed and _submits(node.step):
            found.append(index)
            typed = False
        elif not (node.step.effect == "input" or (node.step.action.do == "press" and node.step.effect == "read")):
            break
    return found


def log_ins(version: Version) -> list[LogIn]:
    body, found = version.body, list[LogIn]()
    secrets = {one.name: one for one in version.secrets}
    for index, node in enumerate(body):
        if (found and index in found[-1].steps) or not names_needed(node) & secrets.keys():
            continue
        if rounds := _rounds(version, index):
            steps = range(max(_start(version, index), found[-1].steps.stop if found else 0), rounds[-1] + 1)
            used = set().union(*(names_needed(body[n]) for n in steps))
            elsewhere = set().union(*(names_needed(one) for n, one in enumerate(body) if n not in steps))
            code = any(secrets[name].one_time for name in used & secrets.keys())
            nearby = (one.step for one in body[steps.start : steps.stop + 1])
            waits = any(step.by_person and step.effect != "commit" for step in nearby)
            found.append(LogIn(steps, rounds[0], code or waits, frozenset(used - elsewhere)))
    return found
