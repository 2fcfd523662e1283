"""What a repair costs: each case of bench/cases is run on its old page, then on its new one, then there again."""

import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import drift
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.chrome import parse_recording
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.teach import importing
from trodden_taskgraph.store.home import Home

TARGET_SECONDS = 1


async def _costs(chromium: Chromium, case: drift.Case) -> tuple[float, float] | None:
    """The extra seconds for each repaired step, at first and once the repair is stored. None if there was none."""
    with drift.Site(case) as site, TemporaryDirectory() as folder, Home(Path(folder)) as home:
        script = parse_recording(drift.recording_of(case, f"{site.url}/"))
        draft = await importing.run_script(chromium, script, case.get("taught", {}), lambda _: None)
        home.tasks.save("case", draft.version, "taught", draft.defaults)

        async def timed(release: str, params: dict[str, str]) -> tuple[float, int]:
            site.release, began = release, time.perf_counter()
            result = await run_task(home, chromium, Request("case", params, hub=None))
            assert result.ok, (case["name"], result)
            return time.perf_counter() - began, len(result.repairs)

        healthy, _ = await timed("old", case.get("taught", {}))
        first, repairs = await timed("new", case.get("params", {}))
        again, _ = await timed("new", case.get("params", {}))
    return ((first - healthy) / repairs, (again - healthy) / repairs) if repairs else None


def _spread(costs: Sequence[float]) -> str:
    within = sum(cost <= TARGET_SECONDS for cost in costs)
    return f"median {statistics.median(costs):.2f} s, most {max(costs):.2f} s, {within} of {len(costs)} within 1 s"


async def repairs() -> str:
    cases = [case for case in drift.load(drift.FILES) if case["expect"] == "done" and not case.get("quiet")]
    async with Chromium() as chromium:
        costs = {case["name"]: cost for case in cases if (cost := await _costs(chromium, case))}
    first, again = zip(*costs.values(), strict=True)
    slow = [
        f"  {name}: {one:.1f} s, then {other:.1f} s" for name, (one, other) in costs.items() if one > TARGET_SECONDS
    ]
    return "\n".join([f"when it is made: {_spread(first)}", f"  once stored: {_spread(again)}", *slow])
