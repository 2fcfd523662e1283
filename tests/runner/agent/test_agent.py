"""The agent, in a real browser, with a scripted model behind the real client."""

import asyncio
import json

import pytest

from bench.scripted_model import fault
from tests.agents import ADDING, DONE, LOGGING_IN, PASSWORD, PRODUCT_FORM, Guide, does, edit, pursue, shop
from tests.lab import form
from trodden_runner.llm import client
from trodden_runner.ports import Decision, Unattended
from trodden_taskgraph.errors import TroddenError

GOAL = "As keeper, add the product Lamp for 19.50"
LAMP = {"path": "/products/add", "name": "Lamp", "price": "19.50", "status": "Draft"}
FILL, SAVE = does("fill", "Name", "Lamp"), does("click", "Save")


def commits(site):
    return [post for post in site.posts if post["path"] != "/login"]


@pytest.fixture
def one_form(site):
    site.pages["/"] = PRODUCT_FORM


@pytest.mark.long
def test_a_goal_becomes_a_named_task_that_runs_with_other_values(lab, site):
    shop(site)
    described = {
        "name": "Add product",
        "description": "Adds Lamp to the shop.",
        "parameters": [{"was": "name", "name": "product name", "description": "What it is called"}],
    }
    person = Guide()
    taught, model = pursue(lab, GOAL, *LOGGING_IN, *ADDING, DONE, described, person=person)
    assert (taught.kind, taught.task.name) == ("saved", "add-product")
    assert commits(site) == [LAMP], "the validation run commits nothing"
    assert [post["path"] for post in site.posts] == ["/login", "/products/add", "/login"]
    assert [one.commit for one in person.proposals] == [False] * 6 + [True, False]
    assert person.proposals[6].details == ("Name: Lamp", "Price: 19.50", "Status: Draft")
    about = lab.home.descriptions.get(taught.task.id)
    assert about.goal == "As {username}, add the product {product_name} for {price}"
    assert about.description == "Adds {product_name} to the shop."
    assert about.parameters == {"product_name": "What it is called"}
    assert (taught.usage.calls, taught.usage.tokens) == (12, 1320)
    assert lab.run("add-product", product_name="Desk", price="80", password=PASSWORD).ok
    assert commits(site) == [LAMP | {"name": "Desk", "price": "80"}]
    assert PASSWORD not in json.dumps([call.body for call in model.calls])
    assert not any(PASSWORD.encode() in path.read_bytes() for path in lab.home.path.rglob("*") if path.is_file())


@pytest.mark.long
def test_a_value_that_was_only_clicked_becomes_a_parameter(lab, site):
    shop(site)
    steps = (does("click", "Ladder"), does("fill", "Price", "7"), SAVE, DONE)
    taught, _ = pursue(lab, "Set the price of Ladder to 7", *LOGGING_IN, *steps, asked={"name": "reprice"})
    assert taught.task.defaults == {"username": "keeper", "product": "Ladder", "price": "7"}
    assert taught.task.run_defaults == {"username": "keeper", "price": "7"}, "each run must name its own product"
    assert lab.run("reprice", product="Mirror", password=PASSWORD).ok
    assert commits(site) == [{"path": "/products/3", "price": "7"}]


def test_the_model_lifts_an_example_value_and_proposes_a_sign_of_success(lab, site):
    site.pages["/"] = (
        "<h1>Colours</h1><button onclick=\"out.textContent='Your shade is set'\">Teal</button><button>Ochre</button><p id=out>"
    )
    described = {"more": [{"name": "colour", "value": "Teal"}, {"name": "other", "value": "Ochre"}], "success": 1}
    taught, _ = pursue(lab, "Pick Teal", does("click", "Teal"), DONE, described)
    assert taught.task.defaults == {"colour": "Teal"}
    assert taught.task.version.outcome.message == "Your shade is set"


def test_a_person_edits_rejects_with_a_hint_and_finishes(lab, site, one_form):
    person = Guide(
        edit("fill", "Name", "Lamp"), Decision("reject", "It should be live"), "approve", "approve", "finish"
    )
    answers = (does("fill", "Price", "Lamp"), SAVE, does("fill", "Status", "live"), SAVE, does("back"))
    taught, model = pursue(lab, "Add Lamp", *answers, person=person)
    assert site.posts == [{"path": "/products/add", "name": "Lamp", "status": "Live"}]
    assert 'rejected: click button "Save"' in model.picks[2].text and "It should be live" in model.picks[2].text
    turns = lab.home.teachings.turns(1)
    assert [turn.get("decision") for turn in turns[:5]] == ["edit", "reject", "approve", "approve", "finish"]
    assert turns[0]["correction"] == {"do": "fill", "value": "Lamp", "element": "field 'Name' under 'Add product'"}
    assert turns[0]["page"]["heading"] == "Add product" and "button 'Save'" in turns[0]["page"]["elements"]
    assert len(taught.task.version.body) == 4


