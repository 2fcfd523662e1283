"""`trodden run --rows`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from trodden import _wiring
from trodden.cli.console.output import print_files, say
from trodden.cli.running import output_file

if TYPE_CHECKING:
    from trodden_runner.batch.job_options import JobOptions
    from trodden_runner.batch.results import BatchResult, RowResult
    from trodden_runner.batch.running import Batch

ROWS_BETWEEN_REPORTS = 10  # of the time left, in a log


def _line(row: RowResult) -> None:
    from trodden_runner.batch.results import WORDS

    if row.status not in ("done-before", "skipped"):
        word = "may have been saved" if row.status == "unknown" else WORDS[row.status]
        say(f"Row {row.row}: {word}", "green" if row.ok else "red")
    for repair in row.repairs:
        say(f"    Repaired step {repair.step}: {repair.summary}", "yellow")
    # One remedy for all the held rows follows the tally.
    for line in row.error.message.splitlines()[: -1 if row.status == "held" else None] if row.error else ():
        say(f"    {line}")
    print_files(row.downloads)


@contextmanager
def _row_reporter(batch: Batch) -> Iterator[Callable[[RowResult], None]]:
    """Yields a function that reports each row. In a terminal, uneventful rows only advance a progress bar."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True)
    bar = Progress(BarColumn(), "{task.description}", console=console, transient=True)
    counter = bar.add_task("")

    def tell(row: RowResult) -> None:
        pace = batch.pace
        bar.update(counter, description=str(pace), completed=pace.ended, total=pace.total)
        if not console.is_terminal or row.error or row.repairs or row.downloads:
            bar.stop() if bar.live.is_started else None
            _line(row)
        if not console.is_terminal and pace.seconds_left and pace.ended % ROWS_BETWEEN_REPORTS == 0:
            say(f"{pace}.")
        # The bar starts only after the first row has run, since that row may prompt the user.
        if console.is_terminal and (row.status == "done" or (row.error and row.error.step)):
            bar.start()

    try:
        yield tell
    finally:
        bar.stop() if bar.live.is_started else None


async def _run(read: Callable[[], Batch], orders: JobOptions, headed: bool) -> None:
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.browser.pool import Browsers

    async with Browsers(orders.parallel, partial(Chromium, headed, cdp=orders.cdp)) as browsers:
        if not (headed or orders.cdp):  # a browser that nobody sees can start while the rest loads
            await browsers.start_one()
        await asyncio.to_thread(import_module, "trodden_runner.batch.running")
        from trodden_runner.replay.asking import WindowWanted

        batch = read()
        with suppress(WindowWanted), _row_reporter(batch) as tell:
            await batch.run(browsers, tell)
            return
    await _run(read, orders, headed=True)


def run_rows(
    orders: JobOptions, answers: Mapping[str, tuple[int, ...]], headed: bool, **request: Any
) -> tuple[BatchResult, bool]:
    """Runs a batch, and returns its result and whether it was interrupted."""
    interrupted, batch = False, None

    def read() -> Batch:
        from trodden_runner.batch.running import Batch
        from trodden_runner.runs.request import Request

        nonlocal batch
        if batch is None:
            home = closing.enter_context(_wiring.open_home())
            batch = Batch(home, Request(**request), orders.plan(**answers), bool(orders.cdp))
        return batch

    with ExitStack() as closing:
        try:
            asyncio.run(_run(read, orders, headed))
        except KeyboardInterrupt:
            if batch is None:
                raise
            interrupted = True
        result = read().result
    if orders.output:
        output_file.write(orders, request["name"], result)
    if result.error:
        say(result.error.message, "red")
    colour = "green" if result.status == "done" else "red"
    say(f"{'Dry run, nothing was committed. ' * request['dry_run']}Rows: {result.tally}.", colour)
    from trodden_runner.batch import held_rows

    if skipped := held_rows.ranges(one.row for one in result.rows if one.status == "skipped"):
        say(f"Skipping does not change the site. To send what was skipped after all, add --send {skipped}.")
    if held := [one.row for one in result.rows if one.status == "held"]:
        say(held_rows.remedy(held), "yellow")
    elif result.status != "done" and not request["dry_run"]:
        say("The same command goes on with the rows that were not sent.")
    elif all(one.status == "done-before" for one in result.rows):
        say("To send the same rows anew, give them a label, such as --batch december.")
    return result, interrupted
