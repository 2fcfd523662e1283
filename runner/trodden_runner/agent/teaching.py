"""Runs one teaching: offers a stored task or runs the agent, then describes, validates and saves the new task."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from trodden_runner.agent import memory, resuming
from trodden_runner.agent.browser import AgentBrowser, StepFailed
from trodden_runner.agent.context import AgentContext, Options
from trodden_runner.agent.describing import describe
from trodden_runner.agent.loop import Agent, Ending, ask_approval
from trodden_runner.agent.planner import Planner, Suggestion
from trodden_runner.agent.proposals import offer_proposal
from trodden_runner.agent.proposed_action import ProposedAction
from trodden_runner.agent.validation import prove
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.recording.recorder import Recorder
from trodden_runner.browser.recording.video import record_video
from trodden_runner.llm.client import Model
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.llm.usage import Usage
from trodden_runner.ports import Draft, Progress
from trodden_runner.result import Result
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.sites import access_to
from trodden_runner.teach import inducing
from trodden_runner.teach.saving import agreed_name, with_corrections
from trodden_runner.teach.signing_in import TeachingProfile
from trodden_taskgraph.editing import parameters
from trodden_taskgraph.errors import ModelError, TroddenError
from trodden_taskgraph.search.recall import Recalled, recall
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.descriptions import TaskDescription
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.library.teachings import Teaching
from trodden_taskgraph.text import template

VIEWPORT = (1280, 720)


@dataclass(frozen=True)
class Taught:
    kind: Literal["saved", "answered", "ran", "paused", "discarded"]
    text: str = ""  # the answer, or why it was paused
    task: Task | None = None
    result: Result | None = None  # of the stored task that was run instead
    usage: Usage | None = None


async def teach(
    home: Home, chromium: Chromium, teaching: Teaching, secrets: Mapping[str, str], endpoint: Endpoint, options: Options
) -> Taught:
    """Starts or resumes a teaching. If it ends early for any reason, the steps approved so far are stored."""
    async with Model(endpoint, options.most_tokens) as model:
        context = AgentContext(home, teaching, secrets, model, options)
        home.teachings.save(teaching)
        try:
            with home.running(context.run_id):
                taught = await _teach(context, chromium)
        except (Closed, PageError, Stop) as error:
            taught = Taught("paused", context.redactor.scrub(f"The page cannot be worked: {error}".rstrip(".") + "."))
        if taught.kind != "paused":
            teaching.status, teaching.version, teaching.pending, teaching.values = taught.kind, None, None, {}
            teaching.task_id = taught.task.id if taught.task else None
            home.teachings.save(teaching)
            home.journal.finish(teaching.chain)
        context.note(ended=taught.kind, text=taught.text, spent=str(model.usage))
        return replace(taught, usage=model.usage)


async def _teach(context: AgentContext, chromium: Chromium) -> Taught:
    home, teaching, options = context.home, context.teaching, context.options
    near = recall(home, context.goal, context.origin) if options.recall else []
    # Do not offer the task that is being taught again.
    others = [one for one in near if one.task.name != teaching.name]
    match = next((one for one in others if one.matches), None)
    match = match or next((one for one in others[:1] if memory.may_match_goal(context, one)), None)
    if match and teaching.version is None and (taught := await _offer(context, chromium, match)):
        return taught
    if options.workflows:
        inducing.catch_up(home, context.origin)
    start = TeachingProfile(home, teaching.profile)
    async with (
        start.window(chromium, VIEWPORT, access_to([context.origin]), recording=options.visible) as window,
        record_video(window, options.video, context.secrets.values),
    ):
        reader = PageReader(window)
        browser = AgentBrowser(context, reader, await Recorder.listen(reader))
        notice = await resuming.catch_up(context, browser) if teaching.version else await _open(context, browser)
        ending = await Agent(context, browser, Planner(context, near)).run(notice)
        _keep_examples(context, ending)
        await reader.thaw()
        end = await browser.read_page() if ending.kind == "done" else Snapshot()
    return await _conclude(context, chromium, start, ending, end)


def _keep_examples(context: AgentContext, ending: Ending) -> None:
    """Stores the predictor's examples. An unasked step is right only if the goal followed without a correction."""
    wrong = ending.kind not in ("done", "answer")
    for example in reversed(context.monitor.examples):
        if wrong and not example.response and example.outcome == "worked":
            example.outcome = ""
        wrong = example.needed or (wrong and not example.response)
    context.monitor.keep(teaching_id=context.teaching.id)


async def _open(context: AgentContext, browser: AgentBrowser) -> str:
    try:
        await browser.do(ProposedAction("open", value=context.teaching.url), "read")
    except StepFailed as error:
        context.home.teachings.delete(context.teaching.id)
        raise TroddenError(f"{context.origin} cannot be opened: {error}. Check the address and the network.") from None
    context.options.events(Progress(1, 0, f"Open {context.origin}", "done"))
    return ""


