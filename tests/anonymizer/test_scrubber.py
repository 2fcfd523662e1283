import random

import pytest

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.findings import Finding, replace
from trodden_anonymizer.scrubber import Scrubber, certain, is_ordinary

scrub = Scrubber().scrub


@pytest.mark.parametrize(
    "label",
    [
        *("Submit New Entry", "Mark As Read", "Mark Read", "Grant Access", "Bill To", "Pay Bill", "Max Price", "SKU"),
        *("Username", "Save and add another", "Sort by Price", "Page 2 of 10", "Address Line 2", "Street Address"),
        *("Hello, sign in", "Welcome back", "Sign in with PayPal", "Grace Period", "Unarchive", "Export CSV", "Niger"),
        *("Password: at least 8 characters", "Two-factor authentication", "Annual report 2024", "Don't save"),
    ],
)
@pytest.mark.parametrize("case", [str, str.title, str.upper])
def test_a_sites_own_label_stays(label, case):
    assert scrub(case(label), "label") == case(label)


@pytest.mark.long
@pytest.mark.parametrize(
    "label",
    [
        "Änderungen speichern",
        "Neues Passwort eingeben",
        "Mot de passe oublié ?",
        "Guardar y continuar",
        "Wachtwoord wijzigen",
        "Сохранить",
        "保存",
    ],
)
def test_a_label_in_another_language_stays(label):
    assert scrub(label, "label") == label


@pytest.mark.parametrize(
    ("label", "left"),
    [
        ("Signed in as Ada Lovelace", "Signed in as <PERSON>"),
        ("signed in as jsmith", "signed in as <PERSON>"),
        ("Logged in as root", "Logged in as <PERSON>"),
        ("Will Brown", "<PERSON>"),
        ("will brown", "<PERSON>"),
        ("Brown", "<PERSON>"),
        ("Delete Will", "Delete <PERSON>"),
        ("Mark's profile", "<PERSON>'s profile"),
        ("WELCOME, GRACE.", "WELCOME, <PERSON>."),
        ("Select Nguyễn Văn An", "Select <PERSON>"),
        ("Szöllösy, K.", "<PERSON>, <PERSON>."),
        ("Price, T.", "<PERSON>, <PERSON>."),
        ("Edit Mary-Jane O'Brien", "Edit <PERSON>"),
        ("Edit Ludwig van der Berg", "Edit <PERSON>"),
        ("Edit Иван Петров", "Edit <PERSON>"),
        ("Edit 王伟", "Edit <PERSON>"),
        ("Edit محمد علي", "Edit <PERSON>"),
        ("Ada", "<PERSON>"),
        ("Love\u200blace", "<PERSON>"),
        ("Bestellung von Wagenknecht", "Bestellung von <PERSON>"),
        ("Log out ada_92", "Log out <PERSON>"),
        ("Follow @page", "Follow <USER_NAME>"),
        ("Ship to 7 Mill Lane, Bath BA1 1AA", "Ship to <ADDRESS>"),
        ("Hauptstraße 5, 10115 Berlin", "<ADDRESS>"),
        ("12 rue de la Paix, 75002 Paris", "<ADDRESS>"),
        ("Mail help@example.test", "Mail <EMAIL_ADDRESS>"),
        ("Call +44 20 7946 0958", "Call <PHONE_NUMBER>"),
        ("Account ••••42", "Account <NUMBER>"),
        ("Download tax-return-lovelace.pdf", "Download <FILE_NAME>"),
    ],
)
def test_what_is_personal_in_a_label_goes(label, left):
    assert scrub(label, "label") == left


@pytest.mark.parametrize(
    "code",
    [
        *("id_username", "btn btn-primary", "changelist-form", "csrfmiddlewaretoken", "lblReference", "step2", "v1"),
        *("fname", "qty", "addToCartBtn", "col-md-6 mt-2", '#main > div:nth-child(2) input[name="q"]', "%2Fadmin%2F"),
    ],
)
def test_developers_words_stay(code):
    assert scrub(code, "code") == code


