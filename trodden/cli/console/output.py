"""Terminal output. `show` prints results to standard output, and `say` prints messages to standard error."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from trodden_taskgraph.text.control_characters import CONTROL

if TYPE_CHECKING:
    from trodden_runner.ports import Progress
    from trodden_runner.result import Download
    from trodden_taskgraph.format.version import Version

STATES = {
    "done": ("ok", "green"),
    "repaired": ("repaired", "yellow"),
    "skipped": ("skipped", "cyan"),
    "checked": ("checked", "cyan"),
    "later": ("later", "cyan"),
    "in-doubt": ("in doubt", "red"),
    "stopped": ("stopped", "red"),
}


def sanitize(text: str) -> str:
    """Replaces control characters, so that a site's text cannot send escape sequences to the terminal."""
    return CONTROL.sub("\ufffd", text)


def say(text: str = "", colour: str | None = None, bold: bool = False, end: str = "\n") -> None:
    click.secho(sanitize(text) + end, fg=colour, bold=bold or None, err=True, nl=False)


def show(text: str = "", bold: bool = False) -> None:
    click.secho(sanitize(text), bold=bold or None)


def one_line(text: str) -> str:
    """Replaces line breaks, so that untrusted text cannot pose as lines of Trodden's own output."""
    return re.sub(r"[\t\n\u2028\u2029]", " ", text)


def when(moment: datetime | None) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M") if moment else "never"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        show("  ".join(map(str.ljust, line, widths)).rstrip(), bold=line is lines[0])


def print_json(document: object) -> None:
    click.echo(json.dumps(document))


def print_files(files: Iterable[Download]) -> None:
    for file in files:
        say(one_line(str(file)), "yellow" if file.status == "identical" else None)


def progress(event: Progress, verbose: bool = False) -> None:
    word, colour = STATES[event.state]
    if not event.step:
        say(one_line(f"{event.text}. {event.detail}".rstrip()))
        return
    counter = f"{event.step:>{len(str(event.steps))}}/{event.steps}" if event.steps else f"{event.step:>3}"
    say(f"{counter} ", end="")
    say(f"{word:<9}", colour, end="")
    say(event.text)
    if event.detail and (verbose or event.state != "done"):
        say(f"{'':{len(counter) + 10}}{event.detail}")


def step_lines(version: Version) -> list[str]:
    from trodden_taskgraph.contract.describe import describe_contract
    from trodden_taskgraph.format.describe import describe_marked, opened_blocks

    lines = []
    for number, (node, opened) in enumerate(zip(version.body, opened_blocks(version), strict=True), 1):
        lines += [f"     {'  ' * depth}{text}:" for depth, text in opened]
        lines.append(f"{number:>3}. {'  ' * len(node.within)}{describe_marked(node.step)}")
        lines += [f"       {'  ' * len(node.within)}{line}" for line in describe_contract(node)]
    return lines


def parameter_lines(version: Version, defaults: Mapping[str, str]) -> list[str]:
    from trodden_taskgraph.format.describe import describe_writing

    width = max((len(one.name) for one in version.parameters), default=0)
    lines, named = [], version.named - {one.name for one in version.secrets}
    for one in version.parameters:
        if one.fresh:
            note = f"made afresh as {one.fresh!r}"
        elif one.required or (one.name in named and one.name not in defaults):
            note = "required" + f"; written {describe_writing(one)}" * bool(one.written)
        elif one.kind == "secret":
            note = f"{'a one-time code, ' * one.one_time}only for {', '.join(version.site[slot] for slot in one.slots)}"
        else:
            note = (
                f"default {defaults[one.name][:70]!r}" if one.name in defaults and one.kind != "date" else "no default"
            )
            note += f"; written {describe_writing(one)}" * bool(one.written)
        lines.append(f"  {one.name:<{width}}  {one.kind:<6}  {note}")
    return lines


def summary(version: Version, defaults: Mapping[str, str]) -> list[str]:
    from trodden_taskgraph.contract.describe import describe_success

    lines = [
        f"Site: {', '.join(origin if slot == 'main' else f'{slot}={origin}' for slot, origin in version.site.items())}"
    ]
    lines += ["Steps:", *step_lines(version)]
    lines += ["Parameters:", *parameter_lines(version, defaults)] if version.parameters else []
    lines += [f"Outputs: {', '.join(version.outputs)}"] if version.outputs else []
    return [one_line(line) for line in (*lines, f"Success: {describe_success(version)}")]
