"""Settings, migrations, probes, metrics and logs."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families
from pyrate_limiter import MonotonicClock
from sqlalchemy import text

from tests.hubs import Api, publication, report
from tests.lab import trodden
from tests.services import PASSWORD, Hub, free_port
from trodden_platform.hub.api.rates import Rate
from trodden_platform.hub.db.store import open_database, open_postgresql
from trodden_platform.hub.fleet import workers
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.errors import BadInput, MissingExtra, TroddenError


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("DATABASE", f"mysql://ada:{PASSWORD}@127.0.0.1/hub", "not a PostgreSQL address"),
        ("DATABASE", f"postgresql://ada:{PASSWORD}", "not a PostgreSQL address"),
        ("DATABASE", f"postgresql://ada:p@{PASSWORD}@127.0.0.1/hub", "percent-encoded"),
        ("REDIS", f"amqp://:{PASSWORD}@127.0.0.1", "not a Redis address"),
        ("PRIVATE_NETWORKS", "10.0.0.0/8, intranet", "'intranet'"),
        ("CHECK_MINUTES", "0", "whole number"),
        ("CONFIRMATIONS", "two", "whole number"),
        ("HOSTED", "enabled", "on or off"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(monkeypatch, name, value, says):
    monkeypatch.setenv(f"TRODDEN_HUB_{name}", value)
    with pytest.raises(BadInput, match=says) as refusal:
        Settings.from_environment(), open_database()
    assert name in str(refusal.value) and PASSWORD not in str(refusal.value)


def test_a_pattern_of_origins_may_be_written_in_any_alphabet():
    settings = Settings.from_environment(origins=["*.Straße.example"])
    assert settings.permits("https://www.xn--strae-oqa.example") and not settings.permits("https://www.strasse.example")


def test_a_rate_refills_evenly_and_a_refused_request_costs_nothing(monkeypatch):
    moment = 1_000_000
    monkeypatch.setattr(MonotonicClock, "now", lambda _: moment)
    rate = Rate(3, 60)
    assert [rate.take("ada") for _ in range(5)] == [0, 0, 0, 20, 20] and rate.take("ben") == 0
    moment += 25_000
    assert [rate.take("ada") for _ in range(2)] == [0, 15]


def test_a_refused_connection_is_told_without_the_password(postgres):
    for url in (
        postgres.url("missing"),
        f"postgresql://trodden@127.0.0.1:{postgres.port}/postgres?password=x{PASSWORD}",
    ):
        with pytest.raises(TroddenError, match="TRODDEN_HUB_DATABASE") as refusal:
            open_postgresql(url)
        assert PASSWORD not in str(refusal.value)


def test_a_worker_needs_redis():
    with pytest.raises(BadInput, match="TRODDEN_HUB_REDIS is not set"):
        workers.work(Settings(), False, 1)


def test_without_the_server_extra_the_remedy_is_named(monkeypatch):
    for module in ("psycopg", "celery"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtra, match=r"\[server\]"):
        open_postgresql(f"postgresql://127.0.0.1:{free_port()}/hub")
    with pytest.raises(MissingExtra, match=r"\[server\]"):
        workers.beat(Settings(redis=f"redis://127.0.0.1:{free_port()}"))


@pytest.mark.long
def test_processes_that_race_to_migrate_all_succeed(hub_env, monkeypatch):
    for name, value in hub_env.items():
        monkeypatch.setenv(name, value)
    script = "import alembic.command; from trodden_platform.hub.db.store import *; print(flush=True); input(); open_database()"
    racers = [
        subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    for racer in racers:
        racer.stdout.readline()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda racer: racer.communicate(b"\n", 60), racers))
    assert [racer.returncode for racer in racers] == [0, 0, 0]
    assert "up to date" in trodden("hub", "migrate").stderr


def test_a_hub_is_not_ready_on_another_schema(api):
    api.change(text("UPDATE alembic_version SET version_num = '9999'"))
    assert [api(None, "GET", api.url + path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_a_hub_is_alive_but_not_ready_without_its_database_and_recovers_by_itself(tmp_path, postgres):
    with closing(open_postgresql(postgres.scratch())) as database, Api(tmp_path, database=database) as api:

        def statuses():
            return [
                api(None, "GET", api.url + path).status_code
                for path in ("/healthz", "/readyz", "/metrics", "/api/v1/tasks")
            ]

        postgres.stop()
        try:
            assert statuses() == [200, 503, 200, 503]
        finally:
            postgres.start().ready()
        assert statuses() == [200] * 4
        postgres.stop()
        postgres.start().ready()
        assert api.publish()["head"] == 1


@pytest.mark.parametrize("settings", [Settings(metrics_token="sesame")])
def test_metrics_count_by_route_and_can_be_guarded(api):
    api.publish()
    api.report("ben"), api.report("ben", "ada/none")
    for path in ("/tasks/ada/renew", "/tasks/ada/none", "/nowhere/at/all"):
        api(None, "GET", path)
    assert [api(who, "GET", f"{api.url}/metrics").status_code for who in (None, "ada")] == [401, 401]
    body = api(None, "GET", f"{api.url}/metrics", headers={"Authorization": "Bearer sesame"}).text
    found = {
        (one.name, *one.labels.values()): one.value
        for family in text_string_to_metric_families(body)
        for one in family.samples
    }
    task = "/api/v1/tasks/{owner}/{name}"
    assert [
        found["trodden_requests_total", "GET", *key] for key in ((task, "200"), (task, "404"), ("other", "404"))
    ] == [1, 1, 1]
    assert found["trodden_request_seconds_count", "GET", task] == 2
    assert (found["trodden_reports_total", "recorded"], found["trodden_reports_total", "refused"]) == (1, 1)
    assert (found["trodden_jobs_waiting", "health"], "renew" in body) == (0, False)


@pytest.mark.long
def test_the_json_log_has_each_request_and_nothing_personal(tmp_path):
    with Api(tmp_path) as api:
        token = api.token("ada")
    with Hub({"TRODDEN_HOME": str(tmp_path / "hub"), "TRODDEN_HUB_LOG": "json"}, "serve") as hub:
        with httpx2.Client(
            base_url=f"{hub.ready().url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60
        ) as http:
            http.post("/tasks", json=publication("wombat"))
            http.post("/reports", json={"reports": [report("ada/wombat")]})
            http.get("/tasks/ada/wombat/health?q=wombat")
        hub.stop()
        started, *lines = (json.loads(line) for line in hub.log.splitlines())
    assert [(one["route"], one["status"]) for one in lines if "route" in one] == [
        ("/api/v1/tasks", 200),
        ("/api/v1/reports", 200),
        ("/api/v1/tasks/{owner}/{name}/health", 200),
    ]
    assert hub.url in started["message"] and not any(
        word in str(lines) for word in (token, "wombat", "ada", "127.0.0.1")
    )
