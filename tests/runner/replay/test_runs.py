import pytest

from bench.server import Reply
from tests.lab import Scripted, form, ok
from trodden_runner.ports import Answer
from trodden_taskgraph import limits
from trodden_taskgraph.editing import edits

NOTE = "<label>Note <input name=n></label>"
STEPS = "page.get_by_label('Note').fill('hello')\npage.click('#go')"


@pytest.fixture
def taught(lab, impatient):
    lab.site.pages["/"] = form(NOTE)
    lab.teach_once(STEPS)
    return lab


@pytest.mark.long
def test_each_step_says_how_its_page_compared(taught):
    taught.run()
    assert taught.events[1].detail == "the target and its form are as taught"
    taught.site.pages["/"] = form(f"<div>{NOTE}</div>")
    assert taught.run().repairs == []
    assert taught.events[1].detail == "the target means the same; only its place changed"


@pytest.mark.long
def test_a_repair_is_stored_once_and_both_looks_keep_working(taught):
    old, new = form(NOTE), form(NOTE, "Save changes")
    taught.site.pages["/"] = new
    result = taught.run()
    assert (result.version, [(one.step, one.source, one.summary) for one in result.repairs]) == (
        2,
        [(3, "local", "button 'Save' is now 'Save changes'")],
    )
    for page in (new, old, new):
        taught.site.pages["/"] = page
        result = taught.run()
        assert (result.status, result.version, result.repairs) == ("done", 2, [])


@pytest.mark.long
def test_a_repair_is_not_stored_unless_the_outcome_check_passes(taught):
    taught.site.pages |= {"/": form(NOTE, "Save changes"), "/done": "<p role=alert>Your note was not saved.</p>"}
    result = taught.run()
    assert (result.status, result.error.kind) == ("needs-person", "result-unknown")
    assert taught.home.tasks.get("task").number == 1


@pytest.mark.long
def test_small_repairs_do_not_add_up_to_another_task(lab, impatient):
    field = "<label>%s <input name=n></label>"
    lab.site.pages["/"] = form(field % "Phone")
    lab.teach("page.get_by_label('Phone').fill('555 0101')\npage.click('#go')")
    lab.site.pages["/"] = form(field % "Phone or fax")
    assert lab.run().repairs
    lab.site.pages["/"] = form(field % "Fax")
    assert lab.run().error.kind == "meaning-changed"


@pytest.mark.long
def test_a_failure_names_the_step_what_was_expected_and_what_was_found(taught):
    taught.site.pages["/"] = form(NOTE, "Delete forever")
    error = taught.run().error
    assert (error.step, error.expected) == (3, "button 'Save' under 'Settings'")
    assert error.found == "button 'Delete forever', but it means 'delete'"
    with open(error.screenshot, "rb") as picture:  # noqa: PTH123
        assert picture.read(4) == b"\x89PNG"


@pytest.mark.long
@pytest.mark.parametrize(
    ("pages", "kind"),
    [
        ({"/": Reply("<h1>Oops</h1>", 503)}, "site-down"),
        ({"/": Reply("<h1>Who are you?</h1>", 401)}, "log-in-needed"),
        ({"POST /save": Reply("<h1>No</h1>", 422)}, "site-refused"),
        ({"POST /save": Reply("<h1>Oops</h1>", 500)}, "result-unknown"),
        ({"/": form(NOTE.replace("name=n", "name=n maxlength=3"))}, "value-not-accepted"),
    ],
)
def test_stops_name_their_kind(taught, pages, kind):
    taught.site.pages |= pages
    assert taught.run().error.kind == kind


@pytest.mark.long
def test_a_commit_whose_result_is_unknown_is_not_sent_again_unasked(taught):
    taught.site.pages["POST /save"] = Reply("<h1>Oops</h1>", 500)
    taught.run()
    del taught.site.pages["POST /save"]
    result = taught.run()
    assert (result.status, result.error.kind, taught.site.requests) == ("needs-person", "result-unknown", [])
    assert taught.run(note="other values are another job").ok
    assert taught.run(again=True).ok
    assert taught.run().ok


@pytest.mark.long
def test_a_fresh_value_does_not_make_another_job(taught):
    taught.change(edits.set_fresh, "note", "note-<random>")
    taught.site.pages["POST /save"] = Reply("<h1>Oops</h1>", 500)
    taught.run()
    assert (taught.run().error.kind, taught.site.requests) == ("result-unknown", [])


def test_a_parameter_that_becomes_a_secret_keeps_its_value_under_no_name(taught):
    taught.home.tasks.set_defaults("task", {"note": "hunter-77"})
    ok("edit", "task", "--rename-param", "note=pin", "--secret", "pin")
    assert "hunter-77" not in taught.home.privacy_rules.typed()


@pytest.mark.long
def test_a_refused_commit_may_be_sent_again(taught):
    taught.site.pages["POST /save"] = Reply("<h1>No</h1>", 422)
    taught.run()
    del taught.site.pages["POST /save"]
    assert taught.run().ok


