"""A commit that is held back while it is taught, and confirmed in its first real run, on the dashboard."""

import subprocess

import pytest

from tests.lab import command, form, ok

pytestmark = pytest.mark.usefixtures("impatient")

PLACED = "style='position:absolute;left:100px;top:{}px'"


def test_it_is_demonstrated_without_committing_and_confirmed_in_a_run(lab, site, me, ui):
    site.pages["/"] = (
        f"<h1>Badge</h1><form method=post action=/save><input name=nick aria-label=Nickname {PLACED.format(100)}>"
        f"<button {PLACED.format(200)}>Save</button></form>"
    )
    me.page.goto(ui.entrance)
    me.follow("Teach a task")
    me.page.get_by_label("Address").fill(site.url)
    me.page.get_by_label("Name", exact=True).fill("badge")
    me.page.get_by_text("More", exact=True).click()
    me.page.get_by_label("hold back the commit").check()
    me.press("Start")
    me.sees("Do the task once")
    me.click_site(120, 110)
    me.page.keyboard.type("Zed")
    me.click_site(120, 210)
    me.sees("no sign of success yet")
    me.answer("Name the parameters", "y")
    me.answer("Step 3 was held back", "r")
    assert site.posts == []
    assert "cannot be published yet" in ui.http.get(f"/tasks/{lab.home.tasks.get('badge').id}/publish").text

    me.press("Run")
    me.answer("taught without being sent", "y")
    me.sees("Your request was received.", "#ask")
    me.inspect("ask-first-reply")
    me.answer("HTTP 303", "c")
    me.answer("See its timeline", "o")
    me.sees("the page says 'Your request was received.'")
    assert site.posts == [{"path": "/save", "nick": "Zed"}]
    assert lab.run("badge").ok


def test_a_run_that_waits_is_confirmed_in_the_inbox(lab, site, me, ui, tmp_path):
    site.pages["/"] = form("")
    (script := tmp_path / "save.py").write_text(site.script("page.get_by_role('button').click()"))
    ok("import", script, "--name", "task", "--no-commit", "--yes")
    me.page.goto(ui.entrance)
    me.follow("Needs you")
    with subprocess.Popen(command("run", "task", "--wait", "1m"), stdin=subprocess.DEVNULL) as run:
        me.sees("taught without being sent")
        assert site.posts == []
        me.press("Go ahead")
        me.sees("Your request was received.")
        me.press("Confirm that it worked")
        assert run.wait(60) == 0
    assert site.posts == [{"path": "/save"}] and lab.run().ok
