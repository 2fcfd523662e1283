"""Stores what a run has proved, and says how it ended."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

from trodden_runner.replay.loop import Replay, Report, kept_mends
from trodden_runner.result import Failure, Repair, Result
from trodden_taskgraph.errors import UnknownTask
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.stops import Kind
from trodden_taskgraph.store.history.runs import Findings
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.repairs import Grounds
from trodden_taskgraph.store.library.tasks import Task

REMEDIES: dict[Kind, str] = {
    "target-gone": "Run it with --headed in a terminal to point at the element, or teach the task again.",
    "ambiguous": "Run it in a terminal to choose between them.",
    "meaning-changed": "Look at the site. If it is still right, run with --headed in a terminal and help it.",
    "new-input-or-terms": "Run it with --headed in a terminal to read and accept that, or teach the task again.",
    "value-not-accepted": "Check the value against what the field allows.",
    "log-in-needed": "Log in with `trodden login {profile} {site}`, and run it with --profile {profile}.",
    "bot-check": "Run it with --headed in a terminal and pass the check yourself.",
    "site-down": "Try again later.",
    "site-refused": "Check the values that you gave, and any secret.",
    "result-unknown": "Check on the site whether it went through before you run this again.",
    "untaught-branch": "Teach what follows that answer with `trodden record --extend {task}`.",
    "bad-download": "Look at what the site gives for that download.",
    "too-many": "Narrow the list with the site's own filter.",
    "left-to-person": "To go on, run it in a terminal, and approve or do that step.",
}


def conclude(home: Home, task: Task, run_id: str, replay: Replay, profile: str | None) -> Result:
    context, report, scrub = replay.context, replay.report, replay.context.secrets.redactor.scrub
    number, outputs = task.number, {name: context.secrets.scrubbed(value) for name, value in report.outputs.items()}
    repairs = [Repair(mend.index + 1, mend.source, scrub(mend.summary)) for mend in report.mends]
    if report.stop:
        failure = _failure(home, task, run_id, report, scrub, profile)
        result = Result(
            "needs-person" if report.stop.needs_person else "failed", task.name, number, outputs, failure, repairs
        )
    else:
        if (report.proved or context.job.validation) and (mends := kept_mends(replay.ways, report)):
            proved = [(mend.index, task.version.body[mend.index].step, mend.variant) for mend in mends]
            typed = {name: scrub(value) for name, value in context.values.items()}
            note = "repaired by a check" if not report.proved else "repaired" if repairs else "proved by a run"
            origin, grounds = context.job.site.origins["main"], partial(_grounds, replay, run_id)
            with suppress(UnknownTask):  # it was deleted meanwhile, and the run is done all the same
                number = home.tasks.add_repairs(home.tasks.name_of(task.id), origin, proved, typed, note, grounds)
        result = Result("done", task.name, number, outputs, None, repairs)
    found = _findings(task, replay, result, profile)
    result = replace(result, repairs=[*repairs, *context.repairs_of_calls], downloads=context.downloads)
    home.runs.record(run_id, report.attempts, result.status, result.error and asdict(result.error), found)
    return result


def _grounds(replay: Replay, run_id: str, index: int) -> Grounds:
    way, scrub = replay.ways[index], replay.context.secrets.redactor.scrub
    source, found = "person" if way.guided else way.source, way.found if way.capture else None
    if source == "person":
        return Grounds(source, run_id=run_id, verdict="approved")
    return Grounds(source, scrub(found.reason) if found else "", (found and found.confidence) or None, run_id)


def _findings(task: Task, replay: Replay, result: Result, profile: str | None) -> Findings:
    job, stop, error = replay.context.job, replay.report.stop, result.error
    found = Findings(len(result.repairs), stop is not None and stop.condition == "broken")
    # A watcher looks twice before it says anything, and another installation says nothing of this one.
    if job.validation or job.site.origins["main"] != task.version.site["main"]:
        return replace(found, counts=not replay.report.locked_out)
    if stop and job.version.body[replay.report.stopped_at].step.action.do == "call":
        return replace(found, broke=False)  # it is on record for the task that was called
    if stop is None or error is None:
        return replace(found, condition="healthy")
    values = {name: value for name, value in job.values.items() if name not in replay.context.secrets.names}
    given = {"values": replay.context.secrets.scrubbed(values), "profile": profile or ""}
    detail = f"step {error.step}: {stop.kind.replace('-', ' ')}: {error.found}"
    return replace(found, condition=stop.condition, detail=detail, given=given if stop.needs_person else None)


def _failure(
    home: Home, task: Task, run_id: str, report: Report, scrub: Callable[[str], str], profile: str | None
) -> Failure:
    stop, number = report.stop, report.stopped_at + 1
    assert stop
    expected, found = scrub(stop.expected), scrub(stop.found)
    lines = [
        f"Step {number} ({describe_step(task.version.body[report.stopped_at].step)}): {stop.kind.replace('-', ' ')}."
    ]
    lines += [f"Expected: {expected}"] * bool(expected) + [f"Found: {found}"]
    lines += [f"With: {scrub(report.stopped_with)}"] * bool(report.stopped_with)
    if earlier := [
        str(step) for step in dict.fromkeys(report.committed) if step != number or report.committed.count(step) > 1
    ]:
        lines.append(f"Already sent: step {', '.join(earlier)}.")
    remedy = "" if task.version.body[report.stopped_at].step.action.do == "call" else REMEDIES.get(stop.kind, "")
    lines += [remedy.format(task=task.name, profile=profile or "PROFILE", site=task.version.site["main"])] * bool(
        remedy
    )
    picture = str(home.traces.keep_stop(run_id, report.screenshot)) if report.screenshot else None
    return Failure(stop.kind, "\n".join(lines), number, expected or None, found, picture)
