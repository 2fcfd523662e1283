"""The predictor in runs, teachings and checks. The people are simulated, and the language model is scripted."""

import json

import pytest

from tests.agents import ADDING, DONE, LOGGING_IN, PASSWORD, Guide, does, edit, pursue, shop
from tests.lab import Scripted, form, trodden
from tests.pages import Ui, words
from trodden.demo.community import Community
from trodden_runner.browser.pool import Browsers
from trodden_runner.ports import Answer, Unattended
from trodden_runner.predictor import model, styles
from trodden_runner.watch.watcher import Plan, Watcher
from trodden_taskgraph.api.predictor import Weights
from trodden_taskgraph.signs import SIGNS

pytestmark = pytest.mark.usefixtures("impatient")

NOTE = "<label>Note <input name=n></label>"
STEPS = "page.get_by_label('Note').fill('hello')\npage.click('#go')"
REFUSAL = form(NOTE) + "<p role=alert>Error: that could not be saved.</p>"
RECKLESS = Weights(format=1, source="hub", bias=-100, weights=dict.fromkeys(SIGNS, -100))
ADD = "Add the product Lamp for 19.50"


@pytest.fixture
def task(lab, site):
    site.pages["/"] = form(NOTE)
    return lab.teach_once(STEPS)


def labels(lab):
    return [(one.number, one.response, one.outcome) for one in lab.home.experience.newest()]


@pytest.mark.long
def test_a_failure_is_logged_and_trained_on_and_the_next_run_asks_before_that_step(lab, site, task):
    def serve(beta):
        """The site tries out another field on some visitors, and that one loses what is typed."""
        site.pages["/"] = form(NOTE.replace("<input", "<input class=beta oninput='value=null'") if beta else NOTE)

    for beta in (True, False, False) * 4:
        serve(beta)
        assert lab.run().ok != beta
    assert labels(lab)[:2] == [(1, "", "worked"), (2, "", "failed")]
    serve(beta=True)
    assert lab.run(ask="predicted").error.kind == "value-not-accepted", "the first day's model does not see it coming"
    serve(beta=False)
    assert lab.run().ok

    assert "now uses this model" in trodden("predictor", "train").stderr
    serve(beta=True)
    stop = lab.run(ask="predicted").error
    assert (stop.kind, stop.step, site.posts) == ("left-to-person", 2, []) and "has changed a little" in stop.found
    serve(beta=False)
    assert lab.run(ask="predicted").ok


@pytest.mark.long
def test_what_is_known_of_a_step_does_not_depend_on_how_it_ends(lab, site, task):
    lab.teach(STEPS, "twin")
    assert lab.run().ok
    site.pages["POST /save"] = REFUSAL
    assert not lab.run("twin").ok
    made = [(one.signs, one.words) for one in lab.home.experience.newest(words=True)]
    assert made[:3] == made[3:] and labels(lab)[2] != labels(lab)[5]


@pytest.mark.long
def test_every_step_can_be_asked_about_and_a_yes_is_no_repair(lab, site, task):
    person = Scripted(*[Answer("accept")] * 3)
    result = lab.run(ask="always", person=person)
    assert [one.step for one in person.questions] == [1, 2, 3] and len(site.posts) == 1
    assert (result.status, result.version, result.repairs) == ("done", 1, [])
    assert not lab.run(ask="always", person=Scripted(Answer("accept"), Answer("stop"))).ok
    assert not lab.run(ask="always", person=Scripted(Answer("stop", given=False))).ok
    assert lab.run(ask="always").status == "needs-person" and not site.posts
    assert labels(lab)[2:] == [(3, "approved", "worked"), (1, "approved", "worked"), (2, "stopped", "")]


@pytest.mark.long
def test_no_model_lifts_a_veto_and_no_yes_to_a_step_accepts_new_terms(lab, site, task):
    model.save(lab.home, RECKLESS)
    site.pages["/"] = form(NOTE, "Delete everything")
    assert lab.run(ask="predicted").status == "needs-person" and not site.posts
    assert "objection" in lab.home.experience.newest()[-1].signs

    async def raise_the_price(_):
        await (await lab.page()).evaluate("go.insertAdjacentHTML('beforebegin', '<p>You will be charged $40.</p>')")
        return Answer("accept")

    site.pages["/"] = form(NOTE)
    result = lab.run(ask="always", person=Scripted(Answer("accept"), Answer("accept"), raise_the_price))
    assert result.error.kind == "new-input-or-terms" and not site.posts


@pytest.mark.long
def test_a_refusal_that_shows_a_step_later_is_blamed_on_the_form_that_was_sent(lab, site):
    shop(site)
    lab.teach(
        f"page.fill('[name=user]', 'keeper')\npage.fill('[name=pw]', '{PASSWORD}')\npage.click('#go')\npage.click('text=Kettle')"
    )
    assert lab.run(ask="always", person=Scripted(*[Answer("accept")] * 5), password=PASSWORD).ok
    assert lab.home.logins.why_not(site.url) is None, "being asked is no second factor, which would keep checks out"
    assert lab.run(password="Wrong-opal-41").error.kind == "site-refused"
    assert [(number, outcome) for number, _, outcome in labels(lab)][-2:] == [(3, "worked"), (4, "failed")]
    assert "Wrong-opal-41" not in trodden("predictor", "export").stdout


