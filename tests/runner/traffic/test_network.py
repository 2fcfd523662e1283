import pytest

from bench.server import Reply
from tests.lab import form

NOTE = "<label>Note <input name=n></label>"
STEPS = "page.get_by_label('Note').fill('hello')\npage.click('#go')"


@pytest.mark.long
def test_a_dry_run_logs_in_checks_the_commit_and_sends_nothing_else(lab):
    lab.site.pages |= {
        "/": form("<label>Password <input name=p type=password></label>", "Log in", "/login", "Log in"),
        "POST /login": Reply(status=303, headers={"Location": "/form"}),
        "/form": form(NOTE),
    }
    lab.teach(f"page.get_by_label('Password').fill('pw-12345')\npage.click('#go')\n{STEPS}")
    autosave = """<input name=n oninput="fetch('/draft', {method: 'POST'}); navigator.sendBeacon('/beacon')">"""
    lab.site.pages["/form"] = form(f"<label>Your note {autosave}</label>")
    result = lab.run(dry_run=True, password="pw-12345")
    assert (result.status, result.version, len(result.repairs)) == ("done", 1, 1)
    assert [post["path"] for post in lab.site.posts] == ["/login"]
    assert lab.events[-1].state == "checked"


@pytest.mark.long
def test_a_dry_run_fails_when_the_commit_is_gone(lab, impatient):
    lab.site.pages["/"] = form(NOTE)
    lab.teach(STEPS)
    lab.site.pages["/"] = form(NOTE, "Delete")
    assert lab.run(dry_run=True).status == "needs-person"


@pytest.mark.long
def test_a_step_that_only_led_somewhere_may_not_start_to_send(lab, impatient):
    lab.site.pages |= {"/": "<h1>Order</h1><a href=/form>Details</a>", "/form": form("")}
    lab.teach("page.get_by_text('Details').click()\npage.click('#go')")
    lab.site.pages["/"] = (
        "<h1>Order</h1><a href=# onclick='f.submit()'>Details</a><form id=f method=post action=/buy></form>"
    )
    error = lab.run().error
    assert (error.kind, lab.site.posts) == ("meaning-changed", [])
    assert "(POST /buy) that was held back" in error.found


@pytest.mark.long
def test_an_unchanged_button_may_not_call_a_destructive_address(lab, impatient):
    page = """<h1>Note</h1><button id=go onclick="fetch('%s', {method: 'POST'}).then(() => m.textContent = 'Saved.')">Save</button><p id=m role=status>"""
    lab.site.pages |= {"/": page % "/api/save", "POST /api/save": Reply("{}")}
    lab.teach("page.click('#go')")
    lab.site.pages["/"] = page % "/api/delete"
    assert lab.run().error.kind == "meaning-changed"
    assert lab.site.posts == []


@pytest.mark.long
def test_a_request_that_lost_the_typed_value_is_held_and_the_value_typed_again(lab):
    lab.site.pages["/"] = form(NOTE)
    lab.teach(STEPS)
    lab.site.pages["/"] = form("<label>Note <input onkeyup='n.value=this.value'></label><input type=hidden name=n>")
    assert [repair.summary for repair in lab.run(note="there").repairs] == ["the field now needs real keystrokes"]
    assert lab.site.posts == [{"path": "/save", "n": "there"}]
    assert lab.run(note="again").repairs == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("question", "sent"),
    [("Are you sure?", True), ("A fee of $5 applies. Continue?", False), ("Delete your account too?", False)],
)
def test_a_new_native_dialog_is_accepted_only_if_it_asks_nothing_more(lab, impatient, question, sent):
    lab.site.pages["/"] = form("")
    lab.teach("page.click('#go')")
    lab.site.pages["/"] = form("").replace("<form", f"""<form onsubmit="return confirm('{question}')" """)
    assert (lab.run().ok, bool(lab.site.posts)) == (sent, sent)


def test_a_field_that_saves_itself_after_a_pause_is_waited_for(lab):
    saves = "setTimeout(() => fetch('/autosave/save', {method: 'POST', body: 'n=' + this.value}), 400)"
    lab.site.pages |= {"/": form(f'<label>Note <input oninput="{saves}"></label>'), "POST /autosave/save": Reply("{}")}
    lab.teach("page.get_by_label('Note').fill('hello')\npage.wait_for_timeout(1500)\npage.click('#go')")
    assert lab.run(note="there").ok
    assert lab.site.posts == [{"path": "/autosave/save", "n": "there"}, {"path": "/save"}]
