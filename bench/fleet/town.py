"""A break that no rule can mend, met by 1, 5 and 20 runners: the demo's town moves its permits behind 'Motoring'.

usage: python -m bench.fleet.town
"""

import asyncio
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.fleet.arms import OWNER, teach
from bench.fleet.plan import users
from bench.serving import LOOPBACK_ONLY
from trodden.demo.community import Community
from trodden.demo.resident import SimulatedResident
from trodden.demo.town import ACCOUNTS, Town
from trodden_runner.browser.chromium import Chromium
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task

SIZES = (1, 5, 20)


async def trial(chromium: Chromium, runners: int, sharing: bool) -> tuple[int, int]:
    """The errors and the answers, when each runs the task once. The owner approves nothing."""
    with Town() as town, TemporaryDirectory() as folder, Community(Path(folder)) as community:
        source = (files("trodden.demo") / "renew_permit.py.txt").read_text("utf-8").replace("@SITE", town.url)
        named = {"permit": ACCOUNTS[0].permits[0].number, "plate": "AB12 CDE", "months": "12"}
        await teach(chromium, community.join(OWNER), "renew", source, named)
        town.release, errors, person = 3, 0, SimulatedResident("Motoring")
        for number, (name, account) in enumerate(zip(users(runners), cycle(ACCOUNTS), strict=False), 10):
            member, before = community.join(name), len(town.renewals)
            task, permit, plate = await member.pull(f"{OWNER}/renew"), account.permits[-1].number, f"QR{number} STU"
            values = {"email": account.email, "password": account.password, "permit": permit, "plate": plate}
            request = Request(
                task.name, values | {"months": "6"}, person=person, hub=member.address if sharing else None
            )
            result = await run_task(member.home, chromium, request)
            renewed = [(one.permit, one.plate, one.months) for one in town.renewals[before:]]
            errors += not (result.ok and renewed == [(permit, plate, 6)])
    return errors, len(person.asked)


async def main() -> None:
    async with Chromium(arguments=[LOOPBACK_ONLY]) as chromium:
        for sharing in (False, True):
            for runners in SIZES:
                errors, answers = await trial(chromium, runners, sharing)
                print(
                    f"{'crowd' if sharing else 'alone'}, {runners} runners: {errors} errors, {answers} answers",
                    flush=True,
                )


if __name__ == "__main__":
    asyncio.run(main())
