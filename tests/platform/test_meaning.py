import gzip
import json
from contextlib import closing

import pytest
from sqlalchemy import delete, insert

from tests.hubs import Api
from trodden_platform.hub.db import backup, tables
from trodden_platform.hub.db.store import open_database
from trodden_platform.hub.library import moderation
from trodden_platform.hub.tasks import embeddings, nearest
from trodden_taskgraph.match import embedding

pytestmark = pytest.mark.skipif(embedding.load() is None, reason="the embedding model is not there")

DENTIST, ASKED = "Arrange a visit to the dentist", "dental appointment"


def names(api, query=ASKED, who=None):
    return [one["name"] for one in api.ok(who, "GET", f"/tasks?q={query}")["items"]]


def test_words_come_first_then_meaning_page_by_page(api):
    api.publish("ada", "near", description=DENTIST)
    api.publish("ben", "worded", description="Cancel a dental appointment")
    api.publish("ada", "other", description="Renew a parking permit")
    first, second = (api.ok(None, "GET", f"/tasks?q={ASKED}&limit=1&start={start}") for start in (0, 1))
    assert [(page["items"][0]["name"], page["next"]) for page in (first, second)] == [
        ("ben/worded", 1),
        ("ada/near", None),
    ]
    assert first["items"][0]["closeness"] is None and second["items"][0]["closeness"] >= 0.4
    assert (names(api, f"{ASKED}&meaning=false"), names(api, f"{ASKED}&owner=ada")) == (["ben/worded"], ["ada/near"])
    long = "my tooth has been aching badly since last week so kindly get somebody at dentist clinic to see me soon"
    assert "ada/near" in names(api, long)
    assert api(None, "GET", f"/tasks?q={long}&meaning=false").status_code >= 400


def test_only_what_the_caller_may_see_is_found_and_the_rest_crowds_nothing_out(api, monkeypatch):
    api.ok("ada", "POST", "/teams", {"name": "crew"})
    api.token("ben")
    api.ok("ada", "PUT", "/teams/crew/members/ben")
    api.publish("ada", "a", description=DENTIST)
    api.publish("ada", "b", description=DENTIST, visibility="team", team="crew")
    api.publish("ada", "c", description="Dentist appointment", visibility="private")
    api.publish("ada", "far", description="Renew a parking permit")
    assert [len(names(api, who=who)) for who in (None, "cleo", "ben", "ada")] == [1, 1, 2, 3]
    monkeypatch.setattr(nearest, "CANDIDATES", 1)
    assert names(api) == ["ada/a"]
    api.publish("ada", "a", description=DENTIST, visibility="private")
    assert names(api) == []


@pytest.mark.long
def test_forks_are_found_until_they_are_taken_down_or_erased(api):
    api.publish("ada", "a", description=DENTIST)
    for who in ("ben", "cleo"):
        api.ok(who, "POST", "/tasks/ada/a/forks", {})
    with api.database.transaction(write=True) as connection:
        moderation.take_down(connection, moderation.any_task(connection, "cleo/a"), "spam")
    assert sorted(names(api)) == ["ada/a", "ben/a"]
    api.ok("ada", "DELETE", "/tasks/ada/a")
    assert (names(api), api.rows(tables.meanings)) == ([], [])


def test_a_task_erased_while_the_model_runs_gets_no_vector(api, monkeypatch):
    task_id = api.publish("ada", "a", description=DENTIST) and api.rows(tables.tasks)[0].id
    api.change(delete(tables.meanings))
    monkeypatch.setattr(embeddings, "gist", lambda *_: api.ok("ada", "DELETE", "/tasks/ada/a") or DENTIST)
    embeddings.embed_tasks(api.database, [task_id])
    assert api.rows(tables.meanings) == []


def test_a_vector_that_is_committed_late_is_found(api):
    api.publish("ada", "a", description=DENTIST)
    api.publish("ada", "b", description="Renew a parking permit")
    late = api.rows(tables.meanings)[0]
    api.change(delete(tables.meanings).filter_by(id=late.id))
    assert names(api) == []
    api.change(insert(tables.meanings).values(dict(late._mapping)))
    assert names(api) == ["ada/a"]


def test_without_the_model_words_work_and_meaning_catches_up_later(api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(embedding, "load", lambda: None)
        api.publish("ada", "a", description=DENTIST)
        assert (names(api, "dentist"), names(api), embeddings.embed_missing(api.database)) == (["ada/a"], [], False)
    embeddings.embed_missing(api.database)
    assert names(api) == ["ada/a"]


@pytest.mark.long
@pytest.mark.parametrize("older", [False, True])
def test_a_restored_hub_finds_by_meaning(api, tmp_path, older):
    api.publish("ada", "a", description=DENTIST)
    backup.write(api.database, file := tmp_path / "hub.backup")
    if older:
        records = list(map(json.loads, gzip.decompress(file.read_bytes()).splitlines()))
        records[0]["revision"] = "0001"
        del records[-1]["counts"]["meanings"]
        kept = (json.dumps(one) + "\n" for one in records if one.get("table") != "meanings")
        file.write_bytes(gzip.compress("".join(kept).encode()))
    with closing(open_database(tmp_path / "new")) as database, Api(tmp_path, database=database) as new:
        backup.restore(database, file)
        if older:
            embeddings.embed_missing(database)
        assert names(new) == ["ada/a"]
