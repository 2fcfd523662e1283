"""Checks the fields of a write against its contract, before the write leaves."""

from dataclasses import dataclass

from trodden_taskgraph.contract import new_fields, parameters, presets, sources
from trodden_taskgraph.contract.comparison import Comparison, Difference, label_of
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.message import Message
from trodden_taskgraph.format.contract import Contract, Write


@dataclass(frozen=True)
class Findings:
    differences: tuple[Difference, ...] = ()  # any one of them holds the write back
    new_fields: tuple[str, ...] = ()  # hidden fields that were not taught, and pass
    rearranged: bool = False  # a parameter is now in another field


def check_write(
    contract: Contract, write: Write, message: Message, context: Context, *, moved: bool = False, exact: bool = False
) -> Findings:
    """`moved` means that the message's address or call is new, and `exact` that no field may be."""
    comparison = Comparison(write, message, context, moved)
    differences = [*parameters.misplaced(comparison), *sources.unexplained(comparison)]
    if context.translated and not (write.optional or write.opaque or write.safe):
        differences += presets.changed_presets(comparison, exact)
    new = (
        [] if write.optional or write.opaque or (write.safe and not exact) else list(new_fields.new_fields(comparison))
    )
    for path, value in new:
        untaught = f"it has a field, {label_of(path)}, that the taught request did not"
        if why := untaught if exact else new_fields.objection(comparison, contract, path, value):
            differences.append(Difference(path, "", value, why))
    return Findings(tuple(differences), tuple(dict.fromkeys(path for path, _ in new)), comparison.rearranged)
