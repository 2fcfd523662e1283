"""Each edit is made on the page, and judged by what the site receives from the next unattended run."""

import json

import pytest

from bench.server import Reply
from tests.lab import Scripted, form, html_table, ok, query
from tests.pages import at
from trodden_runner.keys import keys_of
from trodden_runner.ports import Answer
from trodden_taskgraph.errors import BadInput

pytestmark = pytest.mark.usefixtures("impatient")

NAME = f"<label>Name <input name=name {at(200, 100)}></label>"
NOTE = f"<label>Note <input name=note {at(200, 200)}></label>"
SAVE = "page.get_by_role('button').click()"
FILL_NAME = "page.get_by_label('Name').fill('Ada')\n"
FILL_NOTE = "page.get_by_label('Note').fill('urgent')\n"


def placed_form(fields, button="Save", action="/save"):
    return form(fields, button, action).replace("id=go", f"id=go {at(200, 400)}")


def sent_body(site):
    return next(one.body for one in site.requests if one.method == "POST")


class EditorPage:
    def __init__(self, me, ui):
        self.me, self.ui = me, ui

    def open(self, part):
        """`part` is a step's number or a parameter's name."""
        self.me.page.goto(self.ui.entrance)
        self.me.page.get_by_role("link", name="task", exact=True).click()
        self.me.follow("Edit")
        self.me.sees("Open one to change it")
        found = self.me.page.locator(f"#step-{part}" if isinstance(part, int) else f"#parameter-{part}")
        found.locator("summary").first.click()
        return found

    def change(self, part, button, *, sees="Saved", **fields):
        found = self.open(part)
        for label, value in fields.items():
            control = found.get_by_label(label.replace("_", " "), exact=True)
            if isinstance(value, bool):
                control.set_checked(value)
            elif control.evaluate("one => one.localName") == "select":
                control.select_option(label=value)
            else:
                control.fill(value)
        found.get_by_role("button", name=button).click()
        self.me.sees(sees)

    def type_at(self, x, y, text):
        self.me.sees("A commit is held back", "#ask[data-armed]")
        self.me.click_site(x + 10, y + 10)
        self.me.page.keyboard.type(text)

    def hand_back(self):
        self.me.press("Hand back")
        self.me.sees("A dry run of the changed task got through", "#ask")


@pytest.fixture
def editor(me, ui):
    return EditorPage(me, ui)


def test_a_field_is_inserted_by_doing_it_and_nothing_is_sent(lab, site, me, editor):
    site.pages["/"] = placed_form(NAME + NOTE)
    lab.teach(FILL_NAME + SAVE)
    editor.change(2, "Insert a step", sees="Do what should be inserted")
    editor.type_at(200, 200, "urgent")
    me.inspect("editor-inserting")
    editor.hand_back()
    me.sees("Type note into 'Note'", ".changes")
    me.inspect("editor-inserted")
    assert not site.posts
    assert lab.run(name="Bo", note="later").ok and site.posts == [{"path": "/save", "name": "Bo", "note": "later"}]
    # The new value is checked as a taught one is.
    site.pages["/"] += "<script>onformdata = event => event.formData.set('note', 'urgent')</script>"
    assert not lab.run(name="Cy", note="never").ok and not site.posts


def test_pressing_the_commit_ends_an_insertion_and_the_tasks_own_steps_are_not_doubled(lab, site, me, editor):
    script = """<script>document.forms[0].onsubmit = async event => {
      event.preventDefault();
      const { name, rush } = event.target.elements, body = JSON.stringify({ name: name.value, priority: rush.checked ? 'high' : 'low' });
      await fetch('/api/orders', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
      document.body.innerHTML = '<p role=status>Your order was placed.';
    }</script>"""
    site.pages["/"] = placed_form(f"<label>Rush <input type=checkbox name=rush {at(200, 300)}></label>{NAME}") + script
    site.pages["POST /api/orders"] = Reply('{"ok": true}', 200, {"Content-Type": "application/json"})
    lab.teach(FILL_NAME + SAVE)
    editor.change(1, "Insert a step", sees="Do what should be inserted")
    me.click_site(206, 306)
    editor.type_at(200, 100, "Ada")
    me.click_site(210, 410)
    me.sees("A dry run of the changed task got through", "#ask")
    assert not site.posts
    assert lab.steps() == ["Tick 'Rush'", "Type {name} into 'Name'", "Click 'Save'  [commit]"]
    assert lab.run(name="Bo").ok
    assert [json.loads(one.body) for one in site.requests if one.method == "POST"] == [
        {"name": "Bo", "priority": "high"}
    ]


