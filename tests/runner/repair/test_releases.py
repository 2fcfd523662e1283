"""Kinds of change that new releases of real applications have made, each on a page of a few lines."""

import json
from dataclasses import dataclass, field

import pytest

from bench.server import Reply
from tests.lab import form

pytestmark = pytest.mark.usefixtures("impatient")

SEND = """<p role=status id=said></p><script>const send = async (path, fields, method = 'POST') => {
  await fetch(path, {method, body: new URLSearchParams(fields)}); said.textContent = 'Saved' }</script>"""
SAVE = "\npage.get_by_role('button', name='Save').click()"
FILES = ("agenda.txt", "budget.csv", "contacts.csv")


@dataclass
class Change:
    old: str
    new: str
    steps: str
    posts: list | None  # None if the run must stop, and send nothing
    params: dict = field(default_factory=dict)


def files(row, tools=""):
    return f"<h1>Files</h1>{tools}<ul>{''.join(f'<li><span>{name}</span> ' + row.replace('@', name) for name in FILES)}</ul>{SEND}"


def bulk(box):
    archive = "send('/archive', {file: document.querySelector(':checked').dataset.file})"
    return files(f"<input type=checkbox data-file=@ {box}>", f'<button onclick="{archive}">Archive</button>')


TICK = "page.locator('li', has_text='budget.csv').get_by_role('checkbox').check()\npage.get_by_text('Archive').click()"
ARCHIVED = [{"path": "/archive", "file": "budget.csv"}]
DELETE = "page.locator('li', has_text='budget.csv').get_by_role('button').click()"
DELETED = [{"path": "/delete", "file": "budget.csv"}]


def deleting(label, attributes=""):
    return files(f"""<button {attributes} onclick="send('/delete', {{file: '@'}})">{label}</button>""")


def asking(yes):
    ask = f"""<div id=box role=dialog class=danger hidden><p>Do you really want to delete this?</p>
        <button onclick="box.hidden = true, send('/delete', {{file: picked}})" {yes}</button></div>
        <style>[data-label]::before {{ content: attr(data-label) }}</style>"""
    return files("""<button onclick="picked = '@', box.hidden = false">Delete</button>""") + ask


def lines(count, attributes=""):
    line = f"<div><input placeholder=Account {attributes}></div>"
    sent = "send('/entries', [...entry.querySelectorAll('input')].map((one, n) => ['line' + n, one.value]).filter(one => one[1]))"
    return f"""<header><input placeholder=Account></header><h1>Entry</h1>
        <form id=entry onsubmit="{sent}; return false">{line * count}<button>Save</button></form>{SEND}"""


TWO_LINES = "\n".join(
    f"page.get_by_placeholder('Account').nth({n}).fill('{name}')" for n, name in ((1, "Cash"), (2, "Rent"))
)
RENAME = "page.locator('li', has_text='budget.csv').get_by_role('button').click()\npage.get_by_label('New name').fill('plan.csv')"
IN_DIALOG = (
    files("""<button onclick="picked = '@', box.showModal()">Rename</button>""")
    + """<dialog id=box>
    <label>New name <input id=to></label><button onclick="box.close(), send('/rename', {file: picked, to: to.value})">Save</button></dialog>"""
)
IN_PLACE = (
    files("""<button onclick="picked = '@', to.hidden = false, to.focus()">Rename</button>""")
    + """
    <input id=to hidden onkeydown="event.key == 'Enter' && send('/rename', {file: picked, to: to.value})">"""
)
NOTE = "<label>Note <input name=note></label>"
TYPE_NOTE = "page.get_by_label('Note').fill('Gate is stuck')" + SAVE


def date_field(classes, event):
    return form(f"<label>Due <input class={classes} {event}></label><input type=hidden name=due id=due>")


DATE_BOXES = " / ".join(
    f"""<span role=spinbutton contenteditable aria-label={part} id={part} onfocus="textContent = ''"
    oninput="due.value = [year, month, day].map(one => one.textContent).join('-')">00</span>"""
    for part in ("month", "day", "year")
)


def search(role, on_pick=""):
    options = f'<ul role=listbox id=hints hidden><li role=option onclick="{on_pick}">red pens</ul>'
    return form(
        f"<label>Item <input name=item id=item {role} oninput='hints.hidden = false'></label>{options * bool(role)}<i id=hints></i>"
    )


