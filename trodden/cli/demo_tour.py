"""The guided tour that `trodden demo` gives."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from trodden import _wiring
from trodden.cli.console.output import progress, say, summary
from trodden.cli.running.run import report
from trodden.demo.resident import SimulatedResident
from trodden.demo.town import ACCOUNTS, Town
from trodden.demo.town.pages import recording
from trodden.demo.town.records import Account
from trodden.demo.user import User
from trodden_runner.browser.chromium import Chromium
from trodden_runner.hub.client import Hub
from trodden_runner.ports import Events, Person, PreApproved, Progress, Unattended
from trodden_runner.result import Result
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.teach import inducing
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.store.library.descriptions import TaskDescription

if TYPE_CHECKING:
    from trodden.demo.community import Member

RENEW, ON_PAPER = "renew-permit", "renew-on-paper"
DESCRIPTIONS = {RENEW: "Renew a parking permit, paperless", ON_PAPER: "Renew a parking permit, and get it on paper"}
LIST_STEP = 5  # the step that the town's last change breaks
ADA, BEN, CLEO = ACCOUNTS


def _chapter(title: str, text: str) -> None:
    say(f"\n{title}", "cyan", bold=True)
    say(f"{text}\n")


def _expect(true: object, what: str) -> None:
    if not true:
        raise TroddenError(f"The demo did not go as told: {what}. Please report this.")


def _only_repairs(event: Progress) -> None:
    if event.state != "done":
        progress(event)


def _only_the_list(event: Progress) -> None:
    if event.step == LIST_STEP or event.state == "stopped":
        progress(event)


@dataclass
class Tour:
    town: Town
    chromium: Chromium
    folder: Path
    headed: bool

    async def teach(self, member: User, name: str) -> None:
        source = recording(self.town.url)
        if name == ON_PAPER:
            source = "".join(line for line in source.splitlines(keepends=True) if "Paperless" not in line)
        (script := self.folder / f"{name}.py").write_text(source, "utf-8")
        named = {"permit": ADA.permits[0].number, "plate": "AB12 CDE", "months": "12"}
        await _wiring.import_file(
            member.home.path, script, name, named, None, self.headed, PreApproved(), lambda _: None
        )
        member.home.descriptions.set(member.home.tasks.get(name).id, TaskDescription(DESCRIPTIONS[name]))

    async def run(
        self,
        member: User,
        resident: Account,
        name: str,
        plate: str,
        person: Person | None = None,
        events: Events = _only_the_list,
    ) -> Result:
        permit, before = resident.permits[-1].number, len(self.town.renewals)
        params = {
            "email": resident.email,
            "password": resident.password,
            "permit": permit,
            "plate": plate,
            "months": "6",
        }
        say(
            f"{member.name}$ trodden run {name} -p email={resident.email} -p permit={permit} -p 'plate={plate}' ...",
            bold=True,
        )
        request = Request(name, params, person=person or Unattended(), events=events, hub=member.address)
        request = replace(request, screenshots=member.name == "ada")  # hers are the runs that the dashboard shows
        report(result := await run_task(member.home, self.chromium, request))
        await inducing.after_success(member.home, name)
        renewed = [(one.permit, one.plate) for one in self.town.renewals[before:]]
        _expect(result.ok and renewed == [(permit, plate)], f"the town's records show {renewed}")
        say(f"The town's records: {permit}, {plate}. Trodden read the reference {result.outputs['reference']}.")
        return result

    async def alone(self, ada: User) -> None:
        _chapter("1. Teach", f"{ADA.name} renews a parking permit on a fictional town's site. Trodden watches, once.")
        await self.teach(ada, RENEW)
        task = ada.home.tasks.get(RENEW)
        say("\n".join(summary(task.version, task.run_defaults)))
        await self.teach(ada, ON_PAPER)
        say(f"\nShe teaches a second task, {ON_PAPER}, which goes the same way and asks for a paper permit.")

        _chapter("2. Run", "She runs the first with other values.")
        await self.run(ada, ADA, RENEW, "XY34 ZAB", events=progress)

        self.town.release = 2
        _chapter("3. Redesign", "The town rebuilds its site: a cookie banner, cards for the table, new labels, a fold.")
        await self.run(ada, ADA, RENEW, "LM56 NOP", events=_only_repairs)

    async def together(self, ada: Member, ben: Member, cleo: Member) -> None:
        _chapter(
            "4. Share", "She publishes both to a hub, with nothing of hers in them. Ben pulls one, repairs included."
        )
        renew, on_paper = [await ada.publish(name) for name in (RENEW, ON_PAPER)]
        await ben.pull(renew)
        await self.run(ben, BEN, renew, "QR78 STU")

        self.town.release = 3
        _chapter(
            "5. A break that needs a person", "Permits move behind a tile called 'Motoring'. It might act when pressed."
        )
        await self.run(ben, BEN, renew, "QR78 STU", person=(neighbour := SimulatedResident("Motoring")))
        _expect(len(neighbour.asked) == 1, "Ben was not asked exactly once")
        say(f"Ben (simulated here) was asked once, at step {neighbour.asked[0].step}, and showed the way.")

        _chapter("6. Review", "His repair is a candidate. Two other accounts could confirm it; here its owner does.")
        async with Hub(ada.address) as hub:
            for offer in await hub.offers(renew, None, ["candidate"]):
                say(f"ada$ trodden repairs {RENEW} --approve {offer.id[:8]}", bold=True)
                say(f"Step {offer.step}, from {offer.proposed_by}: {offer.summary}")
                await hub.review(renew, offer, "approve")

        _chapter("7. Everyone", "Cleo runs the other task, which shares that step, and then this one. Nobody is asked.")
        for name in (on_paper, renew):
            await cleo.pull(name)
            result = await self.run(cleo, CLEO, name, "VW90 XYZ")
            _expect(result.repairs, "Cleo's run took no repair")
        say("\nAda has not been near the site since it changed. Her own paper task goes through as well.\n")
        await self.run(ada, ADA, ON_PAPER, "AB12 CDE")


async def give_tour(town: Town, ada: User, members: tuple[Member, ...], folder: Path, headed: bool) -> None:
    """Gives the tour. With no members of a hub, it ends before the sharing."""
    async with Chromium(headed) as chromium:
        tour = Tour(town, chromium, folder, headed)
        await tour.alone(ada)
        if members:
            await tour.together(*members)