@pytest.mark.long
@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("user-ada-lovelace", "user-<PERSON>"),
        ("user-mark-brown", "user-<PERSON>"),
        ("alovelace", "<PERSON>"),
        ("rowAdaLovelace", "row<PERSON>"),
        ("row_48213", "row_<NUMBER>"),
        ("item-9f3a", "item-<ID>"),
        ("550e8400-e29b-41d4-a716-446655440000", "<ID>"),
        ("d41d8cd98f00b204e9800998ecf8427e", "<SECRET>"),
        ("xKqPzLmW", "<ID>"),
        ("to=ada%2540example.com", "to=<EMAIL_ADDRESS>"),
        ("token=open", "token=<SECRET>"),
    ],
)
def test_names_ids_and_tokens_in_code_go(code, left):
    assert scrub(code, "code") == left


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("I hope you will mark the page before the bill is due.", None),
        ("The grace period ended in 2019, so we can't renew it.", None),
        ("We asked Bill to ring grace hopper.", "We asked <PERSON> to ring <PERSON>."),
        ("Send it to 41 Orchard Close, Apt. 3, Leeds before noon.", "Send it to <ADDRESS> before noon."),
        ("She was born on 3 March 1985.", "She was born on <DATE>."),
        ("It came from 192.0.2.17 and 2001:db8::8a2e:370:7334.", "It came from <IP_ADDRESS> and <IP_ADDRESS>."),
        ("Her site is https://example.com/about.", "Her site is <URL>."),
        ("My password is hunter#2 now", "My password is <SECRET> now"),
        ("write to ada (at) example (dot) com", "write to <EMAIL_ADDRESS>"),
        ("\x1b[31myour order\x1b[0m for \x1b[1mada", "\x1b[31myour order\x1b[0m for \x1b[1m<PERSON>"),
        ("7,Will,Brown,paid", "7,<PERSON>,<PERSON>,paid"),
    ],
)
def test_prose(text, left):
    assert scrub(text) == (left or text)


def test_a_finding_says_where_what_and_why():
    (one,) = Scrubber().find("Pay with 4111 1111 1111 1111 now")
    assert one == Finding(9, 28, "CREDIT_CARD", "a card number", sure=True)


def test_overlapping_findings_are_replaced_as_one():
    assert replace("abcdefg", [Finding(3, 6, "ID", ""), Finding(0, 4, "PERSON", "")]) == "<PERSON>g"


def test_only_real_placeholders_are_left_alone():
    assert scrub("<PERSON> <ADA_LOVELACE>") == "<PERSON> <<PERSON>>"


def test_terms_to_remove_go_as_whole_words_in_any_style():
    scrubber = Scrubber(remove=["blue order", "art"])
    assert scrubber.scrub("Start the BLUE  ORDER art") == "Start the <TERM> <TERM>"
    assert scrubber.scrub("editBlueOrder blue-order", "code") == "edit<TERM> <TERM>"


def test_remove_wins_over_keep_and_keep_over_all_else():
    assert Scrubber(known=["Zorblat"], keep=["zorblat"]).scrub("Zorblat Widgets", "label") == "Zorblat Widgets"
    assert Scrubber(keep=["Zorblat Labs"], remove=["labs"]).scrub("Zorblat Labs") == "Zorblat <TERM>"


def test_a_kept_term_does_not_save_the_address_around_it():
    assert "ada" not in Scrubber(keep=["zorblat"]).scrub("ada@zorblat.example")


@pytest.mark.parametrize(
    ("word", "ordinary"),
    [("admin", True), ("Draft", True), ("webhook", True), ("grace", False), ("lovelace", False), ("will", False)],
)
def test_is_ordinary(word, ordinary):
    assert is_ordinary(word) is ordinary


def test_without_its_word_lists_it_removes_everything(monkeypatch):
    def missing():
        raise ModuleNotFoundError

    monkeypatch.setattr(wordlists, "names", missing)
    lexicon.sort_of.cache_clear()
    assert scrub("Save the draft\nfor Ada") == "<TEXT>\n<TEXT>"
    assert not is_ordinary("draft")


@pytest.mark.parametrize("style", ["prose", "label", "code"])
def test_scrubbing_keeps_the_lines_and_leaves_nothing_for_a_second_pass_or_the_hub(style):
    parts = ["Signed in as", "Ada", "Will", "brown", "the", "4111 1111 1111 1111", "123-45-6789", "a@example.com", "@"]
    parts += [
        "%40",
        "&#64;",
        "<PERSON>",
        "<",
        "-",
        ".",
        "\n",
        "https://u:p@h/",
        "+1 415 555 2671",
        "12",
        "\u200b",
        "王",
    ]
    chance = random.Random(1)
    for _ in range(400):
        text = "".join(chance.choice(parts) + chance.choice(["", " "]) for _ in range(chance.randint(1, 7)))
        once = scrub(text, style)
        assert (scrub(once, style), certain(once), once.count("\n")) == (once, [], text.count("\n")), text


@pytest.mark.long
@pytest.mark.parametrize("unit", ["a", "1-", "a.", "a@", "%25", "password: ", "1 High Street "])
def test_a_name_is_found_at_the_end_of_a_very_long_line(unit):
    assert "Lovelace" not in scrub(unit * (20_000 // len(unit)) + " Lovelace")


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("password: sunshine", "password: <SECRET>"),
        ('password = "correct horse"', 'password = "<SECRET>"'),
        ("Password: required", "Password: required"),
    ],
)
def test_a_password_in_plain_words(text, scrubbed):
    assert Scrubber().scrub(text) == scrubbed
