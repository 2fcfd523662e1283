"""A recording keeps what a person meant: no refused attempt, and every choice in a list."""

import json
from urllib.parse import parse_qsl

import pytest

from bench.server import Reply
from tests.lab import form

pytestmark = pytest.mark.usefixtures("impatient")

LOG_IN = "<label>User <input name=user value='{}'></label><label>Password <input type=password name=pw></label>"
SEE_OTHER = Reply("", 303, {"Location": "/done"})


async def enter(page, label, text):
    await page.get_by_label(label).click()
    await page.keyboard.press("ControlOrMeta+a")
    await page.keyboard.type(text)


async def send(page):
    async with page.expect_navigation():
        await page.get_by_role("button").click()


@pytest.mark.parametrize("keeps_user", [True, False])
def test_a_mistyped_password_is_dropped(lab, site, keeps_user):
    def log_in(request):
        sent = dict(parse_qsl(request.body))
        again = form(LOG_IN.format(sent["user"] * keeps_user), "Log in", "/login", "Log in") + "<p>Hmm, nein."
        return SEE_OTHER if sent["pw"] == "hunter-77" else again

    site.pages |= {"/": form(LOG_IN.format(""), "Log in", "/login", "Log in"), "POST /login": log_in}

    async def person(page):
        for turn, password in enumerate(("hunter-7", "Hunter-77", "hunter-77")):
            if not (turn and keeps_user):
                await enter(page, "User", "keeper")
            await enter(page, "Password", password)
            await send(page)

    lab.record(person)
    assert lab.steps() == ["Type {user} into 'User'", "Type {password} into 'Password'", "Click 'Log in'  [session]"]
    assert lab.run(password="hunter-77").ok and site.posts == [{"path": "/login", "user": "keeper", "pw": "hunter-77"}]


@pytest.mark.parametrize("by_browser", [False, True])
def test_a_form_that_was_refused_and_corrected_has_one_commit(lab, site, by_browser):
    fields = "<label>Name <input name=name value='{}'></label><label>City <input name=city %s></label>" % (
        "required" * by_browser
    )

    def save(request):
        sent = dict(parse_qsl(request.body))
        return (
            SEE_OTHER
            if "city" in sent
            else form(fields.format(sent["name"])) + "<p role=alert>Error: a city is required."
        )

    site.pages |= {"/": form(fields.format("")), "POST /save": save}

    async def person(page):
        await enter(page, "Name", "Ada")
        await (page.get_by_role("button").click() if by_browser else send(page))
        await enter(page, "City", "Oslo")
        await send(page)

    lab.record(person)
    assert lab.steps() == ["Type {name} into 'Name'", "Type {city} into 'City'", "Click 'Save'  [commit]"]
    assert lab.run(name="Bo", city="Rome").ok and site.posts == [{"path": "/save", "name": "Bo", "city": "Rome"}]


def test_two_records_with_a_password_each_stay_two(lab, site):
    site.pages["/"] = site.pages["POST /save"] = form(LOG_IN.format(""), "Add", heading="New user")

    async def person(page):
        for user in ("ada", "bob"):
            await enter(page, "User", user)
            await enter(page, "Password", f"{user}-secret")
            await send(page)

    lab.record(person)
    assert sum("[commit]" in one for one in lab.steps()) == 2


def test_an_option_that_a_double_click_moves_is_kept(lab, site):
    site.pages["/"] = form(
        """<select multiple aria-label=Available ondblclick="chosen.append(event.target)">
        <option value=1>Red<option value=2>Green<option value=3>Blue</select>
        <select multiple id=chosen name=tags aria-label=Chosen></select>"""
    )

    async def person(page):
        await page.get_by_text("Green").dblclick()
        await send(page)

    lab.record(person)
    assert lab.run(available="Blue").ok and site.posts == [{"path": "/save", "tags": "3"}]
    lab.run_export(available="Red")
    assert site.posts == [{"path": "/save", "tags": "1"}]
    assert lab.run(available="").ok and site.posts == [{"path": "/save"}]
    site.pages["/"] = site.pages["/"].replace("ondblclick", "data-gone")
    assert not lab.run(available="Blue").ok and not site.posts


