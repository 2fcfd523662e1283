"""Turns personal data that a task needs, such as the row it clicks or the account in its URL, into parameters.

An anonymized gap there would let the task act on anyone's record.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from trodden_anonymizer.findings import Finding
from trodden_anonymizer.gate.contracts import is_an_id
from trodden_anonymizer.gate.known import SHORTEST
from trodden_anonymizer.gate.targets import names_an_action
from trodden_anonymizer.gate.texts import FRAGMENT, Texts
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.locator import BySelector, Locator, Text
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import steady, words

NAMES = {"TEXT": "value", "PERSON": "name", "EMAIL_ADDRESS": "email", "PHONE_NUMBER": "phone"}

Need = tuple[str, str]  # a text, and a name for it


def _literals(source: str) -> list[str]:
    return [literal for literal, _ in template.parts(source) if literal.strip()]


def _found(texts: Texts, source: str) -> Iterator[tuple[str, Finding]]:
    return ((text[one.start : one.end], one) for text in _literals(source) for one in texts.find(text))


def _spans(texts: Texts, source: str) -> Iterator[Need]:
    return ((text, NAMES.get(one.kind, one.kind.lower())) for text, one in _found(texts, source))


def _identifying(texts: Texts, source: str, dates: bool) -> list[Need]:
    """Returns the findings that identify a record. An amount or a count changes from day to day, and does not."""
    return [
        (text, kind)
        for text, kind in _spans(texts, source)
        if not any(one.reason == FRAGMENT for one in texts.find(text))
        and kind != "amount"
        and (dates if kind == "date" else kind != "number" or any(map(str.isdigit, steady(source))))
    ]


def _names_a_record(link: Element) -> bool:
    """Whether a link to an id is labelled with its record's name, however ordinary, rather than with an action."""
    href, first = link.attributes.get("href", ""), "".join(words(link.title)[:1])
    is_action = names_an_action(link) or first in re.split(r"[/?=&]", href.lower())
    return re.search(r"[/=]\d+(?:$|[/&?])", href) is not None and not is_action and not first.isdigit()


def _of_target(texts: Texts, meaning: Meaning, element: Element, commit: bool) -> Iterator[Need]:
    for key in meaning.row:
        if not template.names(key) and any(_found(texts, key)):
            columns = dict(zip(element.nearby, element.columns, strict=False))
            yield template.render(key, {}), texts.label(columns.get(key, "")) or "row"
    yield from _identifying(texts, meaning.under, dates=False) if meaning.name else ()
    record = (element.content or element.listed) and element.region not in SIDE_REGIONS
    needs = _identifying(texts, meaning.name, dates=element.content)
    by_id = not meaning.row and _names_a_record(element)
    if (needs or by_id) and record and element.content and meaning.name and not template.names(meaning.name):
        yield template.render(meaning.name, {}), "item"
    else:
        # 'Signed in as Ada' may match whoever is signed in, but 'Pay Ada' must not match just anyone.
        yield from (
            need for need in needs if commit or record or (need[1] == "number" and element.region not in SIDE_REGIONS)
        )


def _of_address(texts: Texts, source: str) -> Iterator[Need]:
    for literal in _literals(source):
        for one in texts.address_parts(literal):
            before = re.findall(r"[A-Za-z_]+", texts.address(template.escape(literal[: one.start])).rpartition(">")[2])
            part = literal[one.start : one.end]
            value = unquote(part.replace("+", " ") if "?" in literal[: one.start] else part)
            yield value, before[-1] if before else "address"


def _of_locator(texts: Texts, locator: Locator) -> Iterator[Need]:
    for hop in locator:
        if isinstance(hop, BySelector):
            for text in _literals(hop.selector):
                yield from ((text[one.start : one.end], "value") for one in texts.selector_parts(text))
        yield from _of_parts(texts, hop)


def _of_parts(texts: Texts, holder: Frozen) -> Iterator[Need]:
    for value in vars(holder).values():
        if isinstance(value, Text):
            yield from _spans(texts, value.text)
        elif isinstance(value, tuple):
            yield from _of_locator(texts, value)


def _of_constants(texts: Texts, node: StepNode) -> Iterator[Need]:
    """Finds a personal constant that the heading shows, as in 'Close ticket 4711'. It says which record is meant.

    An id in the request's address is that of the page which the earlier steps have led to, and they say which that is.
    """
    headings = (node.taught.tree.heading, *(node.taught.target.element.section if node.taught.target else ()))
    shown = set(words(" ".join(headings)))
    for field in (field for one in node.contracts[:1] for write in one.writes for field in write.fields):
        is_shown = (
            field.source == "constant"
            and not field.path.startswith("/")
            and words(field.value)
            and shown.issuperset(words(field.value))
        )
        if is_shown and not template.names(field.value) and (is_an_id(field) or texts.find(field.value, "code")):
            yield template.render(field.value, {}), texts.code(field.path)


def _of_node(texts: Texts, node: StepNode) -> Iterator[Need]:
    step, taught = node.step, node.taught
    if step.target and taught.target:
        yield from _of_target(texts, step.target, taught.target.element, step.effect == "commit")
    if step.effect == "commit":
        yield from _of_constants(texts, node)
    typed = [(dialog.text, "answer") for dialog in step.dialogs if dialog.text]
    match step.action:
        case actions.Open(page=page):
            yield from _of_address(texts, page.url)
        case actions.Drag(onto=onto) if taught.onto:
            yield from _of_target(texts, onto, taught.onto.element, commit=True)
        case actions.Assert(that="url", expected=Text(text=address)):
            yield from _of_address(texts, address)
        case actions.Assert():
            yield from _of_parts(texts, step.action)
        case actions.Fill(value=value):
            typed.append((value, texts.label(step.target.name) if step.target else ""))
        case actions.Call(values=values):
            typed += [(value, name) for name, value in values.items()]
        case actions.Choose(options=options):
            yield from (need for option in options for need in _spans(texts, option))
    for source, name in typed:
        if template.names(source) or len(source.strip()) < SHORTEST:
            yield from _spans(texts, source)
        else:  # it is as much the user's own as a default, however ordinary its words
            yield template.render(source, {}), name


def find_parameters(texts: Texts, version: Version, defaults: dict[str, str]) -> dict[str, str]:
    """Maps new parameter names to the texts that they replace. A text that is a parameter's value takes its name."""
    needs = [need for node in version.body for need in _of_node(texts, node)]
    needs += _spans(texts, version.outcome.message) if version.outcome.exact else ()
    usable = {one.name for one in version.parameters if one.kind in ("text", "number", "choice")}
    names = {value: name for name, value in defaults.items() if name in usable}
    taken, parameters = {one.name for one in version.parameters} | set(version.outputs), {}
    for text, hint in needs:
        if text not in names:
            names[text] = template.fresh_name(template.slug(re.sub("<[A-Z_]+>", "", hint)), taken)
            taken.add(names[text])
        parameters[names[text]] = text
    return parameters
