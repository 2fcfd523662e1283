"""The four journeys, in a real browser, by a simulated person. The model is scripted."""

import subprocess

import pytest

from bench.scripted_model import ScriptedModel
from tests.agents import DONE, LOGGING_IN, PASSWORD, does, shop
from tests.lab import Scripted, command, form, trodden
from tests.members import as_user
from tests.pages import Ui
from trodden_runner.ports import Answer

pytestmark = pytest.mark.usefixtures("impatient")

FIELD = "<label>Nickname <input name=nick></label>"
STEPS = "page.get_by_role('link', name='Dossier').click()\npage.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()"


@pytest.fixture
def dossier(site):
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": form(FIELD)}

    def move():
        """So that no rule can know it."""
        site.pages["/"] = (
            "<h1>Home</h1><p><a href=/b>Wardrobe</a><p><a class=btn href=/a style='position:fixed;left:300px;top:200px'>Particulars</a>"
        )
        site.pages["/a"] = site.pages.pop("/dossier")

    return move


def test_a_first_run_is_approved_step_by_step_and_published(lab, site, me, community, monkeypatch):
    shop(site)
    site.pages["/products/add"] = site.pages["/products/add"].replace(
        "name=price", "name=price style='position:absolute;left:300px;top:200px'"
    )
    ada = community.join("ada", lab.home)
    proposals = (
        *LOGGING_IN,
        does("click", "Kettle"),
        does("click", "Add product"),
        does("fill", "Name", "Lump"),
        does("fill", "Name", "19.50"),
        does("click", "Save"),
        DONE,
    )
    with ScriptedModel(*proposals, otherwise={}) as model, Ui(lab.home, ada.address) as ui:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        me.page.goto(ui.entrance)
        me.follow("Teach a task")
        me.page.get_by_label("Address").fill(site.url)
        me.page.get_by_label("Goal").fill("Add the product Lamp for 19.50")
        me.page.get_by_label("Name", exact=True).fill("add-product")
        me.page.reload()
        me.inspect("teach")
        me.press("Start")

        me.answer("Type 'keeper' into", "y")
        me.answer("Type {password} into", "y")
        me.sees("A value is needed")
        me.inspect("ask-secret")
        me.page.keyboard.type(f"{PASSWORD}\n")
        me.answer("Click button 'Log in'", "y")
        me.answer("Click link 'Kettle'", "h")
        me.page.keyboard.type("yes, but a new one\n")
        me.answer("Click link 'Add product'", "y")
        assert "yes, but a new one" in model.picks[4].text

        me.answer("Type 'Lump'", "e")
        me.page.get_by_label("Text, option").fill("Lamp")
        me.page.reload()
        me.inspect("ask-edit")
        me.press("Do this instead")
        me.answer("Type '19.50' into field 'Name'", "o")
        me.sees("Click the element")
        me.click_site(320, 210)
        me.answer("Type '19.50' into field 'Price'", "y")

        me.sees("This commits")
        me.sees("Price: 19.50")
        assert [post["path"] for post in site.posts] == ["/login"]
        me.inspect("ask-commit")
        me.answer("Click button 'Save'", "y")
        me.answer("Done?", "y")

        me.page.get_by_label("Name of name").fill("product")
        me.press("See what would be anonymized")
        me.sees("What would be anonymized")
        me.inspect("ask-review")
        me.press("Save")
        me.sees("Saved as add-product")
        me.inspect("errand-saved")
        me.answer("Saved as", "p")
        me.sees("Every text that leaves")
        me.inspect("publish")
        me.page.get_by_label("Description").fill("Add a product")
        me.press("Publish")
        me.sees("Read it again")
        me.press("Publish")
        me.sees("trodden pull ada/add-product")
    assert site.posts[1] == {"path": "/products/add", "name": "Lamp", "price": "19.50", "status": "Draft"}
    assert [post["path"] for post in site.posts].count("/products/add") == 1
    assert lab.home.tasks.get("add-product").defaults == {"username": "keeper", "product": "Lamp", "price": "19.50"}
    assert PASSWORD.encode() not in (lab.home.path / "trodden.db").read_bytes()


