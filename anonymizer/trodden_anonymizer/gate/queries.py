"""Takes the values out of a search, such as the street in 'order a bin for 7 Ash Way'. The hub needs only the job."""

import re
from collections.abc import Iterator

from trodden_anonymizer.gate.cleared import Cleared, _seal
from trodden_anonymizer.gate.known import Known, is_common
from trodden_taskgraph.api.tasks import Search
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.search.goal_words import of_goal
from trodden_taskgraph.text.words import words

# What follows a colon, an equals sign or a word such as 'called' is a value, in whatever words.
_INTRODUCED = re.compile(
    r"(?::\s|=|\b(?:named|called|titled|saying|with (?:the )?(?:subject|title|name|text|note|message|reason))\b).*",
    re.I | re.S,
)
_WITH_DIGIT = re.compile(r"\S*(?:\d|@|://)\S*")


def _values(text: str, known: Known) -> Iterator[tuple[int, int]]:
    from trodden_anonymizer.detectors.names import UNKNOWN_WORD
    from trodden_anonymizer.scrubber import Scrubber  # slow to load

    said = set(words(text))
    typed = (one for one in known.elsewhere if words(one) and said.issuperset(words(one)))
    for value in (*known.values.values(), *(one for one in typed if len(words(one)) > 1 or not is_common(one))):
        yield from (found.span() for found in value_pattern(value).finditer(text))
    yield from ((one.start, one.end) for one in of_goal(text) if one.quoted)
    yield from (found.span() for pattern in (_INTRODUCED, _WITH_DIGIT) for found in pattern.finditer(text))
    for one in Scrubber((), known.remove).find(text):
        # People search for products by their names, which no dictionary has: 'ihatemoney bill', 'Redmine ticket'.
        is_product = one.reason == UNKNOWN_WORD and " " not in text[one.start : one.end]
        if not (is_product and (one.start == 0 or text[one.start].islower())):
            yield one.start, one.end


def clear_search(text: str, known: Known) -> Cleared[Search]:
    """`known.values` are those that the query fills in for the user's own tasks."""
    if not text:
        return _seal(Search(text=""))
    hidden = {at for start, end in _values(text, known) for at in range(start, end)}
    hidden -= {at for one in known.keep for found in value_pattern(one).finditer(text) for at in range(*found.span())}
    left = "".join(" " if at in hidden else character for at, character in enumerate(text))
    return _seal(Search(text=" ".join(one for one in left.split() if words(one))))
