import json
import shlex
import socket

import pytest

from tests.hubs import Api, version
from tests.lab import trodden
from trodden.cli.editing import _renames
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.descriptions import TaskDescription


def with_parameters(*names):
    return Version(**version(), parameters=[{"name": name} for name in names])


@pytest.fixture(autouse=True)
def stored(own_home):
    with Home() as home:
        task = home.tasks.save("renew", with_parameters("permit"), "taught", {"permit": "QX-48213"})
        home.descriptions.set(
            task.id, TaskDescription("Renew a parking permit", "Renew permit {permit}", {"permit": "Its name"})
        )


def test_search_needs_no_hub_and_gives_the_command():
    said = trodden("search", 'Renew permit "$HOME; x"').stdout
    assert shlex.split(said.splitlines()[-1]) == ["trodden", "run", "renew", "--param", "permit=$HOME; x"]
    found = json.loads(trodden("search", "Cancel permit Quay", "--json").stdout)
    assert (found["items"], found["next"]) == ([], None)
    assert [(one["matches"], one["command"]) for one in found["local"]] == [(False, "trodden run renew")]
    assert "No task is like that" in trodden("search", "zebra").stderr
    assert [trodden("search", *words).returncode for words in ([], ["x", "--owner", "ada"])] == [2, 2]


def test_a_hub_that_is_down_costs_only_its_own_tasks():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = {"TRODDEN_HUB": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        both, local = (
            json.loads(trodden("search", "permit", "--json", *more, env=env).stdout) for more in ([], ["--local"])
        )
        assert trodden("search", "zebra", env=env).returncode == 1
    assert (len(both["local"]), bool(both["hub_error"]), local["hub_error"]) == (1, True, None)


def test_edit_keeps_the_words_in_step_and_show_prints_them():
    assert "version 1" in trodden("edit", "renew", "--description", "Extend parking").stderr
    assert trodden("edit", "renew", "--rename-param", "permit=place").returncode == 0
    assert trodden("edit", "renew", "--goal", "Renew {permit}").returncode == 2
    lines = trodden("show", "renew").stdout.splitlines()
    assert {"Extend parking", "Goal: Renew permit {place}", "  place: Its name"} <= set(lines)


def test_a_review_s_renames_are_told_from_the_order():
    assert _renames(with_parameters("a", "b", "c"), with_parameters("b", "x")) == {"b": "b", "c": "x"}
    assert _renames(with_parameters("a", "b"), with_parameters("x")) == {}


def test_the_description_is_published_anonymized_and_comes_with_a_pull(tmp_path):
    trodden("edit", "renew", "--description", "Renew the parking permit of QX-48213")
    with Api(tmp_path) as api:
        env = {"TRODDEN_HUB": api.url, "TRODDEN_TOKEN": api.token("ada")}
        assert trodden("publish", "renew", "--yes", "--visibility", "public", env=env).returncode == 0
        env["TRODDEN_HOME"] = str(tmp_path / "other")
        assert trodden("pull", "ada/renew", "--yes", env=env).returncode == 0
        found = json.loads(trodden("search", "parking", "--json", env=env).stdout)
    description = found["items"][0]["description"]
    assert "parking permit" in description and "QX-48213" not in description
    assert [(one["name"], one["description"]) for one in found["local"]] == [("ada/renew", description)]
