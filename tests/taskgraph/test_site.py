import pytest

from trodden_taskgraph.format.site import Site, origin_of, related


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


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://straße.example/a", "https://xn--strae-oqa.example"),
        ("https://βόλος.example", "https://xn--nxasmm1c.example"),
        ("HTTPS://ada@MÜNCHEN.example:443", "https://xn--mnchen-3ya.example"),
        ("http://[0:0::1]:8000", "http://[::1]:8000"),
        ("http://other.example\\@shop.example/", ""),
        ("http://shop.example\\x:22", ""),
        ("http:///shop.example", ""),
        ("http://shop.example:99999", ""),
        ("http://sh\udcffop.example", ""),
        ("http://*.example", ""),
        ("ftp://shop.example", ""),
    ],
)
def test_an_origin_is_written_as_a_browser_would_or_not_at_all(url, origin):
    assert origin_of(url) == origin


def test_a_site_with_sharp_s_is_not_the_one_with_double_s():
    site = Site.bind({"main": "https://old.example"}, {"main": "straße.example"})
    assert site.slot_of("https://xn--strae-oqa.example/") == "main"
    assert site.slot_of("https://strasse.example/") is None
