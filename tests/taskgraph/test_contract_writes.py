"""A write is learned from one request, and another is checked against it. No browser is involved."""

import json
from dataclasses import replace
from urllib.parse import urlencode

import pytest

from trodden_taskgraph.contract.check import check_write
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.describe import describe_write, side_by_side
from trodden_taskgraph.contract.learn import learn_write, operation_of
from trodden_taskgraph.contract.message import decode
from trodden_taskgraph.contract.operations import has_moved, same_address, same_call
from trodden_taskgraph.contract.trail import Entry, Pick, Trail
from trodden_taskgraph.format.actions import Click, Meaning
from trodden_taskgraph.format.contract import Contract
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import HiddenField, LiveElement, Note, Snapshot
from trodden_taskgraph.values.fields import same_value

SITE = "http://shop.test"
BUTTON = LiveElement(role="button", tag="button", name="Save", ref="d:1", group=1, submits=True)
CLICK = Step(action=Click(do="click"), target=Meaning(role="link", name="{ticket}"), effect="read")


def as_json(document, path="/api/save", method="POST"):
    return decode(method, SITE + path, "application/json", json.dumps(document))


def as_form(path="/save", **fields):
    return decode("POST", SITE + path, "application/x-www-form-urlencoded", urlencode(fields))


def context(lines=(), hidden=None, ticket=None, received=(), **typed):
    page = Snapshot(
        url=f"{SITE}/tickets/{ticket}" if ticket else SITE,
        elements=(BUTTON,),
        notes=tuple(Note(text=line, group=1) for line in lines),
        hidden=tuple(HiddenField(name=name, value=value) for name, value in (hidden or {}).items()),
    )
    entries = tuple(Entry(f"{{{name}}}", value) for name, value in typed.items())
    trail = Trail(entries, (Pick(CLICK, (ticket,)),) if ticket else ())
    return Context(page, BUTTON, trail, typed | {"ticket": ticket or ""}, lambda: map(json.dumps, received))


def taught(message, then):
    marker = Marker(addressed={"ticket": then.values["ticket"]})
    write = learn_write(message, operation_of(message, "main", marker), then, Snapshot(), marker)
    return Contract(writes=(write,), prose=tuple(then.prose))


def objections(contract, message, now):
    write = contract.writes[0]
    if not (same_address(write, message, now) and same_call(write, message, now.values)):
        return ["another operation"]
    return [one.why for one in check_write(contract, write, message, now).differences]


@pytest.mark.parametrize(
    ("method", "body", "kind", "call", "fields"),
    [
        ("POST", '{"query": "query Cards { cards { id } }"}', "read", "Cards", {}),
        ("POST", '{"query": "mutation { close(id: 7) { id } }"}', "write", "close", {"close.id": ("7",)}),
        ("POST", '{"query": "query A {a} mutation B {b}", "operationName": "B"}', "write", "B", {}),
        ("POST", '{"jsonrpc": "2.0", "id": 4, "method": "hold", "params": [1.50]}', "write", "hold", {"params[0]": ("1.50",)}),
        ("POST", 'a=1&a=2&b={"c": "x"}', "write", "", {"a": ("1", "2"), "b.c": ("x",)}),
        ("WS", '{"type": "ping"}', "control", "", {"type": ("ping",)}),
    ],
)  # fmt: skip
def test_a_message_is_decoded(method, body, kind, call, fields):
    message = decode(method, f"{SITE}/api", "", body)
    assert (message.kind, message.call, dict(message.fields)) == (kind, call, fields)


def test_socket_io_events_are_writes_and_its_own_packets_are_not():
    url = f"{SITE}/socket.io/?EIO=4"
    assert {decode("WS", url, "", packet).kind for packet in ("2probe", "3", "40", '431["ok"]')} == {"control"}
    for method in ("WS", "POST"):
        message = decode(method, url, "", '427["pin",{"text":"Hi"}]')
        assert (message.method, message.call, message.id, message.get("text")) == ("WS", "pin", "7", ("Hi",))


def test_a_multipart_file_is_known_by_its_name():
    body = '--b\r\nContent-Disposition: form-data; name="scan"; filename="a.pdf"\r\n\r\n%PDF\r\n--b--\r\n'
    assert decode("POST", SITE, "multipart/form-data; boundary=b", body).get("scan") == ("a.pdf",)


