"""Puts into words why a row is held back, and asks the user what it is."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath

from trodden_runner.batch.ledger import Ledger
from trodden_runner.batch.matching import ALTERED, Answers, Hold, Matches
from trodden_runner.ports import Person
from trodden_runner.result import Failure

MOST_QUESTIONS = 10  # about single rows. More are asked about together
# Trodden cannot tell whether a task adds records or edits them, and the right answer depends on it.
SENDING = (
    "Sending runs the task again: a task that adds records adds another, and a task that edits a record changes it."
)


def ranges(numbers: Iterable[int]) -> str:
    """Writes row numbers as --send and --skip take them: 2-4,7."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda it: it[1] - it[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def remedy(numbers: Iterable[int]) -> str:
    rows = ranges(numbers)
    them = "this row" if rows.isdecimal() else "the held rows"
    return f"To send {them}, add --send {rows}. To leave the site as it is, add --skip {rows}. {SENDING}"


def idle_answers(answers: Answers, matches: Matches) -> list[str]:
    """Says which of the user's answers change nothing, and what becomes of those rows."""
    skipped = {number for number, entry in matches.sent.items() if entry.skipped}
    notes = []
    for option, idle in (("--send", answers.send - matches.forced), ("--skip", answers.skip - skipped)):
        for numbers, one, several in (
            (idle & matches.sent.keys(), "was sent already", "were sent already"),
            (idle - matches.sent.keys(), "is not held and will be run", "are not held and will be run"),
        ):
            if numbers:
                said = f"Row {ranges(numbers)} {one}" if len(numbers) == 1 else f"Rows {ranges(numbers)} {several}"
                notes.append(f"{said}, so {option} has no effect.")
    return notes


def _is_altered(hold: Hold) -> bool:
    return hold.doubt in ALTERED


def _as_sent(ledger: Ledger, hold: Hold, names: Iterable[str]) -> str:
    sent = ledger.sent_values(hold.entry)
    return ", ".join(f"{name} '{sent[name][:60]}'" if name in sent else f"another {name}" for name in names)


def _circumstances(ledger: Ledger, number: int, hold: Hold) -> str:
    """How the sending of an equal row differed from this run."""
    if hold.doubt == "other-file":
        return f"from another file, '{PurePath(hold.entry.file).name}'"
    if hold.doubt == "other-version":
        if ledger.has_other_period(hold.entry):
            return "from another sheet, or when a relative date meant another day"
        return "from a file of this name, which may have been replaced since"
    added, dropped = ledger.params_apart(hold.entry)
    if changed := [*ledger.differences(number, hold.entry), *dropped]:
        return f"with {_as_sent(ledger, hold, changed)}"
    if added:
        return f"without the value that you now give for {', '.join(added)}"
    return "with another profile or browser, or with another URL for a second site"


def reason(ledger: Ledger, number: int, hold: Hold) -> str:
    when = f"on {hold.entry.at.astimezone():%Y-%m-%d}"
    if not _is_altered(hold):
        if hold.entry.has_unsent_values:
            return f"An equal row was skipped at your request, as an edit of a row that was sent {when}."
        return f"An equal row was sent {when} {_circumstances(ledger, number, hold)}."
    was = _as_sent(ledger, hold, ledger.differences(number, hold.entry))
    if hold.doubt == "changed":
        return f"A row with this key was sent {when}, with {was}."
    if hold.doubt == "similar-key":
        return f"Its key may be a rewritten form of a key that was sent {when}{f', with {was}' * bool(was)}."
    if hold.doubt == "other-key":
        return f"It equals a row that was sent {when} with {was or 'another key'}, and that row is not in the file."
    return f"It looks like an edit of a row that was sent {when}, with {was or 'other values'}."


def failure(ledger: Ledger, number: int, hold: Hold) -> Failure:
    kind = "changed-row" if _is_altered(hold) else "repeated-row"
    return Failure(kind, f"{reason(ledger, number, hold)}\n{remedy([number])}")


async def ask(ledger: Ledger, person: Person, answers: Answers) -> Matches:
    """Matches the rows, and asks about those that are held. Edits come first, since they bear on the other rows."""
    asked: set[int] = set()
    while True:
        matches = ledger.match(answers)
        unasked = {number: matches.held[number] for number in sorted(matches.held.keys() - asked)}
        if not (person.present and unasked):
            return matches
        for group in _groups(unasked):
            asked |= group.keys()
            first, one = min(group), len(group) == 1
            held = f"Row {first} is held back." if one else f"Rows {ranges(group)} are held back. Row {first}:"
            rows = f"row{'s' * (not one)} {ranges(group)}"
            why = f"{held} {reason(ledger, first, group[first])} {SENDING}"
            if await person.confirm(f"{why} Skip {rows}, and leave the site as it is?"):
                answers = replace(answers, skip=answers.skip | group.keys())
            elif await person.confirm(f"Send {rows} to the site?"):
                answers = replace(answers, send=answers.send | group.keys())


def _groups(held: Mapping[int, Hold]) -> list[dict[int, Hold]]:
    altered = {number: hold for number, hold in held.items() if _is_altered(hold)}
    if altered:
        return [altered] if len(altered) > MOST_QUESTIONS else [{number: hold} for number, hold in altered.items()]
    doubts = dict.fromkeys(hold.doubt for hold in held.values())
    return [{number: hold for number, hold in held.items() if hold.doubt == doubt} for doubt in doubts]
