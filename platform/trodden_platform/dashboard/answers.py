"""Turns a submitted form into the answer to a prompt."""

import os
from pathlib import Path
from typing import cast, get_args

from trodden_platform.dashboard.activities import Prompt
from trodden_platform.web.security import Form, whole_number
from trodden_runner import replies
from trodden_runner.ports import Decision, Draft, Edit, Proposal, Verb
from trodden_taskgraph.editing import edits, parameters
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.values.typed import check_value

NOT_OFFERED = "That is not one of the answers. Choose one of those below."
LONGEST_HINT = 2_000


def _decision(proposal: Proposal, form: Form) -> Decision:
    if (reply := replies.to_proposal(proposal).get(form.get("reply", ""))) is None:
        raise BadInput(NOT_OFFERED)
    match reply.value.choice:
        case "reject":
            return Decision("reject", form.get("hint", "").strip()[:LONGEST_HINT])
        case "edit" if proposal.kind in ("workflow", "task"):
            return Decision(
                "edit", values={name: form.get(f"value.{name}", was) for name, was in proposal.values.items()}
            )
        case "edit" if form.get("do") in get_args(Verb):
            element = whole_number(form, "element") if form.get("element") else None
            return Decision("edit", step=Edit(cast(Verb, form["do"]), element, form.get("value", "")))
        case "edit":
            raise BadInput("Choose what the step does.")
    return reply.value


def set_how(version: Version, number: int, effect: str, how: str) -> Version:
    """Applies a form's two lists for a step: its effect, and when it is done."""
    step = edits.node_at(version, number).step
    if effect != step.effect and effect in get_args(Effect):
        version = edits.set_effect(version, number, cast(Effect, effect))
    if how and how != how_of(step.optional, step.by_person):
        version = edits.leave_to_person(edits.set_optional(version, number, how == "optional"), number, how == "mine")
    return version


def _with_steps(version: Version, form: Form) -> Version:
    for number in range(1, len(version.body) + 1):
        version = set_how(version, number, form.get(f"effect.{number}", ""), form.get(f"how.{number}", ""))
    dropped = [number for number in range(1, len(version.body) + 1) if form.get(f"how.{number}") == "drop"]
    return edits.drop(version, *dropped) if dropped else version


def how_of(optional: bool, by_person: bool) -> str:
    return "mine" if by_person else "optional" if optional else "always"


def reviewed(draft: Draft, form: Form) -> Draft:
    version = _with_steps(draft.version, form)
    names = [*(one.name for one in version.parameters), *version.outputs]
    wanted = {name: form.get(f"name.{name}", "").strip() or name for name in names}
    if twice := [name for name in wanted.values() if list(wanted.values()).count(name) > 1]:
        raise BadInput(f"Two values are named '{twice[0]}'. Give each a name of its own.")
    secret = {name for name in names if f"secret.{name}" in form}
    for name in secret:
        version = edits.make_secret(version, name)
    kept = {name: taught for name, taught in draft.defaults.items() if name in wanted and name not in secret}
    shown = draft.run_defaults
    typed = {name: form[key] for name in kept if form.get(key := f"default.{name}") not in (None, shown.get(name, ""))}
    version = parameters.set_uses_taught(version, [name for name in kept if wanted[name] != name], False)
    version = edits.rename_all(parameters.set_uses_taught(version, typed, True), wanted)
    if words := form.get("success", "").strip():
        version = edits.set_success(version, words)
    return Draft(version, {wanted[name]: value for name, value in (kept | typed).items()})


def _files(text: str) -> list[str]:
    return [path_of(line, must_exist=True) for line in text.splitlines() if line.strip()]


def path_of(text: str, must_exist: bool = False) -> str:
    """Returns the absolute path, without the quotes that a file manager adds when it copies one."""
    try:
        path = Path(text.strip().strip("\"'")).expanduser().absolute()
        if not must_exist or (path.is_file() and os.access(path, os.R_OK)):
            return str(path)
    except (OSError, RuntimeError):
        pass
    raise BadInput(f"'{text.strip()[:200]}' cannot be read. Give the whole path of a file on this machine.")


def answer_to(prompt: Prompt, form: Form) -> object:
    for name, value in form.items():
        check_value(name, value)
    reply, value = form.get("reply", ""), form.get("value", "")
    match prompt.kind:
        case "proposal":
            return _decision(prompt.subject, form)
        case "question" if offered := replies.to_question(prompt.subject).get(reply):
            return offered.value
        case "review" if reply in ("y", "q"):
            return reviewed(prompt.subject, form) if reply == "y" else None
        case "confirm" | "wait":
            return reply == "y"
        case "supply":
            return value * (reply == "y")
        case "dialog":
            return reply == "y", value if prompt.subject[0] == "prompt" and reply == "y" else None
        case "files":
            return _files(value * (reply == "y"))
        case "popup" if reply == "y":
            return str(whole_number(form, "value")) if prompt.subject.kind == "select" else value
        case "popup":
            return None
    raise BadInput(NOT_OFFERED)