@pytest.mark.parametrize(
    ("typed", "sent", "same"),
    [
        ("1.5 kg", "15 kg", False),
        ("1.5 kg", "1,5 KG", True),
        ("12480.5", "1248050", False),
        ("12480.50", "12.480,5", True),
        ("125000", "1.250,00", False),
        ("-5 days", "5 days", False),
        ("a.b1@mail.example", "ab1@mail.example", False),
        ("de89 3704 0044", "DE8937040044", True),
        ("5550104477", "(555) 010-4477", True),
        ("020 7946 0958", "+44 20 7946 0958", True),
        ("It's ok", "It’s ok", True),
        ("Rent", "Rental", False),
    ],
)
def test_a_site_may_respell_a_value_but_not_change_it(typed, sent, same):
    assert same_value(typed, sent) == same


class TestParameters:
    contract = taught(as_json({"from": "Savings", "to": "Current"}), context(source="Savings", target="Current"))
    now = context(source="Holiday", target="Rainy day")

    def test_each_must_be_in_its_own_field(self):
        assert objections(self.contract, as_json({"to": "Rainy day", "from": "Holiday"}), self.now) == []
        swapped = objections(self.contract, as_json({"from": "Rainy day", "to": "Holiday"}), self.now)
        assert "{source} is in 'to', and belongs in 'from'" in swapped

    def test_they_may_change_places_if_their_labels_have(self):
        moved = Trail(tuple(replace(one, moved=True) for one in self.now.entries))
        assert (
            objections(self.contract, as_json({"from": "Rainy day", "to": "Holiday"}), replace(self.now, trail=moved))
            == []
        )

    def test_a_field_may_be_renamed_but_not_lost(self):
        assert objections(self.contract, as_json({"debit": "Holiday", "to": "Rainy day"}), self.now) == []
        assert objections(self.contract, as_json({"to": "Rainy day"}), self.now) == ["it lacks the value of {source}"]

    @pytest.mark.parametrize(("sent", "passes"), [(4025, True), (40.25, False), (402500, False)])
    def test_an_amount_keeps_its_taught_scale(self, sent, passes):
        contract = taught(as_json({"sum": 1250}), context(amount="12.50"))
        assert (objections(contract, as_json({"sum": sent}), context(amount="40.25")) == []) == passes

    @pytest.mark.parametrize(("sent", "passes"), [("2031-04-09", True), ("2031-04-10", False)])
    def test_a_date_may_be_sent_in_another_layout(self, sent, passes):
        contract = taught(as_json({"on": "2030-03-25"}), context(day="25 March 2030"))
        assert (objections(contract, as_json({"on": sent}), context(day="9 April 2031")) == []) == passes


class TestOtherFields:
    def test_another_call_at_the_same_address_is_another_operation(self):
        contract = taught(as_json({"method": "hold", "params": {}}), context())
        assert objections(contract, as_json({"method": "scrap", "params": {}}), context()) == ["another operation"]

    def test_a_hidden_constant_must_stay_and_a_token_need_not(self):
        contract = taught(as_form(payee="water", csrf_token="a1b2c3d4"), context())
        assert objections(contract, as_form(payee="water", csrf_token="z9y8x7w6"), context()) == []
        assert objections(contract, as_form(payee="rent", csrf_token="a1b2c3d4"), context()) != []

    @pytest.mark.parametrize(("cents", "passes"), [("4310", True), ("3875", False), ("900", False)])
    def test_an_amount_must_be_the_one_on_its_line(self, cents, passes):
        contract = taught(as_form(sum="3875"), context(["Due: 38.75"]))
        assert (objections(contract, as_form(sum=cents), context(["Due: 43.10", "Credit: 9.00"])) == []) == passes

    @pytest.mark.parametrize(("sent", "passes"), [("88", True), ("17", False), ("89", False)])
    def test_the_record_must_be_the_one_that_was_picked(self, sent, passes):
        contract = taught(as_form(ticket_id="17"), context(ticket="17", hidden={"ticket_id": "17"}))
        now = context(ticket="88", hidden={"ticket_id": sent})
        assert (objections(contract, as_form(ticket_id=sent), now) == []) == passes

    @pytest.mark.parametrize(("owner", "passes"), [("bo", True), ("cy", False)])
    def test_the_rest_of_a_record_must_be_as_the_site_sent_it(self, owner, passes):
        records = [{"id": 17, "owner": "al"}, {"id": 88, "owner": "bo"}, {"id": 90, "owner": "cy"}]
        contract = taught(as_json(records[0], "/tickets/17", "PUT"), context(ticket="17", received=records))
        sent = as_json({"id": 88, "owner": owner}, "/tickets/88", "PUT")
        assert (objections(contract, sent, context(ticket="88", received=records)) == []) == passes

    @pytest.mark.parametrize(
        ("field", "lines", "passes"),
        [
            ("channel", [], True),
            ("abo", ["Mit der Buchung schließen Sie ein Jahresabonnement ab."], False),
            ("subscribe", [], False),
            ("_method", [], False),
        ],
    )
    def test_a_new_hidden_field_passes_unless_there_is_a_reason(self, field, lines, passes):
        contract = taught(as_form(guest="Ana"), context(name="Ana"))
        assert (
            objections(contract, as_form(guest="Bob", **{field: "web"}), context(lines, name="Bob")) == []
        ) == passes


