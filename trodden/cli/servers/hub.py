"""`trodden hub`: the operator's commands. They work on the hub's database, and need no token."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from trodden.cli.console.output import say, show, table, when
from trodden.cli.servers import fleet

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from trodden_platform.hub.settings import Settings


def _settings() -> Settings:
    from trodden_platform.hub.settings import Settings

    return Settings.from_environment()


@contextmanager
def _connected() -> Iterator[Connection]:
    from trodden_platform.hub.db.store import open_database, sqlite_file
    from trodden_platform.hub.settings import text_of

    if not text_of("DATABASE") and not (file := sqlite_file()).exists():
        say(f"There is no hub in {file.parent} yet, so this starts one. For another, set TRODDEN_HOME.", "yellow")
    with closing(open_database()) as database, database.transaction(write=True) as connection:
        yield connection


@click.group()
def hub() -> None:
    """Run and administer a hub, the server through which people share tasks.

    These commands use the database that TRODDEN_HUB_DATABASE names. If that is not set, they use hub.db in
    TRODDEN_HOME.
    """


for one in fleet.COMMANDS:
    hub.add_command(one)


@hub.command("add-user")
@click.argument("name")
def add_user(name: str) -> None:
    """Create a trusted account, and print its access token."""
    from trodden_platform.hub.users import accounts, audit

    with _connected() as connection:
        token = accounts.issue_token(connection, accounts.create(connection, name, True, audit.OPERATOR), "first")
    show(token.token)


@hub.command("reset-token")
@click.argument("name")
def reset_token(name: str) -> None:
    """Revoke all of an account's tokens, and print a new one."""
    from trodden_platform.hub.users import accounts

    with _connected() as connection:
        accounts.revoke_all(connection, account := accounts.named(connection, name))
        token = accounts.issue_token(connection, account, "reset")
    show(token.token)


@hub.command()
@click.option("--trusted", is_flag=True, help="Make the new account trusted, so that its runs can confirm repairs.")
@click.option(
    "--days",
    type=click.IntRange(1, 365),
    default=14,
    show_default=True,
    help="The number of days until the code expires.",
)
def invite(trusted: bool, days: int) -> None:
    """Create an invitation code, which one person can use with `trodden account join`."""
    from trodden_platform.hub.users import accounts

    with _connected() as connection:
        code = accounts.invite(connection, trusted, timedelta(days=days))
    show(code)


@hub.command()
def users() -> None:
    """List the accounts."""
    from trodden_platform.hub.users import accounts

    with _connected() as connection:
        rows = accounts.everyone(connection)
    states = {one.id: "suspended" if one.suspended else "trusted" if one.trusted else "untrusted" for one in rows}
    table(("NAME", "STANDING", "JOINED"), [(one.name, states[one.id], when(one.created_at)) for one in rows])


def _switch(name: str, key: str, help: str) -> None:
    @hub.command(name, help=help)
    @click.argument("account", metavar="NAME")
    @click.option("--undo", is_flag=True, help="Reverse this command's effect on the account.")
    def command(account: str, undo: bool) -> None:
        from trodden_platform.hub.library import moderation

        with _connected() as connection:
            moderation.set_account(connection, _settings(), account, **{key: not undo})
        say(f"{account} is {'not ' * undo}{key}.", "green")


_switch("trust", "trusted", "Trust an account, so that its runs confirm repairs and count towards a task's health.")
_switch(
    "suspend", "suspended", "Suspend an account. It is locked out, its tasks are hidden, and its runs stop counting."
)


@hub.command()
@click.option("--dismiss", metavar="OWNER/NAME", help="Dismiss the reports about this task.")
def flags(dismiss: str | None) -> None:
    """List the tasks that users have reported."""
    from trodden_platform.hub.library import moderation

    with _connected() as connection:
        if dismiss:
            moderation.dismiss_flags(connection, moderation.any_task(connection, dismiss))
        rows = moderation.open_flags(connection)
    cells = [(when(one.at), one.task, one.account, one.kind, one.remark) for one in rows]
    table(("WHEN", "TASK", "BY", "KIND", ""), cells)


@hub.command("take-down")
@click.argument("name", metavar="OWNER/NAME")
@click.option("--reason", default="no reason was given", help="The reason to show to anyone who asks for the task.")
@click.option("--erase", is_flag=True, help="Also erase all of its versions permanently.")
@click.option("--undo", is_flag=True, help="Make the task available again.")
def take_down(name: str, reason: str, erase: bool, undo: bool) -> None:
    """Make a task unavailable on the hub."""
    from trodden_platform.hub.library import moderation, publishing
    from trodden_platform.hub.users import audit

    if erase and undo:
        raise click.UsageError("Give --erase or --undo, not both.")
    with _connected() as connection:
        task = moderation.any_task(connection, name)
        if erase:  # first, to keep the lock order
            publishing.erase(connection, _settings(), audit.OPERATOR, task, None)
        moderation.take_down(connection, task, None if undo else reason)
    say(f"{name} is {'back' if undo else 'erased' if erase else 'down'}.", "green")


@hub.command("hand-over")
@click.argument("name", metavar="OWNER/NAME")
@click.argument("new_owner", metavar="ACCOUNT")
def hand_over(name: str, new_owner: str) -> None:
    """Transfer an abandoned task to another account. Its old name keeps working."""
    from trodden_platform.hub.library import moderation
    from trodden_platform.hub.tasks import access

    with _connected() as connection:
        task = moderation.any_task(connection, name)
        access.version_row(connection, task)
        moved = moderation.hand_over(connection, _settings(), task, new_owner)
    say(f"It is now {moved.full_name}.", "green")


@hub.command("audit")
@click.argument("name", metavar="[OWNER/NAME]", required=False)
@click.option("--last", type=click.IntRange(1), default=100, show_default=True, help="The number of events to show.")
def audit_(name: str | None, last: int) -> None:
    """Show the audit trail of a task. Without OWNER/NAME, show the changes to accounts."""
    from trodden_platform.hub.db.store import PageRange
    from trodden_platform.hub.library import moderation
    from trodden_platform.hub.users import audit

    with _connected() as connection:
        task_id = moderation.any_task(connection, name).id if name else None
        events = audit.trail(connection, task_id, PageRange(0, last)).items
    table(("WHEN", "WHO", "WHAT", ""), [(when(one.at), one.actor, one.what, one.detail) for one in events])
