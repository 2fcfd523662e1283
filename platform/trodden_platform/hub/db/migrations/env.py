"""Alembic's entry point. `Database` hands it an open connection."""

from alembic import context

from trodden_platform.hub.db.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
