"""Rate limits for each caller, kept in each process's own memory."""

import math
from functools import lru_cache
from typing import cast

import pyrate_limiter

MOST_CALLERS = 100_000


class Rate:
    """A token bucket for each caller, which holds `most` requests and refills in `seconds`."""

    def __init__(self, most: int, seconds: int) -> None:
        rates = [pyrate_limiter.Rate(most, seconds * 1000)]
        self._bucket_of = lru_cache(MOST_CALLERS)(lambda _caller: pyrate_limiter.StateBucket(rates))

    def take(self, caller: str) -> int:
        """Counts one request. Returns 0 if it is allowed, or else the seconds that the caller must wait."""
        bucket = self._bucket_of(caller)
        request = pyrate_limiter.RateItem(caller, pyrate_limiter.MonotonicClock().now())
        return 0 if bucket.put(request) else max(1, math.ceil(cast(int, bucket.waiting(request)) / 1000))
