"""`trodden run --rows`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from trodden import _wiring
from trodden.cli.console.output import print_files, say
from trodden.cli.running import output_file

if TYPE_CHECKING:
    from trodden_runner.batch.job_options import JobOptions
    from trodden_runner.batch.results import BatchResult, RowResult
    from trodden_runner.batch.running import Batch


def _line(row: RowResult) -> None:
    from trodden_runner.batch.results import WORDS

    if row.status != "done-before":
        say(f"Row {row.row}: {WORDS[row.status]}", "green" if row.ok else "red")
    for repair in row.repairs:
        say(f"    Repaired step {repair.step}: {repair.summary}", "yellow")
    # One remedy for all the held rows follows the tally.
    for line in row.error.message.splitlines()[: -1 if row.status == "held" else None] if row.error else ():
        say(f"    {line}")
    print_files(row.downloads)


@contextmanager
def _row_reporter(rows: int) -> Iterator[Callable[[RowResult], None]]:
    """Yields a function that reports each row. In a terminal, uneventful rows only advance a progress bar."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    bar = Progress("Rows", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), console=console, transient=True)
    counter = bar.add_task("", total=rows)

    def tell(row: RowResult) -> None:
        bar.advance(counter)
        if not console.is_terminal or row.error or row.repairs or row.downloads:
            bar.stop() if bar.live.is_started else None
            _line(row)
        # The bar starts only after the first row has run, since that row may prompt the user.
        if console.is_terminal and (row.status == "done" or (row.error and row.error.step)):
            bar.start()

    try:
        yield tell
    finally:
        bar.stop() if bar.live.is_started else None


async def _run(batch: Batch, orders: JobOptions, headed: bool) -> None:
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.browser.pool import Browsers
    from trodden_runner.replay.asking import WindowWanted

    try:
        async with Browsers(orders.parallel, partial(Chromium, headed, cdp=orders.cdp)) as browsers:
            with _row_reporter(len(batch.rows)) as tell:
                await batch.run(browsers, tell)
    except WindowWanted:
        await _run(batch, orders, headed=True)


def run_rows(
    orders: JobOptions, answers: Mapping[str, tuple[int, ...]], headed: bool, **request: Any
) -> tuple[BatchResult, bool]:
    """Runs a batch, and returns its result and whether it was interrupted."""
    from trodden_runner.batch import holds
    from trodden_runner.batch.running import Batch
    from trodden_runner.runs.request import Request

    interrupted = False
    with _wiring.open_home() as home:
        batch = Batch(home, Request(**request), orders.plan(**answers), bool(orders.cdp))
        try:
            asyncio.run(_run(batch, orders, headed))
        except KeyboardInterrupt:
            interrupted = True
        result = batch.result
    if orders.output:
        output_file.write(orders, request["name"], result)
    if result.error:
        say(result.error.message, "red")
    colour = "green" if result.status == "done" else "red"
    say(f"{'Dry run, nothing was committed. ' * request['dry_run']}Rows: {result.tally}.", colour)
    if held := [one.row for one in result.rows if one.status == "held"]:
        say(holds.remedy(held), "yellow")
    elif result.status != "done" and not request["dry_run"]:
        say("The same command goes on with the rows that were not sent.")
    elif all(one.status == "done-before" for one in result.rows):
        say("To send the same rows anew, give them a label, such as --batch december.")
    return result, interrupted
