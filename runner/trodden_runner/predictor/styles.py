"""Classifies how a person intervenes, after "Modeling Distinct Human Interaction in Web Agents" (arXiv 2602.17588)."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from math import dist
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import Example

Style = Literal["hands-off", "hands-on", "collaborative", "takeover"]
STYLES: tuple[Style, ...] = get_args(Style)
LOOKED_AT = 300  # how many of the latest attended steps are used
FEWEST_EPISODES = 3
RARELY = 0.05  # as a share of the steps


class Habits(NamedTuple):
    frequency: float  # the share of steps at which the person intervened
    intensity: float  # the share of all actions that the person performed
    position: float  # where they intervened, from 0 at an episode's start to 1 at its end
    hand_back: float  # the share of interventions after which Trodden continued


# Set from each style's description, not fitted: the paper's corpus is not available.
TYPICAL: dict[Style, Habits] = {
    "hands-on": Habits(0.4, 0.5, 0.5, 0.8),
    "collaborative": Habits(0.15, 0.15, 0.3, 0.95),
    "takeover": Habits(0.15, 0.4, 0.8, 0.15),
}
MEANINGS: dict[Style, str] = {
    "hands-off": "You seldom step in.",
    "hands-on": "You step in often, and do much yourself.",
    "collaborative": "You correct a step now and then, early, and hand back.",
    "takeover": "You step in late, and finish the task yourself.",
}


def _position(steps: Sequence[Example], place: int) -> float:
    """Returns how far into the task the step is. An episode that was cut short does not show the task's length."""
    if steps[place].step_id or steps[-1].response == "stopped":
        return steps[place].signs.get("late", 0)
    return place / max(len(steps) - 1, 1)


def habits_of(attended: Sequence[Example]) -> Habits | None:
    episodes = [list(steps) for _, steps in groupby(attended, lambda one: one.episode)]
    if len(episodes) < FEWEST_EPISODES:
        return None
    times = [
        (_position(steps, place), any(not later.needed for later in steps[place + 1 :]))
        for steps in episodes
        for place, one in enumerate(steps)
        if one.response not in ("", "approved")
    ]
    if not times:
        return Habits(0, 0, 0, 1)
    by_hand = sum(one.by_hand for one in attended)
    done = by_hand + sum(not one.needed for one in attended)
    return Habits(len(times) / len(attended), by_hand / max(done, 1), *map(fmean, zip(*times, strict=True)))


def style_of(habits: Habits) -> Style:
    if habits.frequency < RARELY:
        return "hands-off"
    possible = (style for style in TYPICAL if habits.intensity or style != "takeover")  # stopping is not taking over
    return min(possible, key=lambda style: dist(TYPICAL[style], habits))


class UserStyle(NamedTuple):
    habits: Habits | None  # None until there are enough episodes
    chosen: Style | None

    @property
    def style(self) -> Style | None:
        return self.chosen or (style_of(self.habits) if self.habits else None)


def load_style(home: Home) -> UserStyle:
    said = ""
    with suppress(OSError):
        said = (home.path / "style").read_bytes()[:100].decode("utf-8-sig", "replace").strip()
    chosen = next((style for style in STYLES if style == said), None)
    return UserStyle(habits_of(home.experience.newest(LOOKED_AT, attended=True)), chosen)


def choose(home: Home, style: Style | None) -> None:
    """Stores the user's own choice of style. With None, the style is inferred from their habits again."""
    if style:
        (home.path / "style").write_text(style, encoding="utf-8")
    else:
        (home.path / "style").unlink(missing_ok=True)
