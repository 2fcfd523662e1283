"""Decides whether a branch is taken. A value that cannot be compared stops the run rather than count as false."""

from collections.abc import Mapping
from datetime import date

from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import amounts, dates, template
from trodden_taskgraph.values.typed import yes_or_no


def same_answer(one: str, other: str) -> bool:
    return folded(one) == folded(other) or (yes_or_no(one) is not None and yes_or_no(one) == yes_or_no(other))


def _verdicts(block: If, value: str, other: str, today: date, language: str) -> set[bool]:
    """Returns the test's result for each way in which the two values can be parsed."""
    if block.test == "is":
        return {same_answer(value, other)}
    if block.test == "contains":
        return {folded(other) in folded(value)}
    if block.test == "during":
        asked = dates.asked_for(other, today)
        periods = [asked] if asked else list(dates.readings(other, language).values())
        days = dates.readings(value, language)
        if len(days) > 1 and block.first:
            days = {layout: day for layout, day in days.items() if layout[0] == block.first[0]}
        return {period.holds(day) for period in periods for day in days.values()}
    pairs = [(a, b) for a in amounts.readings(value).values() for b in amounts.readings(other).values()]
    return {a > b if block.test == "above" else a < b for a, b in pairs}


def holds(block: If, values: Mapping[str, str], today: date, language: str = "") -> bool:
    value, found = template.render(block.value, values), False
    for other in (template.render(one, values) for one in block.others):
        verdicts = _verdicts(block, value, other, today, language)
        if len(verdicts) != 1:
            kind = "date" if block.test == "during" else "number"
            why = "that depends on how they are read" if verdicts else f"one of them is no {kind}"
            hint = " Say which with `trodden compose if --first day|month`." * (bool(verdicts) and kind == "date")
            raise Stop(
                "value-not-accepted", f"no telling whether '{value[:80]}' is {block.test} '{other}': {why}.{hint}"
            )
        found |= verdicts.pop()
    return found != block.negated


def can_judge(block: If, values: Mapping[str, str]) -> bool:
    return all(name in values for text in (block.value, *block.others) for name in template.names(text))
