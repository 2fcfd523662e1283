"""The step editor. Each form makes one edit, which is stored at once."""

from collections.abc import Callable
from functools import partial
from typing import cast, get_args

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard import presenter
from trodden_platform.dashboard.answers import how_of, set_how
from trodden_platform.dashboard.context import Context, PageContext, PostedForm, StoredTask, activity_id
from trodden_platform.dashboard.operations import teaching as operations
from trodden_platform.web import pages
from trodden_platform.web.security import Form, whole_number
from trodden_runner.editor.amending import Place
from trodden_runner.editor.editor import Editor
from trodden_runner.keys import keys_of
from trodden_runner.runs.values import keyring_account
from trodden_taskgraph.editing import edits, outputs, parameters
from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text.shaping import Keep
from trodden_taskgraph.values.typed import check_value

router = APIRouter(prefix="/tasks/{task_id}/edit")


def _page(ctx: PageContext, task: Task, form: Form, problem: str = "") -> Response:
    saved = None if problem else ctx.services.edits.pop(task.id, None)
    helpers = {"how_of": how_of, "parameters": parameters, "is_on_table": outputs.is_on_table}
    view = presenter.task_view(ctx.home, task)
    return ctx.form(
        "editor",
        form,
        problem,
        task=view,
        taught=task.defaults,
        texts_read=parameters.text_outputs(task.version),
        saved=saved,
        **helpers,
    )


@router.get("")
def page(ctx: Context, task: StoredTask, step: pages.QueryText = "") -> Response:
    return _page(ctx, task, {"step": step})


def _step(editor: Editor, form: Form) -> None:
    editor.apply(set_how, whole_number(form, "step"), form.get("effect", ""), form.get("how", ""))


def _move(editor: Editor, form: Form) -> None:
    editor.apply(edits.move, whole_number(form, "step"), whole_number(form, "to"))


def _pick(editor: Editor, form: Form) -> None:
    editor.pick_by(whole_number(form, "step"), form.get("name", "").strip(), form.get("text", ""))


def _read(editor: Editor, form: Form) -> None:
    number = whole_number(form, "step")
    if not isinstance(action := edits.node_at(editor.version, number).step.action, Read):
        raise BadInput(f"Step {number} reads nothing.")
    if "by_columns" in form or action.shape == "table":
        ticked = [value for name, value in form.items() if name.startswith("column.")]
        if "known" in form and not ticked:
            raise BadInput("Tick at least one column.")
        is_all = len(ticked) == len(editor.version.body[number - 1].taught.headers) > 0
        editor.apply(outputs.read_columns, number, [] if is_all else ticked or form.get("columns", "").splitlines())
    elif (keep := form.get("keep", "")) in get_args(Keep):
        editor.apply(outputs.shape, number, cast(Keep, keep), form.get("pattern", ""))
    if ("every_page" in form) != action.every_page:
        editor.apply(outputs.read_every_page, number, "every_page" in form)
    if (name := form.get("name", "").strip()) and name != action.output:
        editor.rename(action.output, name)


def _parameter(editor: Editor, form: Form) -> None:
    name = editor.parameter(form.get("parameter", "")).name
    match form.get("source", "").partition(":"):
        case ("output", _, output):
            editor.apply(parameters.use_output, name, output)
            return
        case ("default", _, _) if form.get("default") != editor.task.run_defaults.get(name):
            editor.set_default(name, form.get("default", ""))
        case ("required", _, _):
            editor.apply(parameters.set_required, name, True)
        case ("none", _, _):
            editor.apply(parameters.set_required, name, False)
            if name in editor.version.usable_defaults(editor.taught, editor.task.chosen):
                editor.clear_default(name)
        case ("secret", _, _):
            editor.apply(edits.make_secret, name)
    if (new := form.get("name", "").strip()) and new != name:
        editor.rename(name, new)


def _store_secret(editor: Editor, form: Form) -> None:
    home, secret, site = editor.home, editor.parameter(form.get("parameter", "")), Site(dict(editor.version.site))
    if secret.kind != "secret" or not (value := form.get("value", "")):
        raise BadInput("Type the secret's value.")
    check_value(secret.name, value)
    keys_of(home.path, home.logins.profile_of(editor.task.id)).set(keyring_account(secret, site), value)
    for slot in secret.slots:
        home.logins.mark(site.origins[slot], None, only_if="refused")
    editor.notes.append(f"+ a stored value for {secret.name}")


EDITS: dict[str, Callable[[Editor, Form], None]] = {
    "step": _step,
    "move": _move,
    "delete": lambda editor, form: editor.apply(edits.drop, whole_number(form, "step")),
    "pick": _pick,
    "read": _read,
    "parameter": _parameter,
    "secret": _store_secret,
    "success": lambda editor, form: editor.apply(edits.set_success, form.get("success", "")),
}


def _editor(ctx: PageContext, task: Task, form: Form) -> Editor:
    if whole_number(form, "head") != task.number:
        raise BadInput("The task got a new version meanwhile, so nothing was changed. Here it is as it is now.")
    return Editor(ctx.home, task)


@router.post("")
def edit(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    try:
        editor = _editor(ctx, task, form)
        if (change := EDITS.get(form.get("do", ""))) is None:
            raise BadInput("Use one of the page's own buttons.")
        change(editor, form)
        ctx.services.edits[task.id] = editor.save()
    except (BadInput, StoreError) as error:
        return _page(ctx, task, form, str(error))
    return pages.redirect(f"/tasks/{task.id}/edit")


@router.post("/by-doing")
async def by_doing(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    try:
        editor, replaces = _editor(ctx, task, form), form.get("do") == "reteach"
        number = whole_number(form, "step")
        (place := Place(number + (not replaces), replaces)).check(task.version)
        values = {name[6:]: value for name, value in form.items() if name.startswith("value.") and value}
        title = (
            f"Teach step {number} of {task.name} again" if replaces else f"Insert after step {number} of {task.name}"
        )
        activity = ctx.activities.start(
            activity_id(form), title, task.id, partial(operations.amend, editor, place, values)
        )
    except BadInput as error:
        return _page(ctx, task, form, str(error))
    return pages.redirect(f"/errands/{activity.id}")
