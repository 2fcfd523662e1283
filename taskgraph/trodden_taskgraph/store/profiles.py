"""Profiles are saved browser state, as sensitive as a password. Each is one file that only its user can read."""

import json
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.store.private import write_private

State = dict[str, list[dict[str, Any]]]  # Playwright's storage state: cookies and origins
_KEYS: dict[str, Callable[[dict[str, Any]], Hashable]] = {
    "cookies": lambda cookie: (cookie["name"], cookie["domain"], cookie["path"], cookie.get("partitionKey")),
    "origins": lambda origin: origin["origin"],
}
BY_HAND = "by hand"


@dataclass(frozen=True)
class Profile:
    name: str
    state: State = field(default_factory=lambda: {"cookies": [], "origins": []})
    users: Mapping[str, str] = field(default_factory=dict)  # for each origin, who logged in there, or BY_HAND


def _merged(stored: State, before: State, after: State) -> State:
    """Applies only this window's changes to the stored state, since another may have saved a log-in meanwhile."""
    merged = {}
    for part, key in _KEYS.items():
        now, old, new = ({key(one): one for one in state[part]} for state in (stored, before, after))
        kept = {name: one for name, one in now.items() if name in new or old.get(name) != one}
        merged[part] = list((kept | {name: one for name, one in new.items() if old.get(name) != one}).values())
    return merged


class Profiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
            raise BadInput(
                f"'{name}' cannot name a profile. Use lower-case letters, digits, '-' and '_', such as 'work'."
            )
        return self._folder / f"{name}.json"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.json"))

    def get(self, name: str) -> Profile:
        """Loads a profile. One that does not exist yet is empty."""
        path = self._path(name)
        try:
            document = json.loads(path.read_bytes())
            return Profile(name, {part: list(document["state"][part]) for part in _KEYS}, dict(document["users"]))
        except FileNotFoundError:
            return Profile(name)
        except (ValueError, KeyError, TypeError):
            raise StoreError(f"{path} is damaged. Run `trodden logout {name}`, and log in again.") from None

    def save(self, opened: Profile, state: State, users: Mapping[str, str]) -> None:
        path = self._path(opened.name)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self._folder / ".lock"):
            stored = self.get(opened.name)
            profile = Profile(opened.name, _merged(stored.state, opened.state, state), {**stored.users, **users})
            write_private(path, json.dumps(asdict(profile)).encode())

    def delete(self, name: str) -> None:
        try:
            self._path(name).unlink()
        except FileNotFoundError:
            raise BadInput(f"There is no profile named '{name}'. `trodden profiles` lists them.") from None
