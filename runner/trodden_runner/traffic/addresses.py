"""Decides which IP addresses a browser that runs strangers' tasks may reach. Nothing here uses the network."""

import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from trodden_taskgraph.errors import BadInput

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Python's `is_global` is true for these in some or all releases, but they are not public.
_NOT_GLOBAL = (
    ip_network("192.0.0.0/24"),  # protocol assignments; one cloud serves its metadata here
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("2001::/23"),  # Teredo, which tunnels to any IPv4 address, and other assignments
    ip_network("3fff::/20"),  # documentation
)


def networks(texts: Iterable[str]) -> tuple[Network, ...]:
    try:
        return tuple(ip_network(text) for text in texts)
    except ValueError as error:
        raise BadInput(f"{error}. Give each private network in CIDR form, such as 10.20.0.0/16.") from None


def literal(host: str) -> Address | None:
    """Parses a host as an IP address, in any form that a resolver accepts, such as 127.1, 0x7f000001 or 0177.0.0.1."""
    bare = host.strip("[]").removesuffix(".")
    with suppress(ValueError):
        return ip_address(bare)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(bare))
    return None


def _destination(address: Address) -> Address:
    """Returns the IPv4 address that an IPv6 address wraps (NAT64, mapped or 6to4), or else the address itself."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_reachable(address: Address, allowed: Sequence[Network] = ()) -> bool:
    destination = _destination(address)
    if any(destination in network for network in allowed):
        return True
    if destination.is_multicast or any(destination in network for network in _NOT_GLOBAL):
        return False
    return destination.is_global and (destination.version == 4 or destination in _GLOBAL_UNICAST)
