"""Derives, from a user's own version of a task, the one that is shared.

The steps' own texts pass the detectors, and their owner reads them. They are the allow-list for all the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from trodden_anonymizer.gate import targets
from trodden_anonymizer.gate.allow_list import AllowList, vocabulary
from trodden_anonymizer.gate.contracts import Contracts
from trodden_anonymizer.gate.known import (
    Known,
    account_names,
    answered_fields,
    fragments,
    is_common,
    values_to_remove,
)
from trodden_anonymizer.gate.pages import Pages
from trodden_anonymizer.gate.parameters import find_parameters
from trodden_anonymizer.gate.repairs import shared_repair
from trodden_anonymizer.gate.sites_terms import sites_terms
from trodden_anonymizer.gate.texts import Texts
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format import actions, gaps
from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.base import map_text, names_in
from trodden_taskgraph.format.blocks import Block, Each
from trodden_taskgraph.format.contract import Contract, Write
from trodden_taskgraph.format.page import Target
from trodden_taskgraph.format.step import Dialog, RequestShape, Step, Variant
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.sharing.page_texts import texts_of
from trodden_taskgraph.store.library.links import Names
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words

IMPERSONAL = ("effect", "download", "file_type", "tab", "opens_tab", "optional", "by_person", "refused")


def _row_keys(step: Step) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return step.target.row if step.target else (), step.action.onto.row if step.action.do == "drag" else ()


def _names_of(write: Write) -> tuple[str, ...]:
    redirect = write.reply.redirect if write.reply else ""
    return write.method, write.path, write.call, redirect, *(one.path for one in write.fields)


def _first_of_each(pairs: targets.Cleaned) -> dict[str, str]:
    return dict(reversed(list(pairs)))


@dataclass
class Anonymizer:
    """Anonymizes one task. `names` is how its parameters are mapped."""

    version: Version
    known: Known
    names: Names

    def __post_init__(self) -> None:
        known, version = self.known, self.version
        self.values, self.sites_terms = values_to_remove(known, version), sites_terms(known, version)
        self.texts = Texts(
            [*self.values, *account_names(version)],
            known.remove,
            known.keep,
            self.names.lifted,
            fragments(known, version),
            answered_fields(version),
            self.sites_terms,
        )

    @classmethod
    def for_publishing(cls, version: Version, known: Known) -> "Anonymizer":
        plain = cls(version, known, Names())
        return cls(
            version, known, Names(dict(plain._new_names()), find_parameters(plain.texts, version, dict(known.values)))
        )

    def _new_names(self) -> Iterator[tuple[str, str]]:
        """Yields new names for those that hold personal words, such as `message_to_ada`."""
        labels = (node.step.target.name for node in self.version.body if node.step.target)
        removed = [label[one.start : one.end] for label in labels for one in self.texts.find(label)]
        personal = {
            word
            for text in (*removed, *self.known.remove, *(value for value in self.values if len(value) < 100))
            for part in text.split()
            for word in template.slug(part, "").split("_")
            if text in self.known.remove or not (is_common(word) or word in self.sites_terms)
        } | {word for text in removed for word in words(text) if word.isdigit()}
        personal -= {word for phrase in self.known.keep for word in words(phrase)}
        names = [*(one.name for one in self.version.parameters), *self.version.outputs]
        taken = set(names)
        for name in names:
            if personal.intersection(name.split("_")):
                rest = " ".join(word for word in name.split("_") if word not in personal)
                taken.add(new := template.fresh_name(template.slug(rest), taken))
                yield name, new

    @cached_property
    def _contracts(self) -> list[tuple[Contract, ...]]:
        return [tuple(map(Contracts(self.texts).contract, node.contracts[:1])) for node in self.version.body]

    def _own_texts(self) -> targets.Cleaned:
        texts = self.texts
        for node in self.version.body:
            step = node.step
            yield from targets.own_texts(texts, node.taught, *_row_keys(step))
            for meaning in filter(None, (step.target, step.action.onto if step.action.do == "drag" else None)):
                yield meaning.under, texts.label(meaning.under)
            if isinstance(step.action, actions.Open):
                yield step.action.page.url, texts.address(step.action.page.url)
            elif isinstance(step.action, actions.Assert):
                yield from targets.of_locator(texts, step.action.locator)
        for outcome in filter(None, (self.version.outcome, *(node.outcome for node in self.version.body))):
            yield outcome.message, texts.label(outcome.message)
            if self._needs_heading(outcome):
                yield outcome.heading, texts.label(outcome.heading)

    def _needs_heading(self, outcome: Outcome) -> bool:
        """Whether the heading is the only sign of success: there is no message, and the address stays as it was."""
        before = self.version.body[self.version.outcome_index].taught.page.url.partition("?")[0]
        return not outcome.message and outcome.url in ("", before)

    @cached_property
    def allowed(self) -> AllowList:
        own = _first_of_each(self._own_texts())
        writes = (write for found in self._contracts for one in found for write in one.writes)
        sent = (text for write in writes for text in _names_of(write))
        allowed = AllowList(vocabulary([*own.values(), *sent, *self.known.keep]), own, self.names.lifted)
        # A typed text may happen to be made of allowed words, and the page may show it.
        others = (one for one in texts_of(self.version) if one not in own and allowed.allows(one))
        echoes = (one for one in others if self.texts.has_typed_value(one))
        return replace(allowed, texts=own | {one: self.texts.label(one) for one in echoes})

    @cached_property
    def _pages(self) -> Pages:
        return Pages(self.allowed, reviewed=True, answered=answered_fields(self.version))

    def repair(self, index: int, variant: Variant) -> Variant:
        """For one of the owner's repairs, whose own texts are read with the rest of the task."""
        hint, step = crowd.as_hint(variant), self.version.body[index].step
        own = _first_of_each(targets.own_texts(self.texts, hint, _row_keys(step)[0]))
        if not hint.target:
            own[hint.page.url] = self.texts.address(hint.page.url)
        return shared_repair(hint, replace(self.allowed, texts={**self.allowed.texts, **own}), self.names)

    def _picked(self, index: int) -> bool:
        steps = (node.step for node in self.version.body[:index])
        return any(
            (step.target and step.target.row) or names_in((step.target, step.action.do == "open" and step.action))
            for step in steps
        )

    def _meaning(self, meaning: Meaning, before: Target | None, after: Target | None) -> Meaning:
        assert before and after
        name = after.element.title if meaning.name == before.element.title else after.element.label
        text = self.allowed.text
        return Meaning(role=after.element.role, name=name, under=text(meaning.under), row=tuple(map(text, meaning.row)))

    def _request(self, shape: RequestShape) -> RequestShape:
        return RequestShape(
            method=shape.method,
            slot=shape.slot,
            path=self.texts.address(shape.path),
            fields=tuple(dict.fromkeys(map(self.texts.code, shape.fields))),
            carries=tuple(map(self.texts.label, shape.carries)),
        )

    def _action(self, node: StepNode, variant: Variant) -> actions.Action:
        action, texts = node.step.action, self.texts
        match action:
            case actions.Open(page=page):
                return action.replace(page=self._pages.page(page))
            case actions.Drag(onto=onto):
                return action.replace(onto=self._meaning(onto, node.taught.onto, variant.onto))
            case actions.Assert(expected=expected):
                change = texts.address if action.that == "url" else texts.label
                expected = expected and expected.replace(text=change(expected.text))
                return action.replace(locator=self._pages.locator(action.locator), expected=expected)
            case actions.Call(values=values):
                return action.replace(values=map_text(values, texts.label))
        return action.scrub(texts.label)

    def _dialog(self, dialog: Dialog) -> Dialog:
        message, text = self.texts.label(dialog.message), dialog.text and self.texts.label(dialog.text)
        return Dialog(kind=dialog.kind, accept=dialog.accept, exact=dialog.exact, message=message, text=text)

    def _node(self, index: int, node: StepNode) -> StepNode:
        step, variant = node.step, self._pages.variant(node.taught, self._picked(index))
        clean = Step(
            **{key: getattr(step, key) for key in IMPERSONAL},
            action=self._action(node, variant),
            target=step.target and self._meaning(step.target, node.taught.target, variant.target),
            request=step.request and self._request(step.request),
            dialogs=tuple(map(self._dialog, step.dialogs)),
            credentials=map_text(step.credentials, self.texts.label),
        )
        return StepNode(
            node="step",
            step=clean,
            variants=(variant,),
            contracts=self._contracts[index],
            within=tuple(map(self._block, node.within)),
            outcome=node.outcome and self._outcome(node.outcome),
        )

    def _block(self, block: Block) -> Block:
        label = self.texts.label
        if isinstance(block, Each):
            return block.replace(take={name: label(column) for name, column in block.take.items()})
        return block.replace(value=label(block.value), others=tuple(map(label, block.others)))

    def _outcome(self, outcome: Outcome) -> Outcome:
        allowed = self.allowed
        heading = allowed.text(outcome.heading)
        return Outcome(
            message=allowed.text(outcome.message),
            heading="" if gaps.is_blank(heading) else heading,  # any heading would fill that gap, and pass for the sign
            url=allowed.address(outcome.url),
            frame=self._pages.frames(outcome.frame),
            exact=outcome.exact,
            harmless=tuple(map(allowed.gist, outcome.harmless)),
        )

    def shared(self) -> Version:
        """Returns the version to share. It has no parent and no repair, so its id depends only on what is shared."""
        declared = {one.name for one in self.version.parameters}
        version = Version(
            site=self.version.site,
            viewport=self.version.viewport,
            parameters=(
                *(one.replace(fresh="") for one in self.version.parameters),  # a pattern may hold an address
                *(Parameter(name=one) for one in self.names.lifted if one not in declared),
            ),
            outcome=self._outcome(self.version.outcome),
            safe_writes=tuple(dict.fromkeys(map(self._request, self.version.safe_writes))),
            body=tuple(self._node(index, node) for index, node in enumerate(self.version.body)),
        )
        for old, new in self.names.renamed.items():
            version = edits.rename(version, old, new)
        return version
