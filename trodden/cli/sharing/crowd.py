"""Commands that show a shared task's health and audit trail, and let its owner review repairs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli.console.output import one_line, print_json, say, show, table, when
from trodden.cli.sharing import remote

if TYPE_CHECKING:
    from trodden_runner.hub.client import Hub
    from trodden_taskgraph.api.crowd import Offer
    from trodden_taskgraph.format.version import Version


@click.command()
@click.argument("name")
@remote.json_option
def health(name: str, as_json: bool) -> None:
    """Show how well each step of a shared task works for its users.

    The numbers count trusted accounts, and only the latest run of each.
    """
    shared = remote.shared_name(name)
    found = remote.with_hub(lambda hub: hub.health(shared))
    if as_json:
        return print_json(found.model_dump(mode="json"))
    show(f"{shared}, version {found.version}: {found.condition}", bold=True)
    rows = [
        (one.step, one.condition, one.followed, one.adapted, one.stopped, when(one.last_seen), one.text)
        for one in found.steps
    ]
    return table(("STEP", "HEALTH", "AS TAUGHT", "REPAIRED", "STOPPED", "LAST SEEN", ""), rows)


def _print_offer(offer: Offer, version: Version) -> None:
    """Prints a repair. Its description is computed here, since the hub's summary is not trusted."""
    from trodden_taskgraph.editing.changes import describe_variant
    from trodden_taskgraph.format.describe import describe_marked

    node = version.body[offer.step - 1]
    proof = f"{offer.confirmations} confirmed, {offer.failures} failed" + ", by checks only" * offer.validation_only
    approval = f", approved by {offer.approved_by}" * bool(offer.approved_by)
    show(f"{offer.id[:8]}  {offer.status}  from {offer.proposed_by}; {proof}{approval}", bold=True)
    if offer.only_for:
        show(one_line(f"  On offer only to the {offer.only_for}. Approving it shows it to all who can see the task."))
    show(one_line(f"  Step {offer.step}: {describe_marked(node.step)}"))
    show(one_line(f"  {describe_variant(node.taught, offer.variant)}"))
    for target in filter(None, (*(move.target for move in offer.variant.moves), offer.variant.target)):
        element = target.element
        if address := element.attributes.get("href") or (element.sends if element.submits else ""):
            show(one_line(f"    '{element.title}' goes to {address}"))


def _share_words(name: str, yes: bool) -> None:
    from trodden_runner.hub import reviewing
    from trodden_taskgraph.editing.changes import describe_variant

    with _wiring.open_home() as home:
        review = reviewing.waiting(home, task := home.tasks.get(name))
        if review.private:
            say(f"{len(review.private)} of the texts hold a value of yours or personal data, and stay here.", "yellow")
        if review.repairs is None:
            return say("No repair has words that could be shared.")
        for one in review.repairs.value.repairs:
            say(one_line(f"Step {one.step}: {describe_variant(task.version.body[one.step - 1].taught, one.variant)}"))
        say("\nThese texts would leave, beside the words of the published task:", bold=True)
        say("\n".join(f"  {one_line(text)}" for text in review.texts))

        async def work(hub: Hub) -> None:
            await remote.require_yes(f"\nSend them to {review.link.hub}, for all who can see {review.link.name}?", yes)
            await reviewing.share(home, hub, task, review)

        remote.with_hub(work)
    return say("The hub has them.", "green")


@click.command()
@click.argument("name")
@click.option(
    "--approve",
    metavar="ID",
    help="Approve a repair, so that other users' runs try it first. Only the task's owner can do this.",
)
@click.option(
    "--reject",
    metavar="ID",
    help="Reject a repair, so that the hub stops offering it. Only the task's owner can do this.",
)
@click.option("--all", "everything", is_flag=True, help="Also list the repairs that were rejected or withdrawn.")
@click.option(
    "--share",
    is_flag=True,
    help="Review the labels that were left out when your own repairs were sent, and send them to the hub.",
)
@remote.yes_option
@remote.json_option
def repairs(
    name: str, approve: str | None, reject: str | None, everything: bool, share: bool, yes: bool, as_json: bool
) -> None:
    """List or review the repairs that users have proposed for a shared task."""
    if share:
        if approve or reject or everything or as_json:
            raise click.UsageError("--share goes with no other option but --yes.")
        return _share_words(name, yes)
    shared = remote.shared_name(name)

    async def work(hub: Hub) -> tuple[list[Offer], Version]:
        head = (await hub.listing(shared)).head
        offers = await hub.offers(shared, head, ["promoted", "candidate", "withdrawn"])
        for verdict, start in (("approve", approve), ("reject", reject)):
            if start is not None:
                await hub.review(shared, remote.by_id(offers, start, f"trodden repairs {name} --all"), verdict)
                say(f"Repair {start} is {'approved' if verdict == 'approve' else 'rejected'}.", "green")
                offers = await hub.offers(shared, head, ["promoted", "candidate", "withdrawn"])
        return offers, (await hub.version(shared, head)).version

    offers, version = remote.with_hub(work)
    everything = everything or reject is not None
    offers = [one for one in offers if one.step <= len(version.body) and (everything or one.status != "withdrawn")]
    if as_json:
        return print_json({"items": [one.data() for one in offers]})
    for offer in sorted(offers, key=lambda one: one.status != "candidate"):
        _print_offer(offer, version)
    return None if offers else say("There are no repairs.")


@click.command()
@click.argument("name")
def audit(name: str) -> None:
    """Show the audit trail of a task that you own on the hub.

    It says who published each version, and who proposed, confirmed or reviewed each repair.
    """
    events = remote.with_hub(lambda hub: hub.events(remote.shared_name(name)))
    table(("WHEN", "WHO", "WHAT", ""), [(when(one.at), one.actor, one.what, one.detail) for one in events])


COMMANDS = (health, repairs, audit)
