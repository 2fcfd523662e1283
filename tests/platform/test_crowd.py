from datetime import timedelta

import pytest

from tests.hubs import ago, report, variant, version
from trodden_platform.hub.library import moderation
from trodden_platform.hub.settings import Settings

MOVED = variant("Permits", "Motoring")


@pytest.fixture(autouse=True)
def published(api):
    api.publish()


def statuses(api, task="ada/renew"):
    return [one["status"] for one in api.repairs(task)]


def promote(api):
    for who in ("ben", "cleo", "dev"):
        api.report(who, repair=MOVED)
    return api.repairs()[0]["id"]


class TestRepairs:
    def test_equal_repairs_are_one_candidate_and_two_others_promote_it(self, api):
        seen = []
        for number, who in enumerate(("ben", "cleo", "dev")):
            banner = ["Reject all"] * (who == "cleo")
            api.report(who, repair=variant("Permits", *banner, "Motoring", box=[number, 0, 9, 9]))
            seen.append(statuses(api))
        assert seen == [["candidate"], ["candidate"], ["promoted"]]
        trail = [(one["actor"], one["what"]) for one in api.ok("ada", "GET", "/tasks/ada/renew/events")["items"]]
        assert trail[::-1] == [
            ("ada", "published"),
            ("ben", "proposed"),
            ("cleo", "confirmed"),
            ("dev", "confirmed"),
            ("(crowd)", "promoted"),
        ]

    @pytest.mark.long
    @pytest.mark.parametrize("who", ["ben", "ada"])
    def test_no_account_promotes_its_own_repair_by_running(self, api, who):
        for _ in range(5):
            api.report(who, repair=MOVED)
            api.tokens[who] = api.ok(who, "POST", "/account/tokens", {})["token"]
        api.report(who, repair=MOVED, follows=api.repairs()[0]["id"])
        assert [(one["status"], one["confirmations"]) for one in api.repairs()] == [("candidate", 0)]

    def test_untrusted_accounts_confirm_nothing_until_they_are_trusted(self, api, settings):
        for number in range(4):
            api.report(f"untrusted{number}", repair=MOVED)
        assert statuses(api) == ["candidate"]
        with api.database.transaction(write=True) as connection:
            for name in ("untrusted1", "untrusted2"):
                moderation.set_account(connection, settings, name, trusted=True)
        assert statuses(api) == ["promoted"]

    def test_a_suspended_account_takes_its_confirmation_with_it(self, api, settings):
        promote(api)
        with api.database.transaction(write=True) as connection:
            moderation.set_account(connection, settings, "dev", suspended=True)
        assert statuses(api) == ["candidate"]
        assert api("dev", "GET", "/account").status_code == 403

    @pytest.mark.long
    def test_the_owner_promotes_and_rejects(self, api):
        api.report("ben", repair=MOVED)
        path = f"/tasks/ada/renew/repairs/{api.repairs()[0]['id']}/review"
        api.ok("ada", "POST", path, {"verdict": "approve"})
        assert [(one["status"], one["approved_by"]) for one in api.repairs()] == [("promoted", "ada")]
        api.ok("ada", "POST", path, {"verdict": "reject"})
        promote(api)
        assert statuses(api) == ["withdrawn"]
        assert api.ok(None, "GET", "/tasks/ada/renew/repairs")["items"] == []

    def test_it_takes_two_accounts_to_withdraw_one_and_a_wrong_password_does_not_count(self, api):
        repair = promote(api)
        for who, stop in [("eve", "target-gone")] * 5 + [
            ("ben", "site-refused"),
            ("cleo", "bot-check"),
            ("untrusted", "target-gone"),
        ]:
            api.report(who, stop=stop, failed=[repair])
        assert statuses(api) == ["promoted"]
        api.report("fay", stop="target-gone", failed=[repair])
        assert statuses(api) == ["withdrawn"]

    def test_variants_live_side_by_side_and_one_account_cannot_bury_them(self, api):
        promote(api)
        for label in ("Red", "Green", "Blue", "Yellow", "Purple"):
            api.report("eve", repair=variant(label))
        assert statuses(api) == ["promoted", "candidate", "candidate", "candidate"]

    def test_what_would_vouch_for_a_repair_is_not_kept(self, api):
        api.report("ben", repair=MOVED | {"approved": True, "route": "skip", "confirm": MOVED["target"]})
        assert api.repairs()[0]["variant"].keys() == {"page", "moves", "target"}

    @pytest.mark.long
    def test_a_step_is_shared_with_the_owners_tasks_and_offered_to_other_owners(self, api):
        api.publish("ada", "cancel", "Permits", "Give up")
        api.publish("zoe", "hers", "Permits", "Print")
        api.publish("ada", "elsewhere", "Permits", site="https://city.example")
        promote(api)
        assert [statuses(api, task) for task in ("ada/cancel", "zoe/hers", "ada/elsewhere")] == [
            ["promoted"],
            ["candidate"],
            [],
        ]

    def test_following_another_owners_repair_confirms_it_in_its_proposers_name(self, api):
        api.publish("zoe", "hers", "Permits", "Print")
        repair = promote(api)
        api.report("fay", "zoe/hers", of=version("Permits", "Print"), repair=MOVED, follows=repair)
        assert [(one["proposed_by"], one["confirmations"]) for one in api.repairs("zoe/hers")] == [("ben", 1)]
        latest = api.ok("zoe", "GET", "/tasks/zoe/hers/events")["items"][0]
        assert (latest["actor"], latest["what"]) == ("fay", "confirmed")

    @pytest.mark.parametrize(("verdict", "status"), [("approve", "promoted"), ("reject", "withdrawn")])
    def test_an_owner_reviews_another_owners_repair_for_their_own_task_alone(self, api, verdict, status):
        api.publish("zoe", "hers", "Permits", "Print")
        api.publish("zoe", "unlike", "Bins")
        repair = promote(api)
        assert api("zoe", "POST", f"/tasks/zoe/unlike/repairs/{repair}/review", {"verdict": verdict}).status_code == 404
        api.ok("zoe", "POST", f"/tasks/zoe/hers/repairs/{repair}/review", {"verdict": verdict})
        assert [(one["status"], one["proposed_by"]) for one in api.repairs("zoe/hers")] == [(status, "ben")]
        assert [(one["status"], one["approved_by"]) for one in api.repairs()] == [("promoted", None)]

    @pytest.mark.long
    def test_repairs_flow_from_public_tasks_to_private_ones_and_never_back(self, api):
        api.publish("ada", "secret", visibility="private", repairs=[{"step": 2, "variant": variant("Staff only")}])
        assert api.repairs() == []
        promote(api)
        assert statuses(api, "ada/secret") == ["promoted", "candidate"]

    def test_the_repaired_script_has_only_what_the_owner_approved(self, api):
        aimed = variant("Licences")
        aimed["target"]["locators"] = [[{"by": "text", "text": {"text": "Licences"}}]]
        for who in ("ben", "cleo", "dev"):
            api.report(who, repair=aimed)
        script = "/tasks/ada/renew/versions/1/script?repaired=true"
        assert "Licences" not in api(None, "GET", script).text
        api.ok("ada", "POST", f"/tasks/ada/renew/repairs/{api.repairs()[0]['id']}/review", {"verdict": "approve"})
        assert 'get_by_text("Licences")' in api(None, "GET", script).text


