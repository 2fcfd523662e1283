"""Takes the advice that is meant for a terminal out of a message. A page has buttons for the same."""

import re

_QUOTED = re.compile(r"(?<!\w)'[^'\n]*'(?!\w)")  # a site's or a user's own text
_FOR_TERMINAL = re.compile(r"(?<![\w-])--[a-z]{2}|in a terminal|`trodden (?!ui`|watch`)")
_SENTENCE = re.compile(r"(?<=[.?])\s+(?=[A-Z`'])")
_CLAUSE = re.compile(r"; |: |, or ")


def for_page(message: str) -> str:
    lines = (_line(line) if _FOR_TERMINAL.search(line) else line for line in message.splitlines())
    return "\n".join(filter(None, lines))


def _line(line: str) -> str:
    masked, kept, start = _QUOTED.sub(lambda found: "_" * len(found[0]), line), [], 0
    for end in (*(found.end() for found in _SENTENCE.finditer(masked)), len(line)):
        if not (advice := _FOR_TERMINAL.search(masked, start, end)):
            kept.append(line[start:end].rstrip())
        elif clauses := list(_CLAUSE.finditer(masked, start, advice.start())):
            # What comes before the advice names the cause, unless it only leads up to the advice.
            cause = line[start : clauses[-1].start()]
            kept += [] if cause.lstrip().startswith(("If ", "To ")) else [f"{cause}."]
        start = end
    return " ".join(kept)
