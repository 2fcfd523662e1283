"""Each version and each repair has an audience of its own."""

import sqlalchemy as sa
from alembic import op

from trodden_platform.hub.db import old_audiences

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("versions", "repairs"):
        op.add_column(table, sa.Column("visibility", sa.String(24), nullable=False, server_default="private"))
        op.add_column(table, sa.Column("team_id", sa.Integer))
    op.add_column("versions", sa.Column("owner_id", sa.Integer))
    old_audiences.fill(op.get_bind())