@pytest.mark.long
def test_a_wrong_password_is_a_refusal_and_not_drift(lab, impatient):
    log_in = form("<label>Password <input name=p type=password></label>", "Log in", "/login", "Log in")
    lab.site.pages |= {
        "/": log_in,
        "POST /login": lambda r: form("") if "right" in r.body else f"<p class=error>Wrong password.</p>{log_in}",
    }
    lab.teach("page.get_by_label('Password').fill('right-one')\npage.click('#go')\npage.click('#go')")
    result = lab.run(password="wrong-one")
    assert (result.error.kind, result.error.found, result.repairs) == (
        "site-refused",
        "the page says 'Wrong password.'",
        [],
    )
    assert len(lab.site.posts) == 1


def test_a_page_past_the_limit_is_refused(taught, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ELEMENTS", 50)
    taught.site.pages["/"] += "<p>" * 60
    assert taught.run().error.kind == "page-too-large"


@pytest.mark.long
def test_a_person_picks_the_target_and_the_next_run_needs_nobody(taught):
    taught.site.pages["/"] = form("<label>Jot <input name=j></label>")
    assert taught.run().status == "needs-person"
    person = Scripted(Answer("pick", 0))
    assert [repair.source for repair in taught.run(person=person).repairs] == ["person"]
    assert person.questions[0].candidates == ("field 'Jot' under 'Settings'",)
    assert taught.run().repairs == []
    assert taught.site.posts == [{"path": "/save", "j": "hello"}]


@pytest.mark.long
def test_new_terms_that_a_person_accepts_hold_until_they_change_again(taught):
    taught.site.pages["/"] = form(f"{NOTE}<p>A fee of $2 applies.</p>")
    assert taught.run(person=Scripted()).error.kind == "new-input-or-terms"
    assert taught.run(person=Scripted(Answer("accept"))).ok
    assert taught.run().ok
    taught.site.pages["/"] = form(f"{NOTE}<p>A fee of $2 applies.</p><p>You agree to a subscription.</p>")
    assert taught.run().error.kind == "new-input-or-terms"


@pytest.mark.long
def test_a_step_left_to_the_person_waits_for_their_word(taught):
    task = taught.home.tasks.get("task")
    taught.home.tasks.save("task", edits.leave_to_person(task.version, 3, True), "edited", {})
    assert (taught.run(person=Scripted()).status, taught.site.posts) == ("needs-person", [])
    assert taught.run(person=Scripted(Answer("accept"))).repairs == []
    assert len(taught.site.posts) == 1


class TestInAWindow:
    @pytest.fixture(autouse=True)
    def seen(self, taught, monkeypatch):
        taught.wait(taught.chromium.browser())
        monkeypatch.setattr(taught.chromium, "headed", True)

    @staticmethod
    def pointing(lab, choice, text):
        import asyncio

        async def click():
            page = await lab.page()
            box = await page.get_by_text(text).bounding_box()
            while not await page.locator("trodden-outline").count():
                await page.mouse.move(box["x"] + 3, box["y"] + 5, steps=2)
            await page.mouse.click(box["x"] + 3, box["y"] + 5)

        async def answer(_):
            lab.clicking = asyncio.ensure_future(click())
            return Answer(choice)

        return answer

    @pytest.mark.long
    def test_a_person_shows_the_way_and_points(self, taught):
        taught.site.pages |= {
            "/": "<h1>Start</h1><a href=/far>Zebra</a>",
            "/far": form("<label>Jot <input name=j></label>"),
        }
        person = Scripted(self.pointing(taught, "lead", "Zebra"), self.pointing(taught, "point", "Jot"))
        assert [repair.source for repair in taught.run(person=person).repairs] == ["person"]
        assert taught.run().repairs == []
        assert taught.site.posts == [{"path": "/save", "j": "hello"}]

    def test_a_person_takes_over_and_the_element_is_learned(self, taught):
        taught.site.pages["/"] = form(NOTE, "Publish")

        async def press():
            await (await taught.page()).click("#go")

        result = taught.run(person=Scripted(Answer("take-over"), then=press))
        assert (result.status, result.version, len(taught.site.posts)) == ("done", 2, 1)
        assert [one.summary for one in result.repairs] == ["button 'Save' is now 'Publish' (approved by you)"]

    def test_a_commit_by_hand_during_a_question_is_held_back(self, taught):
        taught.site.pages["/"] = form(NOTE + "<label><input type=checkbox id=fee required> Pay the fee</label>")

        async def press(_):
            page = await taught.page()
            await page.check("#fee")
            async with page.expect_event("requestfailed"):
                await page.click("#go", no_wait_after=True)
            assert not taught.site.posts
            return Answer("retry")

        result = taught.run(person=Scripted(press, Answer("accept")))
        assert result.ok and len(taught.site.posts) == 1
        assert "A commit was held back" in [event.text for event in taught.events]


@pytest.mark.sample("deleted")
@pytest.mark.parametrize("deleted", [True, False], ids=["deleted", "renamed"])
def test_a_run_is_done_though_its_task_goes_meanwhile(taught, deleted):
    taught.site.pages["/"] = form("<label>Jot <input name=j></label><label>Zebra <input name=z></label>")
    home = taught.home

    async def pick(_):
        version = home.tasks.get("task").version
        home.delete_task("task") if deleted else home.tasks.rename("task", "renamed")
        assert home.tasks.save("task", version, "taught", {}).id == 2
        return Answer("pick", 0)

    assert taught.run(person=Scripted(pick)).ok and len(taught.site.posts) == 1
    assert [home.tasks.get(name).number for name in home.tasks.names()] == ([1] if deleted else [2, 1])


BILLS = "<h1>Bills</h1><table><thead><tr><th>No<th>{}<th>{}<tbody><tr><td>INV-7<td>{}<td>{}<tr><td>INV-8<td>{}<td>{}</table>"


@pytest.mark.long
def test_a_cell_and_a_column_are_read_by_their_headers(lab):
    lab.site.pages["/"] = BILLS.format("Who", "Total", "Ana", "$10", "Bob", "$20")
    steps = """
        total = page.get_by_role('row', name='INV-8').locator('td').nth(2).inner_text()
        names = page.locator('tbody td:nth-child(2)').all_inner_texts()"""
    lab.teach(steps, invoice="INV-8")
    wanted = {"total": "$10", "names": ["Ana", "Bob"]}
    assert lab.run(invoice="INV-7").outputs == wanted
    lab.site.pages["/"] = BILLS.format("Total", "Who", "$10", "Ana", "$20", "Bob")
    assert lab.run(invoice="INV-7").outputs == wanted


@pytest.mark.long
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Amount (USD)", "Amount (EUR)"),
        ("Amount (USD)", "Amount (cents)"),
        ("Amount (USD)", "Tip amount (USD)"),
        ("Amount (USD)", "Amount (USD) per month"),
        ("Fee: $0.00", "Fee: $45.00"),
        ("Send money", "Set up a monthly payment"),
    ],
)
def test_a_payment_whose_terms_changed_is_not_sent(lab, impatient, before, after):
    page = form("<label>Amount (USD) <input name=amount></label><p>Fee: $0.00</p>", "Send", heading="Send money")
    lab.site.pages["/"] = page
    lab.teach("page.get_by_label('Amount').fill('20')\npage.click('#go')")
    lab.site.pages["/"] = page.replace(before, after)
    assert (lab.run().status, lab.site.posts) == ("needs-person", [])


