import pytest

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.language import mentions
from trodden_taskgraph.match import embedding
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.relocate import Match, relocate
from trodden_taskgraph.match.rows import contains_key
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.values.fields import for_field, holds_value

BUTTON = {"role": "button", "tag": "button", "submits": True, "sends": "POST /act", "attributes": {"id": "go"}}
FIELD = {"role": "textbox", "tag": "input", "sends": "POST /act", "attributes": {"name": "f1"}}


def found(kind, before, now, embedder=None):
    """Whether the element is taken for the taught one when nothing but its label has changed."""
    query = Query(Element(name=before, **kind), "press" if kind is BUTTON else "type", commit=kind is BUTTON)
    candidates = (LiveElement(name=now, ref="d:1", **kind),)
    return isinstance(relocate(MatchContext(query, Snapshot(elements=candidates)), candidates, embedder), Match)


@pytest.mark.parametrize(
    ("kind", "before", "now"),
    [
        (BUTTON, "Delete", "Remove"),
        (BUTTON, "Pay $40", "Pay $75 now"),
        (BUTTON, "Send reading", "Submit reading"),
        (FIELD, "Last name", "Your surname *"),
        (FIELD, "Zip", "Postal code"),
    ],
)
def test_a_rewording_is_followed(kind, before, now):
    assert found(kind, before, now)


@pytest.mark.parametrize(
    ("kind", "before", "now"),
    [
        (BUTTON, "Activate", "Deactivate"),
        (BUTTON, "Delete", "Delete all"),
        (BUTTON, "Delete photo", "Delete album"),
        (BUTTON, "Save draft", "Save"),
        (BUTTON, "Save", "Save and notify staff"),
        (BUTTON, "Renew", "Do not renew"),
        (BUTTON, "Join", "Join for $9"),
        (BUTTON, "Borrow book", "Return book"),
        (FIELD, "Billing address", "Shipping address"),
        (FIELD, "Address line 1", "Address line 2"),
        (FIELD, "Weight (kg)", "Weight (lb)"),
        (FIELD, "First name", "Last name"),
    ],
)
def test_another_meaning_is_not_even_with_the_model(kind, before, now):
    assert not found(kind, before, now, embedding.load())


def test_the_model_finds_what_words_alone_cannot():
    if embedding.load() is None:
        pytest.skip("the embedding model could not be downloaded")
    assert found(FIELD, "Occupation", "Profession", embedding.load())
    assert not found(FIELD, "Occupation", "Profession")


def test_a_model_that_cannot_be_had_is_done_without(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("TRODDEN_EMBEDDINGS", str(tmp_path))
    assert embedding.load.__wrapped__() is None
    assert "more cautiously" in caplog.text


@pytest.mark.parametrize(
    ("cell", "key", "same"),
    [
        ("JO  PARK", "Jo Park", True),
        ("P-1 · Zone A", "P-1", True),
        ("Invoice INV-31", "INV-31", True),
        ("Köln", "Ko\u0308ln", True),
        ("Jo Parker", "Jo Park", False),
        ("INV-31-B", "INV-31", False),
        ("Refund of INV-31", "INV-31", False),
        ("a-b@example.org", "a.b@example.org", False),
    ],
)
def test_a_row_is_matched_exactly(cell, key, same):
    assert contains_key(cell, key, frozenset({"@invoice"})) == same


@pytest.mark.parametrize(
    ("typed", "shown", "same"),
    [
        ("19.5", "$19.50", True),
        ("19.5", "195", False),
        ("-5", "5", False),
        ("01067", "1067", False),
        ("09", "9", True),
        ("ab12 cde", "AB12CDE", True),
        ("hello", "hel", False),
    ],
)
def test_a_field_may_reformat_a_value_but_not_change_it(typed, shown, same):
    assert holds_value(typed, Element(**FIELD), shown) == same


@pytest.mark.parametrize(
    ("hint", "typed", "wanted"),
    [("dd/mm/yyyy", "03/04/2031", "2031-04-03"), ("", "25/12/2031", "2031-12-25"), ("", "03/04/2031", "03/04/2031")],
)
def test_a_date_is_rewritten_for_a_date_field_only_when_its_reading_is_certain(hint, typed, wanted):
    taught, field = (
        Element(role="textbox", tag="input", attributes=one) for one in ({"placeholder": hint}, {"type": "date"})
    )
    assert for_field(typed, taught, field) == wanted


@pytest.mark.parametrize(("text", "negated"), [("Notes", False), ("Add a note", False), ("Do not add", True)])
def test_a_note_is_no_negation(text, negated):
    assert bool(mentions(text, "negation")) == negated
