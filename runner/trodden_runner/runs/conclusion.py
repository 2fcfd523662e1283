"""Stores what a run has proved, and says how it ended."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace

from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.result import Failure, ListRead, Repair, Result
from trodden_runner.runs.doubts import advice
from trodden_runner.runs.plan import Plan
from trodden_taskgraph.contract import held
from trodden_taskgraph.errors import BadInput, UnknownTask
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.store.history.commits import Chain
from trodden_taskgraph.store.history.runs import Findings
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.repairs import RepairInfo

REMEDIES: dict[Kind, str] = {
    "target-gone": "Run it with --headed in a terminal to point at the element, or mend it in `trodden ui`.",
    "ambiguous": "Run it in a terminal to choose between them.",
    "meaning-changed": "Look at the site. If it is still right, run with --headed in a terminal and help it.",
    "new-input-or-terms": "Run it with --headed in a terminal to read and accept that, or teach the task again.",
    "value-not-accepted": "Check the value against what the field allows.",
    "log-in-needed": "Log in with `trodden login {profile} {site}`, and run it with --profile {profile}.",
    "bot-check": "Run it with --headed in a terminal and pass the check yourself.",
    "site-down": "Try again later.",
    "site-refused": "Check the values that you gave against what the site says.",
    "result-unknown": "Check on the site whether it went through before you run this again.",
    "untaught-branch": "Teach what follows that answer with `trodden record --extend {task}`.",
    "bad-download": "Look at what the site gives for that download.",
    "too-many": "Narrow the list with the site's own filter.",
    "partial-read": "Narrow the list with the site's own filter, or teach a step that shows more rows on a page.",
    "left-to-person": "To go on, run it in a terminal, and approve or do that step.",
}
HELD_REQUEST = "It was not sent. If the new request is right, run it in a terminal and accept it; you are asked once."


def conclude(home: Home, plan: Plan, run_id: str, runtime: Runtime, report: Report, screenshot: bytes | None) -> Result:
    task, scrub = plan.task, runtime.scrub
    repairs = [Repair(one.index + 1, one.source, scrub(one.summary), scrub(one.evidence)) for one in report.repairs]
    repairs += (
        Repair(index + 1, state.source, scrub(state.learned.request_change))
        for index, state in sorted(report.by_index.items())
        if state.learned.request_change and all(one.index != index for one in report.repairs)
    )
    repairs += (Repair(number, "local", scrub(said)) for number, said in report.accepted_presets)
    result = Result(
        "done",
        task.name,
        task.number,
        {name: runtime.secrets.scrubbed(one) for name, one in report.outputs.items()},
        None,
        repairs,
    )
    if stop := report.stop:
        picture = str(home.traces.keep_stop(run_id, screenshot)) if screenshot else None
        chain = replace(home.journal.chain_of(run_id), running=False)
        failure = replace(_failure(plan, report, stop, chain, scrub), screenshot=picture)
        result = replace(result, status="needs-person" if stop.needs_person else "failed", error=failure)
    elif report.proved or runtime.job.validation:
        with suppress(UnknownTask):  # it was deleted meanwhile, and the run is done all the same
            result = replace(result, version=_store_repairs(home, plan, run_id, report, scrub))
    with suppress(UnknownTask, BadInput):  # it was deleted or changed meanwhile, so its next run asks again
        result = replace(result, version=_store_confirmations(home, plan, report, scrub) or result.version)
    status, error = result.status, result.error and asdict(result.error)
    if report.locked_out:  # the check has proved nothing
        status, error = "needs-person", asdict(Failure("log-in-needed", f"It could not log in: {report.cut_short}."))
    home.runs.record(run_id, runtime.journal.unstored, status, error, _findings(plan, runtime, report, result))
    learned = [state.learned for state in report.steps]
    return replace(
        result,
        repairs=[*repairs, *(repair for one in learned for repair in one.called_repairs)],
        downloads=[download for one in learned for download in one.downloads],
        lists=_lists(report),
        would_send=next((one.held for one in learned if one.held), None),
    )


def _lists(report: Report) -> dict[str, ListRead]:
    """Of the rounds of a loop, one that was not read to its end stands for all."""
    reads = [(name, one) for state in report.steps for name, one in state.learned.lists.items()]
    return dict(sorted(reads, key=lambda pair: not pair[1].complete))


def _store_repairs(home: Home, plan: Plan, run_id: str, report: Report, scrub: Callable[[str], str]) -> int:
    """Returns the number of the task's version afterwards."""
    repairs = report.proved_repairs()
    contracts = [one for one in report.proved_contracts() if report.by_index[one[0]].learned.confirmed is None]
    if not (repairs or contracts):
        return plan.task.number
    first = {one.index: one for one in reversed(repairs)}

    def info(index: int) -> RepairInfo:
        source = first[index].source
        if source == "person":
            return RepairInfo(source, run_id=run_id, verdict="approved")
        return RepairInfo(source, scrub(first[index].evidence), run_id)

    variants = [(one.index, one.state.step, one.variant) for one in repairs]
    typed = {name: scrub(value) for name, value in report.values.items()}
    note = "repaired by a check" if not report.proved else "repaired" if report.repairs else "proved by a run"
    if not repairs:
        note = "learned what it sends"
    name, origin = home.tasks.name_of(plan.task.id), plan.site.origins["main"]
    return home.tasks.add_repairs(name, origin, variants, typed, note, info, contracts)


