"""Commands that pull and manage shared tasks."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli.console.output import one_line, say, show, summary, table, when
from trodden.cli.sharing import remote
from trodden.cli.sharing.search import search
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.hub.client import Hub
    from trodden_runner.hub.pulling import Pull

number_type = click.IntRange(1, 1_000_000)


def describe(pull: Pull) -> None:
    from trodden_taskgraph.contract.describe import describe_background
    from trodden_taskgraph.editing.changes import changes
    from trodden_taskgraph.sharing.inspection import cautions

    version, listing = pull.version, pull.listing
    say(f"{listing.name}, version {pull.link.number} ({listing.condition}, run by {listing.users})", bold=True)
    if listing.description:
        say(f"Its owner says: {one_line(listing.description)}")
    say("\n".join(summary(version, {})))
    commits = [str(number) for number, node in enumerate(version.body, 1) if node.step.effect == "commit"]
    say(
        f"\nIt commits at step {', '.join(commits)}." if commits else "\nNo step is marked as a commit.", "yellow", True
    )
    for number, caution in cautions(version):
        say(f"{number:>3}. {one_line(caution)}", "yellow")
    for write in describe_background(version):
        say(one_line(f"     any step may send {write}"), "yellow")
    if pull.present and pull.is_changed:
        lines = changes(pull.present.version, version) or ["the same steps, on other pages"]
        say("\n".join(["\nAgainst the version that you have:", *(f"  {one_line(line)}" for line in lines)]))


@click.command()
@click.argument("name", metavar="OWNER/NAME")
@click.option(
    "--version",
    "number",
    type=number_type,
    help="Pull this version and pin it. A pinned task does not use other users' repairs.",
)
@click.option("--no-reports", is_flag=True, help="Do not report your runs of this task to the hub.")
@click.option(
    "--site",
    "sites",
    metavar="[NAME=]URL",
    multiple=True,
    help="Your own URL for a site whose address was not published, such as an intranet site.",
)
@remote.yes_option
def pull(name: str, number: int | None, no_reports: bool, sites: tuple[str, ...], yes: bool) -> None:
    """Download a shared task from the hub, with any tasks that it calls.

    Trodden first shows the sites that the task visits, the secrets that it needs and the changes that it makes, and
    asks you to confirm.
    """
    from trodden_runner.hub import pulling
    from trodden_taskgraph.format.site import slot_and_address

    async def work(hub: Hub) -> None:
        with _wiring.open_home() as home:
            found = (await pulling.fetch(home, hub, name, number)).with_sites(dict(map(slot_and_address, sites)))
            if found.is_new:
                describe(found)
                for callee in found.callees:
                    say(f"\nIt calls this task, which is stored as {callee.name}:", "yellow")
                    describe(callee)
                await remote.require_yes("\nTake it, and let it do this whenever you run it?", yes)
            link = replace(found.link, reports=False) if no_reports else found.link
            await pulling.accept(home, hub, replace(found, link=link))
        state = "You have version" if not found.is_new else "Took version"
        then = f"Run it with `trodden run {name}`."
        if missing := " ".join(f"--site {one}=URL" for one in found.open_sites if one not in found.sites):
            then = f"Before you run it, give your own installation's address: `trodden pull {name} {missing}`."
        say(f"{state} {link.number}{', pinned' * link.pinned}. {then}", "yellow" if missing else "green")

    remote.with_hub(work)


@click.command()
@click.argument("name")
@click.option("--reports/--no-reports", default=None, help="Whether to report each run and its repairs to the hub.")
@click.option("--pin/--unpin", "pinned", default=None, help="A pinned task does not use other users' repairs.")
@click.option(
    "--trust-owner/--no-trust-owner",
    "trusts_owner",
    default=None,
    help="Whether to follow repairs that the owner approved, even when Trodden cannot verify them itself.",
)
def sharing(name: str, **asked: bool | None) -> None:
    """Show or change how a published or pulled task exchanges reports and repairs with its hub."""
    from trodden_runner.hub.offers import link_of

    changes: dict[str, Any] = {key: value for key, value in asked.items() if value is not None}
    with _wiring.open_home() as home:
        task = home.tasks.get(name)
        if (link := home.links.get(task.id)) is None:
            raise BadInput(f"'{name}' is private: nothing of it goes to a hub. `trodden publish {name}` shares it.")
        if changes.get("reports") and not link.can_report:
            raise BadInput("Runs of a task that is private, or was published for another --site, report nothing.")
        home.links.set(task.id, link := replace(link, **changes))
        if not link.reports:
            home.outbox.discard(task.id)
        edited = link_of(home, task) is None
    show(f"{link.name}, version {link.number}, on {link.hub}", bold=True)
    reports = link.reports and link.can_report
    for label, on in (("Reports", reports), ("Pinned", link.pinned), ("Owner trusted", link.trusts_owner)):
        show(f"{label}: {'yes' if on else 'no'}")
    if edited:
        say("It has been edited since, so it takes and reports nothing. Publish or pull it again.", "yellow")


@click.command()
def sync() -> None:
    """Send waiting run reports to the hub, and download the latest confirmed repairs.

    It also tells you when a task has a newer version.
    """
    from trodden_runner.hub import delivery, offers
    from trodden_runner.hub.sharing import reports_are_on
    from trodden_runner.hub.transport import Refused

    async def work(hub: Hub) -> None:
        with _wiring.open_home() as home:
            sent = await delivery.deliver(home, hub) if reports_are_on() else 0
            say(f"Reports: {sent} sent, {home.outbox.count()} waiting.")
            for task in map(home.tasks.get, home.links.task_names()):
                if (link := offers.link_of(home, task)) and link.hub == hub.address.url and not link.pinned:
                    try:
                        count = await offers.take_promoted(home, hub, task, link)
                        head = (await hub.listing(link.name)).head
                        is_callee = "/" in task.name and task.name != link.name  # its caller decides its version
                        news = f" Version {head} is out: pull it." if head > link.number and not is_callee else ""
                        say(f"{task.name}: {count} promoted.{news}")
                    except Refused as refusal:
                        say(f"{task.name}: {refusal}", "yellow")

    remote.with_hub(work)


@click.command()
@click.argument("name", metavar="OWNER/NAME")
@click.option("--as", "new", metavar="NAME", help="The name of the copy.")
def fork(name: str, new: str | None) -> None:
    """Copy a shared task to your own account on the hub.

    You can publish new versions of the copy and review its repairs.
    """
    copy = remote.with_hub(lambda hub: hub.fork(name, new))
    say(f"Forked. Take it with `trodden pull {copy.name}`.", "green")
    show(copy.name)


@click.command()
@click.argument("name")
def versions(name: str) -> None:
    """List the versions of a shared task."""
    entries = remote.with_hub(lambda hub: hub.versions(remote.shared_name(name)))
    rows = [
        (str(one.number), when(one.created_at), (one.id or "erased")[:8], one.team or one.visibility) for one in entries
    ]
    table(("VERSION", "PUBLISHED", "ID", "FOR"), rows)


@click.command()
@click.argument("name")
@click.argument("number", metavar="[VERSION]", type=number_type, required=False)
@remote.yes_option
def erase(name: str, number: int | None, yes: bool) -> None:
    """Permanently erase a task that you published, or one version of it, from the hub and from its forks.

    Without VERSION, all versions are erased. Your local copy is kept, and so are the copies that others have pulled.
    """
    shared = remote.shared_name(name)
    what = f"{'every version' if number is None else f'version {number}'} of {shared}"

    async def work(hub: Hub) -> None:
        await remote.require_yes(f"Erase {what} from the hub, and from its forks? This cannot be undone.", yes)
        await hub.erase(shared, number)
        with _wiring.open_home() as home:
            for task in map(home.tasks.get, home.links.task_names()):
                link = home.links.get(task.id)
                if link and (link.hub, link.name) == (hub.address.url, shared) and number in (None, link.number):
                    # The publishing options stay, so that publishing again keeps the same audience.
                    home.links.set(task.id, replace(link, scope=""))
                    home.outbox.discard(task.id)

    remote.with_hub(work)
    say(f"Erased {what}. Those who pulled it still have their copies.", "green")


@click.command()
@click.argument("name", metavar="OWNER/NAME")
@click.argument("kind", metavar="KIND", type=click.Choice(["personal-data", "harmful", "spam", "abandoned", "other"]))
@click.argument("remark", default="")
def flag(name: str, kind: Any, remark: str) -> None:
    """Report a problem with a shared task to the hub's operator.

    KIND is personal-data, harmful, spam, abandoned or other.
    """
    from trodden_anonymizer.gate.clear import clear_flag
    from trodden_runner.hub.privacy import known_to
    from trodden_taskgraph.api.tasks import Flag

    with _wiring.open_home() as home:
        cleared = clear_flag(Flag.model_construct(kind=kind, remark=remark), known_to(home, {}))
    remote.with_hub(lambda hub: hub.flag(name, cleared))
    say("The operator has been told" + (f": {cleared.value.remark}" if remark else "."), "green")


COMMANDS = (search, pull, sharing, sync, fork, versions, erase, flag)
