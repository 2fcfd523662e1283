"""Tells a site that anyone can reach from one on an intranet, or on this machine."""

import socket
from functools import lru_cache
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from trodden_taskgraph.format.site import has_public_suffix

Reach = Literal["public", "intranet", "loopback"]
EXAMPLES = (".example.com", ".example.net", ".example.org")  # RFC 2606 keeps them for documentation


def _resolves_publicly(host: str) -> bool:
    try:
        addresses = {str(entry[4][0]) for entry in socket.getaddrinfo(host, None)}
    except OSError:  # a name that is not known here, as with the VPN off, may be an intranet's
        return False
    return all(ip_address(one).is_global for one in addresses)


@lru_cache(100)
def reach(origin: str) -> Reach:
    """May ask the system's resolver, and so block."""
    host = urlsplit(origin).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        if f".{host}".endswith(".localhost"):
            return "loopback"
        is_public = f".{host}".endswith(EXAMPLES) or (has_public_suffix(host) and _resolves_publicly(host))
        return "public" if is_public else "intranet"
    return "loopback" if address.is_loopback else "public" if address.is_global else "intranet"
