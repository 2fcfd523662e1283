"""Shows a proposed step in the terminal, and reads the person's decision."""

from typing import cast

from trodden.cli.console.keyboard import choose, read_line
from trodden.cli.console.output import one_line, say
from trodden_runner import replies
from trodden_runner.ports import Decision, Edit, Proposal, Verb
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.format.describe import describe_element

MOST_LISTED = 30
QUESTIONS = {
    "fill": "Text",
    "choose": "Option",
    "press": "Key",
    "open": "Address",
    "read": "The text, as the page shows it",
}


def _show(proposal: Proposal) -> None:
    colour = "yellow" if proposal.needs_person else None
    say(f"\n{replies.title_of(proposal)}  {one_line(proposal.text)}", colour, bold=True)
    for line in (*[f"Why: {proposal.reason}"] * bool(proposal.reason), *(f"  {line}" for line in proposal.details)):
        say(f"  {one_line(line)}")
    for warning in (*[replies.COMMITS] * proposal.commit, *proposal.warnings):
        say(f"  {one_line(warning)}", "yellow")
    if proposal.doubt:
        say(f"  Asked because of {proposal.doubt}.", "yellow")
    say(f"  ({proposal.spent})", "bright_black")


async def _element(proposal: Proposal, present: int | None) -> int | None:
    named = [describe_element(one, placed=True) for one in proposal.elements]
    while True:
        keep = "Enter for none" if present is None else f"Enter to keep {one_line(named[present])}"
        if not (wanted := (await read_line(f"  Element (words of its label, * for all, {keep}): ")).strip().casefold()):
            return present
        words = [] if wanted == "*" else wanted.split()
        found = [n for n, text in enumerate(named) if all(word in text.casefold() for word in words)]
        for place, index in enumerate(found[:MOST_LISTED], 1):
            say(f"  {place:>3}  {one_line(named[index])}")
        if len(found) == 1:
            return found[0]
        if not found:
            say("  Nothing has those words.")
        elif len(found) > MOST_LISTED:
            say(f"  and {len(found) - MOST_LISTED} more")
        place_text = (await read_line("  Its number: ")).strip() if found else ""
        if place_text.isdecimal() and 1 <= int(place_text[:5]) <= len(found[:MOST_LISTED]):
            return found[int(place_text) - 1]


async def _step(proposal: Proposal) -> Edit:
    was = proposal.step
    index = await _element(proposal, was.element if was else None)
    element = None if index is None else proposal.elements[index]
    usual, verbs = was.do if was and was.element == index else replies.usual_verb(element), replies.VERBS
    while (verb := (await read_line(f"  Action [{usual}]: ")).strip().lower() or usual) not in verbs:
        say(f"  The actions are {', '.join(verbs)}.")
    if verb not in QUESTIONS:
        return Edit(cast(Verb, verb), index)
    before, hidden = was.value if was and was.do == verb else "", element is not None and is_secret_field(element)
    value = await read_line(f"  {QUESTIONS[verb]} [{one_line(before)}]: ", hidden and verb == "fill")
    return Edit(cast(Verb, verb), index, value or before)


async def approve(proposal: Proposal) -> Decision:
    _show(proposal)
    # Enter is pressed from habit, so it approves only what is harmless.
    default = None if proposal.needs_person or proposal.doubt or not proposal.approvable else "y"
    offered = replies.to_proposal(proposal)
    match await choose("", {key: reply.words for key, reply in offered.items()}, default):
        case "e" if proposal.kind in ("workflow", "task"):
            asked = proposal.values.items()
            return Decision(
                "edit", values={name: await read_line(f"  {name} [{one_line(was)}]: ") or was for name, was in asked}
            )
        case "e":
            return Decision("edit", step=await _step(proposal))
        case "r":
            return Decision(
                "reject", "" if proposal.kind == "task" else (await read_line("  Hint (Enter for none): ")).strip()
            )
        case "o":
            say("  Click it in the browser window. The page will not get that click.")
            return Decision("point")
        case "q" if await choose("  Discard every step so far?", {"y": "yes", "n": "no, pause"}) == "n":
            return Decision("pause")
        case key:
            return offered[key].value