@pytest.mark.parametrize(
    ("path", "moved"), [("/api/v2/expenses", True), ("/expenses/delete", False), ("/ausgaben/stornieren", False)]
)
def test_a_write_may_move_only_to_an_address_with_a_known_name(path, moved):
    write = taught(as_form("/expenses", what="Rent"), context(purpose="Rent")).writes[0]
    assert has_moved(write, as_json({}, path), "Save", "New expense") == moved


def test_a_contract_and_a_difference_are_put_in_plain_words():
    then = context(ticket="17", note="Fixed")
    contract = taught(as_json({"note": "Fixed", "notify": "team"}, "/api/tickets/17/close"), then)
    write, sent = contract.writes[0], as_json({"note": "Fixed", "notify": "all"}, "/api/tickets/17/close")
    said = "close ticket {ticket}, with note {note}, notify 'team' (POST /api/tickets/{ticket}/close)"
    assert describe_write(write) == said
    table = side_by_side(write, sent, check_write(contract, write, sent, then).differences)
    assert table.splitlines()[-1].split() == ["notify", "team", "all"]


def test_a_phoenix_message_has_its_event_and_its_number():
    message = decode("WS", f"{SITE}/socket", "", '["1", "5", "room:sales", "new_msg", {"body": "Hi"}]')
    assert (message.call, message.id, message.get("body")) == ("new_msg", "5", ("Hi",))
    assert decode("WS", f"{SITE}/socket", "", '[null, "6", "phoenix", "heartbeat", {}]').kind == "control"


@pytest.mark.parametrize(("tags", "passes"), [(["vip", "south"], True), (["vip"], False), ([], False), (None, False)])
def test_a_record_that_is_sent_back_must_keep_its_lists(tags, passes):
    records = [{"id": 17, "tags": ["north"]}, {"id": 88, "tags": ["south", "vip"]}]
    contract = taught(as_json(records[0], "/tickets/17", "PUT"), context(ticket="17", received=records))
    sent = as_json({"id": 88} | ({} if tags is None else {"tags": tags}), "/tickets/88", "PUT")
    assert (objections(contract, sent, context(ticket="88", received=records)) == []) == passes


@pytest.mark.parametrize(("header", "passes"), [("Cedar", True), ("Alder", False)])
def test_a_parameter_may_be_in_a_header(header, passes):
    contract = taught(replace(as_json({}), headers={"@x-team": "Birch"}), context(team="Birch"))
    assert (
        objections(contract, replace(as_json({}), headers={"@x-team": header}), context(team="Cedar")) == []
    ) == passes


@pytest.mark.parametrize(("sent", "passes"), [("6", True), ("1", False)])
def test_a_short_value_is_followed_through_a_page_that_confirms_it(sent, passes):
    def confirming(typed, hidden):
        entry = Entry("{guests}", typed, LiveElement(role="textbox", tag="input", ref="c:1", attributes={"name": "n"}))
        return replace(context(hidden={"n": hidden}), trail=Trail((replace(entry, sent=True),), committed=True))

    contract = taught(as_form(n="4"), confirming("4", "4"))
    assert (objections(contract, as_form(n=sent), confirming("6", sent)) == []) == passes


def test_nothing_of_an_uploaded_file_but_its_name_is_kept():
    def uploading(name):
        return replace(context(), trail=Trail((Entry("{file}", name, is_file=True),)))

    contract = taught(as_json({"name": "a.txt", "byte_size": 5, "type": "text/plain"}), uploading("a.txt"))
    assert (
        objections(contract, as_json({"name": "b.pdf", "byte_size": 90, "type": "application/pdf"}), uploading("b.pdf"))
        == []
    )
    assert (
        "private"
        not in taught(decode("PUT", f"{SITE}/blob", "text/plain", "private"), uploading("a.txt")).model_dump_json()
    )


def test_a_buttons_label_names_the_operation_if_its_name_does_not():
    def pressing(name, label):
        button = BUTTON.replace(name=label, attributes={"name": name, "value": label})
        return replace(context(), target=button)

    for name, expected in (("_save", []), ("op", ["another operation"])):
        contract = taught(as_form(**{name: "Onboard"}), pressing(name, "Onboard"))
        assert objections(contract, as_form(**{name: "Offboard"}), pressing(name, "Offboard")) == expected


