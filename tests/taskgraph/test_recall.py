import pytest

from tests.hubs import SITE, version
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match import embedding
from trodden_taskgraph.search.goal_fit import fit
from trodden_taskgraph.search.recall import recall
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library import graph
from trodden_taskgraph.store.library.descriptions import TaskDescription
from trodden_taskgraph.text import template

ADD, MOVE = "Add product {name}", "Move {file} to {folder}"
needs_model = pytest.mark.skipif(embedding.load() is None, reason="the embedding model is not there")


@pytest.fixture
def home():
    with Home() as home:
        yield home


@pytest.fixture(params=[pytest.param("meaning", marks=needs_model), "words"])
def either_way(request, monkeypatch):
    if request.param == "words":
        monkeypatch.setattr(embedding, "load", lambda: None)


def teach(home, name, goal="", description="", buttons=("Go",), site=SITE, secret=None):
    parameters = [{"name": one, "kind": "secret" if one == secret else "text"} for one in template.names(goal)]
    task = home.tasks.save(name, Version(**version(*buttons, site=site), parameters=parameters), "taught", {})
    if goal or description:
        home.descriptions.set(task.id, TaskDescription(description, goal))
    return task


def names(home, goal, **options):
    return [one.task.name for one in recall(home, goal, **options)]


@pytest.mark.parametrize(
    ("source", "goal", "values"),
    [
        (ADD, "Add product Desk lamp", {"name": "Desk lamp"}),
        (ADD, "Could you create a new product called Lamp, please?", {"name": "Lamp"}),
        (ADD, 'add the product "Salt and Pepper, then more."', {"name": "Salt and Pepper, then more."}),
        (ADD, "Add product 'Ada's lamp'", {"name": "Ada's lamp"}),
        (ADD, "Add product The Times.", {"name": "The Times"}),
        (ADD, "Add product C++", {"name": "C++"}),
        (MOVE, "Move .env to how-to", {"file": ".env", "folder": "how-to"}),
        (MOVE, "Move “back to school” to Old", {"file": "back to school", "folder": "Old"}),
        ('Search for "{text}"', "Search for green tea", {"text": "green tea"}),
        ("Pay ${amount} on order #{order}", "Pay $12.50 on order 77 please", {"amount": "12.50", "order": "77"}),
        ("Set the offset to {n}", "Set the offset to -5", {"n": "-5"}),
        ("Invite {email}", "Invite a.to@b.example.", {"email": "a.to@b.example"}),
        ("商品{name}を追加", "商品ランプを追加", {"name": "ランプ"}),
        ("Download the report", "download report!", {}),
    ],
)
def test_a_goal_that_differs_only_in_its_values_fits_exactly(source, goal, values):
    found = fit(source, goal, {})
    assert (found.exact, found.values) == (True, values)


@pytest.mark.parametrize(
    ("source", "goal"),
    [
        (ADD, "Delete product Lamp"),
        (ADD, "Do not add product Lamp"),
        (ADD, "Add product"),
        (ADD, 'Add product ""'),
        (ADD, "Add products Lamp"),
        (ADD, "Add product Lamp and delete product Chair"),
        (ADD, "Add product Lamp. Publish"),
        (ADD, "Add product Lamp with price 20"),
        (ADD, "Add product Lamp costing 20"),
        (ADD, "Add product Lamp twice"),
        (ADD, 'Add product "Lamp" hidden'),
        (ADD, "Log in and add product Lamp"),
        (ADD, "Add product " + "x " * 500),
        ("Add product {name} with price {price}", "Add product Lamp"),
        (MOVE, "Move back to school to Old"),
        (MOVE, "Move a.txt from Old"),
        ("Delete {thing}", "Delete all posts"),
        ("Subscribe to {list}", "Unsubscribe to News"),
        ("Pause user {name}", "Ban user Ada"),
        ("Reply {text}", "Reply Many thanks"),
        ("Greet {first} {last}", "Greet Mary Ann Evans"),
        ("Copy {a} over {a}", "Copy one over two"),
        ("{anything}", "Delete it"),
    ],
)
def test_a_goal_that_asks_for_more_less_or_otherwise_does_not(source, goal):
    assert not fit(source, goal, {}).exact


