"""Which of a user's values to look for in a task."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import unquote

from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.page.prune import names_the_user
from trodden_taskgraph.sharing.page_texts import texts_of
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words, plain, words

SHORTEST = 3  # '2' or 'no' is in every page, and says nothing about anyone
MOST_RECENT = 2_000  # values that are sought in every encoding; older ones are sought only as written
MOST_WORDS = 12  # a page shows only the start of a long text
FUNCTION_WORDS = frozenset(
    {"this", "that", "these", "those", "your", "what", "there"}
    | {"with", "from", "about", "after", "before", "when", "have", "will", "would"}
)


@dataclass(frozen=True)
class Known:
    """What this machine knows of its user. None of it may leave."""

    values: Mapping[str, str] = field(default_factory=dict)  # this task's, by parameter
    elsewhere: Iterable[str] = ()  # typed into other tasks, or into runs of this one; the latest first
    remove: Iterable[str] = ()
    keep: Iterable[str] = ()


def is_common(value: str) -> bool:
    from trodden_anonymizer.scrubber import is_ordinary  # slow to load

    return all(map(is_ordinary, words(value)))


def _was_there_first(version: Version, name: str, value: str) -> bool:
    """Whether the site showed the value before the user typed it, as with 'admin' in /admin/login."""
    pattern = value_pattern(value)
    for node in version.body:
        tree, target = node.taught.tree, node.taught.target
        titles = (one.title for one in (*tree.form, *([target.element] if target else ())) if not one.content)
        if any(map(pattern.search, (code_words(node.taught.page.url), tree.heading, *tree.others, *titles))):
            return True
        if name in names_needed(node):
            break
    return False


def _typed_elsewhere(known: Known, version: Version) -> Iterator[str]:
    """Yields the values of other runs and tasks that this one may show.

    One common word, or a phrase that any site has, counts only where it is the name of a record that a step picks.
    """
    texts = texts_of(version)
    present = {word for text in texts for word in (*words(text), *words(code_words(unquote(text))))}
    aims = ((node.step.target, node.taught.target) for node in version.body)
    records = {
        plain(name)
        for meaning, target in aims
        if meaning and target
        for name in (*meaning.row, *[meaning.name] * target.element.content)
    }
    for count, value in enumerate(known.elsewhere):
        said = words(value)
        if count < MOST_RECENT or present.issuperset(said):
            is_phrase = len(said) > 1 and not all(meaningful(said))
            if is_phrase or plain(value) in records or not is_common(value):
                yield value


def values_to_remove(known: Known, version: Version) -> list[str]:
    """Returns the values to remove, without common words that the site uses too: 'Save draft' keeps its 'draft'."""
    kinds = {one.name: one.kind for one in version.parameters}
    found = [value for value in _typed_elsewhere(known, version) if value not in known.values.values()]
    for name, value in known.values.items():
        if kinds.get(name) == "file":
            found += [value, PurePath(value).name]
        elif not is_common(value) or not (
            kinds.get(name) == "choice" or all(meaningful(words(value))) or _was_there_first(version, name, value)
        ):
            found.append(value)
    return [value for value in dict.fromkeys(found) if len(value.strip()) >= SHORTEST]


def _sites_words(version: Version, name: str) -> set[str]:
    """Returns the words that the site had shown by the time that the value was typed."""
    texts: list[str] = []
    for node in version.body:
        texts += texts_of(node.taught)
        if name in names_needed(node):
            break
    return {word for text in texts for word in words(code_words(text))}


def fragments(known: Known, version: Version) -> set[str]:
    """Returns the parts of typed texts that a page may show: a word in a class name or short title, or initials."""
    found: set[str] = set()
    for one in version.parameters:
        value = known.values.get(one.name, "")
        if one.kind not in ("text", "secret") or len(said := words(value)[:MOST_WORDS]) < 2:
            continue
        own = (word for word, lexical in zip(said, meaningful(said), strict=True) if not lexical and word.isalpha())
        distinctive = {word for word in own if len(word) > SHORTEST and word not in FUNCTION_WORDS}
        found |= distinctive - _sites_words(version, one.name)
        if len(parts := value.split()) <= 3 and all(part[0].isupper() for part in parts):
            initials = "".join(part[0] for part in parts)
            found |= {initials, ".".join(initials)}
    return found


def field_name(element: Element) -> str:
    return element.attributes.get("name") or element.title


def answered_fields(version: Version) -> set[str]:
    """Returns the fields that the user's values go into, each by its `name` attribute or else by its label."""
    nodes = (node for node in version.body if names_in(node.step.action))
    targets = (one.target for node in nodes for one in node.variants if one.target)
    return {field_name(one.element) for one in targets} - {""}


def account_names(version: Version) -> list[str]:
    variants = (variant for node in version.body for variant in node.variants)
    targets = (target for one in variants for target in (one.target, *(move.target for move in one.moves)))
    return [template.render(one.element.title, {}) for one in targets if one and names_the_user(one.element)]
