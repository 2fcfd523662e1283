"""The inbox: everything that is waiting for the user."""

from dataclasses import dataclass

from trodden_platform.dashboard.activities import Activities, Activity
from trodden_taskgraph.store.health import Health
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.waiting import Posted, Wait


@dataclass(frozen=True)
class Inbox:
    activities: list[Activity]
    questions: list[Posted]
    runs: list[Wait]
    tasks: list[Health]  # found in trouble by a check, or by a run that is no longer listed

    def __len__(self) -> int:
        return len(self.activities) + len(self.questions) + len(self.runs) + len(self.tasks)


def inbox_of(home: Home, activities: Activities) -> Inbox:
    questions, alive = home.waiting.questions(), home.running_now()
    for orphan in (one for one in questions if one.id not in alive):
        home.waiting.withdraw(orphan.id)
    busy = {one.task_id for one in activities.running}
    runs = [one for one in home.waiting.runs() if one.task_id not in busy]
    listed = busy | {one.task_id for one in runs}
    troubled = home.health.worst_first(conditions=("broken", "needs-person"))
    return Inbox(
        [one for one in activities.running if one.prompt],
        [one for one in questions if one.id in alive],
        runs,
        [one for one in troubled if one.task_id not in listed],
    )
