"""Anonymizes a prompt for a language model.

Values are anonymized as the template writes them out, much as an HTML template escapes them: whatever is not marked as
a label or a URL is treated as personal data. Each removal leaves a placeholder, such as `{person_1}`, which the model
can reason about and answer with, and which is filled in again on this machine.
"""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_plus

import jinja2
from markupsafe import Markup

from trodden_anonymizer.findings import Finding, merged
from trodden_anonymizer.gate.cleared import Cleared, _seal
from trodden_anonymizer.gate.known import MOST_RECENT, SHORTEST, Known, is_common
from trodden_anonymizer.redactor import Redactor
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.page.marker import Marker, marked
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import stem, words

if TYPE_CHECKING:
    from trodden_anonymizer.gate.texts import Texts

LONGEST = 300  # characters of one text; the rest says nothing that a choice of step depends on
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
# A page must not be able to close a quotation, or to write a placeholder.
_NEUTRALIZED = str.maketrans({"{": "(", "}": ")", '"': "'", "\0": " "})

Finder = Callable[[str], Iterable[Finding]]


class Prompt(Frozen):
    system: str
    user: str
    picture: str = ""  # a PNG, in base 64
    anonymized: bool


def for_this_machine(system: str, user: str) -> Cleared[Prompt]:
    """Clears text that holds no secret without anonymizing it. The client refuses to send it to a remote model."""
    return _seal(Prompt(system=system, user=user, anonymized=False))


class _Anonymized(str):
    pass


@jinja2.pass_context
def _written(context: Any, value: object) -> Markup:
    """Anonymizes each value that a template writes. A macro's output is `Markup`, and was anonymized already."""
    return Markup(value if isinstance(value, _Anonymized | Markup | int) else context["anonymizer"].content(str(value)))


def _filter(name: str) -> Any:
    return jinja2.pass_context(lambda context, text: getattr(context["anonymizer"], name)(text))


