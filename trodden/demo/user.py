"""Someone who uses Trodden in the demo, with or without a hub."""

from dataclasses import dataclass

from trodden_runner.hub.transport import Address
from trodden_taskgraph.store.home import Home


@dataclass(frozen=True)
class User:
    name: str
    home: Home
    address: Address | None
