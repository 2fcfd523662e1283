"""A hub's settings. Each is an environment variable, so that all of the hub's processes agree."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Any, Self
from urllib.parse import parse_qsl

from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import host_of

OLDEST_REPORT = timedelta(days=30)  # an older one says nothing about the site as it is
REDIS_TLS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
_LABEL = re.compile(r"[^./:]+")
_REDIS = re.compile(r"rediss?://([^/?#@]*@)?([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/\d*)?(\?.*)?")


def text_of(name: str) -> str:
    return os.environ.get(f"TRODDEN_HUB_{name}", "").strip()


def _switch(name: str) -> bool:
    if (switch := settings.as_switch(text := text_of(name) or "off")) is None:
        raise BadInput(f"TRODDEN_HUB_{name} is '{text}'. Set it to on or off.")
    return switch


def _list(name: str) -> list[str]:
    return text_of(name).replace(",", " ").split()


def _number(name: str, default: int) -> int:
    return settings.number(f"TRODDEN_HUB_{name}", default, 1, 100_000_000)


def _as_browser_writes(label: str) -> str:
    return label if label.isascii() else host_of(label) or label


def _pattern(origin: str) -> str:
    # Origins are stored as a browser writes them, so a label such as "straße" must be written that way too.
    bare = _LABEL.sub(lambda label: _as_browser_writes(label[0]), origin.strip().rstrip("/")).lower()
    if "/" in bare.rpartition("://")[2]:
        raise BadInput(f"'{origin}' has a path. Give an origin alone, such as https://*.example.org.")
    return bare if "://" in bare else f"https://{bare}"


def _days(name: str, default: timedelta) -> timedelta:
    return timedelta(days=min(_number(name, default.days), 36_500))


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise BadInput(f"TRODDEN_HUB_PRIVATE_NETWORKS holds '{text}'. List networks such as 10.2.0.0/16.") from None


def _redis() -> str:
    # The address may hold a password, so the message does not repeat it.
    if (url := text_of("REDIS")) and not _REDIS.fullmatch(url):
        raise BadInput(
            "TRODDEN_HUB_REDIS is not a Redis address. "
            "Set it to redis://:PASSWORD@HOST:PORT/0, with the password, if any, percent-encoded."
        )
    for option, value in parse_qsl(url.partition("?")[2]):
        if option in REDIS_TLS and value.lower().removeprefix("cert_") != REDIS_TLS[option]:
            raise BadInput(
                f"TRODDEN_HUB_REDIS sets {option}, but Redis's certificate is always checked. Remove that option. "
                "To trust a private authority, add ssl_ca_certs=FILE to the address."
            )
    return url


@dataclass(frozen=True)
class Settings:
    sign_up: bool = False
    origins: tuple[str, ...] = ()  # patterns such as https://*.example.org; none permits every origin
    confirmations: int = 2
    stale_after: timedelta = timedelta(days=14)
    requests_per_minute: int = 600
    check_every: timedelta = timedelta(minutes=60)
    site_checks_per_minute: int = 6
    keep_reports: timedelta = timedelta(days=90)
    keep_events: timedelta = timedelta(days=730)
    hosted: bool = False
    private_networks: tuple[str, ...] = ()  # CIDRs that a hosted browser may reach
    redis: str = field(default="", repr=False)  # with none, jobs run in the process that causes them
    metrics_token: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls, **given: Any) -> Self:
        origins = given.pop("origins", _list("ORIGINS"))
        found: dict[str, Any] = {
            "sign_up": _switch("SIGN_UP"),
            "confirmations": _number("CONFIRMATIONS", cls.confirmations),
            "stale_after": _days("STALE_DAYS", cls.stale_after),
            "requests_per_minute": _number("REQUESTS_PER_MINUTE", cls.requests_per_minute),
            "check_every": timedelta(minutes=_number("CHECK_MINUTES", cls.check_every // timedelta(minutes=1))),
            "site_checks_per_minute": _number("SITE_CHECKS_PER_MINUTE", cls.site_checks_per_minute),
            "keep_reports": _days("REPORT_DAYS", cls.keep_reports),
            "keep_events": _days("EVENT_DAYS", cls.keep_events),
            "hosted": _switch("HOSTED"),
            "private_networks": tuple(map(_network, _list("PRIVATE_NETWORKS"))),
            "redis": _redis(),
            "metrics_token": text_of("METRICS_TOKEN"),
        }
        return cls(origins=tuple(map(_pattern, origins)), **found | given)

    def permits(self, origin: str) -> bool:
        return not self.origins or any(fnmatchcase(origin, pattern) for pattern in self.origins)
