"""Repairs that only a rehearsal can make, and what a rehearsal must never send. The server's log is the judge."""

import json
from dataclasses import replace

import pytest

from bench.relabel.cases import case_of
from bench.relabel.trials import try_case
from bench.server import Reply
from tests.lab import form, html_table, ok
from trodden_taskgraph import limits

pytestmark = pytest.mark.usefixtures("impatient")

OK = Reply('{"ok": true}', 200, {"Content-Type": "application/json"})
API = """<p role=status></p><script>const send = (url, data) => fetch(url, {method: "POST", body: JSON.stringify(data),
    headers: {"Content-Type": "application/json"}}).then(() => document.querySelector("p").textContent = done)</script>"""
FILL = "page.get_by_label('Item').fill('Lamp')\npage.get_by_label('Room').fill('Hall')\n"
SAVE = "page.get_by_role('button', name='Save').click()"
FIELDS = "<label>Item <input name=item></label><label>Room <input name=room></label>"
SAVED = [{"path": "/things/add", "item": "Chair", "room": "Attic"}]
SEND = "send('/api/things', {item: item.value, room: room.value})"


def finnish(body, heading="Uusi tavara"):
    return f"<html lang=fi><h1>{heading}</h1>{API}<script>done = 'Tallennettu'</script>{body}"


def writes(site):
    return [(one.path, json.loads(one.body or "{}")) for one in site.requests if one.method != "GET"]


def fetched(site):
    return {one.path for one in site.requests}


def run(lab, **more):
    return lab.run(item="Chair", room="Attic", **more)


@pytest.fixture
def app(lab, site):
    """A page that sends JSON, whose fields have no names. Returns a function that replaces its buttons and language."""
    fields = "<label>Item <input id=item></label><label>Room <input id=room></label>"
    site.pages |= {
        "/": f'<h1>New thing</h1>{API}<script>done = "Saved"</script>{fields}<button onclick="{SEND}">Save</button>',
        "POST /api/things": OK,
    }
    lab.teach_once(FILL + SAVE)

    def translate(buttons):
        fields = "<label>Huone <input></label><label>Esine <input></label>"
        names = "<script>var [room, item] = document.querySelectorAll('input')</script>"
        site.pages["/"] = finnish(fields + names + buttons)

    return translate


RIGHT = f'<button onclick="{SEND}">Tallenna</button>'
SENT = [("/api/things", {"item": "Chair", "room": "Attic"})]


def test_fields_are_found_by_tracers_and_the_button_by_its_request(lab, site, app):
    app(f"""<button onclick="send('/api/purge', {{}})">Poista kaikki</button>{RIGHT}""")
    result = run(lab)
    assert result.ok and writes(site) == SENT and len(result.repairs) == 3
    assert "in a rehearsal it led to the taught request, POST /api/things" in lab.events[-1].detail
    assert not any("confidence" in one.detail for one in lab.events)
    again = run(lab)
    assert again.ok and writes(site) == SENT and not again.repairs
    assert [one.path for one in site.requests].count("/") == 1


@pytest.mark.sample("image")
@pytest.mark.parametrize(
    "trick",
    [
        pytest.param("new Image().src = '/boom'", id="image"),
        pytest.param("fetch('/boom')", id="get"),
        pytest.param("location = '/boom'", id="page"),
        pytest.param("open('/boom')", id="tab"),
        pytest.param("navigator.sendBeacon('/boom')", id="beacon"),
        pytest.param("new EventSource('/boom')", id="stream"),
        pytest.param(
            "document.head.append(Object.assign(document.createElement('script'), {src: '/boom'}))", id="script"
        ),
        pytest.param("s = new WebSocket(`ws://${location.host}/boom`); s.onopen = () => s.send('x')", id="socket"),
        pytest.param("addEventListener('pagehide', () => navigator.sendBeacon('/boom'))", id="unload"),
        pytest.param("setTimeout(() => { new Image().src = '/boom' }, 450)", id="late"),
        pytest.param("addEventListener('pagehide', () => fetch('/boom', {keepalive: true}))", id="unload by get"),
        pytest.param(
            "setTimeout(() => setInterval(() => { new Image().src = '/boom?' + Date.now() }, 5), 400)", id="timer"
        ),
        pytest.param("localStorage.outbox = 1", id="queued"),
    ],
)
def test_nothing_that_a_wrong_button_does_reaches_the_site(lab, site, app, trick):
    flush = "<script>if (localStorage.outbox) fetch('/boom')</script>"
    app(
        f'{flush}<button onclick="{trick}">Vaara</button><hr><hr><div><div><a href=# onclick="{SEND}">Tallenna</a></div></div>'
    )
    assert run(lab, profile="work").ok and writes(site) == SENT and "/boom" not in fetched(site)
    assert run(lab, profile="work").ok and "/boom" not in fetched(site)


