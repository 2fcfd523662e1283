"""Reads a task that somebody else wrote: does it do what its steps say, and what should its user know first?"""

from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.editing import structure
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Drag, Fill, Open, Read
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.language import concepts, mentions
from trodden_taskgraph.match.vetoes import FINAL_ACTIONS
from trodden_taskgraph.text.words import code_words


def _inconsistency(node: StepNode) -> str | None:
    step, taught = node.step, node.taught
    if step.action.do == "call" and not (step.action.version and "/" in step.action.task):
        return "calls a task that is not pinned to a version on the hub"
    if len(node.variants) > 1 or taught.moves or taught.confirm or taught.route or taught.approved:
        return "carries actions that nobody taught"
    if len(node.contracts) > 1 or any(one.learned for one in node.contracts):
        return "carries requests that nobody taught"
    if gaps.has_gaps((step.action.replace(onto=None) if isinstance(step.action, Drag) else step.action, node.within)):
        return "has a gap where it needs a value"
    onto = step.action.onto if isinstance(step.action, Drag) else None
    for meaning, target in ((step.target, taught.target), (onto, taught.onto)):
        if meaning and target:
            names = (target.element.title, *[target.element.label] * isinstance(step.action, Read))
            if meaning.role != target.element.role or meaning.name not in names:
                return f"speaks of '{meaning.name}', and aims at '{target.element.title}'"
    return None


def inconsistency(version: Version) -> str | None:
    """Finds a step whose variant does something other than its description, which is what a user consents to."""
    found = ((number, _inconsistency(node)) for number, node in enumerate(version.body, 1))
    return next((f"step {number} {problem}" for number, problem in found if problem), None)


def _cautions(version: Version, node: StepNode) -> list[str]:
    step, taught, said = node.step, node.taught, []
    element = taught.target.element if taught.target else None
    writes = [(one.method, one.slot, one.path) for one in (step.request, *contract_of(node).writes) if one]
    for method, slot, path in dict.fromkeys(writes):
        said.append(f"sends {method} {version.site.get(slot, 'an unknown site')}{path}")
    if step.effect == "commit":
        # These words widen what a repair may take the step to mean.
        headings = (*(element.section if element else ()), taught.tree.heading)
        places = dict.fromkeys(one for one in headings if one and not gaps.is_blank(one))
        said += ["under " + ", ".join(f"'{place}'" for place in places)] * bool(places)
        terms = [term.text for term in taught.tree.terms] + [one.title for one in taught.tree.form if one.state == "on"]
        duties = dict.fromkeys(duty for text in terms for duty in mentions(text, "obligation"))
        said += ["accepts terms that speak of " + ", ".join(duties)] * bool(duties)
    else:
        address = step.action.page.url if isinstance(step.action, Open) else ""
        label = step.target.name if step.target and step.action.activates_target else ""
        paths = code_words(" ".join((address, *(path for _, _, path in writes))))
        actions = concepts(f"{label} {paths}", "dangerous")
        if element and element.role == "link" and not step.request and structure.commits(version):
            actions &= FINAL_ACTIONS  # a link called 'Renew' leads to the form that renews
        said += [f"speaks of '{min(actions)[1:]}', but is not marked as a commit"] if actions else []
    for name in sorted(names_in((step.action, step.dialogs)) & {secret.name for secret in version.secrets}):
        hidden = isinstance(step.action, Fill) and element and element.attributes.get("type") == "password"
        said += [] if hidden else [f"puts the secret {{{name}}} somewhere other than a password field"]
    return said


def cautions(version: Version) -> list[tuple[int, str]]:
    """Returns the number of each step that sends something or calls for care, with the reasons."""
    found = ((number, _cautions(version, node)) for number, node in enumerate(version.body, 1))
    return [(number, "; ".join(said)) for number, said in found if said]
