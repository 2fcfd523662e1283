"""A batch that was started on the page."""

from collections.abc import Callable
from functools import partial

from trodden_platform.dashboard.activities import Activity, Outcome
from trodden_runner.batch.running import Batch
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.pool import Browsers


async def run(batch: Batch, href: str, changed: Callable[[], None], activity: Activity) -> Outcome:
    links = [("r", "See the rows", href)]
    activity.if_stopped = Outcome(
        "stopped", "Stopped", "Starting it again goes on with the rows that were not sent.", links
    )
    async with Browsers(1, partial(Chromium, mirror=activity.mirror)) as browsers:
        result = await batch.run(browsers, lambda _: changed(), activity)
    return Outcome(result.status, f"Rows: {result.tally}", result.error.message if result.error else "", links)
