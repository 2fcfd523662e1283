"""One break: it is taught on the old release, and then met by each user in turn on the newer one."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.first_contact.trials import LATE_SECONDS, PASSWORD
from bench.fleet import plan
from bench.fleet.arms import OWNER, given_to_pulled, teach
from bench.fleet.breaks.catalogue import Break
from bench.fleet.breaks.records import RECORDS
from bench.fleet.judging import State, Verdict, verdict
from bench.fleet.person import Screen, ScriptedPerson
from bench.fleet.plan import Values
from bench.scripted_model import ScriptedModel
from bench.serving import free_port
from trodden.demo.community import Community, Member
from trodden_runner.browser.chromium import Chromium
from trodden_runner.hub import reviewing
from trodden_runner.hub.client import Hub
from trodden_runner.ports import Unattended
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_taskgraph.sharing import crowd

TASK = "task"
CONTROL = "old"  # one unattended run on the old release, which shows that it is the newer one that breaks the task
TRUSTING = "trusting"  # the crowd, with an owner who approves repairs and users who have set --trust-owner
CANNOT_TELL = {"number": 0}


@dataclass(frozen=True)
class Row:
    """One user's run."""

    arm: str
    user: str
    verdict: Verdict
    answers: list[str]
    model_calls: int
    repairs: list[str]  # the source of each
    why: str
    seconds: float


async def _settled(one: Break, data: Path, wanted: State) -> State:
    """A server may store a change after it has answered, so this waits a little unless the data is as wanted."""
    for _ in range(LATE_SECONDS):
        if (state := one.state_of(data)) == wanted:
            return state
        await asyncio.sleep(1)
    return one.state_of(data)


class Trial:
    """The arms pull the same task. Users who are alone do not talk to the hub after that, and nothing is approved
    before the last arm."""

    def __init__(self, one: Break, chromium: Chromium, community: Community, model: ScriptedModel) -> None:
        self._break, self._chromium, self._community, self._model = one, chromium, community, model
        self._teacher, self._port = community.join(OWNER), free_port()
        self._site = f"http://127.0.0.1:{self._port}"
        self._secrets = {"password": PASSWORD} if PASSWORD in one.app.login else {}

    async def teach(self) -> None:
        one = self._break
        body = "\n    ".join(['page.on("dialog", lambda dialog: dialog.accept())', *one.lines])
        source = f"def test(page):\n    {body}\n".replace("@SITE", self._site)
        with one.app.serving(one.app.old, self._port):
            await teach(self._chromium, self._teacher, TASK, source, one.taught | self._secrets)

    async def runs(self, arm: str, users: int) -> AsyncIterator[Row]:
        """Each arm starts from fresh data, and has the same values."""
        one = self._break
        with one.app.serving(one.app.old if arm == CONTROL else one.app.new[-1], self._port) as data:
            for user, drawn in zip(plan.users(users), one.users_values(), strict=False):
                yield await self._run(arm, user, {**drawn, **RECORDS[one.name](self._site, data, drawn)}, data)

    async def _share_and_approve(self, member: Member, name: str) -> None:
        """The user lets the repair's labels go, and the owner approves every repair that has its labels."""
        async with Hub(member.address) as hub:
            task = member.home.tasks.get(name)
            await reviewing.share(member.home, hub, task, reviewing.waiting(member.home, task))
        async with Hub(self._teacher.address) as hub:
            for offer in await hub.offers(name, None, ["candidate"]):
                if crowd.has_words(offer.variant):
                    await hub.review(name, offer, "approve")

    async def _run(self, arm: str, user: str, values: Values, data: Path) -> Row:
        one, member = self._break, self._community.join(f"{arm}-{user}")
        before = one.state_of(data)
        wanted, person = one.wanted(before, values), ScriptedPerson(self._chromium, one.script(values), one.by_hand)
        task = await member.pull(f"{OWNER}/{TASK}")
        if arm == TRUSTING and (link := member.home.links.get(task.id)):
            member.home.links.set(task.id, replace(link, trusts_owner=True))
        request = Request(
            task.name,
            given_to_pulled(self._teacher, TASK, {**values, **self._secrets}),
            person=Unattended() if arm == CONTROL else person,
            hub=member.address if arm in ("crowd", TRUSTING) else None,
            model=self._model.endpoint(),
        )
        began, earlier_calls = time.monotonic(), len(self._model.calls)
        result = await run_task(member.home, self._chromium, request)
        seconds, calls = time.monotonic() - began, len(self._model.calls) - earlier_calls
        judged = verdict(result.ok, before, wanted, await _settled(one, data, wanted))
        if arm == TRUSTING and any(repair.source == "person" for repair in result.repairs):
            await self._share_and_approve(member, task.name)
        why = " ".join(result.error.message.split()) if result.error else ""
        return Row(arm, user, judged, person.answers, calls, [repair.source for repair in result.repairs], why, seconds)


async def runs_of(one: Break, arms: Sequence[str], users: int) -> AsyncIterator[Row]:
    with (
        TemporaryDirectory(prefix="trodden-breaks-") as folder,
        Community(Path(folder)) as community,
        ScriptedModel(otherwise=lambda _: CANNOT_TELL) as model,
    ):
        async with Chromium(mirror=Screen()) as chromium:
            trial = Trial(one, chromium, community, model)
            await trial.teach()
            for arm in (CONTROL, *arms):
                async for row in trial.runs(arm, 1 if arm == CONTROL else users):
                    yield row
