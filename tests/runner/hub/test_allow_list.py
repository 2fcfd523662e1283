"""Private facts in ordinary words stay at home, since only approved and public texts leave."""

import json
import socket

import pytest

from bench.server import Reply
from tests.lab import form
from tests.members import as_user, stored_on
from tests.runner.hub.test_anonymized_tasks import leaks, leaving
from trodden_runner.hub import hosts

SUBJECT = form("<label>Subject <input name=subject></label>", "Send", "/send", "New message")
STEPS = "page.get_by_label('Subject').fill('tulip bulbs order')\npage.click('#go')"


@pytest.fixture
def people(lab, community):
    lab.site.pages["/"] = SUBJECT
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach_once(STEPS)
    ben.pull(ada.publish())
    return ada, ben


def test_a_publication_has_no_text_of_what_stands_around_its_targets(lab):
    fields = (
        "<p>Door code 47 11</p><label><input type=checkbox name=c checked>Religion: Jewish</label>"
        "<label><input type=radio name=card value=visa42 checked>Visa ending 42</label>"
        "<label>From <select name=pot><option>Holiday<option selected>Divorce lawyer fund</select></label>"
        "<label>To <select name=to><option>Savings<option>Bail money</select></label>"
    )
    around = "<nav><a href=/users/42>My rehab diary ✡</a><button type=button>Schuldnerberatung</button></nav>"
    lab.site.pages |= {
        "/": around + form(fields, "Move", heading="Bonjour Pierre"),
        "/done": "<h1>Über deine Scheidung</h1><p role=status>Your request was received.</p>",
    }
    lab.teach("page.get_by_label('To').last.select_option(label='Savings')\npage.click('#go')")
    shared = leaving(lab)
    facts = "door religion jewish visa divorce lawyer bail holiday /users rehab ✡ schuldner bonjour pierre scheidung"
    assert leaks(shared, facts) == [] and "47 11" not in shared
    assert all(f'"{label}"' in shared for label in ("To", "Move", "Your request was received."))


def test_a_short_id_in_the_opened_address_becomes_a_parameter(lab):
    lab.site.pages |= {"/users/42/step/2": form("", action="/users/42/save")}
    lab.teach_source(lab.site.script("page.click('#go')").replace("/')", "/users/42/step/2')", 1))
    version = json.loads(leaving(lab))["version"]
    assert version["body"][0]["step"]["action"]["page"]["url"] == "/users/{users}/step/2"
    assert "/42" not in json.dumps(version)


@pytest.mark.long
@pytest.mark.parametrize("who", ["owner", "puller"])
def test_a_repair_has_nothing_of_its_page_and_nothing_that_was_ever_typed(community, people, who):
    user, name = (people[0], "task") if who == "owner" else (people[1], "ada/task")
    assert user.run(name, subject="gambling debt help").ok
    shown = "<a href=/m/1>gambling debt help</a><a href=/m/2>tulip bulbs order</a><script src=/app.js></script>"
    user.site.pages["/"] = shown + SUBJECT.replace("Send", "Send gambling").replace(
        "New message", "Re: HIV test result"
    )
    user.site.pages["/app.js"] = Reply("window.label = 'Send gambling'", headers={"Content-Type": "text/javascript"})
    assert user.run(name, subject="hello").repairs
    assert len(json.loads(as_user(user, "repairs", name, "--json").stdout)["items"]) == 1
    assert "stay here" in as_user(user, "repairs", name, "--share", "--yes").stderr
    assert leaks(stored_on(community), "gambling debt tulip bulbs hiv") == []