@pytest.mark.long
@pytest.mark.parametrize("undo", ["rollback", "reject"])
def test_a_repair_that_is_undone_needed_a_person(lab, site, task, undo):
    site.pages["/"] = form(NOTE, "Save changes")
    assert lab.run().repairs and labels(lab)[-1] == (3, "", "worked")
    tasks = lab.home.tasks
    tasks.rollback("task", 1) if undo == "rollback" else tasks.reject_repair(
        "task", 2, tasks.get("task").version.body[2].latest
    )
    assert [outcome for *_, outcome in labels(lab)] == ["worked", "worked", "rolled-back"]
    lab.home.delete_task("task")
    assert not labels(lab)


@pytest.mark.long
def test_nothing_is_kept_if_that_is_switched_off(lab, task, monkeypatch):
    monkeypatch.setenv("TRODDEN_EXPERIENCE", "off")
    assert lab.run().ok and not labels(lab)


@pytest.mark.long
def test_a_damaged_model_gives_a_message_and_the_cautious_default(lab, site, task):
    site.pages["POST /save"] = REFUSAL
    assert not lab.run().ok
    model.path_in(lab.home).write_text(RECKLESS.model_dump_json()[:-9])
    done = trodden("run", "task", "--ask", "predicted", "--json")
    assert done.returncode == 3 and "is damaged" in done.stderr and "predictor reset" in done.stderr
    assert "it went wrong last time" in json.loads(done.stdout)["error"]["found"]


@pytest.mark.long
def test_watchers_take_the_risky_task_first_and_the_dashboard_shows_why(lab, site, task):
    lab.teach(STEPS, "a-safe-one")
    site.pages["POST /save"] = REFUSAL
    assert not lab.run().ok
    checked = []

    async def once():
        async with Browsers(1) as browsers:
            await Watcher(lab.home, browsers, Plan(site_gap_seconds=0), lambda one: checked.append(one.name)).once()

    with Ui(lab.home) as ui:
        risks = [word for word in words(ui.http.get("/tasks/1")).split() if word.endswith("%")][-3:]
        assert [int(one[:-1]) > 15 for one in risks] == [False, False, True]
        assert "Takeover, as you set it" in ui.post("/predictor/style", style="takeover").text
    lab.wait(once())
    assert list(dict.fromkeys(checked)) == ["task", "a-safe-one"]
    assert lab.home.experience.newest()[-1].signs["takeover"] == 1


@pytest.mark.long
def test_the_crowds_stops_raise_a_steps_risk(lab, site, task, tmp_path):
    with Community(tmp_path / "community") as community:
        ada, ben = (lab.member(community, name) for name in ("ada", "ben"))
        ada.teach(STEPS)
        ben.pull(name := ada.publish())
        site.pages["/"] = form(NOTE, "Delete everything")
        assert not ada.run().ok
        site.pages["/"] = form(NOTE)
        stop = ben.run(name, ask="predicted", note="hi").error
    assert stop.step == 3 and "it stops other people's runs" in stop.found and not site.posts


class TestTeaching:
    @pytest.fixture(autouse=True)
    def site_is_a_shop(self, site):
        shop(site)

    @pytest.mark.long
    def test_steps_that_follow_the_goal_pass_and_a_made_up_value_is_asked_about(self, lab, site):
        person = Guide(edit("fill", "Price", "19.50"))
        answers = (*LOGGING_IN, *ADDING[:2], does("fill", "Price", "99"), ADDING[3], DONE)
        given = {"password": PASSWORD, "username": "keeper"}
        taught, _ = pursue(lab, ADD, *answers, person=person, params=given, ask="predicted")
        assert taught.kind == "saved" and [post.get("price") for post in site.posts if "name" in post] == ["19.50"]
        assert [(one.number, one.kind) for one in person.proposals] == [(7, "step"), (8, "step")]
        assert "its value is not in the goal" in person.proposals[0].doubt
        made = [one for one in lab.home.experience.newest(words=True) if "proposed" in one.signs]
        assert [one.number for one in made if one.needed] == [7] and made[-1].signs["corrected-rate"] > 0
        assert PASSWORD not in repr(made)

    @pytest.mark.long
    def test_no_model_passes_a_commit(self, lab, site):
        model.save(lab.home, RECKLESS)
        styles.choose(lab.home, "hands-off")
        taught, _ = pursue(lab, ADD, *LOGGING_IN, *ADDING, person=Unattended(), ask="predicted")
        assert taught.kind == "paused" and "It commits" in taught.text
        assert [post["path"] for post in site.posts] == ["/login"]
        assert not labels(lab), "nobody saw those steps, and nothing has shown that they were right"

    def test_a_model_that_fails_leaves_no_example(self, lab, site):
        person = Guide("reject")
        taught, _ = pursue(lab, ADD, *["not JSON"] * 6, person=person, ask="predicted")
        assert (taught.kind, [(one.kind, one.doubt) for one in person.proposals]) == ("paused", [("stuck", "")] * 2)
        assert not labels(lab)
