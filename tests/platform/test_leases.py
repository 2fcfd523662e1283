from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

from tests.hubs import ago, variant, version
from trodden_platform.hub.db.tables import UtcDateTime, checks, leases, sightings, sites, tasks
from trodden_platform.hub.library import moderation
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.database import now

RENEW = ["ada/renew"]


@pytest.fixture(autouse=True)
def published(api):
    api.publish()


def ask(api, who, names=RENEW, most=1, site="https://town.example"):
    watched = [{"task": name, "version": Version.model_validate(version(site=site)).digest()} for name in names]
    return api(who, "POST", "/leases", {"tasks": watched, "most": most})


def take(api, who, *arguments, **more):
    return [lease["task"] for lease in ask(api, who, *arguments, **more).raise_for_status().json()["leases"]]


def pass_time(api, **time):
    """Moves every time that leases depend on into the past."""
    for table in (checks, leases, sightings, sites):
        for row in api.rows(table):
            values = row._asdict()
            earlier = {
                key: at - timedelta(**time)
                for key, at in values.items()
                if at and isinstance(table.c[key].type, UtcDateTime)
            }
            api.change(update(table).where(*(key == values[key.name] for key in table.primary_key)).values(earlier))


@pytest.mark.long
def test_of_many_watchers_who_ask_at_once_one_gets_the_task(api):
    watchers = [name for number in range(12) if api.token(name := f"watcher{number}")]
    with ThreadPoolExecutor(len(watchers)) as pool:
        answers = list(pool.map(lambda who: ask(api, who), watchers))
    assert sum(len(answer.json()["leases"]) for answer in answers) == 1
    assert all(int(answer.headers["Retry-After"]) == answer.json()["retry_after"] > 0 for answer in answers)
    assert len({ask(api, "late").json()["retry_after"] for _ in range(8)}) > 1


def test_only_named_visible_and_current_tasks_are_leased(api):
    api.publish("ada", "unnamed")
    api.publish("ada", "secret", visibility="private")
    api.publish("ada", "moved-on", "Newer", "Steps")
    others = ["ada/secret", "ada/moved-on", "ada/none", "nobody/none"]
    answer = ask(api, "ben", RENEW + others, most=9).json()
    assert ([lease["task"] for lease in answer["leases"]], answer["unmanaged"]) == (RENEW, others)


def test_a_task_that_was_handed_over_is_leased_by_its_old_name(api, settings):
    api.token("zoe")
    with api.database.transaction(write=True) as connection:
        moderation.hand_over(connection, settings, moderation.any_task(connection, "ada/renew"), "zoe")
    assert take(api, "ben") == RENEW


@pytest.mark.parametrize("validation", [True, False])
def test_a_task_is_due_an_hour_after_a_trusted_report(api, validation):
    api.report("ben", validation=validation)
    pass_time(api, minutes=59)
    assert take(api, "cleo") == []
    pass_time(api, minutes=8)
    assert take(api, "cleo") == RENEW


@pytest.mark.long
def test_a_new_version_is_due_at_once(api):
    api.publish("ada", "other", "Old", "Steps")
    api.report("ben", "ada/other", of=version("Old", "Steps"))
    api.publish("ada", "other")
    assert take(api, "ben", ["ada/other"]) == ["ada/other"]


@pytest.mark.long
def test_one_failure_is_checked_again_at_once_by_another_account(api):
    assert take(api, "ben") == RENEW
    api.report("ben", stop="target-gone")
    assert [take(api, who) for who in ("ben", "cleo", "dev")] == [[], RENEW, []]
    assert api.health()["condition"] == "healthy"
    api.report("cleo", stop="target-gone")
    assert (api.health()["condition"], take(api, "dev")) == ("broken", [])


@pytest.mark.long
@pytest.mark.parametrize("stop", ["target-gone", "site-down"])
def test_lasting_trouble_is_checked_ever_more_rarely_until_it_ends(api, stop):
    def hours_to_wait():
        return int((api.rows(checks)[0].due_at - now()) / timedelta(hours=0.99))

    waits = []
    for who, hours in (("ben", 0), ("cleo", 2), ("dev", 2), ("eve", 4)):
        pass_time(api, hours=hours)
        api.report(who, stop=stop)
        waits.append(hours_to_wait())
    assert (waits, take(api, "fay")) == ([1, 2, 4, 8], [])
    api.report("fay")
    assert hours_to_wait() == 1


def test_stale_then_drifting_then_popular_tasks_come_first(api):
    for name in ("popular", "drifting", "stale"):
        api.publish("ada", name, *["Permits", "Renew"])
    for who in ("ben", "cleo", "dev"):
        api.report(who, "ada/popular", at=ago(hours=2))
    api.report("ada", "ada/drifting", at=ago(hours=2), steps=["followed", "adapted", "followed"])
    api.change(update(tasks).filter_by(name="stale").values(seen_at=now() - timedelta(days=20)))
    names = ["ada/stale", "ada/drifting", "ada/popular", "ada/renew"]
    assert take(api, "eve", names[::-1], most=3) == names[:3]


@pytest.mark.long
@pytest.mark.parametrize("settings", [Settings(site_checks_per_minute=2)])
def test_a_site_gets_only_so_many_visits_and_untrusted_accounts_cannot_use_them_up(api):
    names = [api.publish("ada", f"task{number}")["name"] for number in range(4)]
    junk = [api.publish("untrusted", f"junk{number}")["name"] for number in range(3)]
    api.publish("ada", "far", site="https://city.example")
    assert [len(take(api, "untrusted", junk, most=9)), len(take(api, "ben", names, most=9))] == [2, 2]
    refusal = ask(api, "cleo", names, most=9).json()
    assert (refusal["leases"], refusal["retry_after"] <= 36) == ([], True)
    assert take(api, "cleo", ["ada/far"], site="https://city.example") == ["ada/far"]
    pass_time(api, seconds=30)
    assert len(take(api, "cleo", names, most=9)) == 1


@pytest.mark.long
def test_an_untrusted_account_keeps_only_its_like_from_a_task(api):
    assert [take(api, who) for who in ("untrusted1", "untrusted2")] == [RENEW, []]
    api.report("untrusted1")
    assert [take(api, who) for who in ("untrusted2", "ben")] == [[], RENEW]


def test_a_lease_expires_and_one_who_let_it_no_longer_keeps_others_away(api):
    assert [take(api, who) for who in ("idle", "ben")] == [RENEW, []]
    pass_time(api, minutes=11)
    assert take(api, "idle") == []
    pass_time(api, minutes=10)
    assert [take(api, who) for who in ("idle", "ben", "cleo")] == [RENEW, RENEW, []]


def test_a_wrong_password_puts_a_check_off_only_briefly(api):
    api.report("ben", stop="log-in-needed")
    assert take(api, "cleo") == RENEW
    api.report("cleo", stop="log-in-needed")
    assert take(api, "dev") == []
    pass_time(api, minutes=17)
    assert [take(api, who) for who in ("cleo", "dev")] == [[], RENEW]


@pytest.mark.long
def test_a_repair_is_validation_only_until_a_real_run_that_counts_proves_it(api):
    moved, seen = variant("Permits", "Motoring"), []
    for who, validation in (("ben", True), ("cleo", True), ("dev", True), ("untrusted", False), ("eve", False)):
        api.publish(repairs=[{"step": 2, "variant": moved}] * bool(seen))
        api.report(who, repair=moved, validation=validation)
        seen.append(api.repairs()[0]["validation_only"])
    assert seen == [True, True, True, True, False]