@cache
def _compiled(source: str) -> jinja2.Template:
    templates = jinja2.Environment(
        autoescape=True, finalize=_written, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    filters = ("label", "data", "address", "said", "taught", "taught_data", "options", "named")
    templates.filters |= {name: _filter(name) for name in filters}
    return templates.from_string(source)


class PromptAnonymizer:
    """Anonymizes prompts. Without `known`, the model is on this machine, and only secrets are hidden from it."""

    def __init__(self, secrets: Redactor, known: Known | None) -> None:
        self._secrets, self._known = secrets, known
        self._values: dict[str, str] = {}  # the user's, which are looked for everywhere
        self._placeholders: dict[str, str] = {}  # each text that was found on a page, and its placeholder
        self._aliases: dict[str, str] = {}
        self._users_words: set[str] = set()
        self._detectors: Texts | None = None

    def learn(self, values: Mapping[str, str]) -> None:
        """Registers values, which from now on appear in prompts only as placeholders."""
        for name, value in values.items():
            if value.strip() and not self.knows(value):
                self._values[template.fresh_name(name, self._taken())], self._detectors = value, None

    def knows(self, value: str) -> bool:
        return value in self._values.values()

    def restore(self, text: str, found_too: bool = True) -> str:
        """Fills in the placeholders of a model's reply, except secrets and, without `found_too`, page data."""
        texts = {name: text for text, name in self._placeholders.items() if found_too} | self._values
        texts |= {alias: texts.get(name, template.reference(name)) for name, alias in self._aliases.items()}
        return re.sub(rf"\{{({template.NAME})\}}", lambda match: texts.get(match[1], match[0]), text)

    def clear(self, system: str, user: str, facts: Mapping[str, Any], picture: bytes | None = None) -> Cleared[Prompt]:
        """Renders a prompt. A picture cannot be anonymized, so pass one only if the user has asked for that."""
        said = [_compiled(source).render(facts, anonymizer=self).strip() for source in (system, user)]
        shown = base64.b64encode(picture or b"").decode()
        return _seal(Prompt(system=said[0], user=said[1], picture=shown, anonymized=self._known is not None))

    def label(self, text: str) -> str:
        """Anonymizes one of the site's labels, removing only what is personal."""
        return self._anonymize(text, lambda part: self._texts.find(part))

    def content(self, text: str) -> str:
        """Anonymizes rows and prose. Only words of the lexicon, and those of the user's request, are kept."""
        return self._anonymize(text, self._content_in)

    def options(self, labels: Sequence[str]) -> str:
        """Anonymizes a list. If any option is personal, all count as content, since a name could be missed."""
        personal = self._known and any(self._texts.find(self._secrets.scrub(label)) for label in labels)
        return _Anonymized(" | ".join(map(self.content if personal else self.label, labels)))

    def data(self, text: str) -> str:
        """Replaces a field's whole value with a placeholder."""
        return self._anonymize(text, lambda part: [Finding(0, len(part), "TEXT", "")])

    def address(self, url: str) -> str:
        path = unquote_plus(local_part(url)) if self._known else local_part(url)
        return self._anonymize(path, lambda part: self._texts.address_parts(part))

    def said(self, text: str) -> str:
        """Anonymizes the user's own words, which may refer to a value or a secret as {name}."""
        parts = [
            self._anonymize(literal, lambda part: self._texts.find(part, "prose"), whole=True)
            + (self._reference(name) if name else "")
            for literal, name in template.parts(text)
        ]
        clean = "".join(parts)
        self._users_words |= {stem(word) for word in words(re.sub(r"\{\w+\}", " ", clean))}
        return _Anonymized(clean)

    def taught(self, source: str) -> str:
        """Anonymizes a label of a stored task, whose references belong to that task and not to this one."""
        return self._stored(source, self.label)

    def taught_data(self, source: str) -> str:
        return self._stored(source, self.content)

    def _stored(self, source: str, clean: Callable[[str], str]) -> str:
        parts = template.parts(source)
        return _Anonymized("".join(clean(text) + (f"<{self.named(name)}>" if name else "") for text, name in parts))

    def named(self, name: str) -> str:
        """Returns a parameter's name, or an alias if the label that it was named after had a person in it."""
        personal = self._known and self._texts.find(name.replace("_", " "), "code")
        if personal or not re.fullmatch(r"[\w.-]+", name) or self._secrets.found_in(name) - {name}:
            name = self._aliases.setdefault(name, f"unnamed_{len(self._aliases) + 1}")
        return _Anonymized(name)

    def _reference(self, name: str) -> str:
        if not self._known and name in self._values:
            return self._values[name].translate(_NEUTRALIZED)
        return template.reference(self.named(name))

    def _taken(self) -> set[str]:
        return {*self._values, *self._placeholders.values()}

    @property
    def _texts(self) -> "Texts":
        from trodden_anonymizer.gate.texts import Texts  # slow to load, and of no use with a local model

        if self._detectors is None:
            known = self._known or Known()
            values = (*known.values.values(), *islice(known.elsewhere, MOST_RECENT), *self._values.values())
            distinctive = [value for value in values if len(value) >= SHORTEST and not is_common(value)]
            self._detectors = Texts(distinctive, known.remove, known.keep, {}, frozenset())
        return self._detectors

    def _content_in(self, text: str) -> Iterator[Finding]:
        found = self._texts.find(text)
        yield from found
        tokens = [one for one in _WORD.finditer(text) if not any(f.start <= one.start() < f.end for f in found)]
        start = end = 0
        for token, lexical in zip(tokens, meaningful([token[0] for token in tokens]), strict=True):
            if lexical or stem(token[0].casefold()) in self._users_words:
                continue
            if not end or _WORD.search(text, end, token.start()):
                yield from [Finding(start, end, "TEXT", "")] * bool(end)
                start = token.start()
            end = token.end()
        yield from [Finding(start, end, "TEXT", "")] * bool(end)

    def _anonymize(self, text: str, find: Finder, whole: bool = False) -> _Anonymized:
        """Replaces what `find` finds. A `whole` text is not truncated, and even its shortest values are replaced."""
        values = self._values.items() if self._known else ()
        sought = {name: value for name, value in values if whole or len(value) >= SHORTEST or value == text.strip()}
        # Secrets go first: one may hold a brace or a quote, or stand where the text is cut.
        source, said = Marker(hide=lambda raw: self._secrets.scrub(raw, marked)).only(text, sought), ""
        for literal, name in template.parts(source):
            shown = re.sub(r"\s+", " ", literal)
            said += (
                self._replace_findings(shown, find) if self._known and shown.strip() else shown.translate(_NEUTRALIZED)
            )
            said += template.reference(self.named(name)) if name else ""
        return _Anonymized(said if whole or len(said) <= LONGEST else f"{said[:LONGEST]}…")

    def _replace_findings(self, text: str, find: Finder) -> str:
        said, position = "", 0
        for one in merged(find(text)):
            found = text[one.start : one.end]
            if found not in self._placeholders:
                number = len(self._placeholders) + 1
                self._placeholders[found] = template.fresh_name(f"{one.kind.lower()}_{number}", self._taken())
            said += text[position : one.start].translate(_NEUTRALIZED) + template.reference(self._placeholders[found])
            position = one.end
        return said + text[position:].translate(_NEUTRALIZED)
