"""Computes the embeddings for search by meaning. A job does this, so that no lock is held while the model runs."""

from collections.abc import Sequence

from sqlalchemy import exists, select

from trodden_platform.hub.db.store import insert_new
from trodden_platform.hub.db.tables import meanings, tasks
from trodden_platform.hub.job_queue import JobType
from trodden_platform.hub.tasks import access
from trodden_taskgraph.match import embedding
from trodden_taskgraph.search.keywords import gist
from trodden_taskgraph.store.database import Database

BATCH = 200

_lacking = (tasks.c.head > 0) & ~exists().where(meanings.c.task_id == tasks.c.id)


def sign_bits(vector: bytes) -> bytes:
    """Returns one sign bit for each dimension. The fewer bits two vectors differ in, the smaller their angle."""
    import numpy

    return numpy.packbits(numpy.frombuffer(vector, numpy.int8) > 0).tobytes()


def embed_tasks(database: Database, task_ids: Sequence[int]) -> None:
    if (model := embedding.load()) is None:
        return
    for task_id in task_ids:
        with database.transaction() as connection:
            if (task := connection.execute(select(tasks).where(tasks.c.id == task_id, _lacking)).first()) is None:
                continue
            version = access.version_of(connection, task)
        vector = model.packed(gist(task.name, task.description, version))
        with database.transaction(write=True) as connection:
            # A task that was erased or reworded meanwhile must not get an outdated embedding.
            same = select(tasks.c.id).filter_by(id=task_id, head=task.head, description=task.description)
            if connection.execute(same.with_for_update(key_share=True)).first():
                insert_new(connection, meanings, task_id=task_id, signs=sign_bits(vector), vector=vector)


JOB = JobType("meaning", lambda database, _, task_ids: embed_tasks(database, list(map(int, task_ids))), batch=50)


def embed_missing(database: Database) -> bool:
    """Embeds some tasks that were published or restored without a model. Returns whether there may be more."""
    with database.transaction() as connection:
        task_ids = connection.scalars(select(tasks.c.id).where(_lacking).limit(BATCH)).all()
    if not task_ids or embedding.load() is None:
        return False
    embed_tasks(database, task_ids)
    return len(task_ids) == BATCH
