"""The options that `run` and `schedule add` share."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from trodden.cli import options
from trodden_runner.batch.job_options import JobOptions
from trodden_taskgraph import limits

OF_ROWS = ("columns", "sheet", "encoding", "dates", "decimal", "batch", "parallel")


def _sites(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from trodden_taskgraph.format.site import slot_and_address

    return dict(map(slot_and_address, given))


def _columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Splits each HEADER=NAME at its last equals sign, since a header may contain one and a name cannot."""
    pairs = [one.rpartition("=") for one in given]
    if not all(header for header, _, _ in pairs):
        raise click.BadParameter("write it as HEADER=NAME.")
    return {header: name.strip() for header, _, name in pairs}


site_option = click.option(
    "--site",
    "sites",
    metavar="[SLOT=]URL",
    multiple=True,
    callback=_sites,
    help="Run on another installation of the site.",
)
_OPTIONS = (
    site_option,
    options.profile("Keep the log-in in this profile, instead of the task's own; '' for none."),
    click.option("--cdp", metavar="PORT|URL", help="Work in a new tab of your own running Chrome."),
    click.option("--any-text", is_flag=True, help="Its records show other people's words; take none for new terms."),
    click.option("--downloads", type=click.Path(file_okay=False), help="Where to save downloads. [default: .]"),
    click.option("--save-as", metavar="TEMPLATE", help="Their names, such as '{task}/{month} {file}'."),
    click.option(
        "--output", "-o", metavar="FILE", help="Write what was read, or each row's result: .csv, .json, .jsonl."
    ),
    click.option("--rows", metavar="FILE", help="Run once for each row of a CSV, xlsx or JSON Lines file."),
    click.option(
        "--column",
        "columns",
        metavar="HEADER=NAME",
        multiple=True,
        callback=_columns,
        help="The parameter that a column gives; none leaves it out.",
    ),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, such as cp1250."),
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How the file writes dates."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark."),
    click.option("--batch", metavar="LABEL", help="Rows that were sent under another label count as new."),
    click.option("--parallel", type=click.IntRange(1, limits.PARALLEL), help="Rows at a time. [default: 1]"),
)
settled = click.option(
    "--settled", type=int, metavar="ROW", multiple=True, help="A row of unknown result that you have found on the site."
)


def order_options(command: Callable[..., object]) -> Callable[..., object]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take(given: dict[str, Any]) -> JobOptions:
    """Removes the shared options from a command's keyword arguments, and returns them."""
    own = {one.name: value for one in fields(JobOptions) if (value := given.pop(one.name, None)) is not None}
    if not own.get("rows") and (any(own.get(name) for name in OF_ROWS) or given.get("settled") or "rows" in own):
        raise click.UsageError(
            "Give --rows a file. --column, --sheet, --encoding, --dates, --decimal, --batch, --parallel and "
            "--settled go with it."
        )
    return JobOptions(**own).settled()
