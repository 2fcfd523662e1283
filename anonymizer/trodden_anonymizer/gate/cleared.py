"""The proof that something has been through the gate."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from trodden_taskgraph import extras
from trodden_taskgraph.format.base import Frozen

T = TypeVar("T", bound=Frozen)
_KEY = object()


@dataclass(frozen=True)
class Cleared(Generic[T]):
    """What may leave this machine. Clients of a hub or a model take nothing else, and only the gate can make one."""

    value: T
    key: object

    def __post_init__(self) -> None:
        if self.key is not _KEY:
            raise TypeError("Only the anonymizer's gate makes a Cleared.")


def _seal(value: T) -> Cleared[T]:
    extras.require("Anonymizing", "sharing")  # without the detectors, nothing leaves
    return Cleared(value, _KEY)