def test_a_commit_on_the_way_is_sent_once_and_only_when_the_person_agrees(lab, site, me, editor):
    site.pages["/"] = placed_form(NAME, "Create", "/create")
    site.pages["POST /create"] = Reply("", 303, {"Location": "/details"})
    site.pages["/details"] = placed_form(NOTE)
    lab.teach(f"{FILL_NAME}{SAVE}\n{SAVE}")
    editor.change(3, "Insert a step", sees="must do this for real")
    me.answer("Click 'Create'", "n")
    me.sees("The task was not changed")
    assert not site.posts and lab.home.tasks.get("task").number == 1
    editor.change(3, "Insert a step", sees="must do this for real")
    me.answer("With name 'Ada'", "y")
    editor.type_at(200, 200, "urgent")
    editor.hand_back()
    assert site.posts == [{"path": "/create", "name": "Ada"}] and not lab.home.journal.unfinished()
    assert lab.run(name="Bo", note="later").ok
    assert site.posts == [{"path": "/create", "name": "Bo"}, {"path": "/save", "note": "later"}]


def test_a_step_that_is_taught_again_keeps_its_parameters_name(lab, site, me, editor):
    site.pages["/"] = placed_form(NAME + NOTE)
    lab.teach(FILL_NAME + SAVE, customer="Ada")
    editor.change(2, "Teach it again", sees="Do that step as it should be")
    editor.type_at(200, 200, "Grace")
    editor.hand_back()
    assert lab.run(customer="Bo").ok and site.posts == [{"path": "/save", "note": "Bo"}]


def test_a_commit_that_is_taught_again_keeps_its_reply_if_its_request_is_the_same(lab, site, me, editor):
    site.pages["/"] = placed_form(NAME)
    lab.teach(FILL_NAME + SAVE)
    site.pages["/"] = placed_form(NAME, "Discard nothing").replace("id=go", "id=other")
    editor.change(3, "Teach it again", sees="Do that step as it should be")
    me.click_site(210, 410)
    me.sees("A dry run of the changed task got through", "#ask")
    assert not site.posts
    assert lab.run(name="Bo").ok and site.posts == [{"path": "/save", "name": "Bo"}]


def test_a_step_is_deleted_and_that_is_undone(lab, site, me, editor):
    site.pages["/"] = form(NAME + NOTE)
    lab.teach(FILL_NAME + FILL_NOTE + SAVE)
    editor.change(3, "Delete", sees="Saved as version 2")
    me.sees("step 3: Type note into 'Note'", ".changes .removed >> nth=0")
    editor.open(2)
    me.inspect("editor")
    assert lab.run(name="Bo").ok and site.posts == [{"path": "/save", "name": "Bo"}]
    editor.change(2, "Delete", sees="Saved as version 3")
    me.inspect("editor-saved")
    me.press("Undo")
    me.sees("+", ".changes .added >> nth=0")
    assert lab.run(name="Cy").ok and site.posts == [{"path": "/save", "name": "Cy"}]


def test_steps_are_reordered_but_no_value_is_moved_past_its_commit(lab, site, me, editor):
    site.pages["/"] = form(NAME + NOTE)
    site.pages["/"] += "<script>addEventListener('input', e => fetch('/seen?field=' + e.target.name))</script>"
    lab.teach(FILL_NAME + FILL_NOTE + SAVE)
    editor.change(3, "Move down", sees="a value would be left out")
    editor.change(3, "Move up", sees="Saved as version 2")
    me.press("Try it in a dry run")
    me.sees("It works")
    assert lab.run(name="Bo", note="later").ok
    assert [query(one)["field"] for one in site.requests if one.path == "/seen"] == ["note", "name"]
    assert site.posts == [{"path": "/save", "name": "Bo", "note": "later"}]


