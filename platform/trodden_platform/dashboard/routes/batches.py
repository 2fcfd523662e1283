"""Batches: upload a sheet, see how its rows were understood, run them, and download the results."""

import asyncio
import hashlib
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import Response
from platformdirs import user_downloads_path

from trodden_platform.dashboard import presenter
from trodden_platform.dashboard.context import Context, Id, PageContext, PostedForm, StoredTask, activity_id
from trodden_platform.dashboard.operations import batches as operations
from trodden_platform.dashboard.uploads import Upload
from trodden_platform.web import pages, security
from trodden_platform.web.pages import PageNumber
from trodden_platform.web.security import Form
from trodden_runner.batch import rows, writing
from trodden_runner.batch.matching import Answers
from trodden_runner.batch.running import Batch, Plan
from trodden_runner.batch.sheets import Source
from trodden_runner.runs.request import Request as RunRequest
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import consent
from trodden_taskgraph.store.library.tasks import Task

router = APIRouter(prefix="/tasks/{task_id}/batches")
SEND = re.compile(r"send\.([0-9]{1,7})")  # the checkbox that sends a skipped row


def _upload(ctx: Context, task: StoredTask, upload_id: Id) -> Upload:
    if (upload := ctx.services.uploads.get(upload_id)) is None or upload.task_id != task.id:
        raise HTTPException(
            404, "That sheet is no longer kept. Upload it again: rows that were sent are not sent twice."
        )
    return upload


Uploaded = Annotated[Upload, Depends(_upload)]


@dataclass
class Reading:
    """A sheet as the user's choices have it understood."""

    headers: list[str] = field(default_factory=list)
    form: Form = field(default_factory=dict)
    batch: Batch | None = None
    problem: str = ""
    digest: str = ""  # of all that would be sent


def _read(ctx: PageContext, task: Task, upload: Upload, dry_run: bool = False) -> Reading:
    reading = Reading(form=dict(upload.choices))
    form = reading.form
    source = Source(Path(upload.name), form.get("sheet", "").strip(), form.get("encoding", "").strip(), upload.content)
    try:
        found = rows.headers(task, source)
        reading.headers, columns, given = list(found), dict.fromkeys(found, ""), {}
        for one in task.version.parameters:
            matching = [title for title in found if found[title] == one.name]
            if form.get(f"column.{one.name}") not in (*found, ""):
                form[f"column.{one.name}"] = matching[0] if len(matching) == 1 else ""
            value = form.setdefault(f"value.{one.name}", "" if one.fresh else task.run_defaults.get(one.name, ""))
            if (title := form[f"column.{one.name}"]) and columns[title]:
                raise BadInput(f"The column '{title}' is chosen twice. Choose it for one value only.")
            if title:
                columns[title] = one.name
            elif one.kind != "secret" and (value or one.name in task.run_defaults) and not (one.fresh and not value):
                given[one.name] = value
        if not any(columns.values()):
            raise BadInput("No column has the name of one of the task's values. Choose below which is which.")
        dates, mark = form.get("dates", ""), form.get("decimal", "")
        dates, mark = dates * (dates in ("dmy", "mdy", "ymd")), mark * (mark in (".", ","))
        how = rows.Reading(source, columns, dates, mark, "all_rows" in form)
        request = RunRequest(
            task.name, given, dry_run=dry_run, downloads=user_downloads_path(), hub=ctx.services.address
        )
        key = [title for title in found if f"key.{title}" in form]
        send = sorted(int(tick[1]) for tick in map(SEND.fullmatch, form) if tick)
        plan = Plan(how, form.get("label", "").strip(), key=key, answers=Answers(set(send)))
        reading.batch = Batch(ctx.home, request, plan)
        shown = repr((consent.scope(task.version), given, form.get("label"), key, send, reading.batch.rows))
        reading.digest = hashlib.sha256(shown.encode(errors="replace")).hexdigest()
    except BadInput as error:
        reading.problem = str(error)
    return reading


@router.get("")
def uploads(ctx: Context, task: StoredTask) -> Response:
    view = presenter.task_view(ctx.home, task)
    return ctx.form("batches", {}, task=view, uploads=ctx.services.uploads.of(task.id))


@router.post("")
async def upload(ctx: Context, request: Request, task: StoredTask) -> Response:
    name, content = await security.read_upload(request, ctx.services.key.token, "sheet", limits.FILE_BYTES)
    added = ctx.services.uploads.add(Upload(task.id, PurePath(name.replace("\0", "")).name[:200] or "sheet", content))
    return pages.redirect(f"/tasks/{task.id}/batches/{added.id}")


def _preview(ctx: PageContext, task: Task, upload: Upload, page: int = 1, problem: str = "") -> Response:
    reading = _read(ctx, task, upload)
    result = reading.batch.preview() if reading.batch else None
    shown = {"reading": reading, "upload": upload, "result": result, "page": page}
    return ctx.form("batch-preview", reading.form, problem or reading.problem, task=task, **shown)


@router.get("/{upload_id}")
def show(ctx: Context, task: StoredTask, upload: Uploaded, page: PageNumber = 1) -> Response:
    if upload.batch is None:
        return _preview(ctx, task, upload, page)
    return ctx.render("dashboard/batch", task=task, upload=upload, result=upload.batch.result, page=page)


@router.post("/{upload_id}")
async def choose(ctx: Context, form: PostedForm, task: StoredTask, upload: Uploaded) -> Response:
    href, wanted = f"/tasks/{task.id}/batches/{upload.id}", form.get("do")
    if upload.is_running:
        return pages.redirect(href)
    upload.batch, upload.choices = None, upload.choices if wanted == "again" else form
    if wanted in ("run", "dry-run"):
        reading = await asyncio.to_thread(_read, ctx, task, upload, wanted == "dry-run")
        if reading.batch and reading.digest != form.get("previewed"):
            changed = "Your changes are in the rows below now. Look at them again, and then run them."
            return await asyncio.to_thread(_preview, ctx, task, upload, 1, changed)
        if reading.batch and not upload.is_running:
            job = partial(operations.run, reading.batch, href, ctx.activities.changed)
            upload.activity = ctx.activities.start(
                activity_id(form), f"Run {task.name} for {upload.name}", task.id, job
            )
            upload.batch, upload.dry_run = reading.batch, wanted == "dry-run"
            if wanted == "run":  # an answer holds for one run
                upload.choices = {name: value for name, value in form.items() if not SEND.fullmatch(name)}
    return pages.redirect(href)


@router.get("/{upload_id}/results.csv")
def results(upload: Uploaded) -> Response:
    if upload.batch is None:
        raise HTTPException(404, "That batch has not been run.")
    headers = {"Content-Disposition": 'attachment; filename="results.csv"'}
    return Response(writing.encoded(upload.batch.result, ".csv"), media_type="text/csv", headers=headers)
