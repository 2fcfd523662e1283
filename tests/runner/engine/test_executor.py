"""The executor's own promises, whichever stages it is given."""

from typing import get_args

import pytest

from bench.server import Reply
from tests.lab import Scripted, form
from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import Stale
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_runner.engine.actions import load_actions
from trodden_runner.engine.command import Command, JournalEntry, perform
from trodden_runner.engine.executor import Executor
from trodden_runner.ports import Answer
from trodden_runner.teach.script_run import ScriptFailed
from trodden_runner.traffic.guard import AllowAll, Guard
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format.actions import Action, Call, Click
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.stops import Stop


def test_every_action_of_the_format_can_be_performed():
    load_actions()
    assert set(get_args(get_args(Action)[0])) - perform.registry.keys() == {Call}  # a call is a run of its own


class FailingAfterClick:
    def __init__(self, reader, label, failure, log):
        self.reader, self.label, self.failure, self.log = reader, label, failure, log

    async def locate(self):
        return next(one for one in (await self.reader.settle()).elements if one.title == self.label)

    async def check_page(self, button):
        entry = JournalEntry(
            lambda: self.log.append("written"), lambda: self.log.append("withdrawn"), lambda one: one.is_write
        )
        return button, Command(Click(do="click"), {}, button, commit=entry)

    async def complete_action(self, button, performed):
        await self.reader.settle()
        raise Stop(self.failure, "something went wrong")

    async def check_result(self, button, performed):
        self.log.append(f"judged: {performed.error.kind}")
        return button


@pytest.mark.parametrize(
    ("label", "failure", "expected"),
    [
        ("Send", "target-gone", ["written", "received", "judged: target-gone"]),
        ("Idle", "target-gone", ["written", "withdrawn", "raised: target-gone"]),
        ("Idle", "result-unknown", ["written", "judged: result-unknown"]),
    ],
)
def test_a_commit_is_journaled_first_and_withdrawn_only_if_it_cannot_have_left(lab, label, failure, expected):
    log = []
    lab.site.pages["/"] = """<button onclick="fetch('/send', {method: 'POST'})">Send</button><button>Idle</button>"""
    lab.site.pages["POST /send"] = lambda _: log.append("received") or Reply("{}")

    async def execute():
        async with Window.open(lab.chromium, None) as window:
            reader, site = PageReader(window), Site({"main": lab.site.url})
            executor = Executor(reader, Guard(window.traffic, site, Secrets((), {}, site), AllowAll()))
            await window.goto(lab.site.url)
            return await executor.execute(FailingAfterClick(reader, label, failure, log))

    _, error = lab.wait(execute())
    assert log + ([f"raised: {error.kind}"] if error else []) == expected


async def goes_stale(*_, **__):
    raise Stale("the page changed meanwhile")


def test_a_take_over_that_fails_is_not_taken_for_done(lab, monkeypatch):
    lab.site.pages["/"] = form("")
    lab.teach("page.click('#go')")
    lab.change(edits.leave_to_person, 2, True)
    monkeypatch.setattr(lab.chromium, "headed", True)
    monkeypatch.setattr(PageActor, "show", goes_stale)
    result = lab.run(person=Scripted(Answer("take-over")))
    assert (result.status, result.error.kind, lab.site.posts) == ("failed", "site-down", [])


def test_an_import_never_repeats_an_action_because_the_next_page_went_stale(lab, monkeypatch):
    lab.site.pages["/"] = """<button id=go onclick="fetch('/send', {method: 'POST'})">Send</button>"""
    lab.site.pages["POST /send"] = Reply("{}")
    settle = PageReader.settle

    async def stale_once_sent(*arguments, **options):
        page = await settle(*arguments, **options)
        return await goes_stale() if lab.site.posts else page

    monkeypatch.setattr(PageReader, "settle", stale_once_sent)
    with pytest.raises(ScriptFailed, match="carried out on the site"):
        lab.teach("page.click('#go')")
    assert len(lab.site.posts) == 1


def test_a_value_is_typed_again_though_the_page_then_redraws_its_field(lab):
    lab.site.pages["/"] = form("<label>Note <input name=n></label>")
    lab.teach("page.get_by_label('Note').fill('hello')\npage.click('#go')")
    redraws = "n.value = this.value; if (this.value == 'there') this.replaceWith(this.cloneNode())"
    lab.site.pages["/"] = form(f'<label>Note <input onkeyup="{redraws}"></label><input type=hidden name=n>')
    assert lab.run(note="there").error is None
    assert lab.site.posts == [{"path": "/save", "n": "there"}]
