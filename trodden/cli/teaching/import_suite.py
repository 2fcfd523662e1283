"""`trodden import`, for a whole suite."""

from __future__ import annotations

import asyncio
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from trodden import _wiring
from trodden.cli.console.output import one_line, say
from trodden_taskgraph.errors import BadInput, TroddenError

if TYPE_CHECKING:
    from trodden_runner.importers.sources import Source
    from trodden_runner.ports import Draft, Person
    from trodden_runner.suite.importing import ImportOptions


def _print_result(word: str, colour: str, text: str, detail: object = "") -> None:
    say(f"{word:<9}", colour, end="")
    say(one_line(text))
    if detail:
        say(indent(str(detail), " " * 9))


def _places(sources: Sequence[Source], where: Path | str) -> list[Path | str]:
    from trodden_runner.suite.importing import names_for
    from trodden_taskgraph.format.taskfile import check_name
    from trodden_taskgraph.format.testfile import SUFFIX

    names = names_for(sources)
    if isinstance(where, Path):
        where.mkdir(parents=True, exist_ok=True)
        return [where / f"{name}{SUFFIX}" for name in names]
    titles = [name.rpartition("/")[2] for name in names]
    titles = titles if len(set(titles)) == len(titles) else [name.replace("/", ".") for name in names]
    wishes = [where] if len(sources) == 1 else [f"{where}.{title}" for title in titles]
    return [check_name(one if len(one) <= 80 else f"{one[:74]}-{n}") for n, one in enumerate(wishes, 1)]


async def _keep(place: Path | str, draft: Draft, person: Person) -> bool:
    from trodden_runner.suite.importing import write
    from trodden_runner.teach.saving import save_draft

    if isinstance(place, Path):
        write(place, draft)
        return True
    with _wiring.open_home() as home:
        return await save_draft(home, place, draft, "taught by import", person, None, named=()) is not None


async def _teach(
    todo: dict[Path | str, Source], options: ImportOptions, where: Path | str, person: Person
) -> Counter[str]:
    from trodden_runner.runs.values import variable_for
    from trodden_runner.suite.importing import secrets_in, teach_each
    from trodden_runner.suite.secrets import SecretNames
    from trodden_runner.teach.importing import promise_of
    from trodden_taskgraph.contract.held import how_to_confirm, unconfirmed_steps

    counted, places, used = Counter[str](), iter(todo), set[str]()
    site = options.site or "its site"
    promise = promise_of(options.gate())
    if not await person.confirm(
        f"Teaching carries out each of {len(todo)} tests on {site} for real, {promise}. Go on?"
    ):
        return Counter(declined=len(todo))
    secrets = SecretNames(secrets_in(where) if isinstance(where, Path) else ())
    async for taught in teach_each(list(todo.values()), options, person, secrets):
        place = next(places)
        if isinstance(taught, TroddenError):
            _print_result("failed", "red", todo[place].title, taught)
            counted["failed"] += 1
        elif await _keep(place, taught, person):
            held = unconfirmed_steps(taught.version)
            _print_result(
                "ok", "green", str(place), held and f"Step {held[0]} was not sent. {how_to_confirm(str(place))}"
            )
            counted["imported"] += 1
            used |= {one.name for one in taught.version.parameters}
        else:
            counted["declined"] += 1
    for name in sorted({*options.named, *options.fresh} - used) if counted["imported"] else ():
        say(f"Warning: no test has a parameter '{name}'.", "yellow")
    if secrets.used:
        say(f"\nNo secret was written. To run them, set {', '.join(map(variable_for, sorted(secrets.used)))}.")
    return counted


def import_tests(
    sources: Sequence[Source], options: ImportOptions, where: Path | str, reviewer: Callable[[], Person]
) -> int:
    """Imports several tests, and returns the exit status. `where` is a folder for test files, or a name for tasks."""
    from trodden_runner.runs.values import check_new_names

    check_new_names(options.named)
    counted, todo = Counter[str](), {}
    for source, place in zip(sources, _places(sources, where), strict=True):
        if isinstance(place, Path) and place.exists():
            _print_result("kept", "cyan", f"{place} is there already; delete it to import it again")
            counted["kept"] += 1
        elif isinstance(source.content, BadInput):
            _print_result("refused", "red", source.title, source.content)
            counted["refused"] += 1
        else:
            todo[place] = source
    for _, helper in sorted({(one.group, helper) for one in sources for helper in one.helpers}):
        _print_result("helper", "cyan", f"{helper} does not stand alone, so it is part of the tests that run it")
    if todo:
        counted += asyncio.run(_teach(todo, options, where, reviewer()))
    status = 2 if counted["refused"] else 1 if counted["failed"] or counted["declined"] else 0
    say(", ".join(f"{count} {word}" for word, count in (+counted).items()) + ".", "red" if status else "green")
    if isinstance(where, Path) and counted["imported"]:
        say(f"Run them with `trodden test {shlex.quote(str(where))}`.")
    return status