def _store_confirmations(home: Home, plan: Plan, report: Report, scrub: Callable[[str], str]) -> int | None:
    """Stores the replies that a person has confirmed, even if a later step stopped. Returns the new version."""
    confirmed = [(state, sign) for state in report.by_index.values() if (sign := state.learned.confirmed)]
    if not confirmed:
        return None
    head = home.tasks.get(home.tasks.name_of(plan.task.id))
    version = head.version
    for state, sign in confirmed:
        index = state.queued.index
        if any(node.step == state.step and held.is_unconfirmed(node) for node in version.body[index:][:1]):
            version = held.confirmed(version, index, state.learned.contract, sign)
    if version == head.version or not head.consented:  # saving would approve steps that the user has not seen
        return None
    home.privacy_rules.remember(head.id, {name: scrub(value) for name, value in report.values.items()})
    return home.tasks.save(head.name, version, "confirmed its first commit", {}, based_on=head.number).number


def _findings(plan: Plan, runtime: Runtime, report: Report, result: Result) -> Findings:
    """What the run says about the task's health."""
    version, stop, error = plan.task.version, report.stop, result.error
    found = Findings(len(result.repairs), stop is not None and stop.condition == "broken")
    # A watcher checks twice before it judges a task, and another installation says nothing about this one.
    if runtime.job.validation or plan.site.origins["main"] != version.site["main"]:
        return replace(found, counts=not report.locked_out)
    if stop and version.body[report.stopped_at].step.action.do == "call":
        return replace(found, broke=False)  # it is on record for the task that was called
    if stop is None or error is None:
        return replace(found, condition="healthy")
    values = {name: value for name, value in plan.values.items() if name not in runtime.secrets.names}
    given = {"values": runtime.secrets.scrubbed(values), "profile": plan.profile.name or ""}
    detail = f"step {error.step}: {stop.kind.replace('-', ' ')}: {error.found}"
    return replace(found, condition=stop.condition, detail=detail, given=given if stop.needs_person else None)


def _failure(plan: Plan, report: Report, stop: Stop, chain: Chain, scrub: Callable[[str], str]) -> Failure:
    task, queued, committed = plan.task, report.steps[-1].queued, report.committed
    expected, found = scrub(stop.expected), scrub(stop.found)
    earlier = [str(step) for step in dict.fromkeys(committed) if step != queued.number or committed.count(step) > 1]
    remedy = "" if queued.node.step.action.do == "call" or stop.has_remedy else REMEDIES.get(stop.kind, "")
    if stop.kind == "new-input-or-terms" and stop.unfilled and not stop.has_remedy:
        remedy = (
            f"Add a step that fills it, with `trodden edit {{task}} --insert-after {queued.index}` or in `trodden ui`."
        )
    if stop.about_values and remedy:
        remedy = "Check that the record exists, and that the value is spelt as the site spells it."
    if stop.table and stop.acceptable and stop.needs_person:
        remedy = HELD_REQUEST
    if stop.kind == "left-to-person" and held.is_unconfirmed(queued.node):
        remedy = f"It was not sent. {held.how_to_confirm('{task}')}"
    at_resumed_commit = plan.start.resume is not None and queued.index == plan.start.resume.index_in(task.version)
    if at_resumed_commit and stop.kind == "left-to-person" and not report.steps[-1].located.found:
        remedy = f"If you know that page: `trodden settle {task.name} {chain.short_id} --made --url URL`."
    elif stop.kind == "result-unknown" and chain.repeatable:
        remedy = ""
    lines = (
        f"Step {queued.number} ({describe_step(queued.node.step)}): {stop.kind.replace('-', ' ')}.",
        expected and f"Expected: {expected}",
        f"Found: {found}",
        scrub(stop.table),
        f"With: {scrub(queued.describe_items())}" if queued.rounds else "",
        f"Already sent: step {', '.join(earlier)}." if earlier else "",
        remedy.format(task=task.name, profile=plan.profile.name or "PROFILE", site=task.version.site["main"]),
        advice(chain) if chain.repeatable else "",
    )
    return Failure(stop.kind, "\n".join(filter(None, lines)), queued.number, expected or None, found)
