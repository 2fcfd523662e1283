"""Fills a release's templates. Both releases have the same files and take the same values."""

from html import escape
from importlib.resources import files
from string import Template


class Html(str):
    """Text that is already markup, and so is not escaped again."""


def read(release: int, name: str) -> str:
    return files("trodden.demo.town").joinpath(f"release{release}").joinpath(name).read_text("utf-8")


def render(release: int, template: str, /, **values: object) -> Html:
    safe = {key: value if isinstance(value, Html) else escape(str(value)) for key, value in values.items()}
    return Html(Template(read(release, f"{template}.html")).substitute(safe))
