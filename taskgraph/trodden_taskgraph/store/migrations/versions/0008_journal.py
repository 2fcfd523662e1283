"""The commit journal. It takes over what the attempts of runs and the documents of teachings said about commits."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

MOVED = ("sending", "not-sent", "round-done")  # the attempts that were journal entries
RESULTS = {"done": "accepted", "by-person": "accepted", "site-refused": "refused"}
BLANK: dict[str, Any] = {
    **dict.fromkeys(("task_id", "teaching", "teaching_id")),
    "job": "",
    "step": 0,
    "what": "",
    "rounds": [],
    "remaining": "commits",
    "result": "sending",
    "settled": False,
    "state": "open",
    "finished_rounds": {},
}


def upgrade() -> None:
    op.add_column("runs", sa.Column("chain", sa.String(32)))
    commits = op.create_table(
        "commits",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.String(32), nullable=False, index=True),
        sa.Column("chain", sa.String(32), nullable=False, index=True),
        sa.Column("task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE")),
        sa.Column("job", sa.String(32), nullable=False),
        sa.Column("teaching", sa.String(200)),
        sa.Column("teaching_id", sa.Integer, sa.ForeignKey("teachings.id", ondelete="CASCADE"), index=True),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("what", sa.Text, nullable=False),
        sa.Column("rounds", sa.JSON, nullable=False),
        sa.Column("remaining", sa.String(16), nullable=False),
        sa.Column("result", sa.String(16), nullable=False),
        sa.Column("settled", sa.Boolean, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("checkpoint", sa.JSON),
        sa.Column("finished_rounds", sa.JSON, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Index("ix_commits_job", "task_id", "job", "state"),
        sqlite_autoincrement=True,
    )
    connection, tables = op.get_bind(), sa.MetaData()
    tables.reflect(connection, only=("runs", "attempts", "batch_rows", "teachings"))
    if rows := [*_of_runs(connection, tables), *_of_teachings(connection, tables.tables["teachings"])]:
        op.bulk_insert(commits, rows)
    attempts = tables.tables["attempts"]
    connection.execute(sa.delete(attempts).where(attempts.c.result.in_(MOVED)))


def _of_runs(connection: sa.Connection, tables: sa.MetaData) -> list[dict[str, Any]]:
    runs, attempts, batch_rows = (tables.tables[name] for name in ("runs", "attempts", "batch_rows"))
    senders = sa.select(attempts.c.run_id).filter_by(result="sending")
    by_run = defaultdict[str, list[Any]](list)
    for attempt in connection.execute(
        sa.select(attempts).where(attempts.c.run_id.in_(senders)).order_by(attempts.c.id)
    ):
        by_run[attempt.run_id].append(attempt)
    row_is_done = {row.run_id: row.outputs is not None for row in connection.execute(sa.select(batch_rows))}
    rows: list[dict[str, Any]] = []
    done, chains = set[tuple[int, str]](), dict[tuple[int, str], str]()
    for run in connection.execute(sa.select(runs).filter_by(dry_run=False).order_by(runs.c.started_at.desc())).all():
        job = (run.task_id, run.job)
        if run.status == "done":
            done.add(job)
        if run.id not in by_run:
            continue
        # A later success ends a job's doubts, but not those of a batch's row, since the success may be an equal row's.
        finished = run.status == "done" or row_is_done.get(run.id, job in done)
        chain = run.id if finished or run.id in row_is_done else chains.setdefault(job, run.id)
        connection.execute(sa.update(runs).filter_by(id=run.id).values(chain=chain))
        sender = {"run_id": run.id, "chain": chain, "task_id": run.task_id, "job": run.job}
        closed = {"state": "finished", "finished_rounds": {}} if finished else {}
        rows += (BLANK | sender | one | closed for one in _commits(by_run[run.id]))
    return sorted(rows, key=lambda row: row["at"])


def _commits(attempts: list[Any]) -> list[dict[str, Any]]:
    commits: list[dict[str, Any]] = []
    for one in attempts:
        last = commits[-1] if commits else {}
        if one.result == "sending":
            rounds = [one.evidence["round"]] if "round" in one.evidence else []
            commits.append({"step": one.step, "rounds": rounds, "result": "sending", "at": one.at})
        elif one.result == "round-done" and last:
            key = one.evidence["round"]
            last["finished_rounds"] = last.get("finished_rounds", {}) | {key: one.evidence["outputs"]}
            last["rounds"] = [*last["rounds"], key]  # a call had no key until it had ended
        elif last.get("step") == one.step and last["result"] == "sending":
            if one.result == "not-sent":
                commits.pop()
            else:
                last["result"] = RESULTS.get(one.result, "unknown")
    return commits


def _of_teachings(connection: sa.Connection, teachings: sa.Table) -> list[dict[str, Any]]:
    rows = []
    for teaching in connection.execute(sa.select(teachings)).all():
        document = dict(teaching.document)
        if (what := document.pop("in_doubt", "")) and teaching.status == "open":
            chain = f"{teaching.id:032}"
            sender = {
                "run_id": chain,
                "chain": chain,
                "teaching": f"teaching-{teaching.id}",
                "teaching_id": teaching.id,
            }
            rows.append(BLANK | sender | {"what": what, "at": teaching.updated_at})
        connection.execute(sa.update(teachings).filter_by(id=teaching.id).values(document=document))
    return rows
