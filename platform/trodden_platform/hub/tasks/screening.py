"""The hub's own checks for personal data and forbidden origins. It does not trust a runner's anonymizer."""

from collections.abc import Iterator
from typing import Any

from trodden_anonymizer.scrubber import certain
from trodden_platform.hub.db.tables import LONGEST_ORIGIN
from trodden_platform.hub.errors import Forbidden, Refused
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.sharing import open_sites

# These fields are never read from a page, so they are not screened. A site may well be known by its IP address.
NOT_FROM_PAGES = frozenset({"site", "follows", "parent"})


def _texts(value: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, f"{place}.{index}")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield place, key
            is_id = key == "version" and isinstance(item, str)
            if not (key in NOT_FROM_PAGES or is_id) or place.endswith(".attributes"):
                yield from _texts(item, f"{place}.{key}")


def check_no_personal_data(document: Frozen) -> None:
    """Refuses a document with personal data. The error names the field and the kind, but does not repeat the text."""
    seen: set[str] = set()
    for place, text in _texts(document.data(), ""):
        if text not in seen and (findings := certain(text)):
            kind = findings[0].kind.lower().replace("_", " ")
            raise Refused(
                f"{place.lstrip('.')} looks personal or secret ({kind}), so nothing was stored. "
                "Remove it, or take it off the terms that you keep (`trodden terms`)."
            )
        seen.add(text)


def check_origins(settings: Settings, version: Version) -> None:
    for origin in version.site.values():
        if len(origin) > LONGEST_ORIGIN:
            raise Refused(f"A site's address can have {LONGEST_ORIGIN} characters. Check the task's sites.")
        if not settings.permits(origin) and not open_sites.name_of(origin):  # a placeholder leads nowhere
            raise Forbidden(f"This hub takes no tasks for {origin}. It permits: {', '.join(settings.origins)}.")
