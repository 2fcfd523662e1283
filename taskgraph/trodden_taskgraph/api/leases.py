"""Leases: a hub's way of sharing the checking of a task among all who watch it."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from trodden_taskgraph.api.base import Answer, Body, FullName, Id
from trodden_taskgraph.format.base import Frozen

MOST_WATCHED = 500


class Watched(Frozen):
    task: FullName
    version: Id


class LeaseRequest(Body):
    """The tasks that a watcher's user chose, and that it is ready to check now."""

    tasks: Annotated[tuple[Watched, ...], Field(min_length=1, max_length=MOST_WATCHED)]
    most: Annotated[int, Field(ge=1, le=MOST_WATCHED)] = 1


class Lease(Answer):
    """A watcher's turn to check a task. It ends with the holder's next report of the task, or when it expires."""

    task: FullName
    expires_at: datetime


class Leases(Answer):
    leases: tuple[Lease, ...]  # the most urgent first
    unmanaged: tuple[FullName, ...]  # the hub has no such task, or a newer version: the watcher decides for itself
    retry_after: int  # seconds until any of the rest may be worth asking for