@pytest.mark.parametrize(("name", "passes"), [("Otto", True), ("string", False)])
def test_a_typed_document_must_be_sent_as_it_is(name, passes):
    contract = taught(as_json({"name": "Rex"}), context(body='{"name": "Rex"}'))
    now = context(body='{"name": "Otto", "tags": ["cat"]}')
    assert (objections(contract, as_json({"name": name, "tags": ["cat"]}), now) == []) == passes


@pytest.mark.parametrize(("linked", "passes"), [("8", True), ("9", False)])
def test_a_links_id_must_be_that_of_the_rest_of_its_row(linked, passes):
    def row(edit, delete):
        links = [
            LiveElement(
                role="link",
                tag="a",
                name=verb,
                ref=f"d:{verb}",
                row=2,
                listed=True,
                attributes={"href": f"/{verb}/{id}"},
            )
            for verb, id in (("edit", edit), ("delete", delete))
        ]
        trail = Trail(picks=(Pick(CLICK, (), frozenset({delete})),))
        return Context(Snapshot(elements=tuple(links)), links[1], trail, {"ticket": ""})

    contract = taught(decode("GET", f"{SITE}/delete/3"), row("3", "3"))
    assert (objections(contract, decode("GET", f"{SITE}/delete/{linked}"), row("8", linked)) == []) == passes


@pytest.mark.parametrize(("state", "passes"), [("on", False), ("off", True)])
def test_a_box_that_is_ticked_must_be_sent(state, passes):
    def with_box(state):
        box = LiveElement(
            role="checkbox", tag="input", name="Keep", ref="d:2", state=state, attributes={"name": "keep"}
        )
        return replace(context(), page=Snapshot(elements=(BUTTON, box)))

    contract = taught(as_form(keep="on", a="b"), with_box("on"))
    assert (objections(contract, as_form(a="b"), with_box(state)) == []) == passes


@pytest.mark.parametrize(("value", "across", "passes"), [("8", "0", True), ("9", "0", False), ("8", "1", False)])
def test_a_bulk_action_takes_only_the_ticked_row(value, across, passes):
    def listing(linked, value):
        row = {"row": 2, "listed": True}
        box = LiveElement(
            role="checkbox", tag="input", ref="d:2", state="on", attributes={"name": "item", "value": value}, **row
        )
        link = LiveElement(role="link", tag="a", ref="d:3", attributes={"href": f"/items/{linked}"}, **row)
        page = Snapshot(elements=(BUTTON, box, link), hidden=(HiddenField(name="across", value="0"),))
        return Context(
            page, BUTTON, Trail(picks=(Pick(CLICK, (f"Item {linked}",), frozenset({value})),)), {"ticket": ""}
        )

    contract = taught(as_form(item="3", across="0"), listing("3", "3"))
    assert (objections(contract, as_form(item=value, across=across), listing("8", value)) == []) == passes


def test_an_xml_body_has_fields_and_no_entity_is_resolved():
    body = """<?xml version="1.0"?><!DOCTYPE x [<!ENTITY name "expanded">]>
    <mkcol xmlns="DAV:"><prop><title>Leave &amp; travel</title><comp name="VTODO"/><comp name="VEVENT"/><note>&name;</note></prop></mkcol>"""
    fields = decode("MKCOL", "https://dav.example/", "text/xml", body).fields
    assert (fields["prop.title"], fields["prop.comp[1].name"]) == (("Leave & travel",), ("VEVENT",))
    assert fields["prop.note"] == ("",)
    assert decode("PUT", "https://wiki.example/", "text/html", "<p>Hello</p>").fields == {"body": ("<p>Hello</p>",)}
    assert decode("PROPFIND", "https://dav.example/", "text/xml", body).kind == "read"


@pytest.mark.parametrize(
    ("batch", "kind"),
    [
        ({"requests": [{"path": "/a"}, {"method": "GET", "url": "/b"}]}, "read"),
        ({"requests": [{"path": "/a"}, {"method": "DELETE", "url": "/b"}]}, "write"),
        ({"requests": [{"path": "/a"}], "defaults": {"method": "DELETE"}}, "write"),
        ({"requests": [{"path": "/a", "body": {"title": "New"}}]}, "write"),
    ],
)
def test_a_batch_is_a_read_if_all_its_requests_are(batch, kind):
    assert decode("POST", f"{SITE}/v1/$batch", "application/json", json.dumps(batch)).kind == kind
