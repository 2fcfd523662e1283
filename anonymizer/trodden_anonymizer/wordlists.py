"""The lists of words and names: the project's own, and those that come with its dependencies."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from trodden_anonymizer.decoding import folded

# Faker's lists for these hold the most frequent names only, so a word in them is truly a usual name.
USUAL_LOCALES = ("en_US", "en_GB")


@dataclass(frozen=True)
class Names:
    """Sets of personal names, in lower case and without accents."""

    anywhere: frozenset[str]
    given: frozenset[str]
    family: frozenset[str]
    usual_given: frozenset[str]
    usual_family: frozenset[str]


@cache
def own(name: str) -> frozenset[str]:
    """Returns the words of a file in data/, where a phrase is written with underscores."""
    lines = (files(__package__) / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word.replace("_", " ") for line in lines if not line.startswith("#") for word in line.split())


@cache
def dictionary(language: str) -> Mapping[str, str]:
    """Maps each form of each word, in its proper case, to its lemma."""
    from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamDictionaryFactory

    return StreamDictionaryFactory().get_dictionary(language)


def zipf(word: str, language: str) -> float:
    """Returns the logarithm of the word's frequency per billion words, or 0 if it is too rare to be listed."""
    return _frequencies(language).get(word.casefold(), 0.0)


@cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    # The list has a band for each hundredth of a step down from 9. Rarer words than the long list's decide nothing.
    bands = wordfreq.get_frequency_list(language, "large" if language == "en" else "small")
    return {word: 9 - number / 100 for number, band in enumerate(bands[:700]) for word in band}


@cache
def names() -> Names:
    from faker.providers import person

    locales = [module.name for module in pkgutil.iter_modules(person.__path__)]
    given, family = _listed("first_", locales), _listed("last_", locales)
    return Names(given | family, given, family, _listed("first_", USUAL_LOCALES), _listed("last_", USUAL_LOCALES))


def _listed(part: str, locales: Iterable[str]) -> frozenset[str]:
    providers = (importlib.import_module(f"faker.providers.person.{locale}").Provider for locale in locales)
    lists = (value for provider in providers for key, value in vars(provider).items() if part in key)
    found = {name for value in lists if isinstance(value, tuple | list | dict) for name in value}
    return frozenset(folded(name) for name in found if isinstance(name, str))


@cache
def countries_and_languages() -> frozenset[str]:
    """Returns the words in the English names of countries, languages and US states, which many forms list."""
    from faker.providers import date_time, person
    from faker.providers.address import en, en_US

    phrases = [*en.Provider.countries, *en_US.Provider.states, *person.Provider.language_names]
    phrases += [country.name for country in date_time.Provider.countries]
    return frozenset(word.strip("(),.").lower() for phrase in phrases for word in phrase.replace("-", " ").split())
