from datetime import timedelta

from trodden_runner.schedule.scheduler import Clock


class Simulated(Clock):
    def __init__(self, time, on_sleep=lambda: None):
        self.time, self._on_sleep = time, on_sleep

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.time += timedelta(seconds=seconds)
        self._on_sleep()