def test_a_community_task_is_found_taken_and_run(lab, site, me, community, dossier):
    ada, ben = lab.member(community, "ada"), community.join("ben")
    ada.teach(STEPS, "rename")
    ada.publish("rename", description="Change your nickname")
    with Ui(ben.home, ben.address) as ui:
        me.page.goto(ui.entrance)
        me.follow("Find one in the library")
        me.sees("Community library")
        me.page.keyboard.press("/")
        me.page.keyboard.type("nickname\n")
        me.page.wait_for_url("**q=nickname")
        me.follow("ada/rename")
        me.sees("Change something at step 4")
        assert not ben.home.tasks.names()
        me.press("Take this task")
        me.sees("Unproved")
        me.page.get_by_role("link", name="Run", exact=True).press("Enter")
        me.page.get_by_label("Nickname").fill("Benny")
        me.page.get_by_label("Film it").check()
        me.page.get_by_label("Nickname").press("Enter")
        me.answer("See its timeline", "t")
        me.sees("The target and its form are as taught")
        me.page.get_by_role("link", name="Click 'Dossier'").focus()
        me.sees("Step 2", "#shown-step")
        me.expect(me.page.locator("video")).to_have_js_property("videoWidth", 1280)
        me.inspect("run-filmed")
    assert site.posts == [{"path": "/save", "nick": "Benny"}]


def test_a_broken_task_is_spotted_on_the_hub_and_its_repair_approved(lab, site, me, community, dossier):
    ada, ben, cleo = (lab.member(community, name) for name in ("ada", "ben", "cleo"))
    ada.teach(STEPS, "rename")
    name = ada.publish("rename")
    me.page.goto(community.url)
    me.sees("Healthy", "#list table")
    dossier()
    for member in (ben, cleo):
        member.pull(name)
        assert member.run(name, nickname="Q").error.kind == "target-gone"
    me.sees("Broken", "#list table")
    me.inspect("hub-overview-broken")

    async def shows_the_way(question):
        return Answer("pick", next(n for n, one in enumerate(question.candidates) if "Particulars" in one))

    assert ben.run(name, nickname="Q", person=Scripted(shows_the_way)).ok
    as_user(ben, "repairs", name, "--share", "--yes")
    me.follow("Log in")
    me.page.get_by_label("Your token").fill(ada.hub.token)
    me.press("Log in")
    me.follow(name)
    me.follow("Review 1 repair")
    me.follow("Step 2: link 'Dossier' is now 'Particulars'")
    me.sees("Dossier", "td.removed.target")
    me.sees("Particulars", "td.added.target")
    me.inspect("hub-repair")
    me.press("Approve")
    me.sees("Promoted")
    me.sees("Healthy", "h1")
    assert [one.source for one in cleo.run(name, nickname="Cleo").repairs] == ["crowd"]


def test_a_watchers_results_arrive_live_and_its_break_is_mended_on_the_page(lab, site, me, ui, dossier):
    lab.teach(STEPS, "rename")
    me.page.goto(ui.entrance)
    me.sees("Unproved", "#list table")
    me.page.evaluate("window.unreloaded = true")
    assert trodden("watch", "--once").returncode == 0
    me.sees("Healthy", "#list table")
    dossier()
    with subprocess.Popen(command("watch", "--every", "1s", "--recheck", "0s")) as watcher:
        try:
            me.sees("Broken", "#list table")
            me.sees("Watching")
            assert me.page.evaluate("window.unreloaded")
            me.inspect("overview-broken")
            me.follow("Needs you 1")
            me.sees("target gone")
            me.inspect("inbox-broken")
            me.press("Mend it")
            me.sees("Step 2 needs you")
            me.inspect("ask-question")
            me.answer("Step 2 needs you", "p")
            me.sees("Click the element")
            me.click_site(320, 208)
            me.answer("It works", "o")
            me.sees("Healthy", "h1")
        finally:
            watcher.terminate()
    assert not site.posts
    assert trodden("watch", "--once").returncode == 0


@pytest.mark.long
def test_a_scripts_run_waits_in_the_inbox_and_goes_on_once_answered(lab, site, me, ui, dossier):
    lab.teach(STEPS, "rename")
    dossier()
    me.page.goto(ui.entrance)
    me.follow("Needs you")
    me.sees("Nothing needs you")
    with subprocess.Popen(
        command("run", "rename", "--wait", "2m", "-p", "nickname=Yan"), stdin=subprocess.DEVNULL
    ) as run:
        me.sees("A run is waiting")
        me.inspect("inbox-question")
        me.press("Use link 'Particulars'")
        assert run.wait(60) == 0
    assert site.posts == [{"path": "/save", "nick": "Yan"}]
    me.sees("Nothing needs you")


