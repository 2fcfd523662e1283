"""`trodden run`."""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.output import print_json, progress, say, show
from trodden.cli.terminal import Terminal
from trodden_runner.replay.result import Failure, Result

if TYPE_CHECKING:
    from trodden_runner.ports import Person, Progress

INTERRUPTED = 130
EXIT = {"done": 0, "failed": 1, "needs-person": 3}


def _sites(given: tuple[str, ...]) -> dict[str, str]:
    slotted = (re.fullmatch(r"(?:(\w+)=)?(.*)", text, re.S) for text in given)
    return {match[1] or "main": match[2] for match in slotted if match}


def print_outputs(result: Result) -> None:
    for output, value in result.outputs.items():
        show(f"{output}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}")


def report(result: Result, dry_run: bool = False) -> None:
    if result.usage:
        say(f"Spent on repair: {result.usage}")
    if result.error:
        say(f"\n{result.error.message}", "red")
        if result.error.screenshot:
            say(f"Screenshot: {result.error.screenshot}")
    elif dry_run:
        say("Dry run passed: nothing was committed, and nothing was stored.", "green")
    elif count := len(result.repairs):
        say(f"Done, with {count} repair{'s' * (count > 1)}; now at version {result.version}.", "green")
    else:
        say("Done.", "green")


@click.command()
@click.argument("name")
@options.param("A value for this run. Secrets are better given as TRODDEN_SECRET_NAME.")
@click.option("--site", "sites", metavar="[SLOT=]URL", multiple=True, help="Run on another installation of the site.")
@options.profile("Keep the log-in in this profile, instead of the task's own; '' for none.")
@click.option("--dry-run", is_flag=True, help="Go up to the first commit, check it, and stop. Writes are blocked.")
@click.option("--headed", is_flag=True, help="Show the browser window.")
@click.option("--again", is_flag=True, help="Send the commit although an earlier run's result is unknown.")
@click.option(
    "--downloads", type=click.Path(file_okay=False, path_type=Path), default=".", help="Where to save downloads."
)
@click.option(
    "--video", type=click.Path(path_type=Path), metavar="FILE", help="Film the run as an MP4, secrets hidden."
)
@click.option("--screenshots", is_flag=True, help="Keep a picture of each step, for the run's page in `trodden ui`.")
@click.option(
    "--wait",
    metavar="TIME",
    callback=options.duration,
    help="Put questions to `trodden ui`, and wait this long for each.",
)
@options.ask("never", "Which steps to approve first, besides those that the rules stop. [default: never]")
@click.option("--no-model", is_flag=True, help="Ask no language model, though TRODDEN_MODEL names one.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@click.option("--verbose", "-v", is_flag=True, help="Say how each page compared with the taught one.")
def run(
    name: str,
    params: dict[str, str],
    sites: tuple[str, ...],
    profile: str | None,
    dry_run: bool,
    headed: bool,
    again: bool,
    downloads: Path,
    video: Path | None,
    screenshots: bool,
    wait: timedelta | None,
    ask: str,
    no_model: bool,
    as_json: bool,
    verbose: bool,
) -> int:
    """Run a task, repairing it if the site has changed."""
    request = {
        "name": name,
        "params": params,
        "sites": _sites(sites),
        "profile": profile,
        "dry_run": dry_run,
        "again": again,
        "downloads": downloads,
        "video": video,
        "screenshots": screenshots,
        "ask": ask,
        **({"model": None} if no_model else {}),
    }
    in_doubt: list[int] = []

    def events(event: "Progress") -> None:
        in_doubt.extend([event.step] * (event.state == "in-doubt"))
        progress(event, verbose)

    try:
        with _person(name, wait) as person:
            result = asyncio.run(
                _wiring.run(None, headed, **request, person=person, events=events, exposed=_warn_exposed)
            )
    except KeyboardInterrupt:
        if not in_doubt:
            raise
        message = f"Interrupted after step {in_doubt[0]} may have been sent. Check the site before you run this again."
        result = Result("failed", name, None, error=Failure("interrupted", message, in_doubt[0]))
    report(result, dry_run)
    if as_json:
        print_json(result.as_dict())
    else:
        print_outputs(result)
    return INTERRUPTED if in_doubt else EXIT[result.status]


@contextmanager
def _person(name: str, wait: timedelta | None) -> Iterator["Person"]:
    if wait is None:
        yield Terminal()
        return
    from trodden_runner.mailbox import Mailbox

    with _wiring.open_home() as home:
        yield Mailbox(
            home, name, wait.total_seconds(), lambda: say("Waiting for your answer in `trodden ui`.", "yellow")
        )


def _warn_exposed(name: str) -> None:
    say(
        f"Warning: other programs and your shell's history can see --param {name}. "
        f"Set TRODDEN_SECRET_{name.upper()} instead.",
        "yellow",
    )