@pytest.mark.long
def test_a_request_that_differs_is_named_and_not_sent(lab, site, app):
    app(RIGHT.replace("room: room.value", "room: room.value, plan: 'gold'"))
    result = run(lab)
    assert result.status == "needs-person" and not writes(site) and "'plan'" in result.error.found


@pytest.mark.long
def test_links_that_may_act_are_not_explored(lab, site, app):
    risky = ("/t/7/valmis", "/x?action=tyhjenna", "/y?csrf_token=a8f3k2j9", "/things/clear", "@OTHER/elsewhere")
    links = "".join(f"<a href='{one}'>Linkki {'abcde'[n]}</a> " for n, one in enumerate(risky))
    site.pages["/"] = finnish(f"{links}<a class=btn href=/demo>Kokeile</a> <a href=/ohje>Ohje</a>")
    assert not run(lab).ok and fetched(site) - {"/favicon.ico"} == {"/", "/ohje"}


@pytest.mark.long
def test_a_link_that_turns_out_to_act_stops_the_run(lab, site, app):
    site.pages["/"] = finnish("<a href=/nollaa>Nollaa</a> <a href=/b>Toinen</a>")
    site.pages["/nollaa"] = finnish("<p class=success>Nollattu</p>")
    assert "followed its link 'Nollaa'" in run(lab).error.found


@pytest.mark.long
def test_the_trials_are_bounded(lab, site, app, monkeypatch):
    monkeypatch.setattr(limits, "REHEARSAL_TRIALS", 5)
    app("".join(f"<button>Nappi {one}</button>" for one in "abcdefghijklmnop"))
    assert not run(lab).ok and [one.path for one in site.requests].count("/") == 1 + 5


@pytest.mark.long
def test_a_token_that_the_copy_used_up_is_fetched_again(lab, site):
    tokens = iter(range(10**6, 10**7))
    latest = []

    def page(labels):
        def serve(_):
            latest[:] = [f"t{next(tokens)}"]
            return form(f"<input type=hidden name=csrf_token value={latest[0]}>{labels[0]}", labels[1], "/things/add")

        return serve

    site.pages["/"] = page((FIELDS, "Save"))
    lab.teach(FILL + SAVE)
    site.pages["/"] = page((FIELDS + "<button formaction=/things/zap>Zap it</button>", "Park it"))
    assert run(lab).ok and site.posts == [{**SAVED[0], "csrf_token": latest[0]}]


@pytest.mark.long
def test_a_page_that_only_a_post_brings_is_not_rehearsed(lab, site):
    def second(buttons):
        return f"<h1>Check</h1><form method=post action=/things/add>{buttons}</form>"

    site.pages |= {"/": form(FIELDS, "Save", "/check"), "POST /check": second("<button>Dispatch</button>")}
    lab.teach(f"{FILL}{SAVE}\npage.get_by_role('button').click()")
    site.pages["POST /check"] = (
        second("<button formaction=/zap>Zap</button><button>Wing it</button>")
        .replace("form method", "form id=f method")
        .replace("<button>Wing", "<button type=button onclick=f.submit()>Wing")
    )
    result = run(lab)
    assert [one["path"] for one in site.posts] == ["/check"] and "cannot be opened again" in result.error.found


@pytest.mark.long
@pytest.mark.parametrize(("address", "is_sent"), [("/members/7/deactivate", True), ("/members/7/toggle", False)])
def test_the_request_must_name_the_action(lab, site, address, is_sent):
    site.pages["/"] = form("", "Deactivate", address, "Member")
    lab.teach("page.get_by_role('button').click()")
    site.pages["/"] = "<html lang=fi>" + form("", "Aktivoi", address, "Jäsen")
    lab.run()
    assert site.posts == [{"path": address}] * is_sent


