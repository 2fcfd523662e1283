"""Tasks and their versions. A version is never changed; every change adds one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput, UnknownTask
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.contract import Contract
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.taskfile import check_name, is_workflow
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.store import health, privacy_rules, run_details, waiting
from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.library import experience, graph, inductions, repairs
from trodden_taskgraph.store.tables import consents, defaults, deleted_tasks, tasks, versions


@dataclass(frozen=True)
class Task:
    """A task at one of its versions, with this user's own values for it."""

    id: int
    name: str
    number: int
    version: Version
    note: str
    created_at: datetime
    defaults: dict[str, str]
    consented: bool
    chosen: frozenset[str] = frozenset()  # the defaults that the user has set, as opposed to taught

    @property
    def run_defaults(self) -> dict[str, str]:
        """The defaults that a real run may use. The other stored values serve only checks and the editor."""
        return self.version.usable_defaults(self.defaults, self.chosen)


MOST_NEIGHBOURS = 100  # tasks whose pages guide a rehearsal


def _row(connection: Connection, name: str) -> Row[Any]:
    if row := connection.execute(select(tasks).filter_by(name=name)).first():
        return row
    close = get_close_matches(name, list(connection.scalars(select(tasks.c.name))), n=1)
    hint = f"Did you mean '{close[0]}'?" if close else "`trodden list` shows the tasks you have."
    raise UnknownTask(f"There is no task named '{name}'. {hint}")


Unfold = Callable[[Connection, dict[str, Any]], Version]


def _load(connection: Connection, name: str, number: int | None = None, unfold: Unfold = graph.unfold) -> Task:
    task = _row(connection, name)
    if number is not None and not 1 <= number <= task.head:
        raise BadInput(f"'{name}' has no version {number}. Its versions are 1 to {task.head}.")
    row = connection.execute(select(versions).filter_by(task_id=task.id, number=number or task.head)).one()
    version = unfold(connection, row.document)
    stored = connection.execute(select(defaults).filter_by(task_id=task.id)).all()
    values, chosen = {one.name: one.value for one in stored}, frozenset(one.name for one in stored if one.chosen)
    accepted = connection.execute(select(consents).filter_by(task_id=task.id, scope=consent.scope(version))).first()
    created = row.created_at.replace(tzinfo=UTC)
    return Task(task.id, name, row.number, version, row.note, created, values, accepted is not None, chosen)


def _append(connection: Connection, task_id: int, head: int, version: Version, note: str) -> None:
    parent = connection.scalar(select(versions.c.id).filter_by(task_id=task_id, number=head))
    version = version.replace(parent=parent)
    row = {"id": version.digest(), "document": graph.fold(connection, version), "note": note, "created_at": now()}
    connection.execute(insert(versions).values(task_id=task_id, number=head + 1, **row))
    connection.execute(update(tasks).filter_by(id=task_id).values(head=head + 1))
    repairs.follow(connection, task_id, version)


def _secret_names(version: Version) -> set[str]:
    return {one.name for one in version.secrets}


def _plain_names(version: Version) -> set[str]:
    return {one.name for one in version.parameters} - _secret_names(version)


def _with_variant(node: StepNode, variant: Variant) -> StepNode:
    """Adds a variant beside the others. Past the limit, the oldest repair is dropped, never the taught variant."""
    same = [one for one in node.variants if variant.same_way(one)]
    if same and (variant.provisional or not all(one.provisional for one in same)):
        return node
    repairs = [*(one for one in node.variants[1:] if one not in same), variant]
    return node.replace(variants=(node.taught, *repairs[1 - limits.VARIANTS_PER_STEP :]))


def _with_contract(node: StepNode, contract: Contract) -> StepNode:
    """Past the limit, the oldest learned contract is dropped, never the first."""
    if contract in node.contracts:
        return node
    others = (*node.contracts[1:], contract)[1 - limits.VARIANTS_PER_STEP :]
    return node.replace(contracts=(*node.contracts[:1], *others))


