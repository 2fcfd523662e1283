"""One user's repair, made with a person's help, serves the next user, though its words stay at home."""

import asyncio
import json

import pytest

from bench.fleet.person import Screen, _point
from bench.server import Reply
from tests.lab import Scripted, form
from tests.members import as_user, stored_on
from trodden_runner.hub.client import Hub
from trodden_runner.ports import Answer

pytestmark = pytest.mark.long

NOTE = form("<label>Note <input name=note></label>", heading="Your notes")
STEPS = "page.get_by_text('Notes').click()\npage.get_by_label('Note').fill('first draft')\npage.click('#go')"
SAVED = [{"path": "/save", "note": "x"}]
# No run would follow such a link by itself: it looks like a button, and nothing relates it to the task.
HIDDEN_WAY = "<h1>Start</h1>{}<a class=btn href=/zoo>Zebra</a>"


@pytest.fixture
def users(lab, community, impatient):
    lab.site.pages |= {"/": "<h1>Start</h1><a href=/notes>Notes</a>", "/notes": NOTE}
    ada, ben, cleo = (lab.member(community, name) for name in ("ada", "ben", "cleo"))
    ada.teach_once(STEPS)
    name = ada.publish()
    ben.pull(name)
    cleo.pull(name)
    return ada, ben, cleo


@pytest.fixture
def visible(lab, monkeypatch):
    monkeypatch.setattr(lab.chromium, "mirror", Screen())


def offers(user):
    return json.loads(as_user(user, "repairs", "ada/task", "--json", "--all").stdout)["items"]


def pointing(lab, choice, label, *first):
    async def answer(_):
        page = await lab.page()
        for one in first:
            await page.get_by_text(one).click()
            await page.wait_for_timeout(500)
        lab.pointing = asyncio.ensure_future(_point(page.get_by_text(label)))
        return Answer(choice)

    return answer


@pytest.mark.parametrize("how", ["led", "opened by hand", "after wandering"])
def test_a_repair_made_by_pointing_serves_the_next_user(lab, community, users, visible, how):
    _, ben, cleo = users
    fold = "<details><summary>More</summary><p>Nothing</p></details>" * (how == "after wandering")
    lab.site.pages |= {"/": HIDDEN_WAY.format(fold), "/zoo": "<h1>Zoo</h1><a class=btn href=/jot>Yak</a>"}
    lab.site.pages["/jot"] = lab.site.pages.pop("/notes")
    answers = [pointing(lab, "lead", "Zebra"), pointing(lab, "point", "Yak")]
    person = Scripted(*([pointing(lab, "point", "Yak", "Zebra")] if how == "opened by hand" else answers))
    assert [one.source for one in ben.run("ada/task", person=person, note="x").repairs] == ["person"]

    lab.site.pages["/"] = HIDDEN_WAY.format(f"<p>A longer page for Cleo</p>{fold}<a href=/done>Inbox of Cleo</a> ")
    assert ([one.source for one in cleo.run("ada/task", note="x").repairs], lab.site.posts) == (["crowd"], SAVED)
    (offer,) = offers(cleo)
    assert (len(offer["variant"]["moves"]), offer["confirmations"]) == (1, 1)
    assert "zebra" not in stored_on(community) and "yak" not in stored_on(community)


def test_a_repair_serves_an_application_that_draws_late_routes_by_hash_and_checks_its_form(lab, community, impatient):
    check = "fetch('/api/free?name=' + this.form.note.value)"
    checked = NOTE.replace("<input", f'<input oninput="{check}"')
    checked = checked.replace("<button", f'<button type=button onclick="{check}.then(() => this.form.submit())"')

    def app(route, label):
        pages = {"": f"<h1>Start</h1><a class=btn href='#/{route}'>{label}</a>", f"#/{route}": checked}
        draw = f"async () => {{ await fetch('/api/list' + location.hash.length); root.innerHTML = {json.dumps(pages)}[location.hash] }}"
        return Reply(f"<div id=root></div><script>onhashchange = {draw}; setTimeout(onhashchange, 700)</script>")

    lab.site.pages |= {"/": app("notes", "Notes"), "/api/free": Reply("true")} | {
        f"/api/list{n}": Reply("[]") for n in (0, 5, 7)
    }
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach(STEPS)
    ben.pull(ada.publish())
    lab.site.pages["/"] = app("zoo", "Zebra")
    assert ada.run(person=Scripted(Answer("pick", 0))).ok
    assert ([one.source for one in ben.run("ada/task", note="x").repairs], lab.site.posts) == (["crowd"], SAVED)


def test_a_good_repair_is_not_blamed_for_a_later_steps_break(lab, users):
    _, ben, cleo = users
    lab.site.pages |= {"/": HIDDEN_WAY.format(""), "/zoo": lab.site.pages.pop("/notes")}
    assert ben.run("ada/task", person=Scripted(Answer("pick", 0)), note="x").ok
    lab.site.pages["/zoo"] = "<h1>Your notes</h1><p>The form has gone.</p>"
    assert not cleo.run("ada/task", note="x").ok
    assert [one["failures"] for one in offers(cleo)] == [0]


def test_another_way_is_not_merged_into_the_offer_that_it_set_out_by(lab, community, users):
    ada, ben, _ = users
    lab.site.pages |= {"/": HIDDEN_WAY.format(""), "/zoo": lab.site.pages.pop("/notes")}
    assert ben.run("ada/task", person=Scripted(Answer("pick", 0)), note="x").ok
    (offer,) = offers(ben)
    longer = offer["variant"] | {"moves": [{"do": "click", "target": offer["variant"]["target"]}]}
    link = ben.home.links.get(ben.home.tasks.get("ada/task").id)
    body = {"version": link.version, "repairs": [{"step": 2, "variant": longer, "follows": offer["id"]}]}

    async def propose():
        async with Hub(ada.hub) as hub:
            await hub._call("POST", "/tasks/ada/task/repairs", body)

    lab.wait(propose())
    assert len(offers(ben)) == 2
