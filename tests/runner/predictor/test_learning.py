import math
import random
from xml.etree import ElementTree

import pytest

from tests.examples import made_up
from trodden_runner.predictor import plots, styles, training
from trodden_runner.predictor.model import ASK_FROM, Predictor
from trodden_runner.predictor.scores import Case, score, timing
from trodden_taskgraph.store.library.experience import Example


def test_scores_of_cases_worked_by_hand():
    risks, needed = (0.9, 0.6, 0.6, 0.1, 0.1, 0.0), (True, True, False, True, False, False)
    found = score([Case("run", *pair) for pair in zip(risks, needed, strict=True)])
    assert (found.caught, found.missed, found.false_alarms, found.rightly_quiet) == (2, 1, 1, 2)
    assert [found.accuracy, found.precision, found.recall, found.f1] == pytest.approx([2 / 3] * 4)
    assert found.auc == pytest.approx(7 / 9)  # of nine pairs, six are in order and two are tied
    assert found.calibration_error == pytest.approx((0.1 + 2 * 0.1 + 2 * 0.4) / 6)


@pytest.mark.parametrize(
    ("asks", "expected"), [("..x.", 1), (".xx.", 1 - 1 / 16), ("x.x.", 1 - 4 / 16), ("xx.x", 0), ("..xx", 1)]
)
def test_timing_rewards_the_right_step_and_charges_for_early_alarms_by_their_distance(asks, expected):
    cases = [Case("run", float(mark == "x"), n == 2) for n, mark in enumerate(asks)]
    assert timing([*cases, Case("quiet run", 1, False)]) == expected


@pytest.mark.long
def test_a_fit_finds_the_true_chances():
    chance, truth = random.Random(3), lambda doubt, alert: 1 / (1 + math.exp(2 - 1.5 * doubt + alert))
    drawn = [(chance.random(), chance.random() < 0.5) for _ in range(8_000)]
    examples = [
        Example(
            "",
            "",
            1,
            {"doubt": doubt, "alert": alert},
            outcome="failed" if chance.random() < truth(doubt, alert) else "worked",
        )
        for doubt, alert in drawn
    ]
    fitted = Predictor(training.fit(examples))
    for doubt, alert in ((0, 0), (1, 0), (0.5, 1)):
        assert fitted.risk({"doubt": doubt, "alert": alert}) == pytest.approx(truth(doubt, alert), abs=0.03)
    assert fitted.weights["grave"] == Predictor().weights["grave"], "a sign that was never seen keeps its weight"


@pytest.mark.parametrize(("sites", "by"), [(7, "site"), (2, "run")])
def test_no_site_or_run_is_on_both_sides_of_a_split(sites, by):
    examples = made_up(200, sites=sites)
    held_out_by, folds = training.folds_of(examples)
    groups = [one.site if by == "site" else one.episode for one in examples]
    assert held_out_by == by and len(set(folds)) == 5
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))


def test_what_holds_on_one_site_alone_earns_no_credit():
    signs = ("changed", "twins", "unnamed", "sidelines")
    examples = [one for n, sign in enumerate(signs) for one in made_up(100, n, 1, sign)]
    for n, one in enumerate(examples):
        one.site = signs[n // 100]
    assert score(training.judged(Predictor(training.fit(examples)), examples)).recall == 1
    assert training.evaluate(examples).scores["trained"].recall == 0


def test_a_model_is_kept_only_if_it_is_better_on_what_was_held_out():
    examples = made_up(300)
    evaluation = training.evaluate(examples)
    quality = training.train(examples, evaluation).quality
    assert (quality.recall, quality.precision, evaluation.scores["first day"].recall) == (1, 1, 0)
    assert len(ElementTree.fromstring(plots.draw(evaluation.cases)).findall(".//{*}polyline")) == 4

    # On one site of three, a small change means failure; on the others it is all but always there, and harmless.
    harmless = [Example(f"run {n}", f"site {n % 2}", 1, {"changed": 1}, outcome="worked") for n in range(200)]
    contrary = [*made_up(100, sites=1), *harmless]
    assert training.train(contrary, training.evaluate(contrary)) is None


def attended(*episodes):
    """'.' approves, 'c' corrects, and a digit takes over for that many steps."""
    replies = {".": ("approved", 0), "c": ("corrected", 1)}
    return [
        Example(str(n), "", 1, {}, response=response, by_hand=by_hand, outcome="worked")
        for n, episode in enumerate(episodes)
        for response, by_hand in (replies.get(mark) or ("took-over", int(mark)) for mark in episode)
    ]


def test_stopping_a_run_early_is_neither_late_nor_a_takeover():
    def run(n):
        first = Example(str(n), "", 1, {}, step_id="a", response="approved", outcome="worked")
        return [first, Example(str(n), "", 2, {"late": 0.2}, step_id="b", response="stopped")]

    habits = styles.habits_of([one for n in range(4) for one in run(n)])
    assert habits.position == pytest.approx(0.2) and styles.style_of(habits) != "takeover"


def test_on_the_first_day_a_step_that_went_wrong_last_time_is_asked_about_in_any_style():
    for style in styles.STYLES:
        assert Predictor().risk({style: 1, "failed-last": 1, "failure-rate": 1 / 21}) >= ASK_FROM


@pytest.mark.parametrize(
    ("episodes", "style"),
    [
        (("........", ".......", "...c......"), "hands-off"),
        (("c.2.c.c.", ".3.cc..", "c.c.2.c."), "hands-on"),
        ((".c......", "..c....", "c...c...."), "collaborative"),
        (("......4", ".....3", "..c....5"), "takeover"),
    ],
)
def test_styles_are_told_apart(episodes, style):
    assert styles.style_of(styles.habits_of(attended(*episodes))) == style
    assert styles.habits_of(attended(*episodes[:2])) is None
