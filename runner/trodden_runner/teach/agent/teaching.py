"""A teaching from its goal to its end: a stored task offered, steps approved, the task described, proved and saved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.recorder import Recorder
from trodden_runner.browser.sight import Sight
from trodden_runner.browser.video import filming
from trodden_runner.llm.client import Model
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.llm.usage import Usage
from trodden_runner.ports import Draft, Progress
from trodden_runner.replay.request import Request
from trodden_runner.replay.result import Result
from trodden_runner.replay.run import run_task
from trodden_runner.teach import inducing
from trodden_runner.teach.agent import memory, resuming
from trodden_runner.teach.agent.deed import Deed
from trodden_runner.teach.agent.describing import describe
from trodden_runner.teach.agent.desk import Desk, Options
from trodden_runner.teach.agent.doing import Doer, Failed
from trodden_runner.teach.agent.ideas import Idea, Thinker
from trodden_runner.teach.agent.loop import Agent, Ending, put_to_person
from trodden_runner.teach.agent.proposals import about_offer
from trodden_runner.teach.agent.proving import prove
from trodden_runner.teach.signing_in import Starting
from trodden_taskgraph import template
from trodden_taskgraph.errors import ModelError, TroddenError
from trodden_taskgraph.recall import Recalled, recall
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.abouts import About
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.tasks import Task
from trodden_taskgraph.store.teachings import Teaching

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
    """Begins a teaching, or goes on with one. Whatever ends it early, the steps approved so far are stored."""
    async with Model(endpoint, options.most_tokens) as model:
        desk = Desk(home, teaching, secrets, model, options)
        home.teachings.save(teaching)
        try:
            taught = await _teach(desk, chromium)
        except (Closed, PageError, Stop) as error:
            taught = Taught("paused", desk.redactor.scrub(f"The page cannot be worked: {error}".rstrip(".") + "."))
        if taught.kind != "paused":
            teaching.status, teaching.version, teaching.values = taught.kind, None, {}
            teaching.task_id = taught.task.id if taught.task else None
            home.teachings.save(teaching)
        desk.note(ended=taught.kind, text=taught.text, spent=str(model.usage))
        return replace(taught, usage=model.usage)


async def _teach(desk: Desk, chromium: Chromium) -> Taught:
    home, teaching, options = desk.home, desk.teaching, desk.options
    near = recall(home, desk.goal, desk.origin) if options.recall else []
    # To teach a task again is not to ask for it.
    others = [one for one in near if one.task.name != teaching.name]
    match = next((one for one in others if one.matches), None)
    match = match or next((one for one in others[:1] if memory.may_be_asked_for(desk, one)), None)
    if match and teaching.version is None and (taught := await _offer(desk, chromium, match)):
        return taught
    if options.workflows:
        inducing.catch_up(home, desk.origin)
    start = Starting(home, teaching.profile)
    async with (
        start.window(chromium, VIEWPORT, recording=options.visible) as window,
        filming(window, options.video, desk.secrets.values),
    ):
        sight = Sight(window)
        doer = Doer(desk, sight, await Recorder.listen(sight))
        notice = await resuming.catch_up(desk, doer) if teaching.version else await _open(desk, doer)
        ending = await Agent(desk, doer, Thinker(desk, near)).run(notice)
        _keep_examples(desk, ending)
        await sight.thaw()
        end = await doer.look() if ending.kind == "done" else Snapshot()
    return await _conclude(desk, chromium, start, ending, end)


def _keep_examples(desk: Desk, ending: Ending) -> None:
    """A step that nobody saw is known to have been right only if the goal was reached with no correction after it."""
    wrong = ending.kind not in ("done", "answer")
    for example in reversed(desk.lookout.examples):
        if wrong and not example.response and example.outcome == "worked":
            example.outcome = ""
        wrong = example.needed or (wrong and not example.response)
    desk.lookout.keep(teaching_id=desk.teaching.id)


async def _open(desk: Desk, doer: Doer) -> str:
    try:
        await doer.do(Deed("open", value=desk.teaching.url), "read")
    except Failed as error:
        desk.home.teachings.delete(desk.teaching.id)
        raise TroddenError(f"{desk.origin} cannot be opened: {error}. Check the address and the network.") from None
    desk.options.events(Progress(1, 0, f"Open {desk.origin}", "done"))
    return ""


async def _offer(desk: Desk, chromium: Chromium, match: Recalled) -> Taught | None:
    """None if the person would rather teach a new task."""
    task, teaching = match.task, desk.teaching
    offer = memory.Offer(task, task.version, match.about.goal)
    # What the goal does not speak of was not spoken of when the task was taught, and stays as it was.
    unspoken = {name: value for name, value in task.defaults.items() if name not in template.names(match.about.goal)}
    given = unspoken | memory.account_for(desk, offer) | teaching.named | (match.values if match.matches else {})
    known = {name: value for name, value in given.items() if name in offer.blanks}
    try:
        values = await (memory.values_for if match.matches else memory.values_if_asked_for)(desk, offer, known)
    except ModelError:
        values = dict.fromkeys(offer.blanks, "") | known if match.matches else None
    if values is None:
        return None
    while True:
        idea = Idea("task", "You have taught this before.", offer=offer, values=values)
        decision = await put_to_person(desk, proposal := about_offer(desk, idea))
        if decision.choice == "reject":
            return None
        if decision.choice == "discard":
            return Taught("discarded")
        if decision.choice not in ("approve", "edit"):
            waiting = f"This needs a person: {proposal.text}" * (not desk.person.present)
            return Taught("paused", waiting)
        values |= {name: value for name, value in decision.values.items() if name in values}
        if decision.choice == "approve" and all(values.values()):
            break
    secrets = {one.name: desk.secrets[one.name] for one in task.version.secrets if one.name in desk.secrets}
    options = desk.options
    request = Request(
        task.name, values | secrets, person=desk.person, events=options.events, profile=teaching.profile,
        video=options.video, model=desk.asker.model.endpoint,
        ask="predicted" if options.ask == "predicted" else "never",
    )  # fmt: skip
    return Taught("ran", task=task, result=await run_task(desk.home, chromium, request))


async def _conclude(desk: Desk, chromium: Chromium, start: Starting, ending: Ending, end: Snapshot) -> Taught:
    if ending.kind != "done":
        return Taught("answered" if ending.kind == "answer" else ending.kind, ending.text)
    home, options = desk.home, desk.options
    described = await describe(desk, end)
    if described.problem:
        options.events(Progress(0, 0, "The task is named after its goal", "skipped", described.problem))
    draft = described.draft if options.trusting else await desk.person.review(described.draft)
    if draft is None:
        return Taught("discarded")
    draft, about = _as_reviewed(described.draft, draft, described.about)
    options.events(Progress(0, 0, "A validation run, which commits nothing, now proves the task", "later"))
    problem = await prove(desk, chromium, draft)
    if problem and not await desk.person.confirm(f"The validation run stopped: {problem}. Save the task unproved?"):
        return Taught("paused", f"The task is not saved, because its validation run stopped: {problem}.")
    note = "taught with a model" + ", and not proved" * bool(problem)
    task = home.tasks.save(described.name, start.taught(draft).version, note, draft.defaults)
    home.abouts.set(task.id, about)
    if len(draft.version.secrets) > len(described.draft.version.secrets):
        home.teachings.delete(desk.teaching.id)  # its log has in clear what has now been made a secret
    if desk.teaching.profile:
        home.logins.set_profile(task.id, desk.teaching.profile)
    if options.workflows and not problem:
        await inducing.after_success(home, task.name, desk.asker.model)
    return Taught("saved", task=task)


def _as_reviewed(before: Draft, after: Draft, about: About) -> tuple[Draft, About]:
    """A review may rename parameters, or make secrets of them. They keep their order."""
    old, new = ([one.name for one in draft.version.parameters] for draft in (before, after))
    renamed = dict(
        zip([name for name in old if name not in new], [name for name in new if name not in old], strict=False)
    )
    values = {renamed.get(name, name): value for name, value in before.values.items()}
    return replace(after, unkept=Draft.of(after.version, values).unkept), about.renamed(renamed)
