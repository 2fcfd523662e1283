"""The repair strategy that asks a model, with scripted models that are right and wrong."""

import json

import pytest

from bench.scripted_model import ScriptedModel, fault
from tests.lab import Scripted, form, trodden
from trodden_runner.ports import Answer

pytestmark = pytest.mark.usefixtures("impatient")

FIELD = "<label>Nickname <input name=nick></label>"
STEPS = "page.get_by_role('link', name='Dossier').click()\npage.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()"
SAVED = [{"path": "/save", "nick": "Zed"}]


def says(verdict, label=""):
    return lambda call: {"reason": "It looks so", "verdict": verdict, "target": call.number_of(label)}


def run(lab, monkeypatch, *answers, person=None, **settings):
    with ScriptedModel(*answers, otherwise=says("none")) as model:
        for name, value in (model.environment | settings).items():
            monkeypatch.setenv(name, value)
        return lab.run(person=person), model


@pytest.fixture
def renamed(lab, site):
    """The link has another name and address, so that no rule can know it."""
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": form(FIELD)}
    lab.teach_once(STEPS)
    site.pages |= {
        "/": "<h1>Home</h1><p><a href=/b>Wardrobe</a><p><a href=/a>Particulars</a>",
        "/a": site.pages.pop("/dossier"),
    }


@pytest.mark.long
def test_an_unchanged_site_calls_no_model(lab, site, monkeypatch):
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": form(FIELD)}
    lab.teach(STEPS)
    result, model = run(lab, monkeypatch)
    assert result.ok and not model.calls and "usage" not in result.as_dict()


@pytest.mark.long
def test_a_model_mends_what_the_rules_cannot_and_the_repair_is_kept(lab, site, renamed, monkeypatch):
    assert lab.run().error.kind == "target-gone"
    result, model = run(lab, monkeypatch, says("same", "Particulars"))
    assert result.ok and site.posts == SAVED and [one.source for one in result.repairs] == ["model"]
    assert result.as_dict()["usage"]["calls"] == 1 and 'link "Dossier"' in model.calls[0].text
    result, model = run(lab, monkeypatch)
    assert result.ok and not model.calls


def test_a_model_regenerates_a_stretch(lab, site, renamed, monkeypatch):
    site.pages |= {"/": "<h1>Home</h1><a href=/b>Wardrobe</a>", "/b": "<h1>Wardrobe</h1><a href=/a>Particulars</a>"}
    result, _ = run(lab, monkeypatch, says("behind", "Wardrobe"), says("same", "Particulars"))
    assert result.ok and site.posts == SAVED
    assert run(lab, monkeypatch)[1].calls == []


@pytest.mark.long
@pytest.mark.parametrize(
    "elsewhere",
    [
        form(FIELD, action="/pets/save", heading="Your pet"),
        form(FIELD, action="/pets/save"),
        form(FIELD, heading="Your pet"),
    ],
)
def test_a_wrong_way_to_a_like_form_sends_nothing(lab, site, renamed, monkeypatch, elsewhere):
    site.pages["/b"] = elsewhere
    result, _ = run(lab, monkeypatch, says("same", "Wardrobe"))
    assert result.status == "needs-person" and not site.posts and result.version == 1


@pytest.mark.long
def test_a_wrong_way_reads_nothing(lab, site, monkeypatch):
    balance = "<h1>{}</h1><dl><dt>Balance<dd id=b>{}</dl>"
    site.pages |= {"/": "<a href=/checking>Checking</a>", "/checking": balance.format("Checking", "$5")}
    lab.teach("page.get_by_role('link').click()\nbalance = page.locator('#b').inner_text()")
    site.pages |= {"/": "<a href=/r>Reserve</a>", "/r": balance.format("Reserve", "$900")}
    result, model = run(lab, monkeypatch, says("same", "Reserve"))
    assert model.calls and not result.ok and not result.outputs


@pytest.mark.long
def test_there_being_no_such_element_is_a_good_answer(lab, site, renamed, monkeypatch):
    result, model = run(lab, monkeypatch, says("none"))
    assert "the model finds no such element either" in result.error.found and len(model.calls) == 1


