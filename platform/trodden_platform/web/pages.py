"""Renders the templates, and serves the files that they use."""

import hashlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from trodden_platform.web import drawing, figures, trees, views, words
from trodden_platform.web.advice import for_page
from trodden_taskgraph.contract.describe import describe_background, describe_contract, describe_success
from trodden_taskgraph.format import describe
from trodden_taskgraph.sharing import inspection

FOLDER = Path(__file__).parent
KINDS = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
BADGES = {"good": "#2b7a3f", "warn": "#96610a", "bad": "#c0342b", "ask": "#6d45c9", "idle": "#6b6f69"}

TITLES = {
    403: "Not allowed",
    404: "Not found",
    410: "Gone",
    429: "Too fast",
    500: "Trodden met a fault",
    503: "Not now",
}
# Quotes in a value are escaped, so this matches only the templates' own attributes.
_OWN_ADDRESS = re.compile(r""" (?:href|src|action|formaction|data-from|data-to|data-events)="(?=/(?!/))""")
BAD_ADDRESS = "Something in this address is out of range. Follow a link instead."

PageNumber = Annotated[int, Query(ge=1, le=20_000)]
QueryText = Annotated[str, Query(max_length=300, pattern=r"^[^\x00]*$")]

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Layout:
    """The navigation and other data that every page has."""

    is_dashboard: bool
    links: Sequence[tuple[str, str, int]] = ()  # label, URL, and the number of items waiting there
    action: tuple[str, str] | None = None
    csrf: str = ""
    stamp: str = ""  # the store's change stamp before the page was read; without one, the page does not update itself


@cache
def _static() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (FOLDER / "static").iterdir() if path.suffix in KINDS}


@cache
def _address_of(name: str) -> str:
    return f"/static/{name}?{hashlib.sha256(_static()[name]).hexdigest()[:8]}"


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _static():
        raise HTTPException(404, "There is no such file.")
    return Response(_static()[name], media_type=KINDS[Path(name).suffix], headers={"Cache-Control": "max-age=86400"})


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=words.sanitize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (words.ago, words.clip, words.duration, words.host, words.marked, words.percent, words.sentence)
    templates.filters |= {one.__name__: one for one in filters}
    templates.filters |= {"plural": words.count, "shell": shlex.quote, "message": _message}
    templates.globals |= {
        "STATES": words.STATES,
        "PAGE": views.PAGE,
        "static": _address_of,
        "describe": describe,
        "describe_contract": describe_contract,
        "describe_success": describe_success,
        "describe_background": describe_background,
        "cautions": inspection.cautions,
        "run_stats": figures.run_stats,
        "side_by_side": trees.side_by_side,
        "sizes": drawing,
    }
    return templates


@pass_context
def _message(context: Context, text: str) -> Markup:
    """Renders an error or a notice that was written for every front end."""
    return words.sentence(for_page(text) if context["layout"].is_dashboard else text)


def prefix_of(request: Request) -> str:
    """The path under which the app is served. Routes and templates are written without it."""
    return str(request.scope.get("prefix", ""))


def path_of(request: Request) -> str:
    """Returns the request's path with exactly one leading slash. With two, it would name another site."""
    return "/" + quote(request.scope["path"].lstrip("/"), errors="replace")


def render(request: Request, layout: Layout, name: str, status: int = 200, /, **variables: Any) -> HTMLResponse:
    def query_with(**changes: object) -> str:
        """Returns this page's query string with these values changed."""
        query = {key: item for key, item in {**request.query_params, "page": None, **changes}.items() if item}
        return f"?{urlencode(query)}"

    template = _templates().get_template(f"{name}.html")
    text = template.render(layout=layout, path=path_of(request), query_with=query_with, **variables)
    if prefix := prefix_of(request):
        text = _OWN_ADDRESS.sub(rf"\g<0>{prefix}", text)
    return HTMLResponse(text, status)


def problem(request: Request, layout: Layout, status: int, message: str) -> HTMLResponse:
    title = TITLES.get(status, "That cannot be done")
    message = {
        "Not Found": "There is no page at this address.",
        "Method Not Allowed": "Use the page's own button.",
    }.get(message, message)
    return render(request, layout, "problem", status, title=title, message=message)


def redirect(address: str) -> RedirectResponse:
    """Redirects after a POST, so that a reload does not send the form again."""
    return RedirectResponse(address, 303)


def badge(condition: str) -> Response:
    said, tone, _ = words.STATES[condition]
    text = _templates().get_template("badge.svg").render(said=said.lower(), colour=BADGES[tone])
    return Response(text, media_type=KINDS[".svg"])


def download(name: str, script: str) -> Response:
    plain = "".join(one if one.isascii() and one.isalnum() else "_" for one in name.rpartition("/")[2])
    return Response(
        script, media_type="text/plain", headers={"Content-Disposition": f'attachment; filename="{plain}.py"'}
    )
