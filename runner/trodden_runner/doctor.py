"""Checks everything that Trodden depends on, and says what to fix. It visits no task's site."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from trodden_runner.browser import preferences
from trodden_runner.browser.chromium import Chromium, has_display
from trodden_runner.hub.transport import Address, Transport
from trodden_runner.keys import keys_of
from trodden_runner.llm.client import Model
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.replay import calling
from trodden_runner.runs import values
from trodden_runner.schedule import calendar
from trodden_taskgraph import extras, settings
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.match import embedding
from trodden_taskgraph.store.home import Home

SECONDS = 10
LATE = timedelta(hours=1)

State = Literal["ok", "note", "fault"]
Verdict = tuple[State, str]


@dataclass(frozen=True)
class Finding:
    about: str
    state: State
    text: str


async def _settings() -> Verdict:
    path, given = settings.config_path(), settings.in_file()
    preferences.proxy(), preferences.viewport(), preferences.of_context()
    if overridden := [f"TRODDEN_{key.upper()}" for key in given if f"TRODDEN_{key.upper()}" in os.environ]:
        return "note", f"{path}, but the environment goes first with {', '.join(overridden)}."
    return "ok", f"{path} sets {', '.join(given) or 'nothing'}." if path.exists() else f"There is no {path}."


async def _home() -> Verdict:
    with Home() as home:
        tasks = [home.tasks.get(name) for name in home.tasks.names()]
        for task in tasks:
            list(calling.called_tasks(home.tasks, task))
        return "ok", f"{home.path}, with {len(tasks):,} task{'s' * (len(tasks) != 1)}."


async def _browser() -> Verdict:
    async with Chromium(cdp=settings.get("cdp")) as chromium:
        version = (await chromium.browser()).version
        return "ok", f"Your Chrome {version} answers." if chromium.cdp else f"Chromium {version} starts."


async def _display() -> Verdict:
    if has_display():
        return "ok", "A window can be shown."
    return "note", "There is none, so teach with `trodden import` or `trodden ui`. Runs need none."


async def _secrets() -> Verdict:
    with Home() as home:
        lacking = []
        for task in map(home.tasks.get, home.tasks.names()):
            profile = home.logins.profile_of(task.id)
            at_hand = values.available_secrets(task.version, keys_of(home.path, profile))
            lacking += [f"{task.name} {one.name}" for one in task.version.secrets if one.name not in at_hand]
        if lacking:
            return "note", f"Unattended runs will lack these. Give each to `trodden secret set`: {'; '.join(lacking)}."
        return "ok", f"No task lacks one. They are looked for in the environment and {keys_of(home.path).name}."


async def _extras() -> Verdict:
    present = [one for one in extras.MODULES if extras.is_installed(one)]
    missing = [one for one in extras.MODULES if one not in present]
    text = f"Installed: {', '.join(present) or 'none'}. Not installed: {', '.join(missing) or 'none'}."
    if set(missing) <= {"train"}:  # the only one that `all` leaves out
        return "ok", text
    return "note", f"{text} To add all but `train`: {extras.install_command(['all'])}"


async def _sentence_model() -> Verdict:
    if settings.get("embeddings") == "off":
        return "ok", "It is turned off."
    if advice := extras.advice("It", "ml"):
        return "fault" if settings.get("embeddings") else "note", f"Fewer renamed controls are repaired. {advice}"
    if settings.get("embeddings") or embedding.is_cached():
        return ("ok", "It loads.") if embedding.load() else ("fault", "It does not load. Check TRODDEN_EMBEDDINGS.")
    return "note", "It is fetched when first needed. Without it, fewer renamed controls are repaired."


async def _language_model() -> Verdict:
    if settings.get("model"):
        extras.require("TRODDEN_MODEL", "llm")
    if (endpoint := Endpoint.configured()) is None:
        return "ok", "None is set, and only --goal needs one."
    async with Model(endpoint) as model:
        await model.check_connection(SECONDS)
    return "ok", f"The endpoint of {endpoint.model} answers."


async def _hub() -> Verdict:
    if settings.get("hub"):
        extras.require("TRODDEN_HUB", "sharing")
    if (address := Address.configured()) is None:
        return "ok", "None is set, so nothing is shared."
    transport = Transport(address, SECONDS)
    try:
        await (transport.call("GET", "/account") if address.token else transport.call("GET", "/tasks", limit=1))
    finally:
        await transport.close()
    return "ok", f"{address.url} answers" + (", and takes your token." if address.token else ". You have no token.")


async def _schedules() -> Verdict:
    with Home() as home:
        schedules, now = home.schedules.all(), datetime.now(UTC)
    late = [one.name for one in schedules if (due := calendar.next_due(one, one.since)) and due < now - LATE]
    if late:
        return "fault", f"Overdue: {', '.join(late)}. Start `trodden schedule run`."
    return "ok", "None is overdue."


CHECKS: dict[str, Callable[[], Awaitable[Verdict]]] = {
    "settings": _settings,
    "extras": _extras,
    "home": _home,
    "browser": _browser,
    "display": _display,
    "secrets": _secrets,
    "sentence model": _sentence_model,
    "language model": _language_model,
    "hub": _hub,
    "schedules": _schedules,
}


async def examine() -> AsyncIterator[Finding]:
    said = set[str]()
    for about, check in CHECKS.items():
        try:
            yield Finding(about, *await check())
        except TroddenError as error:
            if str(error) in said:
                yield Finding(about, "note", "It waits for the fault above.")
            else:
                yield Finding(about, "fault", str(error))
            said.add(str(error))
