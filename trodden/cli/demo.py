"""`trodden demo`."""

import asyncio

import click


@click.command()
@click.option("--headed", is_flag=True, help="Watch it in a browser window.")
def demo(headed: bool) -> int:
    """See a task taught, run, and repaired after a redesign, on a bundled site. Your own tasks are not touched."""
    from trodden.cli.story import tell

    return 0 if asyncio.run(tell(headed)) else 1