DRAWN_LIST = """<input type=hidden name=supplier id=code>
        <span role=combobox aria-label=Supplier tabindex=0 onclick="list.hidden = false"><span id=box role=textbox>–</span></span>
        <ul role=listbox id=list hidden onclick="code.value = event.target.id; hidden = true;
          box.outerHTML = `<span id=box role=textbox title=${event.target.innerText}>${event.target.innerText}</span>`">
        <li role=option id=s1>Acme<li role=option id=s2>Globex</ul>"""


def test_another_choice_in_a_drawn_list_is_no_branch(lab, site):
    site.pages["/"] = form(DRAWN_LIST)
    lab.teach(
        "page.get_by_role('combobox').click()\npage.get_by_text('Acme').click()\npage.get_by_role('button').click()"
    )
    assert lab.run(supplier="Globex").ok and site.posts == [{"path": "/save", "supplier": "s2"}]


def test_keys_in_an_open_list_are_part_of_the_choice_and_hide_no_refusal(lab, site):
    fields = DRAWN_LIST + "<label>Name <input name=name value='{}'></label><label>City <input name=city></label>"

    def page(name="", code=""):
        return form(fields.replace("'{}'", f"'{name}'").replace("id=code", f"id=code value='{code}'"))

    def save(request):
        sent = dict(parse_qsl(request.body))
        return (
            SEE_OTHER
            if "city" in sent
            else page(sent["name"], sent["supplier"]) + "<p role=alert>Error: a city is required."
        )

    site.pages |= {"/": page(), "POST /save": save}

    async def person(page):
        await enter(page, "Name", "Ada")
        await page.get_by_role("combobox").click()
        await page.keyboard.type("Glo")
        await page.get_by_text("Globex").click()
        await send(page)
        await enter(page, "City", "Oslo")
        await send(page)

    lab.record(person)
    assert len(lab.steps()) == 4
    assert lab.run(supplier="Acme").ok and site.posts == [
        {"path": "/save", "supplier": "s1", "name": "Ada", "city": "Oslo"}
    ]


def test_a_dialog_that_fades_in_under_the_pointer_is_no_hover(lab, site):
    site.pages[
        "/"
    ] = """<h1>Bills</h1><button onclick="layer.hidden = false; setTimeout(() => inner.hidden = false, 400)">New</button>
        <div id=layer role=dialog hidden style="position:fixed;inset:0;background:#0005"><form id=inner hidden method=post action=/save>
        <label>Name <input name=name></label><button>Save</button></form></div>"""

    async def person(page):
        await page.get_by_text("New").click()
        await page.mouse.move(500, 300)
        await page.wait_for_timeout(900)
        await enter(page, "Name", "Ada")
        async with page.expect_navigation():
            await page.get_by_text("Save").click()

    lab.record(person)
    assert lab.steps() == ["Click 'New'", "Type {name} into 'Name'", "Click 'Save'  [commit]"]


def test_an_options_id_is_not_mistaken_for_that_of_a_record_which_another_choice_names(lab, site):
    customers = [{"id": 2, "name": "Acme"}, {"id": 3, "name": "Globex"}]
    data = json.dumps({"customers": customers, "tickets": [{"id": 11, "priority": "high", "customer_id": 2}]})
    site.pages["/data"] = Reply(data, 200, {"Content-Type": "application/json"})
    site.pages["POST /api/tickets"] = Reply("{}", 201, {"Content-Type": "application/json"})
    site.pages[
        "/"
    ] = """<h1>New ticket</h1><span role=combobox aria-label=Customer tabindex=0 onclick="list.hidden = false">–</span>
        <ul role=listbox id=list hidden></ul><label>Priority <select id=priority><option>normal<option>low<option>high</select></label>
        <button id=go>Save</button><script>
        let customer_id;
        fetch('/data').then(reply => reply.json()).then(({ customers }) => customers.forEach(one => list.append(Object.assign(
          document.createElement('li'), { role: 'option', textContent: one.name, onclick() {
            [customer_id, list.hidden, list.previousElementSibling.textContent] = [one.id, true, one.name] } }))));
        go.onclick = () => fetch('/api/tickets', { method: 'POST', headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ customer_id, priority: priority.value }) }).then(() => document.body.innerHTML = '<p role=status>Saved')
        </script>"""
    lab.teach(
        "page.get_by_label('Customer').click()\npage.get_by_text('Acme').click()\n"
        "page.get_by_label('Priority').select_option('low')\npage.get_by_role('button').click()"
    )
    assert lab.run(customer="Globex", priority="high").ok
    assert json.loads(site.requests[-1].body) == {"customer_id": 3, "priority": "high"}
