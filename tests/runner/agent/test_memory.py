"""Workflows, and goals that a stored task answers."""

import pytest

from bench.scripted_model import ScriptedModel
from tests.agents import ADDING, DONE, LOG_IN_FORM, LOGGING_IN, PASSWORD, Guide, does, pursue, shop, takes
from tests.lab import trodden
from trodden.demo.community import Community
from trodden_runner.ports import Decision, Unattended
from trodden_runner.teach import inducing
from trodden_taskgraph.editing import edits

LOG_IN = f"""
page.get_by_label('Username').fill('keeper')
page.get_by_label('Password').fill('{PASSWORD}')
page.get_by_role('button').click()
"""
ADD = """
page.get_by_role('link', name='Add product').click()
page.get_by_label('Name').fill('Lamp')
page.get_by_label('Price').fill('19.50')
page.get_by_role('button').click()
"""
REPRICE = (does("click", "Mirror"), does("fill", "Price", "7"), does("click", "Save"), DONE)


def added(name, price):
    return {"path": "/products/add", "name": name, "price": price, "status": "Draft"}


def commits(site):
    return [post for post in site.posts if post["path"] != "/login"]


@pytest.fixture
def imported(lab, site):
    shop(site)
    return lab.teach(LOG_IN + ADD, "add")


def workflows(lab):
    return lab.home.tasks.names(workflows=True)


@pytest.mark.long
def test_workflows_are_learned_when_a_run_succeeds_and_are_tasks(lab, site, imported):
    secret = {"TRODDEN_SECRET_PASSWORD": PASSWORD}
    assert trodden("run", "add", env=secret).returncode == 0
    assert workflows(lab) == ["workflow.add-product-save", "workflow.log-in"]
    assert "workflow" not in trodden("list").stdout
    assert "Click 'Add product', fill in 'Name', 'Price', click 'Save'" in trodden("workflows").stdout
    assert lab.run("workflow.log-in", password=PASSWORD).ok


@pytest.mark.long
def test_a_workflow_is_one_approval_and_its_steps_are_shared(lab, site, imported):
    person, answers = Guide(), (takes("add product"), {"name": "Desk", "price": "80"}, DONE)
    taught, model = pursue(lab, "We now stock a Desk, at 80", *answers, person=person, recall=False)
    assert [(one.kind, one.commit) for one in person.proposals] == [
        ("workflow", False),
        ("workflow", True),
        ("done", False),
    ]
    assert person.proposals[1].details[1] == "Type 'Desk' into 'Name'"
    assert commits(site) == [added("Desk", "80")] and len(model.calls) == 4
    assert [node.step for node in taught.task.version.body] == [node.step for node in imported.version.body]
    assert lab.run(taught.task.name, name="Shelf", password=PASSWORD).ok and commits(site) == [added("Shelf", "80")]


@pytest.mark.long
def test_steps_after_a_workflow_join_it(lab, site, imported):
    taught, _ = pursue(lab, "Set the price of Mirror to 7", *REPRICE)
    assert taught.task.defaults == {"username": "keeper", "product": "Mirror", "price": "7"}
    assert lab.run(taught.task.name, product="Kettle", password=PASSWORD).ok
    assert commits(site) == [{"path": "/products/1", "price": "7"}]


@pytest.mark.long
def test_one_workflow_twice_keeps_its_values_apart(lab, site, imported):
    site.pages["/done"] += "<a href=/>Products</a>"
    both = (
        takes("add"),
        {"name": "Desk", "price": "80"},
        does("click", "Products"),
        takes("add"),
        {"name": "Rug", "price": "12"},
    )
    taught, _ = pursue(lab, "Stock a Desk at 80 and a Rug at 12", *both, DONE)
    assert lab.run(taught.task.name, name_2="Mat", password=PASSWORD).ok
    assert commits(site) == [added("Desk", "80"), added("Mat", "12")]


def test_a_value_that_the_goal_lacks_is_never_made_up(lab, site, imported):
    person = Guide("approve", "approve", Decision("edit", values={"price": "80"}))
    pursue(lab, "Stock a Desk", takes("add"), {"name": "Desk", "price": "99.99"}, DONE, person=person)
    assert person.proposals[1].warnings == ("There is no value for {price} yet.",)
    assert commits(site) == [added("Desk", "80")]


@pytest.mark.long
def test_a_workflow_that_commits_needs_a_person(lab, site, imported):
    taught, _ = pursue(
        lab, "Stock a Desk at 80", takes("add"), {"name": "Desk", "price": "80"}, person=Unattended(), trusting=True
    )
    assert taught.kind == "paused" and not commits(site)


