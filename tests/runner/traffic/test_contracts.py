"""Contracts in a real browser: what leaves, what counts as success, and what a dry run may send."""

import json

import pytest

from bench.server import Reply
from tests.lab import Scripted, form, ok
from trodden_runner.ports import Answer
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.step import RequestShape

pytestmark = pytest.mark.usefixtures("impatient")

APP = """<h1>Notes</h1><label>Note <input id=n></label><p role=status id=s></p><script>
const say = (text) => (s.textContent = text);
const api = (path, body, method = 'POST') =>
    fetch(path, {method, body: JSON.stringify(body), headers: {'Content-Type': 'application/json'}});
</script>"""
SAVE = "page.get_by_label('Note').fill('Gate is stuck')\npage.get_by_role('button', name='Save').click()"
NOTE = "<label>Note <input name=note></label>"


def data(document, status=200):
    return Reply(json.dumps(document), status, {"Content-Type": "application/json"})


def app(click, more=""):
    return f'{APP}<button id=go onclick="{click}">Save</button>{more}'


def sent(lab):
    return [(one.path, json.loads(one.body)) for one in lab.site.requests if one.method != "GET"]


def effects(lab):
    return [node.step.effect for node in lab.home.tasks.get("task").version.body[1:]]


def top_up(amount):
    return form(f"{NOTE}<input type=hidden name=amount value={amount}>")


class TestBeforeSending:
    def test_a_changed_request_is_shown_side_by_side_and_accepted_once(self, lab):
        lab.site.pages["/"] = top_up(20)
        scope = consent.scope(lab.teach(SAVE).version)
        assert "Sends: save, with note {note}, amount '20' (POST /save)" in ok("show", "task").stdout
        lab.site.pages["/"] = top_up(2000)
        error = lab.run().error
        assert (error.kind, lab.site.posts) == ("meaning-changed", [])
        assert ["amount", "20", "2000"] in map(str.split, error.message.splitlines())

        person = Scripted(Answer("accept"))
        assert lab.run(person=person).ok and "2000" in person.questions[0].stop.table
        assert lab.site.posts == [{"path": "/save", "note": "Gate is stuck", "amount": "2000"}]
        assert lab.run().ok and consent.scope(lab.home.tasks.get("task").version) == scope
        lab.site.pages["/"] = top_up(3000)
        assert not lab.run().ok and lab.site.posts == []
        ok("edit", "task", "--varies", "3=amount")
        assert lab.run().ok

    def test_a_second_copy_and_an_untaught_write_are_dropped(self, lab):
        lab.site.pages |= {"/": app("api('/notes', {text: n.value}).then(() => say('Saved'))"), "POST /notes": data({})}
        lab.teach(SAVE)
        twice = (
            "api('/seen', {}); api('/notes', {text: n.value}).then(() => say('Saved')); api('/notes', {text: n.value})"
        )
        lab.site.pages["/"] = app(twice)
        assert lab.run(note="Lift").ok and sent(lab) == [("/notes", {"text": "Lift"})]

    @pytest.mark.long
    def test_one_endpoint_may_take_reads_and_commits(self, lab):
        load = "<script>api('/rpc', {what: 'list'}).then((r) => r.json()).then(() => (go.hidden = false))</script>"
        page = app("api('/rpc', {what: 'add', text: n.value}).then(() => say('Saved'))", load)
        lab.site.pages |= {"/": page.replace("id=go", "id=go hidden"), "POST /rpc": data({"notes": []})}
        lab.teach(SAVE)
        assert lab.run(dry_run=True).ok and sent(lab) == [("/rpc", {"what": "list"})]
        assert lab.run(note="Lift").ok and sent(lab)[1:] == [("/rpc", {"what": "add", "text": "Lift"})]
        lab.site.pages["/"] = lab.site.pages["/"].replace("'add'", "'wipe'")
        assert not lab.run().ok and sent(lab) == [("/rpc", {"what": "list"})]

    @pytest.mark.long
    def test_a_second_write_may_name_what_the_first_made(self, lab):
        click = "api('/drafts', {text: n.value}).then((r) => r.json()).then((d) => api(`/drafts/${d.id}/send`, {}))"
        lab.site.pages |= {"/": app(f"{click}.then(() => say('Sent'))"), "POST /drafts": data({"id": 41})}
        lab.site.pages |= {f"POST /drafts/{n}/send": data({"ok": True}) for n in (41, 42)}
        lab.teach(SAVE)
        lab.site.pages["POST /drafts"] = data({"id": 42})
        assert lab.run().ok and [path for path, _ in sent(lab)] == ["/drafts", "/drafts/42/send"]
        lab.site.pages["POST /drafts/42/send"] = data({"ok": False})
        assert lab.run().error.kind == "result-unknown"  # the draft was made

    @pytest.mark.long
    @pytest.mark.parametrize(("added", "done"), [("", True), ("<p>A fee of $5 is charged for each reply.</p>", False)])
    def test_a_picked_records_own_text_is_no_new_term(self, lab, added, done):
        lab.site.pages["/t/11"] = "<h1>Ticket</h1><p>The gate does not close.</p>" + form(NOTE).partition("</h1>")[2]
        text = "<p>Why is there a late fee of $30 on my subscription?</p>"
        lab.site.pages["/t/12"] = f"<h1>Ticket</h1>{text}{added}" + form(NOTE).partition("</h1>")[2]
        lab.teach_source(lab.site.script(SAVE).replace("/')", "/t/11')", 1), ticket="11")
        assert (lab.run(ticket="12").ok, len(lab.site.posts)) == (done, done)


