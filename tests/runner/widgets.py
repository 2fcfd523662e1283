"""One small page for each kind of interaction, with a script for it and a person's way of doing it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bench.server import Reply
from tests.lab import form

SAVE = "page.locator('#go').click()"
SAVED = "Click 'Save'  [commit]"


@dataclass
class Widget:
    pages: dict
    script: str
    person: Callable
    steps: list
    params: dict = field(default_factory=dict)
    post: dict | None = None
    outputs: dict = field(default_factory=dict)
    named: dict = field(default_factory=dict)


WIDGETS = {}


def widget(pages, script, steps, **more):
    def register(person):
        WIDGETS[person.__name__] = Widget(
            pages if isinstance(pages, dict) else {"/": pages}, script, person, steps, **more
        )

    return register


async def type_into(scope, selector, text):
    field = scope.locator(selector)
    await field.click()
    await field.page.keyboard.type(text, delay=5)


async def save(scope):
    await scope.locator("#go").click()


async def use_tool(page, tool, selector=None):
    await page.locator("trodden-toolbar").wait_for()
    box = await page.evaluate("tool => globalThis[Symbol.for('trodden')].toolAt(tool)", tool)
    await page.mouse.click(box["x"] + 5, box["y"] + 5)
    if selector:
        place = await page.locator(selector).bounding_box()
        await page.mouse.click(place["x"] + 4, place["y"] + place["height"] / 2)


@widget(
    form("<label>Email <input name=e></label><label>Note <textarea name=n></textarea></label>"),
    f"""
    page.get_by_label('Email').click()
    page.get_by_label('Email').fill('an')
    page.get_by_label('Email').fill('ana@example.org')
    page.get_by_label('Email').press('Tab')
    page.get_by_label('Note').fill('one')
    {SAVE}""",
    ["Type {email} into 'Email'", "Type {note} into 'Note'", SAVED],
    params={"email": "bo@example.net", "note": "say \"{hi}\"\nto 'all' \\ ✓"},
    post={"e": "bo@example.net", "n": "say \"{hi}\"\r\nto 'all' \\ ✓"},
)
async def text(page):
    await page.locator("h1").click()
    await type_into(page, "[name=e]", "ana@exx")
    await page.keyboard.press("Backspace")
    await page.keyboard.type("ample.org")
    await page.keyboard.press("Tab")
    await page.keyboard.type("one")
    await save(page)


@widget(
    form(
        "<label>Country <select name=c><option value=gh>Ghana<option value=ng>Nigeria<option value=ne>Niger</select></label>"
    ),
    f"page.get_by_label('Country').select_option('ng')\n{SAVE}",
    ["Choose {country} in 'Country'", SAVED],
    params={"country": "Niger"},
    post={"c": "ne"},
)
async def native_select(page):
    await page.keyboard.press("Tab")
    await page.keyboard.press("ArrowDown")
    await save(page)


@widget(
    form(
        """<span id=l>Size</span><input type=hidden name=s id=v>
        <button type=button id=b role=combobox aria-labelledby=l onclick="o.hidden=false">Pick</button>
        <ul id=o role=listbox hidden onmousedown="v.value=b.textContent=event.target.textContent;o.hidden=true">
        <li role=option>Small<li role=option>Large<li role=option>Larger</ul>"""
    ),
    f"page.get_by_role('combobox').click()\npage.get_by_role('option', name='Small').click()\n{SAVE}",
    ["Choose {size} in 'Size'", SAVED],
    params={"size": "Large"},
    post={"s": "Large"},
)
async def select_whose_options_vanish_on_mousedown(page):
    await page.locator("#b").click()
    await page.get_by_text("Small").click()
    await save(page)


@widget(
    form(
        """<label>City <input id=q role=combobox autocomplete=off></label><input type=hidden name=id id=v>
        <ul id=o role=listbox onclick="q.value=event.target.textContent;v.value=event.target.id;o.innerHTML=''"></ul>
        <script>q.oninput = () => { clearTimeout(q.t); q.t = setTimeout(() => o.innerHTML = ['Leeds','Leek','York']
          .filter(c => q.value && c.startsWith(q.value)).map(c => `<li role=option id=c-${c}>${c}`).join(''), 150) }</script>"""
    ),
    f"page.get_by_label('City').fill('Lee')\npage.get_by_role('option', name='Leeds').click()\n{SAVE}",
    ["Choose {city} in 'City'", SAVED],
    params={"city": "York"},
    post={"id": "c-York"},
)
async def autocomplete(page):
    await type_into(page, "#q", "Lee")
    await page.get_by_text("Leeds").click()
    await save(page)


@widget(
    form(
        """<label><input type=checkbox name=a> Paperless</label><label><input type=checkbox name=b checked> Offers</label>
        <input type=checkbox name=c id=c style=display:none><label for=c>Texts</label>
        <label><input type=radio name=r value=1 checked> Post</label><label><input type=radio name=r value=2> Courier</label>
        <label><input type=radio name=r value=3> Collect</label>"""
    ),
    f"""
    page.get_by_label('Paperless').check()
    page.get_by_label('Offers').click()
    page.get_by_text('Texts').click()
    page.get_by_label('Courier').check()
    {SAVE}""",
    ["Tick 'Paperless'", "Untick 'Offers'", "Tick 'Texts'", "Answer {delivery} where 'Courier' is offered", SAVED],
    named={"delivery": "Courier"},
    params={"delivery": "Collect"},
    post={"a": "on", "c": "on", "r": "3"},
)
async def checkboxes_and_radios(page):
    for label in ("Paperless", "Offers", "Texts", "Collect", "Courier"):
        await page.get_by_text(label).click()
    await save(page)


@widget(
    form("<label>Start <input type=date name=d></label>"),
    f"page.get_by_label('Start').fill('2030-03-03')\n{SAVE}",
    ["Type {start} into 'Start'", SAVED],
    params={"start": "2031-12-24"},
    post={"d": "2031-12-24"},
)
async def date(page):
    await page.keyboard.press("Tab")
    await page.keyboard.type("03032030")
    await save(page)


@widget(
    form(
        """<p>Story</p><div id=e contenteditable style="min-height:40px" oninput="t.value=e.innerText"></div>
        <textarea id=t name=t hidden></textarea>"""
    ),
    f"page.locator('#e').click()\npage.keyboard.type('Once upon')\n{SAVE}",
    ["Type {story} into 'Story'", SAVED],
    params={"story": "The end"},
    post={"t": "The end"},
)
async def rich_text(page):
    await type_into(page, "#e", "Once upon")
    await save(page)


@widget(
    "<h1>Meter</h1><form method=post action=/save><label>Reading <input name=n></label></form>",
    "page.get_by_label('Reading').fill('41')\npage.keyboard.press('Enter')",
    ["Type {reading} into 'Reading'", "Press Enter in 'Reading'  [commit]"],
    params={"reading": "52"},
    post={"n": "52"},
)
async def keys(page):
    await type_into(page, "input", "41")
    await page.keyboard.press("Enter")
    await page.wait_for_url("**/done")


@widget(
    """<style>.m ul{display:none;margin:0} .m:hover ul{display:block}</style><h1>Reports</h1><form method=post action=/save>
    <div class=m style="width:200px"><a href=# id=m>Tools</a><ul><li><button name=do value=x>Rebuild</button></ul></div></form>""",
    "page.get_by_role('link', name='Tools').hover()\npage.get_by_role('button', name='Rebuild').click()",
    ["Hover over 'Tools'", "Click 'Rebuild'  [commit]"],
    post={"do": "x"},
)
async def hover_menu(page):
    await page.locator("#m").hover()
    await page.get_by_text("Rebuild").click()


