"""What becomes of a task's versions and repairs when its audience changes."""

import gzip
import json
from contextlib import closing

import pytest
from sqlalchemy import delete

from tests.hubs import Api, on_both_databases, variant, version
from trodden_platform.hub.db import backup, tables
from trodden_platform.hub.db.store import open_database, open_postgresql
from trodden_platform.hub.library import moderation, publishing
from trodden_platform.hub.users import accounts

TASK = "/tasks/ada/renew"
PUBLIC, PRIVATE = {"visibility": "public"}, {"visibility": "private"}
CREW, CLUB = ({"visibility": "team", "team": name} for name in ("crew", "club"))
EVERYONE = ("ada", "ben", "outsider", None)
ADDED_IN_0005 = {"versions": ("visibility", "team_id", "owner_id"), "repairs": ("visibility", "team_id")}


@pytest.fixture(autouse=True)
def teams(api):
    for team, members in (("crew", ("ben", "cleo", "dev")), ("club", ("zoe",))):
        api.ok("ada", "POST", "/teams", {"name": team})
        for member in members:
            api.token(member)
            api.ok("ada", "PUT", f"/teams/{team}/members/{member}")


def publish_each(api, *audiences):
    for number, audience in enumerate(audiences, 1):
        api.publish("ada", "renew", "Permits", f"Step {number}", **audience)


def numbers(api, who, task=TASK):
    listed = api(who, "GET", f"{task}/versions")
    return [one["number"] for one in listed.json()["items"]][::-1] if listed.is_success else []


def labels(api, who):
    return [one["variant"]["target"]["element"]["name"] for one in api.repairs(who=who)]


class TestVersions:
    @on_both_databases
    def test_widening_shows_each_version_only_to_those_it_was_for(self, api):
        publish_each(api, PRIVATE, CREW, PUBLIC)
        for who, readable in zip(EVERYONE, ([1, 2, 3], [2, 3], [3], [3]), strict=True):
            assert numbers(api, who) == readable
            for path in ("versions/{}", "versions/{}/script", "repairs?version={}"):
                assert [n for n in (1, 2, 3) if api(who, "GET", f"{TASK}/{path.format(n)}").is_success] == readable
        results = [api.report(who, of=version("Permits", "Step 2"))["result"] for who in ("ben", "outsider")]
        assert results == ["recorded", "refused"]
        listed = api.ok("ada", "GET", f"{TASK}/versions")["items"]
        assert [(one["visibility"], one["team"]) for one in listed] == [
            ("public", None),
            ("team", "crew"),
            ("private", None),
        ]

    def test_publishing_the_same_version_widens_only_that_one(self, api):
        publish_each(api, PRIVATE, PRIVATE)
        api.publish("ada", "renew", "Permits", "Step 2", **PUBLIC)
        assert numbers(api, None) == [2]

    def test_narrowing_hides_all_and_widening_does_not_bring_them_back(self, api):
        publish_each(api, PUBLIC, CREW)
        assert [numbers(api, who) for who in EVERYONE] == [[1, 2], [1, 2], [], []]
        publish_each(api, PUBLIC)
        assert [numbers(api, who) for who in EVERYONE] == [[1, 2, 3], [1, 2, 3], [3], [3]]

    def test_another_team_does_not_get_the_first_teams_versions(self, api):
        publish_each(api, CREW, CLUB)
        assert [numbers(api, who) for who in ("ben", "zoe")] == [[], [2]]

    @pytest.mark.parametrize(
        ("first", "then", "left"), [(PRIVATE, PUBLIC, "private"), (CREW, PUBLIC, "team"), (CREW, CLUB, "private")]
    )
    def test_erasing_the_latest_version_does_not_widen_the_one_before(self, api, first, then, left):
        api.publish("ada", "renew", "Permits", "Wombat", **first)
        api.publish(**then)
        api.ok("ada", "DELETE", f"{TASK}/versions/2")
        assert api.ok("ada", "GET", TASK)["visibility"] == left
        assert api("zoe", "GET", TASK).status_code == 404
        assert [len(api.ok(who, "GET", "/tasks?q=wombat&meaning=false")["items"]) for who in ("ada", "zoe")] == [1, 0]

    def test_a_fork_has_only_the_latest_version_and_names_no_task_that_is_hidden(self, api):
        publish_each(api, PRIVATE, CREW)
        assert api.ok("ben", "POST", f"{TASK}/forks", {})["upstream"] == "ada/renew"
        api.publish("ben", "renew", **PUBLIC)
        assert [numbers(api, who, "/tasks/ben/renew") for who in ("cleo", None)] == [[1, 2], [2]]
        assert api.ok(None, "GET", "/tasks/ben/renew")["upstream"] is None

    def test_a_hand_over_leaves_private_versions_with_the_old_owner(self, api, settings):
        api.publish(**PRIVATE, repairs=[{"step": 2, "variant": variant("Staff desk")}])
        publish_each(api, PUBLIC)
        with api.database.transaction(write=True) as connection:
            moderation.hand_over(connection, settings, moderation.any_task(connection, "ada/renew"), "zoe")
        assert (numbers(api, "zoe"), numbers(api, "ada"), labels(api, "zoe")) == ([2], [1, 2], [])
        api.ok("zoe", "DELETE", f"{TASK}/versions/2")
        assert api("zoe", "GET", TASK).status_code == 410


