"""A hub on loopback with a few members, each with a home of their own."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from trodden.demo.user import User
from trodden_platform.hub.app import create_app
from trodden_platform.hub.db.store import open_database
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.users import accounts, audit
from trodden_platform.web import server
from trodden_runner.hub import pulling
from trodden_runner.hub.client import Hub
from trodden_runner.hub.options import PublishOptions
from trodden_runner.hub.transport import Address
from trodden_runner.publishing import Publisher
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


@dataclass(frozen=True)
class Member(User):
    address: Address

    async def publish(self, name: str, **asked: Any) -> str:
        """For the whole community, unless another audience is asked for."""
        task = self.home.tasks.get(name)
        async with Hub(self.address) as hub:
            publisher = Publisher(self.home, hub)
            options = PublishOptions(**{"visibility": "team" if "team" in asked else "public", **asked})
            await publisher.prepare(task, await publisher.complete(task, options))
            return (await publisher.send()).name

    async def pull(self, name: str, number: int | None = None, **sites: str) -> Task:
        async with Hub(self.address) as hub:
            found = await pulling.fetch(self.home, hub, name, number)
            return await pulling.accept(self.home, hub, found.with_sites(sites))


class Community:
    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        self._folder, self._settings, self._stack = folder, settings or Settings(), ExitStack()

    def __enter__(self) -> Self:
        self.database = self._stack.enter_context(closing(open_database(self._folder / "hub")))
        self.url = self._stack.enter_context(server.in_background(create_app(self.database, self._settings)))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add_user(self, name: str) -> str:
        with self.database.transaction(write=True) as connection:
            account = accounts.create(connection, name, True, audit.OPERATOR)
            return accounts.issue_token(connection, account, "first").token

    def join(self, name: str, home: Home | None = None) -> Member:
        home = home or self._stack.enter_context(Home(self._folder / "homes" / name))
        return Member(name, home, Address(self.url, self.add_user(name)))
