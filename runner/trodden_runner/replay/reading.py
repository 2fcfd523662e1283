"""Reads a value, a list or a table, through all its pages if the step says so."""

from typing import Any

from trodden_runner.repair import pager
from trodden_runner.repair.scene import Scene
from trodden_runner.replay.context import Context, Way
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import PRESSED, bind
from trodden_taskgraph.match.relocate import Miss
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import plain

FIRST = ("1", "page 1", "go to page 1", "first", "first page")


async def _once(context: Context, way: Way, element: LiveElement, action: Read) -> Any:
    stored = template.render(way.variant.items or way.node.taught.items, context.values)
    column = bind(way.node.taught.column, context.values)
    value = await context.reader.read(element, action.shape, action.attribute, stored, column, action.resolved)
    if value is None and action.shape == "list" and stored.count(">") == 1 and "." not in stored:
        # Whole items are still whole items under another tag; a part of each could now be any part.
        value = await context.reader.read(element, "list", None, ":scope > *")
    if value is None:
        raise Stop("meaning-changed", f"{describe_element(element)}, but it no longer holds such a {action.shape}")
    return value


async def read(context: Context, scene: Scene, way: Way, element: LiveElement, action: Read) -> None:
    value = await _once(context, way, element, action)
    if action.every_page and not context.job.validation:
        value = await _Pages(context, scene, way, action).all(element, value)
    context.outputs[action.output] = value
    if isinstance(value, str):
        context.values[action.output] = value


class _Pages:
    def __init__(self, context: Context, scene: Scene, way: Way, action: Read) -> None:
        self._context, self._scene, self._way, self._action = context, scene, way, action

    async def all(self, element: LiveElement, rows: list[Any]) -> list[Any]:
        scene, pages, start = self._scene, [rows], self._context.window.page.url
        seen = {repr(rows)}
        await scene.settle()
        while control := pager.next_control(scene, element, posting=True):
            if len(seen) >= limits.READ_PAGES:
                raise Stop("too-many", f"more than {limits.READ_PAGES:,} pages")
            await self._turn(control)
            element, rows = await self._look(element)
            if repr(rows) in seen:
                await scene.reader.settle(scene.read_page, quiet=scene.reader.timeouts.next_page)
                element, rows = await self._look(element)
            if repr(rows) in seen:
                break
            seen.add(repr(rows))
            scene.tried.add(f"page {len(seen)}")
            # "Load more" keeps what was there.
            pages = [*pages[:-1], rows] if rows[: len(pages[-1])] == pages[-1] else [*pages, rows]
        if len(pages) > 1 and scene.upcoming:
            await self._back(start)
        return [row for page in pages for row in page]

    async def _turn(self, control: LiveElement) -> None:
        scene, exchanges = self._scene, self._context.window.traffic.exchanges
        mark, moves = len(exchanges), len(scene.moves)
        moved = await scene.move("click", control)
        del scene.moves[moves:]
        if not moved or any(
            one.blocked and one.kind != "Ping" and self._context.job.site.slot_of(one.url) for one in exchanges[mark:]
        ):
            why = "it is covered, or sends a request that was not taught as safe"
            raise Stop("meaning-changed", f"more pages behind {describe_element(control)}, but {why}")

    async def _look(self, before: LiveElement) -> tuple[LiveElement, list[Any]]:
        scene = self._scene
        found = scene.follow() or scene.match()
        element = scene.snapshot.by_ref(before.ref) or (None if isinstance(found, Miss) else found.element)
        if element is None:
            raise Stop(
                "target-gone", f"a further page, '{scene.snapshot.heading}', without such a {self._action.shape}"
            )
        return element, await _once(self._context, self._way, element, self._action)

    async def _back(self, start: str) -> None:
        """The steps to come were taught on the first page."""
        scene, window = self._scene, self._context.window
        controls = (
            one for one in scene.snapshot.elements if one.role in PRESSED and one.shown and "/tr[" not in one.path
        )
        if window.page.url != start:
            await window.goto(start)
        elif first := next((one for one in controls if plain(one.title) in FIRST), None):
            await self._turn(first)
        else:
            await window.navigate("reload")