@pytest.mark.long
def test_a_run_that_has_ended_for_want_of_a_person_goes_on_with_its_values(lab, site, me, ui, dossier):
    lab.teach(STEPS, "rename")
    dossier()
    assert lab.run("rename", nickname="Yan").status == "needs-person"
    me.page.goto(ui.entrance)
    me.follow("Needs you 1")
    me.follow("A run")
    me.sees("Expected: link 'Dossier'")
    me.inspect("run-stopped")
    me.follow("Needs you 1")
    me.follow("Go on")
    me.press("Run")
    me.sees("needs you", "#ask[data-armed]")
    me.press("Use link 'Particulars'")
    me.sees("See its timeline")
    assert site.posts == [{"path": "/save", "nick": "Yan"}] and not lab.home.waiting.runs()


def test_a_task_is_demonstrated_on_the_page_with_a_list_a_file_and_a_dialog(lab, site, me, ui, tmp_path):
    controls = (
        "<input name=nick aria-label=Nickname",
        "<select name=size aria-label=Size",
        "<input type=file name=f aria-label=Photo",
        "<button",
    )
    nick, size, photo, save = (
        f"{one} style='position:fixed;left:100px;top:{100 * n}px'>" for n, one in enumerate(controls, 1)
    )
    site.pages["/"] = (
        f"""<h1>Badge</h1><form method=post action=/save onsubmit="return confirm('Order it?')">"""
        f"{nick}{size}<option>Small<option>Large</select>{photo}{save}Save</button></form>"
    )
    (picture := tmp_path / "me.png").write_bytes(b"png")
    me.page.goto(ui.entrance)
    me.follow("Teach a task")
    me.page.get_by_label("Address").fill(site.url)
    me.page.get_by_label("Name", exact=True).fill("badge")
    me.press("Start")
    me.sees("Do the task once")
    me.click_site(120, 110)
    me.page.keyboard.type("Zoë hx")
    me.page.keyboard.press("Backspace")
    me.inspect("ask-demonstrate")
    me.click_site(120, 210)
    me.page.get_by_label("Its options").select_option(label="Large")
    me.press("Choose")
    me.sees("Do the task once")
    me.click_site(120, 310)
    me.page.get_by_label("Its path").fill(f'"{picture}"')
    me.press("Upload")
    me.sees("Do the task once")
    me.click_site(120, 410)
    me.answer("Order it?", "y")
    me.sees("/done", "#bar")
    me.press("Hand back")
    me.answer("Name the parameters", "y")
    me.sees("Saved as badge")
    assert site.posts == [{"path": "/save", "nick": "Zoë h", "size": "Large", "f": "me.png"}]
    assert lab.steps("badge") == [
        "Type {nickname} into 'Nickname'",
        "Choose {size} in 'Size'",
        "Upload {photo} to 'Photo'",
        "Click 'Save', accept 'Order it?'  [commit]",
    ]


@pytest.mark.long
def test_a_person_takes_over_hands_back_pauses_and_goes_on(lab, site, me, ui, monkeypatch):
    site.pages["/"] = form(FIELD) + "<script>onkeyup = () => history.replaceState(0, '', '#in-the-field')</script>"
    with ScriptedModel({"do": "stuck"}, does("click", "Save"), does("click", "Save"), DONE, otherwise={}) as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        me.page.goto(ui.entrance)
        me.page.goto(str(ui.post("/teach", url=site.url, goal="Set the nickname", name="nick").url))
        me.answer("Your turn", "t")
        me.answer("The browser is yours", "w")
        me.page.keyboard.press("Tab")
        me.sees("/#in-the-field")  # the address follows the site, though no step was made
        me.page.keyboard.type("Zed")
        me.page.keyboard.press("Escape")
        me.page.keyboard.press("h")
        me.answer("Nickname: Zed", "p")
        me.answer("Paused", "t")
        me.press("Go on")
        me.answer("Nickname: Zed", "y")
        me.answer("Done?", "y")
        me.answer("Name the parameters", "y")
        me.sees("Saved as nick")
    assert site.posts == [{"path": "/save", "nick": "Zed"}]
