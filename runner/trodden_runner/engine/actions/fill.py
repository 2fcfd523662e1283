"""Puts a text into a field, or into whatever widget has replaced the field."""

from contextlib import suppress

from trodden_runner.browser.errors import Stale
from trodden_runner.engine import codes
from trodden_runner.engine.calendars import DatePicker, day_of, type_in_parts
from trodden_runner.engine.command import ActionResult, Command, ReplayInfo, Tools, perform
from trodden_runner.engine.widgets import Entered
from trodden_taskgraph.contract.stored import is_search_control
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match.query import CHOSEN, TYPED, bind, takes_typing
from trodden_taskgraph.page.calendars import date_parts
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.fields import for_field, holds_value, is_date


@perform.register
async def fill(action: Fill, command: Command, tools: Tools) -> ActionResult:
    field, stored = command.element, command.stored
    text = template.render(action.value, {**command.values, **tools.secrets.values})
    if stored is None:
        return ActionResult(await _type_as_given(field, text, command.keystrokes, tools))
    tools.secrets.check_field(names_in(action), field, tools.reader.url_of(field))
    if entered := await _fill_code(action, field, text, stored, tools):
        return ActionResult(entered)
    taught = stored.node.taught
    assert taught.target
    was, parameter = bind(taught.target.element, command.values), stored.parameter_of(action.value)
    if field.readonly and is_date(text, field):
        return ActionResult(await DatePicker(tools, field, None).pick([day_of(text, parameter)]))
    is_part = field.role == "spinbutton" and parameter is not None and parameter.kind == "date"
    if is_part and (parts := date_parts(await tools.reader.read_page(), field)):
        return ActionResult(await type_in_parts(tools, parts, day_of(text, parameter)))
    text = for_field(text, was, field, parameter.written if parameter else ())
    became_list = field.role in CHOSEN and was.role not in CHOSEN and not names_in(action) & tools.secrets.names
    # A search box's suggestion leads somewhere, or completes a word. It is not the text that was typed.
    became_list &= not (takes_typing(field) and (is_search_control(was) or ideas(was.title) & {"@search", "@filter"}))
    if field.role not in TYPED or field.tag == "select" or became_list:
        picked = await tools.widgets.pick(field, [text], taught, command.values)
        # A suggestion may only complete the last word, and so spoil a text that was whole.
        now = picked.field.value if takes_typing(field) else ""
        if not now or any(holds_value(one, field, now) for one in (text, *picked.chosen)):
            return ActionResult(picked)
    keystrokes = command.keystrokes or stored.variant.keystrokes
    entered = await tools.widgets.fill(field, text, keystrokes=keystrokes, read_back=not taught.consumed)
    is_other_picker = field.attributes.get("type", "text") == "text" and was.attributes != field.attributes
    if parameter and parameter.kind == "date" and is_other_picker:
        with suppress(Stale):  # a date picker may take what was typed only at this key
            await tools.actor.press("Tab", entered.field)
    return ActionResult(entered)


async def _type_as_given(field: LiveElement, text: str, keystrokes: bool, tools: Tools) -> Entered | None:
    """While teaching, nothing is known about the field, so the value is neither adapted nor read back."""
    boxes = codes.boxes_from(await tools.reader.read_page(), field) if codes.is_seed(text) else []
    if boxes or (codes.is_seed(text) and codes.is_code_field(field)):
        code = await codes.code_from(text)
        one_each = len(boxes) == len(code)
        await (codes.type_into_boxes(tools.actor, boxes, code) if one_each else tools.actor.fill(field, code))
    elif field.attributes.get("type") == "code":
        async with tools.actor.using(field, text) as locator:
            await locator.focus()
            await (locator.page.keyboard.insert_text(text) if keystrokes else locator.fill(text))
        return Entered(field.replace(value=await tools.actor.copy(field)), pasted=True)
    elif keystrokes:
        await tools.actor.type(field, text, replace=False)
        return Entered(await tools.reader.inspect(field) if field.value.strip() else field, keystrokes=True)
    else:
        await tools.actor.fill(field, text)
    return None


async def _fill_code(action: Fill, field: LiveElement, value: str, stored: ReplayInfo, tools: Tools) -> Entered | None:
    """Enters a one-time code, or any value that is asked for in a row of boxes. None if the value is neither."""
    name = template.sole_name(action.value) or ""
    one_time = any(one.name == name and one.kind == "secret" and one.one_time for one in stored.parameters)
    if one_time:
        value = await codes.code_from(value, lambda period: stored.claim_code_period(name, period))
        tools.secrets.redactor.add(name, value)
        await tools.actor.conceal([field], value)
    may_have_boxes = codes.may_be_box(field) and len(value) > 1
    boxes = codes.boxes_from(await tools.reader.read_page(), field) if may_have_boxes else []
    # Small fields with no length limit may each take several characters, as the quarters of a card number do.
    if not boxes or not (field.single or one_time):
        return await tools.widgets.fill(field, value, read_back=False) if one_time else None
    if len(boxes) != len(value):
        raise Stop("value-not-accepted", f"{len(boxes)} boxes for {action.value}, which has {len(value)} characters")
    if names_in(action) & tools.secrets.names:
        tools.secrets.fields += boxes
        await tools.actor.conceal(boxes, value)
    await tools.actor.point(field)
    await codes.type_into_boxes(tools.actor, boxes, value)
    return Entered(field.replace(value=value[0]))
