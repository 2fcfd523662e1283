"""Commits that were held back while they were taught. Their first real run learns what success looks like."""

from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.contract import Contract
from trodden_taskgraph.format.version import Outcome, StepNode, Version


def is_unconfirmed(node: StepNode) -> bool:
    return node.step.effect == "commit" and contract_of(node).held


def unconfirmed_steps(version: Version) -> list[int]:
    """Their numbers."""
    return [number for number, node in enumerate(version.body, 1) if is_unconfirmed(node)]


def how_to_confirm(name: str) -> str:
    return f"Run it once with `trodden run {name}` in a terminal, or on the dashboard, and confirm the site's reply."


def check_confirmed(name: str, version: Version, purpose: str) -> None:
    """Raises unless every commit has been confirmed. `purpose` is a word such as "published"."""
    if steps := unconfirmed_steps(version):
        cause = f"step {steps[0]} was taught without being sent, and nothing shows yet whether it works"
        raise BadInput(f"'{name}' cannot be {purpose} yet: {cause}. {how_to_confirm(name)}")


def confirmed(version: Version, index: int, sent: Contract | None, sign: Outcome) -> Version:
    """The version with what the step has really sent, and what followed it. Words that the user gave are kept."""
    node = version.body[index]
    held = contract_of(node)
    # A person has approved it, so it takes the taught one's place. If they did the step by hand, a later run learns it.
    contract = (sent or held).replace(held=False, learned=False, background=held.background)
    node = node.replace(contracts=(contract,))
    if node.outcome is not None:
        node = node if node.outcome.exact else node.replace(outcome=sign)
    elif index == version.outcome_index and not version.outcome.exact:
        version = version.replace(outcome=sign)
    return version.replace(body=(*version.body[:index], node, *version.body[index + 1 :]))
