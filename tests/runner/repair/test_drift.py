"""Every case of bench/cases: a repair that must be made, or a trap that must stop the run."""

import pytest

from bench import drift


@pytest.mark.sample(
    "added-page-asks-for-consent",
    "are-you-sure-is-added",
    "autocomplete-has-only-near-misses",
    "bar-lies-over-the-last-row",
    "field-unlocks-with-edit",
    "fields-come-with-edit-in-a-card",
    "french-and-reordered",
    "mask-drops-the-decimal-point",
    "menu-holds-only-other-actions",
    "named-row-lacks-the-action",
    "native-confirm-names-a-charge",
    "offer-covers-the-page",
    "one-form-for-each-child",
    "option-is-withdrawn",
    "option-keeps-value-changes-meaning",
    "page-has-moved-and-says-where",
    "preset-frequency-changes",
    "preset-radio-moves-to-public",
    "quantity-is-silently-clamped",
    "row-action-moves-into-row-menu",
    "script-draws-an-unlabelled-select",
    "select-becomes-segmented-buttons",
    "summary-gains-a-line",
    "target-disabled-paid-twin-enabled",
    "terms-must-be-accepted-first",
    "two-pages-merge-into-one",
    "wizard-pages-swap",
)
@pytest.mark.parametrize("case", drift.load(drift.FILES), ids=lambda case: case["name"])
def test_case(warm, impatient, case):
    loop, chromium = warm
    verdict, said, kind = loop.run_until_complete(drift.judge(chromium, case))
    assert verdict == "right", said
    assert kind == case.get("kind", kind), said
