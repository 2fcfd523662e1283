"""Values that are made afresh for each run, from a pattern such as `user-<random>@example.test`."""

import re
import secrets
import string
import time
import uuid
from collections.abc import Callable

from trodden_taskgraph.errors import BadInput

LONGEST = 200


def _drawn(alphabet: str, length: int) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))


MAKERS: dict[str, Callable[[], str]] = {
    "<random>": lambda: _drawn(string.ascii_lowercase, 1) + _drawn(string.ascii_lowercase + string.digits, 9),
    "<digits>": lambda: _drawn("123456789", 1) + _drawn(string.digits, 7),
    "<uuid>": lambda: str(uuid.uuid4()),
    "<timestamp>": lambda: str(time.time_ns() // 10**6),
}
PART = re.compile("|".join(MAKERS))


def check(name: str, pattern: str) -> str:
    if not PART.search(pattern) or len(pattern) > LONGEST:
        raise BadInput(
            f"The pattern for '{name}' needs one of {', '.join(MAKERS)}, and at most {LONGEST} characters. "
            f"Write it like '{name}=user-<random>'."
        )
    return pattern


def made(pattern: str) -> str:
    return PART.sub(lambda part: MAKERS[part[0]](), pattern)
