"""Options that several commands share."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path

import click

Decorator = Callable[[Callable[..., object]], Callable[..., object]]


def pairs(_: click.Context, option: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        # The message does not repeat the text, which may be a password given without its name.
        if not equals or not name.strip():
            raise click.BadParameter(f"write it as {option.metavar}.")
        if found.setdefault(name.strip(), value) != value:
            raise click.BadParameter(f"'{name}' is given twice. Give it once.")
    return found


def param(help: str) -> Decorator:
    return click.option("--param", "-p", "params", metavar="NAME=VALUE", multiple=True, callback=pairs, help=help)


def profile(help: str) -> Decorator:
    return click.option("--profile", metavar="PROFILE", help=help)


def ask(default: str | None, help: str) -> Decorator:
    return click.option("--ask", type=click.Choice(["always", "predicted", "never"]), default=default, help=help)


alerts = click.option(
    "--alert", "alerts", metavar="URL", multiple=True, help="An Apprise address; TRODDEN_ALERTS gives more."
)
second_look = click.option("--second-look", is_flag=True, help="Have a local language model find more to remove.")


def duration(_: click.Context, __: click.Parameter, text: str | None) -> timedelta | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhd])[a-z]*", text.strip().lower())
    if not match or match[0].endswith(("ms", "month", "months")):
        raise click.BadParameter("give a number and a unit, such as 30s, 15m, 6h or 1d.")
    return timedelta(seconds=float(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]])


def _patterns(context: click.Context, option: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    from trodden_taskgraph.text.fresh import check

    return {name: check(name, pattern) for name, pattern in pairs(context, option, given).items()}


def _state(_: click.Context, __: click.Parameter, path: Path | None) -> object:
    if path is None:
        return None
    from trodden_runner.suite.files import read_state

    return read_state(path)


fresh = click.option(
    "--fresh",
    metavar="NAME=PATTERN",
    multiple=True,
    callback=_patterns,
    help="Make that value anew for each run, such as 'user-<random>'.",
)
storage_state = click.option(
    "--storage-state",
    "state",
    type=click.Path(path_type=Path),
    metavar="FILE",
    callback=_state,
    help="Start each test with the cookies and storage that Playwright saved in this file.",
)
