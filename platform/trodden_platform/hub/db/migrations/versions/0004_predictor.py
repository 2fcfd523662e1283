"""The examples that members share, and the predictor that is trained on them."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "examples",
        sa.Column("account_id", sa.Integer, sa.ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("signs", sa.JSON, nullable=False),
        sa.Column("needed", sa.Boolean, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "predictors",
        sa.Column("at", sa.DateTime(timezone=True), primary_key=True),
        sa.Column("document", sa.JSON, nullable=False),
    )