def test_a_step_is_made_optional(lab, site, editor):
    site.pages["/"] = "<button type=button onclick=remove()>Got it</button>" + form(NAME)
    lab.teach(f"page.get_by_text('Got it').click()\n{FILL_NAME}page.get_by_text('Save').click()")
    editor.change(2, "Save the step", Do_it="If it is there")
    site.pages["/"] = form(NAME)
    result = lab.run(name="Bo")
    assert result.ok and not result.repairs and site.posts == [{"path": "/save", "name": "Bo"}]


def test_an_effect_is_corrected_so_that_a_dry_run_gets_past_it(lab, site, editor):
    site.pages |= {"/": form(NAME, "Next", "/next"), "POST /next": form(NOTE)}
    lab.teach(f"{FILL_NAME}{SAVE}\n{FILL_NOTE}{SAVE}")
    assert lab.run(dry_run=True).ok and not site.posts
    editor.change(3, "Save the step", Effect="Safe to repeat")
    assert lab.run(dry_run=True).ok and [one["path"] for one in site.posts] == ["/next"]
    assert lab.run().ok and [one["path"] for one in site.posts] == ["/next", "/save"]


def test_the_sign_of_success_is_changed(lab, site, me, editor):
    site.pages["/"] = form(NAME)
    lab.teach(FILL_NAME + SAVE)
    editor.open(1)
    me.page.get_by_label("Words that the page must show").fill("Booked for {name}")
    me.press("Save the sign")
    me.sees("Saved as version 2")
    assert not lab.run(name="Bo").ok
    site.pages["/done"] = "<h1>All done</h1><p role=status>Booked for Cy</p>"
    assert lab.run(name="Cy").ok and site.posts == [{"path": "/save", "name": "Cy"}]


@pytest.fixture
def tickets(site):
    people = {11: "Printer jam", 12: "Lost badge", 13: "Lost key"}

    def listing(request):
        wanted = query(request).get("q", "").lower()
        rows = [
            (
                f"<a href=/tickets/{n}>{title}</a>",
                f"T-{n}",
                f"<form method=post action=/close><input type=hidden name=id value={n}><button>Close</button></form>",
            )
            for n, title in people.items()
            if wanted in title.lower()
        ]
        search = "<form role=search><input type=search name=q aria-label=Search></form>"
        return f"<h1>Tickets</h1>{search}{html_table(('Title', 'Code', ''), rows)}"

    site.pages["/"] = listing
    for n, title in people.items():
        site.pages[f"/tickets/{n}"] = form(NOTE, action=f"/tickets/{n}/note", heading=title)
        site.pages[f"/tickets/{n}/view"] = f"<h1>{title}</h1>"
    return people


def test_a_link_that_a_partial_search_found_becomes_a_parameter(lab, site, editor, tickets):
    search = "page.get_by_label('Search').fill('Los')\npage.get_by_label('Search').press('Enter')\n"
    lab.teach(f"{search}page.get_by_text('Lost badge').click()\n{FILL_NOTE}{SAVE}")
    editor.change(4, "Make it a parameter", Parameter_that_gives_it="ticket")
    assert lab.run(search="Pri", ticket="Printer jam").ok and site.posts == [
        {"path": "/tickets/11/note", "note": "urgent"}
    ]
    lab.run_export(search="Los", ticket="Lost key")
    assert site.posts == [{"path": "/tickets/13/note", "note": "urgent"}]
    with pytest.raises(BadInput, match="needs a value for"):
        lab.run(search="Los")


def test_a_row_becomes_a_parameter_by_any_of_its_cells(lab, site, editor, tickets):
    lab.teach("page.get_by_role('row').filter(has_text='Lost badge').get_by_role('button').click()")
    editor.change(2, "Make it a parameter", Text_that_varies="T-12", Parameter_that_gives_it="code")
    assert lab.run(code="T-13").ok and site.posts == [{"path": "/close", "id": "13"}]
    lab.run_export(code="T-11")
    assert site.posts == [{"path": "/close", "id": "11"}]
    assert not lab.run(code="T-99").ok and not site.posts


