import pytest
from click.testing import CliRunner

from trodden import _wiring
from trodden.cli.sharing.scrub import scrub
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

TEXT = "Write to Zoë Müller.\n\nThe order costs 5 €.\n"
LEFT = "Write to <PERSON>.\n\nThe order costs 5 €.\n"


def run(*arguments, given=b""):
    return CliRunner().invoke(
        scrub, help_option_names=["-h", "--help"], args=[*map(str, arguments)], input=given, catch_exceptions=False
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_gives_the_same_lines_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "note.txt").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert run(tmp_path / "note.txt").stdout_bytes == LEFT.encode()


@pytest.mark.parametrize("text", ["", "\n\n", "Ada\nLovelace", "Ada\u2028Lovelace\x0cAda\n", "<b>Ada\nLovelace</b>\n"])
def test_standard_input_is_scrubbed_line_for_line(text):
    left = run("-", given=text.encode()).stdout
    assert len(left.splitlines()) == len(text.splitlines())
    assert "Lovelace" not in left


def test_html_is_known_by_its_suffix_or_its_start_unless_an_option_says(tmp_path):
    field, page = '<input value="blue">\n', tmp_path / "page.html"
    page.write_text(field)
    assert "VALUE" in run(page).stdout
    assert "VALUE" in run("-", given="<!doctype html>" + field).stdout
    assert "VALUE" in run("-", "--html", given=field).stdout
    assert run(page, "--text").stdout == run("-", given=field).stdout == field


def test_terms_come_from_the_options_and_from_the_home():
    with _wiring.open_home() as home:
        home.privacy_rules.set("blue", "remove")
        home.privacy_rules.set("Zorblat", "keep")
    left = run("-", "--remove", "table", "--keep", "Ada", given="Ada has a blue table from Zorblat").stdout
    assert left == "Ada has a <TERM> <TERM> from Zorblat"


@pytest.mark.long
def test_explain_gives_reasons_on_standard_error():
    result = run("-", "--explain", given="Save\nMail ada@example.com\n")
    assert result.stdout == "Save\nMail <EMAIL_ADDRESS>\n"
    assert result.stderr == "line 2: <EMAIL_ADDRESS> 'ada@example.com': an e-mail address\n"


def test_what_cannot_be_scrubbed_is_refused_with_cause_and_remedy(tmp_path, monkeypatch):
    with pytest.raises(BadInput, match=r"is not a text file.*\. Save or export it"):
        run("-", given=b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
    with pytest.raises(BadInput, match="cannot be read: No such file"):
        run(tmp_path / "absent.txt")
    with pytest.raises(BadInput, match="cannot be read: Is a directory"):
        run(tmp_path)
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(BadInput, match=r"larger than 10 bytes\. Split it"):
        run("-", given="a longer text")
