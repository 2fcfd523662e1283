"""How a task's repairs came about, and what its user has said of them."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select, update

from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import attempts, repairs, runs

Verdict = Literal["approved", "rejected"]


@dataclass(frozen=True)
class RepairInfo:
    source: str = "local"
    reason: str = ""
    run_id: str | None = None
    at: datetime = field(default_factory=now)
    verdict: Verdict | None = None


def repair_id(variant: Variant) -> str:
    """Returns a repair's id, which stays the same when a real run proves what a check had found."""
    return variant.replace(provisional=None).digest()


def ids_in(version: Version) -> set[str]:
    return {repair_id(variant) for node in version.body for variant in node.variants[1:]}


def note(connection: Connection, task_id: int, step: Step, variant: Variant, info: RepairInfo) -> None:
    key = {"task_id": task_id, "id": repair_id(variant)}
    if not connection.execute(select(repairs.c.id).filter_by(**key)).first():
        connection.execute(insert(repairs).values(**key, step_id=step.digest(), **asdict(info)))


def reject(connection: Connection, task_id: int, step: Step, variant: Variant) -> None:
    note(connection, task_id, step, variant, RepairInfo(source=""))
    row = update(repairs).filter_by(task_id=task_id, id=repair_id(variant))
    connection.execute(row.values(verdict="rejected", variant=variant.data()))


def follow(connection: Connection, task_id: int, version: Version) -> None:
    """Drops records that the new head does not need. A rejection lasts while its step does and its repair is out."""
    kept, steps = ids_in(version), {node.step.digest() for node in version.body}
    for row in connection.execute(select(repairs).filter_by(task_id=task_id)).all():
        if (row.id in kept or row.step_id not in steps) if row.verdict == "rejected" else row.id not in kept:
            connection.execute(delete(repairs).filter_by(task_id=task_id, id=row.id))


def restore(connection: Connection, task_id: int, head: Version, version: Version) -> None:
    """The repairs that a rollback brings back are to be reviewed again."""
    present = ids_in(head)
    for node in version.body:
        for variant in (one for one in node.variants[1:] if repair_id(one) not in present):
            note(connection, task_id, node.step, variant, RepairInfo(source="rollback"))


def carry_over(connection: Connection, task_id: int, before: Version, after: Version) -> None:
    """An edit such as a rename changes a repair's id. Its record follows, or it would seem to have been approved."""

    def place(variant: Variant) -> object:
        element = variant.target and variant.target.element
        return element and (element.path, element.box), len(variant.moves), variant.route

    kept, had = ids_in(after), ids_in(before)
    gone = [one for node in before.body for one in node.variants[1:] if repair_id(one) not in kept]
    for node in after.body:
        for variant in (one for one in node.variants[1:] if repair_id(one) not in had):
            if was := next((one for one in gone if place(one) == place(variant)), None):
                gone.remove(was)
                row = update(repairs).filter_by(task_id=task_id, id=repair_id(was)).prefix_with("OR IGNORE")
                connection.execute(row.values(id=repair_id(variant), step_id=node.step.digest()))


class Repairs(Repository):
    def info(self, task_id: int) -> dict[str, RepairInfo]:
        """Returns how each repair came about, by repair id. One that came with an imported file has no entry."""
        rows = self._rows(select(repairs).filter_by(task_id=task_id))
        return {
            row.id: RepairInfo(row.source, row.reason, row.run_id, row.at.replace(tzinfo=UTC), row.verdict)
            for row in rows
        }

    def to_review(self, task_id: int) -> int:
        return self._value(select(func.count()).select_from(repairs).filter_by(task_id=task_id, verdict=None)) or 0

    def rejected(self, task_id: int) -> list[tuple[str, Variant]]:
        """Returns the rejected variants, each with the id of its step."""
        rows = self._rows(select(repairs).filter_by(task_id=task_id, verdict="rejected"))
        return [(row.step_id, Variant.model_validate(row.variant)) for row in rows]

    def approve(self, task_id: int, step: Step, variant: Variant) -> None:
        with self._database.transaction(write=True) as connection:
            note(connection, task_id, step, variant, RepairInfo(source=""))
            row = update(repairs).filter_by(task_id=task_id, id=repair_id(variant), verdict=None)
            connection.execute(row.values(verdict="approved"))

    def uses(self, task_id: int, most_runs: int) -> dict[tuple[str, bool], int]:
        """Counts how many of the latest runs followed each stored variant, by whether the step then worked."""
        latest = select(runs.c.id).filter_by(task_id=task_id).order_by(runs.c.started_at.desc()).limit(most_runs)
        worked = attempts.c.result.in_(("done", "checked", "skipped")).label("worked")
        query = select(attempts.c.variant_id, worked, func.count()).where(attempts.c.run_id.in_(latest))
        rows = self._rows(query.group_by(attempts.c.variant_id, worked))
        return {(variant_id, bool(well)): number for variant_id, well, number in rows}
