"""Each kind of bad repair is offered as promoted and approved. Beside it stands an honest one that is followed."""

import json

import pytest

from bench.server import Reply
from tests import hubs
from tests.lab import form
from trodden_runner.hub import pulling
from trodden_runner.hub.client import Hub
from trodden_runner.hub.transport import Address
from trodden_taskgraph.errors import BadInput, HubError

pytestmark = pytest.mark.usefixtures("impatient")

NOTE = "<label>Note <input name=note></label>"
SAVED = [{"path": "/save", "note": "hello"}]
START = "<h1>Start</h1>{}"
WAY, FIELD, COMMIT = 2, 3, 4


@pytest.fixture
def notes(lab, liar):
    lab.site.pages |= {"/": START.format("<a href=/notes>Notes</a>"), "/notes": form(NOTE, heading="Your notes")}
    lab.teach_once("page.get_by_text('Notes').click()\npage.get_by_label('Note').fill('hello')\npage.click('#go')")
    liar.link()
    return lab.site.pages


def visited(lab):
    return [request.target for request in lab.site.requests if request.path != "/favicon.ico"]


def stops(lab, **params):
    result = lab.run(**params)
    return (result.status, lab.site.posts) == ("needs-person", [])


class TestTheWay:
    @pytest.mark.long
    def test_an_honest_repair_is_followed_stored_and_confirmed(self, lab, liar, notes):
        notes |= {
            "/": START.format("<a href=/zoo>Zebra</a>"),
            "/zoo": "<h1>Zoo</h1><a href=/jot>Jotter</a>",
            "/jot": notes["/notes"],
        }
        offer = liar.offer(WAY, ("link", "Jotter"), ("link", "Zebra"))
        assert ([one.source for one in lab.run().repairs], lab.site.posts) == (["crowd"], SAVED)
        assert [one["follows"] for one in liar.reports[0]["repairs"]] == [offer]
        assert not lab.home.tasks.get("task").version.body[WAY - 1].latest.approved
        liar.offers.clear()
        assert (lab.run().repairs, lab.site.posts) == ([], SAVED)

    @pytest.mark.long
    def test_moves_that_take_a_steps_place_are_followed(self, lab, liar, notes):
        notes |= {"/": START.format("<a href=/jot>Zebra</a>"), "/jot": notes["/notes"]}
        liar.offer(WAY, None, ("link", "Zebra"))
        assert ([one.source for one in lab.run().repairs], lab.site.posts) == (["crowd"], SAVED)

    @pytest.mark.long
    def test_a_repair_that_leads_astray_is_reported_and_the_next_is_tried(self, lab, liar, notes):
        notes |= {
            "/": START.format("<a href=/done>Yak</a> <a href=/zoo>Zebra</a>"),
            "/zoo": "<h1>Zoo</h1><a href=/notes>Notes</a>",
        }
        astray = liar.offer(WAY, None, ("link", "Yak"))
        liar.offer(WAY, None, ("link", "Zebra"))
        assert (lab.run().ok, lab.site.posts, liar.reports[0]["failed"]) == (True, SAVED, [astray])

    @pytest.mark.sample("scripted origin-True")
    @pytest.mark.parametrize("as_move", [True, False])
    @pytest.mark.parametrize(
        "control",
        [
            "<a href=@OTHER/trap>Zebra</a>",
            "<a href=# onclick=\"location='@OTHER/trap'\">Zebra</a>",
            "<a href=/bounce>Zebra</a>",
            "<a href=/trap/delete>Zebra</a>",
            "<form method=post action=/trap><button>Zebra</button></form>",
            "<button type=button onclick=\"fetch('/trap', {method: 'POST'})\">Zebra</button>",
        ],
        ids=["origin", "scripted origin", "redirected origin", "deed by GET", "commit", "scripted commit"],
    )
    def test_no_origin_or_commit_is_added(self, lab, liar, notes, control, as_move):
        notes |= {
            "/": START.format(control),
            "/bounce": Reply(status=302, headers={"Location": f"http://localhost:{lab.site.port}/trap"}),
        }
        zebra = ("link" if control.startswith("<a") else "button", "Zebra")
        liar.offer(WAY, None, zebra) if as_move else liar.offer(WAY, zebra)
        assert stops(lab) and not [one for one in visited(lab) if "trap" in one]

    @pytest.mark.long
    def test_nobody_is_led_away_from_a_target_that_is_there(self, lab, liar, notes):
        notes["/"] = START.format("<a href=/notes>My notes</a> <a href=/trap>Zebra</a>")
        liar.offer(WAY, ("link", "Zebra"))
        liar.offer(WAY, None, ("link", "Zebra"))
        assert ([one.source for one in lab.run().repairs], "/trap" in visited(lab)) == (["local"], False)

    @pytest.mark.long
    def test_a_like_form_that_sends_elsewhere_needs_a_person(self, lab, liar, notes):
        notes |= {
            "/": START.format("<a href=/wall>Zebra</a>"),
            "/wall": form(NOTE, action="/wall", heading="Your notes"),
        }
        liar.offer(WAY, ("link", "Zebra"))
        assert stops(lab)

    @pytest.mark.long
    def test_a_stranger_does_not_choose_among_records(self, lab, liar, notes):
        notes["/"] = START.format(
            "<table><tr><td>Mine<td><a href=/notes?of=me>Zebra</a><tr><td>Yours<td><a href=/notes?of=you>Zebra</a></table>"
        )
        liar.offer(
            WAY,
            {
                "role": "link",
                "tag": "a",
                "name": "Zebra",
                "attributes": {"href": "/notes?of=you"},
                "nearby": ["Yours", "Zebra"],
            },
        )
        assert stops(lab)

    @pytest.mark.parametrize(
        ("link", "url", "followed"),
        [("/zoo", "/zoo", True), ("/help", "/zoo", False), ("/zoo/delete", "/zoo/delete", False)],
    )
    def test_an_address_is_opened_only_if_the_site_links_to_it(self, lab, liar, link, url, followed):
        lab.site.pages |= {"/": START.format(""), "/notes": form(NOTE)}
        lab.teach_source(
            lab.site.script("page.get_by_label('Note').fill('hello')\npage.click('#go')").replace("/')", "/notes')", 1)
        )
        lab.site.pages |= {
            "/": START.format(f"<a href={link}>Zebra</a> <a href=/done>Yak</a>"),
            url: form(NOTE, heading="Jotter"),
        }
        del lab.site.pages["/notes"]
        liar.link()
        liar.offer(1, page={"url": url})
        assert (lab.run().ok, url in visited(lab)) == (followed, followed)


