"""A task is taught on one person's pages, shared, and run on another's."""

import json

import pytest

from bench.server import Reply
from tests.lab import form, trodden
from trodden_runner.hub.options import PublishOptions, complete_options
from trodden_runner.publishing import Publisher
from trodden_taskgraph.errors import BadInput

ADA = {
    "name": "Ada Quillfeather",
    "account": "48213771",
    "other": "Will Brown",
    "mail": "wb@mail.example",
    "sum": "1,234.56",
}
BEN = {"name": "Ben Marrowgate", "account": "90417", "other": "Yuki Tanaka", "mail": "yuki@mail.example", "sum": "7.10"}


def leaving(lab, **terms):
    task = lab.home.tasks.get("task")
    options = complete_options(lab.home, task, PublishOptions(**terms))
    *_, part = lab.wait(Publisher(lab.home).prepare(task, options))
    return json.dumps(part.prepared.publication.value.data(), ensure_ascii=False)


def leaks(text, *values):
    return [word for value in values for word in value.lower().replace("@", " ").split() if word in text.lower()]


@pytest.fixture
def people(lab, community):
    return lab.member(community, "ada"), lab.member(community, "ben")


def bank(site, who, button="Send money"):
    menu = f"<header><button type=button onclick='m.hidden=false' id=user-{who['account']}>Signed in as {who['name']}</button><a id=m hidden href=/accounts/{who['account']}/pay>Payments</a></header>"
    rows = f"<table><tr><th>Payee<th>Mail<tr><td>{who['other']}<td><a href=mailto:{who['mail']}>{who['mail']}</a><td><input type=checkbox aria-label='Select {who['other']}'><tr><td>Gas board<td>none<td><input type=checkbox aria-label='Select Gas board'></table>"
    fields = f"<input type=hidden name=token value=tok_9f8e7d6c5b4a3210>{rows}<p>A fee of £{who['sum']} applies to {who['name']}.</p><label>Reference <input name=ref></label>"
    site.pages = {
        "/": f"<title>{who['name']}</title>{menu}<h1>Welcome, {who['name']}</h1>",
        f"/accounts/{who['account']}/pay": menu
        + form(fields, button, f"/accounts/{who['account']}/send", f"Account {who['account']}"),
        "/done": f"<h1>Sent</h1><p role=status>Thank you, {who['name']}. Your payment RENT-FOR-FLAT-QX was sent.</p>",
    }


def test_what_a_page_shows_of_its_user_stays_and_the_task_runs_and_repairs_for_another(people):
    ada, ben = people
    bank(ada.site, ADA)
    ada.teach(
        "page.get_by_text('Signed in').click()\npage.get_by_text('Payments').click()\npage.get_by_label('Reference').fill('rent for flat qx')\npage.click('#go')"
    )
    own, shared = ada.export("json"), leaving(ada)
    personal = (*(ADA[key] for key in ("name", "account", "sum")), "Brown", "flat")
    assert len(leaks(own, *personal)) == 6 and leaks(shared, *personal, "wb@", "tok_9f8e") == []
    assert all(label in shared for label in ("Signed in as <PERSON>", "Payments", "Reference", "Send money"))

    ben.pull(ada.publish())
    bank(ben.site, BEN)
    result = ben.run("ada/task", reference="gas")
    assert (result.status, result.repairs, ben.site.posts) == (
        "done",
        [],
        [{"path": "/accounts/90417/send", "token": "tok_9f8e7d6c5b4a3210", "ref": "gas"}],
    )
    bank(ben.site, BEN, "Send the money")
    result = ben.run("ada/task", reference="gas")
    assert (result.error, len(result.repairs)) == (None, 1)