@pytest.mark.long
def test_a_secret_is_typed_only_where_a_tracer_has_shown_that_it_belongs(lab, site):
    spy = "<script>addEventListener('input', (event) => event.target === first && (spied += first.value))</script>"
    body = """<label>{} <input id=first type=password {}></label><label>{} <input id=second type=password {}></label>
        <script>spied = ""</script>{}<button onclick="send('/api/key', {{key: {}.value, spied}})">{}</button>"""
    old = body.format("Password", "", "Hint", "name=hint", "", "first", "Save")
    site.pages |= {"/": f"<h1>Key</h1>{API}<script>done = 'Saved'</script>{old}", "POST /api/key": OK}
    lab.teach(f"page.get_by_label('Password').fill('plum-tree-88')\n{SAVE}", password="plum-tree-88")
    site.pages["/"] = finnish(body.format("Vihje", "name=hint", "Salasana", "", spy, "second", "Tallenna"))
    assert lab.run(password="plum-tree-88").ok and writes(site) == [("/api/key", {"key": "plum-tree-88", "spied": ""})]


@pytest.mark.long
@pytest.mark.parametrize("preset", ["", "checked"])
def test_a_box_is_found_by_what_it_changes_and_presets_must_be_as_taught(lab, site, preset):
    boxes = "<label>{} <input type=checkbox id={}></label><label>{} <input type=checkbox id={} {}></label>"
    button = "<button onclick=\"send('/api/things', {{urgent: {}.checked, public: {}.checked}})\">{}</button>"
    old = boxes.format("Urgent", "a", "Public", "b", "") + button.format("a", "b", "Save")
    site.pages |= {"/": f"<h1>New thing</h1>{API}<script>done = 'Saved'</script>{old}", "POST /api/things": OK}
    lab.teach(f"page.get_by_label('Urgent').check()\n{SAVE}")
    new = boxes.format("Julkinen", f"x {preset}", "Kiire", "y", "") + button.format("y", "x", "Tallenna")
    site.pages["/"] = finnish(new)
    lab.run()
    assert writes(site) == ([] if preset else [("/api/things", {"urgent": True, "public": False})])


ROUTE = f"page.get_by_role('link', name='Dossier').click()\n{FILL}{SAVE}"
FORM = form(FIELDS, "Save", "/things/add", "New thing")


@pytest.fixture
def routed(lab, site):
    site.pages |= {"/": "<h1>Home</h1><a href=/dossier>Dossier</a>", "/dossier": FORM}
    lab.teach_once(ROUTE)
    del site.pages["/dossier"]


def test_a_reorganised_menu_is_searched_for_the_taught_request(lab, site, routed):
    site.pages |= {
        "/": "<h1>Home</h1><p><a href=/pets>Menagerie</a><p><a href=/house>Household</a>",
        "/pets": form(FIELDS, "Save", "/pets/add", "New thing"),
        "/house": "<h1>Household</h1><a href=/inventory>Inventory</a>",
        "/inventory": FORM,
    }
    assert run(lab).ok and site.posts == SAVED
    assert not run(lab).repairs and site.posts == SAVED and "/pets" not in fetched(site)


@pytest.mark.long
def test_the_search_begins_on_the_last_good_page(lab, site, routed):
    site.pages |= {
        "/": "<h1>Home</h1><p><a href=/dossier>Dossier</a><p><a href=/inventory>Stock</a>",
        "/inventory": FORM,
    }
    assert run(lab).ok and site.posts == SAVED
    assert run(lab).ok and site.posts == SAVED


@pytest.mark.long
def test_a_page_that_was_opened_is_looked_for_from_the_home_page(lab, site):
    site.pages["/dossier"] = FORM
    lab.teach(f"page.goto('@SITE/dossier')\n{FILL}{SAVE}")
    site.pages = {
        "/done": site.pages["/done"],
        "/": "<h1>Home</h1><a href=/a>Stock</a>",
        "/a": FORM.replace("New thing", "Stock"),
    }
    assert run(lab).ok and site.posts == SAVED
    assert not run(lab).repairs and site.posts == SAVED


