"""`trodden search`: one's own tasks, and the hub's."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli.console.output import one_line, print_json, say, show, table
from trodden.cli.sharing import remote
from trodden_taskgraph import extras
from trodden_taskgraph.errors import BadInput, TroddenError

if TYPE_CHECKING:
    from trodden_anonymizer.gate.cleared import Cleared
    from trodden_taskgraph.api.tasks import Search
    from trodden_taskgraph.search.recall import Recalled
    from trodden_taskgraph.store.home import Home

PAGE = 20
OWN = 10


def _command(found: Recalled) -> str:
    """Returns the command that runs a task. It has the query's values only if the task matches it exactly."""
    values = found.values if found.matches else {}
    pairs = (word for name, value in values.items() for word in ("--param", f"{name}={value}"))
    return shlex.join(["trodden", "run", found.task.name, *pairs])


def _as_data(found: Recalled) -> dict[str, Any]:
    return {
        "name": found.task.name,
        "description": found.about.description,
        "goal": found.about.goal,
        "site": found.task.version.site["main"],
        "score": round(found.score, 3),
        "matches": found.matches,
        "values": found.values,
        "command": _command(found),
    }


def _show_own(own: list[Recalled]) -> None:
    say("Your tasks", bold=True)
    rows = [
        (one.task.name, one.task.version.site["main"], (one.about.description or one.about.goal)[:70]) for one in own
    ]
    table(("NAME", "SITE", "DESCRIPTION"), rows)
    for found in (one for one in own if one.matches):
        show(f"\n'{found.task.name}' does just that:\n  {one_line(_command(found))}")
    if not any(one.matches for one in own):
        values = ", ".join(f"{name}={value!r}" for name, value in own[0].values.items())
        nearest = f"\nThe nearest is '{own[0].task.name}'" + f", perhaps with {values}" * bool(values)
        show(f"{nearest}. Check it with `trodden show`, and then:\n  {_command(own[0])}")


def _query(home: Home, text: str, own: list[Recalled]) -> Cleared[Search] | None:
    """Returns what the hub is asked, or None if nothing is left to ask."""
    from trodden_runner.hub.privacy import search_for

    query = search_for(home, text, own)
    if (left := query.value.text) != " ".join(text.split()):
        asked = f"The hub was asked for '{left}'" if left else "The hub was not asked"
        say(f"{asked}, since values stay here. `trodden terms --keep WORD` lets a word through.", "yellow")
    return query if left or not text else None


@click.command()
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option("--owner", metavar="NAME", help="List only this account's tasks on the hub.")
@click.option(
    "--page",
    type=click.IntRange(1, 5_000),
    default=1,
    help=f"The page of the hub's results to show. A page has {PAGE} tasks.",
)
@click.option("--local", is_flag=True, help="Search only your own tasks, and send nothing to the hub.")
@remote.json_option
def search(words: tuple[str, ...], owner: str | None, page: int, local: bool, as_json: bool) -> None:
    """Search your own tasks, and the hub's if TRODDEN_HUB is set.

    Describe what you want done. If the text matches the goal of one of your tasks, Trodden prints the command that runs
    it, with the parameters filled in.
    """
    from trodden_runner.hub.transport import Address
    from trodden_taskgraph.search.recall import recall

    text = " ".join(words).strip()
    hub_only = owner is not None or page > 1
    if local and hub_only:
        raise BadInput("--owner and --page are for the hub's tasks. Leave them out, or leave out --local.")
    if hub_only:
        extras.require("Searching a hub", "sharing")
    asks_hub = hub_only or (not local and Address.configured() is not None)
    if not text and not asks_hub:
        raise BadInput("Say what to search for, as in `trodden search renew a permit`. `trodden list` shows all.")
    with _wiring.open_home() as home:
        fitting = recall(home, text, most=OWN)
        query = _query(home, text, fitting) if asks_hub else None
    own, shared, trouble = [] if hub_only else fitting, None, None
    try:
        if query:
            shared = remote.with_hub(lambda hub: hub.search(query, owner, (page - 1) * PAGE, PAGE))
    except TroddenError as error:
        if not own:
            raise
        say(f"Only your own tasks were searched. {(trouble := str(error))}", "yellow")
    if as_json:
        listed = shared.model_dump(mode="json") if shared else {"items": [], "next": None}
        print_json(listed | {"local": list(map(_as_data, own)), "hub_error": trouble})
    else:
        if own:
            _show_own(own)
        if shared and shared.items:
            say("\n" * bool(own) + "On the hub (`trodden pull NAME` takes one)", bold=True)
            rows = [(one.name, one.condition, str(one.users), one.site, one.description[:70]) for one in shared.items]
            table(("NAME", "HEALTH", "USERS", "SITE", "DESCRIPTION"), rows)
        elif not own:
            say("No task is like that." + " Set TRODDEN_HUB to search a hub too." * (not asks_hub and not local))
    if shared and shared.next is not None:
        say(f"There are more: add --page {page + 1}.")