def menu(label):
    return f"""<h1>Files</h1><button onclick="items.hidden = false">New</button><ul role=menu id=items hidden>
        <li role=menuitem onclick="send('/create', {{kind: 'text'}})">{label}Text file
        <li role=menuitem onclick="send('/create', {{kind: 'folder'}})">{label}Folder</ul>{SEND}"""


CHANGES = {
    "a row's checkbox is named after its row": Change(
        bulk("title='Click to move or archive'"), bulk("aria-label='Select file \"@\"'"), TICK, ARCHIVED
    ),
    "a row's checkbox now means something else": Change(
        bulk("aria-label='Select row'"), bulk("aria-label='Shared with everyone'"), TICK, None
    ),
    "an emoji with a tooltip": Change(deleting("Delete"), deleting("❌", "title=Delete"), DELETE, DELETED),
    "an emoji with another tooltip": Change(deleting("Delete"), deleting("❌", "title=Refund"), DELETE, None),
    "a red question": Change(deleting("Delete"), asking(">Confirm"), DELETE, DELETED),
    "a label that a style sheet draws": Change(deleting("Delete"), asking("data-label=Confirm>"), DELETE, DELETED),
    "like lines, unchanged": Change(
        lines(2), lines(2), TWO_LINES + SAVE, [{"path": "/entries", "line0": "Cash", "line1": "Rent"}]
    ),
    "more like lines, with suggestions": Change(
        lines(2),
        f"<div>{lines(3, 'role=combobox')}</div>",
        TWO_LINES + SAVE,
        [{"path": "/entries", "line0": "Cash", "line1": "Rent"}],
    ),
    "a dialog becomes editing in place": Change(
        IN_DIALOG, IN_PLACE, RENAME + SAVE, [{"path": "/rename", "file": "budget.csv", "to": "plan.csv"}]
    ),
    "editing in place does something else": Change(
        IN_DIALOG, IN_PLACE.replace("/rename", "/copy"), RENAME + SAVE, None
    ),
    "a return address in the query": Change(
        form(NOTE, action="/notes/save"),
        form(NOTE, action="'/notes/save?_origin=/'"),
        TYPE_NOTE,
        [{"path": "/notes/save?_origin=/", "note": "Gate is stuck"}],
    ),
    "an unlabelled date field has moved": Change(
        form("<input type=date oninput='due.value = value'><input type=hidden name=due id=due>"),
        form("<div><input type=date oninput='due.value = value'></div><input type=hidden name=due id=due>"),
        "page.locator('[type=date]').fill('2027-03-17')" + SAVE,
        [{"path": "/save", "due": "2027-04-01"}],
        {"date": "2027-04-01"},
    ),
    "a date picker that waits for Tab": Change(
        date_field("old", "oninput='due.value = value'"),
        date_field("new", "onkeydown=\"event.key == 'Tab' && (due.value = value)\""),
        "page.get_by_label('Due').fill('2027-03-17')" + SAVE,
        [{"path": "/save", "due": "2027-04-01"}],
        {"due": "2027-04-01"},
    ),
    "a date is typed in three boxes": Change(
        date_field("old", "oninput='due.value = value'"),
        form(f"<fieldset><legend>Due</legend>{DATE_BOXES}</fieldset><input type=hidden name=due id=due>"),
        "page.get_by_label('Due').fill('2027-03-17')\npage.get_by_label('Due').press('Escape')" + SAVE,
        [{"path": "/save", "due": "2027-04-01"}],
        {"due": "2027-04-01"},
    ),
    "a suggestion completes only the last word": Change(
        search(""),
        search("role=combobox", "item.value = 'red red pens'"),
        "page.get_by_label('Item').fill('red pens')" + SAVE,
        [{"path": "/save", "item": "red pens"}],
    ),
    "tabs that are built of radio buttons": Change(
        form(NOTE),
        form(
            f"<input type=radio role=tab name=view aria-label=Write checked>{NOTE}<p>This note has no attachments yet, and needs none.</p>"
        ),
        TYPE_NOTE,
        [{"path": "/save", "view": "on", "note": "Gate is stuck"}],
    ),
    "a menu item repeats its menu": Change(
        menu(""),
        menu("New "),
        "page.get_by_role('button', name='New').click()\npage.get_by_text('Folder').click()",
        [{"path": "/create", "kind": "folder"}],
    ),
}


