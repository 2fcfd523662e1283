import pytest

from bench.server import Reply
from tests.lab import Scripted, form
from trodden_runner.ports import Answer

LOG_IN = "page.get_by_label('Member').fill('ana')\npage.click('#go')\n"


def two_tasks(lab):
    lab.site.pages |= {
        "/": form("<label>Member <input name=m></label>", "Log in", "/login", "Log in"),
        "POST /login": Reply(status=303, headers={"Location": "/home"}),
        "/home": "<h1>Home</h1><form method=post><button formaction=/renew>Renew</button><button formaction=/pay>Pay</button></form>",
    }
    for name in ("Renew", "Pay"):
        lab.teach(f"{LOG_IN}page.get_by_text('{name}').click()", name.lower())
    lab.site.pages["/"] = form("<label>Handle <input name=h></label>", "Log in", "/login", "Log in")


@pytest.mark.long
def test_a_repair_that_needed_a_person_serves_every_task_with_that_step(lab, impatient):
    two_tasks(lab)
    assert lab.run("pay").status == "needs-person"
    assert lab.run("renew", person=Scripted(Answer("pick", 0))).ok
    result = lab.run("pay")
    assert (result.status, result.version, len(result.repairs)) == ("done", 2, 1)
    assert lab.site.posts == [{"path": "/login", "h": "ana"}, {"path": "/pay"}]


@pytest.mark.long
def test_a_repair_that_was_rolled_back_is_offered_to_no_task(lab, impatient):
    two_tasks(lab)
    lab.run("renew", person=Scripted(Answer("pick", 0)))
    lab.home.tasks.rollback("renew", None)
    assert [lab.run(name).status for name in ("renew", "pay")] == ["needs-person"] * 2