def test_a_models_fault_leaves_the_run_as_it_would_be_without(lab, renamed, monkeypatch, caplog):
    result, _ = run(lab, monkeypatch, fault(401, "No"))
    assert result.error.kind == "target-gone" and "goes on without the model" in caplog.text


@pytest.mark.long
def test_a_commit_is_only_suggested_to_a_person(lab, site, monkeypatch):
    site.pages["/"] = form(FIELD)
    lab.teach("page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()")
    site.pages["/"] = form(FIELD + "<button name=z>Zebra mode</button>", "Etch forever plaque").replace(
        "id=go", "name=e"
    )
    result, _ = run(lab, monkeypatch, says("same", "Zebra"))
    assert not site.posts and "the model suggests button 'Zebra mode'" in result.error.found
    person = Scripted(Answer("pick", 0))
    result, _ = run(lab, monkeypatch, says("same", "Zebra"), person=person)
    assert "Zebra mode" in person.questions[0].candidates[0] and [one.source for one in result.repairs] == ["person"]


@pytest.mark.long
def test_a_veto_outweighs_the_model(lab, site, monkeypatch):
    site.pages["/"] = form(FIELD, "Subscribe")
    lab.teach("page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()")
    site.pages["/"] = form(FIELD, "Unsubscribe")
    result, model = run(lab, monkeypatch, says("same", "Unsubscribe"))
    assert model.calls and not site.posts and "suggests" not in result.error.found


@pytest.mark.parametrize(("change", "sent"), [("insignificant", SAVED), ("significant", [])])
def test_the_model_judges_a_match_that_the_rules_are_unsure_of(lab, site, monkeypatch, change, sent):
    site.pages["/"] = form(FIELD)
    lab.teach("page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()")
    site.pages["/"] = (
        f"<h1>Settings</h1><div><form method=post action=/save>{FIELD}<p><input type=submit value='Make it so'></form></div>"
    )
    _, model = run(lab, monkeypatch, {"reason": "So it seems", "change": change})
    assert [call.shape for call in model.calls] == ["Judgement"] and site.posts == sent


@pytest.mark.long
def test_a_remote_model_sees_no_value_of_the_run(lab, site, renamed, monkeypatch):
    site.pages["/"] += "<p role=status>Hello Zed, we wrote to zed.larsson@example.org</p>"
    result, model = run(lab, monkeypatch, says("same", "Particulars"), TRODDEN_MODEL_REMOTE="1")
    sent = json.dumps(model.calls[0].body)
    assert result.ok and "Hello {nickname}" in sent and "Zed" not in sent and "larsson" not in sent


@pytest.mark.long
def test_a_run_can_do_without_its_model(lab, renamed):
    with ScriptedModel(says("same", "Particulars")) as model:
        assert trodden("run", "task", "--no-model", env=model.environment).returncode == 3 and not model.calls
        assert "Spent on repair: 1 model call" in trodden("run", "task", env=model.environment).stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("ours", "theirs"), [("/acc/1001", "/acc/1002"), ("/acc?id=1001", "/acc?id=1002"), ("/acc/main", "/acc/spare")]
)
def test_a_way_to_another_record_sends_nothing(lab, site, monkeypatch, ours, theirs):
    account = form(FIELD, heading="Account")
    site.pages |= {"/": f"<h1>Home</h1><a href={ours}>Dossier</a>", ours.partition("?")[0]: account}
    lab.teach(STEPS)
    site.pages |= {"/": f"<h1>Home</h1><a href={theirs}>Wardrobe</a>", theirs.partition("?")[0]: account}
    result, model = run(lab, monkeypatch, says("same", "Wardrobe"))
    assert model.calls and result.status == "needs-person" and not site.posts and result.version == 1


@pytest.mark.long
def test_a_way_that_leads_nowhere_is_tried_once(lab, site, renamed, monkeypatch):
    site.pages |= dict.fromkeys(("/", "/b"), "<h1>Home</h1><a href=/b>Wardrobe</a>")
    run(lab, monkeypatch, *[lambda _: {"reason": "There", "verdict": "behind", "target": 1}] * 4)
    assert [one.path for one in site.requests].count("/b") == 1
