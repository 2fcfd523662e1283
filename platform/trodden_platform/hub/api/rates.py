"""Rate limits for each caller, kept in each process's own memory."""

import math
import threading
import time
from collections import OrderedDict

MOST_CALLERS = 100_000


class Rate:
    """A token bucket for each caller, which holds `most` requests and refills in `seconds`."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._per_second = most, most / seconds
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, caller: str) -> int:
        """Counts one request. Returns 0 if it is allowed, or else the seconds that the caller must wait."""
        with self._lock:
            moment = time.monotonic()
            left, then = self._buckets.pop(caller, (self._most, moment))
            left = min(self._most, left + (moment - then) * self._per_second)
            self._buckets[caller] = (left - 1 if left >= 1 else left, moment)
            if len(self._buckets) > MOST_CALLERS:
                self._buckets.popitem(last=False)
        return 0 if left >= 1 else math.ceil((1 - left) / self._per_second)
