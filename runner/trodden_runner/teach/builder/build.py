"""Builds a draft of a task from a demonstration."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from trodden_anonymizer.redactor import SHORT
from trodden_runner.browser.exchange import Exchange
from trodden_runner.ports import Draft
from trodden_runner.replay.downloads import type_of
from trodden_runner.teach.builder import later_pages
from trodden_runner.teach.builder.blanks import add_blanks, join_groups
from trodden_runner.teach.builder.contracts import Contracts
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.effects import JudgedEffect, judge_effects
from trodden_runner.teach.builder.fetches import fetches_after
from trodden_runner.teach.builder.fold import fold
from trodden_runner.teach.builder.held import end_at_held_commit
from trodden_runner.teach.builder.naming import Naming, Value
from trodden_runner.teach.builder.occurrences import ValueOccurrences
from trodden_runner.teach.builder.refusals import expected_refusals
from trodden_taskgraph import limits
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.editing import compose, edits, structure
from trodden_taskgraph.errors import BadInput, TroddenError
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.locator import BySelector, Text
from trodden_taskgraph.format.page import Page, Target
from trodden_taskgraph.format.site import Site, local_part, origin_of
from trodden_taskgraph.format.step import Credentials, Dialog, RequestShape, Step, Variant
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version, names_needed
from trodden_taskgraph.page import outcome
from trodden_taskgraph.page.locators import target_of
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.prune import meaning_of, prune
from trodden_taskgraph.snapshot import Capture
from trodden_taskgraph.text import template
from trodden_taskgraph.values import typed

MOST_CHOICES = 300


class Builder:
    def __init__(self, demonstration: Demonstration, naming: Naming, site: Site, trail: Trail) -> None:
        self._demonstration, self._naming, self._site = demonstration, naming, site
        self._occurrences = ValueOccurrences(demonstration.actions, self._naming.values.values())
        self._effects = judge_effects(demonstration)
        self._refused = expected_refusals(demonstration, [value.text for value in naming.values.values()])
        # No write holds the secret that a one-time code is made from.
        sent = {one.name: one.text for one in naming.values.values() if not one.one_time}
        secrets = {one.name for one in naming.values.values() if one.kind == "secret"}
        self._contracts = Contracts(demonstration, self._effects, site, sent, secrets, trail)
        self._slots: dict[str, set[str]] = {}  # where each parameter was typed or sent

    def build(self) -> Draft:
        body = tuple(self._node(index, recorded) for index, recorded in enumerate(self._demonstration.actions))
        version = Version.model_construct(site={}, body=body, viewport=self._demonstration.viewport)
        version = version.replace(outcome=self._outcome(version.outcome_index))
        used = set().union(*map(names_needed, body))
        values = [value for value in self._naming.values.values() if value.name in used and value.kind != "output"]
        version = version.replace(site=self._site.origins, parameters=tuple(map(self._parameter, values)))
        version = edits.checked(version)
        leaked = self._occurrences.redactor.found_in(json.dumps(version.data(), ensure_ascii=False))
        if any(len(self._naming.values[name].text) >= SHORT + 4 for name in leaked):
            raise TroddenError("A secret could not be kept out of the task, so nothing was stored. Please report this.")
        guessed = (index for index, one in enumerate(self._demonstration.actions) if self._effects[one].guessed)
        return replace(Draft.of(version, {value.name: value.text for value in values}), guessed=frozenset(guessed))

    def _parameter(self, value: Value) -> Parameter:
        slots = tuple(sorted(self._slots.get(value.name, {"main"}))) if value.kind == "secret" else ()
        parameter = Parameter(name=value.name, kind=cast(Any, value.kind), slots=slots, one_time=value.one_time)
        if value.kind not in ("secret", "date"):
            parameter = parameter.replace(uses_taught=not value.named)
        if value.is_answer or value.entered == -1:
            return parameter
        return typed.learn(parameter, value.text, next(iter(value.fields), None), self._demonstration.end.language)

    def _outcome(self, outcome_index: int) -> Outcome:
        recorded = self._demonstration.actions[outcome_index]
        if self._demonstration.held:
            return Outcome()
        if recorded.by_person or recorded.downloads or recorded.action.do == "open" or recorded in self._refused:
            return Outcome()
        marker = self._occurrences.marker(outcome_index + 1)
        return outcome.learn(recorded.snapshot, self._demonstration.result_of(recorded), marker)

    def _page(self, url: str, marker: Marker) -> Page:
        if not origin_of(url):
            return Page(url="/")
        return Page(slot=self._site.admit(url), url=marker.address(local_part(url)))

    def _target(self, index: int, recorded: RecordedAction, capture: Capture, marker: Marker) -> tuple[Meaning, Target]:
        picks = self._occurrences.picks(index, recorded, capture.element)
        reading = isinstance(recorded.action, actions.Read)
        meaning = meaning_of(capture.snapshot, capture.element, marker, picks, reading, recorded.picked_by)
        return meaning, target_of(capture, meaning, marker, picks, reading)

    def _node(self, index: int, recorded: RecordedAction) -> StepNode:
        marker, judged, snapshot = self._occurrences.marker(index), self._effects[recorded], recorded.snapshot
        page = self._page(recorded.url or snapshot.url, marker)
        meaning, target = self._target(index, recorded, recorded.capture, marker) if recorded.capture else (None, None)
        onto = self._target(index, recorded, recorded.onto, marker) if recorded.onto else None
        action = self._action(recorded, page, marker, onto and onto[0])
        radio = recorded.element if recorded.element and recorded.element.role == "radio" else None
        answers_group = isinstance(action, actions.Tick) and action.answer and radio and "name" in radio.attributes
        if meaning and answers_group and not names_in(meaning.row):
            meaning = meaning.replace(row=())  # the parameter picks the radio button, so its taught row must not
        step = Step.model_construct(
            action=action,
            target=meaning,
            effect=judged.effect,
            request=self._request(judged.request, self._occurrences.marker(index + 1)),
            dialogs=self._dialogs(recorded, marker),
            credentials=self._credentials(recorded),
            download=self._naming.outputs[recorded] if recorded.downloads else None,
            file_type=type_of(recorded.file_name),
            tab=recorded.tab,
            opens_tab=recorded.opens_tab,
            optional=recorded.optional or _answers_banner(recorded, judged),
            by_person=recorded.by_person,
            refused=recorded in self._refused,
        )
        for name in names_in((action, step.dialogs, step.credentials)):
            self._slots.setdefault(name, set()).add(page.slot)
        self._note_recipients(recorded)
        after, options = self._demonstration.after(recorded), recorded.element.options if recorded.element else ()
        own_writes = [one.exchange for one in judged.writes if not one.optional]
        variant = Variant(
            page=page,
            target=target,
            tree=prune(after if recorded.url else snapshot, recorded.element, marker),
            option=self._option(recorded, marker),
            onto=onto and onto[1],
            choices=tuple((marker.label(one.label), marker.label(one.value)) for one in options)[:MOST_CHOICES],
            items=marker.label(recorded.capture.items) if recorded.capture else "",
            column=marker.label(recorded.capture.column) if recorded.capture else "",
            headers=tuple(
                map(marker.label, recorded.headers or (recorded.capture.headers if recorded.capture else ()))
            ),
            records=recorded.records,
            calendar=recorded.calendar and recorded.calendar.replace(button=marker.label(recorded.calendar.button)),
            fetches=fetches_after(self._demonstration, recorded, own_writes, self._occurrences.marker(index + 1)),
            keystrokes=recorded.keystrokes,
            picks_suggestion=later_pages.picks_suggestion(self._demonstration, recorded),
            consumed=later_pages.is_consumed(self._demonstration, index, self._effects),
            settle=recorded.settle or later_pages.awaits_suggestions(self._demonstration, index),
            reveals=later_pages.reveals(self._demonstration, index),
        )
        contracts = self._contracts.learn(recorded, step, self._occurrences.marker(index + 1))
        return StepNode.model_construct(node="step", step=step, variants=(variant,), contracts=contracts)

    def _action(self, recorded: RecordedAction, page: Page, marker: Marker, onto: Meaning | None) -> actions.Action:
        """Returns the action with references in place of its values. An action with no case here is kept as it is."""
        action, templates = recorded.action, self._naming.templates[recorded]
        match action:
            case actions.Open():
                return action.replace(page=page)
            case actions.Fill():
                return action.replace(value=templates[0])
            case actions.Choose():
                return action.replace(options=templates[: len(action.options)])
            case actions.Tick():
                return action.replace(answer=templates[0])
            case actions.Upload():
                return action.replace(files=tuple(map(template.sole_name, templates[: len(recorded.files)])))
            case actions.Drag():
                return action.replace(onto=onto)
            case actions.Read():
                return action.replace(output=self._naming.outputs[recorded])
            case actions.Press():
                return action.replace(key=template.escape(action.key))
            case actions.Assert():
                return self._assertion(action, marker)
        return action

    def _assertion(self, check: actions.Assert, marker: Marker) -> actions.Assert:
        """Replaces taught values in an assertion with their parameters. Text that equals an output stays literal."""
        read = set(self._naming.outputs.values())
        marker = replace(
            marker,
            values={name: text for name, text in marker.values.items() if name not in read},
            addressed={name: text for name, text in marker.addressed.items() if name not in read},
        )

        def marked(source: str, mark: Any) -> str:
            return "".join(
                mark(literal) + (template.reference(name) if name else "") for literal, name in template.parts(source)
            )

        def text(one: Text | None) -> Text | None:
            return one and one.replace(text=marked(one.text, marker.label if one.regex else marker.content))

        expected = text(check.expected)
        if check.that == "url" and check.expected and not check.expected.regex:
            url = check.expected.text
            local = local_part(url) if self._site.slot_of(url) == "main" else url
            expected = Text(text=marked(local, marker.address))
        hops = tuple(
            hop.replace(selector=marked(hop.selector, marker.label)) if isinstance(hop, BySelector)
            else hop.replace(**{key: text(value) for key, value in vars(hop).items() if isinstance(value, Text)})
            for hop in check.locator
        )  # fmt: skip
        return check.replace(expected=expected, locator=hops)

    def _request(self, request: Exchange | None, marker: Marker) -> RequestShape | None:
        if request is None:
            return None
        message = request.message
        return RequestShape(
            method=message.method, slot=self._site.admit(request.url), path=marker.address(message.path)
        )

    def _note_recipients(self, recorded: RecordedAction) -> None:
        """Binds each secret to the origins that it was sent to: a log-in may post to another origin than its page's."""
        for value in self._naming.values.values():
            for exchange in recorded.exchanges if value.kind == "secret" else ():
                request = self._effects[recorded].request
                own = exchange is request or exchange.is_document or "authorization" in map(str.lower, exchange.headers)
                sent = (*exchange.message.values, *exchange.headers.values())
                long_enough = len(value.text) >= SHORT
                if own and any(value.text == text or (long_enough and value.text in text) for text in sent):
                    self._slots.setdefault(value.name, set()).add(self._site.admit(exchange.url))

    def _dialogs(self, recorded: RecordedAction, marker: Marker) -> tuple[Dialog, ...]:
        answered = [prompt for prompt in recorded.dialogs if prompt.text]
        texts = iter(self._naming.templates[recorded][-len(answered) :] if answered else ())
        exact = {place for place, message in enumerate(recorded.asserted) if message is not None}
        return tuple(
            Dialog(
                kind=cast(Any, one.kind),
                message=marker.content(one.message if place in exact else one.message[:300]),
                exact=place in exact,
                accept=one.accepted,
                text=next(texts) if one.text else None,
            )
            for place, one in enumerate(recorded.dialogs[:10])
        )

    def _credentials(self, recorded: RecordedAction) -> Credentials | None:
        entered = self._naming.templates[recorded]
        return Credentials(username=entered[0], password=entered[1]) if recorded.log_in else None

    def _option(self, recorded: RecordedAction, marker: Marker) -> Target | None:
        if recorded.option is None:
            return None
        names = template.names(self._naming.templates[recorded][0])
        picks = {name: self._naming.values[name].text for name in names}
        return target_of(recorded.option, Meaning(role=recorded.option.element.role), marker, picks)


