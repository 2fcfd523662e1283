"""Each way of helping on the page is followed by an unattended run. What the page says of it must be true."""

import pytest

from bench.server import Reply
from tests.lab import Scripted, form, trodden
from tests.pages import at, words
from trodden_runner.ports import Answer
from trodden_runner.runs.request import WatcherCheck
from trodden_taskgraph.editing import edits

pytestmark = pytest.mark.usefixtures("impatient")

FIELD = "<label>Nickname <input name=nick></label>"
FILL_AND_SAVE = "page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()"
STEPS = f"page.get_by_role('link', name='Dossier').click()\n{FILL_AND_SAVE}"
LOG_IN = "page.get_by_label('User').fill('keeper')\npage.get_by_label('Password').fill('hunter-77')\npage.get_by_role('button').click()\n"
SENT = [{"path": "/save", "nick": "Yan"}]


@pytest.fixture
def taught(lab, site):
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": form(FIELD)}
    lab.teach(STEPS)


def hide_link(site, link, home="/"):
    del site.pages["/dossier"]
    site.pages[home] = f"<h1>Home</h1><a href=/out>Log out</a><p><a href=/b>Wardrobe</a></p>{link}"
    site.pages["/a"] = form(FIELD)


def mend(me, ui):
    me.page.goto(ui.entrance)
    me.page.goto(str(ui.post("/tasks/1/check").url))


def start_run(me, ui):
    me.page.goto(ui.entrance)
    me.page.goto(f"{ui.url}/tasks/1/run")
    me.page.get_by_label("Nickname").fill("Yan")
    me.page.get_by_role("button", name="Run", exact=True).click()


def passes_alone(lab, site):
    result = lab.run(nickname="Yan", again=True)
    assert result.ok and not result.repairs and site.posts[-1:] == SENT, result


LINKS = {
    "plain": f"<a href=/a {at(300, 200)}>Particulars</a>",
    "inner markup": f"<a href=/a {at(300, 200)}><span><b>Particulars</b></span></a>",
    "in a table": f"<table><tr><th>Topic<th>Size<tr><td><a href=/a {at(300, 200)}>Particulars</a><td>3<tr><td><a href=/b>Shoes</a><td>4</table>",
    "in a list": f"<ul><li><a href=/b>Shoes</a><li><a href=/a {at(300, 200)}>Particulars</a><li><a href=/b>Hats</a></ul>",
    "a card": f"<div onclick=\"location='/a'\" {at(300, 200)[:-1]};cursor:pointer'><h3 style=margin:0>Particulars</h3></div>",
    "an icon": f"<a href=/a {at(300, 200)}><svg width=30 height=30><rect width=30 height=30 /></svg></a>",
    "a twin": f"<nav><a href=/b>Particulars</a></nav><main><a href=/a {at(300, 200)}>Particulars</a></main>",
}


@pytest.mark.parametrize(
    "link", [one if n < 3 else pytest.param(one, marks=pytest.mark.long) for n, one in enumerate(LINKS)]
)
def test_pointing(lab, site, me, ui, taught, link, no_rehearsals):
    hide_link(site, LINKS[link])
    mend(me, ui)
    me.answer("Step 2 needs you", "p")
    me.sees("Click the element")
    me.click_site(310, 208)
    me.sees("It works")
    passes_alone(lab, site)


@pytest.fixture
def no_rehearsals(monkeypatch):
    """They would find these ways by themselves."""
    monkeypatch.setattr("trodden_taskgraph.limits.REHEARSALS", 0)


def test_the_person_is_asked_on_the_steps_own_page_though_the_search_has_turned_pages(lab, site, me, ui, no_rehearsals):
    rows = "<table><tr><th>Topic<th>Size<tr><td><a href=/b>Shoes</a><td>4<tr><td>{}<td>3</table>"
    site.pages |= {"/": "<h1>Home</h1>" + rows.format("<a href=/dossier>Dossier</a>"), "/dossier": form(FIELD)}
    lab.teach(STEPS)
    hide_link(site, rows.format(LINKS["plain"]) + "<a href=/older rel=next>Next</a>")
    site.pages["/older"] = "<h1>Home</h1>" + rows.format("<a href=/b>Hats</a>")
    mend(me, ui)
    me.answer("Step 2 needs you", "p")
    assert any(one.path == "/older" for one in site.requests)
    me.sees("Click the element")
    me.click_site(310, 208)
    me.sees("It works")
    passes_alone(lab, site)


