"""Aligns the pruned page trees of a taught step and its repair, for a side-by-side diff."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from trodden_taskgraph.format.page import NOUNS, Element
from trodden_taskgraph.format.step import Variant

MOST_CONTROLS = 60


@dataclass(frozen=True)
class Line:
    depth: int
    kind: str
    text: str = ""
    is_target: bool = False


@dataclass(frozen=True)
class Pair:
    old: Line | None
    new: Line | None

    @property
    def changed(self) -> bool:
        return self.old != self.new


def _control(element: Element, depth: int, is_target: bool = False) -> Line:
    states = (element.state, "required" * element.required, "in a frame" * bool(element.frame))
    text = " · ".join(filter(None, (element.title, *states)))
    return Line(depth, NOUNS.get(element.role, element.role), text, is_target)


def _target(element: Element) -> list[Line]:
    facts = {
        "under": " › ".join(reversed(element.section)),
        "in the row": " | ".join(element.nearby) * (element.listed and element.nearby != (element.title,)),
        "leads to": element.attributes.get("href", ""),
        "named": element.attributes.get("name", ""),
        "sends": element.sends,
    }
    return [_control(element, 1, True), *(Line(2, kind, text) for kind, text in facts.items() if text)]


def lines_of(variant: Variant) -> list[Line]:
    tree, lines = variant.tree, [Line(0, "page", variant.page.url)]
    lines += [Line(1, "heading", tree.heading)] * bool(tree.heading)
    for move in variant.moves:
        lines.append(Line(1, f"first {move.do}", move.target.element.title if move.target else ""))
    lines += _target(variant.target.element) if variant.target else []
    lines += [Line(1, "then confirm", variant.confirm.element.title)] if variant.confirm else []
    for title, controls in (("its form", tree.form), ("look-alikes", tree.look_alikes)):
        lines += [Line(1, title)] * bool(controls) + [_control(one, 2) for one in controls[:MOST_CONTROLS]]
        lines += [Line(2, "and", f"{len(controls) - MOST_CONTROLS} more")] * (len(controls) > MOST_CONTROLS)
    return lines + [Line(1, "terms", term.text) for term in tree.terms]


def side_by_side(taught: Variant, repair: Variant) -> list[Pair]:
    """Pairs up the lines of two variants. The two targets are always paired, however much they differ."""
    old, new = lines_of(taught), lines_of(repair)
    ours, theirs = ([line.is_target or line for line in lines] for lines in (old, new))
    pairs = []
    for _, start, end, start2, end2 in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        pairs += [Pair(*pair) for pair in zip_longest(old[start:end], new[start2:end2])]
    return pairs
