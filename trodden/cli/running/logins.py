"""Commands for profiles and secrets."""

from __future__ import annotations

import asyncio
import sys
from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli.console.keyboard import read_line
from trodden.cli.console.output import say, table
from trodden.cli.console.terminal import Terminal
from trodden_taskgraph.errors import BadInput, TroddenError

if TYPE_CHECKING:
    from trodden_runner.sites import SiteSecret
    from trodden_taskgraph.format.version import Parameter
    from trodden_taskgraph.store.library.tasks import Task


@click.command()
@click.argument("profile")
@click.argument("url", required=False)
def login(profile: str, url: str | None) -> None:
    """Log in to a site in a browser window, and save the session as PROFILE.

    Close the window when you have logged in. Tasks can then use the session with --profile PROFILE.
    """
    origins = asyncio.run(_wiring.login(profile, url, Terminal()))
    with _wiring.open_home() as home:
        if not any(home.profiles.get(profile).state.values()):
            home.profiles.delete(profile)
            raise TroddenError("No site left anything in the browser, so there is no session to keep. Log in first.")
    say(f"Kept '{profile}', for {', '.join(origins) or 'no new site'}. Use it with --profile {profile}.", "green")


@click.command()
@click.argument("profile")
def logout(profile: str) -> None:
    """Delete a profile (a saved log-in) from this machine. This does not end the session on the site."""
    with _wiring.open_home() as home:
        home.profiles.delete(profile)
    say(f"Deleted '{profile}'.", "green")


@click.command()
def profiles() -> None:
    """List your profiles (saved log-ins), with their sites and the tasks that use them."""
    with _wiring.open_home() as home:
        users = {name: home.logins.profile_of(home.tasks.get(name).id) for name in home.tasks.names()}
        rows = []
        for name in home.profiles.names():
            domains = sorted({cookie["domain"].lstrip(".") for cookie in home.profiles.get(name).state["cookies"]})
            rows.append((name, ", ".join(domains), ", ".join(task for task, used in users.items() if used == name)))
    if rows:
        table(("PROFILE", "COOKIES OF", "TASKS"), rows)
    else:
        say("There are no profiles. Make one with `trodden login PROFILE URL`.")


@click.group()
def secret() -> None:
    """Store the passwords and other secrets that tasks need.

    They are kept in your operating system's keyring, or in an encrypted vault on a server. Tasks on the same site share
    secrets that have the same name.
    """


site_option = click.option(
    "--site", metavar="URL", help="The site that the secret is for, if you run the task with --site."
)


def _chosen(task: Task, name: str | None) -> list[Parameter]:
    found = [one for one in task.version.secrets if name in (None, one.name)]
    if not found:
        names = ", ".join(one.name for one in task.version.secrets) or "none"
        raise BadInput(f"'{task.name}' has no secret{f' {name!r}' * bool(name)}. It has: {names}.")
    return found


def _value(parameter: Parameter, account: str, alone: bool) -> str:
    from trodden_runner.engine.codes import check_seed
    from trodden_taskgraph.values.typed import check_value

    if Terminal().present:
        value = asyncio.run(read_line(f"{'The seed of ' * parameter.one_time}{account}: ", hidden=True))
    elif alone:
        text = sys.stdin.buffer.read(1_000_000).decode("utf-8-sig", "surrogateescape")
        value = text.removesuffix("\n").removesuffix("\r")
    else:
        raise BadInput("The task has several secrets, and standard input holds one. Name it.")
    if not value:
        raise BadInput(f"No value was given for {parameter.name}. Type it, or send it on standard input.")
    check_value(parameter.name, value)
    if parameter.one_time:
        check_seed(value)
    return value


@secret.command("set")
@click.argument("task_name", metavar="TASK")
@click.argument("name", required=False)
@site_option
def set_(task_name: str, name: str | None, site: str | None) -> None:
    """Store a task's secret. Without NAME, store each of its secrets.

    Trodden asks for the value, or reads it from standard input.
    """
    from trodden_runner.keys import keys_of
    from trodden_runner.runs.values import keyring_account
    from trodden_taskgraph.format.site import Site

    with _wiring.open_home() as home:
        task = home.tasks.get(task_name)
        keys = keys_of(home.path, home.logins.profile_of(task.id))
        bound, chosen = Site.bind(task.version.site, {"main": site} if site else {}), _chosen(task, name)
        for parameter in chosen:
            had = keys.get(account := keyring_account(parameter, bound))
            keys.set(account, _value(parameter, account, len(chosen) == 1))
            for slot in parameter.slots:
                home.logins.mark(bound.origins[slot], None, only_if="refused")
            say(f"Kept {account} in {keys.name}.", "green")
            if had and not home.logins.profile_of(task.id):
                say("It replaces the one that all tasks on that site used. For a second account, use a --profile.")


@secret.command("site")
@click.argument("url")
@click.argument("which", type=click.Choice(["password", "proxy", "certificate"]), default="password")
@click.option("--delete", "forget", is_flag=True, help="Delete the stored password.")
def of_site(url: str, which: SiteSecret, forget: bool) -> None:
    """Store the password for a site's HTTP authentication, proxy or client certificate."""
    from trodden_runner.keys import keys_of
    from trodden_runner.sites import account_of
    from trodden_taskgraph import settings
    from trodden_taskgraph.format.site import origin_of, web_address
    from trodden_taskgraph.format.version import Parameter

    keys, account = keys_of(settings.home_path()), account_of(origin_of(web_address(url)), which)
    keys.set(account, None if forget else _value(Parameter(name=which, kind="secret"), account, alone=True))
    say(f"{'Removed' if forget else 'Kept'} {account} {'from' if forget else 'in'} {keys.name}.", "green")


@secret.command()
@click.argument("task_name", metavar="TASK")
@click.argument("name", required=False)
@site_option
def delete(task_name: str, name: str | None, site: str | None) -> None:
    """Delete a task's stored secret. Without NAME, delete all of its secrets."""
    from trodden_runner.keys import keys_of
    from trodden_runner.runs.values import keyring_account
    from trodden_taskgraph.format.site import Site

    with _wiring.open_home() as home:
        task = home.tasks.get(task_name)
        keys = keys_of(home.path, home.logins.profile_of(task.id))
        for parameter in _chosen(task, name):
            account = keyring_account(parameter, Site.bind(task.version.site, {"main": site} if site else {}))
            if was_kept := keys.get(account) is not None:
                keys.set(account, None)
            say(f"{account} {'is gone from' if was_kept else 'was not in'} {keys.name}.")


@secret.command("list")
def list_() -> None:
    """List the secrets that your tasks need, and where each is stored. Their values are not shown."""
    from trodden_runner.keys import keys_of
    from trodden_runner.runs.values import from_environment, keyring_account
    from trodden_taskgraph.format.site import Site

    with _wiring.open_home() as home:
        rows = []
        for task in map(home.tasks.get, home.tasks.names()):
            keys = keys_of(home.path, home.logins.profile_of(task.id))
            for one in task.version.secrets:
                account = keyring_account(one, Site(task.version.site))
                places = ["the environment"] * bool(from_environment(one.name)) + [keys.name] * bool(keys.get(account))
                place = " and ".join(places) or "nowhere"
                rows.append((task.name, account, place))
    table(("TASK", "SECRET", "FOUND IN"), rows)


COMMANDS = (login, logout, profiles, secret)