@widget(
    form(
        """<input type=hidden name=moved id=v><div ondragstart="self.held=event.target.textContent">
        <p draggable=true>Alpha</p><p draggable=true>Beta</p></div>
        <div id=bin style="height:60px" ondragover="event.preventDefault()" ondrop="v.value=held">Finished</div>"""
    ),
    f"page.get_by_text('Alpha').drag_to(page.locator('#bin'))\n{SAVE}",
    ["Drag '{card}' onto 'Finished'", SAVED],
    named={"card": "Alpha"},
    params={"card": "Beta"},
    post={"moved": "Beta"},
)
async def drag_and_drop(page):
    await page.get_by_text("Alpha").drag_to(page.locator("#bin"), steps=5)
    await save(page)


@widget(
    form(
        """<input type=hidden name=moved id=v><p id=k style="cursor:pointer;user-select:none;width:80px"
        onpointerdown="self.held=1">Token</p><div id=bin style="height:60px" onpointerup="v.value=self.held">Goal</div>"""
    ),
    f"page.drag_and_drop('#k', '#bin')\n{SAVE}",
    ["Drag 'Token' onto 'Goal'", SAVED],
    post={"moved": "1"},
)
async def drag_by_pointer_events(page):
    await page.locator("#k").drag_to(page.locator("#bin"), steps=5)
    await save(page)


@widget(
    form("""<input type=hidden name=why id=v><script>document.forms[0].onsubmit = () =>
        confirm('Close it?') && Boolean(v.value = prompt('Reason'))</script>"""),
    """
    page.once('dialog', lambda dialog: dialog.accept())
    page.on('dialog', lambda dialog: dialog.accept('Moving'))
    page.locator('#go').click()""",
    ["Click 'Save', accept 'Close it?', answer {reason} to 'Reason'  [commit]"],
    params={"reason": "Sold up"},
    post={"why": "Sold up"},
)
async def native_dialogs(page):
    page.on("dialog", lambda dialog: dialog.accept("Moving"))
    await save(page)


