"""What the dashboard reads: health, reviews of repairs, and what waits for a person."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

SUMS = """
INSERT INTO healths (task_id, origin, seen_at, runs, done)
SELECT tasks.id, json_extract(versions.document, '$.site.main'), versions.created_at,
    (SELECT count(*) FROM runs WHERE task_id = tasks.id AND status IS NOT NULL),
    (SELECT count(*) FROM runs WHERE task_id = tasks.id AND status = 'done')
FROM tasks JOIN versions ON versions.task_id = tasks.id AND versions.number = tasks.head
"""
DAYS = """
INSERT INTO tallies (day, runs, done)
SELECT date(started_at, 'localtime'), count(*), sum(status = 'done') FROM runs WHERE status IS NOT NULL GROUP BY 1
"""


def _needed(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _task() -> sa.Column[Any]:
    return sa.Column("task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    for name, kind in (
        ("checking", sa.Boolean),
        ("repaired", sa.Integer),
        ("broke", sa.Boolean),
        ("counted", sa.Boolean),
    ):
        op.add_column("runs", _needed(name, kind, server_default="0"))
    op.create_table(
        "healths",
        _task(),
        _needed("origin", sa.String(300)),
        sa.Column("condition", sa.String(16)),
        _needed("detail", sa.Text, server_default=""),
        _needed("seen_at", sa.DateTime(timezone=True)),
        _needed("runs", sa.Integer, server_default="0"),
        _needed("done", sa.Integer, server_default="0"),
    )
    op.create_table(
        "tallies", _needed("day", sa.Date, primary_key=True), _needed("runs", sa.Integer), _needed("done", sa.Integer)
    )
    op.create_table(
        "repairs",
        _task(),
        _needed("id", sa.String(32), primary_key=True),
        _needed("step_id", sa.String(32)),
        _needed("source", sa.String(16)),
        _needed("reason", sa.Text),
        sa.Column("confidence", sa.Float),
        sa.Column("run_id", sa.String(32)),
        _needed("at", sa.DateTime(timezone=True)),
        sa.Column("verdict", sa.String(16)),
        sa.Column("variant", sa.JSON),
    )
    op.create_table(
        "waits",
        _task(),
        _needed("job", sa.String(32), primary_key=True),
        sa.Column("run_id", sa.String(32), sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
        _needed("given", sa.JSON),
    )
    op.create_table(
        "questions",
        _needed("id", sa.String(32), primary_key=True),
        _needed("document", sa.JSON),
        sa.Column("picture", sa.LargeBinary),
        sa.Column("answer", sa.Integer),
    )
    op.create_table("deleted_tasks", sa.Column("id", sa.Integer, primary_key=True))
    op.execute("UPDATE runs SET counted = status IS NOT NULL")
    op.execute(SUMS)
    op.execute(DAYS)