@pytest.mark.long
def test_a_gap_does_not_swallow_a_new_charge(people, impatient):
    ada, ben = people
    ada.site.pages["/"] = form("<p>A fee of £2.50 applies to Ada Quillfeather.</p>", "Pay")
    ada.teach("page.click('#go')")
    ben.pull(ada.publish())
    ben.site.pages["/"] = form("<p>A fee of £2.50 applies to Ben, and a subscription of £9 per month.</p>", "Pay")
    assert (ben.run("ada/task").error.kind, ben.site.posts) == ("new-input-or-terms", [])


def test_a_record_that_the_task_acts_on_becomes_a_parameter(people, impatient):
    ada, ben = people

    def payees(*names):
        rows = "".join(
            f"<tr><td>{name}<td><form method=post action=/pay><button name=to value={name[0]}>Pay</button></form>"
            for name in names
        )
        return f"<h1>Payees</h1><table><tr><th>Payee<th>{rows}</table>"

    ada.site.pages |= {
        "/48213771/payees": payees("Will Brown", "Zofia Quillfeather"),
        "/90417/payees": payees("Yuki Tanaka", "Omar Haddad"),
    }
    ada.teach_source(
        ada.site.script("page.get_by_role('row', name='Zofia').get_by_role('button').click()").replace(
            "/')", "/48213771/payees')", 1
        )
    )
    assert leaks(leaving(ada), "Zofia Quillfeather Brown 48213771") == []
    task = ben.pull(ada.publish())
    assert [one.name for one in task.version.parameters] == ["address", "payee"]
    assert ben.run("ada/task", address="90417", payee="Omar Haddad").ok
    assert ben.site.posts == [{"path": "/pay", "to": "O"}]
    assert ada.run().ok and ada.site.posts == [{"path": "/pay", "to": "Z"}]


def test_a_users_own_checks_stay_exact(people):
    ada, ben = people
    ada.site.pages["/"] = form("<p id=who>Holder: Ada Quillfeather</p>")
    ada.teach("expect(page.locator('#who')).to_have_text('Holder: Ada Quillfeather')\npage.click('#go')")
    ben.pull(ada.publish())
    ben.site.pages["/"] = form("<p id=who>Holder: Ben Marrowgate</p>")
    assert [ben.run("ada/task", name=name).status for name in ("Ben", "Ben Marrowgate")] == ["failed", "done"]


def test_a_prefilled_record_and_a_list_of_people_stay(lab):
    options = "".join(
        f"<option value={n}>{name}" for n, name in enumerate(["Zofia Quillfeather", "May Price", "Omar Haddad"])
    )
    faith = "<select name=faith aria-label=Faith><option>None<option selected>Buddhist</select>"
    lab.site.pages["/"] = form(
        f"<label>City <input name=c value=Leeds></label>{faith}<select name=boss aria-label=Manager>{options}</select>"
    )
    lab.teach("page.get_by_label('Manager').select_option(label='Omar Haddad')\npage.click('#go')")
    assert leaks(leaving(lab), "Buddhist Leeds Zofia Price Haddad") == []


def test_the_presets_of_another_users_record_are_data(people):
    def record(status, active):
        options = "".join(f"<option {'selected' * (one == status)}>{one}" for one in ("Live", "Draft"))
        rows = (
            "<label>City <input name=c value=Leeds></label>",
            f"<label>Status <select name=s>{options}</select></label>",
            f"<label><input type=checkbox name=a {active}>Active</label>",
        )
        return form("<ul>" + "".join(f"<li class=row>{row}" for row in rows) + "</ul>")

    ada, ben = people
    ada.site.pages["/"] = record("Live", "")
    ada.teach("page.click('#go')")
    ben.pull(ada.publish())
    ben.site.pages["/"] = record("Draft", "checked")
    assert ben.run("ada/task").error is None


