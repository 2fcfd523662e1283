"""What must hold of the anonymizer, for any value in any surroundings."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trodden_anonymizer.redactor import Redactor
from trodden_anonymizer.scrubber import Scrubber, certain

PIECES = [
    "Save", "the", "Dear", "Ottoline Vane", "ada@town.example", "+44 20 7946 0958", "12 Mill Lane", "4111 1111 1111 1111",
    "password:", "<PERSON>", "%20", "&amp;", "…", "https://town.example/a?b=", "1984-02-29", "\n", "\r\n", "\t", ",", "<b>",
]  # fmt: skip
SPELLINGS = [str, str.upper, quote, quote_plus, html.escape, lambda value: json.dumps(value)[1:-1]]
MARK = "qzx"  # in no piece, so where it is left, a part of the value is

prose = st.lists(st.sampled_from(PIECES) | st.text("ab1 .-_/@é日", max_size=6), max_size=8).map(" ".join)
anything = prose | st.text(max_size=60)
# Marked at both ends, so that half a removal shows.
values = st.text("abcXY019 &<>\"'%+/\\.@#-_éø日", min_size=2, max_size=12).map(lambda middle: f"{MARK}{middle}{MARK}")
spellings = st.sampled_from(SPELLINGS)
styles = st.sampled_from(["prose", "label", "code"])


@pytest.mark.long
@given(prose, values, spellings, prose)
def test_a_secret_is_redacted_in_every_spelling(before, value, spell, after):
    redactor = Redactor()
    redactor.add("secret", value)
    assert redactor.scrub(f"{before} {spell(value)} {after}") == f"{before} {{secret}} {after}"


@given(st.lists(values, min_size=2, max_size=2), st.integers(1, 3))
def test_secrets_that_overlap_leave_nothing_of_either(pair, shared):
    redactor = Redactor()
    redactor.add_all({"one": pair[0], "other": pair[0][-shared:] + pair[1]})
    assert MARK not in redactor.scrub(f"a {pair[0]}{pair[1]} b")


@pytest.mark.long
@given(prose, values, spellings, prose, styles)
def test_a_typed_value_is_scrubbed_in_every_spelling(before, value, spell, after, style):
    assert MARK not in Scrubber([value]).scrub(f"{before} {spell(value)} {after}", style).lower()


@pytest.mark.long
@given(anything, styles)
def test_scrubbing_is_line_for_line_and_final(text, style):
    once = Scrubber().scrub(text, style)
    assert len(once.splitlines()) == len(text.splitlines())
    assert Scrubber().scrub(once, style) == once
    assert not certain(once)


@pytest.mark.long
@given(anything, styles)
def test_findings_are_in_order_and_apart(text, style):
    edges = [edge for one in Scrubber().find(text, style) for edge in (one.start, one.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)


@given(prose, prose)
def test_a_term_to_remove_wins_over_one_to_keep(before, after):
    assert "Zebra" not in Scrubber(remove=["Zebra"], keep=["Zebra crossing"]).scrub(f"{before} Zebra crossing {after}")
