"""How far a batch has come, and how long the rest will take."""

import math
import time
from collections import deque
from collections.abc import Callable

WINDOW = 50  # the latest rows, from which the pace is taken


class Pace:
    def __init__(self, total: int, clock: Callable[[], float] = time.monotonic) -> None:
        """`total` counts only the rows that are to be run."""
        self.total, self.ended, self._clock = total, 0, clock
        self._times = deque[float](maxlen=WINDOW)

    def row_ended(self) -> None:
        self.ended += 1
        self._times.append(self._clock())

    @property
    def seconds_left(self) -> float | None:
        """The first row is not timed, since it starts the browser, logs in, and may wait for a person."""
        if len(self._times) < 2:
            return None
        return (self._times[-1] - self._times[0]) / (len(self._times) - 1) * (self.total - self.ended)

    def __str__(self) -> str:
        count = f"{self.ended:,} of {self.total:,} rows"
        if not (left := self.seconds_left):
            return count
        hours, minutes = divmod(round(left / 60), 60)
        about = f"{hours} h {minutes} min" if hours else f"{minutes} min" if left >= 90 else f"{math.ceil(left)} s"
        return f"{count}, about {about} left"
