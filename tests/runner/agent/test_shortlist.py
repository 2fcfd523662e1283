"""Which controls a model is offered first."""

from trodden_runner.agent.shortlist import MOST_CANDIDATES, shortlist
from trodden_runner.llm.outline import Line
from trodden_taskgraph.snapshot import LiveElement, Note, Snapshot


def control(role, name, **more):
    return LiveElement(ref=f"d:{name}{more.get('row', '')}", role=role, tag="input", name=name, **more)


def button(name, sends="POST /"):
    return control("button", name, group=1, submits=True, sends=sends)


def field(name, **more):
    return control("textbox", name, group=1, **more)


def typed(name):
    return Line("field", name, do="fill")


def offered(goal, *elements, done=(), notes=()):
    page = Snapshot(url="http://library.test/", elements=elements, notes=notes)
    return shortlist(page, goal, done).candidates


def names(*given, **more):
    return [one.title for one in offered(*given, **more)]


def test_a_log_in_comes_before_whatever_the_goal_names():
    form = (field("Card number"), field("PIN", attributes={"type": "password"}), button("Enter"))
    assert names("Renew my loans", control("link", "Loans"), *form) == ["Card number", "PIN"]


def test_a_form_is_not_sent_while_a_required_field_is_empty():
    assert names("Reserve Dune", field("Title", required=True), button("Reserve")) == ["Title"]


def test_the_button_comes_after_the_fields_that_the_goal_names():
    page = (field("Title", value="Dune"), field("Notes"), field("Branch"), button("Reserve"))
    assert names("Reserve Dune at the branch Eastside", *page, done=[typed("Title")]) == ["Branch", "Reserve"]


def test_a_filled_field_is_offered_again_only_after_an_error():
    page, done = (field("Title", value="Dune"), button("Send")), [typed("Title")]
    assert names("Ask for Dune", *page, done=done) == ["Send"]
    assert "Title" in names("Ask for Dune", *page, done=done, notes=(Note(text="Error: no such title", tone="error"),))


def test_after_a_search_its_results_come_before_its_button():
    page = (field("Find", value="Dune"), button("Go", "GET /"), control("link", "Dune"))
    assert names("Open Dune", *page, done=[typed("Find")])[0] == "Go"
    assert names("Open Dune", *page, done=[typed("Find"), Line("button", "Go", do="click")])[0] == "Dune"


def test_of_equal_labels_only_the_named_row_is_offered():
    books = ("Emma", "Dune", "Ulysses")
    rows = [control("link", "Renew", listed=True, row=n, nearby=(book, "Renew")) for n, book in enumerate(books, 1)]
    assert offered("Renew Dune", *rows) == [rows[1]]


def test_the_list_is_short():
    assert len(offered("Look around", *(control("link", f"Shelf {n}") for n in range(50)))) == MOST_CANDIDATES
