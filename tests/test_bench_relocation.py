"""The relocation benchmark: how it reads the data, and that its fit really leaves sites out."""

import json

import numpy

from bench.relocation import fit
from bench.relocation.pairs import AS_CRAWLED, PERTURBATIONS, read


def crawled(tag, text, y, height=20, path=""):
    return {
        "tag": tag,
        "visibleText": [text],
        "neighborText": [],
        "classList": [],
        "xpath": f"/html[1]/body[1]/div[1]{path}",
        "location": {"x": 0, "y": y, "width": 100, "height": height},
    }


def pair(tmp_path, scrolled=0):
    page = [
        crawled("DIV", "Help Jobs", -scrolled, 3000),
        crawled("A", "Help", 10 - scrolled, path="/a[1]"),
        crawled("A", "Jobs", 50 - scrolled, path="/a[2]"),
        crawled("A", "Skip", -9999, path="/a[3]"),
    ]
    file = tmp_path / "site.json"
    file.write_text(json.dumps({"candidates": page, "pairs": [{"old": crawled("A", "Help", 10), "answer": 1}]}))
    return read(file)[0]


def test_the_top_of_a_page_that_was_crawled_scrolled_is_still_visible(tmp_path):
    found = pair(tmp_path, scrolled=1200)
    assert found.answer.box == (0, 10, 100, 20)
    assert [one.name for one in found.candidates] == ["Help Jobs", "Help", "Jobs"]


def test_relabelling_the_answer_leaves_its_rivals_alone(tmp_path):
    changed = PERTURBATIONS["only the answer is relabelled"](pair(tmp_path))
    assert [one.name for one in changed.candidates] == ["Help Jobs", "Uryc", "Jobs"]
    assert changed.answer is changed.page[1]


def cases(site, winner, loser, count):
    """Pairs whose answer has one feature and whose rival has another."""
    rival = [(key == loser) - (key == winner) for key in fit.FEATURES]
    return [fit.Case(site, AS_CRAWLED, numpy.array([rival], dtype=float))] * count


def test_a_site_has_no_say_in_the_weights_that_it_is_tested_with():
    usual = [one for site in "abc" for one in cases(site, "href", "class", 5)]
    odd = cases("odd", "class", "href", 100)
    weights, held_out = fit.cross_validate(usual + odd, fit.models()[:3])
    assert odd[0].right(weights) and not odd[0].right(held_out["odd"])
    assert held_out["odd"] == fit.cross_validate(usual, fit.models()[:3])[0]


def test_weights_stay_at_the_prior_without_evidence_and_never_go_below_zero():
    model = fit.models()[0]
    weights, _ = fit.cross_validate([one for site in "abc" for one in cases(site, "", "size", 20)], [model])
    assert weights["href"] == model.prior["href"] and weights["size"] == 0


def test_a_tie_or_an_answer_outside_the_shortlist_is_a_miss():
    assert not cases("a", "", "", 1)[0].right({"label": 1})
    assert not fit.Case("a", AS_CRAWLED, None).right({"label": 1})
