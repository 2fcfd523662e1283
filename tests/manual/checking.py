"""Checks an example without running it. Each check raises if the example is wrong."""

import ast
import inspect
import json
import re
import tomllib
from contextlib import suppress
from unittest.mock import patch

import click
import yaml

import trodden
from tests.manual.blocks import Block, trodden_commands
from trodden import cli

MARKS = {"run", "exit", "answer", "output", "file"}


def check(block: Block) -> None:
    assert block.marks.keys() <= MARKS, f"a block can be marked with {sorted(MARKS)}"
    if "output" not in block.marks and block.language in CHECKS:
        CHECKS[block.language](block.text)


def _shell(script: str) -> None:
    # The files that an example names need not exist.
    with patch.object(click.Path, "convert", return_value=None):
        for words in trodden_commands(script):
            with suppress(click.exceptions.Exit):  # --help and --version
                _parse(cli.trodden, "trodden", words, None)


def _parse(command: click.Command, name: str, words: list[str], parent: click.Context | None) -> None:
    context = command.make_context(name, list(words), parent)
    if isinstance(command, click.Group):
        _, rest, _ = command.make_parser(context).parse_args(list(words))
        if rest:
            name, inner, rest = command.resolve_command(context, rest)
            _parse(inner, name, rest, context)


def check_mention(mention: str) -> None:
    """A command in a sentence may have placeholders and leave out arguments, so only its names are checked."""
    command, context = cli.trodden, click.Context(cli.trodden)
    for word in mention.split()[1:]:
        if word.startswith("--"):
            known = {name for one in command.get_params(context) for name in (*one.opts, *one.secondary_opts)}
            assert word.partition("=")[0] in known, f"`{mention}` has no option {word}"
        elif isinstance(command, click.Group) and re.fullmatch("[a-z][a-z-]*", word):
            command = command.get_command(context, word)
            assert command, f"`{mention}` is no command"


def _console(transcript: str) -> None:
    _shell("\n".join(line[2:] for line in transcript.replace("\\\n", " ").splitlines() if line.startswith("$ ")))


def _python(source: str) -> None:
    compile(source, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom("trodden", names):
                for one in names:
                    getattr(trodden, one.name)
            case ast.Attribute(ast.Name("trodden"), name):
                getattr(trodden, name)
            case ast.Call(ast.Attribute(ast.Name("trodden"), name), arguments, keywords):
                inspect.signature(getattr(trodden, name)).bind(*arguments, **{one.arg: one for one in keywords})


CHECKS = {
    "sh": _shell,
    "console": _console,
    "python": _python,
    "json": json.loads,
    "toml": tomllib.loads,
    "yaml": yaml.safe_load,
}
