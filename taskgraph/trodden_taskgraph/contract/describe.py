"""Contracts in plain words."""

import re
from collections.abc import Sequence

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.comparison import Difference
from trodden_taskgraph.contract.held import is_unconfirmed, unconfirmed_steps
from trodden_taskgraph.contract.message import SOCKET, Message, segments_of
from trodden_taskgraph.contract.operations import PLUMBING
from trodden_taskgraph.contract.stored import background_of, contract_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.contract import Reply, Write
from trodden_taskgraph.format.describe import describe_outcome
from trodden_taskgraph.format.links import is_pinned, link_address
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.language import concepts, ideas
from trodden_taskgraph.text import template

MOST_SHOWN = 8  # of a write's fields
WIDEST = 48
VARYING = ("address", "row", "record", "picked", "generated")
VERBS = {"PUT": "update", "PATCH": "update", "DELETE": "delete"}


def address_of(write: Write | Message) -> str:
    method = "a socket message to" if write.method == SOCKET else write.method
    return f"{method} {write.path or '/'}" + f" {write.call}" * bool(write.call)


def field_name(path: str) -> str:
    return "url-id" if path.startswith("/") else path.removeprefix("?")


def describe_write(write: Write) -> str:
    """Such as "close ticket {ticket}, with note {note} (POST /tickets/{ticket}/close)"."""
    if write.opaque:
        return f"a message that Trodden cannot read, so the page decides ({address_of(write)})"
    fields = [(_name(one.path), one) for one in write.fields if one.value and not one.path.startswith("/")]
    details = [
        *(f"{name} {one.value}" for name, one in fields if one.source in ("parameter", "address")),
        *write.carries,
    ]
    picked = (
        one for one in write.fields if one.source in ("address", "row") and not (one.value or one.path.startswith("/"))
    )
    details += [f"the picked record's {_name(one.path)}" for one in picked]
    details += [f"{name} as the page shows it" for name, one in fields if one.source == "shown"]
    fixed = ((name, one.value) for name, one in fields if one.source == "constant" and not gaps.has_gaps(one.value))
    details += [f"{name} '{value[:WIDEST]}'" for name, value in fixed if not conventions.is_unset(value)]
    details[MOST_SHOWN:] = [f"and {len(details) - MOST_SHOWN} more"] * (len(details) > MOST_SHOWN)
    late = f", about {write.delay:.0f} s later" * (write.delay >= 1)
    return _action(write) + f", with {', '.join(details)}" * bool(details) + f"{late} ({address_of(write)})"


def _name(path: str) -> str:
    return conventions.name_words(conventions.key_of(path)) or path


def _action(write: Write) -> str:
    """What the write does, as far as its own names say."""
    called = [write.call.partition(" ")[0], *(one.value for one in write.fields if one.source == "operation")]
    named = next((conventions.name_words(one) for one in called if re.search(r"[^\W\d]{2}", one)), "")
    ids = {one.path: one.value * (one.source == "address") for one in write.fields if one.source in VARYING}
    names, record = list[str](), ""
    for key, part in segments_of(write.path).items():
        if conventions.is_id(part) or template.names(part) or gaps.has_gaps(part):
            named = named or (names.pop() if names and _is_verb(names[-1]) else "")
            noun, names = names[-1].removesuffix("s") if names else "record", []
            record = f"the {noun} that was picked" if ids.get(key) == "" else f"{noun} {ids.get(key, part)}"
        elif ideas(words := conventions.name_words(part)) - PLUMBING and not re.fullmatch(r"v[\d.]+", part):
            names.append(words)
    if not named and names and (record or _is_verb(names[-1])):
        named = names.pop()
    return " ".join(filter(None, (named or VERBS.get(write.method, "submit"), record or "".join(names[-1:]))))


def _is_verb(name: str) -> bool:
    return not name.endswith("s") and bool(concepts(name, "submit", "actions", "dangerous"))


def describe_reply(reply: Reply) -> str:
    signs = [f"{_name(path)} '{value}'" for path, value in reply.signs if value]
    signs += [f"the {_name(path)} that was sent" for path, _ in reply.echoes if conventions.names_result(path)]
    what = (
        f"a redirect to {without_ids(reply.redirect)}"
        if reply.redirect
        else f"HTTP {reply.status}"
        if reply.status
        else "an answer"
    )
    return what + f" with {', '.join(signs[:MOST_SHOWN])}" * bool(signs)


def without_ids(path: str) -> str:
    return "/".join("…" if conventions.is_id(part) and not template.names(part) else part for part in path.split("/"))


def describe_contract(node: StepNode) -> list[str]:
    """A line for each write of the step's latest contract, and for the reply that it expects."""
    contract, lines = contract_of(node), []
    if is_pinned(node):
        lines.append(f"Always the one that leads to {link_address(node)}, unless you make that a parameter")
    for write in contract.writes:
        safe = ", also in a dry run" * (write.safe and node.step.effect != "commit")
        lines.append(f"{'May send' if write.optional else 'Sends'}: {describe_write(write)}{safe}")
        if write.reply and not (write.optional or write.opaque) and node.step.effect == "commit":
            lines.append(f"Expects: {describe_reply(write.reply)}")
    if is_unconfirmed(node):
        lines.append("Not sent while teaching, so its reply is not known. You confirm that in the first real run.")
    elif contract.partial and contract.writes:
        lines.append("The next successful run learns the rest of this request.")
    return lines


def describe_success(version: Version) -> str:
    """The end of a sentence such as "It has worked when ..."."""
    if version.outcome_index + 1 not in unconfirmed_steps(version):
        return describe_outcome(version.outcome)
    if version.outcome.exact:
        return f"{describe_outcome(version.outcome)}, and you confirm that in the first real run"
    return "you confirm it in the first real run; there is no sign of success yet"


def describe_background(version: Version) -> list[str]:
    """The writes that the site's pages may send by themselves."""
    return list(dict.fromkeys(address_of(one) + ", also in a dry run" * one.safe for one in background_of(version)))


def side_by_side(write: Write | None, message: Message, differences: Sequence[Difference]) -> str:
    """A table of what was taught and what was about to be sent."""
    rows = [("", "Taught", "Now"), ("request", address_of(write) if write else "none", address_of(message))]
    named = (one for one in (write.fields if write else ()) if one.source == "operation" and not differences)
    calls = (Difference(one.path, one.value, ", ".join(message.get(one.path)), "") for one in named)
    for one in (*differences, *(one for one in calls if one.expected != one.sent))[:MOST_SHOWN]:
        rows.append((field_name(one.path) or "a value", one.expected or "(none)", one.sent or "(none)"))
    cells = [[_cut(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in cells) for column in (0, 1)]
    return "\n".join(f"  {name:{widths[0]}}  {taught:{widths[1]}}  {now}".rstrip() for name, taught, now in cells)


def _cut(text: str) -> str:
    return text if len(text) <= WIDEST else text[: WIDEST - 1] + "…"


def describe_constants(version: Version) -> list[str]:
    """The values that the task's requests always have, other than yes and no, such as "plan = basic"."""
    fields = (field for node in version.body for write in contract_of(node).writes for field in write.fields)
    fixed = (
        one
        for one in fields
        if one.source == "constant" and not (gaps.has_gaps(one.value) or template.names(one.value))
    )
    worded = (
        one for one in fixed if not conventions.is_unset(one.value) and one.value not in ("true", "on", "yes", "1")
    )
    return list(dict.fromkeys(f"{one.path.removeprefix('?')} = {one.value}" for one in worded))
