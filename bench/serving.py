"""Starts the real applications and Trodden's own commands for the benchmarks, all on loopback."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

TRODDEN = (sys.executable, "-m", "trodden")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
CHEAP_SWITCHES = (
    "--disable-gpu --disable-software-rasterizer --in-process-gpu "
    "--enable-features=CDPScreenshotNewSurface,NetworkServiceInProcess2"
)
START_SECONDS = 600  # the first start of a release installs it


def stay_on_loopback() -> None:
    """For every browser that Trodden starts from here on, in this process or in a command."""
    os.environ["TRODDEN_BROWSER_ARGS"] = shlex.quote(LOOPBACK_ONLY)


def use_cheap_browser() -> None:
    """Stays on loopback too. Uses Chromium's headless shell as the tests do, unless TRODDEN_BROWSER names a browser."""
    stay_on_loopback()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy's idle threads spin
    if (shell := shutil.which("chromium-headless-shell")) and os.environ.get("TRODDEN_BROWSER", "") in ("", shell):
        os.environ["TRODDEN_BROWSER"] = shell
        os.environ["TRODDEN_BROWSER_ARGS"] += f" {CHEAP_SWITCHES}"


def ignore_users_services() -> None:
    """Keeps runs away from the user's own hub, model, Chrome, proxy and alerts. These outrank the config file."""
    os.environ |= {f"TRODDEN_{name}": "" for name in ("HUB", "MODEL", "CDP", "PROXY", "ALERTS", "PREDICTOR_URL")}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def apps_cache() -> Path:
    return Path(os.environ.get("APPS_CACHE") or f"{os.environ.get('TMPDIR') or '/var/tmp'}/trodden-apps")


def database_of(app: str, port: int) -> Path:
    return apps_cache() / "run" / f"{app}-{port}" / "db.sqlite3"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command: Sequence[str], port: int, **settings: str) -> Iterator[None]:
    """Runs a command that takes its port as the last argument."""
    if _listening(port):
        sys.exit(f"Port {port} is taken. Pass another --port.")
    process = subprocess.Popen(
        [*command, str(port)],
        env=os.environ | settings,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"`{' '.join(command)} {port}` did not start. Run it to see why; serve.sh needs uv and npm.")
            time.sleep(0.1)
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()


def serving_release(apps: Path, app: str, release: str, port: int) -> AbstractContextManager[None]:
    """With fresh data."""
    return serving(["sh", str(apps / app / "serve.sh"), release], port)
