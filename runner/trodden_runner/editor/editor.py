"""Gathers changes to a task, and stores them together with all that depends on its names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Concatenate, ParamSpec

from trodden_runner.keys import keys_of
from trodden_runner.runs.values import keyring_account
from trodden_taskgraph.editing import edits, parameters
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.values.typed import check_value

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Saved:
    task: Task
    changes: list[str]
    is_new_version: bool


class Editor:
    def __init__(self, home: Home, task: Task) -> None:
        self.home, self.task, self.version = home, task, task.version
        self.taught = dict(task.defaults)
        self.notes: list[str] = []  # further lines for the list of changes
        self._chosen: dict[str, str | None] = {}  # None erases a default
        self._renamed: dict[str, str] = {}  # by the names in the stored version

    def apply(
        self,
        edit: Callable[Concatenate[Version, Arguments], Version],
        /,
        *given: Arguments.args,
        **named: Arguments.kwargs,
    ) -> None:
        self.version = edit(self.version, *given, **named)

    def parameter(self, name: str) -> Parameter:
        edits.check_parameter(self.version, name)
        return next(one for one in self.version.parameters if one.name == name)

    def ask_for(self, number: int, name: str) -> None:
        self.version, self.taught[name] = edits.ask_for(self.version, number, name)

    def pick_by(self, number: int, name: str, text: str = "") -> None:
        self.version, text = parameters.pick_by(self.version, number, name, text)
        if any(one.name == name for one in self.version.parameters):
            self.taught[name] = text

    def rename(self, old: str, new: str) -> None:
        self.apply(edits.rename, old, new)
        self.note_renames({old: new})

    def note_renames(self, names: Mapping[str, str]) -> None:
        """The old names keep their defaults too, for a rollback to find."""
        stored = {now: was for was, now in self._renamed.items()}
        self._renamed |= {stored.get(old, old): new for old, new in names.items() if old != new}
        self.taught |= {new: self.taught[old] for old, new in names.items() if old in self.taught}
        chosen = {name: self.taught[name] for name in self.task.chosen} | self._chosen
        self._chosen |= {new: chosen[old] for old, new in names.items() if old in chosen and old != new}

    def set_default(self, name: str, value: str) -> None:
        """A parameter with a default is no longer required."""
        kinds = {one.name: one.kind for one in self.version.parameters}
        if kinds.get(name) in (None, "secret", "date"):
            usable = ", ".join(one for one, kind in kinds.items() if kind not in ("secret", "date")) or "none"
            raise BadInput(f"'{name}' cannot have a default: secrets and dates never do. Those that can: {usable}.")
        check_value(name, value)
        self.apply(parameters.set_required, name, False)
        self.taught[name] = self._chosen[name] = value

    def clear_default(self, name: str) -> None:
        self.parameter(name)
        self.taught.pop(name, None)
        self._chosen[name] = None

    def stop_requiring(self, name: str) -> None:
        """The taught value becomes the default, if there is one."""
        self.apply(parameters.set_required, name, False)
        if name in self.version.named and name in self.taught:
            self.set_default(name, self.taught[name])

    def save(self, note: str = "edited") -> Saved:
        home, before, name = self.home, self.task, self.task.name
        secrets = self._renamed_secrets()
        if home.tasks.get(name).number != before.number:
            raise BadInput(f"'{name}' got a new version meanwhile, so nothing was changed. Try again.")
        for account, value in secrets.items():
            keys_of(home.path).set(account, value)
        if self.version != before.version:
            home.tasks.save(name, self.version, note, self.taught, based_on=before.number)
        plain = {one.name for one in self.version.parameters if one.kind != "secret"}
        home.tasks.set_defaults(name, {key: value for key, value in self._chosen.items() if key in plain})
        if self._renamed:
            home.batches.rename(before.id, self._renamed)
            home.run_details.rename(before.id, self._renamed)
            home.schedules.rename_values(before.id, self._renamed)
            if (about := home.descriptions.get(before.id)) != about.renamed(self._renamed):
                home.descriptions.set(before.id, about.renamed(self._renamed))
        task = home.tasks.get(name)
        return Saved(
            task,
            [*changes(before.version, task.version), *self._changed_defaults(plain), *self.notes],
            task.number != before.number,
        )

    def _changed_defaults(self, plain: set[str]) -> list[str]:
        return [
            f"- default of {name}" if value is None else f"+ default of {name}: {value[:70]!r}"
            for name, value in self._chosen.items()
            if name in plain and name not in self._renamed.values() and value != self.task.defaults.get(name)
        ]

    def _renamed_secrets(self) -> dict[str, str]:
        """The stored values by their new accounts. The old ones stay, since other tasks on the site may use them."""
        copies: dict[str, str] = {}
        site = Site(dict(self.task.version.site))
        for was in (one for one in self.task.version.secrets if one.name in self._renamed):
            keys, new = keys_of(self.home.path), self._renamed[was.name]
            for suffix in ("", *(f"/{profile}" for profile in self.home.profiles.names())):
                source, target = (keyring_account(one, site) + suffix for one in (was, was.replace(name=new)))
                if (value := keys.get(source)) is None:
                    continue
                if keys.get(target) not in (None, value):
                    raise BadInput(f"Another secret is stored as '{new}' for this site. Choose another name.")
                copies[target] = value
        return copies
