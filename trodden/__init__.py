"""Teach a browser task once; it keeps working when the site changes."""

from trodden.api import (
    check_rows,
    export,
    import_task,
    import_task_async,
    run,
    run_async,
    run_batch,
    run_batch_async,
    tasks,
)
from trodden_runner.batch.results import BatchResult, FileCheck, RowResult
from trodden_runner.result import Download, Failure, Repair, Result
from trodden_taskgraph.errors import BadInput, BrowserError, StoreError, TroddenError, UnknownTask

__all__ = [
    "BadInput",
    "BatchResult",
    "BrowserError",
    "Download",
    "Failure",
    "FileCheck",
    "Repair",
    "Result",
    "RowResult",
    "StoreError",
    "TroddenError",
    "UnknownTask",
    "check_rows",
    "export",
    "import_task",
    "import_task_async",
    "run",
    "run_async",
    "run_batch",
    "run_batch_async",
    "tasks",
]
