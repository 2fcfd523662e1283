"""The Python API. It never prompts: where the command line would ask, the result says `needs-person`."""

import asyncio
import json
import os
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial, wraps
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeVar

from trodden import _values, _wiring
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.batch.results import BatchResult, FileCheck, RowResult
from trodden_runner.result import Result
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.batch.running import Plan

P = ParamSpec("P")
T = TypeVar("T")
PathLike = str | os.PathLike[str]
Params = Mapping[str, object]
Rows = PathLike | Iterable[Params]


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
    return {name: _values.text(name, value) for name, value in (params or {}).items()}


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def _sites(site: str | Mapping[str, str] | None) -> dict[str, str]:
    return {"main": site} if isinstance(site, str) else dict(site or {})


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
    sites = _sites(site)
    day = today or date.today()
    orders = JobOptions(_texts(params), sites, profile, os.fspath(downloads or ""), save_as, cdp=cdp).settled().on(day)
    options = orders.request() | {"dry_run": dry_run, "again": again, "resume": resume}
    options |= {"video": _path(video), "today": day, "overwrite": overwrite, "skip_existing": skip_existing}
    return await _wiring.run(_path(home), headed, orders.cdp, name=name, **options)


run = _blocking(run_async)


def _as_json_lines(rows: Iterable[Params]) -> bytes:
    lines = []
    for number, row in enumerate(islice(rows, limits.ROWS + 1), 1):
        if not isinstance(row, Mapping):
            raise BadInput(f"Row {number} is a {type(row).__name__}. Give each row as a mapping, such as a dict.")
        try:
            cells = [f"{json.dumps(str(name))}: {_values.cell(str(name), one)}" for name, one in row.items()]
        except BadInput as error:
            raise BadInput(f"Row {number}: {error}") from None
        lines.append("{" + ", ".join(cells) + "}")
    if not lines:
        raise BadInput("There are no rows. Give at least one.")
    return "\n".join(lines).encode()


def _plan(orders: JobOptions, rows: Rows, **answers: Collection[int]) -> "Plan":
    if orders.dates not in ("", "dmy", "mdy", "ymd") or orders.decimal not in ("", "point", "comma"):
        raise BadInput("`dates` is 'dmy', 'mdy' or 'ymd', and `decimal` is 'point' or 'comma'.")
    if not 1 <= orders.parallel <= limits.PARALLEL:
        raise BadInput(f"`parallel` is a number from 1 to {limits.PARALLEL}.")
    plan = orders.plan(**answers)
    if isinstance(rows, str | os.PathLike):
        return plan
    source = replace(plan.reading.source, path=Path("The list of rows"), content=_as_json_lines(rows))
    return replace(plan, reading=replace(plan.reading, source=source))


def _key(key: str | Sequence[str]) -> list[str]:
    return [key] if isinstance(key, str) else list(key)


def _file_of(rows: Rows) -> str:
    return os.fspath(rows) if isinstance(rows, str | os.PathLike) else ""


async def run_batch_async(
    name: str,
    rows: Rows,
    params: Params | None = None,
    *,
    key: str | Sequence[str] = (),
    batch: str = "",
    send: Collection[int] = (),
    skip: Collection[int] = (),
    settled: Collection[int] = (),
    columns: Mapping[str, str] | None = None,
    sheet: str = "",
    encoding: str = "",
    dates: Literal["", "dmy", "mdy", "ymd"] = "",
    decimal: Literal["", "point", "comma"] = "",
    all_rows: bool = False,
    output: PathLike | None = None,
    overwrite: bool = False,
    parallel: int = 1,
    log_in_each_row: bool = False,
    any_text: bool = False,
    on_row: Callable[[RowResult], object] | None = None,
    site: str | Mapping[str, str] | None = None,
    dry_run: bool = False,
    headed: bool = False,
    again: bool = False,
    resume: bool = False,
    downloads: PathLike | None = None,
    save_as: str = "",
    skip_existing: bool = False,
    today: date | None = None,
    cdp: str = "",
    profile: str | None = None,
    home: PathLike | None = None,
) -> BatchResult:
    """Runs a task for each row of a file, or for each mapping, that has not been sent yet.

    All the rows are checked before the first runs, and a fault in any raises `BadInput`. `on_row` is given each
    row's result as soon as it is known.
    """
    from trodden_runner.batch.running import Batch
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.browser.pool import Browsers
    from trodden_runner.runs.request import Request

    day = today or date.today()
    orders = JobOptions(
        _texts(params), _sites(site), profile, os.fspath(downloads or ""), save_as, skip_existing=skip_existing,
        cdp=cdp, any_text=any_text, rows=_file_of(rows), columns=dict(columns or {}), sheet=sheet, encoding=encoding,
        dates=dates, decimal=decimal, batch=batch, key=_key(key),
        parallel=parallel, log_in_each_row=log_in_each_row, all_rows=all_rows, output=os.fspath(output or ""),
        overwrite=overwrite,
    ).settled().on(day)  # fmt: skip
    plan = _plan(orders, rows, settled=settled, send=send, skip=skip)
    request = Request(name, **orders.request(), dry_run=dry_run, again=again, resume=resume, today=day)
    with _wiring.open_home(_path(home)) as store:
        orders.check_output(store, name)
        work = Batch(store, request, plan, bool(orders.cdp))
        async with Browsers(plan.parallel, partial(Chromium, headed, cdp=orders.cdp)) as browsers:
            result = await work.run(browsers, on_row or (lambda _: None))
        if orders.output:
            orders.write_output(store, name, result)
        return result


run_batch = _blocking(run_batch_async)


def check_rows(
    name: str,
    rows: Rows,
    params: Params | None = None,
    *,
    key: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    sheet: str = "",
    encoding: str = "",
    dates: Literal["", "dmy", "mdy", "ymd"] = "",
    decimal: Literal["", "point", "comma"] = "",
    all_rows: bool = False,
    today: date | None = None,
    profile: str | None = None,
    home: PathLike | None = None,
) -> FileCheck:
    """Says how a batch would understand the rows, without opening a browser. A fault in any raises `BadInput`."""
    from trodden_runner.batch import checking
    from trodden_runner.runs.plan import set_up
    from trodden_runner.runs.request import Request

    day = today or date.today()
    orders = JobOptions(
        _texts(params), profile=profile, rows=_file_of(rows), columns=dict(columns or {}), sheet=sheet,
        encoding=encoding, dates=dates, decimal=decimal, all_rows=all_rows, key=_key(key),
    ).settled().on(day)  # fmt: skip
    reading = _plan(orders, rows).reading
    with _wiring.open_home(_path(home)) as store:
        setup = set_up(store, Request(name, today=day, **orders.request()), bool(orders.cdp))
        return checking.check(setup.task, reading, orders.params, day, setup.profile.optional, orders.key)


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
