"""The tutorial's examples import a script. A reader who follows its clicks instead must get the same task."""

import pytest

from tests.lab import ok
from tests.manual.blocks import ROOT, blocks_in
from tests.manual.running import TOWN, matches
from tests.runner.widgets import use_tool
from trodden.demo.town import Town
from trodden_runner.teach import recording


async def follow_the_instructions(page):
    await page.get_by_label("Email").press_sequentially("ada@example.org")
    await page.get_by_label("Password").press_sequentially("made-up-teapot-41")
    await page.get_by_role("button", name="Log in").click()
    await page.get_by_role("row", name="P-1042").get_by_role("link", name="Renew").click()
    await page.get_by_label("Number plate").press_sequentially("AB12 CDE")
    await page.get_by_role("button", name="Continue").click()
    await page.get_by_label("Duration").press_sequentially("12")
    await page.get_by_label("Paperless permit").click()
    await page.get_by_role("button", name="Continue").click()
    await page.get_by_role("button", name="Confirm renewal").click()
    await page.wait_for_url("**/renewals/*")
    await use_tool(page, "value", "#lblReference")


@pytest.mark.long
def test_recording_gives_the_task_that_the_tutorial_shows(lab):
    async def demonstrate():
        await follow_the_instructions(await lab.page())

    with Town() as town:
        draft = lab.wait(recording.record(lab.chromium, f"{town.url}/login", {"permit": "P-1042"}, demonstrate))
    lab.home.tasks.save("renew", draft.version, "taught by recording", draft.defaults)
    blocks = blocks_in((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"))
    shown = next(one.text for one in blocks if one.text.startswith("renew, version 1"))
    printed = ok("show", "renew").stdout.replace(town.url, f"http://{TOWN}")
    assert matches(shown, printed), printed
