import json
from datetime import date

import pytest

from trodden_taskgraph.contract.listings import total_in_replies
from trodden_taskgraph.page.calendars import first_month_in, month_index, shows
from trodden_taskgraph.page.totals import stated_total
from trodden_taskgraph.snapshot import Note, Snapshot


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("1-25 of 87", 87),
        ("(26–50/87)", 87),
        ("26 bis 50 von 1.204 Einträgen", 1204),
        ("1-10 of 87", 0),  # another list's
        ("Open 1-25 May, room 12", 0),
        ("2026-01-25, invoice 87", 0),
    ],
)
def test_a_total_is_read_from_a_line_about_just_these_rows(line, total):
    assert stated_total(Snapshot(notes=(Note(text=line),)), 25) == total


@pytest.mark.parametrize(
    ("reply", "total"),
    [
        ({"count": 9, "results": [{"name": "Bolt"}, {"name": "Nut"}]}, 9),
        ({"meta": {"totalCount": 9}, "data": [{"name": "Bolt"}, {"name": "Nut"}]}, 9),
        ({"recordsTotal": 40, "recordsFiltered": 9, "data": [["Bolt"], ["Nut"]]}, 9),
        ({"count": 9, "results": [{"name": "Mail"}, {"name": "Chat"}]}, 0),
    ],
)
def test_a_total_is_read_from_the_reply_that_brought_these_rows(reply, total):
    assert total_in_replies([json.dumps(reply)], ["Bolt M4", "Nut M4"]) == total


@pytest.mark.parametrize("caption", ["March 2027", "Mar 2027", "März 2027", "marzo de 2027", "2027年3月", "03/2027"])
def test_a_calendars_caption(caption):
    assert first_month_in(caption) == month_index(date(2027, 3, 1))


def test_a_field_shows_a_day_in_any_layout():
    day = date(2027, 3, 17)
    assert all(shows(text, day) for text in ("17.03.2027", "3/17/27", "March 17th, 2027", "2027-03-01 to 2027-03-17"))
    assert not any(shows(text, day) for text in ("17.04.2027", "March 2027", "117.03.2027"))
