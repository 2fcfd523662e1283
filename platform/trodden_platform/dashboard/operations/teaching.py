"""Teaching a task, or a part of one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from trodden_platform.dashboard.activities import Activity, Outcome
from trodden_platform.dashboard.operations.running import run_outcome
from trodden_runner.agent import teaching as agent
from trodden_runner.agent.context import Options
from trodden_runner.browser.chromium import Chromium
from trodden_runner.editor.amending import Amendment, Place
from trodden_runner.editor.editor import Editor
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Draft
from trodden_runner.runs.request import Request
from trodden_runner.teach import recording, unsaved
from trodden_runner.teach.commit_gate import CommitGate
from trodden_runner.teach.journaling import journaled
from trodden_runner.teach.signing_in import TeachingProfile
from trodden_taskgraph.contract.held import unconfirmed_steps
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.library.teachings import Teaching

DISCARDED = Outcome("stopped", "Nothing was stored", links=[("t", "Teach a task", "/teach")])
PAUSED = Outcome("needs-person", "Paused", "The steps so far are kept.", [("t", "Find it under Needs you", "/inbox")])


def _saved_outcome(task: Task) -> Outcome:
    href = f"/tasks/{task.id}"
    links = [
        ("p", "Review and publish", f"{href}/publish"),
        ("r", "Run it", f"{href}/run"),
        ("e", "Edit it", f"{href}/edit"),
        ("o", "Open the task", href),
    ]
    if held := unconfirmed_steps(task.version):
        said = f"Step {held[0]} was held back, and not sent. Run the task once, and confirm the site's reply."
        return Outcome("done", f"Saved as {task.name}", said, links[1:])
    return Outcome(
        "done", f"Saved as {task.name}", "It is private: nothing of it is shared until you publish it.", links
    )


async def teach_by_recording(
    home: Home, teaching: Teaching, headed: bool, no_commit: bool, activity: Activity
) -> Outcome:
    assert teaching.name

    def keep(draft: Draft) -> None:
        unsaved.keep(home, teaching, draft)
        activity.teaching, activity.if_stopped = teaching.id, PAUSED

    activity.if_stopped = DISCARDED
    start, gate = TeachingProfile(home, teaching.profile), CommitGate(None) if no_commit else None
    finished = partial(activity.wait, "Do the task once.")
    async with (
        journaled(home, teaching.name, start, activity, gate, lambda: bool(teaching.id)),
        Chromium(headed, mirror=activity.mirror) as chromium,
    ):
        keep(draft := await recording.record(chromium, teaching.url, teaching.named, finished, start, gate, keep))
    task = await unsaved.review(home, teaching, activity, draft)
    return _saved_outcome(task) if task else DISCARDED


async def review_unsaved(home: Home, teaching: Teaching, activity: Activity) -> Outcome:
    activity.teaching, activity.if_stopped = teaching.id, PAUSED
    task = await unsaved.review(home, teaching, activity)
    return _saved_outcome(task) if task else DISCARDED


async def amend(editor: Editor, place: Place, values: Mapping[str, str], activity: Activity) -> Outcome:
    href = f"/tasks/{editor.task.id}"
    links = [("e", "Back to the editor", f"{href}/edit"), ("r", "Run it", f"{href}/run")]
    activity.if_stopped = Outcome("stopped", "Stopped", "The task was not changed.", links)
    async with Chromium(mirror=activity.mirror) as chromium:
        request = Request(editor.task.name, values, person=activity, events=activity.on_progress)
        if not await (amendment := Amendment(editor, place, chromium, request)).make():
            return activity.if_stopped
        saved = editor.save("a step was taught again" if place.replaces else "a step was inserted")
    title = f"Saved as version {saved.task.number}"
    if amendment.problem:
        said = f"A dry run of the changed task did not get through. {amendment.problem}"
        return Outcome("needs-person", title, said, links, changes=saved.changes)
    said = "A dry run of the changed task got through, and committed nothing."
    said += " Run it once, and confirm the site's reply to its new commit." * bool(
        unconfirmed_steps(saved.task.version)
    )
    return Outcome("done", title, said, links, changes=saved.changes)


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
        return run_outcome(taught.result, taught.task, []) if taught.result else _saved_outcome(taught.task)
    if taught.kind == "answered":
        return Outcome("done", "The answer", taught.text, [("t", "Teach a task", "/teach")])
    return replace(PAUSED, text=f"{taught.text} {PAUSED.text}".strip()) if taught.kind == "paused" else DISCARDED
