"""The Python API. It never prompts: where the command line would ask, the result says `needs-person`."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar

from trodden import _wiring
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.result import Result
from trodden_taskgraph.errors import BadInput

P = ParamSpec("P")
T = TypeVar("T")
PathLike = str | os.PathLike[str]
Params = Mapping[str, object]


def _wait(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A notebook's loop is already running in this thread.
        with ThreadPoolExecutor(1) as pool:
            return _in_thread(pool, work)
    return asyncio.run(work)


def _in_thread(pool: ThreadPoolExecutor, work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    finished = pool.submit(loop.run_until_complete, task)
    finished.add_done_callback(lambda _: loop.close())
    try:
        return finished.result()
    except KeyboardInterrupt:
        loop.call_soon_threadsafe(task.cancel)
        raise


def _blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Returns the synchronous form of an async function, with the same signature. It works in notebooks too."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return _wait(function(*args, **kwargs))

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call


def _texts(params: Params | None) -> dict[str, str]:
    for name, value in (params or {}).items():
        if value is None or isinstance(value, bytes | list | tuple | dict | set):
            raise BadInput(f"The value of '{name}' is a {type(value).__name__}. Give text, a number, a date or a path.")
    return {name: str(value) for name, value in (params or {}).items()}


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


async def run_async(
    name: str,
    params: Params | None = None,
    *,
    site: str | Mapping[str, str] | None = None,
    dry_run: bool = False,
    headed: bool = False,
    again: bool = False,
    resume: bool = False,
    downloads: PathLike | None = None,
    save_as: str = "",
    today: date | None = None,
    cdp: str = "",
    video: PathLike | None = None,
    overwrite: bool = False,
    skip_existing: bool = False,
    profile: str | None = None,
    home: PathLike | None = None,
) -> Result:
    """Runs a task. A run that stops is a `Result` too; only bad input, or a broken browser or store, raises."""
    sites = {"main": site} if isinstance(site, str) else dict(site or {})
    day = today or date.today()
    orders = JobOptions(_texts(params), sites, profile, os.fspath(downloads or ""), save_as, cdp=cdp).settled().on(day)
    options = orders.request() | {"dry_run": dry_run, "again": again, "resume": resume}
    options |= {"video": _path(video), "today": day, "overwrite": overwrite, "skip_existing": skip_existing}
    return await _wiring.run(_path(home), headed, orders.cdp, name=name, **options)


run = _blocking(run_async)


async def import_task_async(
    file: PathLike,
    name: str,
    params: Params | None = None,
    *,
    site: str | None = None,
    headed: bool = False,
    profile: str | None = None,
    test: str | None = None,
    home: PathLike | None = None,
) -> int:
    """Teaches a task by running a script or recording once, commits included. Returns the version's number."""
    from trodden_runner.ports import PreApproved

    task = await _wiring.import_file(
        _path(home), Path(file), name, _texts(params), site, headed, PreApproved(), lambda _: None, profile, test=test
    )
    assert task, "an Approver declines nothing"
    return task.number


import_task = _blocking(import_task_async)


def tasks(*, home: PathLike | None = None) -> list[str]:
    """The names of the stored tasks."""
    with _wiring.open_home(_path(home)) as store:
        return store.tasks.names()


def export(name: str, format: Literal["python", "pytest", "json"] = "python", *, home: PathLike | None = None) -> str:
    """The task as a Playwright script, a pytest file or a task file. None holds a taught value or a secret."""
    with _wiring.open_home(_path(home)) as store:
        return _wiring.export(store, store.tasks.get(name), format)