def test_a_goal_that_was_taught_before_is_offered_with_its_values(lab, site):
    shop(site)
    pursue(lab, "Add the product Lamp for 19.50", *LOGGING_IN, *ADDING, DONE)
    person = Guide()
    taught, model = pursue(lab, "Add the product Desk for 80", person=person)
    assert (taught.kind, taught.result.status, len(person.proposals), model.calls) == ("ran", "done", 1, [])
    assert commits(site)[1:] == [added("Desk", "80")]
    reworded = {"name": "Mat", "price": "3", "does all of the goal": True}
    taught, model = pursue(lab, "Put Mat, a new product that costs 3, on sale", reworded)
    assert (taught.kind, commits(site)[2:]) == ("ran", [added("Mat", "3")])
    more = {"name": "Rug", "price": "5", "does all of the goal": False}
    _, model = pursue(lab, "Add the product Rug for 5 and make it live", more, {"do": "stuck"})
    assert 'A like task, "Add the product <name> for <price>", was done so' in model.calls[1].text
    assert '- fill field "Price" with <price>' in model.calls[1].text


@pytest.mark.long
def test_a_stretch_that_two_tasks_share_becomes_a_workflow(lab, site, imported):
    lab.teach(
        LOG_IN
        + ADD.replace(
            "page.get_by_role('button')",
            "page.get_by_label('Status').select_option('Live')\npage.get_by_role('button')",
        ),
        "live",
    )
    inducing.catch_up(lab.home, site.url)
    assert lab.steps("workflow.add-product") == [
        "Click 'Add product'",
        "Type {name} into 'Name'",
        "Type {price} into 'Price'",
    ]
    assert len(workflows(lab)) == 4 and "Found 0 new" in trodden("workflows", "--learn").stderr


def test_a_model_can_only_point_at_steps_that_exist(lab, imported):
    found = [
        (1, 6, 7, "Describe a product"),
        (1, 7, 99, "past the end"),
        (1, 4, 4, "one"),
        (2, 2, 3, "no task"),
        (1, -3, 0, "before"),
    ]
    answer = {
        "workflows": [
            {"task": t, "first": a, "last": z, "name": name, "description": "Name and price"} for t, a, z, name in found
        ]
    }
    with ScriptedModel(answer) as model:
        assert "Found 3 new. Spent: 1 model call" in trodden("workflows", "--by-model", env=model.environment).stderr
    assert lab.steps("workflow.describe-a-product") == ["Type {name} into 'Name'", "Type {price} into 'Price'"]


@pytest.mark.long
@pytest.mark.parametrize("change", ["delete", "make a secret"])
def test_a_workflow_does_not_outlive_what_it_was_cut_from(lab, site, imported, change):
    inducing.catch_up(lab.home, site.url)
    if change == "delete":
        lab.home.delete_task("add")
    else:
        lab.home.tasks.save("add", edits.make_secret(imported.version, "username"), "edited", {})
    assert workflows(lab) == [] and "keeper" not in lab.home.privacy_rules.typed()


@pytest.mark.long
def test_a_published_workflow_serves_somebody_elses_goal(lab, site, imported, tmp_path):
    with Community(tmp_path / "hub") as community:
        ann, ben = lab.member(community, "ann"), lab.member(community, "ben")
        ann.teach(LOG_IN + ADD, "add")
        inducing.catch_up(ann.home, site.url)
        ann.publish("workflow.log-in")
        ben.pull("ann/workflow.log-in")
        person = Guide()
        taught, _ = pursue(
            ben,
            "Set the price of Mirror to 7",
            *REPRICE,
            person=person,
            params={"username": "ben", "password": PASSWORD},
        )
    assert "ann/workflow.log-in" in person.proposals[0].text and taught.kind == "saved"
    assert site.posts[0]["user"] == "ben"


@pytest.mark.long
def test_a_log_in_that_is_refused_is_no_step_of_the_task(lab, site, imported):
    site.pages["POST /login"] = "<p class=error>Wrong password</p>" + LOG_IN_FORM
    pursue(lab, "Set the price of Mirror to 7", {"do": "stuck"}, params={"password": "not-the-one-1"})
    assert "asks for the log-in again" in lab.events[-1].detail
    assert len(lab.home.teachings.get(1).version["body"]) == 1


@pytest.mark.long
def test_a_user_name_that_is_also_in_the_address_is_not_taken_for_it(lab, site, imported):
    site.pages["/admin/"] = site.pages["/"]
    taught, _ = pursue(
        lab,
        "Set the price of Mirror to 7",
        *REPRICE,
        params={"username": "admin", "password": PASSWORD},
        path="/admin/",
    )
    assert taught.task.version.body[0].step.action.page.url == "/admin/"


@pytest.mark.long
def test_a_log_in_is_for_the_user_that_the_goal_names(lab, site, imported):
    pursue(lab, "As clerk, set the price of Mirror to 7", *REPRICE)
    assert {post["user"] for post in site.posts if post["path"] == "/login"} == {"clerk"}