def test_the_taught_value_shows_what_a_value_may_hold():
    assert fit(ADD, "Add product Fish and Chips", {"name": "Salt and Pepper"}).exact
    assert not fit(ADD, "Add product Fish and delete Chips", {"name": "Salt and Pepper"}).exact
    assert not fit("Renew permit {id}", "Renew permit P-2 quickly", {"id": "P-1"}).exact


def test_the_match_comes_first_then_near_misses_and_nothing_unrelated(home, either_way):
    for name, goal in (("a", ADD), ("b", "Delete product {name}"), ("c", "Renew permit {permit}")):
        teach(home, name, goal)
    teach(home, "workflow.add-product", ADD)
    found = [(one.task.name, one.matches, one.values) for one in recall(home, "Delete product Lamp")]
    assert found == [("b", True, {"name": "Lamp"}), ("a", False, {"name": "Lamp"})]
    assert names(home, "Delete product Lamp", most=1) == ["b"]
    assert [names(home, goal) for goal in ("weather in Oslo", "", "?!", "zz\udcff\x00")] == [[]] * 4


@pytest.mark.long
def test_a_long_value_does_not_hide_a_short_template(home, either_way):
    for number in range(40):
        teach(home, f"t{number}", f"Check the weekly harbour timetable number {number}")
    teach(home, "wanted", "Tweet {text}")
    assert names(home, 'Tweet "the weekly harbour timetable is out"')[0] == "wanted"


def test_origin_keeps_to_one_site(home):
    teach(home, "here", ADD)
    teach(home, "there", ADD, site="https://other.example")
    assert [names(home, "Add product X", origin=one) for one in (SITE, "https://none.example")] == [["here"], []]


def test_a_task_with_no_about_is_found_by_its_name_and_labels(home, either_way):
    teach(home, "pay-invoice")
    teach(home, "bins", buttons=("Bulky waste", "Book collection"))
    assert [names(home, goal) for goal in ("pay my bill", "bulky waste")] == [["pay-invoice"], ["bins"]]
    assert not recall(home, "pay invoice")[0].matches


@needs_model
def test_meaning_finds_what_shares_no_word_even_if_it_was_indexed_without_the_model(home, monkeypatch):
    teach(home, "one", description="Arrange a visit to the dentist")
    teach(home, "two", description="Renew a parking permit")
    with monkeypatch.context() as patch:
        patch.setattr(embedding, "load", lambda: None)
        assert names(home, "dental appointment") == []
    assert names(home, "dental appointment") == ["one"]


def test_a_secret_is_never_filled_and_a_lost_parameter_never_matches(home):
    task = teach(home, "a", "Unlock {door} using {pin}", secret="pin")
    assert recall(home, "Unlock Garage using 1234")[0].values == {"door": "Garage"}
    home.tasks.save("a", task.version.replace(parameters=()), "edited", {})
    assert [(one.matches, one.values) for one in recall(home, "Unlock Garage using 1234")] == [(False, {})]


def test_search_follows_every_change(home, either_way):
    task = teach(home, "first", description="Feed the zebra")
    assert names(home, "zebra") == ["first"]
    home.descriptions.set(task.id, TaskDescription("Tune the piano"))
    assert (names(home, "zebra"), names(home, "piano")) == ([], ["first"])
    home.tasks.rename("first", "volcano")
    assert names(home, "volcano") == ["volcano"]
    teach(home, "volcano", buttons=("Submarine",))
    assert names(home, "submarine") == ["volcano"]
    home.tasks.delete("volcano")
    assert names(home, "piano") == []


@pytest.mark.long
def test_a_second_search_unfolds_only_a_shortlist(home, monkeypatch):
    for number in range(100):
        teach(home, f"t{number}", f"Open ledger {number}")
    recall(home, "ledger")
    unfolded, unfold = [], graph.unfold
    monkeypatch.setattr(graph, "unfold", lambda *given: unfolded.append(1) or unfold(*given))
    assert (names(home, "Open ledger 77")[0], len(unfolded) <= 30) == ("t77", True)


def test_two_parameters_can_swap_names():
    about = TaskDescription("Moves {a} {", "Move {a} to {b} {{x}}", {"a": "file"}).renamed({"a": "b", "b": "a"})
    assert about == TaskDescription("Moves {b} {", "Move {b} to {a} {{x}}", {"b": "file"})
