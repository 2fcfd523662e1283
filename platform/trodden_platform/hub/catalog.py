"""Reading the hub's tasks: search, listings, versions and scripts."""

from sqlalchemy import Connection, exists, func, select

from trodden_platform.hub import access, health, repairs
from trodden_platform.hub.access import Task
from trodden_platform.hub.accounts import Account
from trodden_platform.hub.errors import Refused
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.store import Window
from trodden_platform.hub.tables import accounts, task_words, tasks, versions
from trodden_taskgraph import crowd, limits
from trodden_taskgraph.script.compile import python_script
from trodden_taskgraph.search import query_words
from trodden_taskgraph.wire.base import Paged
from trodden_taskgraph.wire.tasks import Listing, VersionEntry

MOST_QUERY_WORDS = 12
RARE = 1_000  # tasks with a word: up to here it is quicker to sort them than to look down the most used


def listing(settings: Settings, task: Task) -> Listing:
    derived = {"name": task.full_name, "site": task.origin, "condition": health.listed_condition(settings, task)}
    return Listing(**(dict(task._mapping) | derived))


def _frequency(connection: Connection, word: str) -> int:
    holders = select(task_words.c.task_id).filter_by(word=word).limit(RARE).subquery()
    return connection.scalar(select(func.count()).select_from(holders)) or 0


def search(
    connection: Connection, settings: Settings, viewer: Account | None, text: str, owner: str | None, window: Window
) -> Paged[Listing]:
    """The tasks that have every word, the most used first."""
    words = query_words(text)
    if len(words) > MOST_QUERY_WORDS:
        raise Refused(f"A search can have {MOST_QUERY_WORDS} words. Leave some out.")
    query = select(tasks.c.id).join(accounts, accounts.c.id == tasks.c.owner_id)
    query = query.where(access.visible_to(viewer), access.standing)
    frequencies = {word: _frequency(connection, word) for word in words}
    words.sort(key=frequencies.__getitem__)
    if words and frequencies[words[0]] < RARE:
        query = query.where(tasks.c.id.in_(select(task_words.c.task_id).filter_by(word=words.pop(0))))
    for word in words:
        query = query.where(exists().where(task_words.c.task_id == tasks.c.id, task_words.c.word == word))
    if owner is not None:
        query = query.where(accounts.c.name == owner)
    order = (tasks.c.users.desc(), tasks.c.id.desc())
    # Only ids are sorted; the rest of a listing is read for the few that are wanted.
    first = query.order_by(*order).limit(window.start + window.limit + 1).correlate(None)
    found = access.all_tasks().where(tasks.c.id.in_(first)).order_by(*order)
    return window.read(connection, found, lambda task: listing(settings, task))


def history(connection: Connection, task: Task, window: Window) -> Paged[VersionEntry]:
    query = select(versions.c.number, versions.c.id, versions.c.created_at).filter_by(task_id=task.id)
    return window.read(connection, query.order_by(versions.c.number.desc()), lambda row: VersionEntry(**row._mapping))


def script(connection: Connection, task: Task, number: int, repaired: bool) -> str:
    version = access.version_of(connection, task, number)
    if repaired:
        body = list(version.body)
        promoted = repairs.offers(connection, task, version, None, ["promoted"], Window(0, limits.STEPS))
        for offer in reversed(promoted.items):
            node = body[offer.step - 1]
            # A script makes none of a runner's checks, so it takes only what the owner has read and approved.
            if offer.approved_by and crowd.fits(node, offer.variant):
                variant = node.taught.but(**{key: getattr(offer.variant, key) for key in ("page", "moves", "target")})
                body[offer.step - 1] = node.but(variants=(node.taught, variant))
        version = version.but(body=tuple(body))
    return python_script(task.name, version)