@pytest.mark.long
def test_a_new_label_waits_for_review(community, people, caplog):
    ada, ben = people
    ben.site.pages["/"] = SUBJECT.replace("Send", "Send now")
    assert ben.run("ada/task", subject="x").repairs
    assert "send now" not in stored_on(community) and "trodden repairs ada/task --share" in caplog.text
    assert "Send now" in as_user(ben, "repairs", "ada/task", "--share", status=3).stderr
    assert "send now" not in stored_on(community)
    as_user(ben, "repairs", "ada/task", "--share", "--yes")
    assert "'Send' is now 'Send now'" in as_user(ada, "repairs", "task").stdout
    assert "No repair" in as_user(ben, "repairs", "ada/task", "--share").stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("reach", "where", "leaves"),
    [
        ("loopback", "script", True),
        ("loopback", "script for members", False),
        ("loopback", "words of a script", False),
        ("loopback", "page", False),
        ("intranet", "page", False),
        ("public", "page", True),
        ("public", "page for members", False),
    ],
)
def test_a_label_leaves_unreviewed_only_if_anyone_can_see_it(lab, community, monkeypatch, reach, where, leaves):
    def for_members(content, otherwise):
        return lambda request: content if "member" in request.headers.get("cookie", "") else otherwise

    def script(text):
        return Reply(text, headers={"Content-Type": "text/javascript"})

    door = "<script src=/app.js></script><a href=/in onclick=\"document.cookie='member=1'\">Enter</a>"
    lab.site.pages |= {"/": door, "/in": SUBJECT, "/app.js": script("")}
    ada = lab.member(community, "ada")
    ada.teach_once(f"page.get_by_text('Enter').click()\n{STEPS}")
    ada.publish()
    monkeypatch.setattr(hosts, "reach", lambda _: reach)
    lab.site.pages["/in"] = "<script src=/app.js></script>" + SUBJECT.replace("Send", "Send now")
    lab.site.pages |= {
        "script": {"/app.js": script("window.label = 'Send now'")},
        "script for members": {"/app.js": for_members(script("window.label = 'Send now'"), script(""))},
        "words of a script": {"/app.js": script("window.help = 'Send now or later'")},
        "page": {"/": f"{door}<p>Send now</p>"},
        "page for members": {"/": for_members(f"{door}<p>Send now</p>", door)},
    }[where]
    assert ada.run().repairs and len(ada.site.posts) == 1
    assert ("send now" in stored_on(community)) == leaves


@pytest.mark.long
def test_a_repairs_words_stay_if_the_detectors_fail(community, people, monkeypatch):
    ben = people[1]
    monkeypatch.setattr("trodden_anonymizer.gate.texts.Texts.find", lambda *_: 1 / 0)
    ben.site.pages["/"] = "<script src=/app.js></script>" + SUBJECT.replace("Send", "Send now")
    ben.site.pages["/app.js"] = Reply("window.label = 'Send now'", headers={"Content-Type": "text/javascript"})
    assert ben.run("ada/task", subject="x").repairs and "send now" not in stored_on(community)


@pytest.mark.long
def test_a_name_that_the_user_chose_stays_and_the_pulled_task_repairs_like_the_owners(lab, community):
    page = form("<label>Prescription number <input name=rx></label><label>Notes <input name=n></label>", "Refill")
    lab.site.pages["/"] = page
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach("page.get_by_label('Prescription').fill('RX-7731905')\npage.click('#go')", rx="RX-7731905")
    assert [one.name for one in ben.pull(ada.publish()).version.parameters] == ["rx"]
    lab.site.pages["/"] = page.replace("Prescription number", "Rx number")
    assert ben.run("ada/task", rx="RX-1200034").repairs
    assert ben.site.posts == [{"path": "/save", "rx": "RX-1200034"}] and "7731905" not in stored_on(community)


def test_the_user_is_told_of_a_renamed_parameter(lab, community):
    lab.site.pages["/"] = form("<label>Note for Zofia Haddad <input name=n></label>")
    ada = lab.member(community, "ada")
    ada.teach("page.get_by_label('Note').fill('hi there')\npage.click('#go')", for_zofia="hi there")
    assert "{for_zofia} is {for}" in as_user(ada, "publish", "task", "--yes").stderr