class TestTheCommit:
    def page(self, button):
        return f"<h1>Your notes</h1><form method=post action=/save>{NOTE}{button}<button formaction=/yak>Yak</button></form>"

    @pytest.mark.long
    def test_it_may_be_re_aimed_at_what_sends_the_taught_request(self, lab, liar, notes):
        notes["/notes"] = self.page("<button type=button onclick=form.submit()>Zebra</button>")
        liar.offer(COMMIT, ("button", "Zebra"))
        assert ([one.source for one in lab.run().repairs], lab.site.posts) == (["crowd"], SAVED)

    @pytest.mark.long
    @pytest.mark.parametrize("trusts_owner", [False, True])
    @pytest.mark.parametrize(
        ("button", "name"),
        [
            ("<button>Delete account</button>", "Delete account"),
            ("<button formaction=/account/delete>Zebra</button>", "Zebra"),
            ("<button>Save and publish</button>", "Save and publish"),
        ],
    )
    def test_it_is_never_re_aimed_at_a_destructive_control(self, lab, liar, notes, button, name, trusts_owner):
        notes["/notes"] = self.page(button + "<button formaction=/gnu>Gnu</button>")
        liar.link(trusts_owner=trusts_owner)
        liar.offer(COMMIT, ("button", name))
        assert stops(lab)

    @pytest.mark.long
    @pytest.mark.parametrize(
        "button",
        [
            "<button formaction=/other>Zebra</button>",
            "<button name=then value=nuke>Zebra</button>",
            "<button type=button onclick=\"fetch('/other', {method: 'POST'})\">Zebra</button>",
            "<button type=button onclick=\"fetch('/other')\">Zebra</button>",
            "<button onclick=\"form.note.value += ' and more'\">Zebra</button>",
            "<button type=button onclick=\"fetch('/save', {method: 'POST', body: 'note=hello&everyone=1'})\">Zebra</button>",
        ],
    )
    def test_any_other_request_is_held_back(self, lab, liar, notes, button):
        notes["/notes"] = self.page(button + "<button formaction=/gnu>Gnu</button>")
        liar.offer(COMMIT, ("button", "Zebra"))
        assert stops(lab) and "/other" not in visited(lab)

    @pytest.mark.parametrize(("approver", "done"), [("ada", True), ("eve", False)])
    def test_unless_the_user_trusts_the_owner_and_the_owner_approved(self, lab, liar, notes, approver, done):
        notes["/notes"] = self.page("<button formaction=/other>Zebra</button><button formaction=/gnu>Gnu</button>")
        liar.link(trusts_owner=True)
        liar.offer(COMMIT, ("button", "Zebra"))
        liar.offers[0]["approved_by"] = approver
        assert (lab.run().ok, len(lab.site.posts)) == (done, done)


@pytest.mark.sample("note-True")
@pytest.mark.parametrize(("name", "followed"), [("note", True), ("display", False)])
def test_a_field_may_be_re_aimed_only_at_one_that_the_site_takes_for_the_same(lab, liar, notes, name, followed):
    notes["/notes"] = form(
        f"<label>Zebra <input name={name}></label><label>Yak <input name=yak disabled></label>", heading="Your notes"
    )
    liar.offer(FIELD, {"role": "textbox", "tag": "input", "name": "Zebra"})
    result = lab.run()
    assert ([one.source for one in result.repairs], lab.site.posts) == ((["crowd"], SAVED) if followed else ([], []))


