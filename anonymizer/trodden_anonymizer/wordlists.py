"""The lists of words and names: the project's own, and those that come with its dependencies."""

import gzip
import importlib
import json
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from trodden_anonymizer.decoding import folded

# Faker's lists for these hold the most frequent names only, so a word in them is truly a usual name.
USUAL_LOCALES = ("en_US", "en_GB")


@dataclass(frozen=True)
class Names:
    """All folded."""

    anywhere: frozenset[str]
    given: frozenset[str]
    usual_given: frozenset[str]
    usual_family: frozenset[str]


@cache
def own(name: str) -> frozenset[str]:
    """The words of a file in data/. A phrase is written with underscores there."""
    lines = (files(__package__) / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word.replace("_", " ") for line in lines if not line.startswith("#") for word in line.split())


@cache
def dictionary(language: str) -> Mapping[str, str]:
    """Each form of each word, in its proper case, to its lemma."""
    from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamDictionaryFactory

    return StreamDictionaryFactory().get_dictionary(language)


@cache
def counts(language: str) -> Mapping[str, int]:
    """How often each word, in lower case, was met in a corpus of subtitles."""
    # Read as it lies: the spell checker's own loader takes three times as long, for tables that are not needed.
    packed = (files("spellchecker") / "resources" / f"{language}.json.gz").read_bytes()
    found: dict[str, int] = json.loads(gzip.decompress(packed))
    return found


@cache
def names() -> Names:
    from faker.providers import person

    locales = [module.name for module in pkgutil.iter_modules(person.__path__)]

    def listed(prefix: str, among: list[str] | tuple[str, ...]) -> frozenset[str]:
        return frozenset(map(folded, {name for locale in among for name in _listed(locale, prefix)}))

    given = listed("first_", locales)
    family = listed(("last_"), locales) | listed("unisex_last_", locales) | listed("male_last_", locales)
    return Names(given | family, given, listed("first_", USUAL_LOCALES), listed("last_", USUAL_LOCALES))


def _listed(locale: str, prefix: str) -> Iterator[str]:
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
    for attribute, value in vars(provider).items():
        if attribute.startswith(prefix) and isinstance(value, tuple | list | dict):
            yield from (name for name in value if isinstance(name, str))


@cache
def countries_and_languages() -> frozenset[str]:
    """The words of their English names, which fill the choices of many a form."""
    from faker.providers import address, person
    from faker.providers.address import en

    phrases = [*en.Provider.countries, *person.Provider.language_names]
    phrases += [country.name for country in address.date_time.Provider.countries]
    return frozenset(word.strip("(),.").lower() for phrase in phrases for word in phrase.replace("-", " ").split())
