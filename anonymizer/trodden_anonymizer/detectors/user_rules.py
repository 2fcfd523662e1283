"""The user's privacy rules: words and phrases that are always, or never, removed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from trodden_anonymizer.tokens import tokens

_BETWEEN_WORDS = r"[\s_.+-]*"


class UserRules:
    """Finds phrases as whole words, in any case, also where code joins their words with dashes or camelCase."""

    def __init__(self, phrases: Iterable[str]) -> None:
        forms = {unicodedata.normalize(form, phrase.strip()) for phrase in phrases for form in ("NFC", "NFD")} - {""}
        self._patterns = [re.compile(_BETWEEN_WORDS.join(map(re.escape, form.split())), re.I) for form in forms]

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        found = [match.span() for pattern in self._patterns for match in pattern.finditer(text)]
        if found:
            # Scripts without case often have no spaces either, so a phrase may stand anywhere in their words.
            cased = (word for word in tokens(text) if unicodedata.category(word.text[0]) != "Lo")
            inside = {place for word in cased for place in range(word.start + 1, word.end)}
            yield from (span for span in found if inside.isdisjoint(span))
