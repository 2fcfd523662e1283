"""What must hold of the diff and of relocation on any page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query, bind_open
from trodden_taskgraph.match.relocate import Match, relocate
from trodden_taskgraph.match.similarity import compare
from trodden_taskgraph.page.diff import diff
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.prune import prune
from trodden_taskgraph.snapshot import LiveElement, Snapshot

VERBS = ["Save", "Delete", "Send", "Cancel", "Renew", "Publish", "Approve", "Reject", "Export", "Archive", "Pay"]
THINGS = ["", " order", " account", " invoice", " draft", " all", " now"]
ASKED = [
    "First name",
    "Last name",
    "E-mail",
    "Phone",
    "City",
    "Postcode",
    "Amount",
    "Comment",
    "Start date",
    "End date",
]
BUTTON = {"role": "button", "tag": "button", "submits": True}
FIELD = {"role": "textbox", "tag": "input"}

deeds = st.builds(str.__add__, st.sampled_from(VERBS), st.sampled_from(THINGS))
marks = st.text("bcdfgxz0123456789", min_size=4, max_size=8)
labelled = st.tuples(st.just(BUTTON), deeds) | st.tuples(st.just(FIELD), st.sampled_from(ASKED))


@st.composite
def forms(draw):
    """The controls of a form, no two of one name, and the one that a step is taught on."""
    controls = [
        LiveElement(
            **kind,
            name=name,
            ref=f"d:{n}",
            group=1,
            sends="POST /form",
            attributes={"id": f"{draw(marks)}{n}", "class": draw(marks)},
            path=f"/html[1]/body[1]/form[1]/div[{n + 1}]/{kind['tag']}[1]",
            box=(10, 40 * n, 100, 30),
        )
        for n, (kind, name) in enumerate(draw(st.lists(labelled, min_size=2, max_size=9, unique_by=lambda one: one[1])))
    ]
    return controls, draw(st.sampled_from(controls))


def page(controls):
    return Snapshot(document="d", heading="Settings", elements=tuple(controls))


def taught(controls, target, **more):
    tree = bind_open(prune(page(controls), target, Marker()), {})
    return Query(target.fingerprint(), "press" if target.submits else "type", tree, commit=target.submits, **more)


def found(query, controls):
    """By the diff, and by relocation."""
    result = relocate(MatchContext(query, page(controls)), [one for one in controls if one.shown])
    elements = diff(query, page(controls)).element, result.element if isinstance(result, Match) else None
    return tuple(one and one.ref for one in elements)


def restyled(data, controls):
    """With new ids, classes, wrappers and order."""
    return [
        one.replace(
            attributes={"id": data.draw(marks), "class": data.draw(marks)},
            path=f"/html[1]/body[1]/main[1]/form[1]/p[{n + 1}]/{one.tag}[1]",
            box=(300, 55 * n, 140, 40),
        )
        for n, one in enumerate(data.draw(st.permutations(controls)))
    ]


@pytest.mark.long
@given(forms())
def test_an_unchanged_page_has_no_diff(form):
    controls, target = form
    change = diff(taught(controls, target), page(controls))
    assert (change.level, change.element) == ("none", target)


@pytest.mark.long
@given(forms(), st.data())
def test_restyling_is_insignificant(form, data):
    controls, target = form
    change = diff(taught(controls, target), page(restyled(data, controls)))
    assert change.level == "insignificant" and change.element.ref == target.ref


@pytest.mark.long
@given(forms(), st.data())
def test_a_target_that_is_gone_is_never_found_in_a_neighbour(form, data):
    controls, target = form
    # Each neighbour even takes over its id and its place.
    heir = data.draw(st.sampled_from([one for one in controls if one is not target]))
    moved = heir.replace(attributes=target.attributes, path=target.path, box=target.box)
    left = [moved if one is heir else one for one in controls if one is not target]
    assert found(taught(controls, target), left) == (None, None)


@given(forms(), st.sampled_from(["hidden", "faint"]))
def test_what_cannot_be_seen_is_not_found(form, how):
    controls, target = form
    now = [one.replace(**{how: True}) if one is target else one for one in controls]
    assert found(taught(controls, target), now) == (None, None)


@pytest.mark.long
@given(forms(), deeds | st.sampled_from(ASKED), st.data())
def test_the_order_of_the_candidates_decides_nothing(form, name, data):
    controls, target = form
    now = [one.replace(name=name) if one is target else one for one in controls]
    query = taught(controls, target)
    assert found(query, now) == found(query, data.draw(st.permutations(now)))


@pytest.mark.long
@given(forms(), st.text(max_size=40), st.text(max_size=40))
def test_likeness_is_a_share_whatever_the_labels(form, name, nearby):
    _, target = form
    assert 0 <= compare(target, target.replace(name=name, nearby=(nearby,))).total <= compare(target, target).total <= 1


@given(
    st.lists(st.from_regex(r"(INV-|Jo Par|)[0-9k]{1,3}", fullmatch=True), min_size=2, max_size=6, unique=True),
    st.data(),
)
def test_a_row_is_picked_by_its_exact_key(keys, data):
    def button(n, key):
        path = f"/html[1]/body[1]/table[1]/tr[{n + 1}]/td[2]/button[1]"
        return LiveElement(**BUTTON, name="Pay", ref=f"d:{n}", row=n + 1, listed=True, nearby=(key,), path=path)

    rows = [button(n, key) for n, key in enumerate(keys)]
    wanted = data.draw(st.sampled_from(rows))
    query = taught(rows, wanted, row=wanted.nearby)
    assert found(query, rows) == (wanted.ref, wanted.ref)
    assert found(query, [one for one in rows if one is not wanted]) == (None, None)