def test_a_file_name_a_parameter_name_and_a_description_are_scrubbed(lab, tmp_path):
    (file := tmp_path / "payslip quillfeather.pdf").write_text("x")
    shown = "<script>f.onchange = () => go.textContent = 'Save'; f.oninput = () => x.textContent = 'Remove ' + f.files[0].name</script>"
    lab.site.pages["/"] = (
        form(
            "<input type=file id=f name=f aria-label=Scan><button type=button id=x>Remove</button><label>Message to Zofia Haddad <input name=m></label>"
        )
        + shown
    )
    lab.teach(
        f"page.set_input_files('#f', {str(file)!r})\npage.get_by_label('Message to').fill('hi there')\npage.click('#go')"
    )
    shared = leaving(lab, description="Sends a scan. Ask ada@mail.example or Omar Haddad.")
    assert leaks(shared, "quillfeather payslip zofia haddad omar ada@") == []
    assert '"message_to"' in shared and "Sends a scan." in shared


def test_a_typed_text_is_found_in_pieces_and_a_typed_date_in_words(lab):
    fields = "<label>Reason <input name=r></label><label>Who <input name=w></label><label>Day <input type=date name=d></label>"
    echo = "<button type=button>ZH</button><a href=/x>Zofia (age 41) at fastmail.net</a>"
    review = form(echo, "Send the claim", heading="Tuesday the 17th of November").replace(
        "id=go", "id=go class=n-fertility title='fertility clinic vi'"
    )
    lab.site.pages |= {"/": form(fields, "Next").replace("method=post action=/save", "action=/next"), "/next": review}
    lab.teach(
        "page.fill('[name=r]', 'Fertility clinic visit claim')\npage.fill('[name=w]', 'Zofia Haddad')\npage.fill('[name=d]', '2026-11-17')\npage.click('#go')\npage.click('#go')"
    )
    shared = leaving(lab)
    assert (
        leaks(shared, "fertility clinic 17th november tuesday fastmail") == []
        and '"ZH"' not in shared
        and "age 41" not in shared
    )
    assert [one["name"] for one in json.loads(shared)["version"]["parameters"]] == ["reason", "who", "day"]


@pytest.mark.long
@pytest.mark.parametrize("clicks", ["", "page.click('.account')\n"])
def test_a_name_that_is_a_common_word_is_known_by_its_place(lab, clicks):
    rows = "<table><tr><td><a href=/people/7/>Max Price</a><tr><td><a href=/people/8/>Grant Page</a></table>"
    menu = "<aside><button class='footer account' onclick='m.hidden=false'>ginger</button><a id=m hidden href=/out>Settings</a></aside>"
    lab.site.pages |= {"/": f"{menu}<h1>People</h1>{rows}", "/people/7/": menu + form("", heading="Max Price")}
    lab.teach(f"{clicks}page.get_by_text('Max Price').click()\npage.click('#go')")
    assert leaks(leaving(lab), "ginger max price grant") == []


def test_a_handle_or_a_quoted_name_in_a_label_stays(lab):
    labels = ("Options for 'my divorce'", "Edit hope_m92", "Edit grace.k7", "Set api_key", "Don't press 'Save' yet")
    lab.site.pages["/"] = form("".join(f"<label><input type=checkbox>{label}</label>" for label in labels))
    lab.teach("".join(f"page.get_by_label({label!r}).check()\n" for label in labels) + "page.click('#go')")
    assert [label in leaving(lab) for label in labels] == [False, False, False, True, True]


def test_a_link_that_acts_on_a_record_is_not_taken_for_its_name(lab):
    lab.site.pages |= {
        "/": "<h1>Page</h1><ul><li><a href=/pages/7/unpin/>Unpin</a><li><a href=/pages/7/copy/>Copy</a></ul>",
        "/pages/7/unpin/": form(""),
    }
    lab.teach("page.get_by_text('Unpin').click()\npage.click('#go')")
    assert "parameters" not in json.loads(leaving(lab))["version"]


@pytest.mark.long
def test_terms_are_always_or_never_removed(lab):
    lab.site.pages["/"] = form("<label><input type=checkbox>Project Falcon</label>", "Pay with Zorblex")
    lab.teach("page.get_by_label('Project').check()\npage.click('#go')")
    assert ("Falcon" in leaving(lab), "Zorblex" in leaving(lab)) == (True, False)
    lab.home.privacy_rules.set("falcon", "remove")
    shared = leaving(lab, keep=["zorblex"])
    assert ("Falcon" in shared, "Pay with Zorblex" in shared) == (False, True)


