"""What each kind of activity does, and the outcome that it shows when it ends."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden_platform.dashboard.activities import Activity, Outcome
from trodden_runner.agent import teaching as agent
from trodden_runner.agent.context import Options
from trodden_runner.agent.request import TeachingRequest
from trodden_runner.browser.chromium import Chromium
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Progress
from trodden_runner.result import Result
from trodden_runner.runs.doubts import without_commands
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.teach import inducing, recording
from trodden_runner.teach.commit_gate import CommitGate
from trodden_runner.teach.journaling import journaled
from trodden_runner.teach.saving import save_draft
from trodden_runner.teach.signing_in import TeachingProfile
from trodden_runner.watch.checking import finding_of
from trodden_taskgraph.contract.held import unconfirmed_steps
from trodden_taskgraph.store.history.checks import condition_of
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.library.teachings import Teaching

DISCARDED = Outcome("stopped", "Nothing was stored", links=[("t", "Teach a task", "/teach")])
PAUSED = Outcome("needs-person", "Paused", "The steps so far are kept.", [("t", "See paused teachings", "/teach")])


def _saved_outcome(task: Task) -> Outcome:
    href = f"/tasks/{task.id}"
    links = [
        ("p", "Review and publish", f"{href}/publish"),
        ("r", "Run it", f"{href}/run"),
        ("o", "Open the task", href),
    ]
    if held := unconfirmed_steps(task.version):
        said = f"Step {held[0]} was held back, and not sent. Run the task once, and confirm the site's reply."
        return Outcome("done", f"Saved as {task.name}", said, links[1:])
    return Outcome(
        "done", f"Saved as {task.name}", "It is private: nothing of it is shared until you publish it.", links
    )


def _run_outcome(result: Result, task: Task, links: list[tuple[str, str, str]], dry_run: bool = False) -> Outcome:
    links = [*links, ("o", "Open the task", f"/tasks/{task.id}")]
    if error := result.error:
        text = (
            f"It stopped at step {error.step}. Found: {error.found}."
            if error.found and error.kind != "log-in-needed"
            else without_commands(error.message)
        )
        sent = [line for line in error.message.splitlines() if line.startswith("Already sent") and line not in text]
        title = error.kind.replace("-", " ").capitalize()
        return Outcome(result.status, title, " ".join([text, *sent]), links, result.outputs)
    said = [f"Step {one.step}: {one.summary}." for one in result.repairs]
    said += ["It went up to the first commit, and committed nothing."] * dry_run
    if result.version != task.number and (result.repairs or not unconfirmed_steps(task.version)):
        links.append(("v", "Review the repairs", f"/tasks/{task.id}/repairs"))
    return Outcome(
        "repaired" if result.repairs else "done",
        "It works" if dry_run else "Done",
        "\n".join(said),
        links,
        result.outputs,
    )


async def run(home: Home, task: Task, request: Request, film: bool, headed: bool, activity: Activity) -> Outcome:
    """Performs a run, a dry run or a check. Unlike a watcher's, this check asks the person when it is stuck."""
    links: list[tuple[str, str, str]] = []

    def started(run_id: str) -> None:
        links.append(("t", "See its timeline", f"/runs/{run_id}"))

    def blocked(run_id: str) -> None:
        links.append(("t", "See that run", f"/runs/{run_id}"))

    def on_progress(event: Progress) -> None:
        commits = event.step > 0 and task.version.body[event.step - 1].step.effect == "commit"
        if commits and not request.dry_run and event.state not in ("skipped", "later"):
            activity.mark_in_doubt(event.step)
        activity.on_progress(event)

    activity.if_stopped = Outcome("stopped", "Stopped", "No commit had been sent.", links)
    with TemporaryDirectory(prefix="trodden-run-") as folder:
        request = replace(request, person=activity, events=on_progress, started=started, blocked=blocked)
        request = replace(request, screenshots=True, video=Path(folder, "run.mp4") if film else None)
        async with Chromium(headed, mirror=activity.mirror) as chromium:
            result = await run_task(
                home, chromium, replace(request, downloads=Path(folder)) if request.check else request
            )
            activity.if_stopped = _run_outcome(result, task, links, request.dry_run)  # too late to stop it
    if request.check:
        finding = finding_of(result, request.check)
        known = home.health.of(task.id)
        if not (request.check.locked_out and known and known.condition == "broken"):  # it never reached the break
            home.health.tell(task.id, condition_of(finding.state), str(finding))
        if result.ok and finding.state == "needs-person":
            links.insert(0, ("r", "Run it with your values", f"/tasks/{task.id}/run"))
            return Outcome("needs-person", "A check cannot log in", f"{finding.detail}.", links)
    elif result.ok and not request.dry_run:
        await inducing.after_run(home, task.name, request.model)
    return activity.if_stopped


async def teach_by_recording(
    home: Home, asked: TeachingRequest, headed: bool, no_commit: bool, activity: Activity
) -> Outcome:
    assert asked.url and asked.name
    activity.if_stopped = DISCARDED
    start, gate = TeachingProfile(home, asked.profile), CommitGate(None) if no_commit else None
    async with journaled(home, asked.name, start, activity, gate), Chromium(headed, mirror=activity.mirror) as chromium:
        draft = await recording.record(
            chromium, asked.url, asked.params, lambda: activity.wait("Do the task once."), start, gate
        )
    task = await save_draft(home, asked.name, draft, "taught by recording", activity, asked.profile)
    return _saved_outcome(task) if task else DISCARDED


async def teach_with_model(
    home: Home,
    teaching: Teaching,
    secrets: Mapping[str, str],
    endpoint: Endpoint,
    headed: bool,
    predicted: bool,
    activity: Activity,
) -> Outcome:
    home.teachings.save(teaching)
    activity.teaching, activity.if_stopped = teaching.id, PAUSED
    async with Chromium(headed, mirror=activity.mirror) as chromium:
        options = Options(activity, activity.on_progress, visible=True, ask="predicted" if predicted else "always")
        taught = await agent.teach(home, chromium, teaching, secrets, endpoint, options)
    if taught.task:
        return _run_outcome(taught.result, taught.task, []) if taught.result else _saved_outcome(taught.task)
    if taught.kind == "answered":
        return Outcome("done", "The answer", taught.text, [("t", "Teach a task", "/teach")])
    return replace(PAUSED, text=f"{taught.text} {PAUSED.text}".strip()) if taught.kind == "paused" else DISCARDED
