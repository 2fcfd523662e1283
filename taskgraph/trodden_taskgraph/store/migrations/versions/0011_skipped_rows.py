"""Which rows of a batch the user has skipped, and their keys without what a spreadsheet may rewrite."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("batch_rows", sa.Column("skipped", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("batch_rows", sa.Column("loose", sa.JSON, nullable=False, server_default="{}"))