@pytest.mark.sample("a dialog becomes editing in place", "more like lines, with suggestions")
@pytest.mark.parametrize("name", CHANGES)
def test_change(lab, name):
    change = CHANGES[name]
    lab.site.pages["/"] = change.old
    lab.teach(change.steps)
    lab.site.pages["/"] = change.new
    result = lab.run(**change.params)
    assert (result.ok, lab.site.posts) == (change.posts is not None, change.posts or []), result.error


def test_a_name_that_the_page_gives_its_session_may_differ(lab):
    names = iter(("vbdnweffmwm", "f1kv12mc7cr"))
    lab.site.pages["/"] = lambda _: (
        f"""<h1>Queue</h1><button onclick="send('/clear', {{session_hash: '{next(names)}'}})">Clear</button>{SEND}"""
    )
    lab.teach("page.get_by_text('Clear').click()")
    assert lab.run().ok and lab.site.posts == [{"path": "/clear", "session_hash": "f1kv12mc7cr"}]


@pytest.mark.parametrize(("path", "goes_on"), [("/bills/7/delete", True), ("/bills/8/delete", False)])
def test_a_link_that_acted_is_now_a_form_at_the_same_address(lab, path, goes_on):
    lab.site.pages["/bills/7/delete"] = lab.site.pages[f"POST {path}"] = "<h1>Bills</h1><p role=status>Bill deleted</p>"
    lab.site.pages["/"] = """<h1>Bill</h1><a href=/bills/7/delete onclick="return confirm('Sure?')">Delete</a>"""
    lab.teach("page.on('dialog', lambda dialog: dialog.accept())\npage.get_by_text('Delete').click()")
    lab.site.pages["/"] = form("", "Delete", path, "Bill")
    assert lab.run().ok == goes_on and lab.site.posts == [{"path": path}] * goes_on


def test_a_page_that_now_loads_by_post_after_the_log_in(lab):
    def page(load):
        return f"""<h1>Log in</h1><form id=door onsubmit="enter(); return false"><label>Password <input type=password></label>
        <button>Log in</button></form><button id=go hidden onclick="send('/archive', {{all: 'old'}})">Archive</button>{SEND}<script>
        async function enter() {{ await fetch('/me', {{method: 'PROPFIND'}}); {load}; door.hidden = true, go.hidden = false }}</script>"""

    lab.site.pages["/"] = page("")
    lab.teach("page.get_by_label('Password').fill('pa55-word')\npage.get_by_role('button').click()\npage.click('#go')")
    lab.site.pages["/"] = page("await fetch('/shares/list', {method: 'POST', body: '{}'})")
    assert lab.run(password="pa55-word").ok
    assert [one["path"] for one in lab.site.posts] == ["/me", "/shares/list", "/archive"]


def listing(template, names=FILES, tag="ul"):
    return f"<h1>Files</h1><{tag}>{''.join(template.replace('@', name) for name in names)}</{tag.split()[0]}>"


OLD_LIST = listing("<div class=item><div>@</div><div>2 kB</div></div>", tag="div id=files class=list")
CARDS = "<li class=card><b>New</b><p><a href=/f>@</a></p>"
REBUILT = {
    "the same records": (listing(CARDS, (*FILES, "diary.txt")), (*FILES, "diary.txt")),
    "other records": (listing(CARDS, ("Help", "Contact", "Terms")), None),
    "the same records twice": (listing(CARDS) + listing(CARDS, tag="ol"), None),
}


@pytest.mark.parametrize("kind", REBUILT)
def test_a_rebuilt_list_is_known_by_its_records(lab, kind):
    lab.site.pages["/"] = OLD_LIST
    lab.teach("rows = page.locator('.item').all_inner_texts()")
    lab.site.pages["/"], wanted = REBUILT[kind]
    result = lab.run()
    assert [one.split()[-1] for one in result.outputs.get("rows", ())] == list(wanted or ()) and result.ok == bool(
        wanted
    )
    if wanted:
        lab.site.pages["/"] = listing(CARDS, ("x.txt", "y.txt"))
        again = lab.run()
        assert (len(again.outputs["rows"]), again.repairs) == (2, [])


