"""Weighs processes by their proportional set size. Linux only."""

import re
from contextlib import suppress
from pathlib import Path


def megabytes(pid: int) -> float:
    with suppress(OSError, IndexError):
        return int(re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[0]) / 1024
    return 0


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").glob("*"):
            children += map(int, (thread / "children").read_text().split())
    return [*children, *(one for child in children for one in descendants(child))]


def weigh(pid: int) -> tuple[float, float]:
    """The process itself, and all that it has started."""
    return megabytes(pid), sum(map(megabytes, descendants(pid)))
