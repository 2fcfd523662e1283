"""Turns a suggestion into a proposal for the person, with all that they should know before approving it."""

from dataclasses import replace
from urllib.parse import urljoin

from trodden_runner.agent import memory
from trodden_runner.agent.browser import AgentBrowser
from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.planner import Suggestion
from trodden_runner.agent.proposed_action import ProposedAction
from trodden_runner.agent.proposed_step import effect_of
from trodden_runner.llm.outline import usable
from trodden_runner.ports import Edit, Proposal
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.page.form_changes import terms_near
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import template

MOST_DETAILS = 30
AGAIN = "This has been done once already for this goal."


def _sent_with(page: Snapshot, target: LiveElement) -> list[str]:
    fields = [one for one in (*form_controls(page, target), target) if one.role in FIELDS and one.shown]
    held = [(one, "ticked" * (one.state == "on") if one.role in TICKED else one.value or one.state) for one in fields]
    lines = [
        f"{one.title.rstrip(': *') or ''.join(one.nearby[:1])}: {text[:200]}" for one, text in held if text.strip("- ")
    ]
    lines += [note.text for note in terms_near(page, target)]
    return [*lines[:MOST_DETAILS], *[f"and {len(lines) - MOST_DETAILS} more"] * (len(lines) > MOST_DETAILS)]


def _warnings(context: AgentContext, browser: AgentBrowser, proposed: ProposedAction, page: Snapshot) -> list[str]:
    guard, said = browser.guard, []
    if proposed.do == "open":
        linked = {urljoin(page.url, one.attributes["href"]) for one in usable(page) if "href" in one.attributes}
        said += ["The page has no link to this address."] * (proposed.value not in {*linked, context.teaching.url})
    if proposed.element and not guard.site.slot_of(url := browser.reader.url_of(proposed.element)):
        said.append(f"It is in a frame of another site, {origin_of(url) or url[:80]}.")
    if proposed.element and proposed.secret:
        places = (
            url for url in browser.destinations(proposed.element) if not guard.secrets.may_reach(proposed.secret, url)
        )
        said += [f"The secret would go to {origin}." for origin in dict.fromkeys(map(origin_of, places))]
    return said


def offer_proposal(context: AgentContext, suggestion: Suggestion, number: int = 1) -> Proposal:
    offer = suggestion.offer
    assert offer
    missing = [name for name in offer.blanks if not suggestion.values.get(name)]
    again = offer.commits and any(entry.workflow == offer.task.name for entry in context.approved.history)
    description = context.home.descriptions.get(offer.task.id).description
    return Proposal(
        suggestion.kind,
        number,
        f"Run {offer.task.name}" + f": {description}" * bool(description),
        suggestion.reason,
        offer.commits,
        (*(f"There is no value for {{{name}}} yet." for name in missing), *[AGAIN] * again),
        memory.steps_of(offer, suggestion.values),
        values=suggestion.values,
        spent=str(context.asker.model.usage),
    )


def proposal_of(
    context: AgentContext, browser: AgentBrowser, suggestion: Suggestion, page: Snapshot, problem: str
) -> Proposal:
    """Builds the proposal, with secrets masked. `problem` says what was wrong with the person's last answer."""
    number, elements = context.approved.length + 1, usable(page)
    proposed, scrub = suggestion.proposed, context.redactor.scrub
    if suggestion.offer:
        summary = offer_proposal(context, suggestion, number)
    elif proposed:
        commit = effect_of(proposed, page) == "commit"
        details = _sent_with(page, proposed.element) if commit and proposed.element else []
        ref = proposed.element and proposed.element.ref
        index = next((n for n, one in enumerate(elements) if one.ref == ref), None)
        edit = Edit(proposed.do, index, template.reference(proposed.secret) if proposed.secret else proposed.value)
        warnings = _warnings(context, browser, proposed, page)
        warnings += [AGAIN] * (commit and any(proposed.line() in entry.lines for entry in context.approved.history))
        summary = Proposal(
            "step", number, str(proposed), suggestion.reason, commit, tuple(warnings), tuple(details), edit
        )
    else:
        summary = Proposal(suggestion.kind, number, suggestion.text or "The goal has been reached.", suggestion.reason)
    texts = ("name", "label", "value", "nearby")
    return replace(
        summary,
        text=scrub(summary.text),
        reason=scrub(summary.reason),
        warnings=tuple(map(scrub, (*summary.warnings, *[problem] * bool(problem)))),
        details=tuple(map(scrub, summary.details)),
        elements=tuple(one.replace(**map_text({key: getattr(one, key) for key in texts}, scrub)) for one in elements),
        visible=context.options.visible,
        spent=str(context.asker.model.usage),
    )
