"""The lists and pickers that a browser draws outside its page, and that a mirror therefore cannot show."""

from dataclasses import dataclass

from playwright.async_api import Locator, Page

OPENING_KEYS = (" ", "Enter", "F4", "Alt+ArrowDown", "Alt+ArrowUp")  # of a select
ICON_PIXELS = 28  # at a field's end, where its picker's button is
CHOOSE_MS = 2_000
CONTROLS = (
    "select:not([multiple])",
    "input:is([list], [type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color])",
)
DESCRIBE = """element => element.size > 1 && element.options || element.readOnly ? null : {
  kind: element.options ? "select" : element.list ? "text" : element.type,
  value: element.options ? String(element.selectedIndex) : element.value,
  options: element.options ? [...element.options].map(one => one.disabled || one.hidden ? null : one.label)
    : [...element.list?.options ?? []].map(one => one.value),
}"""


@dataclass(frozen=True)
class Popup:
    kind: str  # "select", "text" for a field with suggestions, or an input's type
    value: str  # of a select, the index of its option
    options: list[str | None]  # None for one that cannot be chosen
    place: tuple[float, float]  # its control's lower left corner, as fractions of the picture


async def find(page: Page, size: tuple[float, float], clicked_x: float | None) -> tuple[Locator, Popup] | None:
    """The control whose pop-up a click at `clicked_x` would open or, with none, one of the `OPENING_KEYS`."""
    selector = f"{CONTROLS[0]}:focus" if clicked_x is None else ", ".join(f"{one}:hover:enabled" for one in CONTROLS)
    for frame in (one for one in page.frames if one.url):
        if not await (control := frame.locator(selector).first).count():
            continue
        found, box = await control.evaluate(DESCRIBE), await control.bounding_box()
        if not (found and box and all(size)):
            return None
        # A click on the text of a date or of a field with suggestions begins typing.
        if found["kind"] in ("select", "color") or (clicked_x or 0) > box["x"] + box["width"] - ICON_PIXELS:
            await control.focus(timeout=CHOOSE_MS)
            return frame.locator(":focus").last, Popup(
                **found, place=(box["x"] / size[0], (box["y"] + box["height"]) / size[1])
            )
    return None


async def answer(control: Locator, popup: Popup, value: str) -> None:
    if popup.kind == "select":
        await control.select_option(index=int(value), timeout=CHOOSE_MS)
    else:
        await control.fill(value, timeout=CHOOSE_MS)
