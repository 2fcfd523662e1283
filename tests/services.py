"""Real PostgreSQL and Redis, and a hub's processes, each on a loopback port and in a folder of its own."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psycopg
import redis

PASSWORD = "not-for-the-log"
DELETE_ALL_ROWS = """
SET session_replication_role = replica;  -- foreign keys are not checked, so the order does not matter
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename != 'alembic_version' LOOP
        EXECUTE format('DELETE FROM %I', name);
    END LOOP;
END $$;
SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S';
"""


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    return debian[-1] if debian else shutil.which(name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=120, ignoring=()):
    """Waits for it to be true, and returns it."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"{condition} did not come true in {seconds} s")


class Service:
    """A process in a group of its own, so that its children end with it."""

    stop_signal = signal.SIGTERM

    def __enter__(self):
        self.folder, self.port, self.options = Path(tempfile.mkdtemp(prefix="trodden-service-")), free_port(), {}
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.words())),
                **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": self.folder} | self.options,
                start_new_session=True,
            )
        return self

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log
            return self.answers()

        until(answers, ignoring=(psycopg.OperationalError, redis.RedisError, httpx2.TransportError))
        return self

    def stop(self):
        self.process.send_signal(self.stop_signal)
        try:
            return self.process.wait(30)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        return self.process.wait()


class Postgres(Service):
    stop_signal = signal.SIGQUIT  # no checkpoint: the next start recovers as after a crash
    names = itertools.count()

    def __init__(self, **settings):
        self.settings = settings

    def prepare(self):
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self.options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        flags = "-D data -U trodden -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        words = [program("initdb"), *flags.split()]
        subprocess.run(words, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.options)

    def words(self):
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""} | self.settings
        return [program("postgres"), "-D", "data", *(f"--{key}={value}" for key, value in settings.items())]

    def url(self, name="postgres"):
        return f"postgresql://trodden:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def answers(self):
        psycopg.connect(self.url()).close()
        return True

    def scratch(self):
        """The address of the first database, emptied: quicker than a new one."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return self.url()

    def emptied(self, revision):
        """Like `scratch`, but the tables of that revision stay, without their rows: quicker than migrating again."""
        with psycopg.connect(self.url()) as connection, suppress(psycopg.errors.UndefinedTable):
            if connection.execute("SELECT version_num FROM alembic_version").fetchone() == (revision,):
                connection.execute(DELETE_ALL_ROWS)
                return self.url()
        return self.scratch()

    def create(self):
        """The address of a new, empty database."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'hub{next(self.names)}')}")
        return self.url(name)


class Redis(Service):
    """It saves nothing, so a restart empties it."""

    def words(self):
        return [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--save",
            "",
            "--requirepass",
            PASSWORD,
        ]

    @property
    def url(self):
        return f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def answers(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()


class TlsRedis(Redis):
    """It speaks only TLS, with the certificate and key in `file`."""

    def __init__(self, file):
        self.file = file

    def words(self):
        tls = ["--tls-port", self.port, "--tls-cert-file", self.file, "--tls-key-file", self.file]
        return [*super().words(), "--port", 0, *tls, "--tls-auth-clients", "no"]

    @property
    def url(self):
        return super().url.replace("redis:", "rediss:")

    def answers(self):
        with redis.Redis.from_url(self.url, ssl_cert_reqs="none") as client:
            return client.ping()


class Hub(Service):
    """`trodden hub WORDS`."""

    def __init__(self, env, *words):
        self.env, self.given = env, words

    def prepare(self):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("TRODDEN_HUB_")}
        self.options = {"env": inherited | {"TRODDEN_HOME": str(self.folder)} | self.env}
        self.url = f"http://127.0.0.1:{self.port}"

    def words(self):
        return [sys.executable, "-m", "trodden", "hub", *self.given, *["--port", self.port] * ("serve" in self.given)]

    def answers(self):
        if "serve" in self.given:
            return httpx2.get(f"{self.url}/readyz", timeout=60).is_success
        return "The worker takes" in self.log or "Beat has" in self.log
