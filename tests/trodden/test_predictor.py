import json
from dataclasses import replace

import pytest

from tests.examples import made_up
from tests.hubs import Api, version
from tests.lab import trodden
from trodden_platform.hub import jobs, predictor
from trodden_platform.hub.fleet import job_types
from trodden_platform.hub.settings import Settings
from trodden_runner.predictor import model
from trodden_runner.predictor.exporting import for_a_hub
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library import experience


@pytest.fixture
def home():
    with Home() as home:
        home.tasks.save("task", Version.model_validate(version()), "taught", {})
        yield home


def stats():
    return json.loads(trodden("predictor", "stats", "--json").stdout)


@pytest.mark.parametrize(
    ("examples", "said"),
    [([], "There are 0 examples"), ([one for one in made_up(90) if not one.needed], "3 of each kind")],
    ids=["too few", "one class"],
)
def test_examples_that_cannot_teach_leave_the_cautious_default(home, examples, said):
    home.experience.add(examples, 1)
    done = trodden("predictor", "train")
    assert done.returncode == 1 and said in done.stderr and "cautious default stays" in done.stderr
    assert stats()["source"] == "first-day"


def test_ones_own_examples_are_evaluated_exported_trained_on_and_deleted(home, tmp_path):
    home.experience.add(examples := made_up(200), 1)
    found = json.loads(trodden("predictor", "evaluate", "--json", "--plot", tmp_path / "plot.svg").stdout)
    assert found["held_out_by"] == "site" and found["scores"]["always ask"]["asked"] == 1
    assert "Calibration" in (tmp_path / "plot.svg").read_text() and not model.load(home).stored
    chats = [
        json.loads(line)["messages"] for line in trodden("predictor", "export", "--format", "chat").stdout.splitlines()
    ]
    assert [one[2]["content"] == "<ask_user>" for one in chats] == [one.needed for one in examples]

    trodden("predictor", "train")
    trodden("predictor", "style", "hands-on")
    assert "caught 100%" in (said := trodden("predictor", "stats").stdout) and "hands-on, as you set it" in said
    trodden("predictor", "reset", "--examples")
    assert [stats()[key] for key in ("source", "examples")] == ["first-day", 0]


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"\x80\x04pickle", b'{"format":1,"source":"own","bias":NaN,"weights":{}}']
)
def test_a_file_that_is_no_model_is_not_used(home, content, caplog):
    model.path_in(home).write_bytes(content)
    assert model.load(home).stored is None and "is damaged" in caplog.text


def test_a_task_keeps_only_its_newest_examples(home, monkeypatch):
    monkeypatch.setattr(experience, "KEPT_FOR_A_TASK", 7)
    for seed in (1, 2):
        home.experience.add(made_up(5, seed), 1)
    assert [one.episode for one in home.experience.newest()] == ["1-0"] * 2 + ["2-0"] * 5


def share(api, who, examples):
    api.ok(who, "POST", "/predictor/examples", {"examples": [one.data() for one in for_a_hub(examples)]})


def test_a_hub_gets_only_numbers_and_serves_what_it_learns(home, tmp_path):
    home.experience.add(made_up(100), 1)
    with Api(tmp_path / "hub") as api:
        env = {"TRODDEN_HUB": api.url, "TRODDEN_TOKEN": api.token("ada")}
        (sent,) = map(json.loads, trodden("predictor", "share", "--dry-run", env=env).stdout.splitlines())
        assert {key for one in sent["examples"] for key in (*one, *one["signs"])} == {
            "id",
            "signs",
            "needed",
            "late",
            "changed",
        }
        assert {one["signs"].get("late", 0) for one in sent["examples"]} == {0, 0.2, 0.5, 0.8, 1}
        assert [trodden("predictor", "share", *yes, env=env).returncode for yes in ([], ["-y"], ["-y"])] == [3, 0, 0]
        assert "no predictor yet" in trodden("predictor", "pull", env=env).stderr

        for name in ("ben", "cleo"):
            api.token(name)
        share(api, "dev", made_up(100, 2))  # the fourth account is held out
        with api.database.transaction(write=True) as connection:
            jobs.add(connection, "training", [""])
        assert job_types.run_due(api.database, Settings())
        assert trodden("predictor", "pull", env=env).returncode == 0
        assert model.load(home).risk({"changed": 1}) > 0.5 and stats()["quality"]["examples"] == 100

        served = api.ok(None, "GET", "/predictor")
        share(api, "untrusted", made_up(400, 3))
        assert not predictor.retrain(api.database), "more good examples, but they do not count"
        share(api, "ben", [replace(one, outcome="worked") for one in made_up(900, 4)])
        assert not predictor.retrain(api.database) and api.ok(None, "GET", "/predictor") == served
        api.ok("ben", "DELETE", "/predictor/examples")
        share(api, "cleo", made_up(400, 5))
        assert predictor.retrain(api.database) and api.ok(None, "GET", "/predictor") != served
        assert api(None, "POST", "/predictor/examples", sent).status_code == 401
