"""Origin slots, and their binding to real origins."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.text import template


def origin_of(url: str) -> str:
    """Returns the origin as a browser writes it, or "" for a URL that has none."""
    try:
        parts = urlsplit(url)
        # A browser ends the host at a backslash and Python does not, so the two would disagree about the site.
        if parts.scheme not in ("http", "https") or "\\" in parts.netloc:
            return ""
        return _origin(parts.scheme, parts.netloc.rpartition("@")[2])
    except ValueError:
        return ""


@lru_cache(1_000)
def _origin(scheme: str, host_and_port: str) -> str:
    """Follows the URL standard. Python's own "idna" codec would turn straße.example into strasse.example."""
    import ada_url  # slow to load

    origin = ada_url.parse_url(f"{scheme}://{host_and_port}/", ("origin",))["origin"]
    return origin if re.fullmatch(r"https?://[\w.:\[\]-]+", origin) else ""


def host_of(text: str) -> str:
    """Returns the host of a URL or of a bare host name as a browser writes it, or "" if there is none."""
    return urlsplit(origin_of(text if "://" in text else f"http://{text}")).hostname or ""


def readable_host(host: str) -> str:
    """Returns a host name as a person writes it: xn--strae-oqa.example gives straße.example."""
    import ada_url

    return ada_url.idna.decode(host)


def local_part(url: str) -> str:
    parts = urlsplit(url)
    query, fragment = f"?{parts.query}" * bool(parts.query), f"#{parts.fragment}" * bool(parts.fragment)
    return (parts.path or "/") + query + fragment


def ids_in(url: str) -> set[str]:
    """Returns the parts of a URL that contain a digit, and so may identify a record."""
    parts = urlsplit(url)
    return set(re.findall(r"[^/?&=#]*\d[^/?&=#]*", unquote(f"{parts.path}?{parts.query}#{parts.fragment}")))


def web_address(text: str) -> str:
    """Completes and validates a URL that a person typed, such as `example.com/login`."""
    url = text.strip()
    if "://" not in url and not re.match(r"[a-z]+:\D", url, re.I):
        local = re.match(r"localhost\b|\d+\.\d+\.\d+\.\d+|\[", url)
        url = f"{'http' if local else 'https'}://{url}"
    if not origin_of(url):
        raise BadInput(f"'{text}' is not a web address. Give one that starts with http:// or https://.")
    if urlsplit(url).password:
        raise BadInput("The address holds a password. Leave it out, and log in on the page instead.")
    return url


def slot_and_address(text: str) -> tuple[str, str]:
    """Parses `[SLOT=]URL` into the slot, "main" by default, and the URL."""
    slotted = re.fullmatch(r"([\w-]+)=(.*)", text, re.S)
    return (slotted[1], slotted[2]) if slotted else ("main", text)


def covers(bound: str, origin: str) -> bool:
    """Whether `origin` is `bound` or one of its usual redirects: to https, or with or without www."""
    plain, other = bound.replace("://www.", "://"), origin.replace("://www.", "://")
    return other in (plain, plain.replace("http://", "https://"))


@lru_cache(1_000)
def _domain_and_suffix(host: str) -> tuple[str, str]:
    """Splits off a public suffix such as co.uk, by the list bundled with tldextract."""
    import tldextract  # slow to load

    parts = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)(host)
    return parts.domain, parts.suffix


def has_public_suffix(host: str) -> bool:
    return bool(_domain_and_suffix(host)[1])


def _is_public_suffix(domain: str) -> bool:
    return not _domain_and_suffix(domain)[0]


def related(one: str, other: str) -> bool:
    """Whether two origins are roughly one site. Use it to tell a site from a tracker, never to decide on trust."""
    ours, theirs = ((urlsplit(origin).hostname or "").split(".") for origin in (one, other))
    if ours[-2:] != theirs[-2:]:
        return False
    return ours[-3:] == theirs[-3:] or not _is_public_suffix(".".join(ours[-2:]))


@dataclass
class Site:
    origins: dict[str, str]
    prefixes: dict[str, str] = field(default_factory=dict)  # for an installation under a path

    @classmethod
    def bind(cls, taught: Mapping[str, str], given: Mapping[str, str]) -> "Site":
        site = cls(dict(taught))
        for slot, text in given.items():
            if slot not in taught:
                raise BadInput(f"The task has no site named '{slot}'. It has: {', '.join(taught)}.")
            url = web_address(text)
            site.origins[slot], site.prefixes[slot] = origin_of(url), urlsplit(url).path.rstrip("/")
        return site

    def url(self, page: Page, values: Mapping[str, str]) -> str:
        path = template.render(page.url, values, lambda value: quote(value, safe=""))
        prefix = self.prefixes.get(page.slot, "")
        return self.origins[page.slot] + (path if f"{path}/".startswith(f"{prefix}/") else prefix + path)

    def slot_of(self, url: str) -> str | None:
        origin = origin_of(url)
        return next((slot for slot, bound in self.origins.items() if covers(bound, origin)), None)

    def is_related(self, url: str) -> bool:
        return any(related(url, origin) for origin in self.origins.values())

    def admit(self, url: str) -> str:
        """Returns the slot of a URL that was visited while teaching, adding a slot if its origin is new."""
        if (slot := self.slot_of(url)) is None:
            slot = f"site{len(self.origins) + 1}" if self.origins else "main"
            self.origins[slot] = origin_of(url)
        return slot
