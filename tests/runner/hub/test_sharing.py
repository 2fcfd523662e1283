"""Several people, each with a home of their own, and a real hub."""

import json
from dataclasses import replace

import pytest

from bench.server import Reply
from tests.hubs import HubProcess
from tests.lab import Lab, Scripted, form, html_table, trodden
from tests.members import stored_on
from trodden_platform.hub.db.tables import reports
from trodden_runner.hub import delivery
from trodden_runner.hub.client import Hub
from trodden_runner.hub.transport import Address
from trodden_runner.ports import Answer
from trodden_taskgraph.api.crowd import RunReport
from trodden_taskgraph.errors import HubError
from trodden_taskgraph.store.home import Home

NOTE = form("<label>Note <input name=note></label>", heading="Your notes")
STEPS = "page.get_by_text('Notes').click()\npage.get_by_label('Note').fill('first draft')\npage.click('#go')"


def recorded(community):
    with community.database.transaction() as connection:
        return connection.execute(reports.select()).all()


@pytest.mark.long
def test_one_person_repairs_a_task_for_everyone(lab, tmp_path, impatient):
    site = lab.site
    site.pages |= {
        "/": "<h1>Town</h1><a href=/bins>Bins</a>",
        "/done": "<h1>Done</h1><p role=status>Your request was received.</p>",
    }
    site.pages["/bins"] = form("<label>Street <input name=street></label>", "Order a bin", "/order", "Bins")
    site.pages["/bins"] += form("<label>Day missed <input name=day></label>", "Report", "/missed", "Missed").replace(
        "id=go", "id=tell"
    )
    scripts = {
        "order": "page.get_by_label('Street').fill('12 Quillfeather Lane')\npage.click('#go')",
        "missed": "page.get_by_label('Day missed').fill('Monday')\npage.click('#tell')",
    }
    with HubProcess(tmp_path / "hub") as hub:
        tokens = {name: hub.operator("add-user", name).strip() for name in ("a", "b", "c")}

        def cli(who, *words, status=0):
            env = {"TRODDEN_HOME": str(tmp_path / who), "TRODDEN_HUB": hub.url, "TRODDEN_TOKEN": tokens[who]}
            site.requests.clear()
            done = trodden(*words, env=env)
            assert done.returncode == status, done.stderr
            return done

        for name, steps in scripts.items():
            (script := tmp_path / "script.py").write_text(
                site.script(f"page.get_by_role('link', name='Bins').click()\n{steps}")
            )
            cli("a", "import", script, "--name", name, "--yes")
            assert cli("a", "publish", name, "--yes", "--visibility", "public").stdout == f"a/{name}\n"
        assert "a/order" in cli("b", "search", "bin").stdout
        assert f"sends POST {site.url}/order" in cli("b", "pull", "a/order", status=3).stderr
        cli("b", "pull", "a/order", "--yes")
        cli("b", "run", "a/order", "-p", "street=7 Marrowgate Road")
        assert site.posts == [{"path": "/order", "street": "7 Marrowgate Road"}]

        site.pages |= {
            "/": "<h1>Town</h1><a href=/done>Leisure</a> <a class=btn href=/green>Environment</a>",
            "/green": "<h1>Environment</h1><a href=/waste>Household collections</a>",
        }
        site.pages["/waste"] = site.pages.pop("/bins")
        with Home(tmp_path / "b") as home:
            b = Lab(lab.wait.__self__, lab.chromium, home, site, tmp_path)
            b.hub = Address(hub.url, tokens["b"])
            assert b.run("a/order", street="7 Marrowgate Road").status == "needs-person"

            async def shows(question):
                if "link 'Environment'" in question.ways:
                    return Answer("follow", question.ways.index("link 'Environment'"))
                return Answer("pick", ["Household" in one for one in question.candidates].index(True))

            result = b.run("a/order", person=Scripted(shows, shows), street="7 Marrowgate Road")
            assert [one.source for one in result.repairs] == ["person"]

        (offer,) = json.loads(cli("a", "repairs", "order", "--json").stdout)["items"]
        assert "Only the owner" in cli("b", "repairs", "a/order", "--approve", offer["id"][:8], status=2).stderr
        assert "promoted" in cli("a", "repairs", "order", "--approve", offer["id"][:8]).stdout
        for name, param, post in [
            ("missed", "day_missed=Friday", {"path": "/missed", "day": "Friday"}),
            ("order", "street=3 Ash Way", {"path": "/order", "street": "3 Ash Way"}),
        ]:
            cli("c", "pull", f"a/{name}", "--yes")
            result = json.loads(cli("c", "run", f"a/{name}", "-p", param, "--json").stdout)
            assert (site.posts, len(result["repairs"])) == ([post], 1)
            assert name == "order" or result["repairs"][0]["source"] == "crowd"
        assert "healthy" in cli("c", "health", "a/order").stdout.splitlines()[0]
    stored = (tmp_path / "hub" / "hub.db").read_bytes().lower()
    assert [word for word in (b"household", b"quillfeather", b"marrowgate", b"ash way") if word in stored] == []


@pytest.fixture
def ada(lab, community):
    lab.site.pages |= {"/": "<h1>Start</h1><a href=/notes>Notes</a>", "/notes": NOTE}
    ada = lab.member(community, "ada")
    ada.teach_once(STEPS)
    return ada


@pytest.fixture
def ben(lab, community, ada):
    ben = lab.member(community, "ben")
    ben.pull(ada.publish())
    return ben


