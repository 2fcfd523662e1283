"""Renders the site's templates. A release uses the previous release's file unless it has its own."""

from html import escape
from importlib.resources import files
from string import Template


class Html(str):
    """Text that is already markup, and so is not escaped again."""


def read(release: int, name: str) -> str:
    file = files("trodden.demo.town").joinpath(f"release{release}").joinpath(name)
    return file.read_text("utf-8") if file.is_file() or release == 1 else read(release - 1, name)


def render(release: int, template: str, /, **values: object) -> Html:
    safe = {key: value if isinstance(value, Html) else escape(str(value)) for key, value in values.items()}
    return Html(Template(read(release, f"{template}.html")).substitute(safe))


def recording(origin: str) -> str:
    """A Playwright script that renews a permit on release 1."""
    return files("trodden.demo").joinpath("renew_permit.py.txt").read_text("utf-8").replace("@SITE", origin)