def test_a_row_that_is_picked_for_one_value_is_not_stored_for_others(lab, site):
    site.pages["/"] = "<h1>Home</h1><ul><li><a href=/1>Ada Byron</a><li><a href=/2>Bob Hope</a></ul>"
    site.pages |= {f"/{n}": form(FIELD, action=f"/{n}") for n in (1, 2)}
    lab.teach(f"page.get_by_text('Ada Byron').click()\n{FILL_AND_SAVE}", who="Ada Byron")

    async def picks_bob(question):
        return Answer("pick", next(n for n, one in enumerate(question.candidates) if "Bob" in one))

    assert lab.run(who="Robert Hope", person=Scripted(picks_bob)).ok and site.posts[0]["path"] == "/2"
    assert not lab.run(who="Cy Twombly").ok and not site.posts and lab.home.tasks.get("task").number == 1


def test_a_link_to_the_open_page_is_no_repair(lab, site, no_rehearsals):
    menu = "<nav><a href=/>Redirects</a></nav><h1>Redirects</h1>"
    site.pages |= {"/": f"{menu}<a href=/add>Add redirect</a>", "/add": form(FIELD)}
    lab.teach(f"page.get_by_text('Add redirect').click()\n{FILL_AND_SAVE}")
    site.pages["/"] = (
        menu.replace("<nav>", "<details><summary>Menu</summary>")
        .replace("</nav>", "</details>")
        .replace(">Redirects</a", ">Add redirects</a")
    )
    assert lab.run().error.step == 2


def test_picking(lab, site, me, ui, taught, no_rehearsals):
    hide_link(site, LINKS["plain"])
    mend(me, ui)
    me.sees("needs you", "#ask[data-armed]")
    me.press("Use link 'Particulars'")
    me.sees("It works")
    passes_alone(lab, site)


@pytest.mark.parametrize("then_points", [False, True])
def test_pointing_at_a_link_that_leads_there(lab, site, me, ui, taught, no_rehearsals, then_points):
    hide_link(site, f"<a href=/more {at(300, 200)}>Sundries</a>")
    site.pages["/more"] = (
        f"<h1>Sundries</h1><a href=/a {at(300, 300)}>{'Particulars' if then_points else 'Dossier'}</a>"
    )
    mend(me, ui)
    me.answer("Step 2 needs you", "l")
    me.sees("Click the element")
    me.click_site(310, 208)
    me.sees("You pointed at link 'Sundries'", "#log")
    if then_points:
        me.sees("/more", "#bar")
        me.answer("Step 2 needs you", "p")
        me.sees("Click the element")
        me.click_site(310, 308)
    me.sees("It works")
    passes_alone(lab, site)


def test_pointing_at_the_link_to_the_page_that_has_the_field(lab, site, me, ui, no_rehearsals):
    site.pages["/"] = site.pages["/dossier"] = form(FIELD)
    lab.teach(FILL_AND_SAVE)
    hide_link(site, LINKS["plain"])
    mend(me, ui)
    me.answer("Step 2 needs you", "p")
    me.sees("Click the element")
    me.click_site(310, 208)
    me.sees("It works")
    passes_alone(lab, site)


@pytest.mark.parametrize(
    "change",
    [
        "<p>By saving you agree to pay a fee of $20 each month.</p>",
        "<script>onformdata = event => event.formData.set('plan', 'gold')</script>",
    ],
    ids=["new terms", "another request"],
)
def test_accepting(lab, site, me, ui, change):
    fields = FIELD + "<input type=hidden name=plan value=free>"
    site.pages["/"] = form(fields)
    lab.teach(FILL_AND_SAVE)
    site.pages["/"] = form(fields + change)
    mend(me, ui)
    me.answer("Step 3 needs you", "y")
    me.sees("It works")
    assert not site.posts
    assert lab.run(nickname="Yan").ok and site.posts[0]["nick"] == "Yan"


