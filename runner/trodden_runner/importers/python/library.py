"""Simulates the built-in and imported functions that scripts commonly use. None of them is really called."""

import re
from functools import partial
from urllib.parse import quote, quote_plus

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import conditions, naming, strings, values
from trodden_runner.importers.python.api import addresses, pages
from trodden_runner.importers.python.arguments import Call
from trodden_runner.importers.python.values import Place, Unknown, Value, unusable
from trodden_taskgraph import limits
from trodden_taskgraph.format.locator import Text

_PLAYWRIGHT = re.compile(r"playwright\.a?sync_api\.")


class Stopped(Exception):
    """The script raises or exits here."""


def function(path: str, call: Call) -> Value:
    draft = call.draft
    match _PLAYWRIGHT.sub("", path), call.positional:
        case "sync_playwright" | "async_playwright", _:
            return values.Part("playwright")
        case "expect" | "expect.soft", _:
            subject = call.require("actual", 0)
            if not isinstance(subject, Place):
                raise unusable(subject, "a locator or a page")
            return values.Expect(subject)
        case "time.sleep" | "asyncio.sleep", [seconds]:
            pages.pause(draft, seconds, draft.instructions[-1].tab if draft.instructions else 0)
            return None
        case "os.getenv" | "os.environ.get", _:
            return naming.from_environment(draft, call.require("key", 0), call.get("default", 1))
        case "input" | "getpass" | "getpass.getpass", _:
            return values.Prompt(naming.plain(call.get("prompt", 0)) or "", secret=path != "input")
        case "re.compile", _:
            return _regex(call, flags_at=1)
        case "re.search" | "re.match" | "re.fullmatch", _ if isinstance(call.get("pattern", 0), str | Text):
            return conditions.search(call, _regex(call, flags_at=2))
        case "contextlib.suppress" | "suppress", _:
            return values.Suppress()
        case "contextlib.closing" | "asyncio.run" | "asyncio.create_task" | "asyncio.ensure_future", [value]:
            return value
        case "sys.exit" | "exit" | "quit" | "pytest.fail", _:
            raise Stopped
        case "print", _:
            return _skip(call)
    for compute in (_text_function, _list_function):
        if (known := compute(path, call)) is not None:
            return known
    return unknown(call)


def unknown(call: Call) -> Unknown:
    """Skips a call to code that is not in the file. Refuses it if its arguments would let it drive the browser."""
    if any(map(_contains_browser, call.arguments)):
        raise Refusal(f"`{call.name}` is given the page, and is not a function in this file. Write its steps here.")
    return _skip(call)


def _contains_browser(value: Value) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    members = value if isinstance(value, list) else [value]
    return any(isinstance(member, Place | values.Part | values.Elements) for member in members)


def _skip(call: Call) -> Unknown:
    """Skips a call, but keeps as outputs the page values passed to it: the user wants what is printed or saved."""
    kept = [naming.keep(call.draft, argument) for argument in call.arguments]
    return Unknown(reported=any(isinstance(value, Unknown) and value.reported for value in kept))


def _regex(call: Call, flags_at: int) -> Text:
    match call.get("flags", flags_at):
        case None | 0:
            ignore_case = False
        case values.External("re.I" | "re.IGNORECASE"):
            ignore_case = True
        case _:
            raise Refusal("the only flag that a pattern can have is `re.IGNORECASE`. Remove the others.")
    given = call.pattern("pattern", 0)
    return given.replace(regex=True, ignore_case=ignore_case or given.ignore_case)


def _text_function(path: str, call: Call) -> Value:
    draft = call.draft
    match path, call.positional:
        case "str" | "os.fspath" | "os.path.abspath" | "os.path.realpath", [value]:
            return value if isinstance(value, values.PageRead | values.Prompt) else strings.join(draft, [value])
        case "re.escape", [str() | values.PageRead() | values.Prompt()]:
            return strings.on_literal_parts(call.text("pattern", 0), re.escape)
        case "urllib.parse.quote" | "quote", [str() | values.PageRead() | values.Prompt(), *_]:
            safe = naming.plain(call.get("safe", 1))
            return strings.on_literal_parts(call.text("string", 0), partial(quote, safe="/" if safe is None else safe))
        case "urllib.parse.quote_plus", [str() | values.PageRead() | values.Prompt()]:
            return strings.on_literal_parts(call.text("string", 0), quote_plus)
        case "urllib.parse.urljoin", [str(base), str(url)]:
            return addresses.resolve(addresses.to_base(draft, base), url)
        case "pathlib.Path" | "Path" | "os.path.join", pieces:
            return strings.join_path(draft, pieces)
        case "os.path.dirname", [str(file)]:
            return strings.parent_folder(file)
    return None


def _list_function(path: str, call: Call) -> Value:
    lists = [value for value in call.positional if isinstance(value, list)]
    numbers = [value for value in call.positional if isinstance(value, int)]
    match path, call.positional:
        case "len", [values.Elements(place) | values.PageRead(place=place, of="list")]:
            return values.PageRead(place, "count", call.draft.moment)
        case "len", [list(items)]:
            return len(items)
        case "list" | "tuple", [list(items)]:
            return list(items)
        case "dict", []:
            return dict(call.keywords)
        case "enumerate", [list(items), *_] if isinstance(start := call.get("start", 1) or 0, int):
            return [[index, item] for index, item in enumerate(items, start)]
        case "zip", given if lists and len(lists) == len(given):
            return [list(row) for row in zip(*lists, strict=False)]
        case "range", given if 0 < len(numbers) == len(given) <= 3 and numbers[2:] != [0]:
            counted = range(*numbers)
            if counted[limits.STEPS :]:
                raise Refusal(f"this range has more than {limits.STEPS:,} numbers. Teach one round of it.")
            return list(counted)
    return None