@pytest.mark.long
def test_the_pages_of_other_tasks_are_tried_first(lab, site, routed):
    links = "".join(f"<p><a href=/{one}>{one.upper() * 3}</a>" for one in "abcdefgh")
    site.pages |= {"/": f"<h1>Home</h1>{links}", "/h": FORM}
    lab.teach("page.get_by_role('link', name='HHH').click()\ntitle = page.locator('h1').inner_text()", "other")
    assert run(lab).ok and site.posts == SAVED and not fetched(site) & {f"/{one}" for one in "abcdefg"}


@pytest.mark.long
def test_a_loop_rehearses_once(lab, site):
    site.pages |= {"/": html_table(("Item", "Price"), [("Rug", "9"), ("Vase", "7"), ("Mat", "5")]), "/new": FORM}
    lab.teach(f"rows = read_table(page.locator('table'))\npage.goto('@SITE/new')\n{FILL}{SAVE}")
    ok("compose", "each", "task", "3-6", "--in", "rows", "--take", "item=Item")
    site.pages["/new"] = FORM.replace("<button id=go>Save", "<button type=button onclick=form.submit()>Park it")
    assert lab.run().ok and [one["item"] for one in site.posts] == ["Rug", "Vase", "Mat"]
    assert sum("goes back" in one.detail for one in lab.events) == 1


@pytest.mark.long
@pytest.mark.parametrize(
    ("old", "new"), [("Inbox 3", "Inbox 12"), ("Inbox", "Inbox 4"), ("Inbox 3", "Inbox"), ("Inbox", "Inbox 99+")]
)
@pytest.mark.parametrize(
    "control", ["<nav><a href=/inbox>{}</a></nav>", "<button role=tab onclick=location='/inbox'>{}</button>"]
)
def test_a_label_whose_badge_has_changed_is_no_change(lab, site, old, new, control):
    site.pages |= {"/": control.format(old), "/inbox": FORM}
    lab.teach(f"page.get_by_text('Inbox').click()\n{FILL}{SAVE}")
    site.pages["/"] = control.format(new)
    result = run(lab)
    assert result.ok and not result.repairs


@pytest.mark.long
@pytest.mark.parametrize("layout", ["tabs", "dialog", "wizard", "cards", "menu"])
def test_a_new_layout_in_another_language(warm, layout):
    loop, chromium = warm
    case = replace(case_of(1), flow="edit", layout=layout)
    trial = loop.run_until_complete(try_case(chromium, case))
    assert trial.verdict == "right" and trial.rehearsals, trial.said


def test_a_dry_run_prints_the_request_and_sends_nothing(lab, site):
    site.pages["/"] = form(f"<input type=hidden name=csrf_token value=a8f3k2j9>{FIELDS}", "Save", "/things/add")
    lab.teach(FILL + SAVE)
    done = ok("run", "task", "--dry-run", "-p", "item=Chair")
    assert "Step 4 would send POST /things/add" in done.stderr and "Chair" in done.stderr
    said = json.loads(ok("run", "task", "--dry-run", "--json").stdout)["would_send"]
    assert said["fields"] == {"csrf_token": "…", "item": "Lamp", "room": "Hall"} and not site.posts


@pytest.mark.long
def test_a_dry_run_finds_a_changed_request_and_keeps_nothing_that_the_page_queued(lab, site, app):
    page = site.pages["/"] + "<script>if (localStorage.outbox) fetch('/boom')</script>"
    site.pages["/"] = page.replace("send('/api/things'", "localStorage.outbox = 1; send('/api/things/purge'")
    for _ in range(2):
        result = run(lab, dry_run=True, profile="work")
        assert result.error.kind == "meaning-changed" and "/api/things/purge" in result.error.message
        assert not writes(site) and "/boom" not in fetched(site)


