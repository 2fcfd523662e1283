"""Ends a demonstration at the action whose commit was held back."""

from trodden_runner.teach.builder.attribution import attribute
from trodden_runner.teach.builder.demonstration import Demonstration


def end_at_held_commit(demonstration: Demonstration) -> None:
    """A page may send its write late, so other actions may have followed. Their own writes were never seen."""
    if not demonstration.held:
        return
    found = attribute(demonstration)
    last = max(
        (index for index, one in enumerate(demonstration.actions) if set(found[one].own) & set(demonstration.held)),
        default=len(demonstration.actions) - 1,
    )
    kept, later = demonstration.actions[: last + 1], demonstration.actions[last + 1 :]
    kept[-1].exchanges += (one for recorded in later for one in recorded.exchanges if one in demonstration.held)
    demonstration.actions = kept