@pytest.mark.long
def test_an_edit_into_a_commit_is_warned_of_before_it_is_done(lab, site, one_form):
    person = Guide(edit("click", "Save"), "discard")
    taught, _ = pursue(lab, "Add Lamp", FILL, person=person)
    assert (taught.kind, site.posts, person.proposals[1].commit) == ("discarded", [], True)


def test_a_person_takes_over_and_hands_back(lab, site, one_form):
    async def by_hand():
        page = await lab.page()
        await page.get_by_label("Price").click()
        await page.keyboard.type("19.50")

    person = Guide("approve", "take-over", meanwhile=by_hand)
    taught, model = pursue(lab, "Add Lamp", FILL, SAVE, SAVE, DONE, person=person, visible=True)
    assert site.posts == [LAMP] and 'field "Price" = "19.50"' in model.picks[2].text
    assert lab.steps(taught.task.name) == [
        "Type {name} into 'Name'",
        "Type {price} into 'Price'",
        "Click 'Save'  [commit]",
    ]


@pytest.mark.long
def test_the_target_is_outlined_and_a_person_can_point_at_another(lab, site, one_form):
    async def point(proposal):
        page = await lab.page()
        outline, field = (
            await page.locator("trodden-outline").bounding_box(),
            await page.get_by_label("Price").bounding_box(),
        )
        assert abs(outline["x"] - field["x"]) < 5 and abs(outline["width"] - field["width"]) < 10
        await page.get_by_role("button").click()  # a stray click, which the page must not get

        async def click():
            await asyncio.sleep(0.5)
            await page.get_by_label("Name").click()

        point.clicking = asyncio.ensure_future(click())
        return "point"

    person = Guide(point)
    pursue(lab, "Add Lamp", does("fill", "Price", "Lamp"), SAVE, DONE, person=person, visible=True)
    assert person.proposals[1].text == "Type 'Lamp' into field 'Name'"
    assert site.posts == [{"path": "/products/add", "name": "Lamp", "status": "Draft"}]


@pytest.mark.long
def test_a_question_ends_with_an_answer_and_no_task(lab, site):
    site.pages["/"] = "<h1>Account</h1><p>Balance: $412.10</p>"
    taught, model = pursue(
        lab,
        "What is my balance?",
        lambda call: {"do": "answer", "value": "It is {amount_1}"},
        endpoint={"local": False},
    )
    assert "Balance: {amount_1}" in model.calls[0].text
    assert (taught.kind, taught.text, lab.home.tasks.names()) == ("answered", "It is $412.10", [])


def test_what_is_read_becomes_an_output(lab, site):
    site.pages["/"] = "<h1>Account</h1><dl><dt>Balance<dd>$412.10</dl>"
    taught, _ = pursue(lab, "Fetch my balance", does("read", value="$412.10"), DONE)
    site.pages["/"] = site.pages["/"].replace("412.10", "9.00")
    assert lab.run(taught.task.name).outputs == {"balance": "$9.00"}


def test_the_model_picks_a_field_and_then_its_value(lab, site, one_form):
    person = Guide("approve", "discard")
    answers = ({"label": "Price"}, {"value": ""}, {"label": "Name", "target": 99}, {"value": "Lamp"}, {"label": "Save"})
    _, model = pursue(lab, "Add Lamp", *answers, person=person)
    assert [one.text for one in person.proposals] == ["Type 'Lamp' into field 'Name'", "Click button 'Save'"]
    assert [call.shape for call in model.calls] == ["Pick", "Value", "Pick", "Value", "Pick"]
    assert not model.calls[2].number_of("Price"), "the goal has no value for it"
    pick, value = model.calls[2:4]
    assert pick.body["messages"][0] == value.body["messages"][0], "a server can cache all but the question"
    assert pick.text.splitlines()[:-1] == value.text.splitlines()[:-1]


def test_the_model_may_ask_for_the_whole_page(lab, site):
    site.pages["/"] = "<h1>Shelves</h1>" + "".join(f"<button>Shelf {letter}</button>" for letter in "BCDEFGHJKL")
    person = Guide("discard")
    _, model = pursue(lab, "Look at the last", {"label": "something else"}, does("hover", "Shelf L"), person=person)
    assert [len(call.elements()) for call in model.calls] == [6, 10]
    assert person.proposals[0].text == "Hover over button 'Shelf L'"


