"""Reading the hub's tasks: search, listings, versions and scripts."""

from sqlalchemy import Connection, exists, func, select

from trodden_platform.hub.db.statements import among
from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.db.tables import accounts, task_words, tasks, versions
from trodden_platform.hub.errors import Refused
from trodden_platform.hub.health import health
from trodden_platform.hub.repairs import repairs
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.nearest import Nearest
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph import limits
from trodden_taskgraph.api.base import Paged
from trodden_taskgraph.api.tasks import Listing, VersionEntry
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match import embedding
from trodden_taskgraph.script.compile import python_script
from trodden_taskgraph.search.keywords import query_words
from trodden_taskgraph.sharing import crowd

MOST_QUERY_WORDS = 12
RARE = 1_000  # if fewer tasks have a word, sorting them is quicker than scanning all tasks by popularity


def listing(settings: Settings, task: Task) -> Listing:
    derived = {"name": task.full_name, "site": task.origin, "condition": health.listed_condition(settings, task)}
    return Listing(**(dict(task._mapping) | derived))


def _frequency(connection: Connection, word: str) -> int:
    holders = select(task_words.c.task_id).filter_by(word=word).limit(RARE).subquery()
    return connection.scalar(select(func.count()).select_from(holders)) or 0


def _by_words(
    connection: Connection, viewer: Account | None, words: list[str], owner: str | None, most: int
) -> list[int]:
    query = select(tasks.c.id).join(accounts, accounts.c.id == tasks.c.owner_id)
    query = query.where(access.visible_to(viewer), access.available)
    frequencies = {word: _frequency(connection, word) for word in words}
    words.sort(key=frequencies.__getitem__)
    if words and frequencies[words[0]] < RARE:
        query = query.where(tasks.c.id.in_(select(task_words.c.task_id).filter_by(word=words.pop(0))))
    for word in words:
        query = query.where(exists().where(task_words.c.task_id == tasks.c.id, task_words.c.word == word))
    if owner is not None:
        query = query.where(accounts.c.name == owner)
    return list(connection.scalars(query.order_by(tasks.c.users.desc(), tasks.c.id.desc()).limit(most)))


def search(
    connection: Connection,
    settings: Settings,
    viewer: Account | None,
    text: str,
    owner: str | None,
    paging: PageRange,
    nearest: Nearest | None,
) -> Paged[Listing]:
    """Finds the tasks that have every word, most used first, and then those of similar meaning, nearest first."""
    words, most = query_words(text), paging.start + paging.limit + 1
    if len(words) > MOST_QUERY_WORDS and not (nearest and embedding.load()):
        raise Refused(f"A search by words alone can have {MOST_QUERY_WORDS} of them. Leave some out.")
    ids = _by_words(connection, viewer, words, owner, most) if len(words) <= MOST_QUERY_WORDS else []
    near = nearest.find(connection, viewer, text, owner) if nearest and words and len(ids) < most else {}
    for task_id in ids:
        near.pop(task_id, None)
    # Only ids are sorted; the rest of a listing is read for the few that are wanted.
    page = paging.of([*ids, *near])
    rows = connection.execute(access.all_tasks().where(among(connection, tasks.c.id, page.items)))
    found = {task.id: listing(settings, task) for task in rows}
    items = (found[one].replace(closeness=round(near[one], 3)) if one in near else found[one] for one in page.items)
    return Paged(items=tuple(items), next=page.next)


def history(connection: Connection, viewer: Account | None, task: Task, paging: PageRange) -> Paged[VersionEntry]:
    columns = *versions.c["number", "id", "created_at", "visibility"], audience.team_name(versions).label("team")
    return paging.read(
        connection, access.versions_for(viewer, task, *columns), lambda row: VersionEntry(**row._mapping)
    )


def script(connection: Connection, viewer: Account | None, task: Task, number: int, repaired: bool) -> str:
    row = access.version_row(connection, task, number, viewer)
    version = Version.model_validate(row.document)
    if repaired:
        body = list(version.body)
        promoted = repairs.offers(connection, viewer, task, row, None, ["promoted"], PageRange(0, limits.STEPS))
        for offer in reversed(promoted.items):
            node = body[offer.step - 1]
            # A script makes none of a runner's checks, so it takes only what the owner has read and approved.
            if offer.approved_by and crowd.fits(node, offer.variant):
                variant = node.taught.replace(
                    **{key: getattr(offer.variant, key) for key in ("page", "moves", "target")}
                )
                body[offer.step - 1] = node.replace(variants=(node.taught, variant))
        version = version.replace(body=tuple(body))
    try:
        return python_script(task.name, version)
    except BadInput as error:
        raise Refused(str(error)) from None