class TestReports:
    def test_a_report_that_is_sent_again_counts_once(self, api):
        one = report(repair=MOVED)
        results = [
            receipt["result"]
            for _ in range(2)
            for receipt in api.ok("ben", "POST", "/reports", {"reports": [one, one]})["receipts"]
        ]
        assert results == ["recorded", "duplicate", "duplicate", "duplicate"]
        assert api.ok(None, "GET", "/tasks/ada/renew")["users"] == 1

    def test_a_refused_report_leaves_nothing_and_spares_its_batch(self, api):
        batch = [
            report(repair=variant("Signed in as Ada Lovelace")),
            report("ada/none"),
            report(of=version("Other", "Steps")),
            report(at=ago(days=40)),
            report(),
        ]
        receipts = api.ok("ben", "POST", "/reports", {"reports": batch})["receipts"]
        assert [one["result"] for one in receipts] == ["refused"] * 4 + ["recorded"]
        assert "Lovelace" not in str(receipts) and api.repairs() == []


class TestHealth:
    @pytest.mark.long
    def test_one_account_cannot_sink_it(self, api):
        for _ in range(20):
            api.report("eve", stop="target-gone")
        for number in range(5):
            api.report(f"untrusted{number}", stop="target-gone")
        health = api.health()
        assert (health["condition"], health["steps"][1]["stopped"]) == ("healthy", 1)

    @pytest.mark.long
    @pytest.mark.parametrize("stop", ["site-refused", "log-in-needed", "site-down", "bot-check", "value-not-accepted"])
    def test_a_users_own_trouble_is_left_out(self, api, stop):
        for who in ("ada", "ben", "cleo"):
            api.report(who, stop=stop)
        assert api.health()["condition"] == "healthy"

    @pytest.mark.long
    def test_it_breaks_drifts_and_recovers(self, api):
        api.report("early", at=ago(hours=1))
        seen = []
        for who, more in [
            ("ben", {"stop": "target-gone"}),
            ("cleo", {"stop": "ambiguous"}),
            ("ben", {"repair": MOVED}),
            ("dev", {"repair": MOVED}),
            ("eve", {"repair": MOVED}),
        ]:
            api.report(who, **more)
            seen.append(api.ok(None, "GET", "/tasks/ada/renew")["condition"])
        assert seen == ["healthy", "broken", "drifting", "drifting", "healthy"]

    def test_a_late_report_does_not_overrule_a_newer_one(self, api):
        for who in ("ben", "cleo"):
            api.report(who)
            api.report(who, stop="target-gone", at=ago(hours=1))
        assert api.health()["condition"] == "healthy"

    @pytest.mark.parametrize(("minutes", "result"), [(4, "recorded"), (6, "refused"), (1_000_000, "refused")])
    def test_a_report_from_the_future_is_refused(self, api, minutes, result):
        receipt = api.report("ada", stop="target-gone", at=ago(minutes=-minutes))
        assert (receipt["result"], "clock" in receipt["reason"]) == (result, result == "refused")
        assert api.health()["condition"] == {"recorded": "broken", "refused": "healthy"}[result]

    def test_a_report_from_a_fast_clock_does_not_overrule_a_later_one(self, api):
        for who in ("ben", "cleo"):
            api.report(who, stop="target-gone", at=ago(minutes=-4))
            api.report(who)
        assert api.health()["condition"] == "healthy"

    def test_a_new_version_starts_afresh(self, api):
        api.report("ada", stop="target-gone")
        assert api.health()["condition"] == "broken"
        assert api.publish("ada", "renew", "Motoring", "Renew")["condition"] == "healthy"

    @pytest.mark.parametrize("settings", [Settings(stale_after=timedelta(0))])
    def test_what_nobody_has_seen_lately_is_stale(self, api):
        api.report("ben", stop="site-down")
        health = api.health()
        assert (health["condition"], api.ok(None, "GET", "/tasks/ada/renew")["condition"]) == ("stale", "stale")
        assert [bool(step["last_seen"]) for step in health["steps"]] == [True, False, False]
