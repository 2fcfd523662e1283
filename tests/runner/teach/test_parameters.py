import pytest

from bench.server import Reply
from tests.lab import form

LOG_IN = form(
    "<label>User <input name=u></label><label>Password <input name=p type=password></label>",
    "Log in",
    "/admin/login",
    "Log in",
)


def kinds(task):
    return {one.name: one.kind for one in task.version.parameters}


@pytest.mark.long
def test_values_are_named_after_their_labels_and_kept_outside_the_task(lab):
    lab.site.pages["/"] = form(
        "<label>Your e-mail (optional) <input id=a name=a></label><label>Due <input id=b name=b></label>"
        "<label>API key <input id=c name=c></label>"
    )
    task = lab.teach("""
        page.fill('#a', 'ana@example.org')
        page.fill('#b', '31/12/2030')
        page.fill('#c', 'k-9f8e7d6c')
        page.click('#go')""")
    assert kinds(task) == {"e_mail": "text", "due": "date", "api_key": "secret"}
    assert task.defaults == {"e_mail": "ana@example.org"}
    assert not any(value in lab.export("json") for value in ("ana@example.org", "31/12/2030", "k-9f8e7d6c"))


def test_equal_values_share_a_parameter_only_when_they_are_one_thing(lab):
    labels = ["Email", "Confirm email", "Adults", "Rooms"]
    lab.site.pages["/"] = form(
        "".join(f"<label>{label} <input id=f{n} name=f{n}></label>" for n, label in enumerate(labels))
    )
    values = ["a@example.org", "a@example.org", "2", "2"]
    lab.teach(
        "\n".join(f"page.fill('#f{n}', '{value}')" for n, value in enumerate(values)) + "\npage.click('#go')", rooms="2"
    )
    assert lab.run(email="b@example.org", rooms="1").ok
    assert lab.site.posts == [{"path": "/save", "f0": "b@example.org", "f1": "b@example.org", "f2": "2", "f3": "1"}]


@pytest.mark.long
def test_admin_admin_does_not_turn_the_sites_own_address_into_a_parameter(lab):
    lab.site.pages |= {"/": "<a href=/admin/>Staff</a>", "/admin/": LOG_IN, "/admin/home": form("")}
    task = lab.teach("""
        page.goto('@SITE/admin/')
        page.get_by_label('User').fill('admin')
        page.get_by_label('Password').fill('admin')
        page.click('#go')
        page.goto('@SITE/admin/home')
        page.click('#go')""")
    assert kinds(task) == {"user": "text", "password": "secret"}
    assert lab.run(user="bo", password="other-one").ok
    assert lab.site.posts == [{"path": "/admin/login", "u": "bo", "p": "other-one"}, {"path": "/save"}]


@pytest.mark.long
def test_a_named_value_is_found_in_an_address_and_stays_one_segment(lab):
    lab.site.pages |= {"/": "Hello", "/orders/A-17": form(""), "/orders/..%2Fx%3Fy": form("")}
    lab.teach("page.goto('@SITE/orders/A-17')\npage.click('#go')", order="A-17")
    assert lab.steps()[0] == "Open /orders/{order}"
    assert lab.run(order="../x?y").ok


@pytest.mark.long
def test_a_search_and_the_result_that_is_clicked_are_one_parameter(lab):
    lab.site.pages |= {
        "/": "<form action=/find><input name=q aria-label=Search><button>Search</button></form>",
        "/find": "<table>"
        + "".join(f"<tr><td><a href=/{n}>Widget {n}</a><td>in stock" for n in (70, 7, 8))
        + "</table>",
        **{f"/{n}": form("", action=f"/save/{n}") for n in (70, 7, 8)},
    }
    lab.teach("""
        page.get_by_label('Search').fill('Widget 8')
        page.get_by_role('button').click()
        page.get_by_text('Widget 8').click()
        page.click('#go')""")
    assert lab.steps()[1:3] == ["Click 'Search'  [session]", "Click '{search}'"]
    assert lab.run(search="Widget 7").repairs == []
    assert lab.site.posts == [{"path": "/save/7"}]


@pytest.mark.long
def test_a_value_that_was_read_can_be_typed_later(lab):
    page = "<p>Code: <b id=c>%s</b></p>" + form("<label>Repeat it <input name=r></label>")
    lab.site.pages["/"] = page % "K-123"
    task = lab.teach("code = page.inner_text('#c')\npage.get_by_label('Repeat it').fill(code)\npage.click('#go')")
    assert task.version.parameters == ()
    lab.site.pages["/"] = page % "Z-987"
    assert lab.run().outputs == {"code": "Z-987"}
    assert lab.site.posts == [{"path": "/save", "r": "Z-987"}]


@pytest.mark.long
def test_an_assertion_follows_the_parameter_that_it_names(lab, impatient):
    lab.site.pages |= {
        "/": form("<label>Name <input name=n></label>"),
        "POST /save": lambda r: f"<p>Hello {r.body[2:]}</p>",
    }
    lab.teach(
        "page.get_by_label('Name').fill('Ana')\npage.click('#go')\nexpect(page.locator('p')).to_have_text('Hello Ana')"
    )
    assert lab.run(name="Bob").ok
    lab.site.pages["POST /save"] = "<p>Hello Ana</p>"
    error = lab.run(name="Bob").error
    assert (error.kind, error.step, error.found) == ("check-failed", 4, "'Hello Ana'")


def test_effects_are_judged_by_what_is_sent(lab):
    lab.site.pages |= {
        "/": LOG_IN,
        "POST /admin/login": "<h1>Home</h1><a href=/list>Delete things</a>",
        "/list": """<button id=q onclick="fetch('/graphql', {method: 'POST', body: JSON.stringify({query: '{ a }'})})">Refresh</button>
            <label><input type=checkbox onchange="fetch('/flag', {method: 'POST'})"> Starred</label>
            <a href=/remove?id=3>Remove</a>""",
        "POST /graphql": Reply("{}"),
        "POST /flag": Reply("{}"),
        "/remove": "<p role=status>Removed.</p>",
    }
    task = lab.teach("""
        page.get_by_label('User').fill('ana')
        page.get_by_label('Password').fill('pw-12345')
        page.click('#go')
        page.get_by_text('Delete things').click()
        page.click('#q')
        page.get_by_label('Starred').check()
        page.get_by_text('Remove').click()""")
    effects = [node.step.effect for node in task.version.body]
    assert effects == ["read", "input", "input", "session", "read", "read", "commit", "commit"]


@pytest.mark.long
def test_a_custom_list_that_saves_at_once_is_a_commit(lab):
    lab.site.pages["POST /status"] = Reply("{}")
    lab.site.pages["/"] = """<h1>Ticket</h1><a href=# onclick="o.hidden=false">Status</a><div id=o hidden
        onclick="fetch('/status', {method: 'POST', body: 's=' + event.target.textContent}); o.hidden=true">
        <p role=option>Open</p><p role=option>Shut</p></div>"""
    lab.teach("page.get_by_text('Status').click()\npage.get_by_text('Open').click()")
    assert lab.steps() == ["Choose {status} in 'Status'  [commit]"]
    assert lab.run(dry_run=True).ok and lab.site.posts == []
    assert lab.run(status="Shut").ok and lab.site.posts == [{"path": "/status", "s": "Shut"}]
