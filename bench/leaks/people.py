"""Makes up people from a seed. No two of them share a name or five digits in a row."""

import random
import re
import string
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.leaks.search import DIGITS, Value, fold, windows

STREETS = (
    "{n} {s} Road, Leeds",
    "{n} {s} Avenue, Apt 4B",
    "{s}straße {n}, Kassel",
    "{n} rue {s}, Nantes",
    "Calle {s} {n}, Toledo",
    "ul. {s} {n}/7",
    "Flat 2, {n} {s} Close",
)
PHONES = ("+44 7### ######", "(###) 7##-####", "+49 1## #######", "0# ## ## ## ##", "###.###.####", "07#########")
ACCOUNTS = ("DE## #### #### #### ##", "AC-########", "##########", "####-####-####", "CU#######")
CASES: tuple[Callable[[str], str], ...] = (str, str.lower, str.upper)
DOMAINS = ("example.com", "example.org", "post.example", "mail.example.net")
SYLLABLES = [onset + vowel for onset in (*"bdfghklmnprstvz", "br", "dr", "gl") for vowel in "aeiou"]


@dataclass(frozen=True)
class Person:
    given: str
    surname: str
    name: str
    user: str
    email: str
    phone: str
    address: str
    account: str
    token: str
    password: str
    file: str


class People:
    def __init__(self, seed: int) -> None:
        self.values: list[Value] = []
        self._random, self._taken = random.Random(seed), set[str]()
        self._names: list[tuple[str, str, dict[str, Any]]] = []
        for culture in tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8")).values():
            given, surnames = culture["given"].split(), culture["surnames"].split()
            pairs = zip(given, self._random.sample(surnames, len(surnames)), strict=True)
            self._names += [(*pair, culture) for pair in pairs]
        self._random.shuffle(self._names)

    def one(self, signs_in: bool = False, wordy: bool = False) -> Person:
        """`wordy` asks for a name made of common words."""
        # A site may greet whoever signs in by the given name alone, so theirs must be a telling one.
        fitting = [one for one in self._names if not (signs_in and one[0].startswith("~"))]
        entry = next((one for one in fitting if wordy and one[2].get("wordy")), fitting[0])
        self._names.remove(entry)
        case = self._random.choices(CASES, [8, 1, 1])[0]
        marked = [case(word.replace("_", " ")) for word in entry[:2]]
        given, surname = (word.lstrip("~") for word in marked)
        name = surname + given if entry[2].get("surname_first") else f"{given} {surname}"
        # "van der" is no telling part of "van der Meulen".
        parts = [word.split()[-1] for word in marked if not word.startswith("~")]
        pieces = (given,) if signs_in else (given, surname) if len(parts) == 2 else (name,)
        self.values.append(Value("name", name, tuple(parts), pieces, surname))
        first, last = (re.sub("[^a-z]", "", fold(word)) or self._word() for word in (given, surname))
        number, pick = self._random.randint(10, 99), self._random.choice
        user = pick([f"{first[0]}{last}{number}", f"{first}_{last[0]}{number}", f"{last}{first[:2]}", self._word()])
        local = pick([f"{first}.{last}", f"{last}.{first}{number}", f"{first[0]}.{last}{number + 1}", self._word()])
        street = self._word().title()
        return Person(
            given,
            surname,
            name,
            self._note("user name", user),
            self._note("e-mail", f"{local}@{pick(DOMAINS)}", [local]),
            self._note("phone", self._number(pick(PHONES))),
            self._note("address", pick(STREETS).format(n=self._random.randint(2, 240), s=street), [street]),
            self._note("account", self._number(pick(ACCOUNTS))),
            self._note("token", pick(["", "tok_", "key-"]) + self._letters(16)),
            self._note("password", f"{self._word().title()}-{self._letters(6)}"),
            self._note("file name", f"{pick(['passport', 'cv', 'payslip'])}_{first}_{last}"),
        )

    def _note(self, kind: str, text: str, parts: list[str] | None = None) -> str:
        self.values.append(Value(kind, text, tuple(parts or ()), (text,)))
        return text

    def _letters(self, count: int) -> str:
        return "".join(self._random.choices(string.ascii_letters + string.digits, k=count))

    def _word(self) -> str:
        while (word := "".join(self._random.choices(SYLLABLES, k=4))) in self._taken:
            pass
        self._taken.add(word)
        return word

    def _number(self, shape: str) -> str:
        while True:
            text = re.sub("#", lambda _: self._random.choice(string.digits), shape)
            if len(runs := windows(text)) > len(re.sub(r"\D", "", text)) - DIGITS and not runs & self._taken:
                self._taken |= runs
                return text