class TestSuccess:
    @pytest.mark.parametrize(
        ("reply", "kind", "says", "may_rerun"),
        [
            (data({"ok": False, "why": "Limit przekroczony"}), "site-refused", "Limit przekroczony", True),
            pytest.param(data({"detail": "Out of stock"}, 409), "site-refused", "Out of stock", True, marks=pytest.mark.long),
            pytest.param(Reply("", 302, {"Location": "/login?next=/notes"}), "log-in-needed", "/login", True, marks=pytest.mark.long),
            pytest.param(Reply("", 302, {"Location": "/done"}), "result-unknown", "/done", False, marks=pytest.mark.long),
        ],
    )  # fmt: skip
    def test_a_toast_before_the_reply_proves_nothing(self, lab, reply, kind, says, may_rerun):
        lab.site.pages |= {"/": app("say('Saved'); api('/notes', {text: n.value})"), "POST /notes": data({"ok": True})}
        lab.teach(SAVE)
        lab.site.pages["POST /notes"] = reply
        error = lab.run().error
        assert error.kind == kind and says in error.found
        lab.site.pages["POST /notes"] = data({"ok": True})
        assert lab.run().ok == may_rerun

    @pytest.mark.long
    def test_a_click_that_sends_nothing_has_not_worked(self, lab):
        lab.site.pages |= {"/": app("say('Saved'); api('/notes', {text: n.value})"), "POST /notes": data({})}
        lab.teach(SAVE)
        working, lab.site.pages["/"] = lab.site.pages["/"], app("say('Saved')")
        assert lab.run().error.found == "that no request left the browser"
        lab.site.pages["/"] = working
        assert lab.run().ok

    @pytest.mark.long
    def test_a_page_may_renew_its_log_in_and_try_again(self, lab):
        save = "api('/notes', {text: n.value})"
        click = f"{save}.then((r) => r.ok || api('/auth/refresh', {{}}).then(() => {save})).then(() => say('Saved'))"
        lab.site.pages |= {"/": app(click), "POST /notes": data({"id": 4}), "POST /auth/refresh": data({})}
        lab.teach(SAVE)
        replies = iter([data({}, 401), data({"id": 5})])
        lab.site.pages["POST /notes"] = lambda _: next(replies)
        assert lab.run().ok and [path for path, _ in sent(lab)] == ["/notes", "/auth/refresh", "/notes"]

    @pytest.mark.long
    def test_a_later_commit_acts_on_the_record_that_an_earlier_one_made(self, lab):
        for number in (8801, 8802):
            lab.site.pages[f"/bills/{number}"] = form("", "Issue", f"/bills/{number}/issue", f"Bill {number}")
        lab.site.pages |= {"/": form(NOTE), "POST /save": Reply("", 303, {"Location": "/bills/8801"})}
        lab.teach(f"{SAVE}\npage.get_by_role('button', name='Issue').click()")
        lab.site.pages["POST /save"] = Reply("", 303, {"Location": "/bills/8802"})
        assert lab.run().ok and lab.site.posts[-1] == {"path": "/bills/8802/issue"}

    @pytest.mark.long
    def test_an_undoable_write_is_waited_for(self, lab):
        late = "setTimeout(() => { say(''); api('/notes/7', {text: n.value}, 'PUT') }, 2500)"
        click = f"s.innerHTML = 'Note updated <button>Undo</button>'; {late}"
        lab.site.pages |= {"/": app(click), "PUT /notes/7": data({"id": 7})}
        lab.teach(SAVE)
        assert lab.run(note="Lift").ok and sent(lab) == [("/notes/7", {"text": "Lift"})]

    @pytest.mark.long
    def test_a_commit_waits_for_the_autosave_that_it_publishes(self, lab):
        autosave = "<script>n.oninput = () => setTimeout(() => api('/draft', {text: n.value}), 700)</script>"
        lab.site.pages |= {"/": app("api('/publish', {}).then(() => say('Published'))", autosave)}
        lab.site.pages |= {"POST /draft": data({}), "POST /publish": data({})}
        lab.teach(SAVE.replace("\n", "\npage.wait_for_timeout(1000)\n"))
        assert lab.run(note="Lift").ok and sent(lab) == [("/draft", {"text": "Lift"}), ("/publish", {})]
        assert lab.run(dry_run=True).ok and sent(lab) == []

    @pytest.mark.long
    @pytest.mark.parametrize(
        ("error", "kind"),
        [
            ("<div id=errorExplanation>Termin liegt zurück</div>", "site-refused"),
            ("<p class=error>Note 17 was saved, but the e-mail could not be sent.</p>", "result-unknown"),
        ],
    )
    def test_a_form_that_comes_back_is_a_refusal_unless_it_claims_success(self, lab, error, kind):
        lab.site.pages["/"] = form(NOTE)
        lab.teach(SAVE)
        lab.site.pages["POST /save"] = error + form("<label>Note <input name=note value=Lift></label>")
        stop = lab.run(note="Lift").error
        assert stop.kind == kind and error.split(">")[1].split("<")[0] in stop.found

    @pytest.mark.long
    def test_a_socket_message_is_checked_and_answered(self, lab):
        socket = (
            "<script>const w = new WebSocket(`ws://${location.host}/live`); w.onmessage = () => say('Saved')</script>"
        )
        lab.site.pages["/"] = app("w.send(JSON.stringify({id: 1, op: 'pin', text: n.value}))", socket)
        heard, answer = [], {"id": 1, "ok": True}
        lab.site.socket_answer = lambda text: heard.append(json.loads(text)["text"]) or [json.dumps(answer)]
        lab.teach(SAVE)
        assert lab.run(dry_run=True).ok and lab.run(note="Lift").ok
        answer["ok"] = False
        assert (
            lab.run(note="Door").error.found
            == "the site answered that 'ok' is 'false', and not 'true' as when it was taught"
        )
        lab.site.pages["/"] = lab.site.pages["/"].replace("'pin'", "'wipe'")
        assert not lab.run(note="Roof").ok and heard == ["Gate is stuck", "Lift", "Door"]


