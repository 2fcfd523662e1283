"""Puts an idea into words for a person, with all that they should know before they approve it."""

from urllib.parse import urljoin

from trodden_runner.llm.outline import usable
from trodden_runner.ports import Edit, Proposal
from trodden_runner.teach.agent import memory
from trodden_runner.teach.agent.deed import Deed
from trodden_runner.teach.agent.desk import Desk
from trodden_runner.teach.agent.doing import Doer, effect_of
from trodden_runner.teach.agent.ideas import Idea
from trodden_taskgraph import template
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.site import origin_of
from trodden_taskgraph.snapshot import Seen, Snapshot
from trodden_taskgraph.terms import form_mates, terms_near

MOST_DETAILS = 30
AGAIN = "This has been done once already for this goal."


def _sent_with(page: Snapshot, target: Seen) -> list[str]:
    fields = [one for one in (*form_mates(page, target), target) if one.role in FIELDS and one.shown]
    held = [(one, "ticked" * (one.state == "on") if one.role in TICKED else one.value or one.state) for one in fields]
    lines = [
        f"{one.title.rstrip(': *') or ''.join(one.nearby[:1])}: {text[:200]}" for one, text in held if text.strip("- ")
    ]
    lines += [note.text for note in terms_near(page, target)]
    return [*lines[:MOST_DETAILS], *[f"and {len(lines) - MOST_DETAILS} more"] * (len(lines) > MOST_DETAILS)]


def _warnings(desk: Desk, doer: Doer, deed: Deed, page: Snapshot) -> list[str]:
    escort, said = doer.escort, []
    if deed.do == "open":
        linked = {urljoin(page.url, one.attributes["href"]) for one in usable(page) if "href" in one.attributes}
        said += ["The page has no link to this address."] * (deed.value not in {*linked, desk.teaching.url})
    if deed.element and not escort.allows(url := doer.sight.url_of(deed.element)):
        said.append(f"It is in a frame of another site, {origin_of(url) or url[:80]}.")
    if deed.element and deed.secret:
        places = (url for url in doer.destinations(deed.element) if not escort.has_bound(deed.secret, url))
        said += [f"The secret would go to {origin}." for origin in dict.fromkeys(map(origin_of, places))]
    return said


def about_offer(desk: Desk, idea: Idea, number: int = 1) -> Proposal:
    offer = idea.offer
    assert offer
    missing = [name for name in offer.blanks if not idea.values.get(name)]
    again = offer.commits and any(past.workflow == offer.task.name for past in desk.trail.history)
    description = desk.home.abouts.get(offer.task.id).description
    return Proposal(
        idea.kind,
        number,
        f"Run {offer.task.name}" + f": {description}" * bool(description),
        idea.reason,
        offer.commits,
        (*(f"There is no value for {{{name}}} yet." for name in missing), *[AGAIN] * again),
        memory.steps_of(offer, idea.values),
        values=idea.values,
        spent=str(desk.asker.model.usage),
    )


def proposal_of(desk: Desk, doer: Doer, idea: Idea, page: Snapshot, problem: str) -> Proposal:
    """`problem` is what was wrong with the person's last answer."""
    number, elements, deed, scrub = desk.trail.length + 1, usable(page), idea.deed, desk.redactor.scrub
    if idea.offer:
        told = about_offer(desk, idea, number)
    elif deed:
        commit = effect_of(deed, page) == "commit"
        details = _sent_with(page, deed.element) if commit and deed.element else []
        index = next((n for n, one in enumerate(elements) if deed.element and one.ref == deed.element.ref), None)
        edit = Edit(deed.do, index, template.reference(deed.secret) if deed.secret else deed.value)
        warnings = _warnings(desk, doer, deed, page)
        warnings += [AGAIN] * (commit and any(deed.line() in past.lines for past in desk.trail.history))
        told = Proposal("step", number, str(deed), idea.reason, commit, tuple(warnings), tuple(details), edit)
    else:
        told = Proposal(idea.kind, number, idea.text or "The goal has been reached.", idea.reason)
    return Proposal(
        told.kind,
        number,
        scrub(told.text),
        scrub(told.reason),
        told.commit,
        tuple(map(scrub, (*told.warnings, *[problem] * bool(problem)))),
        tuple(map(scrub, told.details)),
        told.step,
        told.values,
        tuple(
            one.but(**map_text({key: getattr(one, key) for key in ("name", "label", "value", "nearby")}, scrub))
            for one in elements
        ),
        desk.options.visible,
        str(desk.asker.model.usage),
    )
