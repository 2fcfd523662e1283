"""What the demo does and says."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden import _wiring
from trodden.cli.output import progress, say, summary
from trodden.cli.run import report
from trodden.demo.town import ACCOUNTS, Town
from trodden_runner.ports import Approver
from trodden_taskgraph.changes import changes

NAME = "renew-permit"


def _chapter(title: str, text: str) -> None:
    say(f"\n{title}", "cyan", bold=True)
    say(f"{text}\n")


async def _renew(town: Town, home: Path, headed: bool, permit: str, plate: str, months: str) -> bool:
    owner = ACCOUNTS[1]
    params = {"email": owner.email, "password": owner.password, "permit": permit, "plate": plate, "months": months}
    say(
        f"$ trodden run {NAME} -p email={owner.email} -p permit={permit} -p 'plate={plate}' -p months={months}",
        bold=True,
    )
    before = len(town.renewals)
    result = await _wiring.run(home, headed, name=NAME, params=params, events=progress)
    report(result)
    for renewal in town.renewals[before:]:
        say(
            f"The town's records: {renewal.permit}, {renewal.plate}, {renewal.months} months. "
            f"Trodden read the reference {result.outputs.get('reference')}."
        )
    return result.ok and [(one.permit, one.plate) for one in town.renewals[before:]] == [(permit, plate)]


async def tell(headed: bool) -> bool:
    """False if any part of the story did not come true."""
    teacher, (first, second) = ACCOUNTS[0], (permit.number for permit in ACCOUNTS[1].permits[:2])
    with Town() as town, TemporaryDirectory(prefix="trodden-demo-") as folder:
        home, script = Path(folder, "home"), Path(folder, "renew_permit.py")
        script.write_text(
            (files("trodden.demo") / "renew_permit.py.txt").read_text("utf-8").replace("@SITE", town.url), "utf-8"
        )

        _chapter(
            "1. Teach", f"{teacher.name} renews a parking permit on a fictional town's site. Trodden watches, once."
        )
        named = {"permit": teacher.permits[0].number, "plate": "AB12 CDE", "months": "12"}
        task = await _wiring.import_file(home, script, NAME, named, None, headed, Approver(), lambda _: None)
        assert task
        say("\n".join(summary(task.version, task.defaults)))

        _chapter("2. Run", f"{ACCOUNTS[1].name} runs the same task with other values.")
        if not await _renew(town, home, headed, first, "XY34 ZAB", "6"):
            return False

        town.release = 2
        _chapter("3. Redesign", "The town rebuilds its site: a cookie banner, cards for the table, new labels, a fold.")
        if not await _renew(town, home, headed, second, "LM56 NOP", "3"):
            return False
        with _wiring.open_home(home) as store:
            before, after = store.tasks.history(NAME)[-2:]
        say(f"\n$ trodden history {NAME}", bold=True)
        say(
            "\n".join(
                [
                    f"Version {after.number}  {after.note}",
                    *(f"  {line}" for line in changes(before.version, after.version)),
                ]
            )
        )

        _chapter("4. Run again", "The repairs were stored, so this run needs none.")
        if not await _renew(town, home, headed, first, "QR78 STU", "12"):
            return False
    say("\nNow teach a task of your own: trodden record URL --name NAME")
    return True
