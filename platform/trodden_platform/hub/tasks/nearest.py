"""Finds the tasks whose embeddings are nearest to a text's.

Each process keeps the sign bits of every embedding in memory, and uses them only to pick candidates. The database
decides how close a candidate is, and who may see it.
"""

import threading
from collections.abc import Sequence
from typing import Any

import numpy
from sqlalchemy import Connection, select

from trodden_platform.hub.db.statements import among
from trodden_platform.hub.db.tables import accounts, meanings, members, tasks
from trodden_platform.hub.tasks import access
from trodden_platform.hub.tasks.embeddings import sign_bits
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.match import embedding
from trodden_taskgraph.search.keywords import RELATED, sentence

CANDIDATES = 200  # and so the most that a search finds by meaning
LOOK_BACK = 200  # ids to read again, since on PostgreSQL a row can be committed after rows with later ids
WORDS = embedding.DIMENSIONS // 64
# The rows of `_facts`, which has a column for each task id. A new audience or owner gives a task a new embedding row.
ROW, PUBLIC, OWNER, TEAM = range(4)


class Nearest:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._signs: Any = numpy.zeros((WORDS, 0), numpy.uint64)
        self._facts: Any = numpy.zeros((4, 0), numpy.int32)
        self._latest = 0

    def find(self, connection: Connection, viewer: Account | None, text: str, owner: str | None) -> dict[int, float]:
        """Returns the cosine similarity of each related task by its id, nearest first."""
        if (model := embedding.load()) is None:
            return {}
        vector = model.packed(sentence(text))
        self._load_new(connection)
        query = select(tasks.c.id, meanings.c.vector).join(meanings).join(accounts, accounts.c.id == tasks.c.owner_id)
        query = query.where(among(connection, tasks.c.id, self._candidates(connection, viewer, vector, owner)))
        query = query.where(access.visible_to(viewer), access.available)
        rows = connection.execute(query if owner is None else query.where(accounts.c.name == owner)).all()
        close = zip(embedding.cosines(vector, [row.vector for row in rows]), (row.id for row in rows), strict=True)
        return {task_id: cosine for cosine, task_id in sorted(close, reverse=True) if cosine >= RELATED}

    def _candidates(
        self, connection: Connection, viewer: Account | None, vector: bytes, owner: str | None
    ) -> list[int]:
        """Picks candidates among the tasks that the viewer may see, so that private ones cannot crowd them out."""
        with self._lock:
            signs, facts = self._signs, self._facts
        wanted = facts[PUBLIC] > 0
        if viewer:
            joined = connection.scalars(select(members.c.team_id).filter_by(account_id=viewer.id)).all()
            wanted |= (facts[OWNER] == viewer.id) | numpy.isin(facts[TEAM], joined)
        if owner is not None:
            wanted &= facts[OWNER] == (connection.scalar(select(accounts.c.id).filter_by(name=owner)) or -1)
        ids = numpy.flatnonzero(wanted)
        if len(ids) > CANDIDATES:
            asked = numpy.frombuffer(sign_bits(vector), numpy.uint64)[:, None]
            apart = numpy.bitwise_count(signs ^ asked).sum(axis=0, dtype=numpy.int32)[ids]
            ids = ids[numpy.argpartition(apart, CANDIDATES)[:CANDIDATES]]
        return list(ids.tolist())

    def _load_new(self, connection: Connection) -> None:
        columns = (meanings.c.id, meanings.c.task_id, meanings.c.signs, tasks.c.visibility, tasks.c.owner_id)
        query = select(*columns, tasks.c.team_id).join(tasks).order_by(meanings.c.id)
        with self._lock:
            recent = query.where(meanings.c.id > self._latest - LOOK_BACK).execution_options(yield_per=5_000)
            for rows in connection.execute(recent).partitions():
                self._remember(rows)

    def _remember(self, rows: Sequence[Any]) -> None:
        if (missing := max(row.task_id for row in rows) + 1 - self._facts.shape[1]) > 0:
            room = ((0, 0), (0, missing + 1_000))
            self._signs, self._facts = numpy.pad(self._signs, room), numpy.pad(self._facts, room)
        for row_id, task_id, signs, visibility, owner_id, team_id in rows:
            if row_id > self._facts[ROW, task_id]:  # an older transaction may read an older row
                self._signs[:, task_id] = numpy.frombuffer(signs, numpy.uint64)
                self._facts[:, task_id] = (row_id, visibility == "public", owner_id, team_id or 0)
        self._latest = max(self._latest, rows[-1].id)
