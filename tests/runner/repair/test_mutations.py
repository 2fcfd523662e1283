import pytest

from bench import mutations


@pytest.mark.long
def test_seeded_mutations_are_classified_and_never_lead_to_a_wrong_target(warm):
    loop, chromium = warm
    counts = loop.run_until_complete(mutations.on_town(chromium, 200, seed=7))
    assert min(counts["significant"], counts["insignificant"], counts["commits"]) >= 10
    assert (counts["wrong target"], counts["taken for insignificant"], counts["taken for significant"]) == (0, 0, 0)
