import pytest

from trodden_taskgraph.page import outcome
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import Note, Snapshot

BEFORE = Snapshot(url="http://x/pay", document="a", heading="Pay", notes=(Note(text="Pay", heading=True),))


def page(*lines):
    notes = (Note(text=lines[0], tone="status"), *(Note(text=line) for line in lines[1:]))
    return Snapshot(url="http://x/done", document="b", notes=notes)


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (["Payment 99 sent to Bo Chen on 3 May 2031."], None),
        (["Thanks! We have paid BO CHEN."], None),
        (["Payment sent."], None),
        (["Sent, with no errors.", "If there is a problem, call us."], None),
        (["Payment 99 sent to Mallory on 3 May 2031."], "result-unknown"),
        (["Payment 99 sent to Bo Chen on 3 May 2031.", "Returned: insufficient funds."], "result-unknown"),
        (["Payment already sent to Bo Chen earlier today."], "result-unknown"),
        (["Your payment is pending."], "result-unknown"),
        (["Your payment was cancelled."], "result-unknown"),
        (["Payment 99 was not sent to Bo Chen."], "site-refused"),
        (["0 payments sent."], "site-refused"),
        (["Sorry, your card was declined."], "site-refused"),
    ],
)
def test_success_survives_rewording_but_not_bad_news(lines, kind):
    taught = outcome.learn(BEFORE, page("Payment 12 sent to Ana Silva on 1 June 2030."), Marker({"payee": "Ana Silva"}))
    stop = outcome.judge(taught, outcome.Evidence(BEFORE, page(*lines), True, {"payee": "Bo Chen"}, "Send"))
    assert (stop and stop.kind) == kind


def test_an_error_beside_the_sign_of_success_is_no_refusal():
    taught, after = outcome.learn(BEFORE, page("Order placed."), Marker({})), page("Order placed.")
    after = after.replace(notes=(*after.notes, Note(text="The receipt could not be sent.", tone="error")))
    assert outcome.judge(taught, outcome.Evidence(BEFORE, after, True, {}, "Order")).kind == "result-unknown"


def test_a_refusal_quotes_the_errors_at_the_fields_too():
    taught = outcome.learn(BEFORE, page("Order placed."), Marker({}))
    errors = (Note(text=one, tone="error") for one in ("Please correct the error below.", "Use at most 2 decimals."))
    stop = outcome.judge(taught, outcome.Evidence(BEFORE, page("").replace(notes=tuple(errors)), True, {}, "Order"))
    assert (stop.kind, "below. Use at most 2 decimals." in stop.found) == ("site-refused", True)
