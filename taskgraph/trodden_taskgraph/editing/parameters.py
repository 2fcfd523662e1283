"""Makes a parameter of what a step was taught on, and changes where a parameter's value comes from."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import unquote_plus

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.trail import parts_of
from trodden_taskgraph.editing import edits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Assert, Open, Read, Tick
from trodden_taskgraph.format.base import T, map_text
from trodden_taskgraph.format.contract import Write, WriteField
from trodden_taskgraph.format.links import is_pinned, link_address
from trodden_taskgraph.format.locator import Locator
from trodden_taskgraph.format.page import Element, Page, Target
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version, names_needed, outputs_of
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.match.rows import folded, value_pattern
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.text import template

SHORTEST = 3  # a shorter value is in other texts by chance


def pickable_texts(node: StepNode) -> list[str]:
    """The taught texts by which the step picks its row, link, option or page, likeliest first."""
    step, target = node.step, node.taught.target
    if isinstance(step.action, Open):
        parts = parts_of(step.action.page.url)[::-1]
        texts = [*filter(conventions.is_id, parts), *parts]
    elif step.target and target:
        element, is_field = target.element, target.element.role in FIELDS - TICKED
        is_named = not (isinstance(step.action, Read) or is_field)
        # The fields of a form look like a list too, but are no records.
        cells = element.nearby if element.listed and (step.target.row or not is_field) else ()
        ids = list(filter(conventions.is_id, parts_of(link_address(node))))[::-1]
        # A link that is the same in every row is told apart only by its address.
        texts = [*ids * is_pinned(node), *step.target.row, *[step.target.name] * is_named, *cells, *ids]
    else:
        texts = []
    return list(dict.fromkeys(template.render(one, {}) for one in texts if one.strip() and not template.names(one)))


def is_answer(node: StepNode) -> bool:
    """Whether a parameter would answer the step's question. In a row or a group of checkboxes, it picks the box."""
    step = node.step
    return isinstance(step.action, Tick) and not (step.target and step.target.row) and not edits.other_boxes(node)


def pick_by(version: Version, number: int, name: str, text: str = "") -> tuple[Version, str]:
    """Lets `name` pick what the step was taught on. It may be a new parameter, or a value that the task has.

    `text` is the part of the label, row or address that stands for it. Returns the version and that text.
    """
    edits.check_new_name(name)
    node = edits.node_at(version, number)
    if any(one.name == name and one.kind in ("secret", "file") for one in version.parameters):
        raise BadInput(f"'{name}' is a secret or a file, so it cannot pick anything. Choose another name.")
    if name in version.outputs:
        _check_is_text(version, name)
    if is_answer(node) and not text:
        return edits.ask_for(version, number, name)
    if not (texts := pickable_texts(node)):
        raise BadInput(f"Step {number} picks no row, link, option or page by a fixed text.")
    marks = _Marks(name, text.strip() or texts[0])
    if not any(marks.is_in(one) for one in texts):
        raise BadInput(f"Step {number} does not pick by '{marks.text}'. It has: {', '.join(texts[:10])}.")
    shown = (node.step.target, node.taught.target and node.taught.target.element.nearby)
    if link_address(node) and marks.exact(shown) == shown:
        node = _opened_by_address(node)
    later = [marks.picking(node), *(marks.following(_untouched(one, node)) for one in version.body[number:])]
    is_new = name not in (*(one.name for one in version.parameters), *version.outputs, *node.taken)
    return edits.checked(
        version.replace(
            body=(*version.body[: number - 1], *later),
            parameters=(*version.parameters, *[Parameter(name=name, required=True)] * is_new),
            outcome=marks.outcome(version.outcome) if version.outcome_index >= number - 1 else version.outcome,
        )
    ), marks.text


def _opened_by_address(node: StepNode) -> StepNode:
    """A link cannot be found by an id that the page does not show, but its page can be opened."""
    page = node.taught.page.replace(url=link_address(node))
    step = Step(action=Open(do="open", page=page), effect="read", tab=node.step.tab)
    return node.replace(step=step, variants=(Variant(page=page, fetches=node.taught.fetches),), contracts=())


