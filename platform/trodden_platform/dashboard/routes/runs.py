"""A task's runs, and the timeline of one."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response
from pydantic import NonNegativeInt

from trodden_platform.dashboard import presenter
from trodden_platform.dashboard.context import Context, Id, PostedForm, StoredTask
from trodden_platform.web import pages
from trodden_platform.web.pages import PageNumber
from trodden_platform.web.views import PAGE, TimelineStep
from trodden_runner.runs import doubts, settling
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.history import traces
from trodden_taskgraph.store.history.runs import Attempt, Run

# For each result of a step: the state that the timeline shows, and a note to add to its evidence.
RESULTS = {
    "done": ("done", ""),
    "by-person": ("done", "You did this step"),
    "skipped": ("skipped", ""),
    "logged-in": ("skipped", "The site did not ask for the log-in"),
    "checked": ("checked", "The run ended here, with nothing committed"),
    "passed-over": ("checked", "Found, and left as it was"),
    # These come from the journal, for a run that was cut off before it could store its attempts.
    "sending": ("in-doubt", "It may have been sent"),
    "unknown": ("in-doubt", "Its result is unknown"),
    "accepted": ("done", ""),
    "refused": ("stopped", "The site did not make it"),
}

router = APIRouter()


def _reasons(attempt: Attempt, run: Run) -> list[str]:
    evidence, error = attempt.evidence, run.error or {}
    reason = evidence.get("reason", "")
    if evidence.get("repair"):
        said = [evidence["repair"], presenter.SOURCES[evidence["source"]] + f": {reason}" * bool(reason)]
    else:
        said = [reason]
    if attempt.result in RESULTS:
        return [one for one in (*said, RESULTS[attempt.result][1]) if one]
    return [f"{word}: {error[word]}" for word in ("expected", "found") if error.get(word)]


def _timeline_steps(
    run: Run, attempts: Sequence[Attempt], version: Version, files: Collection[str]
) -> Iterator[TimelineStep]:
    """Yields the steps in the order in which they ended, and then the steps that the run did not reach."""
    last, before = {attempt.step: attempt for attempt in attempts}, run.started_at
    for attempt in sorted(last.values(), key=lambda one: one.at):
        number, step = attempt.step, version.body[attempt.step - 1].step
        state = "repaired" if attempt.evidence.get("repair") else RESULTS.get(attempt.result, ("stopped",))[0]
        name = traces.STOP if state == "stopped" and traces.STOP in files else f"{number}.png"
        picture, seconds = f"/runs/{run.id}/{name}" * (name in files), (attempt.at - before).total_seconds()
        yield TimelineStep(
            number, describe_step(step), state, _reasons(attempt, run), step.effect == "commit", seconds, picture
        )
        before = attempt.at
    for number, node in enumerate(version.body, 1):
        if number not in last:
            yield TimelineStep(number, describe_step(node.step), "not-reached", commit=node.step.effect == "commit")


@router.get("/tasks/{task_id}/runs")
def runs(ctx: Context, task: StoredTask, page: PageNumber = 1) -> Response:
    alive = ctx.home.running_now()
    lines = [presenter.run_line(run, alive) for run in ctx.home.runs.newest(task.id, PAGE + 1, (page - 1) * PAGE)]
    return ctx.render("runs", task=presenter.task_view(ctx.home, task), runs=lines, page=page)


@router.get("/runs/{run_id}")
def timeline(ctx: Context, run_id: Id) -> Response:
    home = ctx.home
    if (found := home.runs.get(run_id)) is None:
        raise HTTPException(404, "There is no such run. Its task may have been deleted.")
    run, attempts = found
    attempts = attempts or [Attempt(one.step, one.result, at=one.at) for one in home.journal.sent_by(run.id)]
    chain = home.journal.chain_of(run.id)
    unsettled = chain.status in ("unknown", "unfinished") and not chain.running
    task, files = home.tasks.get(home.tasks.name_of(run.task_id)), home.traces.of(run.id)
    return ctx.render(
        "run",
        task=presenter.task_view(home, task),
        run=presenter.run_line(run, home.running_now()),
        message=(run.error or {}).get("message", ""),
        run_id=run.id,
        details=home.run_details.get(run.id),
        seconds=run.finished_at and (run.finished_at - run.started_at).total_seconds(),
        timeline=list(_timeline_steps(run, attempts, home.tasks.get(task.name, run.version).version, files)),
        video=f"/runs/{run.id}/{traces.VIDEO}" * (traces.VIDEO in files),
        chain=unsettled and chain,
        describe_chain=doubts.describe,
    )


@router.post("/runs/{run_id}/settle")
def settle(ctx: Context, form: PostedForm, run_id: Id) -> Response:
    verdict = next((one for one in settling.VERDICTS if one == form.get("verdict")), None)
    commit = ctx.home.journal.chain_of(run_id).in_doubt
    if verdict is None or form.get("commit", "") != (str(commit.id) if commit else ""):
        raise BadInput("That run has changed since this page was shown. Open it again, and see what is in doubt now.")
    settling.settle(ctx.home, run_id, verdict, form.get("url", "").strip() if verdict == "made" else "")
    return pages.redirect("/inbox" if form.get("back") == "inbox" else f"/runs/{run_id}")


@router.get("/runs/{run_id}/downloads/{number}")
def download(ctx: Context, run_id: Id, number: NonNegativeInt) -> Response:
    details = ctx.home.run_details.get(run_id)
    for path in map(Path, details.downloads[number : number + 1] if details else ()):
        if path.is_file():
            return FileResponse(path, filename=path.name, media_type="application/octet-stream")
    raise HTTPException(404, "That file has been moved or deleted.")


@router.get("/runs/{run_id}/{name}")
def trace(ctx: Context, run_id: Id, name: str) -> Response:
    if (path := ctx.home.traces.of(run_id).get(name)) is None:
        raise HTTPException(404, "That picture is no longer kept.")
    return FileResponse(path)
