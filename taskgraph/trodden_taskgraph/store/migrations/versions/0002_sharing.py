"""Links to hubs, the outbox, and what the anonymizer must know."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _column(name: str, kind: Any, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=key, nullable=False)


def _task(key: bool) -> sa.Column[Any]:
    return sa.Column(
        "task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=key, nullable=False
    )


def upgrade() -> None:
    op.create_table("links", _task(key=True), _column("document", sa.JSON))
    op.create_table(
        "offers",
        _task(key=True),
        _column("rank", sa.Integer, key=True),
        _column("origin", sa.String(300)),
        _column("step_id", sa.String(32)),
        _column("document", sa.JSON),
    )
    op.create_index("ix_offers_step_id", "offers", ["step_id"])
    op.create_table(
        "outbox",
        _column("id", sa.String(32), key=True),
        _task(key=False),
        _column("hub", sa.Text),
        _column("document", sa.JSON),
        _column("created_at", sa.DateTime(timezone=True)),
    )
    op.create_table("terms", _column("term", sa.String(200), key=True), _column("rule", sa.String(8)))
    op.create_table(
        "typed",
        _column("id", sa.Integer, key=True),
        _task(key=False),
        _column("name", sa.String(64)),
        _column("value", sa.Text),
    )
    op.create_index("ix_typed_task_id", "typed", ["task_id"])
