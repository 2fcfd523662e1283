"""`trodden hub`: the commands that run a hub's processes, and move its data."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from trodden.cli.console.output import say
from trodden_taskgraph.errors import BadInput


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="The port to listen on.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Use 0.0.0.0 to accept connections from other machines.",
)
@click.option(
    "--sign-up/--no-sign-up",
    default=None,
    help="Whether anyone can create an account without an invitation. Such accounts start as untrusted.",
)
@click.option(
    "--origin",
    "origins",
    metavar="URL",
    multiple=True,
    help="Accept tasks only for this site. You can repeat the option, and use * as a wildcard.",
)
def serve(port: int, host: str, **given: Any) -> None:
    """Start the hub's web server."""
    from trodden_platform.hub.app import create_app
    from trodden_platform.hub.db.store import open_database
    from trodden_platform.hub.fleet import logs, workers
    from trodden_platform.hub.settings import Settings
    from trodden_platform.web import server

    logs.configure()
    settings = Settings.from_environment(**{key: value for key, value in given.items() if value not in (None, ())})
    with (
        suppress(KeyboardInterrupt),  # a signal is the normal way to stop a server
        closing(open_database()) as database,
        server.listen(host, port) as listener,
        workers.in_process(database, settings),
    ):
        logs.announce(f"The hub is at {server.address(listener)}. Add an account with `trodden hub add-user NAME`.")
        server.serve(create_app(database, settings), listener)


@click.command()
@click.option("--browsers", is_flag=True, help="Run only the jobs that check tasks in the hub's own browsers.")
@click.option(
    "--concurrency", type=click.IntRange(1, 256), default=2, show_default=True, help="The number of worker processes."
)
def worker(browsers: bool, concurrency: int) -> None:
    """Run the hub's background jobs. TRODDEN_HUB_REDIS must be set."""
    from trodden_platform.hub.fleet import logs, workers
    from trodden_platform.hub.settings import Settings

    logs.configure()
    raise click.exceptions.Exit(workers.work(Settings.from_environment(), browsers, concurrency))


@click.command()
def beat() -> None:
    """Run the scheduler that sends recurring and unfinished jobs to the workers. TRODDEN_HUB_REDIS must be set."""
    from trodden_platform.hub.fleet import logs, workers
    from trodden_platform.hub.settings import Settings

    logs.configure()
    workers.beat(Settings.from_environment())


@click.command()
def migrate() -> None:
    """Create the hub's database tables, or upgrade them to this version of Trodden."""
    from trodden_platform.hub.db.store import open_database

    with closing(open_database()) as database:
        say(f"The schema at {database} is up to date.", "green")


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup_(file: Path) -> None:
    """Back up the hub's database to a file. The hub can keep running meanwhile."""
    from trodden_platform.hub.db import backup
    from trodden_platform.hub.db.store import open_database, sqlite_file
    from trodden_platform.hub.settings import text_of

    # Opening it would make an empty hub, whose backup would replace the last good one.
    if not text_of("DATABASE") and not (missing := sqlite_file()).exists():
        raise BadInput(f"There is no hub in {missing.parent} to back up. Set TRODDEN_HOME or TRODDEN_HUB_DATABASE.")
    with closing(open_database()) as database:
        say(f"{backup.write(database, file):,} rows of {database} are in {file}.", "green")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Restore a backup into an empty SQLite or PostgreSQL database."""
    from trodden_platform.hub.db import backup
    from trodden_platform.hub.db.store import open_database

    with closing(open_database()) as database:
        say(f"{backup.restore(database, file):,} rows are restored to {database}.", "green")


COMMANDS = (serve, worker, beat, migrate, backup_, restore)
