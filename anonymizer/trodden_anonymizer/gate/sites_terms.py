"""Words that the detectors would take for personal, and whose place in a form shows them to be the site's."""

import re
from collections.abc import Iterator

from trodden_anonymizer.detectors.names import ALSO_A_WORD, UNKNOWN_WORD
from trodden_anonymizer.gate.known import Known
from trodden_anonymizer.scrubber import Scrubber
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.match.query import CHOSEN, TYPED
from trodden_taskgraph.page.prune import names_the_user
from trodden_taskgraph.text.words import code_words, words


def _in_codes(known: Known, node: StepNode, field: Element) -> set[str]:
    """The letters of a code that its own field is named after: 'rx', if RX-7731905 went into `name=rx`."""
    marks = (field.title, *(field.attributes.get(key, "") for key in ("name", "id")))
    named = {word for text in marks for word in words(code_words(text))}
    values = (known.values.get(name, "") for name in names_in(node.step.action))
    codes = (value.casefold() for value in values if any(map(str.isdigit, value)))
    return named.intersection(word for code in codes for word in re.findall(r"[^\W\d_]+", code))


def _unknown_words(text: str, scrubber: Scrubber, whole: bool) -> Iterator[str]:
    for one in scrubber.find(text, "label" if whole else "code"):
        said = words(code_words(text[one.start : one.end]))
        is_all = said == words(code_words(text))
        if (
            one.kind == "PERSON"
            and (is_all or not whole)
            and (one.reason == UNKNOWN_WORD or (is_all and len(said) == 1))
        ):
            yield from said


def _plain_words(label: str, scrubber: Scrubber) -> Iterator[str]:
    """A word that may be a name is none if the label writes it as a word: 'Book lane', 'Nightly backups'."""
    for one in scrubber.find(label, "label"):
        word, rest = label[one.start : one.end], label[one.end :].strip()
        if one.reason == ALSO_A_WORD and word.isalpha() and (word.islower() or (one.start == 0 and rest[:1].islower())):
            yield word.casefold()


def sites_terms(known: Known, version: Version) -> set[str]:
    """A word that no dictionary has passes for a name, and so does much of any language but the largest.

    That guess is wrong for the whole label of a form's field or button, and for the name of a request's field.
    """
    found, scrubber = set[str](), Scrubber([*known.values.values()])
    for node in version.body:
        if element := node.taught.target and node.taught.target.element:
            if element.role in TYPED:
                found |= _in_codes(known, node, element)
            is_control = element.role in TYPED | CHOSEN or (element.role == "button" and node.step.effect != "read")
            is_data = element.content or element.columns or names_the_user(element)
            if not is_data and not element.title.islower():
                found.update(_plain_words(element.title, scrubber))
            if is_control and not is_data:
                found.update(_unknown_words(element.title, scrubber, whole=True))
        for write in (write for one in node.contracts[:1] for write in one.writes):
            names = (one.path.removeprefix("?") for one in write.fields)
            # A key inside brackets may be a record's name, as in `share[zofia]`.
            found.update(
                word for name in names for word in _unknown_words(name.partition("[")[0], scrubber, whole=False)
            )
    return found
