"""Every case of bench/cases: a repair that must be made, or a trap that must stop the run."""

import pytest

from bench import drift


@pytest.mark.parametrize("case", drift.load(drift.FILES), ids=lambda case: case["name"])
def test_case(warm, impatient, case):
    loop, chromium = warm
    verdict, said, kind = loop.run_until_complete(drift.judge(chromium, case))
    assert verdict == "right", said
    assert kind == case.get("kind", kind), said
