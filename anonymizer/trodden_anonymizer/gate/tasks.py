"""Derives, from a user's own version of a task, the one that is shared."""

from collections.abc import Iterator
from dataclasses import dataclass

from trodden_anonymizer.gate.contracts import Contracts
from trodden_anonymizer.gate.known import Known, account_names, answered_fields, fragments, is_common, values_to_remove
from trodden_anonymizer.gate.pages import Pages
from trodden_anonymizer.gate.parameters import find_parameters
from trodden_anonymizer.gate.texts import Texts
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.base import map_text, names_in
from trodden_taskgraph.format.blocks import Block, Each
from trodden_taskgraph.format.page import Target
from trodden_taskgraph.format.step import Dialog, RequestShape, Step, Variant
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.library.links import Names
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words

IMPERSONAL = ("effect", "download", "file_type", "tab", "opens_tab", "optional", "by_person", "refused")


@dataclass
class Anonymizer:
    """Anonymizes one task. `names` is how its parameters were mapped when it was shared."""

    version: Version
    known: Known
    names: Names

    def __post_init__(self) -> None:
        known, version = self.known, self.version
        rules = (known.remove, known.keep, self.names.lifted, fragments(known, version))
        self.values, user = values_to_remove(known, version), account_names(version)
        self.texts = Texts([*self.values, *user], *rules, answered_fields(version))
        self._options = Texts([*values_to_remove(known, version, chosen=False), *user], *rules)
        self._chosen = {known.values.get(one.name, "") for one in version.parameters if one.kind == "choice"}
        self._pages = Pages(self.texts, self._options, self._chosen - {"on", "off"})

    def is_a_plain_option(self, value: str) -> bool:
        """Whether the value is an impersonal choice such as '12 months', which stays in its list of options."""
        return value in self._chosen and not self._options.find(value)

    @classmethod
    def for_publishing(cls, version: Version, known: Known) -> "Anonymizer":
        plain = cls(version, known, Names())
        return cls(
            version, known, Names(dict(plain._new_names()), find_parameters(plain.texts, version, dict(known.values)))
        )

    def _new_names(self) -> Iterator[tuple[str, str]]:
        """Yields new names for those that took personal words from a field's label, such as `message_to_ada`."""
        labels = (node.step.target.name for node in self.version.body if node.step.target)
        removed = [label[one.start : one.end] for label in labels for one in self.texts.find(label)]
        personal = {
            word
            for text in (*removed, *self.known.remove, *(value for value in self.values if len(value) < 100))
            for part in text.split()
            for word in template.slug(part, "").split("_")
            if text in self.known.remove or not is_common(word)
        } | {word for text in removed for word in words(text) if word.isdigit()}
        names = [*(one.name for one in self.version.parameters), *self.version.outputs]
        taken = set(names)
        for name in names:
            if personal.intersection(name.split("_")):
                rest = " ".join(word for word in name.split("_") if word not in personal)
                taken.add(new := template.fresh_name(template.slug(rest), taken))
                yield name, new

    def _picked(self, index: int) -> bool:
        steps = (node.step for node in self.version.body[:index])
        return any(
            (step.target and step.target.row) or names_in((step.target, step.action.do == "open" and step.action))
            for step in steps
        )

    def _variant(self, index: int, variant: Variant) -> Variant:
        step = self.version.body[index].step
        onto = step.action.onto.row if isinstance(step.action, actions.Drag) else ()
        return self._pages.variant(variant, step.target.row if step.target else (), self._picked(index), onto)

    def repair(self, index: int, variant: Variant) -> Variant:
        return map_text(self._variant(index, crowd.as_hint(variant)), self.names.to_shared)

    def _meaning(self, meaning: Meaning, before: Target | None, after: Target | None) -> Meaning:
        assert before and after
        name = after.element.title if meaning.name == before.element.title else after.element.label
        row = tuple(map(self.texts.label, meaning.row))
        return Meaning(role=after.element.role, name=name, under=self.texts.label(meaning.under), row=row)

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
        return action.scrub(texts.label)

    def _dialog(self, dialog: Dialog) -> Dialog:
        message, text = self.texts.label(dialog.message), dialog.text and self.texts.label(dialog.text)
        return Dialog(kind=dialog.kind, accept=dialog.accept, exact=dialog.exact, message=message, text=text)

    def _node(self, index: int, node: StepNode) -> StepNode:
        step, variant = node.step, self._variant(index, node.taught)
        clean = Step(
            **{key: getattr(step, key) for key in IMPERSONAL},
            action=self._action(node, variant),
            target=step.target and self._meaning(step.target, node.taught.target, variant.target),
            request=step.request and self._request(step.request),
            dialogs=tuple(map(self._dialog, step.dialogs)),
            credentials=map_text(step.credentials, self.texts.label),
        )
        within, outcome = tuple(map(self._block, node.within)), node.outcome and self._outcome(node.outcome)
        contracts = tuple(map(Contracts(self.texts).contract, node.contracts[:1]))
        return StepNode(
            node="step", step=clean, variants=(variant,), contracts=contracts, within=within, outcome=outcome
        )

    def _block(self, block: Block) -> Block:
        label = self.texts.label
        if isinstance(block, Each):
            return block.replace(take={name: label(column) for name, column in block.take.items()})
        return block.replace(value=label(block.value), others=tuple(map(label, block.others)))

    def _outcome(self, outcome: Outcome) -> Outcome:
        texts = self.texts
        return Outcome(
            message=texts.label(outcome.message),
            heading=texts.label(outcome.heading),
            url=texts.address(outcome.url),
            frame=self._pages.frames(outcome.frame),
            exact=outcome.exact,
            harmless=tuple(map(texts.label, outcome.harmless)),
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