BULK = """<h1>Posts</h1><form action=/list><input type=hidden name=_nonce value=4f9a27c1b0>
<label><input type=checkbox name=item value=39> Spring fair</label><button>Apply</button></form>"""
APPLY = "page.get_by_label('Spring fair').check()\npage.get_by_role('button', name='Apply').click()"


def as_format_1(version, effect=None, request=None):
    """The last step becomes what the release before contracts would have stored."""
    *others, last = (node.replace(contracts=()) for node in version.body)
    step = last.step.replace(effect=effect or last.step.effect, request=request)
    return version.replace(body=(*others, last.replace(step=step)))


def fetched(lab):
    return [one.path for one in lab.site.requests]


class TestDryRuns:
    def test_a_get_with_a_token_is_a_commit_even_in_an_old_task(self, lab):
        lab.site.pages |= {"/": BULK, "/list": "<h1>Posts</h1>"}
        lab.teach(APPLY)
        assert effects(lab) == ["input", "commit"]
        assert lab.run(dry_run=True).ok and "/list" not in fetched(lab)
        assert lab.run().ok and fetched(lab).count("/list") == 1
        lab.change(as_format_1, "read")
        assert lab.run(dry_run=True).ok and "/list" not in fetched(lab)
        assert lab.events[-1].state == "checked" and "GET /list" in lab.events[-1].detail

    @pytest.mark.long
    def test_a_link_that_a_notice_follows_is_a_commit(self, lab):
        lab.site.pages["/"] = "<h1>Akte</h1><a href=/ablage>Archivieren</a>"
        lab.site.pages["/ablage"] = "<p role=status>Die Akte wurde archiviert.</p>" + form(NOTE)
        lab.teach(f"page.get_by_role('link').click()\n{SAVE}")
        assert lab.run(dry_run=True).ok and "/ablage" not in fetched(lab)

    @pytest.mark.long
    @pytest.mark.parametrize(("reply", "effect"), [({"ok": True}, "commit"), ({"drivers": ["Kim"]}, "session")])
    def test_a_search_needs_results_and_not_just_a_label(self, lab, reply, effect):
        find = "<button onclick=\"api('/drivers', {near: n.value})\">Find driver</button>"
        lab.site.pages |= {"/": app("api('/notes', {}).then(() => say('Saved'))", find)}
        lab.site.pages |= {"POST /drivers": data(reply), "POST /notes": data({})}
        lab.teach(SAVE.replace("\n", "\npage.get_by_role('button', name='Find driver').click()\n"))
        assert effects(lab)[1] == effect
        assert lab.run(dry_run=True).ok and len(sent(lab)) == (effect == "session")
        lab.change(edits.set_effect, 3, "session")
        assert lab.run(dry_run=True).ok and len(sent(lab)) == 1

    @pytest.mark.long
    def test_a_dropdown_that_refreshes_its_form_is_no_commit(self, lab):
        refresh = "fetch('/form', {method: 'POST', body: new URLSearchParams(new FormData(form))})"
        kind = f'<label>Kind <select name=kind onchange="{refresh}"><option value=1>Bug<option value=2>Idea</select></label>'
        lab.site.pages |= {"/": form(kind + NOTE), "POST /form": "<p>"}
        lab.teach(f"page.get_by_label('Kind').select_option('Idea')\n{SAVE}")
        assert effects(lab) == ["input", "input", "commit"]
        assert lab.run(dry_run=True).ok and lab.site.posts == []
        assert lab.run().ok and [one["path"] for one in lab.site.posts] == ["/form", "/save"]