def test_doing_the_step_by_hand(lab, site, me, ui, taught, no_rehearsals):
    hide_link(site, f"<a href=/more {at(300, 200)}>Sundries</a>")
    site.pages["/more"] = f"<h1>Sundries</h1><a href=/a {at(300, 300)}>Particulars</a>"
    start_run(me, ui)
    me.answer("Step 2 needs you", "t")
    me.sees("Your turn", "#ask[data-armed]")
    me.click_site(310, 208)
    me.sees("/more", "#bar")
    me.click_site(310, 308)
    me.sees("/a", "#bar")
    me.press("Hand back")
    me.sees("reached by clicking link 'Sundries'", "#ask")
    assert site.posts == SENT
    passes_alone(lab, site)


def test_doing_the_commit_by_hand(lab, site, me, ui, taught, no_rehearsals):
    site.pages["/dossier"] = form(FIELD, "Erase nothing").replace("id=go", at(300, 200))
    start_run(me, ui)
    me.answer("Step 4 needs you", "t")
    me.sees("Your turn", "#ask[data-armed]")
    me.click_site(310, 208)
    me.sees("/done", "#bar")
    me.press("Hand back")
    me.sees("is now 'Erase nothing'", "#ask")
    assert site.posts == SENT
    passes_alone(lab, site)


def test_help_that_cannot_be_stored_is_not_called_a_mend(lab, site, me, ui, taught, no_rehearsals):
    hide_link(site, LINKS["plain"])
    site.pages["/a"] = "<h1>Home</h1><a href=/c>Dossier</a>"
    site.pages["/c"] = form(FIELD)
    mend(me, ui)
    me.sees("Step 2 needs you", "#ask[data-armed]")
    me.click_site(310, 208)
    me.sees("/a", "#bar")
    me.press("Try again")
    me.sees("Not mended yet")
    me.inspect("not-mended")
    assert lab.home.health.of(1).condition == "broken" and lab.home.tasks.get("task").number == 1
    me.follow("Edit step 2")
    me.sees("Teach it again", "#step-2[open]")


@pytest.fixture
def behind_log_in(lab, site, monkeypatch):
    fields = "<label>User <input name=user></label><label>Password <input type=password name=pw></label>"
    site.pages |= {"/": form(fields, "Log in", "/login", "Log in"), "/dossier": form(FIELD)}
    site.pages["POST /login"] = Reply("", 303, {"Location": "/home"})
    site.pages["/home"] = "<h1>Home</h1><a href=/out>Log out</a><a href=/dossier>Dossier</a>"
    lab.teach(LOG_IN + STEPS)
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", "hunter-77")


def a_check_logs_in(lab):
    check = WatcherCheck()
    lab.request(dry_run=True, check=check)
    return not check.locked_out


def test_help_just_after_the_log_in_is_no_second_factor(lab, site, me, ui, behind_log_in, no_rehearsals):
    hide_link(site, LINKS["plain"], "/home")
    mend(me, ui)
    me.answer("Step 5 needs you", "p")
    me.sees("Click the element")
    me.click_site(310, 208)
    me.sees("It works")
    assert a_check_logs_in(lab)


def test_stopping_a_check_does_not_lock_later_ones_out(lab, site, me, ui, behind_log_in, no_rehearsals):
    hide_link(site, LINKS["plain"], "/home")
    mend(me, ui)
    me.sees("Step 5 needs you")
    me.press("Stop")
    me.sees("No commit had been sent")
    assert a_check_logs_in(lab)


def test_a_check_that_could_not_log_in_is_not_done(lab, site, ui, behind_log_in):
    assert lab.run().ok
    lab.home.logins.mark(site.url, "refused")
    assert not a_check_logs_in(lab)
    runs = words(ui.http.get("/tasks/1/runs"))
    assert runs.count("Done") == 1 and "could not log in" in runs
    assert "1 of 1 run" in words(ui.http.get("/tasks/1")) and "1 of 1 run" in words(ui.http.get("/"))


