"""What earlier runs of the same job have left: a commit in doubt, or rounds that are done."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

from trodden_runner.result import Failure
from trodden_runner.runs.request import Request
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.store.history.runs import Rounds
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


def job_key(task: Task, site: Site, request: Request, given: Mapping[str, str]) -> str:
    """A value that is made afresh would make every run a new job."""
    left_out = {secret.name for secret in task.version.secrets}
    left_out |= {one.name for one in task.version.parameters if one.fresh and one.name not in request.params}
    plain = {name: value for name, value in given.items() if name not in left_out}
    return hashlib.sha256(json.dumps([site.origins, plain], sort_keys=True).encode()).hexdigest()[:32]


async def where_to_go_on(home: Home, task: Task, request: Request, key: str) -> Rounds | Failure:
    if request.dry_run:
        return Rounds()
    rounds = Rounds() if task.version.is_plain else home.runs.rounds(task, key)
    if not request.again:
        if not (doubt := home.runs.doubt(task, key, home.is_running)):
            return rounds
        when = doubt.at.astimezone().strftime("%Y-%m-%d %H:%M")
        what = f"A run with these values at {when} got as far as sending step {doubt.step}, and its result is unknown."
        if not await request.person.confirm(f"{what} Have you checked the site, and do you want to send it again?"):
            unasked = "Check the site; to send it again, add --again."
            remedy = "Nothing was sent this time." if request.person.present else unasked
            return Failure("result-unknown", f"{what} {remedy}", doubt.step)
    return replace(rounds, begun=frozenset())
