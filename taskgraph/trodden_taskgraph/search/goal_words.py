"""A request as tokens, and the English words that matter in comparing two requests."""

import re
from dataclasses import dataclass
from functools import lru_cache

from trodden_taskgraph.text import template

SLOT = "\ue000"  # stands for a parameter while a template is split


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _listed("a an the")
# Words that introduce a value, and are no part of it.
NAMING = _listed("named called titled")
# Words that begin another clause or condition.
JOINING = _listed(
    "and or but then also plus after before if unless when while until except without not no never dont instead "
    "so because that which who where with using via by to from for in into on onto at as under over about"
)
# Words that say how many, how often or when.
WIDENING = _listed(
    "all every each both any everything everyone twice again too only daily weekly monthly yearly "
    "now today tomorrow tonight later next permanently forever"
)
# Words that point at something instead of naming it.
POINTING = _listed("my our your his her their this these those it them")
SMALL = ARTICLES | JOINING | POINTING | _listed("of me i is are do does did what s")
# Verbs that ask for the same. The lexicon's concepts are too wide for that: it has 'pause' with 'ban'.
SAME = {"create": "add", "remove": "delete", "display": "show", "view": "show", "modify": "change", "edit": "change"}
QUOTES = "\"'“”‘’«»`"
STOPS = ",.;:?!。"

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts that put no space between words
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|\S")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^“”]*”|«[^«»]*»|`[^`]*`|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w))*['’](?!\w)")
_GLUED = re.compile(rf"(?<![\w{SLOT}])[\w{SLOT}]+(?:[-./@:]+[\w{SLOT}]+)+")
_COURTESY = re.compile(
    r"^\W*(?:(?:please|kindly|(?:can|could|would) you|i(?: want| need| would like|['’]d like)(?: you)? to)\b\W*)+"
    r"|\b(?:please|for me|thanks|thank you)\W*$",
    re.I,
)


@dataclass(frozen=True)
class Token:
    text: str  # in lower case
    start: int
    end: int
    quoted: bool
    glued: bool  # part of something like 'how-to' or 'a@b.example'
    idle: bool  # the request is the same without it
    slot: str | None = None

    @property
    def weight(self) -> float:
        return 0.0 if self.idle or self.slot else 0.3 if self.text in SMALL else 1.0


def _covered(pattern: re.Pattern[str], text: str, margin: int = 0) -> set[int]:
    return {at for found in pattern.finditer(text) for at in range(found.start() + margin, found.end() - margin)}


def _split(text: str, names: list[str]) -> tuple[Token, ...]:
    quoted, glued, courtesy = _covered(_QUOTED, text, 1), _covered(_GLUED, text), _covered(_COURTESY, text)
    tokens: list[Token] = []
    verb = ""
    for found in _TOKEN.finditer(text):
        word, at = found[0].casefold(), found.start()
        idle = word in ARTICLES or found[0] in NAMING or at in courtesy or (word == "new" and verb == "add")
        idle = word in QUOTES + STOPS + "#$" or (idle and at not in quoted and at not in glued)
        slot = names.pop(0) if word == SLOT and names else None
        tokens.append(Token(word, at, found.end(), at in quoted, at in glued, idle, slot))
        verb = verb if idle else SAME.get(word, word)
    return tuple(tokens)


@lru_cache(maxsize=256)
def of_goal(goal: str) -> tuple[Token, ...]:
    return _split(goal, [])


@lru_cache(maxsize=4096)
def of_template(source: str) -> tuple[Token, ...]:
    text = "".join(literal.replace(SLOT, "") + SLOT * bool(name) for literal, name in template.parts(source))
    return _split(text, template.names(source))
