"""What a step that clicks a link leads to."""

from urllib.parse import urljoin

from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import StepNode


def link_address(node: StepNode) -> str:
    """The address on the same site that the step's click only leads to, or ""."""
    step, target = node.step, node.taught.target
    is_plain = step.action.do == "click" and step.effect == "read" and not step.dialogs and step.opens_tab is None
    href = target.element.attributes.get("href", "") if target and is_plain and not target.element.frame else ""
    return urljoin(node.taught.page.url, href) if href.startswith(("/", "#/", "#!/")) else ""


def is_pinned(node: StepNode) -> bool:
    """Whether the step clicks one of several links with one label, and knows it by nothing but its address."""
    meaning, element = node.step.target, node.taught.target and node.taught.target.element
    if not (meaning and element and element.listed and link_address(node)) or meaning.row or names_in(meaning):
        return False
    twins = (one for one in node.taught.tree.look_alikes if one.listed and one.title == element.title)
    return any(one.attributes.get("href") != element.attributes["href"] for one in twins)
