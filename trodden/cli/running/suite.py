"""`trodden test`."""

from __future__ import annotations

import asyncio
import re
import shlex
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trodden.cli import options
from trodden.cli.console.output import one_line, say
from trodden.cli.running import run_options
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.suite.running import Options, Verdict

COLOURS = {"passed": "green", "repaired": "yellow", "failed": "red", "error": "red"}
FILE = click.Path(path_type=Path, dir_okay=False)


def _shard(_: click.Context, __: click.Parameter, text: str) -> tuple[int, int]:
    given = re.fullmatch(r"\s*(\d{1,5})\s*/\s*(\d{1,5})\s*", text)
    if not given or not 1 <= int(given[1]) <= int(given[2]):
        raise click.BadParameter("write it like 2/4, for the second of four.")
    return int(given[1]), int(given[2])


def _check_names(paths: list[Path], given: Options) -> None:
    """Refuses a parameter or site that no test has: it is probably a typo, and would be ignored silently."""
    from trodden_runner.suite.files import load

    params, slots = set(given.params), set(given.sites) - {"main"}
    for path in paths if params or slots else ():
        with suppress(BadInput):
            version = load(path).version
            params, slots = params - {one.name for one in version.parameters}, slots - version.site.keys()
    if params or slots:
        raise BadInput(f"No test has a {'parameter' if params else 'site'} '{min(params or slots)}'. Check its name.")


async def _run_all(paths: list[Path], given: Options, verdicts: list[Verdict]) -> None:
    from trodden_runner.suite.running import Suite

    waiting = iter(paths)

    async def work(suite: Suite) -> None:
        for path in waiting:
            verdicts.append(verdict := await suite.run(path))
            say(f"{verdict.status:<9}", COLOURS[verdict.status], end="")
            say(one_line(f"{path} ({verdict.seconds:.1f} s)"))
            for line in verdict.details:
                say(f"{'':9}{line}")

    async with Suite.open(given) as suite:
        workers = [asyncio.ensure_future(work(suite)) for _ in range(given.jobs)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)


@click.command("test")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@run_options.site_option
@options.param("A value for each test that has that parameter.")
@options.storage_state
@click.option("--jobs", "-j", type=click.IntRange(1, limits.PARALLEL), default=1, help="How many at a time.")
@click.option("--shard", metavar="N/OF", default="1/1", callback=_shard, help="Run only that part of them.")
@click.option("--strict", is_flag=True, help="Fail a test that needs a repair.")
@click.option("--junit", type=FILE, metavar="FILE", help="Write the results as JUnit XML.")
@click.option("--patch", type=FILE, metavar="FILE", help="Where repairs go. [default: RESULTS/repairs.patch]")
@click.option("--trace", is_flag=True, help="Keep a Playwright trace of each test, without its secrets and cookies.")
@click.option(
    "--results",
    type=click.Path(path_type=Path, file_okay=False),
    default="trodden-results",
    show_default=True,
    metavar="FOLDER",
    help="For screenshots, traces and the patch.",
)
@click.option("--headed", is_flag=True, help="Show the browser windows.")
def test(paths: tuple[Path, ...], shard: tuple[int, int], junit: Path | None, patch: Path | None, **given: Any) -> int:
    """Run the *.trodden.json files in these folders as tests. Repairs come out as a patch, and no file is changed."""
    from trodden_runner.suite import files, patching
    from trodden_runner.suite import junit as junit_xml
    from trodden_runner.suite.running import Options
    from trodden_taskgraph.format.site import web_address

    chosen, settings, verdicts = files.collect(paths or [Path()], shard), Options(**given), list["Verdict"]()
    for url in settings.sites.values():
        web_address(url)
    _check_names(files.collect(paths or [Path()]), settings)
    patch = patch or settings.results / ("repairs.patch" if shard[1] == 1 else f"repairs-{shard[0]}.patch")
    for folder in (one.parent for one in (junit, patch) if one):
        if taken := next((one for one in (folder, *folder.parents) if one.is_file()), None):
            raise BadInput(f"{taken} is a file, so results cannot be written into it. Name another folder.")
    patching.check_path(patch)
    began, clock = datetime.now().astimezone(), time.monotonic()
    try:
        asyncio.run(_run_all(chosen, settings, verdicts))
    finally:
        order = {path: place for place, path in enumerate(chosen)}
        verdicts.sort(key=lambda one: order[one.path])
        patched = patching.write(patch, (one.patch for one in verdicts))
    if junit:
        junit_xml.write(junit, verdicts, began, time.monotonic() - clock)
    counted, ok = Counter[str](one.status for one in verdicts), all(one.ok for one in verdicts)
    words = {word: word for word in COLOURS} | {"error": "could not be run"}
    counts = ", ".join(f"{counted[status]} {word}" for status, word in words.items() if counted[status])
    took = f"{counts}, in {time.monotonic() - clock:.0f} s." if counts else "No test is in this shard."
    say(f"\n{took}", "green" if ok else "red")
    if patched:
        say(f"Review the repairs, and take them with `git apply {shlex.quote(str(patch))}`.", "yellow")
    return 0 if ok else 1