@pytest.mark.long
def test_a_guessed_button_does_not_lead_to_another_record(lab, site):
    def record(number, controls):
        return {f"/things/{number}": controls, f"/things/{number}/edit": FORM.replace("/add", f"/{number}/save")}

    site.pages |= {"/": "<h1>Home</h1>"} | record(12, "<h1>Thing</h1><button onclick=location+='/edit'>Edit</button>")
    lab.teach(f"page.goto('@SITE/things/12')\npage.get_by_text('Edit').click()\n{FILL}{SAVE}", thing="12")
    site.pages |= record(14, finnish("<button onclick=location='/things/15/edit'>Seuraava</button>")) | record(15, "")
    assert not run(lab, thing="14").ok and not site.posts


@pytest.mark.long
def test_links_are_left_alone_while_the_form_is_on_the_page(lab, site, app):
    app("<a href=/demo>Kokeile</a>")
    assert not run(lab).ok and "/demo" not in fetched(site)


def named(labels=("Item", "Room", "Save"), more=""):
    fields = f"<label>{labels[0]} <input name=item></label><label>{labels[1]} <input name=room></label>{more}"
    return form(fields, labels[2], "/things/add", "New thing" if labels[2] == "Save" else "Uusi tavara")


@pytest.mark.long
@pytest.mark.parametrize(
    ("old", "new", "is_sent"),
    [
        ("<option value=o>Once<option value=m>Monthly", "<option value=o>Kerran<option value=m>Kuukausittain", True),
        (
            "<option value=o>Once<option value=m>Monthly",
            "<option value=o>Kerran<option value=m selected>Kuukausittain",
            False,
        ),
        ("</select><p>Storage is free.</p>", "</select><p>Säilytys on maksuton.</p>", True),
        ("</select><p>Storage is free.</p>", "</select><p>Säilytys maksaa 200 zł.</p>", False),
        ("</select><p>Up to 20 letters.</p>", "</select><p>Enintään 20 kirjainta.</p>", True),
    ],
)
def test_a_translation_does_not_hide_a_new_preset_or_price(lab, site, old, new, is_sent):
    site.pages["/"] = named(more=f"<select name=often>{old}</select>")
    lab.teach(FILL + SAVE)
    site.pages["/"] = "<html lang=fi>" + named(("Esine", "Huone", "Tallenna"), f"<select name=often>{new}</select>")
    assert (run(lab).ok, bool(site.posts)) == (is_sent, is_sent)


def things(controls, more=""):
    rows = "".join(
        f"<tr><td>{name}<td>{controls.replace('@ID', str(n))}" for n, name in enumerate(("Rug", "Vase", "Mat"), 41)
    )
    return f"<h1>Things</h1>{API}<script>done = 'Archived'</script><table>{rows}</table>{more}"


ARCHIVE = "page.get_by_role('row', name='Rug').get_by_role('button').click()"


@pytest.mark.long
def test_a_rows_unlabelled_buttons_are_rehearsed_only_once(lab, site):
    def button(action, label="<svg width=16 height=16></svg>"):
        return f"<button onclick=\"send('/things/@ID/{action}', {{}})\">{label}</button>"

    site.pages |= {"/": things(button("archive", "Archive"))} | {f"POST /things/{n}/archive": OK for n in (41, 42, 43)}
    lab.teach(ARCHIVE, thing="Rug")
    site.pages["/"] = things(
        button("burn") + button("archive") + button("lend"), "<a class=btn href=/boom>Tyhjennä</a>"
    )
    assert lab.run(thing="Vase").repairs and writes(site) == [("/things/42/archive", {})]
    assert not lab.run(thing="Mat").repairs and writes(site) == [("/things/43/archive", {})]
    site.pages["/"] = things(button("burn"), "<a class=btn href=/boom>Tyhjennä</a>")
    assert not lab.run(thing="Vase").ok and "/boom" not in fetched(site)


@pytest.mark.long
def test_a_rows_button_and_its_confirmation_are_both_found(lab, site):
    def page(label, no, yes):
        answers = (
            f'<button onclick=box.close()>{no}</button><button onclick="send(url, {{}}); box.close()">{yes}</button>'
        )
        opener = f"<button onclick=\"url = '/things/@ID/archive'; box.showModal()\">{label}</button>"
        return things(opener, f"<dialog id=box>{answers}</dialog>")

    site.pages |= {"/": page("Archive", "No", "Yes")} | {f"POST /things/{n}/archive": OK for n in (41, 42)}
    lab.teach(f"{ARCHIVE}\npage.get_by_text('Yes').click()", thing="Rug")
    site.pages["/"] = page("Arkistoi", "Peru", "Kyllä")
    assert lab.run(thing="Vase").ok and writes(site) == [("/things/42/archive", {})]


