"""The texts that may leave. Whatever is not on the list becomes a gap, whether or not it looks personal."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from urllib.parse import unquote_plus

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.language import has_opposite
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.sharing.page_texts import texts_of
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import MONEY

TEXT, NUMBER, AMOUNT = "<TEXT>", "<NUMBER>", "<AMOUNT>"
LONGEST_PHRASE = 4  # words; the lexicon has none that is longer
_GAP_RUN = re.compile(r"<TEXT>(?:[\W_]*<TEXT>)+")
ADDRESS_PART = re.compile(r"[^/?&=#;]+")
_SCHEME = re.compile(r"(?:[A-Z]+ )?(?:(?:https?|wss?|javascript|mailto|tel):)?")

Span = tuple[int, int]


def _is_in_word(character: str) -> bool:
    """Letters, marks and digits are, and so are symbols outside ASCII: an emoji can tell as much as a word."""
    category = unicodedata.category(character)[0]
    return category in "LMN" or (category == "S" and not character.isascii())


def _word_spans(text: str) -> Iterator[Span]:
    position = 0
    for is_word, characters in groupby(text, _is_in_word):
        end = position + len(list(characters))
        if is_word:
            yield position, end
        position = end


@lru_cache(maxsize=65536)
def words_in(text: str) -> frozenset[str]:
    """Returns a plain text's words in lower case. Those of an identifier such as `billingAddress` are split."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", gaps.GAP.sub(" ", text)))
    return frozenset(spaced[start:end].casefold() for start, end in _word_spans(spaced))


def vocabulary(sources: Iterable[str]) -> frozenset[str]:
    """Returns the words of some templates, without their parameters and gaps."""
    return frozenset(word for one in sources for literal, _ in template.parts(one) for word in words_in(literal))


def published_words(shared: Version) -> frozenset[str]:
    return vocabulary(texts_of(shared))


def _deciding_spans(text: str) -> list[Span]:
    """Finds the shortest phrases that decide what a control does or costs, such as 'delete', 'not' or 'per month'."""
    spans, found = list(_word_spans(text)), set[int]()
    for size in range(1, LONGEST_PHRASE + 1):
        for first in range(len(spans) - size + 1):
            phrase, covered = text[spans[first][0] : spans[first + size - 1][1]], range(first, first + size)
            if found.isdisjoint(covered) and (gaps.affects_meaning(phrase) or has_opposite(phrase)):
                found.update(covered)
    return [spans[index] for index in sorted(found)]


def _gap(text: str) -> str:
    return AMOUNT if MONEY.search(text) else TEXT


def _keeping(text: str, kept: Iterable[Span]) -> str:
    """Replaces all but the kept spans of a text with gaps, and drops the punctuation that a gap makes pointless."""
    spans, pieces, position = sorted(kept), [], 0
    for start, end in (*spans, (len(text), len(text))):
        between = text[position:start]
        if any(map(_is_in_word, between)):
            between = " " * between[0].isspace() + TEXT + " " * between[-1].isspace()
        pieces += [between, text[max(start, position) : end]]
        position = max(position, end)
    return _GAP_RUN.sub(TEXT, "".join(pieces))


@dataclass(frozen=True)
class AllowList:
    """All of its methods take a template and return one."""

    words: frozenset[str] = frozenset()  # those of the published task
    # Whole texts that the user has seen, or that the site shows to anyone, each with the form in which it leaves.
    texts: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)  # the text that each new parameter stands for

    def allows(self, source: str) -> bool:
        return source in self.texts or vocabulary([self._marked(source)]) <= self.words

    def _marked(self, source: str) -> str:
        for name, value in sorted(self.parameters.items(), key=lambda entry: -len(entry[1])):
            source = template.mark(source, value_pattern(value), name)
        return source

    def _parts(self, source: str) -> Iterator[tuple[str, str]]:
        """Yields each literal text, and the reference that follows it."""
        for literal, name in template.parts(self._marked(source)):
            yield literal, template.reference(name) if name else ""

    def text(self, source: str) -> str:
        """Keeps a text whole or not at all, since a few allowed words of a private line could still give it away."""
        if self.allows(source):
            return self.texts.get(source, self._marked(source))
        return "".join(
            (" " * one[0].isspace() + _gap(one) + " " * one[-1].isspace() if words_in(one) else template.escape(one))
            + reference
            for one, reference in self._parts(source)
        )

    def gist(self, source: str) -> str:
        """Like `text`, but keeps the words by which a runner notices a new charge or another action."""
        if self.allows(source):
            return self.text(source)
        pieces = []
        for literal, reference in self._parts(source):
            # Only nothing at all is a price that says nothing about its payer.
            literal = MONEY.sub(lambda found: AMOUNT if re.search("[1-9]", found[0]) else found[0], literal)
            amounts = [one.span() for pattern in (MONEY, re.compile(AMOUNT)) for one in pattern.finditer(literal)]
            worded = gaps.GAP.sub(lambda gap: " " * len(gap[0]), literal)
            pieces += [template.escape(_keeping(literal, [*amounts, *_deciding_spans(worded)])), reference]
        return "".join(pieces)

    def address(self, source: str) -> str:
        """Keeps the allowed parts of a URL. A form's `sends` has its method in front."""
        if source in self.texts:
            return self.texts[source]

        def part(found: re.Match[str]) -> str:
            if words_in(text := unquote_plus(found[0])) <= self.words:
                return found[0]
            named = (template.reference(name) for name, value in self.parameters.items() if value == text)
            return next(named, NUMBER if any(map(str.isdigit, text)) else TEXT)

        start = _SCHEME.match(source).end()  # type: ignore[union-attr]
        return source[:start] + "".join(
            ADDRESS_PART.sub(part, template.escape(literal)) + reference
            for literal, reference in self._parts(source[start:])
        )
