"""What leaves of a repair: its structure, and the texts of an allow-list."""

from collections.abc import Iterable

from trodden_anonymizer.gate.allow_list import AllowList, words_in
from trodden_anonymizer.gate.pages import Pages
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.library.links import Names
from trodden_taskgraph.text import template


def shared_repair(variant: Variant, allowed: AllowList, names: Names) -> Variant:
    return map_text(Pages(allowed, reviewed=False).variant(crowd.as_hint(variant)), names.to_shared)


def withheld(variant: Variant, allowed: AllowList) -> list[str]:
    """Returns the texts that would tell others where to look, and may not leave: its labels, or its new address."""
    hint = crowd.as_hint(variant)
    targets = filter(None, (*(move.target for move in hint.moves), hint.target))
    needed = [text for one in targets for text in (one.element.name, one.element.label)]
    return [one for one in dict.fromkeys(needed if hint.target else [hint.page.url]) if not allowed.allows(one)]


def without_typed(texts: Iterable[str], allowed: AllowList, typed: Iterable[str]) -> list[str]:
    """Leaves out the texts that would add a word of anything that the user has typed."""
    private = {word for value in typed for word in words_in(value)} - allowed.words
    return [one for one in texts if all(private.isdisjoint(words_in(literal)) for literal, _ in template.parts(one))]