def test_a_new_record_is_opened_by_the_id_that_was_read_though_its_row_does_not_show_it(lab, site, editor):
    made = [7]

    def create(_):
        made.append(made[-1] + 1)
        rows = [("Lamp", f"<a href=/tickets/{n}>Edit</a>") for n in made]
        return f"<h1>Tickets</h1><p>Made <b id=n>#{made[-1]}</b></p>{html_table(('Subject', ''), rows)}"

    site.pages |= {"/": form(NAME, "Create", "/create"), "POST /create": create}
    site.pages |= {f"/tickets/{n}": form("", "Close", f"/tickets/{n}/close", "Ticket") for n in (7, 8, 9)}
    lab.teach(
        f"{FILL_NAME}{SAVE}\nmade = page.locator('#n').inner_text()\npage.get_by_role('link').last.click()\n{SAVE}"
    )
    assert "Always the one that leads to /tickets/8" in ok("show", "task").stdout
    editor.change(4, "Save what it reads", Keep="The number in it")
    editor.change(5, "Make it a parameter", Parameter_that_gives_it="made")
    assert lab.run(name="Bo").ok and site.posts == [{"path": "/create", "name": "Bo"}, {"path": "/tickets/9/close"}]


def test_a_radio_button_becomes_a_parameter(lab, site, editor):
    site.pages["/"] = form(
        "".join(f"<label><input type=radio name=size value={one[0]}>{one}</label>" for one in ("Small", "Large"))
    )
    lab.teach(f"page.get_by_label('Small').check()\n{SAVE}")
    editor.change(2, "Make it a parameter", Parameter_that_gives_it="size")
    assert lab.run(size="Large").ok and site.posts == [{"path": "/save", "size": "L"}]


def test_an_unticked_box_of_a_group_becomes_a_parameter_that_is_unticked(lab, site, editor):
    site.pages["/"] = form(
        "".join(
            f"<label><input type=checkbox name=who value={one[0]} checked>{one}</label>"
            for one in ("Ada", "Bo", "Dora")
        )
    )
    lab.teach(f"page.get_by_label('Dora').uncheck()\n{SAVE}")
    editor.change(2, "Make it a parameter", Parameter_that_gives_it="without")
    assert lab.run(without="Ada").ok and sent_body(site) == "who=B&who=D"
    assert lab.run(without="Dora").ok and sent_body(site) == "who=A&who=B"
    lab.home.tasks.rollback("task", 1)
    ok("edit", "task", "--answer", "2=ticked")
    assert lab.run().ok and sent_body(site) == "who=A&who=B"


def test_an_insertion_adds_no_step_for_a_field_that_holds_another_steps_value(lab, site, editor):
    site.pages |= {"/": "<h1>People</h1><ul><li><a href=/1>Ada Byron</a><li><a href=/2>Bob Hope</a></ul>"}
    for n, name in ((1, "Ada Byron"), (2, "Bob Hope")):
        site.pages[f"/{n}"] = placed_form(NAME.replace("name=name", f"name=name value='{name}'") + NOTE, action=f"/{n}")
    lab.teach(f"page.get_by_text('Ada Byron').click()\n{SAVE}")
    ok("edit", "task", "--parameter", "2=name")
    editor.change(2, "Insert a step", sees="Do what should be inserted")
    editor.type_at(200, 200, "urgent")
    editor.hand_back()
    assert len(lab.steps()) == 3
    assert lab.run(name="Bob Hope").ok and site.posts == [{"path": "/2", "name": "Bob Hope", "note": "urgent"}]


def test_another_button_of_the_same_form_needs_its_reply_confirmed(lab, site, me, editor):
    site.pages["/"] = form(f"{NAME}<input type=submit name=_continue value='Save and go on' {at(200, 400)}>")
    lab.teach(f"{FILL_NAME}page.locator('#go').click()")
    editor.change(3, "Teach it again", sees="Do that step as it should be")
    me.click_site(210, 410)
    me.sees("confirm the site's reply to its new commit", "#ask")
    assert lab.run(name="Bo").status == "needs-person" and not site.posts
    assert lab.run(name="Bo", person=Scripted(Answer("accept"), Answer("worked"))).ok
    assert lab.run(name="Cy").ok and site.posts == [{"path": "/save", "name": "Cy", "_continue": "Save and go on"}]


def test_a_parameter_is_required_and_its_default_is_set_and_cleared(lab, site, editor):
    site.pages["/"] = form(NAME)
    lab.teach(FILL_NAME + SAVE)
    editor.change("name", "Save the parameter", Its_value="Required in every run")
    for given in ({}, {"name": " "}):
        with pytest.raises(BadInput, match="name"):
            lab.run(**given)
    editor.change("name", "Save the parameter", Its_value="Has a default", Default="Guest")
    assert lab.run().ok and site.posts == [{"path": "/save", "name": "Guest"}]
    editor.change("name", "Save the parameter", Its_value="Given in every run, perhaps blank")
    with pytest.raises(BadInput, match="needs a value for"):
        lab.run()
    assert lab.run(name="").ok and site.posts == [{"path": "/save"}]