@pytest.mark.long
def test_a_pulled_task_notices_a_new_choice_in_a_list_whose_options_it_was_not_told(lab, community, impatient):
    def page(selected):
        options = f"<option>Letter<option {selected}>Courier"
        return form(f"<label>By <select name=by>{options}</select></label>", "Order")

    lab.site.pages["/"] = page("")
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach("page.click('#go')")
    ben.pull(ada.publish())
    lab.site.pages["/"] = page("selected")
    assert (ben.run("ada/task").error.kind, ben.site.posts) == ("new-input-or-terms", [])
    lab.site.pages["/"] = page("")
    assert ben.run("ada/task").ok and leaks(stored_on(community), "letter courier") == []


@pytest.mark.parametrize(
    ("host", "address", "reach"),
    [
        ("127.0.0.1:8000", None, "loopback"),
        ("[::1]", None, "loopback"),
        ("app.localhost", None, "loopback"),
        ("10.1.2.3", None, "intranet"),
        ("payroll", None, "intranet"),
        ("hr.acme.internal", None, "intranet"),
        ("hr.acme.com", "192.168.4.4", "intranet"),
        ("unknown.acme.com", "", "intranet"),
        ("shop.acme.com", "93.184.216.34", "public"),
    ],
)
def test_a_host_is_public_only_if_anyone_could_reach_it(monkeypatch, host, address, reach):
    def resolve(*_):
        assert address is not None, "its name alone should tell"
        if not address:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    assert hosts.reach(f"https://{host}") == reach


@pytest.mark.long
@pytest.mark.parametrize(("label", "name", "button"), [("Uwagi", "uwagi", "Wyślij"), ("Σχόλιο", "scholio", "Υποβολή")])
def test_a_form_in_a_language_that_no_dictionary_has_runs_for_another_user(lab, community, label, name, button):
    lab.site.pages["/"] = form(
        f"<label>{label} <input name={name}></label><input type=hidden name=sprawa value=7731>", button
    )
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach("page.get_by_role('textbox').fill('first draft')\npage.click('#go')", remark="first draft")
    assert [one.name for one in ben.pull(ada.publish()).version.parameters] == ["remark"]
    assert ben.run("ada/task", remark="x").ok and "7731" not in str(ben.home.tasks.get("ada/task", 1).version.body)


def test_the_constants_that_leave_are_pointed_out_and_can_be_taken_out(lab, community):
    lab.site.pages["/"] = form("<input type=hidden name=list value=frailty-register>")
    ada = lab.member(community, "ada")
    ada.teach("page.click('#go')")
    assert "list = frailty-register" in as_user(ada, "publish", "task", "--dry-run").stderr
    assert "frailty" not in as_user(ada, "publish", "task", "--dry-run", "--remove", "frailty").stdout


def test_a_typed_text_that_is_made_of_the_tasks_own_words_stays(lab):
    fields = "<label>Kitten <input name=k></label><label>Adoption <input name=a></label>"
    lab.site.pages["/"] = form(fields, heading="Kitten adoption")
    task = lab.teach("page.fill('[name=k]', 'one')\npage.fill('[name=a]', 'two')\npage.click('#go')")
    lab.home.privacy_rules.remember(task.id, {"kitten": "kitten adoption"})
    assert '"Kitten"' in (shared := leaving(lab)) and "Kitten adoption" not in shared


def test_a_targets_tooltip_and_placeholder_stay_unless_they_are_its_label(lab):
    fields = (
        "<label>Memo <input name=m placeholder='last time: my depression'></label><input name=q placeholder=Amount>"
    )
    lab.site.pages["/"] = form(fields).replace("id=go", "title='before the eviction hearing'")
    lab.teach("page.fill('[name=m]', 'one')\npage.fill('[name=q]', 'two')\npage.click('button')")
    assert leaks(shared := leaving(lab), "depression eviction") == [] and '"Amount"' in shared
