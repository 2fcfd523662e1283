import base64
import hashlib

import pytest

from trodden_anonymizer.decoding import decoded
from trodden_anonymizer.detectors.known import Known
from trodden_anonymizer.findings import replace
from trodden_anonymizer.redactor import spellings
from trodden_anonymizer.scrubber import Scrubber


def without(value, text):
    """By the typed value alone, so that no other detector can hide a miss."""
    view = decoded(text)
    return replace(text, map(view.placed, Known([value]).find(view.text)))


@pytest.mark.parametrize(
    ("value", "echo"),
    [
        ("Blue garden table", "BLUE GARDEN TABLE"),
        ("Blue garden table", "blue-garden-table"),
        ("Blue garden table", "blueGardenTable"),
        ("Blue garden table", "xbluegardentablex"),
        ("Zoë Müller", "zoe_muller"),
        ("Zoë Müller", "Mueller"),
        ("Zoë Müller", "Zoe\u0308"),
        ("Will Brown", "Brown, Will"),
        ("Will Brown", "Will"),
        ("Will Brown", "wbrown"),
        ("王小明", "小明"),
        ("night.owl@example.com", "night.owl"),
        ("Night.Owl@example.com", hashlib.md5(b"night.owl@example.com").hexdigest()),
        ("night.owl@example.com", hashlib.sha256(b"night.owl@example.com").hexdigest()),
        ("4111111111111111", "4111-1111-1111-1111"),
        ("GB82WEST12345698765432", "GB82 WEST 1234 5698 7654 32"),
        ("!?#$%^", "!?#$%^"),
        ("draft", "Draft"),
    ],
)
def test_an_echo_goes(value, echo):
    assert without(value, f"see {echo} here") == "see <VALUE> here"


@pytest.mark.parametrize("spelling", sorted(spellings('Café "table" & chair/2')))
def test_every_spelling_of_the_redactor_goes(spelling):
    assert Scrubber(known=['Café "table" & chair/2']).scrub(f"see {spelling} here") == "see <VALUE> here"


@pytest.mark.parametrize(
    ("value", "text", "left"),
    [
        ("020 7946 0958", "+44 (20) 7946-0958", "+44 (<VALUE>"),
        ("5500 0000 0000 0004", "ending in 0004", "ending in <VALUE>"),
        ("Blue garden table", "Edit Blue garden ta…", "Edit <VALUE>…"),
        ("Blue garden table", "...den table", "...<VALUE>"),
        ("night.owl@example.com", "night.o***", "<VALUE>***"),
    ],
)
def test_what_a_site_shows_of_a_value_goes(value, text, left):
    assert without(value, text) == left


@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_a_value_inside_longer_base64_goes(before):
    assert "<VALUE>" in without("blue garden", base64.b64encode(f"{before}blue garden!".encode()).decode())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Please cancel the order today", "Cancel the order"),
        ("Will Brown", "This will be saved"),
        ("art", "Start"),
        ("Loading bay four", "Loading..."),
        ("12", "Step 1"),
    ],
)
def test_the_sites_own_words_stay(value, text):
    assert without(value, text) == text


def test_an_excerpt_and_a_name_from_a_long_text_go():
    note = "The parcel was left behind the green gate by Lovelace, and nobody signed for it that day. " * 50
    assert without(note, "Note: left behind the green gate") == "Note: <VALUE>"
    assert without(note, "Ask Lovelace about the gate") == "Ask <VALUE> about the gate"


def test_one_of_thousands_of_values_is_found():
    scrubber = Scrubber(known=[f"blue table {a} {b}" for a in range(60) for b in range(60)])
    assert scrubber.scrub("Edit blue-table-41-7", "label") == "Edit <VALUE>"