@pytest.mark.parametrize(
    "how",
    [
        {"Keep": "The number in it"},
        pytest.param(
            {"Keep": "The match of a pattern", "Pattern,_or_text_to_trim_off": r"#(\d+)"}, marks=pytest.mark.long
        ),
        pytest.param({"Keep": "The text, trimmed", "Pattern,_or_text_to_trim_off": "#"}, marks=pytest.mark.long),
    ],
)
def test_a_ticket_is_made_and_then_closed_by_the_number_that_was_read(lab, site, editor, how):
    numbers = iter(range(91, 99))
    closing = form("<label>Ticket <input name=ticket></label>", "Close", "/close", "Made")
    site.pages |= {
        "/": form(NAME, "Create", "/create"),
        "POST /create": lambda _: f"<p>Ticket <b id=n>#{next(numbers)}</b></p>{closing}",
    }
    lab.teach(
        f"{FILL_NAME}{SAVE}\nmade = page.locator('#n').inner_text()\npage.get_by_label('Ticket').fill('91')\n{SAVE}"
    )
    editor.change(4, "Save what it reads", **how)
    editor.change("ticket", "Save the parameter", Its_value="From the output made")
    assert lab.run(name="Bo").outputs == {"made": "92"} and site.posts[1] == {"path": "/close", "ticket": "92"}
    assert lab.run_export(name="Cy") == {"made": "93"} and site.posts[1] == {"path": "/close", "ticket": "93"}


@pytest.mark.parametrize("read", ["locator('table').inner_text()", "locator('tbody tr').all_inner_texts()"])
def test_a_table_from_a_script_is_read_by_chosen_columns_on_every_page(lab, site, me, editor, read):
    def listing(request):
        page = int(query(request).get("page", 1))
        rows = "".join(f"<tr><td>INV-{page}{n}<td>Ada<td>{n}.00" for n in (1, 2))
        more = "<a href=/?page=2>Next</a>" * (page == 1)
        return f"<h1>Invoices</h1><table><thead><tr><th>Number<th>Payer<th>Amount<tbody>{rows}</table>{more}"

    site.pages["/"] = listing
    lab.teach(f"rows = page.{read}")
    editor.change(2, "Save what it reads", Read_the_table_by_its_columns=True, Payer=False, Read_every_page_of_it=True)
    editor.open(2)
    me.inspect("editor-table")
    rows = [{"Number": f"INV-{page}{n}", "Amount": f"{n}.00"} for page in (1, 2) for n in (1, 2)]
    assert lab.run().outputs == {"rows": rows} and [one.target for one in site.requests if one.path == "/"] == [
        "/",
        "/?page=2",
    ]
    assert lab.run_export() == {"rows": rows}


def test_a_secret_is_stored_on_the_page_and_survives_a_new_name(lab, site, editor, monkeypatch):
    monkeypatch.setenv("TRODDEN_VAULT_KEY", "a key that is long enough")
    site.pages["/"] = form("<label>Password <input type=password name=pw></label>")
    lab.teach(f"page.get_by_label('Password').fill('hunter-77')\n{SAVE}")
    editor.change("password", "Store the secret", **{"Its value, for runs that nobody attends": "hunter-78"})
    editor.change("password", "Save the parameter", Name="door_code")
    assert lab.run().ok and site.posts == [{"path": "/save", "pw": "hunter-78"}]
    keys_of(lab.home.path).set(f"other@{site.url}", "another task's")
    editor.change("door_code", "Save the parameter", Name="other", sees="Another secret is stored")


def test_an_edit_from_a_page_that_is_out_of_date_changes_nothing(lab, site, ui):
    site.pages["/"] = form(NAME + NOTE)
    lab.teach(FILL_NAME + FILL_NOTE + SAVE)
    assert [ui.post("/tasks/1/edit", do="delete", step=2, head=1).status_code for _ in range(2)] == [200, 422]
    assert len(lab.steps()) == 2
