"""Does a step's action to the element that was found for it."""

from dataclasses import replace

from trodden_runner.browser.script_locators import ScriptLocators
from trodden_runner.engine import codes
from trodden_runner.engine.widgets import Entered
from trodden_runner.repair.scene import Scene
from trodden_runner.replay import answers, reading
from trodden_runner.replay.context import Context, Way
from trodden_runner.replay.opening import open_page
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.grounds import MatchContext
from trodden_taskgraph.match.query import CHOSEN, TICKED, TYPED, Query, bind
from trodden_taskgraph.match.refill import refill
from trodden_taskgraph.match.relocate import Miss, relocate
from trodden_taskgraph.page.diff import diff
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.fields import for_field


async def without_target(context: Context, way: Way) -> None:
    action = way.node.step.action
    match action:
        case actions.Open():
            await open_page(context, way, action)
        case actions.Navigate(do=where):
            await context.window.navigate(where)
        case actions.Press(key=key):
            await context.actor.press(template.render(key, context.values))
        case actions.Assert():
            if found := await ScriptLocators(context.reader, context.values).failure(
                action, context.job.site.origins["main"]
            ):
                raise Stop("check-failed", found)


async def on_target(context: Context, scene: Scene, way: Way, element: LiveElement) -> None:
    action, actor = way.node.step.action, context.actor
    match action:
        case actions.Click() if way.node.step.presses_enter(element):
            await actor.press("Enter", element)
        case actions.Click():
            await actor.click(element, action)
        case actions.Hover():
            await actor.hover(element)
        case actions.Press(key=key):
            await actor.press(template.render(key, context.values), element)
        case actions.Drag():
            await actor.drag(element, await _drop_place(context, scene, way, action))
        case actions.Read():
            await actor.point(element)
            await reading.read(context, scene, way, element, action)
        case actions.Upload(files=files):
            await actor.upload(element, [context.values[name] for name in files])
            way.entered = (
                Entered(await context.reader.inspect(element))
                if element.role == "file" and way.node.step.effect == "input" and not way.node.taught.consumed
                else None
            )
        case _:
            way.entered = await enter(context, way, element)


async def enter(context: Context, way: Way, field: LiveElement, keystrokes: bool = False) -> Entered:
    action, widgets, variant = way.node.step.action, context.widgets, way.variant
    taught = way.node.taught
    assert taught.target
    was, choices = bind(taught.target.element, context.values), bind(taught.choices, context.values)
    if isinstance(action, actions.Tick) and action.answer:
        wanted = [template.render(action.answer, context.values)]
        if field.role not in CHOSEN:
            return await answers.give(context, action, field, wanted[0])
    elif isinstance(action, actions.Tick):
        if field.role not in CHOSEN:
            return await widgets.tick(field, action.on)
        wanted, choices = [was.title], ((was.title, was.attributes.get("value", was.title)),)
    elif isinstance(action, actions.Choose):
        wanted = list(bind(action.options, context.values))
    else:
        assert isinstance(action, actions.Fill)
        context.secrets.check_field(names_in(action), field, context.reader.url_of(field))
        if entered := await _in_code_fields(context, action, field):
            return entered
        written = (
            one.written for one in context.job.version.parameters if one.name == template.sole_name(action.value)
        )
        text = for_field(template.render(action.value, context.with_secrets), was, field, next(written, ()))
        became_list = field.role in CHOSEN and was.role not in CHOSEN and not names_in(action) & context.secrets.names
        if field.role in TYPED and field.tag != "select" and not became_list:
            by_keys = keystrokes or variant.keystrokes
            return await widgets.fill(field, text, keystrokes=by_keys, read_back=not taught.consumed)
        wanted = [text]
    if field.role in TICKED:
        return await widgets.tick(field, True)
    if field.tag == "select":
        return await widgets.select(field, wanted, choices)
    entered = Entered(field)
    for option in wanted:
        entered = await widgets.choose(entered.field, option, choices, insist=bool(taught.option))
    return entered


async def _in_code_fields(context: Context, action: actions.Fill, field: LiveElement) -> Entered | None:
    """For a one-time code, and for any value that is asked for in a row of boxes."""
    value, name = template.render(action.value, context.with_secrets), template.sole_name(action.value) or ""
    one_time = any(one.name == name and one.one_time for one in context.job.version.secrets)
    if one_time:
        value = await codes.code_from(value, lambda period: context.job.spend(name, period))
        context.secrets.redactor.add(name, value)
        await context.actor.conceal([field], value)
    boxes = (
        codes.boxes_from(await context.reader.read_page(), field) if codes.may_be_box(field) and len(value) > 1 else []
    )
    # Unmarked, small fields in a row may each take several characters, as the quarters of a card number do.
    if not boxes or not (field.single or one_time):
        return await context.widgets.fill(field, value, read_back=False) if one_time else None
    if len(boxes) != len(value):
        raise Stop("value-not-accepted", f"{len(boxes)} boxes for {action.value}, which has {len(value)} characters")
    if names_in(action) & context.secrets.names:
        context.secrets.fields += boxes
        await context.actor.conceal(boxes, value)
    await context.actor.point(field)
    await codes.type_into_boxes(context.actor, boxes, value)
    return Entered(field.replace(value=value[0]))


async def retype(context: Context) -> bool:
    """Types again, key by key, what was filled in at once: some pages only listen to the keyboard."""
    again = [
        entry for entry in context.entries
        if isinstance(entry.node.step.action, actions.Fill) and entry.entered and not entry.entered.keystrokes
    ]  # fmt: skip
    snapshot = await context.reader.read_page()
    fields = [
        (entry, now)
        for entry in again
        if entry.entered and (now := snapshot.by_ref(entry.entered.field.ref)) and now.shown
    ]
    for entry, field in fields:
        entry.entered = replace(await enter(context, entry, field, keystrokes=True), keystrokes=True)
        await context.actor.leave(field)
    return bool(fields)


async def _drop_place(context: Context, scene: Scene, way: Way, action: actions.Drag) -> LiveElement:
    queries = [Query.aside(one.onto.element, action.onto.row, context.values) for one in way.node.variants if one.onto]
    snapshot = await context.reader.read_page(content=queries[-1].element.tag)
    queries = [refill(query, snapshot) for query in queries]
    if place := next(filter(None, (diff(query, snapshot).element for query in queries)), None):
        return place
    result = relocate(MatchContext(queries[0], snapshot), [one for one in snapshot.elements if one.shown])
    if isinstance(result, Miss):
        raise Stop(result.kind, result.found, expected=f"{describe_element(queries[0].element)} to drop on")
    way.onto = await context.reader.capture(snapshot, result.element)
    return result.element