@pytest.mark.long
def test_a_row_stays_the_taught_record_when_a_value_is_read_from_it(lab):
    def invoices(*rows):
        cells = "".join(
            f"<tr><td>{no}<td>{total}<td><button formaction=/ok/{no}>Approve</button>" for no, total in rows
        )
        return f"<h1>Invoices</h1><form method=post><table><tr><th>No<th>Total<th>{cells}</table></form>"

    lab.site.pages["/"] = invoices(("INV-7", "$10"), ("INV-8", "$20"))
    lab.teach("""
        row = page.locator('tr', has_text='INV-8')
        total = row.locator('td').nth(1).inner_text()
        row.get_by_role('button').click()""")
    lab.site.pages["/"] = invoices(("INV-7", "$10"), ("INV-55", "$20"), ("INV-8", "$90"))
    assert (lab.run().outputs, lab.site.posts) == ({"total": "$90"}, [{"path": "/ok/INV-8"}])


@pytest.mark.sample("bare")
@pytest.mark.parametrize("header", ["<tr><th>Name<th>Price<th>", ""], ids=["headed", "bare"])
def test_a_row_is_not_chosen_by_a_value_in_another_column(lab, impatient, header):
    def products(*rows, more=""):
        cells = "".join(
            f"<tr><td>{name}<td>{price}<td><button formaction=/rm/{price}>Remove</button>" for name, price in rows
        )
        return f"<h1>Products</h1><form method=post><table>{header}{cells}</table></form>{more}"

    lab.site.pages["/"] = products(("Saw", 118), ("Axe", 119), more="<a href=/2 rel=next>Next</a>")
    lab.site.pages["/2"] = products(("119", 5), ("Awl", 6))
    lab.teach("page.get_by_role('row', name='Saw').get_by_role('button').click()", product="Saw")
    assert (lab.run(product="118").error.kind, lab.site.posts) == ("target-gone", [])
    assert (lab.run(product="119").repairs, lab.site.posts) == ([], [{"path": "/rm/5"}])


@pytest.mark.long
def test_another_records_own_choices_are_data_on_a_form_whose_lines_repeat(lab, site):
    def record(name, status):
        options = "".join(f"<option{' selected' * (one == status)}>{one}" for one in ("Draft", "Live"))
        fields = (
            f"Name <input name=name value={name}>",
            "Price <input name=price>",
            f"Status <select name=status>{options}</select><span role=combobox aria-label=Status>{status}</span>",
        )
        return form("".join(f"<div class=line><label>{field}</label></div>" for field in fields))

    site.pages["/"] = record("Kettle", "Live")
    lab.teach("page.get_by_label('Price').fill('7')\npage.get_by_role('button').click()")
    site.pages["/"] = record("Mirror", "Draft")
    assert lab.run().ok and site.posts[0]["status"] == "Draft"
