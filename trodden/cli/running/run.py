"""`trodden run`."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import print_files, print_json, progress, say, show
from trodden.cli.console.terminal import Terminal
from trodden.cli.running import output_file, run_options
from trodden.cli.running.batch import run_rows
from trodden.cli.running.check import check_rows
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.result import Failure, HeldRequest, Result
from trodden_taskgraph.text import dates

if TYPE_CHECKING:
    from trodden_runner.batch.results import BatchResult
    from trodden_runner.ports import Person, Progress

INTERRUPTED = 130
WIDEST_NAME, WIDEST_VALUE = 32, 100
EXIT = {"done": 0, "failed": 1, "needs-person": 3}


def print_outputs(result: "Result | BatchResult") -> None:
    parts = [("", result)] if isinstance(result, Result) else [(f"row {one.row}, ", one) for one in result.rows]
    for prefix, part in parts:
        for output, value in part.outputs.items():
            show(f"{prefix}{output}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}")


def report(result: Result, dry_run: bool = False) -> None:
    if result.usage:
        say(f"Spent on repair: {result.usage}")
    for output, read in result.lists.items():
        if not (read.complete or result.error):
            say(f"{{{output}}} has {read}. To read them all: `trodden edit {result.task} --every-page STEP`.", "yellow")
    if result.error:
        say(f"\n{result.error.message}", "red")
        if result.error.screenshot:
            say(f"Screenshot: {result.error.screenshot}")
    elif dry_run:
        if result.would_send:
            _print_request(result.would_send)
        say("Dry run passed as far as it could go: nothing was committed, and nothing was stored.", "green")
    elif count := len(result.repairs):
        say(f"Done, with {count} repair{'s' * (count > 1)}; now at version {result.version}.", "green")
    else:
        say("Done.", "green")


def _print_request(request: HeldRequest) -> None:
    say(f"\nStep {request.step} would send {request.method} {request.path} {request.call}".rstrip())
    width = min(max(map(len, request.fields), default=0), WIDEST_NAME)
    for name, value in request.fields.items():
        text = " ".join((value if isinstance(value, str) else ", ".join(value)).split())
        say(f"  {name:{width}}  {text[:WIDEST_VALUE]}{'…' * (len(text) > WIDEST_VALUE)}".rstrip())


def _day(_: click.Context, __: click.Parameter, text: str | None) -> date:
    period = dates.asked_for(text or "today", date.today())
    if not period or period.start != period.end or not 1900 <= period.start.year <= 2200:
        raise click.BadParameter("give one day, such as 2026-11-03.")
    return period.start


@click.command()
@click.argument("name")
@options.param("A value for this run. Secrets are better given as TRODDEN_SECRET_NAME.")
@click.option("--today", metavar="DATE", callback=_day, help="The day that relative dates count from.")
@run_options.order_options
@run_options.row_answers
@click.option("--check", is_flag=True, help="Show how the file of --rows is understood, and run nothing.")
@click.option("--dry-run", is_flag=True, help="Go up to the first commit, and print what it would send.")
@click.option("--headed", is_flag=True, help="Show the browser window.")
@click.option("--again", is_flag=True, help="Send the commit although an earlier run with these values did not finish.")
@click.option("--resume", is_flag=True, help="Go on after the last commit of an earlier run with these values.")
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
def run(wait: timedelta | None, no_model: bool, as_json: bool, verbose: bool, **request: Any) -> int:
    """Run a task, repairing it if the site has changed."""
    orders = run_options.take(request).on(request["today"])
    if request.pop("check"):
        return check_rows(orders, as_json, **request)
    answers = {name: request.pop(name) for name in ("settled", "send", "skip")}
    output_file.check(orders, request["name"])
    if orders.rows and (request["video"] or request["ask"] != "never"):
        raise click.UsageError("--video and --ask are for one run, and do not go with --rows.")
    with _person(request["name"], wait) as person:
        request |= (
            orders.request() | {"person": person, "exposed": _warn_exposed} | ({"model": None} if no_model else {})
        )
        result, interrupted = run_rows(orders, answers, **request) if orders.rows else _once(orders, verbose, **request)
    if as_json:
        print_json(result.as_dict())
    elif not orders.output:
        print_outputs(result)
    return INTERRUPTED if interrupted else EXIT[result.status]


def _once(orders: JobOptions, verbose: bool, headed: bool, **request: Any) -> tuple[Result, bool]:
    in_doubt: list[int] = []

    def events(event: "Progress") -> None:
        in_doubt.extend([event.step] * (event.state == "in-doubt"))
        progress(event, verbose)

    try:
        result = asyncio.run(_wiring.run(None, headed, orders.cdp, **request, events=events))
    except KeyboardInterrupt:
        if not in_doubt:
            raise
        remedy = f"Check the site before you run this again, and see `trodden settle {request['name']}`."
        message = f"Interrupted after step {in_doubt[0]} may have been sent. {remedy}"
        result = Result("failed", request["name"], None, error=Failure("interrupted", message, in_doubt[0]))
    result = orders.fit_for_output(result)
    if orders.output and result.ok:
        output_file.write(orders, request["name"], result)
    print_files(result.downloads)
    report(result, request["dry_run"])
    return result, bool(in_doubt)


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
