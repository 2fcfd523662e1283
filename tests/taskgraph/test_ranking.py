"""The fitted score orders candidates, and decides nothing about safety."""

import pytest

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match import ranking
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.relocate import SHORTLIST, Miss, rank, relocate
from trodden_taskgraph.match.similarity import compare
from trodden_taskgraph.snapshot import LiveElement, Snapshot

HERE = {"box": (100, 100, 80, 30), "path": "/html[1]/body[1]/nav[1]/ul[1]/li[2]/button[1]"}
FAR = {"box": (1500, 4000, 400, 90), "path": "/html[1]/body[1]/footer[1]/div[3]/p[1]/button[1]"}


def button(name, place, **more):
    return LiveElement(role="button", tag="button", name=name, **{"ref": name, **place, **more})


def test_an_element_that_is_only_translated_outranks_a_distant_one_with_a_similar_label():
    now = [button("Help centre", FAR), button("Hilfe", HERE)]
    assert rank(button("Help", HERE), now)[0].element.name == "Hilfe"


def test_an_unchanged_label_outranks_a_similar_one_that_took_its_place():
    now = [button("Order history", HERE), button("Order", HERE | {"box": (900, 700, 80, 30)})]
    assert rank(button("Order", HERE), now)[0].element.name == "Order"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"attributes": {"testid": "save"}}, {"attributes": {"testid": "undo"}}),
        ({"sends": "POST /orders"}, {"sends": "POST /search"}),
        ({"section": ("Billing",)}, {"section": ("Newsletter",)}),
    ],
)
def test_a_property_that_the_fit_never_saw_still_counts(ours, theirs):
    moved = button("Go", HERE | {"box": (100, 150, 80, 30)}, **ours)
    assert rank(button("Go", HERE, **ours), [button("Go", HERE, **theirs), moved])[0].element is moved


@pytest.mark.parametrize("taught", [Element(role="button", tag="button"), button("Save", HERE)])
def test_an_unchanged_element_scores_one_whatever_it_lacks(taught):
    assert ranking.score(ranking.features(taught, taught, compare(taught, taught))) == pytest.approx(1)


def test_position_does_not_choose_between_twins():
    twins = (button("Export", HERE, ref="near"), button("Export", FAR, ref="far"))
    result = relocate(MatchContext(Query(button("Export", HERE), "press"), Snapshot(elements=twins)), twins)
    assert isinstance(result, Miss) and result.kind == "ambiguous"


def test_a_crowd_of_neighbours_does_not_hide_a_distant_twin():
    taught = button("Delete", HERE)
    crowd = [button(f"Tool {n}", HERE) for n in range(SHORTLIST)]
    page = (button("Remove", HERE, ref="near"), *crowd, button("Remove", FAR, ref="far"))
    assert rank(taught, page)[-1].element.ref == "far"
    result = relocate(MatchContext(Query(taught, "press"), Snapshot(elements=page)), page)
    assert isinstance(result, Miss) and result.kind == "ambiguous"
