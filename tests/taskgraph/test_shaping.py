import pytest

from trodden_taskgraph.text.shaping import check_pattern, shaped


@pytest.mark.parametrize(
    ("text", "keep", "pattern", "kept"),
    [
        ("#91", "number", "", "91"),
        ("Ticket T-0091.", "number", "", "0091"),
        ("Balance: -1.234,50 €", "number", "", "-1.234,50"),
        ("#91 (ticket 91)", "number", "", "91"),
        ("  two\n lines ", "trimmed", "", "two lines"),
        ("No. 7", "trimmed", "No.", "7"),
        ("Ticket #91 of 3 May", "match", r"#(\d+)", "91"),
        ("See INV-2026-07.", "match", r"INV-\d{4}-\d{2}", "INV-2026-07"),
    ],
)
def test_the_wanted_part_is_kept(text, keep, pattern, kept):
    assert shaped(text, keep, pattern) == kept


@pytest.mark.parametrize(("text", "why"), [("Pending", "no number"), ("Ticket #91 of 3 May", "more than one number")])
def test_nothing_is_guessed(text, why):
    with pytest.raises(ValueError, match=why):
        shaped(text, "number", "")


def test_a_pattern_that_never_ends_is_given_up():
    with pytest.raises(ValueError, match="failed"):
        shaped("a" * 5000 + "!", "match", r"(a|aa)+\1$")


@pytest.mark.parametrize("pattern", ["", "(", "x" * 301, "((a{999}){999}){999}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(ValueError):
        check_pattern(pattern)
