"""Teaching without committing, and the first real run afterwards. What counts is what the server has received."""

import asyncio
import json
import os
import pty
import select
import subprocess
from contextlib import suppress

import pytest

from bench.server import Reply
from tests.lab import Scripted, command, form, ok, trodden
from trodden_runner.importers.python import parse_python
from trodden_runner.ports import Answer, Unattended
from trodden_runner.teach import importing, recording
from trodden_runner.teach.commit_gate import CommitGate, TeachingStopped
from trodden_runner.teach.journaling import journaled
from trodden_runner.teach.signing_in import TeachingProfile
from trodden_runner.timeouts import Timeouts
from trodden_taskgraph.contract.held import unconfirmed_steps
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format.version import Outcome

pytestmark = pytest.mark.usefixtures("impatient")

NOTE = "<label>Note <input id=n name=note></label>"
TYPE = "page.get_by_label('Note').fill('Gate is stuck')\n"
SAVE = TYPE + "page.get_by_role('button', name='Save').click()\n"
CHECK = "expect(page.get_by_text('received')).to_be_visible()\n"
LOG_IN = """page.get_by_label('User').fill('ada')
page.get_by_label('Password').fill('hunter2hunter2')
page.get_by_role('button', name='Log in').click()
"""
LOG_IN_FORM = form(
    "<label>User <input name=u></label><label>Password <input name=p type=password></label>",
    "Log in",
    "/login",
    "Log in",
)
APP = f"""<h1>Notes</h1>{NOTE}<p role=status id=s></p><script>
const say = (text) => (s.textContent = text);
const api = (path, body, method = 'POST') =>
    fetch(path, {{method, body: JSON.stringify(body), headers: {{'Content-Type': 'application/json'}}}});
</script>"""
SENDS = "api('/api/notes', {note: n.value}).then(() => say('Note received'))"


def data(document, status=200):
    return Reply(json.dumps(document), status, {"Content-Type": "application/json"})


def app(click, more=""):
    return f'{APP}<button id=go onclick="{click}">Save</button>{more}'


def answers(*choices):
    return Scripted(*map(Answer, choices))


def writes(lab):
    return [one.path for one in lab.site.requests if one.method != "GET"]


def teach(lab, steps, person=None, profile=None):
    """Imports as the command does. With no person, that is --no-commit."""
    gate, start = CommitGate(person), TeachingProfile(lab.home, profile)

    async def run():
        script = parse_python(lab.site.script(steps))
        async with journaled(lab.home, "task", start, Unattended(), gate):
            return await importing.run_script(lab.chromium, script, {}, lab.events.append, start, gate)

    draft = lab.wait(run())
    return lab.home.tasks.save("task", draft.version, "taught", draft.defaults).version


def confirm(lab, **params):
    person = answers("accept", "worked")
    result = lab.run(person=person, **params)
    assert result.ok, result.error
    return person.questions[1].stop.table


