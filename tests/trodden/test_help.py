import click

from tests.lab import ok
from trodden import cli
from trodden.cli import overview


def test_each_command_is_under_one_job_in_the_help():
    assert sorted(" ".join(overview.JOBS.values()).split()) == sorted(cli.trodden.commands)
    said = ok("--help").stdout
    assert [line for line in said.splitlines() if line.endswith(":")] == ["Options:", *map("{}:".format, overview.JOBS)]


def test_no_summary_in_the_help_is_cut_off():
    groups = {path: one for path, one in overview.walk(cli.trodden) if isinstance(one, click.Group)}
    for path, group in {"": cli.trodden, **groups}.items():
        said = "".join(ok(*path.split(), "--help").stdout.split())
        for name, command in group.commands.items():
            first_sentence = " ".join(command.help.split()).split(". ")[0]
            assert name + first_sentence.replace(" ", "") in said
