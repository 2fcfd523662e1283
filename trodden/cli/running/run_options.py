"""The options that `run` and `schedule add` share."""

import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from trodden.cli import options
from trodden_runner.batch.job_options import JobOptions
from trodden_taskgraph import limits

OF_ROWS = (
    "columns",
    "sheet",
    "encoding",
    "dates",
    "decimal",
    "all_rows",
    "batch",
    "key",
    "parallel",
    "log_in_each_row",
)


def _sites(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from trodden_taskgraph.format.site import slot_and_address

    return dict(map(slot_and_address, given))


def _columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Splits each HEADER=NAME at its last equals sign, since a header may contain one and a name cannot."""
    pairs = [one.rpartition("=") for one in given]
    if not all(header for header, _, _ in pairs):
        raise click.BadParameter("write it as HEADER=NAME.")
    return {header: name.strip() for header, _, name in pairs}


def _row_numbers(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[int, ...]:
    numbers: set[int] = set()
    for part in (part.strip() for one in given for part in one.split(",")):
        found = re.fullmatch(r"([0-9]{1,7})(?:-([0-9]{1,7}))?", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= limits.ROWS:
            raise click.BadParameter("give row numbers, such as 7 or 2-5,9.")
        numbers.update(span)
    return tuple(numbers)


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
    click.option("--skip-existing", is_flag=True, help="Do not download a file again that these values have fetched."),
    click.option(
        "--output", "-o", metavar="FILE", help="Write what was read, or each row's result: .csv, .json, .jsonl."
    ),
    click.option("--overwrite", is_flag=True, help="Let --output and --video replace a file from elsewhere."),
    click.option("--allow-partial", is_flag=True, help="Write --output although a list has more rows than were read."),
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
    click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="How the file writes dates."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark."),
    click.option("--all-rows", is_flag=True, help="Also run rows that look like totals or footers."),
    click.option("--batch", metavar="LABEL", help="Rows that were sent under another label count as new."),
    click.option("--key", metavar="COLUMN", multiple=True, help="A column that tells which record a row is."),
    click.option("--parallel", type=click.IntRange(1, limits.PARALLEL), help="Rows at a time. [default: 1]"),
    click.option("--log-in-each-row", is_flag=True, help="Do not keep the log-in from one row to the next."),
)
_ROW_ANSWERS = {
    "settled": "Rows of unknown result that you have found on the site.",
    "send": "Held or skipped rows to send, such as 2-5,9.",
    "skip": "Held rows to skip, leaving the site as it is.",
}


def row_answers(command: Callable[..., object]) -> Callable[..., object]:
    for name, text in reversed(_ROW_ANSWERS.items()):
        command = click.option(f"--{name}", metavar="ROWS", multiple=True, callback=_row_numbers, help=text)(command)
    return command


def order_options(command: Callable[..., object]) -> Callable[..., object]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take(given: dict[str, Any]) -> JobOptions:
    """Removes the shared options from a command's keyword arguments, and returns them."""
    own = {one.name: value for one in fields(JobOptions) if (value := given.pop(one.name, None)) is not None}
    if not own.get("rows") and (
        any(own.get(name) for name in OF_ROWS) or any(map(given.get, [*_ROW_ANSWERS, "check"])) or "rows" in own
    ):
        raise click.UsageError(
            "Give --rows a file. --column, --sheet, --encoding, --dates, --decimal, --all-rows, --batch, --key, "
            "--parallel, --log-in-each-row, --check, --settled, --send and --skip go with it."
        )
    return JobOptions(**own).settled()
