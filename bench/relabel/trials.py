"""Teaches a case's task, runs it on the next release, and judges by the changes that the server was asked for."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.relabel.cases import Case, script_of, values_of
from bench.relabel.site import Site
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.python import parse_python
from trodden_runner.ports import Progress
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.teach import importing
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.store.home import Home

VERDICTS = ("right", "missed", "relapsed", "WRONG", "broken")


@dataclass(frozen=True)
class Trial:
    verdict: str  # "relapsed" means that the run after the repair was not right, or needed another
    said: str = ""
    rehearsals: int = 0
    extra_seconds: float = 0  # that the repairing run took, over the next one


async def try_case(chromium: Chromium, case: Case, verbose: bool = False) -> Trial:
    events: list[Progress] = []
    request = Request("case", values_of(case, taught=False), events=events.append, hub=None)
    with Site(case) as site, tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:

        async def run() -> tuple[str, str, float]:
            site.changes.clear()
            began = time.monotonic()
            result = await run_task(home, chromium, request)
            said = result.error.message if result.error else "; ".join(one.summary for one in result.repairs)
            wanted = [] if case.trap else [site.expected()]
            if site.changes not in ([], wanted) or (result.ok and not site.changes):
                return "WRONG", f"{result.status}, and the server got {site.changes}, not {wanted}", 0
            return "right" if result.ok or case.trap else "missed", said, time.monotonic() - began

        try:
            script = parse_python(script_of(case, site.url))
            draft = await importing.run_script(chromium, script, values_of(case, taught=True), lambda _: None)
            home.tasks.save("case", draft.version, "taught", draft.defaults)
            site.is_new = True
            verdict, said, seconds = await run()
            rehearsals = len({one.detail.partition("in a rehearsal")[2] for one in events} - {""})
            said += "".join(f"\n  {one.step}. {one.text}: {one.state} {one.detail}" for one in events if verbose)
            if verdict != "right" or case.trap:
                return Trial(verdict, said)
            again, repairs, usual = await run()
        except TroddenError as error:
            return Trial("broken", str(error))
    if again != "right" or repairs:
        return Trial("WRONG" if again == "WRONG" else "relapsed", f"on the next run: {repairs}")
    return Trial(verdict, said, rehearsals, seconds - usual)
