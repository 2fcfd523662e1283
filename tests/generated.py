"""The docs that are made from the code. Run this module to rewrite them."""

import json
from pathlib import Path

import click

from trodden.cli import trodden
from trodden_taskgraph.format import taskfile

DOCS = Path(__file__).parent.parent / "docs"


def helps(group, context):
    for name, command in group.commands.items():
        inner = click.Context(command, context, name)
        if isinstance(command, click.Group):
            yield from helps(command, inner)
        else:
            yield inner.command_path.removeprefix("trodden "), command.get_help(inner)


def commands():
    root = click.Context(trodden, info_name="trodden", terminal_width=110, **trodden.context_settings)
    return "# Commands\n" + "".join(f"\n## {name}\n\n```\n{text}\n```\n" for name, text in helps(trodden, root))


def documents():
    return {DOCS / "commands.md": commands(), DOCS / "task.schema.json": json.dumps(taskfile.schema(), indent=1) + "\n"}


if __name__ == "__main__":
    for path, text in documents().items():
        path.write_text(text, encoding="utf-8")