class TestRepairs:
    def promote(self, api, repair):
        for who in ("ben", "cleo", "dev"):
            api.report(who, repair=repair)

    def standing(self, api, who="ada"):
        return [(one["status"], one["confirmations"], one["proposed_by"]) for one in api.repairs(who=who)]

    @on_both_databases
    def test_narrowing_keeps_them_with_their_votes(self, api):
        api.publish(**PUBLIC)
        self.promote(api, variant("Licences"))
        api.report("outsider", repair=variant("Parking"))
        api.ok("ada", "POST", f"{TASK}/repairs/{api.repairs()[1]['id']}/review", {"verdict": "reject"})
        for audience, who in ((CREW, "ben"), (PRIVATE, "ada"), (PUBLIC, None)):
            api.publish(**audience)
            assert self.standing(api, who) == [("promoted", 2, "ben"), ("withdrawn", 0, "outsider")]
        assert len(api.rows(tables.repairs)) == 2

    def test_a_task_that_leaves_a_graph_takes_no_repair_from_the_others(self, api):
        api.publish(**PUBLIC)
        api.publish("ada", "twin", **PUBLIC)
        self.promote(api, variant("Licences"))
        api.publish(**CREW)
        api.report("ada", repair=variant("Licences"))
        assert [one["confirmations"] for one in api.repairs("ada/twin")] == [2]
        api.publish(**PUBLIC)
        assert self.standing(api, None) == [("promoted", 3, "ben")]

    @on_both_databases
    def test_widening_keeps_a_repair_with_new_words_for_those_it_was_given_to(self, api):
        api.publish("zoe", "hers", "Permits", "Print", **PUBLIC)
        api.publish(**CREW)
        self.promote(api, variant("Staff desk"))
        api.publish(**PUBLIC)
        assert [labels(api, who) for who in EVERYONE] == [["Staff desk"], ["Staff desk"], [], []]
        assert (self.standing(api, "ben"), api.repairs("zoe/hers", "zoe")) == ([("promoted", 2, "ben")], [])
        (repair,) = api.repairs()
        assert repair["only_for"] == "team crew"
        api.report("cleo", repair=variant("Staff desk"))
        api.report("outsider", stop="target-gone", failed=[repair["id"]])
        api.report("outsider", repair=variant("Parking"), follows=repair["id"])
        assert (labels(api, None), api.repairs()[0]["failures"]) == (["Parking"], 0)
        api.ok("ada", "POST", f"{TASK}/repairs/{repair['id']}/review", {"verdict": "approve"})
        assert labels(api, None) == ["Staff desk", "Parking"] and "only_for" not in api.repairs()[0]

    def test_a_repair_that_the_public_lacks_does_not_make_the_task_healthy(self, api):
        api.publish(**CREW)
        self.promote(api, variant("Staff desk"))
        assert [api.publish(**audience)["condition"] for audience in (CREW, PUBLIC)] == ["healthy", "drifting"]

    @pytest.mark.parametrize(
        ("repair", "reaches"),
        [
            (variant("Permits", "Renew", path="/html[1]/body[1]/nav[2]"), True),
            (variant("<TEXT>"), True),
            (variant("Renew", section=["Wombat"]), False),
            (variant("Renew", attributes={"role": "wombat"}), False),
            (variant("Renew") | {"page": {"url": "/42"}}, False),
        ],
    )
    def test_widening_shows_a_repair_that_has_no_word_beyond_the_version(self, api, repair, reaches):
        api.publish(**CREW)
        self.promote(api, repair)
        api.publish(**PUBLIC)
        assert self.standing(api, None) == [("promoted", 2, "ben")] * reaches

    @pytest.mark.parametrize(("section", "proposer"), [([], "ben"), (["Wombat"], "outsider")])
    def test_an_outsider_who_proposes_the_same_opens_it_with_no_word_but_theirs(self, api, section, proposer):
        api.publish(**CREW)
        self.promote(api, variant("Licences", section=section))
        api.publish(**PUBLIC)
        api.report("outsider", repair=variant("Licences"))
        assert self.standing(api, None) == [("promoted", 3, proposer)] and "Wombat" not in str(api.repairs(who=None))

    def test_an_approval_given_in_private_does_not_make_a_repair_public(self, api):
        repairs = [{"step": 2, "variant": variant("Staff desk")}]
        api.publish(**PRIVATE, repairs=repairs)
        api.publish(**PUBLIC)
        assert labels(api, None) == []
        api.publish(**PUBLIC, repairs=repairs)
        assert labels(api, None) == ["Staff desk"]

    def test_a_repair_of_a_hidden_version_is_for_that_versions_audience(self, api):
        publish_each(api, CREW, PUBLIC)
        api.report("ben", of=version("Permits", "Step 1"), repair=variant("Staff desk"))
        assert [labels(api, who) for who in ("cleo", None)] == [["Staff desk"], []]

    def test_an_erasure_that_narrows_the_task_leaves_no_repair_of_the_erased_version(self, api):
        api.publish("ada", "renew", "Bins", **PRIVATE)
        api.publish(**PUBLIC)
        api.report("ben", repair=variant("Licences"))
        api.ok("ada", "DELETE", f"{TASK}/versions/2")
        assert api.rows(tables.repairs) == []


