"""`trodden settle`."""

from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli.console.output import one_line, print_json, say, show, when
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_taskgraph.store.history.commits import Chain


def _summary(chain: "Chain") -> dict[str, object]:
    commit = chain.in_doubt or chain.commits[-1]
    return {
        "task": chain.name,
        "run": chain.short_id,
        "status": "running" if chain.running else chain.status,
        "at": commit.at.isoformat(),
        "step": commit.step or None,
        "what": commit.what,
        "values": (commit.checkpoint or {}).get("values", {}),
    }


def _list(chains: list["Chain"]) -> None:
    for chain in chains:
        commit = chain.in_doubt or chain.commits[-1]
        status = "running" if chain.running else chain.status
        what = f"step {commit.step}: {commit.what}".rstrip(": ") if commit.step else f"a teaching: {commit.what}"
        show(one_line(f"{chain.name}  {chain.short_id}  {when(commit.at)}  {status}  {what}"))
        if values := (commit.checkpoint or {}).get("values"):
            show(one_line("    " + ", ".join(f"{name}={value[:60]}" for name, value in values.items())))
    if chains:
        say("Check the site, then: `trodden settle TASK RUN --made`, `--not-made` or `--finished`.")
    else:
        say("Nothing is in doubt.")


@click.command()
@click.argument("name", required=False)
@click.argument("run", required=False)
@click.option("--made", is_flag=True, help="The site has made the commit.")
@click.option("--not-made", is_flag=True, help="It has not, so the commit may be sent again.")
@click.option("--finished", is_flag=True, help="It was made, and the rest of the run is done or not needed.")
@click.option("--url", metavar="URL", help="With --made: the page that the commit led to, for `run --resume`.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def settle(name: str | None, run: str | None, url: str | None, as_json: bool, **given: bool) -> None:
    """List the commits that are in doubt, or say what became of one."""
    from trodden_runner.runs import settling

    verdicts = [one for one in settling.VERDICTS if given[one.replace("-", "_")]]
    if len(verdicts) > 1 or (verdicts and not name) or (url and verdicts != ["made"]):
        raise click.UsageError("Give a task and one of --made, --not-made and --finished. --url goes with --made.")
    with _wiring.open_home() as home:
        chains = home.journal.unfinished(name)
        if name and not chains:
            home.tasks.get(name)  # a misspelt name must not look like an all-clear
        chains = [one for one in chains if run in (None, one.short_id, one.id)]
        if not verdicts:
            print_json({"runs": list(map(_summary, chains))}) if as_json else _list(chains)
            return
        if len(chains) != 1:
            problem = f"has {len(chains)} runs in doubt, so name one" if chains else "has no such run in doubt"
            raise BadInput(f"'{name}' {problem}. `trodden settle {name}` lists them.")
        chain = settling.settle(home, chains[0].id, verdicts[0], url or "")
    print_json({"status": chain.status}) if as_json else say(settling.consequence(chain), "green")