def test_a_partial_contract_is_enforced_and_then_completed(lab):
    lab.site.pages["/"] = top_up(20)
    lab.teach(SAVE)
    lab.change(
        as_format_1, None, RequestShape(method="POST", path="/save", fields=("note", "amount"), carries=("{note}",))
    )
    lab.site.pages["/"] = top_up(20).replace("<form", "<form onsubmit=\"note.value = 'Other'\"")
    assert not lab.run().ok and lab.site.posts == []
    lab.site.pages["/"] = top_up(20)
    assert lab.run().ok and lab.home.tasks.get("task").consented
    lab.site.pages["/"] = top_up(2000)
    assert not lab.run().ok and lab.site.posts == []


@pytest.mark.long
def test_a_hidden_id_of_one_follows_the_record_that_its_name_and_the_address_agree_on(lab, site):
    site.pages["/"] = (
        "<h1>Stock</h1><table><tr><td><a href=/product/1>Rug</a><tr><td><a href=/product/7>Vase</a></table>"
    )
    for number in (1, 7):
        site.pages[f"/product/{number}"] = form(f"<input type=hidden name=line-0-product value={number}>")
    lab.teach("page.get_by_role('link', name='Rug').click()\npage.click('#go')", thing="Rug")
    assert lab.run(thing="Vase").ok and site.posts == [{"path": "/save", "line-0-product": "7"}]
