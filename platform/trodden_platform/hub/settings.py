"""How an operator has set a hub up. Each setting is an environment variable, so that all its processes agree."""

import os
from dataclasses import dataclass
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Any, Self

from trodden_taskgraph.errors import BadInput


def _number(name: str, default: int) -> int:
    text = os.environ.get(f"TRODDEN_HUB_{name}", "").strip() or str(default)
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= 100_000_000):
        raise BadInput(f"TRODDEN_HUB_{name} is '{text}'. Set it to a whole number above 0, such as {default}.")
    return int(text)


def _pattern(origin: str) -> str:
    bare = origin.strip().lower().rstrip("/")
    if "/" in bare.rpartition("://")[2]:
        raise BadInput(f"'{origin}' has a path. Give an origin alone, such as https://*.example.org.")
    return bare if "://" in bare else f"https://{bare}"


@dataclass(frozen=True)
class Settings:
    sign_up: bool = False
    origins: tuple[str, ...] = ()  # patterns such as https://*.example.org; none permits every origin
    confirmations: int = 2
    stale_after: timedelta = timedelta(days=14)
    requests_per_minute: int = 600

    @classmethod
    def from_environment(cls, **given: Any) -> Self:
        origins = given.pop("origins", os.environ.get("TRODDEN_HUB_ORIGINS", "").replace(",", " ").split())
        found: dict[str, Any] = {
            "sign_up": os.environ.get("TRODDEN_HUB_SIGN_UP", "").strip().lower() in ("1", "on", "true", "yes"),
            "confirmations": _number("CONFIRMATIONS", cls.confirmations),
            "stale_after": timedelta(days=min(_number("STALE_DAYS", cls.stale_after.days), 36_500)),
            "requests_per_minute": _number("REQUESTS_PER_MINUTE", cls.requests_per_minute),
        }
        return cls(origins=tuple(map(_pattern, origins)), **found | given)

    def permits(self, origin: str) -> bool:
        return not self.origins or any(fnmatchcase(origin, pattern) for pattern in self.origins)
