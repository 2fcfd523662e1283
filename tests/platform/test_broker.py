"""Celery on a real Redis: over TLS, and with a pool whose processes are spawned."""

import os

import pytest
from kombu.exceptions import OperationalError
from redis.exceptions import ConnectionError as RedisConnectionError

from tests.certificates import Authority
from tests.platform.conftest import need
from tests.services import Hub, TlsRedis, until
from trodden_platform.hub import broker, jobs
from trodden_platform.hub.db import tables
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.errors import BadInput


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def tls_redis(authority):
    need("redis-server", "Redis")
    with TlsRedis(authority.issue("redis.pem")) as server:
        yield server.ready()


def ping(url):
    with broker.celery_app(url).connection_for_write() as connection:
        return connection.ensure_connection(max_retries=0).default_channel.client.ping()


def test_redis_must_have_a_trusted_certificate_for_its_own_name(tls_redis, authority, tmp_path):
    trusting, stranger = f"{tls_redis.url}?ssl_ca_certs={authority.file}", Authority(tmp_path, "stranger")
    assert ping(trusting)
    for url in (
        tls_redis.url,
        f"{tls_redis.url}?ssl_ca_certs={stranger.file}",
        trusting.replace("127.0.0.1", "localhost"),
    ):
        with pytest.raises((OperationalError, RedisConnectionError), match="certificate verify failed"):
            ping(url)


@pytest.mark.parametrize("option", ["ssl_cert_reqs=none", "ssl_cert_reqs=CERT_OPTIONAL", "ssl_check_hostname=false"])
def test_the_address_cannot_turn_the_check_off(monkeypatch, option):
    monkeypatch.setenv("TRODDEN_HUB_REDIS", "rediss://127.0.0.1/0?ssl_cert_reqs=CERT_REQUIRED")
    assert Settings.from_environment().redis
    monkeypatch.setenv("TRODDEN_HUB_REDIS", f"rediss://127.0.0.1/0?{option}")
    with pytest.raises(BadInput, match="ssl_ca_certs"):
        Settings.from_environment()


@pytest.mark.long
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_worker_runs_jobs_however_its_processes_start(api, hub_env, tls_redis, authority, tmp_path, start_method):
    # This is the default that billiard chooses by the platform's name. The pool's processes read the file too.
    default = f"context._default_context._default_context = get_context({start_method!r})"
    (tmp_path / "sitecustomize.py").write_text(f"from billiard import context, get_context\n{default}\n")
    env = hub_env | {
        "TRODDEN_HUB_REDIS": f"{tls_redis.url}?ssl_ca_certs={authority.file}",
        "TRODDEN_HUB_LOG": "json",
        "PYTHONPATH": os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH")))),
    }
    api.publish()
    with api.database.transaction(write=True) as connection:
        jobs.add(connection, "health", [1])
    with Hub(env, "worker", "--concurrency", 1) as worker, Hub(env, "beat"):
        until(lambda: '"message": "Jobs done."' in worker.log or '"error"' in worker.log)
        assert '"error"' not in worker.log, worker.log
    assert "health" not in [job.kind for job in api.rows(tables.jobs)]
