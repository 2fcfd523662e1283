"""The log-in that one row of a batch hands to the next.

A row starts with what the browser had stored just after the log-in, before any row had done anything. What the
server keeps in its session cannot be wiped, so a session is handed on only while nothing suggests that it holds a
row's work.
"""

import re
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import Any
from urllib.parse import unquote_plus

from trodden_runner.browser.reuse import Storage
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.match.rows import value_pattern

CREDENTIAL = re.compile(r"sess|sid\b|token|auth(?!or\b)|jwt|oidc|msal|[cx]srf|log(ged)?_?in|remember|clearance", re.I)
MOST_MISSES = 2  # log-ins that served no second row, after which the site is taken not to keep them
MOST_TRACES = 200  # values of earlier rows that are looked for
SHORTEST_TRACE = 3


def _can_share(version: Version) -> bool:
    """Whether the task can be started again at any point before it has left work of its own on the server.

    Between two commits, or a commit and a download, a session may hold a basket, and it is too late to start again.
    """
    body, found = version.body, log_ins(version)
    commits = [index for index, node in enumerate(body) if node.step.effect == "commit"]
    if not found or len(commits) > 1:
        return False
    return not any(
        index < found[0].steps.stop
        or isinstance(body[index].step.action, Call)
        or not all(isinstance(block, If) for block in body[index].within)
        or any(node.step.download for node in body[index + 1 :])
        for index in commits
    )


def _mentions(text: str, values: Iterable[str]) -> bool:
    return any(value_pattern(value).search(unquote_plus(text)) for value in values)


def _count(value: str, text: str) -> int:
    return len(value_pattern(value).findall(text)) if value and value.casefold() in text.casefold() else 0


def _without(values: Iterable[str], text: str) -> str:
    for value in sorted(filter(None, values), key=len, reverse=True):
        text = value_pattern(value).sub(" ", text)
    return text


def _renewed(start: Storage, end: Storage, values: Collection[str]) -> Storage:
    """The storage that a row began with, and the credentials that the site has issued since, such as a new token."""

    def is_credential(name: str, value: str) -> bool:
        return bool(CREDENTIAL.search(name)) and not _mentions(value, values)

    def items(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
        return {name: new[name] if name in new and is_credential(name, new[name]) else old[name] for name in old}

    def local(origin: Mapping[str, Any]) -> dict[str, str]:
        return {item["name"]: item["value"] for item in origin.get("localStorage", ())}

    cookies = {(one["name"], one["domain"], one["path"]): one for one in start.state["cookies"]}
    for one in end.state["cookies"]:
        key = one["name"], one["domain"], one["path"]
        is_servers = one["httpOnly"] and key in cookies and not _mentions(one["value"], values)
        if is_servers or ((one["httpOnly"] or key in cookies) and is_credential(one["name"], one["value"])):
            cookies[key] = one
    now, origins = {one["origin"]: local(one) for one in end.state["origins"]}, []
    for one in start.state["origins"]:
        kept = items(local(one), now.get(one["origin"], {}))
        origins.append(one | {"localStorage": [{"name": name, "value": value} for name, value in kept.items()]})
    session = {origin: items(old, end.session.get(origin, {})) for origin, old in start.session.items()}
    return Storage({"cookies": list(cookies.values()), "origins": origins}, session)


class KeptSession:
    def __init__(self, version: Version, wanted: bool = True) -> None:
        self.is_wanted = wanted and _can_share(version)
        self.storage: Storage | None = None  # for the next row to start with
        until = next((one.steps.stop for one in log_ins(version)), 0)
        self._names = {name for node in version.body[:until] for name in names_needed(node)}
        self._names -= {one.name for one in version.secrets if one.one_time}
        self._logged_in_with: dict[str, str | None] = {}
        self._rows = self._misses = 0
        self._traces = deque[tuple[str, str]](maxlen=MOST_TRACES)  # the names and values of the session's rows
        # By step: the page as the session's first row saw it, and how often it showed each of that row's values.
        self._usual: dict[int, tuple[str, dict[str, int]]] = {}
        self._suspects: dict[int, dict[tuple[str, str], int]] = {}  # traces, and how often the page showed each
        self._listed: set[tuple[int, str]] = set()  # a step, and a parameter whose values its page shows to anyone

    @property
    def has_worked(self) -> bool:
        """Whether the last row finished in it."""
        return self._rows > 0

    def fits(self, values: Mapping[str, str]) -> bool:
        """Whether a row would have done just the same up to the end of the log-in. If not, the session is dropped."""
        if self._logged_in_with != (wanted := {name: values.get(name) for name in self._names}):
            self.drop()
            self._logged_in_with = wanted
        return self.storage is not None

    def drop(self) -> None:
        self.storage, self._rows = None, 0
        self._traces.clear()
        self._usual.clear()

    def missed(self) -> None:
        """The session did not let a row in."""
        self._misses = self._misses + 1 if self._rows == 1 else 0
        self.is_wanted &= self._misses < MOST_MISSES

    def hand_on(self, start: Storage, end: Storage, values: Mapping[str, str]) -> Storage:
        """Takes over from a row that has finished. Returns the storage without that row's work."""
        own = {name: one for name, one in values.items() if name not in self._names and len(one) >= SHORTEST_TRACE}
        self._traces.extend(one for one in own.items() if one not in self._traces)
        self._rows += 1
        storage = _renewed(start, end, own.values())
        self.storage = storage if self.is_wanted else None
        return storage

    def shows_earlier_row(self, step: int, text: str, values: Mapping[str, str]) -> bool:
        """Whether a page shows a value of an earlier row, which the server may have kept in the session.

        It may as well be a list of the latest records. The next fresh log-in tells the two apart.
        """
        if not self._rows:
            shown = {name: _count(value, text) for name, value in values.items()}
            self._usual[step] = _without(values.values(), text), shown
            for (name, value), count in self._suspects.pop(step, {}).items():
                self._listed.add((step, name))
                self.is_wanted &= _count(value, text) >= count
            return False
        (usual, shown), earlier = self._usual.get(step, ("", {})), {value for _, value in self._traces}
        text = _without(set(values.values()) - earlier, text)
        suspects = {
            (name, value): count
            for name, value in self._traces
            if (step, name) not in self._listed and (count := _count(value, text))
            # The row may have the same value, which the page then shows as often as it showed the first row's.
            if count > _count(value, usual) + sum(shown.get(own, 0) for own in values if values[own] == value)
        }
        if suspects:
            self._suspects[step] = suspects
        return bool(suspects)
