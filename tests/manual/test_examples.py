"""The manual's examples are right. docs/contributing.md says how to mark them."""

from contextlib import contextmanager

import click
import pytest

from tests.manual.blocks import PAGES, blocks_in, mentions_in
from tests.manual.checking import check, check_mention
from tests.manual.running import Reader, matches

BLOCKS = {page.name: blocks_in(page.read_text(encoding="utf-8")) for page in PAGES}
RUNNABLE = [page for page, blocks in BLOCKS.items() if any({"run", "output"} & one.marks.keys() for one in blocks)]


@contextmanager
def located(page, block):
    try:
        yield
    except Exception as error:
        error.add_note(f"In the example at {page}:{block.line}")
        raise


@pytest.mark.parametrize("page", BLOCKS)
def test_examples_parse(page):
    for block in BLOCKS[page]:
        with located(page, block):
            check(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_sentences_exist(page):
    for mention in mentions_in(page.read_text(encoding="utf-8")):
        check_mention(mention)


@pytest.mark.parametrize("command", ["walk", "hub sleep", "edit TASK --drop 6 --undo"])
def test_a_wrong_command_in_a_sentence_is_found(command):
    (mention,) = mentions_in(f"Use `trodden {command}`, or `--other`.")
    with pytest.raises(AssertionError):
        check_mention(mention)


@pytest.mark.long
@pytest.mark.parametrize("page", RUNNABLE)
def test_examples_run(page, tmp_path):
    with Reader(tmp_path) as reader:
        for block in BLOCKS[page]:
            with located(page, block):
                reader.follow(block)


@pytest.mark.parametrize(
    ("language", "text", "error"),
    [
        ("sh", "trodden walk renew", click.UsageError),
        ("sh", "scripts/trodden run renew \\\n  --wet-run  # a comment", click.NoSuchOption),
        ("sh", "A=b trodden run renew --dates never > out.txt", click.BadParameter),
        ("sh", "export TOKEN=$(trodden hub add-user)", click.MissingParameter),
        ("sh", "cat a | trodden run renew -p permit", click.BadParameter),
        ("sh", "trodden run renew -p plate=AB12 CDE", click.UsageError),
        ("console", "$ trodden hub sleep\nzzz", click.UsageError),
        ("sh rnu", "trodden list", AssertionError),
        ("python", "trodden.run('renew', wet_run=True)", TypeError),
        ("python", "await trodden.run_async()", TypeError),
        ("python", "from trodden import walk", AttributeError),
        ("python", "trodden.run(", SyntaxError),
        ("json", "{'a': 1}", ValueError),
        ("toml", "a = b", ValueError),
    ],
)
def test_a_wrong_example_is_found(language, text, error):
    (block,) = blocks_in(f"```{language}\n{text}\n```\n")
    with pytest.raises(error):
        check(block)


@pytest.mark.parametrize(
    "markdown",
    [
        "```sh run\nfalse\ntrue\n```",
        "<!-- run exit=3: true -->",
        "```sh run answer=y,n\ntest -t 0; read a; read b; echo $b\n```\n```text output\ny\n```",
        "```python run\nraise ValueError\n```",
        "<!-- run: export A=one -->\n```sh run\necho $A\n```\n```text output\ntwo\n```",
    ],
)
def test_an_example_that_does_something_else_is_found(markdown, tmp_path):
    *earlier, last = blocks_in(markdown)
    with Reader(tmp_path) as reader:
        for block in earlier:
            reader.follow(block)
        with pytest.raises(AssertionError, match="the example printed"):
            reader.follow(last)


def test_output_is_compared_in_full_except_where_it_is_elided():
    assert matches("1 Open\n...\nDone in ... s.", "  1  Open\n  2  Click\nDone in 1.5 s.\n")
    assert not matches("Done.", "Warning\nDone.")
    assert not matches("...\nDone.", "Done.\nWarning")