def as_in_0004(database):
    with database.transaction(write=True) as connection:
        for table, columns in ADDED_IN_0005.items():
            for column in columns:
                connection.exec_driver_sql(f"ALTER TABLE {table} DROP COLUMN {column}")
        connection.exec_driver_sql("UPDATE events SET detail = replace(detail, 'team crew', 'team')")
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0004'")


def backup_as_in_0004(file):
    header, *records = map(json.loads, gzip.decompress(file.read_bytes()).replace(b"team crew", b"team").splitlines())
    for record in records:
        for column in ADDED_IN_0005.get(record.get("table"), ()):
            place = record["columns"].index(column)
            for row in (record["columns"], *record["rows"]):
                del row[place]
    file.write_bytes(gzip.compress("\n".join(map(json.dumps, [header | {"revision": "0004"}, *records])).encode()))


@on_both_databases
@pytest.mark.parametrize("way", ["migration", "old backup", "new backup"])
def test_an_upgraded_hub_reads_the_old_audiences_from_its_audit_trail(api, settings, database_url, tmp_path, way):
    publish_each(api, PUBLIC, PRIVATE, CREW, PUBLIC, PUBLIC)
    with api.database.transaction(write=True) as connection:
        publishing.roll_back(connection, settings, accounts.named(connection, "ada"), "ada/renew", 4, 5)
    api.publish(**PUBLIC)
    for name, audiences in (("crews", (PRIVATE, PUBLIC, CREW, CREW)), ("pruned", (PUBLIC, PUBLIC))):
        for number, audience in enumerate(audiences):
            api.publish("ada", name, "Bins", f"Step {number}", **audience)
    api.change(delete(tables.events).filter_by(task_id=3))
    for who in ("ben", "cleo", "dev"):
        api.report(who, repair=variant("Licences"))
    api.report("ben", "ada/crews", of=version("Bins", "Step 3"), repair=variant("Waste"))

    if way == "migration":
        as_in_0004(api.database)
        database = open_postgresql(database_url) if database_url else open_database(tmp_path / "hub")
    else:
        backup.write(api.database, file := tmp_path / "hub.backup")
        if way == "old backup":
            backup_as_in_0004(file)
        backup.restore(database := open_database(tmp_path / "restored"), file)
    with closing(database), Api(tmp_path, database=database) as new:
        new.tokens, exact = api.tokens, way == "new backup"
        assert [numbers(new, who) for who in ("ada", "ben", None)] == [
            [*range(1, 8)],
            [3] * exact + [4, 5, 6, 7],
            [4, 5, 6, 7],
        ]
        assert numbers(new, "ben", "/tasks/ada/crews") == [2, 3, 4]
        assert numbers(new, None, "/tasks/ada/pruned") == [1] * exact + [2]
        assert [(one["status"], one["confirmations"]) for one in new.repairs(who=None)] == [("promoted", 2)]
        new.publish("ada", "crews", "Bins", "Step 3", **PUBLIC)
        assert [len(new.repairs("ada/crews", who)) for who in ("cleo", None)] == [1, 0]
