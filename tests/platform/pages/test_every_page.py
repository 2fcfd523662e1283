"""Every page of both apps, empty and full, under axe and at a phone's width."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.hubs import Api
from tests.pages import Ui


def tour(me, prefix, task):
    """From the overview."""
    me.follow(task)
    me.sees("What it may do")
    me.inspect(f"{prefix}-task")
    for tab in ("Runs", "Repairs", "Versions", "Script", *["Edit", "Batches"] * (prefix != "hub")):
        me.page.get_by_role("navigation", name="Parts").get_by_role("link", name=tab).press("Enter")
        me.sees(tab, ".tabs [aria-current]")
        me.inspect(f"{prefix}-{tab.lower()}")


def visit(me, url, prefix, paths):
    for name, path in paths.items():
        me.page.goto(url + path)
        me.inspect(f"{prefix}-{name}")


@pytest.mark.long
def test_empty_pages_say_what_to_do_next(lab, me, tmp_path):
    with Ui(lab.home) as ui, Api(tmp_path / "hub") as hub:
        visit(me, ui.url, "empty", {"locked": "/"})
        me.page.goto(ui.entrance)
        for url, prefix, more in (
            (ui.url, "empty", {"inbox": "/inbox", "schedules": "/schedules"}),
            (hub.url, "empty-hub", {}),
        ):
            for name, path in {
                "overview": "/",
                "sites": "/sites",
                "library": "/library",
                "missing": "/x",
                **more,
            }.items():
                visit(me, url, prefix, {name: path})
                assert me.page.locator(".empty :is(a, .command)").count(), path
        visit(me, hub.url, "empty-hub", {"log-in": "/log-in"})
        lab.site.pages["/"] = "<h1>Hello</h1>"
        lab.teach("", "look")
        me.page.goto(ui.url)
        tour(me, "empty", "look")


@pytest.mark.usefixtures("full_chromium")
@pytest.mark.long
def test_the_demo_tells_its_story_from_any_folder_and_ends_in_a_dashboard_of_it(me, monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    words = [Path(__file__).parents[3] / "scripts" / "trodden", "demo", "--ui"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as demo:
        try:
            said = ""
            while "?token=" not in said and (line := demo.stdout.readline()):
                said += line
            assert "Trodden read the reference" in said and "?token=" in said, said
            redesign, shared = said.split("3. Redesign")[1].split("4. Share")
            assert "button 'Log in' is now 'Sign in'" in redesign
            assert "reached by clicking link 'Motoring'" in shared.split("7. Everyone")[1]
            assert not (tmp_path / "home").exists()
            me.page.goto(said.split()[-1])
            local = me.page.url.rstrip("/")
            me.sees("3 of 3 runs")
            me.inspect("overview")
            tour(me, "full", "renew-permit")
            visit(
                me,
                local,
                "full",
                {
                    "run-form": "/tasks/1/run",
                    "predictor": "/predictor",
                    "library": "/library",
                    "preview": "/library/ada/renew-permit",
                },
            )
            full_tour(me, local, "full", "/tasks/1")

            hub, token = re.search(r"site is at (\S+), where her token is (\S+)\.", said).groups()
            me.page.goto(f"{hub}/log-in")
            me.page.get_by_label("Your token").fill(token)
            me.press("Log in")
            me.sees("5 of 5 runs")
            me.inspect("hub-overview")
            tour(me, "hub", "ada/renew-permit")
            full_tour(me, hub, "hub", "/tasks/ada/renew-permit")
            visit(me, hub, "hub", {"library": "/library?q=permit", "account-empty": "/account"})
            me.page.get_by_label("Name of a new team").fill("wardens")
            me.press("Make a team")
            me.page.get_by_label("An account to add").fill("ben")
            me.press("Add")
            me.sees("Remove ben")
            me.press("Make a token")
            me.sees("only this once")
            me.inspect("hub-account")
            me.page.reload()
            assert me.page.get_by_role("button", name="Revoke").count() == 2
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(30) == 0 and "Traceback" not in demo.stdout.read()


def full_tour(me, url, prefix, task):
    for tab, name in (("runs", "run"), ("repairs", "repair-review")):
        me.page.goto(f"{url}{task}/{tab}")
        me.page.locator(".lead a").first.press("Enter")
        me.sees("Timeline" if tab == "runs" else "As taught")
        me.inspect(f"{prefix}-{name}")
    visit(me, url, prefix, {"sites": "/sites"})
    me.follow("127.0.0.1")
    me.sees("Renew", "svg.graph")
    me.inspect(f"{prefix}-graph")
