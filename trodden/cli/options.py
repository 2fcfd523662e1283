"""Options that several commands share."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta

import click

Decorator = Callable[[Callable[..., object]], Callable[..., object]]


def pairs(_: click.Context, option: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        # The text is not repeated in the message: it may be a password that lost its name.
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


second_look = click.option("--second-look", is_flag=True, help="Have a local language model find more to remove.")


def duration(_: click.Context, __: click.Parameter, text: str | None) -> timedelta | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhd])[a-z]*", text.strip().lower())
    if not match or match[0].endswith(("ms", "month", "months")):
        raise click.BadParameter("give a number and a unit, such as 30s, 15m, 6h or 1d.")
    return timedelta(seconds=float(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]])
