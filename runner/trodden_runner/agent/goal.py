"""Finds the values and secrets in the goal that a person wrote."""

import re
from collections.abc import Collection, Iterable, Mapping

from trodden_runner.llm.outline import names_a_record
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.naming import SHORTEST
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Click, Tick
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words
from trodden_taskgraph.values.typed import check_value

LONGEST = 2_000
_QUOTED = re.compile(r"""“([^”]+)”|«([^»]+)»|(?<!\w)"([^"]+)"|(?<!\w)['‘](\S.*?)['’](?!\w)""")
# A secret is in quotes, follows 'is', or has more than letters in it. So 'reset my password please' holds none.
_SECRET = re.compile(
    r"""\b(pass(?:word|code|phrase)|pin|api[ -]key|token)\b(?:\s+(?:is|to|as)\b|\s*[:=])?\s*"""
    r"""(?:"([^"{]+)"|“([^”{]+)”|'([^'{]+)'|(?=[^\s{]*[\d_@#$%^&*+=])([^\s{]+?)(?=[.,;]?(?:\s|$)))"""
    r"""|\b(password)(?:\s+is\b|\s*[:=])\s*([^\s{]+?)(?=[.,;]?(?:\s|$))""",
    re.I,
)
_ACCOUNT = re.compile(
    r"(?:^|\b(?:log|sign)\w*[ -]?[io]n )as (?:(?:the )?user )?(?!(?:an?|the|my|usual|before|always)\b)"
    r"(\S+?)(?=[.,;:]?$|[,;:] |\. | (?:and|with|then|using|to) | \()",
    re.I,
)


def spelled_secrets(text: str, known: Mapping[str, str], taken: Iterable[str]) -> dict[str, str]:
    """Returns the secrets that a person wrote into a goal or a hint, except for the `known` ones."""
    found, taken = dict(known), set(taken)
    for match in _SECRET.finditer(text):
        word, value = filter(None, match.groups())
        before, bare = text[: match.start()], match[0].endswith(value)
        for opener, closer in ("()", "[]"):
            value = value.removesuffix(closer * (bare and before.count(opener) > before.count(closer)))
        if value and value not in found.values():
            found[template.fresh_name(template.slug(word), {*found, *taken})] = value
    return {name: value for name, value in found.items() if name not in known}


def read_goal(text: str, secrets: Mapping[str, str], named: Collection[str]) -> tuple[str, dict[str, str]]:
    """Returns the goal as a template without secrets, and the secrets that were written in it."""
    check_value("goal", text)
    if not text.strip() or len(text) > LONGEST:
        raise BadInput(f"A goal has 1 to {LONGEST:,} characters. Say in a sentence or two what is to be done.")
    found = spelled_secrets(text, secrets, named)
    goal = Marker().only(" ".join(text.split()), {**secrets, **found})
    for name in (*named, *secrets, *found):
        goal = goal.replace(template.escape(template.reference(name)), template.reference(name))
    return goal, found


def account_in(goal: str) -> str:
    """Returns the account that the goal says to log in as, or an empty string."""
    match = _ACCOUNT.search(goal)
    return match[1].strip("\"'“”‘’") if match else ""


def quoted(goal: str) -> list[str]:
    found = (next(filter(None, match.groups())) for match in _QUOTED.finditer(goal))
    return [text for text in dict.fromkeys(found) if not template.names(text)]


def _uses_as_value(goal: str, text: str) -> bool:
    """Whether the goal uses the text as a value: verbatim, as a small part, and not as its opening verb."""
    if not SHORTEST <= len(text) <= len(goal) * 2 / 3 or all(meaningful(words(text))):
        return False
    return any(
        match.start() and (match[0] == text or re.search(r"\d", text)) for match in value_pattern(text).finditer(goal)
    )


def _data_of(recorded: RecordedAction, element: LiveElement) -> list[str]:
    """Returns the texts that distinguish the element's record from the other records."""
    rivals = (one for one in recorded.snapshot.elements if one.listed and one.row != element.row)
    in_list = element.listed and any((one.role, one.tag) == (element.role, element.tag) for one in rivals)
    return [*[element.title] * names_a_record(element), *element.nearby * (in_list and len(element.nearby) > 1)]


def picked(goal: str, actions: Iterable[RecordedAction], taken: Mapping[str, str]) -> dict[str, str]:
    """Returns the values in the goal that a step picked a row, link or button by. `taken` already have names."""
    found: dict[str, str] = {}
    for recorded in actions:
        if (element := recorded.element) is None or not isinstance(recorded.action, Click | Tick):
            continue
        columns, data = dict(zip(element.nearby, element.columns, strict=False)), _data_of(recorded, element)
        spelled = [text for text in data if _uses_as_value(goal, text)]
        text = next((one for one in (*spelled, *quoted(goal)) if one in (*data, element.title)), None)
        if text and text.casefold() not in map(str.casefold, (*taken.values(), *found.values())):
            found[template.fresh_name(template.slug(columns.get(text, ""), "item"), {*taken, *found})] = text
    return found
