"""Takes a new window to the page where a teaching was paused, without sending any commit again."""

from trodden_runner.agent.browser import AgentBrowser
from trodden_runner.agent.context import AgentContext
from trodden_runner.replay.checkpoints import resembles_get_commit
from trodden_runner.teach.builder.build import as_reads
from trodden_taskgraph.editing import compose
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import Outcome, Version
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.text import template

REMEDY = "Finish here to keep them as a task, or discard them and begin again."


async def _replay(context: AgentContext, browser: AgentBrowser, version: Version, steps: range) -> str:
    if not steps:
        return ""
    try:
        part = compose.stretch(version, steps).replace(outcome=Outcome())
    except BadInput:
        return "they use a value that an earlier step read"
    return (await browser.replay(part, context.teaching.values, steps.start)).problem


async def _recover_pending_commit(context: AgentContext) -> None:
    """Adds the step that was being sent when the teaching ended, if the person says that the site made it."""
    teaching, journal = context.teaching, context.home.journal
    if teaching.pending is None or (commit := journal.chain_of(teaching.chain).in_doubt) is None:
        return
    question = f"This was being sent when the teaching ended: {commit.what}. Look at the site. Was it made?"
    if commit.settled or (commit.result != "accepted" and await context.person.confirm(question)):
        teaching.version, teaching.values = teaching.pending["version"], teaching.pending["values"]
        teaching.pending, teaching.after_commit, teaching.guessed = None, "", []
        context.home.teachings.save(teaching)
        journal.set_result(commit.id, "accepted")


async def _without_guessed_commits(context: AgentContext, version: Version) -> Version:
    """A link such as "Delete" counts as a commit while it comes last. Only the person knows if it merely leads on."""
    teaching = context.teaching
    for index in list(teaching.guessed):
        step = template.render(describe_step(version.body[index].step), teaching.values)
        if await context.person.confirm(
            f"To go on, step {index + 1} is done again: {step}. Did it only lead to a page?"
        ):
            version = as_reads(version, [index])
            teaching.guessed.remove(index)
    return version


async def catch_up(context: AgentContext, browser: AgentBrowser) -> str:
    """Replays the approved steps that are safe to repeat. Returns a notice for the person, or an empty string."""
    teaching = context.teaching
    await _recover_pending_commit(context)
    version = await _without_guessed_commits(context, Version.model_validate(teaching.version))
    sent = context.home.journal.chain_of(teaching.chain).commits
    in_doubt = "; ".join(one.what for one in sent if one.result != "accepted")
    commits = [index for index, node in enumerate(version.body) if node.step.effect == "commit"]
    if not commits:
        problem = await _replay(context, browser, version, range(len(version.body)))
    else:
        entered = max((one.steps.stop for one in log_ins(version) if one.steps.stop <= commits[0]), default=0)
        problem = await _replay(context, browser, version, range(entered))
        again = resembles_get_commit(version, teaching.after_commit)
        await browser.open(teaching.after_commit if teaching.after_commit and not again else teaching.url)
        if browser.reader.window.status >= 400:
            await browser.open(teaching.url)
            problem = problem or "the page that the last commit led to cannot be opened by its address"
        problem = problem or await _replay(context, browser, version, range(commits[-1] + 1, len(version.body)))
    context.approved.add_stored(version, teaching.values | context.secrets, guessed=teaching.guessed)
    doubt = f"This may have been sent when the teaching ended: {in_doubt}. Check the site before you go on."
    failure = f"The steps so far could not all be retraced: {problem}. {REMEDY}"
    return " ".join(notice for notice, applies in ((doubt, in_doubt), (failure, problem)) if applies)
