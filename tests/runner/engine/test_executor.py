"""The executor's own promises, whichever stages it is given."""

from typing import get_args

import pytest

from bench.server import Reply
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_runner.engine.actions import load_actions
from trodden_runner.engine.command import Command, JournalEntry, perform
from trodden_runner.engine.executor import Executor
from trodden_runner.traffic.guard import AllowAll, Guard
from trodden_runner.traffic.secrets import Secrets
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
