import pytest

from trodden_taskgraph.format.site import related


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("shop.example.com", "api.example.com", True),
        ("shop.example.com", "tracker.com", False),
        ("www.example.co.uk", "api.example.co.uk", True),
        ("www.example.co.uk", "www.tracker.co.uk", False),
        ("wiki.office.internal", "login.office.internal", True),
    ],
)
def test_hosts_are_related_below_their_public_suffix(one, other, same):
    assert related(f"https://{one}", f"https://{other}") == same
