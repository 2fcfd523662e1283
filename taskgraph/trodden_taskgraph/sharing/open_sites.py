"""A shared task names no intranet host. A placeholder stands in its place, and whoever pulls the task fills it."""

import re
from collections.abc import Mapping

from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.version import Version

# No host can have a name under .invalid (RFC 6761), so a placeholder leads nowhere.
_PLACEHOLDER = re.compile(r"https://(intranet(?:-\d+)?)\.invalid")


def placeholder(number: int) -> str:
    return origin_named(f"intranet-{number}" if number > 1 else "intranet")


def origin_named(name: str) -> str:
    return f"https://{name}.invalid"


def name_of(origin: str) -> str | None:
    """Returns what `pull --site` calls a placeholder, or None for a real origin."""
    found = _PLACEHOLDER.fullmatch(origin)
    return found and found[1]


def open_sites(version: Version) -> list[str]:
    return [origin for origin in version.site.values() if name_of(origin)]


def with_origins(version: Version, origins: Mapping[str, str]) -> Version:
    """Replaces each origin by another, in the task's sites and in every address."""
    if not origins:
        return version
    pattern = re.compile(f"(?:{'|'.join(map(re.escape, origins))})(?![\\w.:-])")
    return map_text(version, lambda text: pattern.sub(lambda found: origins[found[0]], text))