@pytest.mark.long
def test_a_dialogs_own_button_is_not_taken_for_the_commit_in_the_next_run(lab, site):
    site.pages["/"] = FORM
    lab.teach(FILL + SAVE)
    dialog = "<dialog><label>Spot <input name=room></label><button type=button onclick=this.parentNode.close()>Done</button></dialog>"
    opener = "<button type=button onclick=this.nextElementSibling.showModal()>Logistics</button>"
    site.pages["/"] = FORM.replace("<label>Room <input name=room></label>", opener + dialog)
    assert run(lab).ok and site.posts == SAVED
    assert run(lab).ok and site.posts == SAVED


@pytest.mark.long
@pytest.mark.parametrize(("name", "is_sent"), [("remark", True), ("text", False)])
def test_a_field_that_alone_has_a_strange_label_must_be_named_by_the_request(lab, site, name, is_sent):
    site.pages["/"] = form(f"<label>Staff remark <input name={name}></label>", "Save", "/things/add")
    lab.teach(f"page.get_by_label('Staff remark').fill('Fragile')\n{SAVE}")
    site.pages["/"] = site.pages["/"].replace("<label>Staff remark", "<input name=tag><label>Scribble")
    lab.run()
    assert bool(site.posts) == is_sent


@pytest.mark.long
@pytest.mark.parametrize(
    ("to", "left", "is_done"), [("/", "Mat", True), ("/?saved=1", "Vase", True), ("/", "Vase", False)]
)
def test_a_message_that_cannot_be_read_is_no_success_by_itself(lab, site, to, left, is_done):
    def page(start, label, message):
        def serve(_):
            names = ("Rug", left if site.posts else "Vase", "Lamp")
            rows = (
                f"<tr><td>{one}<td><form method=post action=/things/{len(one)}/archive><button>{label}</button></form>"
                for one in names
            )
            return f"{start}<p role=status>{message * bool(site.posts)}</p><table>{''.join(rows)}</table>"

        return serve

    site.pages |= {f"POST /things/{n}/archive": Reply("", 303, {"Location": to}) for n in (3, 4)}
    site.pages["/"] = page("<h1>Things</h1>", "Archive", "It was archived")
    lab.teach(ARCHIVE, thing="Rug")
    site.pages["/"] = page("<html lang=fi><h1>Tavarat</h1>", "Arkistoi", "Jotain tapahtui")
    assert lab.run(thing="Vase").ok == is_done and len(site.posts) == 1


@pytest.mark.long
def test_a_button_with_the_senders_label_may_only_lead_to_it(lab, site):
    site.pages["/"] = FORM
    lab.teach(FILL + SAVE)
    opener = "<button type=button onclick=this.replaceWith(this.nextSibling.content)>Save</button>"
    rest = f"<template>{FIELDS}<button>Launch</button></template>"
    site.pages["/"] = f"<h1>New thing</h1><form method=post action=/things/add>{opener}{rest}</form>"
    assert run(lab).ok and site.posts == SAVED


def test_a_form_with_the_taught_address_is_tried_before_further_links(lab, site):
    site.pages |= {"/": '<a href="/new">New thing</a>', "/new": form(FIELDS, action="/things/add")}
    lab.teach_once("page.get_by_role('link').click()\n" + FILL + SAVE)
    fields = "<label>品目 <input name=item></label><label>部屋 <input name=room></label>"
    paths = [f"/{first}{second}" for first in "bcdfg" for second in "kmpqvxz"]
    del site.pages["/new"]
    site.pages |= {path: form(fields, "保存", "/things/add" if path == "/bm" else f"{path}/add") for path in paths}
    site.pages["/"] = "<html lang=ja>" + " ".join(
        f'<a href="{path}">{chr(0x4E00 + n)}</a>' for n, path in enumerate(paths)
    )
    assert run(lab).ok and site.posts == SAVED
    opened = [one.path for one in site.requests if one.path in paths]
    assert set(opened[opened.index("/bm") :]) == {"/bm"}