def test_going_on_does_not_commit_again(lab, site, me, ui):
    site.pages |= {"/": form(FIELD), "/done": "<h1>Saved</h1><a href=/end>Receipt</a>", "/end": "<h1>Receipt</h1>"}
    lab.teach(f"{FILL_AND_SAVE}\npage.get_by_role('link').click()")
    receipt, site.pages["/done"] = site.pages["/done"], "<h1>Saved</h1>"
    assert lab.run(nickname="Yan").status == "needs-person"
    site.pages["/done"] = receipt
    me.page.goto(ui.entrance)
    me.follow("Needs you 1")
    me.follow("Go on")
    me.page.get_by_role("button", name="Run", exact=True).click()
    me.sees("See its timeline")
    assert site.posts == SENT and site.requests[-1].path in ("/end", "/favicon.ico")
    me.follow("Needs you")
    me.sees("Nothing needs you")


def test_an_unknown_result_stays_until_a_person_settles_it(lab, site, me, ui):
    site.pages["/"] = form(FIELD)
    lab.teach(FILL_AND_SAVE)
    site.pages["POST /save"] = Reply("<h1>Bad gateway</h1>", 502)
    assert lab.run(nickname="Yan").error.kind == "result-unknown"
    (run,) = lab.home.runs.newest(1, 5)
    del site.pages["POST /save"]
    assert lab.run(nickname="Other").ok and trodden("watch", "--once").returncode == 0
    ui.post(f"/inbox/runs/{run.id}/dismiss")
    lab.change(edits.rename, "nickname", "nick")
    assert "trodden settle" in trodden("delete", "task", "--yes").stderr
    assert lab.home.health.of(1).condition == "needs-person"
    me.page.goto(ui.entrance)
    me.follow("Needs you 1")
    me.sees("with nickname Yan")
    me.inspect("inbox-unknown")
    me.press("It was made")
    me.sees("Nothing needs you")
    assert lab.home.health.of(1).condition != "needs-person"


def test_neither_a_rollback_nor_an_edit_approves_a_repair(lab, site, ui, taught):
    site.pages["/dossier"] = form(FIELD, "Save changes")
    assert lab.run().repairs

    def states():
        page = words(ui.http.get("/tasks/1/repairs"))
        return page.count("To review"), page.count("Approved"), lab.home.repairs.to_review(1)

    assert states() == (1, 0, 1)
    lab.home.tasks.rollback("task", 1)
    assert states() == (0, 0, 0)
    lab.home.tasks.rollback("task", 2)
    assert states() == (1, 0, 1)
    lab.change(edits.rename, "nickname", "nick")
    assert states() == (1, 0, 1)


def test_each_count_agrees_with_its_list(lab, site, me, ui, no_rehearsals):
    site.pages["/"] = form(FIELD)
    for name in ("task", "second", "third"):
        lab.teach(FILL_AND_SAVE.replace("Zed", name), name)
    assert lab.run().ok and lab.run(dry_run=True).ok
    site.pages["POST /save"] = Reply("<h1>Bad gateway</h1>", 502)
    lab.run("second")
    site.pages["/"] = "<h1>Nothing</h1>"
    lab.run("third"), lab.run(nickname="A"), lab.run(nickname="B", person=Scripted(Answer("stop")))
    page = me.page
    with lab.home.running("0" * 32):  # as a teaching does
        page.goto(ui.entrance)
        me.sees("2 of 6 runs")
        assert "under way" not in page.locator("#summary").inner_text()
    me.sees("3 of 3", ".tile >> nth=1")
    for chip in page.locator(".chips a").all_inner_texts():
        page.get_by_role("link", name=" ".join(chip.split()), exact=True).last.click()
        me.expect(page.locator("table.tasks tbody tr")).to_have_count(int(chip.split()[-1]))
    waiting = int(page.locator("#nav .count").inner_text())
    page.goto(f"{ui.url}/inbox")
    assert page.locator("#inbox > .card").count() == waiting == 4
    page.goto(f"{ui.url}/tasks/1")
    me.sees("2 of 4 runs")
    page.goto(f"{ui.url}/tasks/1/runs")
    assert [page.locator(f"tbody {one}").count() for one in (".state.good", "tr")] == [2, 4]
