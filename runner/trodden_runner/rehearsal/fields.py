"""Fills in a page's fields: with their values if they are recognized, and otherwise with guesses and tracers."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

from trodden_runner.engine.widgets import is_translated, pick_option
from trodden_runner.rehearsal.script import Act, Trial
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.repair.acceptance import contradiction
from trodden_runner.repair.view import PageView
from trodden_taskgraph.contract.conventions import key_of
from trodden_taskgraph.format.actions import Choose, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.match.justification import RELATED
from trodden_taskgraph.match.query import FIELDS, bind, takes_typing
from trodden_taskgraph.match.similarity import compare, label_similarity, text_similarity
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import number_in, same_value

MOST_FIELDS = 80
# How the fields that no step is guessed for are treated, and how the guesses are shifted. A page's script may refuse
# to send a form that has a tracer, or a value, in the wrong field.
ATTEMPTS = ((True, 0), (False, 0), (False, 1))
Recognize = Callable[[Pending, Snapshot], LiveElement | None]


def tracer(field: LiveElement, number: int) -> Fill:
    """A value that no other field gets, and that suits the field's type. Digits suit the most."""
    digits, day = f"{number + 21}73", date(2031, 1, 1) + timedelta(32 * number)
    by_type = {
        "email": f"t{digits}@example.com",
        "url": f"https://example.com/{digits}",
        "password": f"Tracer-{digits}-x9!q",
        "date": f"{day}",
        "month": f"{day:%Y-%m}",
        "datetime-local": f"{day}T09:00",
        "time": f"{number % 24:02}:{number % 60:02}",
    }
    return Fill(do="fill", value=by_type.get(field.attributes.get("type", ""), digits))


def is_blank(step: Pending) -> bool:
    names = names_in(step.node.step.action)
    return bool(names) and not any(step.page.values.get(name, "?").strip() for name in names)


def unpicked(stretch: Stretch, trial: Trial) -> list[Pending]:
    """The steps on the way whose record has not been picked yet."""
    picks = [one for one in stretch.parts("way") if one.keys]
    presses = [one for one in trial.played if one.act.is_press]
    made = {one.keys for one in picks for press in presses if press.act.step is one or one.picks(press.element)}
    return [one for one in picks if one.keys not in made]


def entries_for(stretch: Stretch, trial: Trial, recognize: Recognize, attempt: int) -> list[Act]:
    """The acts for the fields of the page that the trial has not dealt with yet."""
    page, waiting = trial.page, unpicked(stretch, trial)
    done = {one.step for one in trial.script if one.recognized}
    seen = {(one.element.likeness, one.element.path) for one in trial.script}
    inputs = [one for one in stretch.parts("input") if one not in done]
    inputs = [one for one in inputs if not (waiting and waiting[0].index < one.index)]
    known: list[Act] = []
    for step in inputs:
        field = recognize(step, page)
        if field and not field.disabled and all(one.element.ref != field.ref for one in known):
            known.append(Act(field, step.node.step.action, step, recognized=True))
    if known or waiting:  # the guesses wait for the page that these leave
        return known
    unknown = [one for one in inputs if not (one.node.step.optional or is_blank(one))]
    usable = (one for one in page.elements if one.role in FIELDS and (one.shown or one.role == "file"))
    fields = [one for one in usable if not one.disabled and (one.likeness, one.path) not in seen][:MOST_FIELDS]
    views = {one: one.on(page) for one in unknown}
    acts = [
        Act(field, None, may_be=may_be)
        for field in fields
        if (may_be := tuple(one for one in unknown if _suits(one, field) and _may_ask(stretch, one, views[one], field)))
    ]
    return _with_guesses(acts, trial, attempt)


def _may_ask(stretch: Stretch, step: Pending, page: PageView, field: LiveElement) -> bool:
    """Whether the field may ask what the step's did.

    If only its label has changed, a tracer shows no more than that the site calls it as before. That is enough only
    if that name says what the taught label did: 'text' may be an internal note, or a public reply.
    """
    if contradiction(page, field):
        return False
    taught = step.taught
    if page.translated or not (taught.title and field.title) or label_similarity(taught, field) >= RELATED:
        return True
    written = stretch.write.fields if stretch.sender else ()
    names = [one.path for one in written if names_in(one.value) == names_in(step.node.step.action)]
    names += filter(None, [taught.attributes.get("name")])
    return any(text_similarity(code_words(key_of(one)), taught.title) >= RELATED for one in names)


def _suits(step: Pending, field: LiveElement) -> bool:
    action, taught, values = step.node.step.action, step.taught, step.page.values
    if not step.page.query.fits(field) or (step.keys and not step.picks(field)):
        return False
    if isinstance(action, Choose) and field.tag == "select":
        choices = bind(step.node.taught.choices, values)
        by_code = is_translated(field, step.node.taught)
        return all(pick_option(field.options, template.render(one, values), choices, by_code) for one in action.options)
    if isinstance(action, Fill):
        is_number = number_in(template.render(action.value, values)) is not None
        return not field.readonly and (is_number or field.attributes.get("type") != "number")
    return field.role == taught.role


def _with_guesses(acts: Sequence[Act], trial: Trial, attempt: int) -> list[Act]:
    with_tracers, shift = ATTEMPTS[attempt]
    taken, guesses = {one.step for one in trial.script}, dict[Act, Pending]()
    pairs = [(act, step) for act in acts for step in act.may_be]
    for act, step in sorted(pairs, key=lambda pair: -compare(pair[1].taught, pair[0].element).total):
        if act not in guesses and step not in taken:
            guesses[act] = step
            taken.add(step)
    typed = [one for one in acts if one in guesses and isinstance(guesses[one].node.step.action, Fill)]
    shifted = dict(zip(typed, [guesses[one] for one in (*typed[shift:], *typed[:shift])], strict=True))
    guesses |= shifted if all(step in act.may_be for act, step in shifted.items()) else {}

    held = [
        *(one.value for one in trial.page.elements),
        *(one.value for one in trial.page.hidden),
        *map(_text, trial.script),
    ]
    filled = []
    for number, act in enumerate(acts, len(trial.script)):
        guess = guesses.get(act)
        entry = act.doing(guess.node.step.action, guess) if guess else act
        # A value that another field holds too would not show where this one comes out.
        is_ambiguous = bool(text := _text(entry)) and any(same_value(text, one) for one in held if one)
        is_traced = any(isinstance(one.node.step.action, Fill) for one in act.may_be) and takes_typing(act.element)
        if with_tracers and is_traced and (is_ambiguous or not guess):
            entry = act.doing(tracer(act.element, number))
        held.append(_text(entry))
        filled.append(entry)
    return filled


def _text(act: Act) -> str:
    values = act.step.page.values if act.step else {}
    return template.render(act.action.value, values) if isinstance(act.action, Fill) else ""
