"""The files that batches were read from, and the file that each sent row belongs to."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("batch_rows", sa.Column("file", sa.Text, nullable=False, server_default=""))
    op.add_column("batch_rows", sa.Column("scope", sa.String(32), nullable=False, server_default=""))
    op.add_column("batch_rows", sa.Column("seen", sa.Integer, nullable=False, server_default="0"))
    op.add_column("batch_rows", sa.Column("former", sa.JSON, nullable=False, server_default="[]"))
    op.create_table(
        "batch_files",
        sa.Column("task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("batch", sa.String(32), primary_key=True),
        sa.Column("file", sa.Text, primary_key=True),
        sa.Column("scope", sa.String(32), primary_key=True),
        sa.Column("reading", sa.Integer, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("waiting", sa.JSON, nullable=False),
        sa.Column("finished", sa.Boolean, nullable=False),
    )
    # The path was kept among the hashes of the values.
    rows = sa.table("batch_rows", sa.column("run_id"), sa.column("marks", sa.JSON), sa.column("file"))
    connection = op.get_bind()
    for run_id, marks in connection.execute(sa.select(rows.c.run_id, rows.c.marks)).all():
        file = marks.pop("@file", "")
        connection.execute(sa.update(rows).where(rows.c.run_id == run_id).values(marks=marks, file=file))
