"""A run, a dry run or a check."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden_platform.dashboard.activities import Activity, Outcome
from trodden_runner.browser.chromium import Chromium
from trodden_runner.ports import Progress, Unattended
from trodden_runner.result import Result
from trodden_runner.runs.request import Request, WatcherCheck
from trodden_runner.runs.run import run_task
from trodden_runner.teach import inducing
from trodden_runner.watch.checking import finding_of
from trodden_taskgraph.contract.held import unconfirmed_steps
from trodden_taskgraph.editing import structure
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.stops import DRIFT
from trodden_taskgraph.store.history.checks import condition_of
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

Links = list[tuple[str, str, str]]


def reteach_link(task: Task, step: int) -> tuple[str, str, str]:
    return "e", f"Edit step {step}", f"/tasks/{task.id}/edit?step={step}#step-{step}"


def run_outcome(
    result: Result, task: Task, links: Links, dry_run: bool = False, helped: Collection[int] = ()
) -> Outcome:
    """`helped` are the steps at which the person stepped in."""
    links = [*links, ("o", "Open the task", f"/tasks/{task.id}")]
    if error := result.error:
        has_place = error.found and error.kind != "log-in-needed"
        text = f"It stopped at step {error.step}. Found: {error.found}." if has_place else error.message
        sent = [line for line in error.message.splitlines() if line.startswith("Already sent") and line not in text]
        if error.step and error.kind in DRIFT:
            links.append(reteach_link(task, error.step))
        title = error.kind.replace("-", " ").capitalize()
        return Outcome(result.status, title, " ".join([text, *sent]), links, result.outputs)
    said = [f"Step {one.step}: {one.summary}." for one in result.repairs]
    said += ["It went up to the first commit, and committed nothing."] * (dry_run and structure.commits(task.version))
    is_stored = result.version != task.number
    for step in sorted(set(helped) - {one.step for one in result.repairs if is_stored})[:1]:
        said.append(f"Nothing was stored of your help at step {step}, so the next run may stop there again.")
        links.append(reteach_link(task, step))
    if is_stored and (result.repairs or not unconfirmed_steps(task.version)):
        links.append(("v", "Review the repairs", f"/tasks/{task.id}/repairs"))
    title = "Done" if not dry_run else "It got through with your help" if helped else "It works"
    return Outcome(
        "repaired" if result.repairs and is_stored else "done", title, "\n".join(said), links, result.outputs
    )


def _attended(task: Task, request: Request, activity: Activity, links: Links) -> Request:
    """The request with the activity as its person. Its run's page is added to `links`."""

    def started(run_id: str) -> None:
        links[:] = [("t", "See its timeline", f"/runs/{run_id}")]

    def blocked(run_id: str) -> None:
        links[:] = [("t", "See that run", f"/runs/{run_id}")]

    def on_progress(event: Progress) -> None:
        steps = task.version.body[event.step - 1 : event.step] if event.step else ()
        commits = any(one.step.effect == "commit" for one in steps)
        if commits and not request.dry_run and event.state not in ("skipped", "later"):
            activity.mark_in_doubt(event.step)
        activity.on_progress(event)

    activity.if_stopped = Outcome("stopped", "Stopped", "No commit had been sent.", links)
    return replace(request, person=activity, events=on_progress, started=started, blocked=blocked, screenshots=True)


async def run(home: Home, task: Task, request: Request, film: bool, headed: bool, activity: Activity) -> Outcome:
    links = Links()
    with TemporaryDirectory(prefix="trodden-run-") as folder:
        request = replace(_attended(task, request, activity, links), video=Path(folder, "run.mp4") if film else None)
        async with Chromium(headed, mirror=activity.mirror) as chromium:
            result = await run_task(home, chromium, request)
            # From here on it is too late to stop it.
            activity.if_stopped = run_outcome(result, task, links, request.dry_run, activity.helped)
    if result.ok and not request.dry_run:
        await inducing.after_run(home, task.name, request.model)
    return activity.if_stopped


class _Absent(Unattended):
    """Nobody, except that the values which the person gave are known."""

    def __init__(self, supplied: Mapping[str, str]) -> None:
        self._supplied = supplied

    async def supply(self, parameter: Parameter) -> str | None:
        return self._supplied.get(parameter.name)


async def check(home: Home, task: Task, request: Request, activity: Activity) -> Outcome:
    """Unlike a watcher's, this check asks the person. If they have helped, it is repeated without them."""
    links, checking = Links(), WatcherCheck()
    with TemporaryDirectory(prefix="trodden-check-") as folder:
        request = replace(_attended(task, request, activity, links), downloads=Path(folder), dry_run=True)
        async with Chromium(mirror=activity.mirror) as chromium:
            result = await run_task(home, chromium, replace(request, check=checking))
            if is_proof := result.ok and bool(activity.helped):
                activity.on_progress(Progress(0, 0, "Once more, without your help", "later"))
                checking, repairs = WatcherCheck(), result.repairs
                result = await run_task(
                    home, chromium, replace(request, check=checking, person=_Absent(activity.supplied))
                )
                result = replace(result, repairs=[*repairs, *result.repairs])
    finding, known = finding_of(result, checking), home.health.of(task.id)
    is_partial = result.ok and bool(checking.short)
    if not (is_partial and known and known.condition == "broken" and not result.repairs):  # it never reached the break
        home.health.tell(task.id, condition_of(finding.state), str(finding))
    outcome = run_outcome(result, task, links, dry_run=True)
    if is_partial:
        title = "A check cannot log in" if checking.locked_out else "Checked only in part"
        more = [("r", "Run it with your values", f"/tasks/{task.id}/run"), *outcome.links]
        said = [*(f"Step {one.step}: {one.summary}." for one in result.repairs), f"It ended early: {checking.short}."]
        return Outcome("needs-person", title, "\n".join(said), more)
    if is_proof and not result.ok:
        text = f"It got through with your help, but not without it. {outcome.text}"
        return replace(outcome, title="Not mended yet", text=text, links=outcome.links[::-1])
    return outcome
