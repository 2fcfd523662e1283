"""Recognizes pages that block a run although the site has not changed: bot checks, outages and log-ins."""

from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.language import ideas, mentions
from trodden_taskgraph.match.query import FIELDS, TYPED
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop

SPARSE = 8  # on a page with no more lines than this, each line counts as a headline


def _headlines(snapshot: Snapshot, taught: PageTree) -> list[str]:
    body = [note for note in snapshot.notes if note.region not in SIDE_REGIONS]
    lines = [snapshot.heading, *(note.text for note in body if len(body) <= SPARSE or note.region == "dialog")]
    return [line for line in lines if line and line != taught.heading]


def bot_check(snapshot: Snapshot, taught: PageTree) -> Stop | None:
    known = {*taught.others, *(one.title for one in taught.form)}
    controls = [one.title for one in snapshot.elements if one.shown and one.role != "link" and one.title not in known]
    # "Protected by reCAPTCHA" is a notice, not a challenge.
    lines = [line for line in _headlines(snapshot, taught) if not mentions(line, "bot_notice")]
    line = next((line for line in (*lines, *controls) if mentions(line, "bot")), None)
    return Stop("bot-check", f"the page says '{line}'") if line else None


def outage(snapshot: Snapshot, taught: PageTree, status: int) -> Stop | None:
    if status >= 500 or status == 429:
        return Stop("site-down", f"the site answered with HTTP {status}")
    # Above a working form, a line about maintenance is only a notice.
    working = any(one.shown and one.role in FIELDS and one.region not in SIDE_REGIONS for one in snapshot.elements)
    lines = [line for line in _headlines(snapshot, taught) if line == snapshot.heading or not working]
    topic = ideas(taught.heading) - ideas("service")
    line = next((line for line in lines if mentions(line, "outage") and not ideas(line) & topic), None)
    return Stop("site-down", f"the page says '{line}'") if line else None


def is_missing(snapshot: Snapshot, taught: PageTree, status: int) -> bool:
    # Some hosts serve every route of a single-page application with a 404.
    unlike = snapshot.heading != taught.heading or not taught.heading
    return unlike and (status in (404, 410) or bool(mentions(snapshot.heading, "missing")))


def log_in(snapshot: Snapshot, taught: PageTree, status: int) -> Stop | None:
    shown = [one for one in snapshot.elements if one.shown and one.region not in SIDE_REGIONS]
    fields = [one for one in shown if one.role in TYPED]
    asks = any(one.attributes.get("type") == "password" for one in fields) and len(fields) <= 3
    titled = "@login" in ideas(snapshot.heading) - ideas(taught.heading)
    if status == 401 or asks or titled:
        return Stop("log-in-needed", f"a log-in page ('{snapshot.heading or snapshot.title}')")
    return None


def second_factor(snapshot: Snapshot) -> Stop | None:
    if any(one.shown and one.attributes.get("type") == "password" for one in snapshot.elements):
        return None  # a log-in page, which may well offer a passkey too
    fields = [
        one.title for one in snapshot.elements if one.shown and one.role in TYPED and one.region not in SIDE_REGIONS
    ]
    lines = (*_headlines(snapshot, PageTree()), *fields[:1])
    line = next((line for line in lines if mentions(line, "one_time") or mentions(line, "approval")), None)
    return Stop("log-in-needed", f"a second factor ('{line}')") if line else None