def _untouched(later: StepNode, picking: StepNode) -> StepNode:
    """Another value leaves the taught checkbox alone, so its form must expect the state that it had at first."""
    if not (isinstance(picking.step.action, Tick) and picking.taught.target):
        return later
    box = picking.taught.target.element

    def restored(one: Element) -> Element:
        is_box = all(one.attributes.get(key) == box.attributes.get(key) for key in ("name", "value"))
        return one.replace(state=box.state) if is_box and (one.role, one.title) == (box.role, box.title) else one

    trees = (one.tree.replace(form=tuple(map(restored, one.tree.form))) for one in later.variants)
    return later.replace(
        variants=tuple(one.replace(tree=tree) for one, tree in zip(later.variants, trees, strict=True))
    )


@dataclass(frozen=True)
class _Marks:
    """Puts the reference where teaching would have, had the value been named beforehand."""

    name: str
    text: str

    def is_in(self, source: str) -> bool:
        return self.exact(source) != source

    def exact(self, source: T) -> T:
        return map_text(source, lambda one: template.mark(one, value_pattern(self.text), self.name))

    def content(self, source: T) -> T:
        return self.exact(source) if len(self.text) >= SHORTEST else source

    def address(self, source: str) -> str:
        marker = Marker(addressed={self.name: self.text})
        parts = template.parts(source)
        return "".join(marker.address(text) + (template.reference(name) if name else "") for text, name in parts)

    def page(self, page: Page) -> Page:
        return page.replace(url=self.address(page.url))

    def outcome(self, sign: Outcome) -> Outcome:
        message, heading = self.content(sign.message), self.content(sign.heading)
        return sign.replace(message=message, heading=heading, url=self.address(sign.url))

    def picking(self, node: StepNode) -> StepNode:
        step = node.step
        if isinstance(step.action, Open):
            step = step.replace(action=step.action.replace(page=self.page(step.action.page)))
        elif step.target and self.is_in(step.target.name) and not any(map(self.is_in, step.target.row)):
            step = step.replace(target=step.target.replace(name=self.exact(step.target.name), row=()))
        elif step.target:
            own = tuple(one for one in step.target.row if template.names(one))
            step = step.replace(target=step.target.replace(row=(*own, template.reference(self.name)), under=""))
        return self._node(node, step, picks=True)

    def following(self, node: StepNode) -> StepNode:
        """A later step that was taught on the same row or link follows the parameter too."""
        step = node.step
        if step.target and len(self.text) >= SHORTEST and node.taught.target:
            named = node.taught.target.element.role not in FIELDS - TICKED and self.is_in(step.target.name)
            if named or any(map(self.is_in, step.target.row)):
                return self.picking(node)
        if isinstance(action := step.action, Open):
            step = step.replace(action=action.replace(page=self.page(action.page)))
        elif isinstance(action, Assert) and action.that == "url" and action.expected:
            expected = action.expected.replace(text=self.address(action.expected.text))
            step = step.replace(action=action.replace(expected=expected))
        elif isinstance(action, Assert):
            locator = self._locator(action.locator) if len(self.text) >= SHORTEST else action.locator
            step = step.replace(action=action.replace(expected=self.content(action.expected), locator=locator))
        elif step.target:
            step = step.replace(target=step.target.replace(under=self.content(step.target.under)))
        return self._node(node, step, picks=False)

    def _node(self, node: StepNode, step: Step, picks: bool) -> StepNode:
        dialogs = tuple(one.replace(message=self.content(one.message)) for one in step.dialogs)
        request = step.request and step.request.replace(path=self.address(step.request.path))
        return node.replace(
            step=step.replace(dialogs=dialogs, request=request),
            variants=tuple(self._variant(one, node.step, picks) for one in node.variants),
            contracts=tuple(one.replace(writes=tuple(map(self._write, one.writes))) for one in node.contracts),
            outcome=node.outcome and self.outcome(node.outcome),
        )

    def _variant(self, variant: Variant, taught: Step, picks: bool) -> Variant:
        tree = variant.tree.replace(
            heading=self.content(variant.tree.heading),
            form=tuple(map(self._element, variant.tree.form)),
            look_alikes=tuple(map(self._element, variant.tree.look_alikes)),
            terms=tuple(one.replace(text=self.content(one.text)) for one in variant.tree.terms),
        )
        return variant.replace(
            page=self.page(variant.page),
            tree=tree,
            target=variant.target and self._target(variant.target, taught, picks),
            moves=tuple(move.replace(row=self.exact(move.row)) for move in variant.moves),
            fetches=tuple(one.replace(path=self.address(one.path)) for one in variant.fetches),
        )

    def _element(self, element: Element) -> Element:
        attributes = {key: self.address(one) if key == "href" else one for key, one in element.attributes.items()}
        return element.replace(
            attributes=attributes,
            section=self.content(element.section),
            nearby=self.content(element.nearby),
            sends=self.address(element.sends),
        )

    def _target(self, target: Target, taught: Step, picks: bool) -> Target:
        element = self._element(target.element)
        if not picks:
            return target.replace(element=element)
        attributes = {key: one if key == "href" else self.exact(one) for key, one in element.attributes.items()}
        name, label, nearby = self.exact((element.name, element.label, element.nearby))
        # A locator that cannot follow the parameter would take an exported script to the taught record.
        locators = [self._locator(self._by_this_cell(one, taught, target.element)) for one in target.locators]
        following = tuple(one for one in locators if template.reference(self.name) in repr(one))
        return Target(
            element=element.replace(name=name, label=label, nearby=nearby, attributes=attributes), locators=following
        )

    def _by_this_cell(self, locator: Locator, taught: Step, element: Element) -> Locator:
        """The row may have been known by another of its cells."""
        cell, keys = next(filter(self.is_in, element.nearby), ""), taught.target.row if taught.target else ()
        return map_text(locator, lambda one: cell if cell and one in keys and not template.names(one) else one)

    def _locator(self, locator: Locator) -> Locator:
        return tuple(hop if hop.by == "selector" else self.exact(hop).replace(by=hop.by) for hop in locator)

    def _write(self, write: Write) -> Write:
        identified = any(one.source in ("address", "row") for one in write.fields)
        fields = tuple(self._field(one, identified) for one in write.fields)
        reply = write.reply and write.reply.replace(redirect=self.address(write.reply.redirect))
        return write.replace(path=self.address(write.path), fields=fields, reply=reply)

    def _field(self, field: WriteField, identified: bool) -> WriteField:
        if field.source not in ("constant", "picked"):
            return field
        if folded(unquote_plus(field.value)) == folded(self.text):
            return field.replace(source="address", value=template.reference(self.name))
        # If nothing else names the record, its id was taken for a constant.
        names_record = conventions.names_id(field.path) and conventions.is_id(field.value) and not identified
        return field.replace(source="picked") if names_record else field


