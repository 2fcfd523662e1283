#!/usr/bin/env python3
"""Runs a hub on its own PostgreSQL and Redis, with a worker and beat, until Ctrl-C. It needs no Docker."""

import argparse
import fcntl
import os
import pwd
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

START_SECONDS = 120
STOP_SECONDS = 30
STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
TRODDEN = (sys.executable, "-m", "trodden", "hub")


def fail(message: str) -> NoReturn:
    sys.exit(message)


def program(name: str) -> str:
    """Debian keeps PostgreSQL's server programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    found = shutil.which(name) or (str(debian[-1]) if debian else None)
    return found or fail(f"{name} was not found. On Debian: sudo apt-get install postgresql redis-server")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)


def database_user() -> dict[str, Any]:
    """PostgreSQL refuses to run as root. These are arguments for `Popen`."""
    if os.geteuid():
        return {}
    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def is_ready(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    return False


class Stack:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.asked_to_stop = False
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        if not (kept := folder / "password").exists():
            write_private(kept, secrets.token_hex(24))
        self._password = kept.read_text()

    def start(self, name: str, command: Sequence[object], **options: Any) -> None:
        """In a session of its own, so that Ctrl-C reaches only this script, which stops things in order."""
        with self._log(name).open("ab") as log:
            self._running[name] = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                cwd="/", **options,
            )  # fmt: skip

    def complete(self, name: str, command: Sequence[object], **options: Any) -> None:
        self.start(name, command, **options)
        while self._running[name].poll() is None:
            self._pause()
        if self._running.pop(name).returncode:
            self._fail(name, "failed")

    def watch(self, until: Callable[[], bool] = lambda: False, awaited: str | None = None) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            for name, process in self._running.items():
                if process.poll() is not None:
                    self._fail(name, f"ended with status {process.returncode}")
            if until():
                return
            if awaited and time.monotonic() > deadline:
                self._fail(awaited, f"was not ready within {START_SECONDS} s")
            self._pause()

    def stop(self) -> None:
        stores = {name: self._running.pop(name) for name in ("postgres", "redis") if name in self._running}
        for group in (self._running, stores):
            for name, process in group.items():
                # On SIGTERM, PostgreSQL would wait for its last client to leave.
                process.send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
            for process in group.values():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_SECONDS)
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def postgres(self) -> str:
        home, user, port = self.folder / "postgres", database_user(), free_port()
        if not (data := home / "data").exists():
            self._make_cluster(home, user)
        settings = ("-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=")
        self.start("postgres", [program("postgres"), "-D", data, "-p", port, *settings], **user)
        probe = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "trodden", "-d", "postgres"]
        self.watch(lambda: subprocess.call(probe) == 0, "postgres")
        return f"postgresql://trodden:{self._password}@127.0.0.1:{port}/postgres"

    def redis(self) -> str:
        from redis import Redis, RedisError

        home, port = self.folder / "redis", free_port()
        home.mkdir(mode=0o700, exist_ok=True)
        # In a file, because anyone can read a command line. It saves nothing: the jobs are in PostgreSQL.
        write_private(home / "redis.conf", f'bind 127.0.0.1\nrequirepass {self._password}\nsave ""\n')
        self.start("redis", [program("redis-server"), home / "redis.conf", "--port", port, "--dir", home])
        url = f"redis://:{self._password}@127.0.0.1:{port}/0"

        def answers() -> bool:
            with suppress(RedisError), Redis.from_url(url) as client:
                return bool(client.ping())
            return False

        self.watch(answers, "redis")
        return url

    def _make_cluster(self, home: Path, user: dict[str, Any]) -> None:
        home.mkdir(mode=0o700, exist_ok=True)
        write_private(home / "password", self._password)
        if user:
            for path in (home, home / "password"):
                os.chown(path, user["user"], user["group"])
            if subprocess.call(["test", "-w", home], **user):
                fail(f"PostgreSQL cannot run as root, and no other user can get to {home}. Choose another folder.")
        shutil.rmtree(home / "new", ignore_errors=True)  # of a first start that was cut short
        options = ("--username=trodden", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8")
        self.complete("initdb", [program("initdb"), *options, f"--pwfile={home / 'password'}", home / "new"], **user)
        (home / "new").rename(home / "data")
        (home / "password").unlink()

    def _pause(self) -> None:
        if self.asked_to_stop:
            sys.exit(0)
        time.sleep(0.1)

    def _log(self, name: str) -> Path:
        (self.folder / "logs").mkdir(mode=0o700, exist_ok=True)
        return self.folder / "logs" / f"{name}.log"

    def _fail(self, name: str, what: str) -> NoReturn:
        last = self._log(name).read_text(errors="replace").splitlines()[-10:]
        fail("\n".join([f"{name} {what}. The end of {self._log(name)}:", *last]))


def run(stack: Stack, port: int, browsers: bool) -> None:
    settings = {"TRODDEN_HUB_DATABASE": stack.postgres(), "TRODDEN_HUB_REDIS": stack.redis()}
    exports = stack.folder / "environment"
    write_private(exports, "".join(f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()))
    own = {"TRODDEN_HOME": str(stack.folder / "home"), "TRODDEN_HUB_HOSTED": str(int(browsers))}
    env = os.environ | settings | own
    stack.complete("migrate", [*TRODDEN, "migrate"], env=env)
    stack.start("api", [*TRODDEN, "serve", "--host", "127.0.0.1", "--port", port], env=env)
    stack.start("worker", [*TRODDEN, "worker", "--concurrency", 2], env=env)
    if browsers:
        stack.start("browsers", [*TRODDEN, "worker", "--browsers", "--concurrency", 1], env=env)
    stack.start("beat", [*TRODDEN, "beat"], env=env)
    stack.watch(lambda: is_ready(port), "api")
    print(f"The hub is at http://127.0.0.1:{port}. Add an account with:", flush=True)
    print(f"  . {shlex.quote(str(exports))} && trodden hub add-user NAME", flush=True)
    stack.watch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the data and the logs, from one start to the next")
    parser.add_argument("--port", type=int, default=8765, help="of the API, on loopback; 0 takes a free one")
    parser.add_argument("--browsers", action="store_true", help="check public tasks in the hub's own browser")
    given = parser.parse_args()
    if not all(map(find_spec, ("trodden_platform", "celery", "redis", "psycopg"))):
        fail(f"{sys.executable} lacks the hub's server. From the repository's root: pip install '.[server]'")
    folder = given.folder.absolute()
    try:
        socket.create_server(("127.0.0.1", given.port)).close()
    except (OSError, OverflowError) as error:
        fail(f"Port {given.port} cannot be used: {error}. Give another with --port.")
    try:
        folder.mkdir(mode=0o711, parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        fail(f"A stack is running in {folder} already. Stop it, or choose another folder.")
    except OSError as error:
        fail(f"{folder} cannot hold the stack: {error.strerror}. Choose another folder.")
    stack = Stack(folder)
    for number in STOPPING:
        # Only a flag: an exception could come between starting a process and noting it down.
        signal.signal(number, lambda *_: setattr(stack, "asked_to_stop", True))
    try:
        run(stack, given.port or free_port(), given.browsers)
    finally:
        stack.stop()


if __name__ == "__main__":
    main()
