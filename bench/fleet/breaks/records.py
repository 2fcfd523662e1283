"""Gives a user the record that their run picks. Each function returns any further values that describe it."""

import json
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx2

from bench.fleet.plan import Values

TEXT = "Out of date."
STARTED = 1_767_700_000_000


def _post(url: str, **body: object) -> Any:
    return httpx2.post(url, json=body, trust_env=False, timeout=60).raise_for_status().json()


def _wiki_page(site: str, data: Path, values: Values) -> Values:
    file = f"{values['page'].lower()}.md"
    (data / "pages" / file).write_text(TEXT, encoding="utf-8")
    git = ["git", "-C", str(data / "pages"), "-c", "user.name=Sam Sample", "-c", "user.email=sam@example.com"]
    subprocess.run([*git, "add", file], check=True)
    subprocess.run([*git, "commit", "--quiet", "--message", f"Start {values['page']}"], check=True)
    return {"file": file, "text": TEXT}


def _calendar(site: str, data: Path, values: Values) -> Values:
    folder = data / "collection-root" / "office" / values["folder"]
    folder.mkdir()
    properties = {"tag": "VCALENDAR", "C:supported-calendar-component-set": "VEVENT"}
    (folder / ".Radicale.props").write_text(json.dumps(properties | {"D:displayname": values["calendar"]}), "utf-8")
    return {}


def _next_id(site: str, data: Path, values: Values) -> Values:
    with closing(sqlite3.connect(data / "db.sqlite3")) as database:
        return {"id": str(database.execute("select max(id) + 1 from supplier").fetchone()[0])}


def _experiment(site: str, data: Path, values: Values) -> Values:
    api = f"{site}/api/2.0/mlflow"
    number = _post(f"{api}/experiments/create", name=values["experiment"])["experiment_id"]
    if "run" in values:
        made = _post(f"{api}/runs/create", experiment_id=number, run_name=values["run"], start_time=STARTED)
        run = made["run"]["info"]["run_id"]
        _post(f"{api}/runs/update", run_id=run, status="FINISHED", end_time=STARTED + 90_000)
    return {}


RECORDS: dict[str, Callable[[str, Path, Values], Values]] = {
    "otterwiki/delete-page": _wiki_page,
    "radicale/delete-calendar": _calendar,
    "sqlite-web/add-supplier": _next_id,
    "mlflow/add-experiment": lambda *_: {},
    "mlflow/rename-run": _experiment,
    "mlflow/delete-experiment": _experiment,
}