def _answers_banner(recorded: RecordedAction, judged: JudgedEffect) -> bool:
    """Whether the click dismisses a cookie banner. Such a step is optional, since the banner does not always appear."""
    element = recorded.element
    if element is None or not element.layer or recorded.action.do != "click" or judged.effect == "commit":
        return False
    return any("cookie" in note.text.lower() for note in recorded.snapshot.notes if note.layer == element.layer)


def entered_in(draft: Draft, named: Mapping[str, str]) -> list[Value]:
    texts = draft.values
    values = [
        Value(one.name, texts.get(one.name, ""), one.kind, one.name in named, -1) for one in draft.version.parameters
    ]
    # An output's value belongs to one run, so only its name is reserved.
    return [*values, *(Value(name, "", "output", entered=-1) for name in draft.version.outputs)]


@dataclass(frozen=True)
class Earlier:
    """What came before a demonstration that is only a part of a task."""

    values: Sequence[Value] = ()
    origins: Mapping[str, str] = field(default_factory=dict)
    trail: Trail = field(default_factory=Trail)
    has_named_fields: bool = False  # other steps enter the named values, so a field that holds one needs no step


def build(
    demonstration: Demonstration,
    named: Mapping[str, str],
    secrets: Collection[str] = (),
    earlier: Earlier | None = None,
) -> Draft:
    earlier = earlier or Earlier()
    fold(demonstration)
    end_at_held_commit(demonstration)
    join_groups(demonstration, named)
    add_blanks(demonstration, {} if earlier.has_named_fields else named)
    if (count := len(demonstration.actions)) > limits.STEPS:
        raise BadInput(f"The task has {count} steps; the limit is {limits.STEPS}. Teach it as several tasks.")
    naming = Naming(demonstration.actions, named, secrets, earlier.values)
    return Builder(demonstration, naming, Site(dict(earlier.origins)), earlier.trail).build()


def as_reads(version: Version, guessed: Collection[int]) -> Version:
    """Takes back the guess that the steps with these indexes are commits."""
    body = list(version.body)
    for index in guessed:
        contracts = tuple(one.replace(writes=(), prose=(), numbered=0) for one in body[index].contracts)
        body[index] = body[index].replace(
            step=body[index].step.replace(effect="read", request=None), contracts=contracts
        )
    return version.replace(body=tuple(body))


def joined(first: Draft, second: Draft) -> Draft:
    """A step that was taken for the commit only because it came last is none, if the second draft has one."""
    disproved = first.guessed if structure.commits(second.version) else frozenset()
    version = compose.joined(as_reads(first.version, disproved), second.version)
    guessed = (first.guessed - disproved) | {len(first.version.body) + index for index in second.guessed}
    return replace(Draft.of(version, first.values | second.values), guessed=guessed)