def in_terminal(words, *dialogue):
    """Runs a command in a terminal, and types each answer once its prompt has appeared. Returns the screen."""
    ours, theirs = pty.openpty()
    screen, seen, left = "", 0, list(dialogue)
    with subprocess.Popen(command(*words), stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # the terminal is closed when the command ends
            while select.select([ours], [], [], 60)[0] and (text := os.read(ours, 65536)):
                screen += text.decode(errors="replace")
                if left and left[0][0] in screen[seen:]:
                    seen = len(screen)
                    os.write(ours, f"{left.pop(0)[1]}\n".encode())
        os.close(ours)
        assert (process.wait(10), left) == (0, []), screen
    return screen


@pytest.fixture
def held(lab):
    lab.site.pages["/"] = form(f"{NOTE}<input type=hidden name=amount value=20>")
    version = teach(lab, SAVE + CHECK)
    assert writes(lab) == [] and lab.home.journal.unfinished("task") == []
    return version


class TestAsking:
    def test_only_the_commit_is_asked_about_and_no_secret_is_shown(self, lab):
        search = "<form role=search method=post action=/find><input type=search name=q aria-label=Term></form>"
        tracker = (
            "<script>fetch('/api/me', {method: 'POST'}); onclick = () => navigator.sendBeacon('/collect')</script>"
        )
        fields = (
            f"{NOTE}<label>PIN <input name=code type=password></label><input type=hidden name=csrf value=a1b2c3d4e5>"
        )
        lab.site.pages |= {
            "/": LOG_IN_FORM,
            "POST /login": Reply("", 303, {"Location": "/home"}),
            "/home": f"<h1>Home</h1>{search}",
            "POST /find": form(fields) + tracker,
            "POST /api/me": data({}),
            "POST /collect": Reply("", 204),
        }
        find = "page.get_by_label('Term').fill('gates')\npage.get_by_label('Term').press('Enter')\n"
        person = answers("hold")
        version = teach(lab, LOG_IN + find + "page.get_by_label('PIN').fill('90817263')\n" + SAVE + CHECK, person)
        [question] = person.questions
        assert set(writes(lab)) - {"/collect"} == {"/login", "/find", "/api/me"}
        assert "POST /save" in question.stop.table and "Gate is stuck" in question.stop.table
        assert "90817263" not in question.stop.table and "a1b2c3d4e5" not in question.stop.table
        assert "leaves out the script's last step, from line 11" in question.stop.table
        assert unconfirmed_steps(version) == [len(version.body)] == [9]

    @pytest.mark.parametrize("page", [form(NOTE), app(SENDS)], ids=["form", "script"])
    def test_a_slow_yes_teaches_what_no_question_would(self, lab, page, monkeypatch):
        lab.site.pages |= {"/": page, "POST /api/notes": data({"ok": True})}
        unasked = lab.teach(SAVE + CHECK).version
        monkeypatch.setattr(type(lab.chromium), "timeouts", Timeouts(page=2, busy=2, script_target=2))

        async def think(question):
            await asyncio.sleep(3)
            assert writes(lab) == []
            return Answer("send")

        asked = teach(lab, SAVE + CHECK, Scripted(think))
        assert len(writes(lab)) == 1 and lab.home.journal.unfinished("task") == []
        assert asked.outcome == unasked.outcome != Outcome()
        assert [one.contracts for one in asked.body] == [one.contracts for one in unasked.body]

    def test_the_first_commit_is_sent_and_the_second_held(self, lab):
        lab.site.pages |= {"/": form(NOTE), "/done": form("", "Publish", "/publish", "Draft")}
        steps = SAVE + "page.get_by_role('button', name='Publish').click()"
        assert unconfirmed_steps(teach(lab, steps, answers("send", "hold"))) == [4]
        assert writes(lab) == ["/save"] and lab.home.journal.unfinished("task") == []
        assert lab.run().error.kind == "left-to-person" and lab.site.requests == []
        person = answers("send-all")
        assert unconfirmed_steps(teach(lab, steps, person)) == []
        assert (writes(lab), len(person.questions)) == (["/save", "/publish"], 1)

    @pytest.mark.parametrize(("given", "in_doubt"), [(["stop"], False), (["send", "stop"], True)])
    def test_a_stop_is_in_the_journal_only_after_a_commit(self, lab, given, in_doubt):
        lab.site.pages |= {
            "/": LOG_IN_FORM,
            "POST /login": form(NOTE),
            "/done": form("", "Publish", "/publish", "Draft"),
        }
        with pytest.raises(TeachingStopped):
            teach(lab, LOG_IN + SAVE + "page.get_by_role('button', name='Publish').click()", answers(*given))
        assert writes(lab) == ["/login", *["/save"] * in_doubt]
        assert bool(lab.home.journal.unfinished("task")) == in_doubt


SOCKET = "<script>const ws = new WebSocket(`ws://${location.host}/live`)</script>"
KINDS = {
    "script": (app(SENDS), ["/api/notes"]),
    "late": (app(f"say('Saving soon'); setTimeout(() => {SENDS}, 1200)"), ["/api/notes"]),
    "two-in-turn": (app(f"api('/api/drafts', {{note: n.value}}).then(() => {SENDS})"), ["/api/drafts", "/api/notes"]),
    "two-at-once": (app(f"api('/api/drafts', {{note: n.value}}); {SENDS}"), ["/api/drafts", "/api/notes"]),
    "beacon": (app("navigator.sendBeacon('/api/notes', JSON.stringify({note: n.value})); say('Note received')"), ["/api/notes"]),
    "named-like-a-tracker": (app("api('/api/events', {}).then(() => say('Note received'))"), ["/api/events"]),
    "socket": (app("ws.send(JSON.stringify({action: 'save', note: n.value})); say('Note received')", SOCKET), ["/live"]),
    "retrying": (app("const go = () => api('/api/notes', {note: n.value}).then(() => say('Note received'), go); go()"), ["/api/notes"]),
}  # fmt: skip


class TestHolding:
    @pytest.mark.parametrize("kind", KINDS)
    def test_nothing_leaves_until_the_first_run(self, lab, kind):
        page, expected = KINDS[kind]
        lab.site.pages |= {"/": page} | {f"POST {path}": data({"ok": True}) for path in expected}
        assert unconfirmed_steps(teach(lab, SAVE + CHECK)) == [3] and writes(lab) == []
        assert "Note received" in confirm(lab) and sorted(writes(lab)) == expected
        result = lab.run(note="Lamp is out")
        assert result.ok, result.error
        assert sorted(writes(lab)) == expected

    @pytest.mark.parametrize("link", ["/items/7/archive?csrf=a1b2c3d4e5>Put away", "/items/7/delete>Delete"])
    def test_a_link_that_may_change_something_is_not_followed(self, lab, link):
        path = link.partition(">")[0].partition("?")[0]
        lab.site.pages |= {"/": f"<h1>Item</h1><a href={link}</a>", path: Reply("", 303, {"Location": "/done"})}
        assert unconfirmed_steps(teach(lab, "page.get_by_role('link').click()")) == [2]
        assert path not in [one.path for one in lab.site.requests]
        confirm(lab)
        assert lab.run().ok and [one.path for one in lab.site.requests].count(path) == 1

    def test_a_field_that_saves_itself_ends_the_task(self, lab):
        saves = f"<script>n.oninput = () => setTimeout(() => {SENDS}, 100)</script>"
        lab.site.pages |= {"/": app("", saves), "POST /api/notes": data({"ok": True})}
        version = teach(lab, TYPE + CHECK + "page.get_by_role('button').click()")
        assert unconfirmed_steps(version) == [len(version.body)] == [2] and writes(lab) == []
        confirm(lab, note="Lamp is out")
        assert [json.loads(one.body) for one in lab.site.requests if one.body] == [{"note": "Lamp is out"}]

    def test_polls_and_suggestions_are_not_taken_for_the_commit(self, lab):
        more = """<input role=combobox aria-label=Street oninput="api('/api/streets', {prefix: this.value})">
            <script>api('/api/inbox', {since: 1}); setInterval(() => api('/api/inbox', {since: Date.now()}), 100)</script>"""
        lab.site.pages |= {"/": app(SENDS, more), "POST /api/inbox": data([]), "POST /api/streets": data([])}
        version = teach(lab, "page.get_by_label('Street').fill('High')\n" + SAVE)
        assert set(writes(lab)) == {"/api/inbox", "/api/streets"}
        assert [one.path for one in version.body[-1].contracts[0].required] == ["/api/notes"]

    def test_what_the_page_queues_is_neither_sent_nor_saved(self, lab):
        queues = f"localStorage.outbox = n.value; {SENDS}"
        flushes = """<script>onpagehide = () => localStorage.outbox && navigator.sendBeacon('/api/notes', localStorage.outbox);
            if (localStorage.outbox) api('/api/notes', {note: localStorage.outbox})</script>"""
        lab.site.pages["/"] = app(queues, flushes)
        teach(lab, SAVE, profile="work")
        assert "outbox" not in json.dumps(lab.home.profiles.get("work").state)
        assert writes(lab) == []
        assert lab.run(dry_run=True, profile="work").ok and writes(lab) == []

    @pytest.mark.parametrize(
        "page",
        [
            f"<form role=search method=post action=/alerts>{NOTE}<button>Save</button></form>",
            form(NOTE, "Find", "/reserve"),
            app("api('/api/logs', {all: true})").replace(">Save<", ">Leeren<"),
            app("api('/api', {job: 'empty'})", "<script>api('/api', {job: 'list'})</script>").replace(">Save<", ">空<"),
        ],
        ids=["in-a-search-form", "called-a-search", "named-like-a-tracker", "at-the-address-of-a-read"],
    )
    def test_a_harmless_look_is_not_enough(self, lab, page):
        lab.site.pages |= {"/": page, "POST /api": data([])}
        assert unconfirmed_steps(teach(lab, TYPE + "page.get_by_role('button').click()")) == [3]
        assert [one.body for one in lab.site.requests if one.method != "GET"] in ([], ['{"job":"list"}'])

    def test_a_second_factor_is_part_of_the_log_in(self, lab):
        code = "<label>Code <input name=otp autocomplete=one-time-code></label>"
        lab.site.pages |= {
            "/": LOG_IN_FORM,
            "POST /login": form(code, "Verify", "/verify", "Two-step verification"),
            "POST /verify": form(NOTE),
        }
        verify = "page.get_by_label('Code').fill('481516')\npage.get_by_role('button').click()\n"
        assert unconfirmed_steps(teach(lab, LOG_IN + verify + SAVE)) == [8] and writes(lab) == ["/login", "/verify"]

    def test_a_task_with_no_commit_is_taught_as_usual(self, lab):
        lab.site.pages["/"] = LOG_IN_FORM
        assert unconfirmed_steps(teach(lab, LOG_IN + CHECK)) == [] and writes(lab) == ["/login"]
        assert lab.run(password="hunter2hunter2").ok

    @pytest.mark.parametrize("page", [form(NOTE), app(SENDS)], ids=["form", "script"])
    def test_a_recording_ends_at_its_commit(self, lab, page):
        lab.site.pages |= {"/": LOG_IN_FORM, "POST /login": page, "POST /api/notes": data({"ok": True})}

        async def demonstrate():
            page = await lab.page()
            for label, text in (("User", "ada"), ("Password", "hunter2hunter2")):
                await page.get_by_label(label).fill(text)
            await page.get_by_role("button", name="Log in").click()
            await page.get_by_label("Note").fill("Gate is stuck")
            await page.get_by_role("button", name="Save").click()
            await asyncio.Future()

        draft = lab.wait(recording.record(lab.chromium, lab.site.url, {}, demonstrate, gate=CommitGate(None)))
        assert writes(lab) == ["/login"] and unconfirmed_steps(draft.version) == [6]
        lab.home.tasks.save("task", draft.version, "taught", draft.defaults)
        confirm(lab, password="hunter2hunter2")
        assert lab.run(password="hunter2hunter2").ok and len(writes(lab)) == 2


class TestFirstRun:
    def test_once_confirmed_it_runs_unattended(self, lab, held):
        assert held.outcome == Outcome() and held.body[-1].contracts[0].writes[0].reply is None
        shown = ok("show", "task").stdout
        assert "Not sent while teaching" in shown and "no sign of success yet" in shown
        result = lab.run()
        assert result.status == "needs-person" and "`trodden run task` in a terminal" in result.error.message
        assert lab.site.requests == [] and lab.run(dry_run=True).ok and writes(lab) == []

        table = confirm(lab, note="Lamp is out")
        assert "HTTP 303, a redirect to /done" in table and "Your request was received." in table
        assert lab.site.posts == [{"path": "/save", "note": "Lamp is out", "amount": "20"}]
        task, shown = lab.home.tasks.get("task"), ok("show", "task").stdout
        assert (task.number, task.consented, task.defaults) == (2, True, {"note": "Gate is stuck"})
        assert "Lamp is out" in lab.home.privacy_rules.typed()
        assert "Expects: a redirect to /done" in shown and "the page says 'Your request was received.'" in shown
        assert lab.run().ok and writes(lab) == ["/save"] and lab.home.tasks.get("task").number == 2
        lab.site.pages["/done"] = "<h1>Hello</h1>"
        assert lab.run().error.kind == "result-unknown"

    def test_it_is_checked_against_the_held_request(self, lab, held):
        lab.site.pages["/"] = form(f"{NOTE}<input type=hidden name=amount value=2000>")
        assert lab.run(person=answers("accept", "stop")).error.kind == "meaning-changed" and writes(lab) == []

    def test_a_new_field_with_a_new_sentence_stops_it(self, lab, held):
        more = "<input type=hidden name=amount value=20><input type=hidden name=xq value=7><p>Ein Abo kommt jeden Monat dazu.</p>"
        lab.site.pages["/"] = form(NOTE + more)
        assert not lab.run(person=answers("accept", "stop")).ok and writes(lab) == []

    def test_another_socket_message_does_not_take_the_held_ones_place(self, lab):
        lab.site.pages["/"] = KINDS["socket"][0]
        teach(lab, SAVE)
        lab.site.pages["/"] = KINDS["socket"][0].replace("'save'", "'purge'")
        assert lab.run(person=answers("accept", "stop")).error.kind == "meaning-changed" and writes(lab) == []

    def test_a_batch_asks_about_its_first_row_only(self, lab, held, tmp_path):
        (rows := tmp_path / "rows.csv").write_text("note\nOne\nTwo\nThree\n")
        screen = in_terminal(["run", "task", "--rows", rows], ("Your choice: ", "y"), ("Your choice: ", "c"))
        assert [one["note"] for one in lab.site.posts] == ["One", "Two", "Three"], screen

    def test_it_is_not_sent_if_nobody_answers(self, lab, held):
        error = lab.run(person=Scripted(Answer("stop", given=False))).error
        assert error.kind == "left-to-person" and "It was not sent." in error.message and writes(lab) == []

    @pytest.mark.parametrize(
        ("choice", "kind", "blocks"),
        [("failed", "site-refused", False), ("unsure", "result-unknown", True), ("stop", "result-unknown", True)],
    )
    def test_without_a_yes_nothing_is_learned(self, lab, held, choice, kind, blocks):
        assert lab.run(person=answers("accept", choice)).error.kind == kind and writes(lab) == ["/save"]
        assert lab.home.tasks.get("task").number == 1
        assert lab.run(person=answers("accept", "worked")).ok != blocks and writes(lab) == ["/save"] * (not blocks)

    @pytest.mark.parametrize(
        ("reply", "kind"),
        [
            (Reply("No", 422), "site-refused"),
            (data({"error": "The note is too short"}), "site-refused"),
            ("<p role=alert class=error>The note could not be saved.</p>" + form(NOTE), "site-refused"),
            (Reply("Oops", 500), "result-unknown"),
        ],
        ids=["status", "data", "page", "crash"],
    )
    def test_a_refusal_is_not_put_to_the_person(self, lab, reply, kind):
        by_script = isinstance(reply, Reply) and reply.headers
        lab.site.pages |= {"/": app(SENDS) if by_script else form(NOTE), "POST /save": reply, "POST /api/notes": reply}
        teach(lab, SAVE)
        person = answers("accept", "worked")
        assert lab.run(person=person).error.kind == kind and len(person.questions) == 1
        assert len(writes(lab)) == 1 and lab.home.tasks.get("task").number == 1

    def test_the_reply_is_shown_without_secrets(self, lab):
        lab.site.pages |= {"/": app(SENDS), "POST /api/notes": data({"status": "filed", "api_key": "k-19283746"})}
        teach(lab, SAVE)
        table = confirm(lab)
        assert "filed" in table and "k-19283746" not in table
        lab.site.pages["POST /api/notes"] = data({"status": "queued"})
        assert not lab.run().ok

    def test_the_users_own_words_stay_the_sign_of_success(self, lab, held):
        lab.change(edits.set_success, "was received")
        confirm(lab)
        assert lab.home.tasks.get("task").version.outcome == Outcome(message="was received", exact=True)


def test_in_a_terminal(lab, tmp_path):
    lab.site.pages |= {"/": LOG_IN_FORM, "POST /login": form(f"{NOTE}<input type=hidden name=csrf value=a1b2c3d4e5>")}
    (script := tmp_path / "save.py").write_text(lab.site.script(LOG_IN + SAVE + CHECK))
    review = [("approve the rest", "a"), *[("Enter to confirm", "")] * 3, ("Save this task?", "")]
    screen = in_terminal(["import", script, "--name", "task"], ("Go on?", "y"), ("Your choice: ", "h"), *review)
    assert writes(lab) == ["/login"] and "Gate is stuck" in screen and "hunter2" not in screen
    assert "no sign of success yet" in screen and "Step 6 was held back" in screen
    asked = [("password (secret): ", "hunter2hunter2"), ("Your choice: ", "y"), ("Your choice: ", "c")]
    screen = in_terminal(["run", "task"], *asked)
    assert writes(lab) == ["/login", "/login", "/save"] and "Your request was received." in screen
    assert lab.run(password="hunter2hunter2").ok


def test_commands_that_need_a_confirmed_task_say_so(lab, tmp_path):
    lab.site.pages["/"] = form(NOTE)
    script, rows, exported = tmp_path / "save.py", tmp_path / "rows.csv", tmp_path / "task.json"
    script.write_text(lab.site.script(SAVE + CHECK))
    rows.write_text("note\nOne\nTwo\n")
    said = ok("import", script, "--name", "task", "--no-commit", "--yes").stderr
    assert "Held back, and not sent: POST /save" in said and "leaves out the script's last step" in said
    for words in (["export", "task"], ["publish", "task", "--dry-run"], ["schedule", "add", "task", "--every", "day"]):
        done = trodden(*words)
        assert done.returncode == 2 and "confirm the site's reply" in done.stderr, done.stderr
    exported.write_text(ok("export", "task", "--format", "json").stdout)
    ok("import", exported, "--name", "copy", "--yes", "--param", "note=Hello")
    assert trodden("run", "copy").returncode == 3
    assert "the rest were not tried" in trodden("run", "task", "--rows", rows).stderr
    assert trodden("import", script, "--into", tmp_path, "--no-commit", "--yes").returncode == 2
    assert writes(lab) == []
