"""The contracts that a stored step goes by. A step from format 1 has none, so its request makes a partial one."""

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.message import segments_of
from trodden_taskgraph.contract.trail import parts_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import once_per_model
from trodden_taskgraph.format.contract import Contract, Write, WriteField
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import RequestShape
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.language import concepts
from trodden_taskgraph.match.rows import folded


def contracts_of(node: StepNode) -> tuple[Contract, ...]:
    """Newest first. An incomplete one is left out once a run has completed it."""
    if node.contracts:
        return tuple(reversed(list(filter(is_complete, node.contracts)) or node.contracts))
    writes = (_partial_write(node, node.step.request),) if node.step.request else ()
    return (Contract(writes=writes, partial=node.step.action.causes_writes),)


@once_per_model
def is_complete(contract: Contract) -> bool:
    return not contract.partial and not gaps.has_gaps(contract.writes)


def contract_of(node: StepNode) -> Contract:
    return contracts_of(node)[0]


def has_taught_contract(node: StepNode) -> bool:
    """If not, the step's effect was judged by its label and its method alone."""
    return any(not one.learned for one in node.contracts)


def background_of(version: Version) -> list[Write]:
    """The writes that the site's pages send by themselves."""
    own = {(one.method, one.slot, one.path) for node in version.body if (one := node.step.request)}
    shapes = (one for one in version.safe_writes if (one.method, one.slot, one.path) not in own)
    taught = (write for node in version.body for contract in node.contracts for write in contract.background)
    unread = (Write(method=one.method, slot=one.slot, path=one.path, opaque=True) for one in shapes)
    return list(dict.fromkeys((*taught, *unread)))


def is_search_control(element: Element) -> bool:
    """Whether the markup, and not just a label, says that it belongs to a search."""
    return element.region == "search" or element.role == "searchbox"


def _partial_write(node: StepNode, shape: RequestShape) -> Write:
    taught = node.taught
    element = taught.target.element if taught.target else Element(role="", tag="")
    name, value = element.attributes.get("name"), element.attributes.get("value", "")
    is_operation = element.submits and name in shape.fields and folded(value) != folded(element.title)
    is_operation &= not (node.step.target and node.step.target.row)  # there its value may name the row
    fields = [WriteField(path=name, source="operation", value=value)] if name and is_operation else []
    fields += [WriteField(path=one, source="generated") for one in shape.fields if not (is_operation and one == name)]
    # An id that the page's own address or form had says which record is meant. Any other may be made for each run.
    served = {*parts_of(taught.page.url), *parts_of(element.sends.partition(" ")[2])}
    for path, part in segments_of(shape.path).items():
        if conventions.is_id(part):
            fields.append(WriteField(path=path, source="picked" if part in served else "generated", value=part))
    by_label = concepts(element.title, "dangerous", "actions") == {"@search"}
    by_label &= not any(map(is_search_control, (element, *taught.tree.form)))
    return Write(
        method=shape.method,
        slot=shape.slot,
        path=shape.path,
        fields=tuple(fields),
        carries=shape.carries,
        safe=node.step.effect == "session" and not by_label,
    )
