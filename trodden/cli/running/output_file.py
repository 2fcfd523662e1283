"""The file of `--output`."""

from pathlib import Path
from typing import TYPE_CHECKING

from trodden import _wiring
from trodden.cli.console.output import say
from trodden_runner.batch.job_options import JobOptions

if TYPE_CHECKING:
    from trodden_runner.batch.results import BatchResult
    from trodden_runner.result import Result


def check(options: JobOptions, task: str) -> None:
    if options.output:
        with _wiring.open_home() as home:
            options.check_output(home, task)


def write(options: JobOptions, task: str, result: "Result | BatchResult") -> None:
    with _wiring.open_home() as home:
        path = options.write_output(home, task, result)
    if path != Path(options.output):
        say(f"{options.output} was changed during the run, so the result is in {path}.", "yellow")