@pytest.mark.long
def test_only_real_runs_of_shared_tasks_on_their_own_site_are_reported(community, ada, ben, monkeypatch):
    ada.teach(STEPS, "private")
    ada.teach(STEPS, "hidden")
    ada.publish("hidden", visibility="private")
    elsewhere = {"main": f"http://localhost:{ada.site.port}"}
    quiet = [
        ada.run("private"),
        ada.run("hidden"),
        ada.run(dry_run=True),
        ben.run("ada/task", sites=elsewhere, note="x"),
    ]
    with monkeypatch.context() as patch:
        patch.setenv("TRODDEN_REPORTS", "off")
        quiet.append(ada.run())
    assert all(result.ok for result in quiet) and (recorded(community), ada.home.outbox.count()) == ([], 0)
    assert ada.run().ok and ben.run("ada/task", note="x").ok
    assert len(recorded(community)) == 2


@pytest.mark.long
def test_an_edited_task_reports_nothing(community, ada, ben):
    task = ben.home.tasks.get("ada/task")
    ben.home.tasks.save(
        "ada/task",
        task.version.replace(
            body=task.version.body[:2], parameters=(), outcome=task.version.outcome.replace(message="")
        ),
        "edited",
        {},
    )
    ben.run("ada/task")
    assert recorded(community) == []


@pytest.mark.long
def test_a_token_goes_only_to_the_hub_that_it_is_for(ben, liar):
    ben.hub = Address(liar.url, "token")
    assert ben.run("ada/task", note="x").ok and liar.requests == []


@pytest.mark.long
def test_reports_wait_out_a_dead_hub_and_a_lost_answer_and_arrive_once(community, ben, monkeypatch):
    monkeypatch.setattr(Hub, "offers", _unreachable)
    assert ben.run("ada/task", note="x").ok and ben.run("ada/task", note="y").ok
    assert (ben.home.outbox.count(), recorded(community)) == (2, [])

    async def deliver():
        async with Hub(ben.hub) as hub:
            return await delivery.deliver(ben.home, hub)

    async def answer_lost(self, batch, send=Hub.report):
        await send(self, batch)
        raise HubError("lost")

    with monkeypatch.context() as patch, pytest.raises(HubError):
        patch.setattr(Hub, "report", answer_lost)
        ben.wait(deliver())
    assert (ben.home.outbox.count(), len(recorded(community))) == (2, 2)
    assert (ben.wait(deliver()), ben.home.outbox.count(), len(recorded(community))) == (2, 0, 2)


async def _unreachable(*_):
    raise HubError("down")


@pytest.mark.long
def test_promoted_repairs_serve_a_private_task_and_outlast_the_hub(lab, community, ada, impatient):
    ada.site.pages["/"] = "<h1>Start</h1><a href=/jot>Zebra</a>"
    ada.site.pages["/jot"] = NOTE
    assert ada.run(person=Scripted(Answer("pick", 0))).ok
    cleo = lab.member(community, "cleo")
    cleo.pull(ada.publish())
    cleo.home.tasks.save("own", ada.home.tasks.get("task", 1).version, "taught", {})
    cleo.hub = replace(cleo.hub, url=f"http://localhost:{lab.site.port}")
    assert [one.source for one in cleo.run("own", note="x").repairs] == ["crowd"]
    assert recorded(community) == []


@pytest.mark.long
def test_a_repair_leaves_without_what_its_run_read_from_a_table(lab, community):
    ada = lab.member(community, "ada")
    lab.site.pages |= {"/": html_table(("Project", "Days"), [("Roof", "3")]), "/notes": NOTE}
    ada.teach("rows = read_table(page.locator('table'))\npage.goto('@SITE/notes')\npage.click('#go')")
    ada.publish()
    lab.site.pages["/"] = html_table(("Project", "Days"), [("roof plan", "3")])
    lab.site.pages["/notes"] = NOTE.replace("Save", "Save roof plan")
    lab.site.pages["/"] += "<script src=/app.js></script>"
    lab.site.pages["/app.js"] = Reply("window.label = 'Save roof plan'", headers={"Content-Type": "text/javascript"})
    assert ada.run().repairs
    assert [row.repairs for row in recorded(community)] == [1] and "roof" not in stored_on(community)


@pytest.mark.long
def test_a_value_that_names_no_row_is_not_reported_as_drift(lab, community, impatient):
    rows = "".join(f"<tr><td>{one}<td><a href=/done?of={one}>Open</a>" for one in ("alpha", "beta"))
    lab.site.pages |= {"/": f"<h1>Lists</h1><table>{rows}</table>", "/done": Reply("<h1>List</h1>")}
    ada = lab.member(community, "ada")
    ada.teach("page.get_by_role('row', name='alpha').get_by_role('link').click()", item="alpha")
    ada.publish()
    assert ada.run(item="gamma").error.kind == "target-gone"
    assert [row.stop for row in recorded(community)] == ["value-not-accepted"]


def test_the_client_takes_nothing_that_is_not_cleared(lab, liar):
    from trodden_anonymizer.gate.cleared import Cleared

    with pytest.raises(TypeError, match="cleared"):
        lab.wait(Hub(Address(liar.url)).report([RunReport.model_construct()]))
    with pytest.raises(TypeError, match="gate"):
        Cleared(RunReport.model_construct(), object())
    assert liar.requests == []
