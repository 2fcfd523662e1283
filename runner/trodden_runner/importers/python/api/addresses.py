"""The addresses that a script opens, waits for or asserts."""

from urllib.parse import urljoin

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python.draft import Draft
from trodden_taskgraph.format.locator import Text
from trodden_taskgraph.text import template


def to_open(draft: Draft, url: str) -> str | None:
    """Returns the absolute URL or the path to open, or None for the browser's own pages."""
    url = _with_site(draft, url.strip())
    if common.is_browser_page(url):
        return None
    if next(template.parts(url), ("", None))[0] == "" and template.names(url):
        raise Refusal("a task must know which site it opens. Write the address out, or click the link to it.")
    if draft.base_url:
        url = resolve(draft.base_url, url)
    if common.is_web_address(url) or (url.startswith("/") and not url.startswith("//")):
        return url
    raise Refusal("this address is not on the web. Start it with https://, http:// or /.")


def to_match(draft: Draft, expected: Text) -> Text:
    if expected.regex:
        return expected
    url = _with_site(draft, expected.text)
    return expected.replace(text=resolve(draft.base_url, url) if url.startswith("/") else url)


def to_base(draft: Draft, url: str) -> str:
    """Returns the base URL, or an empty string if there is none, which leaves paths for --site to complete."""
    url = _with_site(draft, url)
    return url if common.is_web_address(url) else ""


def resolve(base: str, url: str) -> str:
    try:
        return urljoin(base, url)
    except ValueError:
        raise Refusal("this address is malformed. Correct it.") from None


def _with_site(draft: Draft, url: str) -> str:
    """Replaces an input at the start of a URL with its default, since a task's site cannot be a parameter."""
    before, name = next(template.parts(url), ("", None))
    if before or name is None or name not in draft.inputs:
        return url
    rest = url.removeprefix(template.reference(name))
    if default := draft.inputs[name]:
        return template.escape(default.rstrip("/") if rest.startswith("/") else default) + rest
    return rest if rest.startswith("/") else url