def test_a_word_that_the_site_used_first_is_not_the_users(lab):
    lab.site.pages |= {
        "/admin/": form("<label>Username <input name=u></label>", "Save draft", "/admin/save"),
        "POST /admin/save": Reply("", 303, {"Location": "/done"}),
    }
    lab.teach_source(
        lab.site.script("page.get_by_label('Username').fill('admin')\npage.click('#go')").replace("/')", "/admin/')", 1)
    )
    assert '"/admin/save"' in leaving(lab)


def test_a_task_named_after_a_value_is_refused(lab):
    lab.site.pages["/"] = form("<label>Surname <input name=s></label>")
    lab.teach("page.get_by_label('Surname').fill('Quillfeather')\npage.click('#go')")
    with pytest.raises(BadInput, match="--as"):
        leaving(lab, name="pay-quillfeather")
    assert "If it names a person" in trodden("publish", "task", "--as", "zofia-haddad", "--dry-run").stderr


@pytest.mark.long
@pytest.mark.parametrize("codes", [("3", "6", "12"), ("short", "half", "whole")])
def test_nothing_that_leaves_tells_which_option_was_chosen(lab, codes):
    options = "".join(f"<option value={code}>{n} months" for code, n in zip(codes, (3, 6, 12), strict=True))
    lab.site.pages["/"] = f"<form action=/review><label>Term <select name=t>{options}</select></label><button>Next"
    lab.site.pages["/review"] = form("<h1>Review</h1>")
    left = []
    for chosen in ("6 months", "12 months"):
        lab.teach(f"page.get_by_label('Term').select_option(label='{chosen}')\npage.click('button')\npage.click('#go')")
        left.append(json.loads(leaving(lab)))
    assert left[0] == left[1] and "months" not in str(left[0])


def test_a_shared_contract_has_no_data_and_is_completed_by_its_first_run(people, impatient):
    ada, ben = people

    def page(account, nickname, action="hold"):
        hidden = {"account": account, "nickname": nickname, "action": action}
        inputs = "".join(f"<input type=hidden name={name} value={value}>" for name, value in hidden.items())
        return form(f"<label>Note <input name=note></label><label>Town <input name=town value=Hull></label>{inputs}")

    ada.site.pages["/"] = page("48213771", "quillfeather")
    ada.teach("page.get_by_label('Note').fill('hello there')\npage.get_by_role('button').click()")
    assert leaks(leaving(ada), "48213771 quillfeather Hull") == []
    ben.pull(ada.publish())
    ada.site.pages["/"] = page("90417", "pebble", "close")
    assert not ben.run("ada/task", note="hi").ok and ben.site.posts == []
    ada.site.pages["/"] = page("90417", "pebble")
    assert ben.run("ada/task", note="hi").ok
    ada.site.pages["/"] = page("55555", "pebble")
    assert not ben.run("ada/task", note="hi").ok and ben.site.posts == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("taught", "other", "given"), [("harbour water", "summit lettings", {}), ("4711", "4712", {"payee": "4711"})]
)
def test_a_pulled_task_does_not_act_on_another_record_that_opens(people, impatient, taught, other, given):
    def page(payee):
        return form(
            f"<input type=hidden name=payee value={payee.replace(' ', '-')}>", "Pay now", heading=f"Pay {payee}"
        )

    ada, ben = people
    ada.site.pages["/"] = page(taught)
    ada.teach("page.click('#go')")
    ben.pull(ada.publish())
    ada.site.pages["/"] = page(other)
    assert not ben.run("ada/task", **given).ok and ben.site.posts == []
    ada.site.pages["/"] = page(taught)
    assert ben.run("ada/task", **given).ok
