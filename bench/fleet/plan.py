"""Who runs what, when, and with which values. It is fixed by the seed, and is the same in every arm."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from string import Template

from faker import Faker

APPS = Path(__file__).with_name("apps")

Values = Mapping[str, str]


@dataclass(frozen=True)
class Job:
    """A task. Each of its steps is the Playwright statements that make one step of Trodden's."""

    name: str
    steps: dict[str, list[str]]
    draws: dict[str, str | list[str]]  # a list to choose from, or a pattern for Faker
    does: list[str]  # to the tables of the application's `state`
    mends: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # by release: the steps that differ there
    only_reads: bool = False  # what it `does` is only the application's log of the request

    def script(self, release: str, values: Values) -> list[list[str]]:
        """The steps as a person would write them for that release."""
        steps = self.steps | self.mends.get(release, {})
        return [[Template(line).substitute(values) for line in lines] for lines in steps.values()]


@dataclass(frozen=True)
class App:
    name: str
    releases: list[str]  # the tasks are taught on the first
    runners: int
    sample: int  # of those runners, for the arms in which they learn nothing from each other
    days: int  # on each release; a runner makes one run a day
    account: dict[str, str | list[str]]  # drawn once for each runner
    state: dict[str, str]  # all that a run could change, as queries
    jobs: list[Job]
    enrol: str = ""  # makes the account

    @classmethod
    def named(cls, name: str) -> "App":
        said = tomllib.loads((APPS / f"{name}.toml").read_text(encoding="utf-8"))
        common = said.pop("log_in", {})
        jobs = []
        for job in said.pop("job"):
            mends = {
                release: _steps(common.get("mends", {}).get(release, {}) | _mends(job, release))
                for release in said["releases"]
            }
            steps = _steps(common.get("steps", {}) | job["steps"])
            jobs.append(Job(job["name"], steps, job["draws"], job["does"], mends, job.get("only_reads", False)))
        return cls(name, jobs=jobs, **said)


def _mends(job: Mapping[str, Mapping[str, Mapping[str, str]]], release: str) -> dict[str, str]:
    """A key lists the releases that its mends are for."""
    entries = (steps for releases, steps in job.get("mends", {}).items() if release in releases.split())
    return {name: text for steps in entries for name, text in steps.items()}


def _steps(texts: Mapping[str, str]) -> dict[str, list[str]]:
    return {name: text.strip().splitlines() for name, text in texts.items()}


def draw(draws: Mapping[str, str | Sequence[str]], *seed: object) -> dict[str, str]:
    """No two of the values are equal."""
    faker = Faker()
    faker.seed_instance(repr(seed))
    while True:
        values = {
            name: faker.parse(faker.bothify(source)) if isinstance(source, str) else faker.random.choice(source)
            for name, source in draws.items()
        }
        if len(set(values.values())) == len(values):
            return values


@dataclass(frozen=True)
class Visit:
    day: int
    user: str
    job: Job
    values: Values
    watching: bool = False


def users(runners: int) -> list[str]:
    return [f"runner-{number}" for number in range(1, runners + 1)]


def values_of(app: App, job: Job, user: str, day: int, seed: int) -> dict[str, str]:
    return draw(app.account, seed, user) | draw(job.draws, seed, user, day, job.name)


def visits(app: App, release: str, runners: int, seed: int, watchers: int = 0) -> Iterator[Visit]:
    """The first runners also keep the watchers, which share out one check of each task a day, at a random hour."""
    first = app.releases.index(release) * app.days
    for day in range(first, first + app.days):
        today = [(user, app.jobs[(day + n) % len(app.jobs)], False) for n, user in enumerate(users(runners))]
        if watchers:
            today += [(users(watchers)[(day + n) % watchers], job, True) for n, job in enumerate(app.jobs)]
        today.sort(key=lambda one: Random(repr((seed, day, one[0], one[1].name, one[2]))).random())
        for user, job, watching in today:
            yield Visit(day, user, job, values_of(app, job, user, day, seed), watching)