def test_a_table_inside_a_button_is_read(lab):
    lab.site.pages["/"] = (
        "<h1>Files</h1><button><table><tbody class=rows><tr><td>agenda.txt<tr><td>budget.csv</table></button>"
    )
    lab.teach("rows = page.locator('tbody tr').all_inner_texts()")
    assert lab.run().outputs == {"rows": ["agenda.txt", "budget.csv"]}


def test_a_search_needs_no_sign_of_success(lab):
    def page(status):
        return f"""<h1>Files</h1><input type=search aria-label=Search id=q><ul id=found></ul><p id=n {status}></p><script>
        q.onchange = async () => {{
          const names = await (await fetch('/find?q=' + q.value)).json();
          found.innerHTML = names.map(one => '<li>' + one).join(''), n.textContent = n.role ? 'Showing all matches' : '';
        }}</script>"""

    lab.site.pages |= {"/": page("role=status"), "/find": Reply(json.dumps(FILES[1:]))}
    lab.teach(
        "q = page.get_by_label('Search')\nq.fill('csv')\nq.press('Enter')\nrows = page.locator('li').all_inner_texts()"
    )
    lab.site.pages["/"] = page("")
    assert lab.run().outputs == {"rows": list(FILES[1:])}


def test_an_id_that_the_page_has_made_up_may_differ(lab):
    lab.site.pages["/"] = f"""<h1>Flows</h1><button onclick="location.hash = crypto.randomUUID()">Add flow</button>
        <button onclick="send('/deploy', {{id: location.hash.slice(1)}})">Deploy</button>{SEND}"""
    lab.teach("page.get_by_text('Add flow').click()\npage.get_by_text('Deploy').click()")
    assert lab.run().ok and len(lab.site.posts) == 1 and lab.site.posts != lab.taught


@pytest.mark.parametrize(("posted_to", "goes_on"), [("WzJd", True), ("WzNd", False)])
def test_a_records_key_is_written_in_another_way(lab, posted_to, goes_on):
    def release(key, action):
        rows = f"<tr><td>Aspen<td><a href=/edit/other>Edit</a><tr><td>Birch<td><a href=/edit/{key}>Edit</a>"
        return {"/": f"<h1>Rooms</h1><table>{rows}</table>", f"/edit/{key}": form(NOTE, action=f"/edit/{action}")}

    lab.site.pages |= release("Mg==", "Mg==")
    lab.teach("page.get_by_role('row', name='Birch').get_by_role('link').click()\n" + TYPE_NOTE)
    lab.site.pages |= release("WzJd", posted_to)
    assert lab.run().ok == goes_on and len(lab.site.posts) == goes_on


@pytest.mark.parametrize("colour", ["table-warning", "table-danger"])
def test_a_coloured_row_is_neither_a_sign_of_success_nor_an_error(lab, colour):
    def tickets(classes, age):
        return f"<h1>Tickets</h1><table><tr class={classes}><td>Printer jams<td>Open<td>{age}</table>"

    lab.site.pages |= {"/": form(NOTE), "/done": tickets("table-warning", "nine months ago")}
    lab.teach(TYPE_NOTE)
    lab.site.pages["/done"] = tickets(colour, "1 March")
    assert lab.run().ok


@pytest.mark.parametrize(("fields", "succeeds"), [(NOTE + "{}", True), ("{}" + NOTE, False)])
def test_a_hint_among_the_next_pages_fields_is_not_about_the_commit(lab, fields, succeeds):
    lab.site.pages |= {"/": form(NOTE), "/done": form(NOTE, heading="Gate")}
    lab.teach(TYPE_NOTE)
    lab.site.pages["/done"] = form(
        fields.format("<p class=alert>Notes are pending until approved.</p>"), heading="Gate"
    )
    assert lab.run().ok == succeeds


@pytest.mark.parametrize(("heading", "succeeds"), [("Gate is stuck", True), ("Gate", False)])
def test_with_no_message_a_page_that_is_headed_by_the_new_value_shows_success(lab, heading, succeeds):
    def release(after):
        return lambda _: after if lab.site.posts else form(NOTE, heading="Gate")

    lab.site.pages["POST /save"] = Reply("", 303, {"Location": "/"})
    lab.site.pages["/"] = release("<p role=status>The note has been updated!</p>" + form(NOTE, heading="Gate"))
    lab.teach(TYPE_NOTE)
    lab.site.pages["/"] = release(form(NOTE, heading=heading))
    assert lab.run().ok == succeeds
