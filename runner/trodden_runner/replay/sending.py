"""Sees a step's request through: waits for it, confirms it if the site asks, and reads the answer."""

import time
from dataclasses import replace

from trodden_runner.repair.scene import Scene
from trodden_runner.replay import holds
from trodden_runner.replay.consequences import Consequences
from trodden_runner.replay.context import Context, Way
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.format.version import Outcome
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.vetoes import SIDELINES, veto
from trodden_taskgraph.page import blockers, outcome
from trodden_taskgraph.snapshot import LiveElement, Note, Snapshot
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.text.words import concepts, ideas, mentions


def _with_alerts(page: Snapshot, watch: Consequences) -> Snapshot:
    return page.replace(notes=(*page.notes, *(Note(text=text, tone="alert") for text in watch.alerts)))


def _confirmation(scene: Scene, before: Snapshot, now: Snapshot) -> LiveElement | None:
    """The one new control that says yes to what the step meant, and to nothing more."""
    query = replace(scene.query, row=(), named=(), picked=True, tree=PageTree(heading=scene.query.tree.heading))
    query = replace(query, element=query.element.replace(section=()))
    old = {one.ref for one in before.elements if one.shown}
    # A pruned look saw only the form; the taught page says what else was there.
    there_before = set(scene.query.tree.others) if scene.pruned and now.document == before.document else set()
    there_before -= {one.title for one in now.elements if one.layer and one.shown}
    affirming = [
        one for one in now.elements
        if one.shown and one.ref not in old and one.title not in there_before
        and one.role in PRESSED and one.region not in SIDELINES and not one.listed
        and (concepts(one.title, "plain") or concepts(one.title, "grave", "actions") & ideas(query.element.title))
        and not mentions(one.title, "negation") and not veto(query, one)
    ]  # fmt: skip
    # In a dialog about cancelling, a bare 'Cancel' is the way out.
    affirming = [one for one in affirming if ideas(one.title) != {"@cancel"}]
    return affirming[0] if len(affirming) == 1 else None


async def await_request(context: Context, scene: Scene, way: Way, watch: Consequences) -> None:
    """Returns once the step's request has left, or it is clear that it will not."""
    traffic, reader, before = context.window.traffic, context.reader, scene.snapshot

    def over(_: object = None) -> bool:
        return bool(watch.sent() or watch.held())

    if await traffic.until(over, 0.15):
        return
    while not over() and time.monotonic() - watch.began < context.window.timeouts.request:
        now = await reader.settle(lambda: reader.read_page(notes=True), over)
        if over() or outcome.complaint(before, now, context.values.values()):
            return
        pressed = scene.step.effect == "commit" and scene.step.action.do in ("click", "press")
        if pressed and not way.confirm and (button := _confirmation(scene, before, now)):
            if stop := holds.objection(context, scene, button, now):
                raise stop
            way.confirm = await reader.capture(now, button)
            context.guard.permit = replace(context.guard.permit, on_probation=not _same_label(scene, button))
            await context.actor.click(button)
            watch.began = time.monotonic()


def _same_label(scene: Scene, button: LiveElement) -> bool:
    return bool(concepts(button.title, "grave") & ideas(scene.query.element.title))


async def accepted(context: Context, watch: Consequences) -> bool:
    """Whether the site took the request. Raises if it said no, or if its answer was lost."""
    request = watch.sent()
    if request is None:
        return False
    last = await watch.answered(request)
    commits = context.guard.permit.step is not None and context.guard.permit.step.effect == "commit"
    if request.status >= 400 and request.status < 500:
        await context.reader.settle()
        said = outcome.complaint(context.before_send or Snapshot(), await context.reader.read_page(notes=True))
        kind: Kind = "log-in-needed" if request.status == 401 and commits else "site-refused"
        raise Stop(kind, f"the site answered with HTTP {request.status}" + (f": '{said}'" if said else ""))
    if request.status >= 500 or (request.failure and request.failure != "Aborted") or last.status >= 500:
        what = f"HTTP {max(request.status, last.status)}" if request.status else "a broken connection"
        raise Stop("result-unknown" if commits else "site-down", f"{what} in answer to the request")
    if request.pending and request.is_document:
        raise Stop("result-unknown" if commits else "site-down", "no answer to the request")
    return 0 < request.status < 400


async def check_outcome(
    context: Context, taught: Outcome, before: Snapshot, watch: Consequences, took: bool, deed: str
) -> None:
    reader, asserted = context.reader, context.job.version.asserts_result
    verdict: list[Stop | None] = [None]

    def judged(after: Snapshot) -> bool:
        after = _with_alerts(after, watch)
        verdict[0] = outcome.judge(taught, outcome.Evidence(before, after, took, context.values, deed, asserted))
        return verdict[0] is None

    if taught.message and judged(await reader.read_page(notes=True, only=())):
        return
    deadline = time.monotonic() + context.window.timeouts.outcome
    while True:
        after = await reader.settle(
            lambda: reader.read_page(notes=True), lambda now: judged(now) and not _premature(taught.message, now)
        )
        stop = verdict[0]
        if stop is None:
            return
        if stop.kind == "site-refused" or time.monotonic() > deadline:
            break
    tree = PageTree(heading=before.heading)
    if wall := blockers.bot_check(after, tree) or (
        blockers.log_in(after, tree, 0) if stop.kind != "site-refused" else None
    ):
        stop = Stop("result-unknown", f"{wall.found}, after the request was sent") if watch.writes() else wall
    raise stop


def _premature(message: str, now: Snapshot) -> bool:
    """With no message to wait for, a page that is still loading has not had its say."""
    return not message and now.busy


async def check_on_the_way(context: Context, before: Snapshot, watch: Consequences, took: bool) -> None:
    """A commit that is not the last has no sign of success of its own, but it must not have been refused."""
    step = context.guard.permit.step
    now = await context.reader.read_page(notes=True)
    said = outcome.complaint(before, now, context.values.values())
    harmless = {outcome.masked(gaps.fill(line, [said or ""])) for line in context.job.version.outcome.harmless}
    if said and outcome.masked(said) not in harmless:
        raise Stop("site-refused", f"the page says '{said}'")
    if step and step.request and step.action.do == "click" and not watch.sent():
        raise Stop("result-unknown", "no request left the browser", expected=f"a {step.request.method} request")


async def check_refused(context: Context, before: Snapshot, watch: Consequences) -> None:
    """For a step that the site must say no to. A server that fell over has not said so."""
    try:
        await accepted(context, watch)
    except Stop as stop:
        if stop.kind in ("site-refused", "log-in-needed"):
            return
        raise

    def refuses(after: Snapshot) -> bool:
        # A new page may complain in the very words of the old one.
        earlier = before if before.document == after.document else Snapshot()
        return bool(outcome.refusal(earlier, _with_alerts(after, watch), context.values.values()))

    reader, deadline = context.reader, time.monotonic() + context.window.timeouts.outcome
    while not refuses(await reader.settle(lambda: reader.read_page(notes=True), refuses)):
        if time.monotonic() > deadline:
            raise Stop("check-failed", "no sign that the site refused it", expected="a refusal")
