"""`trodden scrub`: the anonymizer's detectors, for any text or page."""

from __future__ import annotations

import asyncio
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import say
from trodden_taskgraph import limits, userfile
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_anonymizer.findings import Finding

_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:!doctype\s+html|html[\s>])", re.I)


async def run_second_look(texts: list[str]) -> list[str]:
    from trodden_runner.llm.second_look import local_endpoint, second_look

    more, usage = await second_look(local_endpoint(), texts)
    say(f"The second look found {len(more)} more to remove. Spent: {usage}")
    return more


@click.command()
@click.argument("file")
@click.option(
    "--html/--text",
    "html",
    default=None,
    help="Read the file as HTML or as plain text. By default, its extension or its first lines decide.",
)
@click.option("--remove", metavar="TERM", multiple=True, help="Also remove this text.")
@click.option("--keep", metavar="TERM", multiple=True, help="Keep this text, even if it looks like personal data.")
@options.second_look
@click.option("--explain", is_flag=True, help="List what was removed, and why, on standard error.")
def scrub(
    file: str, html: bool | None, remove: tuple[str, ...], keep: tuple[str, ...], second_look: bool, explain: bool
) -> None:
    """Print a text or HTML file with its personal data removed. Give - as FILE to read standard input."""
    from trodden_anonymizer.scrubber import Scrubber, Style

    class Explaining(Scrubber):
        place = ""

        def find(self, text: str, style: Style = "prose") -> list[Finding]:
            findings = super().find(text, style)
            for one in findings if explain else ():
                say(f"{self.place}<{one.kind}> {text[one.start : one.end]!r}: {one.reason}")
            return findings

    text = _read(file)
    with _wiring.open_home() as home:
        rules = home.privacy_rules.all()
    if html is None:
        html = Path(file).suffix.lower() in (".html", ".htm", ".xhtml") or bool(_PAGE.match(text))

    def scrubbed(text: str, scrubber: Explaining) -> list[str]:
        if html:
            from trodden_anonymizer.markup import scrub_html

            return [scrub_html(text.removesuffix("\n"), scrubber), *[""] * text.endswith("\n")]
        lines = []
        for number, line in enumerate(text.split("\n"), 1):
            scrubber.place = f"line {number}: "
            lines.append(scrubber.scrub(line))
        return lines

    lines = scrubbed(text, Explaining(remove=[*rules.remove, *remove], keep=[*rules.keep, *keep]))
    if second_look and (more := asyncio.run(run_second_look(lines))):
        lines = scrubbed(text, Explaining(remove=[*rules.remove, *remove, *more], keep=[*rules.keep, *keep]))
    sys.stdout.buffer.write("\n".join(lines).encode(errors="replace"))


def _read(file: str) -> str:
    """Returns a file's text, with line endings normalized to line feeds."""
    name = "Standard input" if file == "-" else file
    try:
        with click.open_file(file, "rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}. Give a text file, or - for standard input.") from None
    if len(data) > limits.FILE_BYTES:
        raise BadInput(f"{name} is larger than {limits.FILE_BYTES:,} bytes. Split it, and scrub each part.")
    remedy = "Save or export it as plain text or HTML, in UTF-8."
    if _BINARY.search(text := userfile.decode(data, name, remedy)):
        raise BadInput(f"{name} is not a text file. {remedy}")
    return text
