from datetime import date
from decimal import Decimal

import pytest

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.text import amounts, dates
from trodden_taskgraph.values import typed

TODAY = date(2028, 3, 31)


@pytest.mark.parametrize(
    ("said", "period"),
    {
        "today": "2028-03-31",
        "Yesterday": "2028-03-30",
        "today+1d": "2028-04-01",
        "last-month": "2028-02-01..2028-02-29",
        "last month": "2028-02-01..2028-02-29",
        "last-month.end": "2028-02-29",
        "next-month.start-1d": "2028-03-31",
        "last-week": "2028-03-20..2028-03-26",
        "last-quarter": "2027-10-01..2027-12-31",
        "this-year.start": "2028-01-01",
        "2027-12": "2027-12-01..2027-12-31",
        "last-month..today": "2028-02-01..2028-03-31",
        "today..last-month": "None",
        "2027-02-30": "None",
    }.items(),
)
def test_what_a_date_means(said, period):
    assert str(dates.asked_for(said, TODAY)) == period


def taught(text, name="day", language="en"):
    return typed.learn(Parameter(name=name), text, None, language)


@pytest.mark.parametrize(
    ("example", "name", "language", "said", "written"),
    [
        ("2026-10-13", "day", "en", "yesterday", "2028-03-30"),
        ("13.10.2026", "day", "en", "2028-01-05", "05.01.2028"),
        ("10/13/2026", "day", "en", "2028-01-05", "01/05/2028"),
        ("13.10.2026", "day", "en", "2028-01-05T00:00:00Z", "05.01.2028"),
        ("3/4/2026", "day", "fr", "2028-01-05", "5/1/2028"),
        ("13 Oct 2026", "day", "en", "today", "31 Mar 2028"),
        ("October 13, 2026", "day", "en", "2028-01-05", "January 5, 2028"),
        ("Oktober 2026", "month", "de", "this-month", "März 2028"),
        ("10/2026", "month", "en", "last-month", "02/2028"),
        ("2026-10", "month", "en", "today", "2028-03"),
        ("13/10/2026", "date_from", "en", "last-month", "01/02/2028"),
        ("13/10/2026", "date_to", "en", "last-month", "29/02/2028"),
        ("13/10/2026", "day", "en", "01/02/2028", "01/02/2028"),
    ],
)
def test_a_date_is_written_as_the_site_was_taught(example, name, language, said, written):
    assert typed.for_site(taught(example, name, language), said, TODAY) == written


@pytest.mark.parametrize(
    ("example", "said", "says"),
    [
        ("03/04/2026", "today", "could be dd/mm/yyyy or mm/dd/yyyy"),
        ("13/10/2026", "last-month", "Give last-month.start or last-month.end"),
        ("2026-10", "last-quarter", "is several"),
        ("2026-10-13", "25/12/85", "could be in 1985 or 2085"),
        ("2026-10-13", "last-mnth", "not a date that Trodden knows"),
    ],
)
def test_a_date_that_would_be_a_guess_is_refused(example, said, says):
    with pytest.raises(BadInput, match=says):
        typed.for_site(taught(example), said, TODAY)


@pytest.mark.parametrize("text", ["10.5.3", "1234-56", "INV-2026-10", "May", "555-12-2026x"])
def test_other_text_is_no_date(text):
    assert taught(text).kind == "text"


@pytest.mark.parametrize(
    ("text", "readings"),
    {
        "1.234,50": {"1234.50"},
        "1,234.50": {"1234.50"},
        "1 234,5": {"1234.5"},
        "1,234": {"1234", "1.234"},
        "-0,125": {"-0.125"},
        "12,34,5": set(),
    }.items(),
)
def test_amounts(text, readings):
    assert set(amounts.readings(text).values()) == set(map(Decimal, readings))


def test_a_clear_number_is_written_plainly_and_any_other_is_the_sites_to_judge():
    amount = Parameter(name="amount", kind="number", written=(".",))
    written = {"1,200.50": "1200.50", "1.200,50 €": "1200.50", "1,5": "1.5", "007": "007", "1,200": "1,200", ".5": ".5"}
    assert {said: typed.for_site(amount, said, TODAY) for said in written} == written
