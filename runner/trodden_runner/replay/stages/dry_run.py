"""How far a dry run may go. It sends no write that is not known to be safe to repeat."""

from trodden_runner.replay.runtime import Runtime
from trodden_taskgraph.contract.describe import address_of
from trodden_taskgraph.contract.stored import contract_of, has_taught_contract
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.language import concepts
from trodden_taskgraph.match.vetoes import FINAL_ACTIONS
from trodden_taskgraph.stops import Stop


def why_not_performed(version: Version, index: int) -> str | None:
    """Why a dry run must end before this step, though it is not marked as a commit."""
    node = version.body[index]
    if write := next((one for one in contract_of(node).required if not one.safe), None):
        return f"it sends {address_of(write)}, which is not known to be safe to repeat"
    if has_taught_contract(node) or node.step.effect != "read" or not node.step.action.activates_target:
        return None
    sign = (node.outcome or version.outcome).message if node.outcome or index == version.outcome_index else ""
    if sign or _may_act_at_once(node):
        remedy = f"If it changes nothing, say so with `trodden edit --effect {index + 1}=read`"
        return f"it may change something, by {'the notice that followed it' if sign else 'its label'}. {remedy}"
    return None


def excuse(runtime: Runtime, stop: Stop) -> str | None:
    """Why the stop may be due to the dry run itself, and so says nothing about the task."""
    withheld = runtime.rules.withheld
    if withheld and (stop.table or stop.kind in ("target-gone", "value-not-accepted", "check-failed")):
        return f"the page goes no further without {address_of(withheld.message)}, which may change something"
    return None


def _may_act_at_once(node: StepNode) -> bool:
    """A link called 'Renew' leads to a form. One called 'Delete' or 'Archive' may need none."""
    element = node.taught.target.element if node.taught.target else None
    if element is None or element.content or element.role == "tab" or node.step.optional:
        return False
    return bool(concepts(element.title, "dangerous") & (FINAL_ACTIONS | {"@archive", "@restore", "@approve"}))
