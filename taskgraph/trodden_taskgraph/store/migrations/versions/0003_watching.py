"""Log-ins, checks and alerts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _column(name: str, kind: Any, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=key, nullable=False)


def _task() -> sa.Column[Any]:
    return sa.Column("task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    word, moment = sa.String(16), sa.DateTime(timezone=True)
    op.create_table("task_profiles", _task(), _column("profile", sa.String(64)))
    op.create_table("untouchable", _column("origin", sa.String(300), key=True), _column("why", word))
    op.create_table("spent_codes", _column("account", sa.String(400), key=True), _column("period", sa.Integer))
    op.create_table(
        "checks",
        _task(),
        _column("state", word),
        _column("detail", sa.Text),
        _column("at", moment),
        _column("due", moment),
        _column("failures", sa.Integer),
    )
    op.create_table(
        "alerts",
        _column("id", sa.Integer, key=True),
        _column("channel", sa.String(32)),
        _column("kind", word),
        _column("title", sa.Text),
        _column("body", sa.Text),
    )
