"""The inbox: everything that is waiting for the user."""

from dataclasses import dataclass

from trodden_platform.dashboard.activities import Activities, Activity
from trodden_taskgraph.store.health import Health
from trodden_taskgraph.store.history.commits import Chain
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.teachings import Teaching
from trodden_taskgraph.store.waiting import Posted, Wait

MOST_TASKS = 1_000


@dataclass(frozen=True)
class Inbox:
    activities: list[Activity]
    questions: list[Posted]
    chains: list[Chain]  # they have committed or may have, and only a person's word ends them
    teachings: list[Teaching]  # paused, or not saved
    runs: list[Wait]
    tasks: list[Health]  # found in trouble by a check, or by a run that is no longer listed

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))


def paused_teachings(home: Home, activities: Activities) -> list[Teaching]:
    busy = {one.teaching for one in activities.running}
    return [one for one in home.teachings.unfinished() if one.id not in busy]


def inbox_of(home: Home, activities: Activities) -> Inbox:
    questions, alive = home.waiting.questions(), home.running_now()
    for orphan in (one for one in questions if one.id not in alive):
        home.waiting.withdraw(orphan.id)
    unfinished = home.journal.unfinished(alive=alive)
    # A model's teaching goes on from its accepted commits, so only an unknown one needs a word.
    chains = [one for one in unfinished if not one.running and (one.status == "unknown" or not one.is_teaching)]
    jobs, busy = {(one.name, one.job) for one in unfinished}, {one.task_id for one in activities.running}
    runs = [one for one in home.waiting.runs() if one.task_id not in busy and (one.task, one.job) not in jobs]
    listed = {one.task for one in runs} | {one.name for one in chains}
    troubled = home.health.worst_first(conditions=("broken", "needs-person"), most=MOST_TASKS)
    return Inbox(
        [one for one in activities.running if one.prompt],
        [one for one in questions if one.id in alive],
        chains,
        paused_teachings(home, activities),
        runs,
        [one for one in troubled if one.task_id not in busy and one.name not in listed],
    )
