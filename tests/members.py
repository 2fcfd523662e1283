"""For tests in which several users share a `Community`."""

from sqlalchemy import select

from tests.lab import trodden
from trodden_platform.hub.db.tables import metadata


def as_user(member, *words, status=0):
    env = {"TRODDEN_HOME": member.home.path, "TRODDEN_HUB": member.hub.url, "TRODDEN_TOKEN": member.hub.token}
    done = trodden(*words, env=env)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def stored_on(community):
    """Every text in the hub's database, in lower case."""
    with community.database.transaction() as connection:
        rows = [row for table in metadata.sorted_tables for row in connection.execute(select(table))]
    return str([cell for row in rows for cell in row if not isinstance(cell, bytes)]).lower()
