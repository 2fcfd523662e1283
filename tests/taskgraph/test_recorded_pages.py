"""Diffing, matching and the checks around a commit, on recorded snapshots of a form and its changes."""

import pytest

from tests import recorded
from tests.recorded import snapshot
from trodden_taskgraph.format.actions import Click, Meaning
from trodden_taskgraph.format.page import Page, Target
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.relocate import Match, relocate
from trodden_taskgraph.page import blockers, outcome
from trodden_taskgraph.page.diff import diff
from trodden_taskgraph.page.form_changes import missing_input, unapproved_change
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.prune import prune


def named(page, title):
    return next(one for one in page.elements if one.title == title)


@pytest.fixture(scope="module")
def query():
    page = snapshot("taught")
    button = named(page, "Send reading")
    step = Step(action=Click(do="click"), target=Meaning(role="button", name=button.title), effect="commit")
    variant = Variant(
        page=Page(url="/"), target=Target(element=button.fingerprint()), tree=prune(page, button, Marker({}, {}))
    )
    return Query.of(step, variant, {})


@pytest.mark.parametrize(
    ("name", "level"),
    [("taught", "none"), ("restyled", "insignificant"), ("reworded", "significant"), ("hidden", "significant")],
)
def test_a_change_is_graded(query, name, level):
    assert diff(query, snapshot(name)).level == level


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("reworded", "Submit reading"),
        ("reworded-beside-another", "Submit reading"),
        ("opposite", None),
        ("only-a-neighbour", None),
        ("hidden", None),
    ],
)
def test_only_a_button_that_means_the_same_is_matched(query, name, title):
    page = snapshot(name)
    result = relocate(MatchContext(query, page), [one for one in page.elements if one.shown])
    assert (result.element.title if isinstance(result, Match) else None) == title


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("restyled", None),
        ("new-optional-field", None),
        ("new-required-field", "Serial number"),
        ("new-ticked-box", "Join the Plus plan"),
        ("new-fee", "$4.50"),
    ],
)
def test_a_form_that_asks_for_more_is_stopped(query, name, cause):
    page = snapshot(name)
    form = (query, page, named(page, "Send reading"), {named(page, "Reading").ref})
    stop = missing_input(*form) or unapproved_change(*form)
    assert (stop and stop.kind) == (cause and "new-input-or-terms")
    assert not stop or cause in stop.found


@pytest.mark.parametrize(
    ("name", "kind"),
    [("thanks", None), ("thanks-reworded", None), ("refused", "site-refused"), ("log-in", "result-unknown")],
)
def test_the_page_after_a_commit_is_judged(name, kind):
    before = snapshot("taught")
    sign = outcome.learn(before, snapshot("thanks"), Marker({}, {}))
    stop = outcome.judge(sign, outcome.Evidence(before, snapshot(name), True, {}))
    assert (stop and stop.kind) == kind


@pytest.mark.parametrize(
    ("name", "kind"),
    [("reworded", None), ("log-in", "log-in-needed"), ("bot-check", "bot-check"), ("outage", "site-down")],
)
def test_a_page_that_blocks_the_way_is_named(query, name, kind):
    page, tree = snapshot(name), query.tree
    stop = blockers.bot_check(page, tree) or blockers.outage(page, tree, 200) or blockers.log_in(page, tree, 200)
    assert (stop and stop.kind) == kind


def test_the_recording_is_what_the_page_scripts_give_today(lab):
    def meaning(page):
        placement = {"ref", "handle", "box", "document"}  # these differ from load to load, and with the fonts
        return [one.model_dump(exclude=placement) for one in (*page.elements, *page.notes)]

    live = lab.wait(recorded.record(lab.chromium, lab.site, "new-ticked-box"))
    assert meaning(live) == meaning(snapshot("new-ticked-box")), "Run `python -m tests.recorded`."
