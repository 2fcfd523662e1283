"""Puts into words why a row is held back, and asks the user what it is."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import PurePath

from trodden_runner.batch.ledger import Ledger
from trodden_runner.batch.matching import Answers, Hold, Matches
from trodden_runner.ports import Person
from trodden_runner.result import Failure

MOST_QUESTIONS = 10  # about single rows. More are asked about together


def ranges(numbers: Iterable[int]) -> str:
    """Writes row numbers as --send and --skip take them: 2-4,7."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda it: it[1] - it[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def remedy(numbers: Iterable[int]) -> str:
    rows = ranges(numbers)
    if rows.isdecimal():
        return f"If it is the same record, add --skip {rows}. If it is a new one, add --send {rows}."
    return f"If the held rows are the same records, add --skip {rows}. If they are new ones, add --send {rows}."


def _is_altered(hold: Hold) -> bool:
    return hold.doubt in ("changed", "edited")


def reason(ledger: Ledger, number: int, hold: Hold) -> str:
    when = f"on {hold.entry.at.astimezone():%Y-%m-%d}"
    if _is_altered(hold):
        sent, names = ledger.sent_values(hold.entry), ledger.differences(number, hold.entry)
        was = ", ".join(f"{name} '{sent[name][:60]}'" if name in sent else f"another {name}" for name in names)
        if hold.doubt == "changed":
            return f"A row with this key was sent {when}, with {was}."
        return f"It looks like an edit of a row that was sent {when}, with {was or 'other values'}."
    where = {
        "other-options": "with another profile, site or parameter value",
        "other-file": f"from another file, '{PurePath(hold.entry.file).name}'",
        "other-version": "from a file of this name, which may have been replaced since",
    }
    return f"An equal row was sent {when} {where[hold.doubt]}."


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
            same = "Is it the same record, to be skipped?" if one else "Are they the same records, to be skipped?"
            if await person.confirm(f"{held} {reason(ledger, first, group[first])} {same}"):
                answers = Answers(answers.send, answers.skip | group.keys())
            elif await person.confirm(f"Send row{'s' * (not one)} {ranges(group)} as new?"):
                answers = Answers(answers.send | group.keys(), answers.skip)


def _groups(held: Mapping[int, Hold]) -> list[dict[int, Hold]]:
    altered = {number: hold for number, hold in held.items() if _is_altered(hold)}
    if altered:
        return [altered] if len(altered) > MOST_QUESTIONS else [{number: hold} for number, hold in altered.items()]
    doubts = dict.fromkeys(hold.doubt for hold in held.values())
    return [{number: hold for number, hold in held.items() if hold.doubt == doubt} for doubt in doubts]
