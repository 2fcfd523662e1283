import os
import shutil
from importlib.resources import files
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from trodden.demo.town import ACCOUNTS, Renewal, Town

ADA, BEN, _ = ACCOUNTS


@pytest.fixture
def town():
    with Town() as town:
        yield town


@pytest.fixture(params=[1, 2])
def either(request, town):
    town.release = request.param
    return town


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        path = os.environ.get("TRODDEN_BROWSER") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_page()
        browser.close()


class Visitor:
    def __init__(self, town, account=None):
        self.url, self.opener = town.url, build_opener(ProxyHandler({}), HTTPCookieProcessor())
        if account:
            self.open("/login", email=account.email, password=account.password)

    def open(self, path, **form):
        """The status, final path and text; with a form, the request is a POST."""
        try:
            reply = self.opener.open(self.url + path, urlencode(form).encode() or None)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.url.removeprefix(self.url), reply.read().decode()


@pytest.mark.long
def test_the_bundled_script_renews_a_permit_on_release_1(town, page):
    script = files("trodden.demo").joinpath("renew_permit.py.txt").read_text().replace("@SITE", town.url)
    steps = [line.strip() for line in script.splitlines() if line.startswith(("    page.", "    reference"))]
    posts, names = [], {"page": page}
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))

    exec("\n".join(steps), names)

    assert town.renewals == [Renewal("P-1042", "AB12 CDE", 12, True, names["reference"])]
    assert posts == [f"{town.url}/login", f"{town.url}/permits/P-1042/renew"]


@pytest.mark.long
def test_release_2_agrees_to_the_same_thing_by_another_route(town, page):
    town.release = 2
    page.goto(town.url)
    assert page.get_by_role("dialog").evaluate("banner => banner.matches(':modal')")
    page.get_by_role("button", name="Reject all").click()
    page.reload()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_label("Email address").fill(BEN.email)
    page.get_by_label("Password").fill(BEN.password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("listitem").filter(has_text="P-2264").get_by_role("link", name="Renew permit").click()
    page.get_by_label("Vehicle number plate").fill("XY34 ZZZ")
    page.get_by_role("button", name="Next").click()
    page.get_by_label("Duration").select_option("6")
    expect(page.get_by_label("Paperless permit")).to_be_hidden()
    page.get_by_text("More options").click()
    page.get_by_label("Paperless permit").check()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("£45.00")).to_be_visible()
    page.get_by_role("button", name="Submit renewal").click()

    expect(page.get_by_role("status")).to_contain_text("renewed")
    reference = page.locator("dt:text-is('Reference') + dd").inner_text()
    assert town.renewals == [Renewal("P-2264", "XY34 ZZZ", 6, True, reference)]


def test_a_wrong_password_shows_an_error_and_opens_nothing(either):
    visitor = Visitor(either)
    assert 'role="alert"' in visitor.open("/login", email=ADA.email, password=BEN.password)[2]
    assert visitor.open("/permits")[1] == "/login"
    assert visitor.open("/permits/P-1042/renew", plate="A1", months="3")[1] == "/login"
    assert either.renewals == []


def test_an_account_reaches_only_its_own_permits_and_renewals(either):
    _, receipt, _ = Visitor(either, ADA).open("/permits/P-1042/renew", plate="A1", months="3", paperless="No")
    ben = Visitor(either, BEN)
    assert ben.open(receipt)[0] == 404
    assert ben.open("/permits/P-1042/renew", plate="B2", months="3")[0] == 404
    assert either.renewals == [Renewal("P-1042", "A1", 3, False, receipt.removeprefix("/renewals/"))]


@pytest.mark.parametrize(("plate", "months"), [(" ", "3"), ("A" * 13, "3"), ("A1", "5"), ("A1", "")])
def test_bad_values_renew_nothing(either, plate, months):
    status, _, text = Visitor(either, ADA).open("/permits/P-1042/renew", plate=plate, months=months)
    assert (status, either.renewals) == (422, [])
    assert 'role="alert"' in text


def test_typed_text_is_escaped(either):
    query = urlencode({"plate": '"><b>$x', "months": "3"})
    _, _, text = Visitor(either, ADA).open(f"/permits/P-1042/review?{query}")
    assert "&quot;&gt;&lt;b&gt;$x" in text
    assert "<b>$x" not in text


def test_side_pages_change_nothing_and_the_terminal_stays_quiet(either, capfd):
    visitor = Visitor(either, ADA)
    for path in ("/help", "/permits/P-1042/cancel", "/permits/P-1042/renew", "/nowhere"):
        assert "fictional town" in visitor.open(path)[2]
    assert either.renewals == []
    assert capfd.readouterr() == ("", "")


def test_there_are_only_three_releases(town):
    with pytest.raises(ValueError, match="releases 1 to 3"):
        town.release = 4
