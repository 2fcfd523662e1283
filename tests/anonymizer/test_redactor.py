import base64

import pytest

from trodden_anonymizer.redactor import Redactor


def redactor(**values):
    made = Redactor()
    for name, value in values.items():
        made.add(name, value)
    return made


@pytest.mark.parametrize(
    "spelled",
    [
        'p@ss "wörd"&1',
        'P@SS "WÖRD"&1',
        "p%40ss+%22w%C3%B6rd%22%261",
        "p@ss &quot;wörd&quot;&amp;1",
        'p@ss \\"w\\u00f6rd\\"&1',
        "cEBzcyAid8O2cmQiJjE",
    ],
)
def test_a_value_is_removed_in_every_spelling(spelled):
    assert redactor(key='p@ss "wörd"&1').scrub(f"a={spelled};") == "a={key};"


def test_a_value_that_starts_another_leaves_no_tail():
    assert redactor(short="hunter2", long="hunter2-extra").scrub("hunter2-extra hunter2") == "{long} {short}"


def test_a_text_cut_off_inside_a_value_loses_the_stump():
    assert redactor(key="correct-horse-battery").scrub("It is correct-hor…") == "It is {key}"


def test_a_short_value_does_not_eat_words():
    assert redactor(pin="1234").scrub("PIN 1234, order 912345") == "PIN {pin}, order 912345"


@pytest.mark.parametrize("user", ["bo", "ada", "chen"])
def test_a_password_is_found_inside_http_credentials(user):
    redactor, header = Redactor(), base64.b64encode(f"{user}:lab-pass-123".encode()).decode()
    redactor.add("password", "lab-pass-123")
    kept = redactor.scrub(header).split("{password}")
    assert len(kept) == 2 and len(kept[0]) <= len(user) * 4 // 3 + 3 and len(kept[1].rstrip("=")) <= 1
