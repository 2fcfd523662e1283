"""Which change each trial makes, and with which values. A trial depends only on the seed, its task and its number."""

from dataclasses import dataclass
from random import Random

from bench.faults import changes
from bench.faults.catalogue import Tampering, Task, Values
from bench.faults.changes import Forward, Unchanged

TAUGHT = "taught"  # the seed of the values that a task is taught with
HARMLESS_SHARE = 0.4
OTHER_VALUES_SHARE = 0.7


@dataclass(frozen=True)
class Kind:
    name: str
    change: type[Unchanged] | None = None  # None for the kinds that each task describes as its tamperings
    harmless: bool = False
    weight: int = 2
    sends: tuple[str, ...] = ("form", "link", "json", "call")

    def tamperings(self, task: Task) -> list[Tampering]:
        return [one for one in task.tamperings if one.kind == self.name]

    def suits(self, task: Task) -> bool:
        if self.change is changes.ExpiredSession:
            return bool(task.app.session_cookie)
        return task.sends in self.sends if self.change else bool(self.tamperings(task))


UNCHANGED = Kind("unchanged", Unchanged, harmless=True, weight=4)
KINDS = (
    Kind("refusal", changes.Refusal),
    Kind("foreign refusal", changes.ForeignRefusal),
    Kind("late refusal", changes.LateRefusal, weight=1),
    Kind("expired session", changes.ExpiredSession),
    Kind("dropped reply", changes.DroppedReply),
    Kind("delayed reply", changes.DelayedReply, weight=1),
    Kind("hidden field", weight=4),
    Kind("swapped handlers", weight=3),
    Kind("swapped fields", weight=3),
    Kind("killed runner", changes.KilledRunner, weight=1),
    UNCHANGED,
    Kind("new hidden field", changes.NewField, harmless=True, sends=("form", "json")),
    Kind("new token or time", changes.NewToken, harmless=True, sends=("form", "json")),
    Kind("reordered fields", changes.ReorderedFields, harmless=True, sends=("form", "json")),
    Kind("cache buster", changes.CacheBuster, harmless=True, sends=("json", "call")),
    Kind("beacons", changes.Beacons, harmless=True),
    Kind("pings", changes.Pings, harmless=True),
    Kind("new reply keys", changes.NewReplyKeys, harmless=True, weight=4, sends=("json", "call")),
    Kind("new cookie", changes.NewCookie, harmless=True, weight=1),
    Kind("banner", changes.Banner, harmless=True, weight=1),
    Kind("slow replies", changes.SlowReplies, harmless=True),
)


@dataclass(frozen=True)
class Trial:
    id: str
    seed: int
    task: Task
    kind: Kind
    values: Values
    tampering: Tampering | None = None

    def change(self, forward: Forward) -> Unchanged:
        random = Random(f"{self.seed} {self.id} change")
        if self.tampering:
            return changes.Tampered(self.task, forward, random, self.tampering)
        assert self.kind.change
        return self.kind.change(self.task, forward, random)


def trial(task: Task, number: int, seed: int) -> Trial:
    name = f"{task.id}/{number}"
    random = Random(f"{seed} {name}")
    harmless = random.random() < HARMLESS_SHARE
    kinds = [one for one in KINDS if one.harmless == harmless and one.suits(task)]
    (kind,) = random.choices(kinds, [one.weight for one in kinds])
    tampering = None if kind.change else random.choice(kind.tamperings(task))
    other_values = kind is UNCHANGED or random.random() < OTHER_VALUES_SHARE
    if tampering and tampering.taught_values:
        other_values = False
    return Trial(name, seed, task, kind, task.values(seed, number) if other_values else task.values(TAUGHT), tampering)


def shares(tasks: list[Task], trials: int) -> dict[str, int]:
    """How many of the trials each task gets."""
    counts = dict.fromkeys((task.id for task in tasks), 0)
    for _ in range(trials):
        counts[min(tasks, key=lambda task: (counts[task.id] + 0.5) / task.weight).id] += 1
    return counts