class Tasks(Repository):
    _last: tuple[dict[str, Any], Version] | None = None

    def names(self, workflows: bool = False, origin: str | None = None) -> list[str]:
        """Returns the names of the tasks, or of the workflows. An origin selects those on that site."""
        query = select(tasks.c.name).order_by(tasks.c.name)
        if origin is not None:
            query = query.join(versions, (versions.c.task_id == tasks.c.id) & (versions.c.number == tasks.c.head))
            query = query.where(versions.c.document[("site", "main")].as_string() == origin)
        return [name for name in self._values(query) if is_workflow(name) == workflows]

    def sites_with_secret(self, secret: str) -> dict[str, str]:
        """The main origin of each task that has a secret of this name."""
        is_head = (versions.c.task_id == tasks.c.id) & (versions.c.number == tasks.c.head)
        parts = (versions.c.document["parameters"], versions.c.document[("site", "main")].as_string())
        return {
            name: origin
            for name, parameters, origin in self._rows(select(tasks.c.name, *parts).join(versions, is_head))
            if any((one["name"], one.get("kind")) == (secret, "secret") for one in parameters or ())
        }

    def name_of(self, task_id: int) -> str:
        name: str | None = self._value(select(tasks.c.name).filter_by(id=task_id))
        if name is None:
            raise UnknownTask("There is no such task. It may have been deleted.")
        return name

    def exists(self, name: str) -> bool:
        return self._row(select(tasks.c.id).filter_by(name=name)) is not None

    def get(self, name: str, number: int | None = None) -> Task:
        with self._database.transaction() as connection:
            return _load(connection, name, number, self._unfold)

    def _unfold(self, connection: Connection, document: dict[str, Any]) -> Version:
        """Each row of a batch asks for the same version. A document names its steps and variants by their digests."""
        if (last := self._last) is None or last[0] != document:
            self._last = last = document, graph.unfold(connection, document)
        return last[1]

    def history(self, name: str) -> list[Task]:
        with self._database.transaction() as connection:
            return [_load(connection, name, number + 1) for number in range(_row(connection, name).head)]

    def save(
        self, name: str, version: Version, note: str, values: Mapping[str, str], based_on: int | None = None
    ) -> Task:
        """Stores a version that the user has approved, as a new task or as the new head of one."""
        with self._database.transaction(write=True) as connection:
            if not connection.execute(select(tasks).filter_by(name=name)).first():
                last = max(connection.scalar(select(func.max(one.c.id))) or 0 for one in (tasks, deleted_tasks))
                connection.execute(insert(tasks).values(id=last + 1, name=check_name(name, shared=True), head=0))
            task = _row(connection, name)
            if based_on not in (None, task.head):
                raise BadInput(f"'{name}' got a new version meanwhile, so nothing was changed. Try again.")
            if task.head:
                before = _load(connection, name).version
                repairs.carry_over(connection, task.id, before, version)
                if len(version.secrets) > len(before.secrets) or _plain_names(before) & _secret_names(version):
                    run_details.forget(connection, task.id)  # they may hold a value that is a secret now
            _append(connection, task.id, task.head, version, note)
            self._accept(connection, task.id, version, values)
            health.begin(connection, task.id, version.site["main"])
            return _load(connection, name)

    def set_defaults(self, name: str, values: Mapping[str, str | None]) -> None:
        """Stores the user's own choice of defaults. None erases one."""
        with self._database.transaction(write=True) as connection:
            task = _load(connection, name)
            given = {key: value for key, value in values.items() if value is not None}
            self._accept(connection, task.id, task.version, given)
            theirs = defaults.c.task_id == task.id
            connection.execute(update(defaults).where(theirs, defaults.c.name.in_(given)).values(chosen=True))
            connection.execute(delete(defaults).where(theirs, defaults.c.name.in_(values.keys() - given.keys())))

    @staticmethod
    def _accept(connection: Connection, task_id: int, version: Version, values: Mapping[str, str]) -> None:
        if connection.scalar(select(consents.c.scope).filter_by(task_id=task_id)) != consent.scope(version):
            inductions.forget(connection, task_id)
            waiting.forget(connection, task_id)
            experience.forget_words(connection, task_id)
        connection.execute(delete(consents).filter_by(task_id=task_id))
        connection.execute(insert(consents).values(task_id=task_id, scope=consent.scope(version)))
        secrets = {secret.name for secret in version.secrets}
        privacy_rules.remember(connection, task_id, values)
        privacy_rules.forget(connection, task_id, secrets)
        # Defaults of parameters that this version lacks stay, for a rollback to find.
        stored = connection.execute(select(defaults).filter_by(task_id=task_id)).all()
        known, chosen = {row.name: row.value for row in stored}, {(row.name, row.value) for row in stored if row.chosen}
        hidden = {source[name] for source in (known, values) for name in secrets if name in source}
        plain = {one.name for one in version.parameters} - secrets
        connection.execute(delete(defaults).filter_by(task_id=task_id))
        for key, value in (known | dict(values)).items():
            if key in plain or value not in hidden:  # a secret may have had another name
                row = {"name": key, "value": value, "chosen": (key, value) in chosen}
                connection.execute(insert(defaults).values(task_id=task_id, **row))

    def add_repairs(
        self,
        name: str,
        origin: str,
        made: Sequence[tuple[int, Step, Variant]],
        values: Mapping[str, str],
        note: str,
        info: Callable[[int], repairs.RepairInfo] = lambda _: repairs.RepairInfo(),
        contracts: Sequence[tuple[int, Step, Contract]] = (),
    ) -> int:
        """Adds proved variants and contracts to the head, whatever it has become since the run began.

        Returns its number.
        """
        with self._database.transaction(write=True) as connection:
            task = _load(connection, name)
            body = list(task.version.body)
            for index, step, variant in made:
                if index < len(body) and body[index].step == step:
                    body[index] = _with_variant(body[index], variant)
            for index, step, contract in contracts:
                if index < len(body) and body[index].step == step:
                    body[index] = _with_contract(body[index], contract)
            if tuple(body) == task.version.body:
                return task.number
            _append(connection, task.id, task.number, task.version.replace(body=tuple(body)), note)
            privacy_rules.remember(connection, task.id, values)
            for index, (before, after) in enumerate(zip(task.version.body, body, strict=True)):
                if after.variants != before.variants:
                    status = "candidate" if after.latest.provisional else "promoted"
                    graph.set_standing(connection, after.step, after.latest, origin, status)
                    repairs.note(connection, task.id, after.step, after.latest, info(index))
            return task.number + 1

    def reject_repair(self, name: str, index: int, variant: Variant) -> None:
        """Removes a repair from the task and the graph. A run that would make it again asks a person instead."""
        with self._database.transaction(write=True) as connection:
            task = _load(connection, name)
            body = list(task.version.body)
            if index >= len(body) or variant not in (node := body[index]).variants[1:]:
                raise BadInput(f"'{name}' no longer has that repair, so nothing was changed.")
            body[index] = node.replace(variants=tuple(one for one in node.variants if one != variant))
            experience.rolled_back(connection, task.id, [repairs.repair_id(variant)])
            repairs.reject(connection, task.id, node.step, variant)
            graph.withdraw(connection, node.step, variant)
            note = f"a repair of step {index + 1} was rejected"
            _append(connection, task.id, task.number, task.version.replace(body=tuple(body)), note)
            health.begin(connection, task.id, task.version.site["main"])

    def shared_variants(self, step: Step, origin: str) -> list[Variant]:
        with self._database.transaction() as connection:
            return graph.promoted(connection, step, origin, limits.VARIANTS_PER_STEP)

    def versions_on(self, origin: str) -> list[Version]:
        """Returns the latest version of the tasks on this site that the user has taught or consented to."""
        found = map(self.get, self.names(origin=origin)[:MOST_NEIGHBOURS])
        return [one.version for one in found if one.consented]

    def rollback(self, name: str, number: int | None) -> Task:
        with self._database.transaction(write=True) as connection:
            head = _load(connection, name)
            if (number is None and head.number == 1) or number == head.number:
                raise BadInput(f"'{name}' is at version {head.number} already; there is nothing to go back to.")
            old = _load(connection, name, head.number - 1 if number is None else number)
            undone = repairs.ids_in(head.version) - repairs.ids_in(old.version)
            experience.rolled_back(connection, head.id, list(undone))
            _append(connection, head.id, head.number, old.version, f"rolled back to version {old.number}")
            repairs.restore(connection, head.id, head.version, old.version)
            self._accept(connection, head.id, old.version, {})
            health.begin(connection, head.id, old.version.site["main"])
            # Withdraw the undone repairs, or the graph would offer them again on the next run.
            kept = {variant.digest() for node in old.version.body for variant in node.variants}
            for node in head.version.body:
                for variant in node.variants:
                    if variant.digest() not in kept:
                        graph.withdraw(connection, node.step, variant)
            return _load(connection, name)

    def rename(self, name: str, new: str) -> None:
        with self._database.transaction(write=True) as connection:
            if connection.execute(select(tasks).filter_by(name=check_name(new))).first():
                raise BadInput(f"There is a task named '{new}' already. Choose another name.")
            connection.execute(update(tasks).filter_by(id=_row(connection, name).id).values(name=new))

    def delete(self, name: str) -> None:
        with self._database.transaction(write=True) as connection:
            task_id = _row(connection, name).id
            inductions.forget(connection, task_id)
            health.uncount(connection, task_id)
            connection.execute(delete(tasks).filter_by(id=task_id))
            connection.execute(insert(deleted_tasks).values(id=task_id))
            graph.sweep(connection)
