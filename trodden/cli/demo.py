"""`trodden demo`."""

import asyncio

import click


@click.command()
@click.option("--headed", is_flag=True, help="Watch it in a browser window.")
def demo(headed: bool) -> None:
    """See a task taught, repaired and shared, on a bundled site and hub. Your own tasks are not touched."""
    from trodden.cli.story import tell

    asyncio.run(tell(headed))
