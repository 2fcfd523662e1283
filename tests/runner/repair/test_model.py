"""The repair strategy that asks a model, with scripted models that are right and wrong."""

import json

import pytest

from bench.scripted_model import ScriptedModel, fault
from tests.lab import Scripted, form, trodden
from trodden_runner.rehearsal import explorer
from trodden_taskgraph import limits

pytestmark = pytest.mark.usefixtures("impatient")

FIELD = "<label>Nickname <input name=nick></label>"
STEPS = "page.get_by_role('link', name='Dossier').click()\npage.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()"
SAVED = [{"path": "/save", "nick": "Zed"}]


def picks(label):
    return lambda call: {"number": call.number_of(label) if label else 0}


def run(lab, monkeypatch, *answers, person=None, **settings):
    with ScriptedModel(*answers, otherwise=picks("")) as model:
        for name, value in (model.environment | settings).items():
            monkeypatch.setenv(name, value)
        return lab.run(person=person), model


@pytest.fixture
def renamed(lab, site, monkeypatch):
    """The link has another name and address, and there are more links before it than a rehearsal may try."""
    monkeypatch.setattr(explorer, "TRIALS_ALONE", 1)
    monkeypatch.setattr(limits, "REHEARSAL_TRIALS", 3)
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": form(FIELD)}
    lab.teach_once(STEPS)
    others = "".join(f"<a href=/{one}>Wardrobe {one}</a> " for one in "cdefgh")
    site.pages |= {
        "/": f"<h1>Home</h1>{others}<hr><div><a href=/a>Particulars</a></div>",
        "/a": site.pages.pop("/dossier"),
    }


@pytest.mark.long
def test_an_unchanged_site_calls_no_model(lab, site, monkeypatch):
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": form(FIELD)}
    lab.teach(STEPS)
    result, model = run(lab, monkeypatch)
    assert result.ok and not model.calls and "usage" not in result.as_dict()


@pytest.mark.long
def test_a_models_proposal_is_accepted_when_the_rehearsal_matches(lab, site, renamed, monkeypatch):
    assert lab.run().error.kind == "target-gone"
    result, model = run(lab, monkeypatch, picks("Particulars"))
    assert result.ok and site.posts == SAVED and [one.source for one in result.repairs] == ["model"]
    assert result.as_dict()["usage"]["calls"] == 1 and 'link "Dossier"' in model.calls[0].text
    result, model = run(lab, monkeypatch)
    assert result.ok and not model.calls


def test_a_model_leads_over_several_pages(lab, site, renamed, monkeypatch):
    site.pages["/b"] = site.pages["/"].replace("<a href=/a>", "<a href=/z>").replace("href=/c", "href=/i")
    site.pages |= {"/": site.pages["/"].replace("/a>Particulars", "/b>Cupboard"), "/z": site.pages.pop("/a")}
    result, _ = run(lab, monkeypatch, picks("Cupboard"), picks("Particulars"))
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
    site.pages["/a"] = elsewhere
    result, _ = run(lab, monkeypatch, picks("Particulars"))
    assert "/a" in [one.path for one in site.requests]
    assert result.status == "needs-person" and not site.posts and result.version == 1


@pytest.mark.long
def test_a_wrong_way_reads_nothing(lab, site, monkeypatch):
    balance = "<h1>{}</h1><dl><dt>Balance<dd id=b>{}</dl>"
    site.pages |= {"/": "<a href=/checking>Checking</a>", "/checking": balance.format("Checking", "$5")}
    lab.teach("page.get_by_role('link').click()\nbalance = page.locator('#b').inner_text()")
    site.pages |= {"/": "<a href=/r>Savings</a>", "/r": balance.format("Savings", "$900")}
    result, model = run(lab, monkeypatch, picks("Savings"))
    assert model.calls and not result.ok and not result.outputs


def test_a_models_fault_leaves_the_run_as_it_would_be_without(lab, renamed, monkeypatch, caplog):
    result, _ = run(lab, monkeypatch, fault(401, "No"))
    assert result.error.kind == "target-gone" and "goes on without the model" in caplog.text


@pytest.mark.long
def test_what_no_rehearsal_confirms_is_only_suggested_to_a_person(lab, site, monkeypatch):
    site.pages["/"] = form(FIELD)
    lab.teach("page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()")
    site.pages["/"] = form(FIELD + "<button>Zebra mode</button>", "Etch plaque", "/etch").replace("id=go", "")
    result, _ = run(lab, monkeypatch, picks("Zebra"))
    assert not site.posts and "the model suggests button 'Zebra mode'" in result.error.found
    person = Scripted()
    run(lab, monkeypatch, picks("Etch"), person=person)
    assert "Etch plaque" in person.questions[0].candidates[0]


@pytest.mark.long
def test_a_control_that_contradicts_the_step_is_not_offered_to_the_model(lab, site, monkeypatch):
    site.pages["/"] = form(FIELD, "Subscribe")
    lab.teach("page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()")
    site.pages["/"] = form(FIELD, "Unsubscribe")
    result, model = run(lab, monkeypatch, {"number": 1})
    assert result.error.kind == "meaning-changed" and not model.calls and not site.posts


@pytest.mark.long
def test_a_remote_model_sees_no_value_of_the_run(lab, site, renamed, monkeypatch):
    site.pages["/"] += "<a href=/me>Hello Zed, zed.larsson@example.org</a>"
    result, model = run(lab, monkeypatch, picks("Particulars"), TRODDEN_MODEL_REMOTE="1")
    sent = json.dumps(model.calls[0].body)
    assert result.ok and "Hello {nickname}" in sent and "Zed" not in sent and "larsson" not in sent


@pytest.mark.long
def test_a_run_can_do_without_its_model(lab, renamed):
    with ScriptedModel(picks("Particulars")) as model:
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
    result, model = run(lab, monkeypatch, picks("Wardrobe"))
    assert model.calls and result.status == "needs-person" and not site.posts and result.version == 1
