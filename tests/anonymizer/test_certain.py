import subprocess
import sys

import pytest

from trodden_anonymizer.detectors import recognizers
from trodden_anonymizer.scrubber import certain


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("write to ada@example.com", "EMAIL_ADDRESS"),
        ("to=ada%40example.com", "EMAIL_ADDRESS"),
        ("4111 1111 1111 1111", "CREDIT_CARD"),
        ("2223 0031 2200 3222", "CREDIT_CARD"),
        ("912-70-1234", "US_SSN"),
        ("GB82 WEST 1234 5698 7654 32", "IBAN_CODE"),
        ("219-09-9998", "US_SSN"),
        ("+44 20 7946 0958", "PHONE_NUMBER"),
        ("(415) 555-0132", "PHONE_NUMBER"),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.", "SECRET"),
        ("ghp_" + "a1" * 18, "SECRET"),
        ("-----BEGIN RSA " + "PRIVATE KEY-----", "SECRET"),
        ("https://ada:open@localhost/", "SECRET"),
        ("Signed in as Ada Lovelace", "PERSON"),
    ],
)
def test_what_is_evident_is_found(text, kind):
    assert [(one.kind, one.sure) for one in certain(text)] == [(kind, True)]


@pytest.mark.parametrize(
    "text",
    [
        *("Will Brown", "4111 1111 1111 1112", "GB00 WEST 1234 5698 7654 32", "logo@2x.png", "2024-03-01T10:00:00"),
        *("Signed in as <PERSON>", "Signed in as {username}", "Signed in as admin", "Logged in as a guest"),
        *("1700000000004", "000-12-3456", "ZZ82 WEST 1234 5698 7654 32"),
        *("ab4111111111111111cd", "https://example.com:8000/", "task-management-dashboard-overview-2"),
    ],
)
def test_what_is_only_doubtful_is_not(text):
    assert certain(text) == []


def test_a_check_that_fails_counts_as_a_match(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "stdnum", None)
    recognizers.confirms.cache_clear()
    recognizers._warn.cache_clear()
    try:
        assert [one.kind for one in certain("4111 1111 1111 1112")] == ["CREDIT_CARD"]
        assert "ModuleNotFoundError" in caplog.text
    finally:
        recognizers.confirms.cache_clear()


@pytest.mark.long
def test_it_needs_neither_the_network_nor_the_word_lists():
    program = """
import sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print(event)
        raise OSError
sys.addaudithook(refuse)
from trodden_anonymizer.scrubber import certain
print(len(certain("ada@example.com")), len(certain("ada@example.nosuchsuffix")), {"faker", "simplemma", "wordfreq"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1 0 set()\n"