@widget(
    {"/": "<h1>Home</h1><a href=/tab target=_blank>Details</a>", "/tab": form("<label>Code <input name=c></label>")},
    """
    with page.expect_popup() as info:
        page.get_by_role('link', name='Details').click()
    tab = info.value
    tab.get_by_label('Code').fill('A1')
    tab.locator('#go').click()""",
    ["Click 'Details', which opens a tab", "Type {code} into 'Code'", SAVED],
    params={"code": "B2"},
    post={"c": "B2"},
)
async def new_tab(page):
    async with page.expect_popup() as info:
        await page.get_by_text("Details").click()
    await type_into(await info.value, "input", "A1")
    await save(await info.value)


def _framed(source):
    return widget(
        {
            "/": f"<h1>Pay</h1><label>Code <input></label><iframe title=Inner src={source} height=300></iframe>",
            "/inner": form("<label>Code <input name=c></label>"),
        },
        """
        frame = page.frame_locator('iframe')
        frame.get_by_label('Code').fill('A1')
        frame.locator('#go').click()""",
        ["Type {code} into 'Code'", SAVED],
        params={"code": "B2"},
        post={"c": "B2"},
    )


@_framed("/inner")
async def same_origin_frame(page):
    await type_into(page.frame_locator("iframe"), "input", "A1")
    await save(page.frame_locator("iframe"))


@_framed("@OTHER/inner")
async def cross_origin_frame(page):
    await WIDGETS["same_origin_frame"].person(page)


@widget(
    f"""<x-a><template shadowrootmode=open><x-b><template shadowrootmode=open>
    {form("<label>Plate <input name=p></label><label><input type=checkbox name=k> Van</label>")}
    </template></x-b></template></x-a>""",
    f"page.get_by_label('Plate').fill('AB1')\npage.get_by_label('Van').check()\n{SAVE}",
    ["Type {plate} into 'Plate'", "Tick 'Van'", SAVED],
    params={"plate": "CD2"},
    post={"p": "CD2", "k": "on"},
)
async def nested_shadow_roots(page):
    await type_into(page, "[name=p]", "AB1")
    await page.get_by_text("Van").click()
    await save(page)


@widget(
    {
        "/": """<main id=m><h1>Inbox</h1><a href=/new onclick="go(event)">Compose</a></main><script>
        function go(event) { event.preventDefault(); history.pushState(0, '', '/new'); setTimeout(() => m.innerHTML =
          '<h1>New</h1><label>Subject <input id=s></label><button id=go onclick=send()>Send</button>', 200) }
        async function send() { await fetch('/save', {method: 'POST', body: new URLSearchParams({s: s.value})});
          m.innerHTML = '<p role=status>Message sent.</p>' }</script>""",
        "POST /save": Reply("{}"),
    },
    f"page.get_by_text('Compose').click()\npage.get_by_label('Subject').fill('Hello')\n{SAVE}",
    ["Click 'Compose'", "Type {subject} into 'Subject'", "Click 'Send'  [commit]"],
    params={"subject": "Goodbye"},
    post={"s": "Goodbye"},
)
async def single_page_app(page):
    await page.get_by_text("Compose").click()
    await type_into(page, "#s", "Hello")
    await save(page)
    await page.get_by_text("Message sent.").wait_for()


@widget(
    """<h1>Account</h1><dl><dt>Owner<dd>Nobody<dt>Balance<dd id=b>$12.50</dl><ul><li>Tea<li>Jam</ul>
    <table><tr><th>Day<th>Sum<tr><td>Mon<td>3<tr><td>Tue<td>4</table><p id=ok>In credit</p>""",
    """
    balance = page.locator('#b').inner_text()
    items = page.locator('li').all_inner_texts()
    rows = read_table(page.locator('table'))
    expect(page.get_by_text('In credit')).to_be_visible()""",
    [
        "Read 'Balance' into {balance}",
        "Read the list under 'Account' into {items}",
        "Read the table under 'Account' into {rows}",
        "Check that 'In credit' is visible",
    ],
    outputs={
        "balance": "$12.50",
        "items": ["Tea", "Jam"],
        "rows": [{"Day": "Mon", "Sum": "3"}, {"Day": "Tue", "Sum": "4"}],
    },
)
async def reads_and_checks(page):
    for tool, selector in (("value", "#b"), ("list", "li >> nth=1"), ("list", "td >> nth=0"), ("check", "#ok")):
        await use_tool(page, tool, selector)
