"""The user's browser settings: proxy, locale, time zone and viewport."""

import os
import re
from typing import Any
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from playwright.async_api import ProxySettings

from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput


def proxy() -> ProxySettings | None:
    if not (said := settings.get("proxy")):
        return None
    return proxy_at(said, os.environ.get("TRODDEN_PROXY_PASSWORD", ""))


def proxy_at(said: str, password: str) -> ProxySettings:
    try:
        parts = urlsplit(said if "://" in said else f"http://{said}")
        usable = parts.scheme in ("http", "https", "socks5") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:  # the message leaves out the address, which may contain a password
        raise BadInput("The setting 'proxy' is no proxy's address. Write it like http://proxy.example:3128.")
    password = password or unquote(parts.password or "")
    return ProxySettings(
        server=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
        bypass=settings.get("proxy_bypass") or None,
        username=unquote(parts.username or "") or None,
        password=password or None,
    )


def viewport() -> tuple[int, int] | None:
    if not (said := settings.get("viewport")):
        return None
    size = re.fullmatch(r"(\d{3,4}) ?[x×,] ?(\d{3,4})", said.lower())
    if not size or not all(100 <= int(one) <= 8000 for one in size.groups()):
        raise BadInput(f"The setting 'viewport' is '{said}'. Write it like 1440x900, from 100 to 8000 each way.")
    return int(size[1]), int(size[2])


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput(f"There is no time zone '{name}'. Write it like Europe/Berlin.") from None


def of_context() -> dict[str, Any]:
    locale, zone = settings.get("locale").replace("_", "-"), settings.get("timezone")
    if locale and not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", locale):
        raise BadInput(f"The setting 'locale' is '{locale}'. Write it like de-DE.")
    return {"locale": locale or None, "timezone_id": zone_named(zone).key if zone else None}
