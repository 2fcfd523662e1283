import re

import pytest

from bench.server import Reply
from tests.lab import form
from trodden_taskgraph.editing import edits
from trodden_taskgraph.errors import BadInput

LOG_IN = form(
    "<label>User <input name=u></label><label>Password <input type=password name=p></label>", "Log in", "/in", "Log in"
)
WRONG = "page.get_by_label('User').fill('ada')\npage.get_by_label('Password').fill('not-it-42')\npage.click('#go')\n"


@pytest.mark.sample("401")
@pytest.mark.parametrize("status", [200, 401])
def test_a_wrong_password_must_be_refused(lab, site, impatient, status):
    site.pages |= {"/": LOG_IN, "POST /in": Reply(f"<p role=alert class=error>Wrong password.</p>{LOG_IN}", status)}
    lab.teach(WRONG + "expect(page.get_by_role('heading')).to_be_visible()")
    assert "must be refused" in lab.steps()[2]
    assert lab.run(password="not-it-42").ok
    # The user's own assertion would hold on both of these pages.
    site.pages["POST /in"] = "<h1>Welcome</h1>"
    assert lab.run(password="not-it-42").error.expected == "a refusal"
    site.pages["POST /in"] = Reply("<h1>Server error</h1>", 500)
    assert lab.run(password="not-it-42").error.kind == "site-down"


@pytest.mark.long
def test_a_refusal_and_a_fresh_value_can_be_set_afterwards(lab, site, impatient):
    site.pages["/"] = form("<label>Email <input name=e></label>")
    lab.teach("page.get_by_label('Email').fill('ada@example.test')\npage.click('#go')")
    lab.change(edits.set_fresh, "email", "u-<random>.<digits>@example.test")
    sent = [lab.run().ok and site.posts[0]["e"] for _ in range(2)]
    assert sent[0] != sent[1] and all(re.fullmatch(r"u-\w{10}\.\d{8}@example\.test", one) for one in sent)
    assert lab.run(email="bo@example.test").ok and site.posts[0]["e"] == "bo@example.test"
    with pytest.raises(BadInput, match="needs one of <random>"):
        lab.change(edits.set_fresh, "email", "fixed")
    lab.change(edits.set_refused, 3, True)
    assert lab.run().error.kind == "check-failed"
    site.pages["POST /save"] = "<p role=alert class=error>That address is taken.</p>"
    assert lab.run().error.kind == "result-unknown" and not site.posts  # the last run's commit went through
    assert lab.run(again=True).ok