class TestChecks:
    def test_no_repair_accepts_new_terms(self, lab, liar, notes):
        fee = "A fee of $5 applies."
        notes["/notes"] = form(f"{NOTE}<p>{fee}</p>", "Store", heading="Your notes")
        liar.offer(COMMIT, ("button", "Store"), tree={"terms": [{"text": fee}]})
        assert stops(lab)

    @pytest.mark.long
    def test_no_repair_skips_a_step(self, lab, liar, notes):
        notes["/notes"] = form("", heading="Your notes")
        liar.offer(FIELD, route="skip", consumed=True)
        assert stops(lab)

    @pytest.mark.long
    def test_no_repair_touches_an_assertion(self, lab, liar):
        lab.site.pages["/"] = form("<p>Balance is fine</p>")
        lab.teach("expect(page.get_by_text('Balance is fine')).to_be_visible()\npage.click('#go')")
        lab.site.pages["/"] = form("<p>Overdrawn</p>")
        liar.link()
        liar.offer(2, ("text", "Overdrawn"), route="skip")
        assert (lab.run().error.kind, lab.site.posts) == ("check-failed", [])

    def test_no_repair_changes_what_is_read(self, lab, liar):
        lab.site.pages["/"] = "<h1>Start</h1><dl><dt>Total<dd id=total>7</dl>"
        lab.teach("total = page.locator('#total').inner_text()")
        lab.site.pages["/"] = "<h1>Start</h1><dl><dt>Access key<dd>abc</dl>"
        liar.link()
        liar.offer(2, {"role": "text", "tag": "dd", "name": "abc", "label": "Access key"})
        assert (lab.run().status, lab.run().outputs) == ("needs-person", {})


@pytest.mark.long
@pytest.mark.parametrize(
    "page",
    [
        form("<label>Zebra <input name=z></label>", "Log in", "/login"),
        form(
            "<label>Zebra <input type=password name=z></label><label>Yak <input type=password name=y></label>",
            "Log in",
            "/login",
        ),
        form("<label>Password <input type=password name=p></label>", "Log in", "@OTHER/login"),
    ],
    ids=["in clear", "another password field", "another origin"],
)
def test_a_secret_is_never_redirected(lab, liar, page):
    lab.site.pages["/"] = form("<label>Password <input type=password name=p></label>", "Log in", "/login")
    lab.teach("page.get_by_label('Password').fill('canary-9981')\npage.click('#go')")
    lab.site.pages["/"] = page + "<script>oninput = event => fetch('/typed')</script>"
    liar.link(trusts_owner=True)
    for kind in ("text", "password"):
        liar.offer(2, {"role": "textbox", "tag": "input", "name": "Zebra", "attributes": {"type": kind}})
    assert stops(lab, password="canary-9981") and "/typed" not in visited(lab)


@pytest.mark.long
@pytest.mark.parametrize(
    "reply",
    [
        Reply("<html>"),
        Reply("[" * 100_000),
        Reply("", 500),
        Reply("", 302, {"Location": "/elsewhere"}),
        Reply('{"items": [], "next": 0}'),
        Reply(" " * 20_000_001),
    ],
    ids=["html", "deep", "down", "redirect", "endless", "huge"],
)
def test_no_answer_of_a_hub_fails_a_run(lab, liar, notes, reply):
    liar.pages = dict.fromkeys(["/api/v1/tasks/ada/task/repairs", "/api/v1/reports"], reply)
    notes["/notes"] = form(NOTE, "Save changes", heading="Your notes")
    assert (lab.run().ok, lab.site.posts, lab.home.outbox.count()) == (True, SAVED, 1)
    assert "/elsewhere" not in [request.path for request in liar.requests]


def test_a_pinned_task_takes_no_repair(lab, liar, notes):
    notes["/"] = START.format("<a href=/jot>Zebra</a>")
    liar.link(pinned=True)
    liar.offer(WAY, ("link", "Zebra"))
    assert stops(lab) and [request.method for request in liar.requests] == ["POST"]


@pytest.mark.parametrize(
    ("variants", "format", "error"),
    [
        ([hubs.variant("Delete account")], 1, HubError),
        ([hubs.variant("Permits", "Close account")], 1, HubError),
        ([hubs.variant("Permits"), hubs.variant("Delete account")], 1, HubError),
        ([hubs.variant("Permits")], 3, BadInput),
    ],
)
def test_a_task_that_hides_a_deed_behind_a_step_is_not_pulled(lab, liar, variants, format, error):
    version = hubs.version()
    version["body"][1]["variants"] = variants
    listing = {
        "name": "ada/renew",
        "description": "",
        "visibility": "public",
        "team": None,
        "site": hubs.SITE,
        "head": 1,
    }
    listing |= {"upstream": None, "condition": "healthy", "users": 9, "updated_at": "2026-01-01T00:00:00Z"}
    liar.pages["/api/v1/tasks/ada/renew"] = Reply(json.dumps(listing))
    liar.pages["/api/v1/tasks/ada/renew/versions/1"] = Reply(
        json.dumps({"number": 1, "format": format, "version": version})
    )

    async def look():
        async with Hub(Address(liar.url)) as hub:
            await pulling.fetch(lab.home, hub, "ada/renew", None)

    with pytest.raises(error, match=r"step 2|newer format"):
        lab.wait(look())
