"""The examples that the predictor learns from."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "examples",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE"), index=True),
        sa.Column("teaching_id", sa.Integer, sa.ForeignKey("teachings.id", ondelete="CASCADE"), index=True),
        sa.Column("episode", sa.String(32), nullable=False),
        sa.Column("site", sa.String(300), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("step_id", sa.String(32), nullable=False),
        sa.Column("signs", sa.JSON, nullable=False),
        sa.Column("words", sa.JSON, nullable=False),
        sa.Column("picture", sa.LargeBinary, nullable=False),
        sa.Column("risk", sa.Float, nullable=False),
        sa.Column("response", sa.String(16), nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
        sa.Column("by_hand", sa.Integer, nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("attended", sa.Boolean, nullable=False, index=True),
    )
