"""Decides what a run may do, given what the journal says of earlier runs with the same values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from trodden_runner.replay.checkpoints import Checkpoint
from trodden_runner.result import Failure
from trodden_runner.runs.doubts import advice, describe
from trodden_runner.runs.request import Request
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.store.history.commits import Chain
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


@dataclass(frozen=True)
class Start:
    """How a run starts."""

    job: str  # the same for all runs of this task with these values on this site
    chain: Chain | None = None  # the unfinished one that the run continues
    resume: Checkpoint | None = None
    rivals: Sequence[Chain] | None = None  # it starts only if they are still so; None if it starts regardless
    replaces: Collection[int] = ()  # the commits that the user wants sent again


def ignored_runs(request: Request) -> set[str]:
    return (request.siblings or set()) - {request.continues}


def blocked_by(request: Request, chain: Chain) -> Failure:
    request.blocked(chain.id)
    step = chain.in_doubt.step if chain.in_doubt else None
    return Failure("result-unknown", f"{describe(chain)} Nothing was sent this time.\n{advice(chain)}", step)


async def check_earlier_runs(home: Home, request: Request, task: Task, site: Site, job: str) -> Start | Failure:
    """A failure if the run could send a commit a second time, and the user has not asked for that."""
    if request.resume and (request.again or request.dry_run):
        raise BadInput("--resume goes on after a commit, so it does not go with --again or --dry-run.")
    if request.dry_run or not (request.resume or structure.commits(task.version)):
        return Start(job)
    named = home.journal.chain_of(request.continues) if request.continues else None
    if named and named.status in ("unknown", "unfinished"):
        job = named.job  # a relative date may have another value by now
    rivals = home.journal.rivals(task.id, job, ignored_runs(request))
    ended = [one for one in rivals if not one.running]
    chain = next((one for one in ended if named and one.id == named.id), ended[-1] if ended else None)
    again = Start(job, chain, replaces=[one.id for one in chain.repeatable] if chain else ())
    if request.again:
        return again
    if running := next((one for one in rivals if one.running), None):
        return blocked_by(request, running)
    if request.resume:
        return _resume(request, task, site, Start(job, chain, rivals=rivals))
    if not (doubted := [one for one in rivals if one.repeatable]):
        return Start(job, chain, rivals=rivals)
    doubt = chain if chain in doubted else doubted[-1]
    assert doubt
    if await request.person.confirm(f"{describe(doubt)} Have you checked the site, and do you want to send it again?"):
        return Start(job, doubt, rivals=rivals, replaces=[one.id for one in doubt.repeatable])
    return blocked_by(request, doubt)


def _resume(request: Request, task: Task, site: Site, start: Start) -> Start | Failure:
    if (chain := start.chain) is None:
        raise BadInput(
            f"No run of '{task.name}' with these values has stopped after a commit, so there is nothing to resume. "
            f"Give the values that the run had; `trodden settle {task.name}` lists such runs."
        )
    if chain.status == "unknown":
        return blocked_by(request, chain)
    if not chain.repeatable:
        return start  # from step 1 it skips the rounds and calls that are done
    stored = chain.commits[-1].checkpoint
    checkpoint = Checkpoint(**stored) if stored else None
    if why := _why_not_resumable(request, task, site, checkpoint):
        remedy = f"Do the rest by hand, and then say so: `trodden settle {task.name} {chain.short_id} --finished`."
        request.blocked(chain.id)
        return Failure("left-to-person", f"The run cannot be resumed: {why}.\n{remedy}", chain.commits[-1].step)
    return Start(start.job, chain, checkpoint, start.rivals)


def _why_not_resumable(request: Request, task: Task, site: Site, checkpoint: Checkpoint | None) -> str:
    if checkpoint is None:
        return "what it had read by that commit is not on record"
    if checkpoint.index_in(task.version) is None:
        return "the task's commits have been edited since"
    if checkpoint.origins != site.origins:
        return f"it ran on {checkpoint.origins['main']}, which needs --site"
    if lost := [one.name for one in task.version.secrets if one.fresh and one.name not in request.params]:
        return f"its secret '{lost[0]}' was made afresh, and secrets are not stored"
    return ""
