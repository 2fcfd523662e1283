"""Which parts of a repair are shared with other users, and when two repairs count as the same."""

import hashlib
import json

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Open
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Move, Variant
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.language import mentions
from trodden_taskgraph.text.words import steady


def _dismisses(move: Move) -> bool:
    if move.target is None:
        return True
    element = move.target.element
    closes = mentions(element.title, "dismiss") and not mentions(element.title, "holdings")
    return bool(closes) or bool(mentions(" ".join(element.section[:1]), "consent"))


def as_hint(variant: Variant) -> Variant:
    """Reduces a variant to a hint of where to look for the target.

    Everything that would vouch for the variant, or let a step be skipped, is dropped. So are the moves that closed a
    banner: not everyone is shown one, and each runner closes its own.
    """
    moves = tuple(move for move in variant.moves if not _dismisses(move))
    return Variant(page=variant.page, moves=moves, target=variant.target)


def _mark(element: Element) -> list[object]:
    unnamed = [element.attributes.get(key) for key in ("icon", "name")] if not element.title else []
    place = [element.path] if gaps.is_blank(element.title) else []  # two controls without words may well differ
    return [element.role, steady(element.title), bool(element.frame), *unnamed, *place]


def repair_key(variant: Variant) -> str:
    """Returns a hash that identifies a repair. It covers the moves, or a wrong route could block the right one."""
    hint = as_hint(variant)
    moves = [[move.do, *_mark(move.target.element)] for move in hint.moves if move.target]
    aim = _mark(hint.target.element) if hint.target else [hint.page.slot, hint.page.url]
    return hashlib.sha256(json.dumps([aim, moves]).encode()).hexdigest()[:32]


def _is_same_element(one: Element, other: Element) -> bool:
    if gaps.has_gaps((one.title, other.title)):
        return one.shape == other.shape
    return _mark(one) == _mark(other)


def is_same_way(offered: Variant, found: Variant) -> bool:
    """Whether a run has made just the offered moves to the offered target. Either may lack the other's words."""
    ours, theirs = (
        [one.element for one in (*(move.target for move in hint.moves), hint.target) if one]
        for hint in map(as_hint, (offered, found))
    )
    return len(ours) == len(theirs) and all(map(_is_same_element, ours, theirs))


def differs_from_taught(node: StepNode, variant: Variant) -> bool:
    """Whether the variant tells another runner anything that the taught one does not."""
    if not fits(node, variant):
        return False
    if variant.target and node.taught.target and variant.target.element.section != node.taught.target.element.section:
        return True
    return repair_key(variant) != repair_key(node.taught)


def own_repairs(version: Version) -> list[tuple[int, Variant]]:
    """Returns the stored repairs that a real run has proved and that others could use, each with its step's index."""
    return [
        (index, variant)
        for index, node in enumerate(version.body)
        for variant in node.variants[1:]
        if differs_from_taught(node, variant) and not variant.provisional
    ]


def has_words(variant: Variant) -> bool:
    """Whether a shared repair has the labels of all that it presses. Without them it is only a guess by position."""
    targets = filter(None, (variant.target, *(move.target for move in variant.moves)))
    return not any(gaps.is_blank(one.element.title) for one in targets)


def fits(node: StepNode, variant: Variant) -> bool:
    """Whether the variant could be a way to perform this step at all."""
    action = node.step.action
    if isinstance(action, Open):
        same_place = variant.page.slot == action.page.slot and variant.page.url.startswith("/")
        return same_place and names_in(variant.page) == names_in(action) and not variant.moves
    return node.step.target is not None and variant.target is not None