async def _offer(context: AgentContext, chromium: Chromium, match: Recalled) -> Taught | None:
    """Offers to run a stored task that matches the goal. Returns None if a new task should be taught instead."""
    task, teaching = match.task, context.teaching
    offer = memory.Offer(task, task.version, match.about.goal)
    # A parameter that the taught goal did not mention keeps its default.
    unspoken = {
        name: value for name, value in task.run_defaults.items() if name not in template.names(match.about.goal)
    }
    given = unspoken | memory.account_for(context, offer) | teaching.named | (match.values if match.matches else {})
    known = {name: value for name, value in given.items() if name in offer.blanks}
    try:
        values = await (memory.values_for if match.matches else memory.values_if_goal_matches)(context, offer, known)
    except ModelError:
        values = dict.fromkeys(offer.blanks, "") | known if match.matches else None
    if values is None:
        return None
    while True:
        suggestion = Suggestion("task", "You have taught this before.", offer=offer, values=values)
        decision = await ask_approval(context, proposal := offer_proposal(context, suggestion))
        if decision.choice == "reject":
            return None
        if decision.choice == "discard":
            return Taught("discarded")
        if decision.choice not in ("approve", "edit"):
            return Taught("paused", "" if context.person.present else f"This needs a person: {proposal.text}")
        values |= {name: value for name, value in decision.values.items() if name in values}
        if decision.choice == "approve" and all(values.values()):
            break
    secrets = {one.name: context.secrets[one.name] for one in task.version.secrets if one.name in context.secrets}
    options = context.options
    request = Request(
        task.name, values | secrets, person=context.person, events=options.events, profile=teaching.profile,
        video=options.video, model=context.asker.model.endpoint,
        ask="predicted" if options.ask == "predicted" else "never",
    )  # fmt: skip
    return Taught("ran", task=task, result=await run_task(context.home, chromium, request))


async def _conclude(
    context: AgentContext, chromium: Chromium, start: TeachingProfile, ending: Ending, end: Snapshot
) -> Taught:
    if ending.kind != "done":
        return Taught("answered" if ending.kind == "answer" else ending.kind, ending.text)
    home, options = context.home, context.options
    described = await describe(context, end)
    if described.problem:
        options.events(Progress(0, 0, "The task is named after its goal", "skipped", described.problem))
    agreed = context.teaching.replaces or options.trusting
    name = described.name if agreed else await agreed_name(home, described.name, context.person)
    described = replace(described, draft=with_corrections(home, name, described.draft, context.teaching.named))
    # The user has named this record in the goal, just as others name one with --param.
    version = described.draft.version
    version = parameters.set_uses_taught(version, version.picking & set(template.names(described.about.goal)), False)
    described = replace(described, draft=replace(described.draft, version=version))
    existed = home.tasks.exists(name)
    draft = described.draft if options.trusting else await context.person.review(described.draft)
    if draft is None:
        return Taught("discarded")
    draft, about = _as_reviewed(described.draft, draft, described.about)
    options.events(Progress(0, 0, "A validation run, which commits nothing, now proves the task", "later"))
    problem = await prove(context, chromium, draft)
    if problem and not await context.person.confirm(f"The validation run stopped: {problem}. Save the task unproved?"):
        return Taught("paused", f"The task is not saved, because its validation run stopped: {problem}.")
    note = "taught with a model" + ", and not proved" * bool(problem)
    name = name if existed else await agreed_name(home, name, context.person)
    task = home.tasks.save(name, start.note_log_ins(draft).version, note, draft.defaults)
    home.descriptions.set(task.id, about)
    if len(draft.version.secrets) > len(described.draft.version.secrets):
        home.teachings.delete(context.teaching.id)  # its log has, in plain text, a value that is now a secret
    if context.teaching.profile:
        home.logins.set_profile(task.id, context.teaching.profile)
    if options.workflows and not problem:
        await inducing.after_success(home, task.name, context.asker.model)
    return Taught("saved", task=task)


def _as_reviewed(before: Draft, after: Draft, about: TaskDescription) -> tuple[Draft, TaskDescription]:
    """Applies the review's renames to values and description. Parameters keep their order, which pairs the names."""
    old, new = ([one.name for one in draft.version.parameters] for draft in (before, after))
    removed, added = [name for name in old if name not in new], [name for name in new if name not in old]
    renamed = dict(zip(removed, added, strict=False))
    values = {renamed.get(name, name): value for name, value in before.values.items()}
    return replace(after, unkept=Draft.of(after.version, values).unkept), about.renamed(renamed)