def text_outputs(version: Version) -> list[str]:
    """The outputs that a later step can use as a value."""
    actions = (node.step.action for node in version.body)
    whole = (one for one in actions if not isinstance(one, Read) or one.shape in ("value", "count"))
    return [name for action in whole for name in action.output_names()]


def _check_is_text(version: Version, output: str) -> None:
    if output not in (usable := text_outputs(version)):
        raise BadInput(
            f"No step reads one text into '{output}'. Those that are read so: {', '.join(usable) or 'none'}."
        )


def use_output(version: Version, name: str, output: str) -> Version:
    """Replaces a parameter by what an earlier step reads."""
    edits.check_parameter(version, name)
    _check_is_text(version, output)
    if any(one.name == name and one.kind in ("secret", "file") for one in version.parameters):
        raise BadInput(f"'{name}' is a secret or a file, so it cannot be read from a page.")
    reader = next(number for number, node in enumerate(version.body, 1) if output in outputs_of(node.step))
    if user := next((n for n, node in enumerate(version.body[:reader], 1) if name in names_needed(node)), None):
        raise BadInput(f"Step {user} needs '{name}', and '{output}' is read only at step {reader}. Read it earlier.")
    version = map_text(version, lambda text: template.rename(text, name, output))
    return edits.checked(version.replace(parameters=tuple(one for one in version.parameters if one.name != name)))


def set_required(version: Version, name: str, required: bool) -> Version:
    edits.check_parameter(version, name)
    if required and any(one.name == name and (one.kind == "secret" or one.fresh) for one in version.parameters):
        raise BadInput(f"'{name}' is a secret or is made afresh, so it need not be given to each run.")
    parameters = tuple(one.replace(required=required) if one.name == name else one for one in version.parameters)
    return version.replace(parameters=parameters)


def set_uses_taught(version: Version, names: Collection[str], uses: bool) -> Version:
    """Says whether the values that these parameters were taught with are their defaults."""
    parameters = (one.replace(uses_taught=uses) if one.name in names else one for one in version.parameters)
    return version.replace(parameters=tuple(parameters))
