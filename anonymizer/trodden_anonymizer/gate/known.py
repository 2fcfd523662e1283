"""Which of a user's values to look for in a task."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from trodden_taskgraph.edits import needs
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match.rows import whole
from trodden_taskgraph.match.words import code_words, meaningful, words

SHORTEST = 3  # '2' or 'no' is in every page, and says nothing about anyone


@dataclass(frozen=True)
class Known:
    """What this machine knows of its user. None of it may leave."""

    values: Mapping[str, str] = field(default_factory=dict)  # this task's, by parameter
    elsewhere: Iterable[str] = ()  # typed into other tasks, or into earlier runs of this one
    remove: Iterable[str] = ()
    keep: Iterable[str] = ()


def is_common(value: str) -> bool:
    from trodden_anonymizer.scrubber import is_ordinary  # slow to load

    return all(map(is_ordinary, words(value)))


def _was_there_first(version: Version, name: str, value: str) -> bool:
    """The site showed the word before the user typed it, as 'admin' in /admin/login."""
    pattern = whole(value)
    for node in version.body:
        tree, target = node.taught.tree, node.taught.target
        titles = (one.title for one in (*tree.form, *([target.element] if target else ())) if not one.content)
        if any(map(pattern.search, (code_words(node.taught.page.url), tree.heading, *tree.others, *titles))):
            return True
        if name in needs(node):
            break
    return False


def telling_values(known: Known, version: Version, chosen: bool = True) -> list[str]:
    """Common words are left out where they are the site's as much as the user's: 'Save draft' must keep its 'draft'."""
    kinds = {one.name: one.kind for one in version.parameters}
    own = {name: value for name, value in known.values.items() if chosen or kinds.get(name) != "choice"}
    found = [value for value in known.elsewhere if not is_common(value) and value not in known.values.values()]
    for name, value in own.items():
        if kinds.get(name) == "file":
            found += [value, PurePath(value).name]
        elif not is_common(value) or not (
            kinds.get(name) == "choice" or all(meaningful(words(value))) or _was_there_first(version, name, value)
        ):
            found.append(value)
    return [value for value in dict.fromkeys(found) if len(value.strip()) >= SHORTEST]
