"""`trodden edit`, on a task that was stored without a browser."""

import pytest

from tests.hubs import variant, version
from tests.lab import ok, trodden
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.home import Home


@pytest.fixture(autouse=True)
def stored(own_home):
    task = version("Save")
    typing = {
        "action": {"do": "fill", "value": "{code}"},
        "target": {"role": "textbox", "name": "Code"},
        "effect": "input",
    }
    task["body"].insert(1, {"node": "step", "step": typing, "variants": [variant("Code", role="textbox", tag="input")]})
    with Home() as home:
        home.tasks.save("task", Version(**task, parameters=[{"name": "code"}]), "taught", {"code": "A-17"})


def edited(*words):
    ok("edit", "task", *words)
    with Home() as home:
        return home.tasks.get("task")


def test_an_effect_a_type_and_a_default_are_changed():
    task = edited("--effect", "3=commit", "--type", "code=0,00", "--default", "code=4,50")
    assert (task.version.body[2].step.effect, task.version.parameters[0].kind) == ("commit", "number")
    assert task.defaults == {"code": "4,50"}


def test_a_parameter_becomes_fresh_or_secret():
    assert edited("--fresh", "code=A-<random>").version.parameters[0].fresh == "A-<random>"
    task = edited("--secret", "code")
    assert ([one.name for one in task.version.secrets], task.defaults) == (["code"], {})
    assert "has no secret 'pin'" in trodden("secret", "set", "task", "pin").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "There is no terminal"),
        (("--effect", "3=destroy"), "read, input, session or commit"),
        (("--answer", "two=agree"), "give a step's number"),
        (("--default", "colour=red"), "cannot have a default"),
        (("--description", "word " * 2000), "Shorten it"),
    ],
)
def test_a_wrong_edit_is_refused_and_changes_nothing(words, cause):
    done = trodden("edit", "task", *words)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert "version 1" in ok("show", "task").stdout