def test_a_rejected_button_leaves_the_short_list(lab, site, one_form):
    _, model = pursue(lab, "Save it", SAVE, FILL, person=Guide("reject", "discard"))
    assert [bool(call.number_of("Save")) for call in model.calls[:2]] == [True, False]


def test_a_loop_is_noticed(lab, site):
    site.pages["/"] = "<h1>Start</h1><a href=/>Again</a>"
    again = does("click", "Again")
    taught, model = pursue(lab, "Get on", again, again, again, person=Unattended(), trusting=True)
    assert taught.kind == "paused" and "going in circles" in taught.text
    assert "You are going in circles" in model.calls[2].text


@pytest.mark.parametrize(
    ("budget", "said"), [({"most_steps": 1}, "--max-steps"), ({"most_tokens": 50}, "--max-tokens")]
)
def test_a_budget_pauses_the_teaching(lab, one_form, budget, said):
    taught, _ = pursue(lab, "Add Lamp", FILL, person=Unattended(), trusting=True, **budget)
    assert taught.kind == "paused" and said in taught.text


@pytest.mark.long
def test_the_steps_before_a_fault_are_kept_and_resumed(lab, site, monkeypatch):
    monkeypatch.setattr(client, "PAUSE_SECONDS", 0)
    shop(site)
    person, busy = Guide(), [fault(429, "Slow down")] * 3
    taught, _ = pursue(lab, GOAL, *LOGGING_IN, *ADDING[:2], *busy, person=person)
    assert taught.kind == "paused" and "429" in person.proposals[-1].text and not commits(site)
    taught, model = pursue(lab, None, *ADDING[2:], DONE, resume=1)
    assert 'fill field "Name" = "Lamp"' in model.calls[0].text
    assert commits(site) == [LAMP] and len(taught.task.version.body) == 8
    assert lab.run(taught.task.name, password=PASSWORD).ok and commits(site) == [LAMP]


def test_resuming_never_sends_a_commit_again(lab, site):
    shop(site)
    pursue(lab, GOAL, *LOGGING_IN, *ADDING, DONE, person=Guide(*["approve"] * 7, "pause"))
    taught, model = pursue(lab, None, DONE, resume=1)
    assert commits(site) == [LAMP] and "Your request was received" in model.calls[0].text
    assert taught.task.version.outcome.message == "Your request was received."


def test_a_commit_that_was_cut_off_is_told_of_on_resuming(lab, site, one_form):
    def interrupt(request):
        lab.wait.__self__.call_soon_threadsafe(
            lambda: [task.cancel() for task in asyncio.all_tasks() if task.get_coro().__name__ == "teach"]
        )
        return "<h1>Saved</h1>"

    site.pages["POST /products/add"] = interrupt
    with pytest.raises(asyncio.CancelledError):
        pursue(lab, "Add Lamp", FILL, SAVE)
    taught, _ = pursue(lab, None, resume=1, person=Unattended(), trusting=True)
    assert "may have been sent" in taught.text and len(site.posts) == 1


def test_a_task_that_fails_its_validation_run_is_not_saved(lab, site, impatient):
    site.pages["/"] = lambda _: (
        "<h1>Settings</h1><p>Nothing here" if site.posts else form("<label>Name <input name=name></label>")
    )
    person = Guide(allows=False)
    taught, _ = pursue(lab, "Add Lamp", FILL, SAVE, DONE, person=person)
    assert taught.kind == "paused" and "validation run stopped: step 2" in taught.text
    assert lab.home.tasks.names() == []


def test_a_site_that_is_down_leaves_nothing_behind(lab, site):
    site.__exit__()
    with pytest.raises(TroddenError, match="cannot be opened"):
        pursue(lab, "Add Lamp")
    assert lab.home.teachings.all() == []


@pytest.mark.long
def test_a_screenshot_goes_only_to_those_who_opt_in(lab, one_form):
    for wanted in (False, True):
        _, model = pursue(lab, "Add Lamp", FILL, person=Guide("discard"), screenshots=wanted)
        assert ("data:image/png;base64," in json.dumps(model.calls[0].body)) == wanted


def test_a_teaching_is_filmed(lab, one_form, tmp_path):
    pursue(lab, "Add Lamp", FILL, SAVE, DONE, video=tmp_path / "film.mp4")
    assert (tmp_path / "film.mp4").read_bytes()[4:8] == b"ftyp"
