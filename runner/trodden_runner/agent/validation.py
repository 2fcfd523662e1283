"""A validation run of a draft, in a fresh window, before it is saved."""

import tempfile
from pathlib import Path

from trodden_runner.agent.context import AgentContext
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.window import Window
from trodden_runner.engine.codes import is_seed
from trodden_runner.ports import Draft
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.job import Job
from trodden_runner.replay.plugins.session import LogInSession, SavedSession
from trodden_runner.replay.plugins.standard import standard_replay
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.sites import access_to
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Version


async def _validate(context: AgentContext, chromium: Chromium, version: Version, values: dict[str, str]) -> Report:
    profile = context.teaching.profile
    state = context.home.profiles.get(profile).state if profile else None
    with tempfile.TemporaryDirectory() as folder:
        site, downloads = Site(dict(version.site)), DownloadFolder(Path(folder))
        job = Job(version, site, values, downloads, events=context.options.events, dry_run=True, validation=True)
        async with Window.open(
            chromium, version.viewport, state=state, access=access_to(site.origins.values())
        ) as window:
            runtime = Runtime(job, window)
            session = LogInSession(runtime, SavedSession(bool(profile), any((state or {}).values())))
            return await standard_replay(runtime, session).run()


async def prove(context: AgentContext, chromium: Chromium, draft: Draft) -> str | None:
    """Why the draft could not be proved, if it could not. Nothing is committed."""
    version = draft.version
    # A code that was typed has been used, and a site may lock an account that sends it again.
    spent = {one.name for one in version.secrets if one.one_time and not is_seed(draft.values.get(one.name, ""))}
    values = {name: value for name, value in draft.values.items() if name not in spent}
    while stop := (report := await _validate(context, chromium, version, values)).stop:
        step = version.body[report.stopped_at].step
        problem = context.redactor.scrub(f"step {report.stopped_at + 1} ({describe_step(step)}) found {stop.found}")
        context.note(validation=problem)
        picks = [one for one in version.parameters if one.name in names_in(step.target)]
        # The teaching itself may have used that record up.
        if not (picks and await context.person.confirm(f"The validation run stopped: {problem}. Try another value?")):
            return problem
        for parameter in picks:
            values[parameter.name] = await context.person.supply(parameter) or values[parameter.name]
    context.note(validation=report.cut_short or "passed")
    return None
