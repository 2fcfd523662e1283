"""Follows one run or teaching: rates each step's risk before it is performed, and stores the outcome."""

import logging
import math
from collections.abc import Mapping
from statistics import median

from trodden_runner.ports import Ask
from trodden_runner.predictor import choice, model, styles
from trodden_taskgraph import settings
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.signs import known
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import Example

TIMED_ANSWERS = 5  # how many of the latest answers are timed
LONG_DWELL = 60  # seconds; anything longer is a break, not reading
LONGEST_LINE = 200


log = logging.getLogger("trodden.predictor")


class RiskMonitor:
    def __init__(self, home: Home, ask: Ask, episode: str, site: str) -> None:
        self._home, self.ask, self._episode, self._site = home, ask, episode, site
        self._kept = settings.get("experience").lower()
        self._predictor, self._style = model.load(home), styles.load_style(home).style
        self._kind = choice.chosen() if ask == "predicted" else "default"
        self._model: choice.Model = choice.larger(home, self._kind) or self._predictor
        self.examples: list[Example] = []
        self.outages: list[Example] = []  # examples that only show a model's outage, and are not stored

    @property
    def wants_pictures(self) -> bool:
        return self._kept == "pictures" or self._kind == "encoder"

    def assess(
        self, number: int, signs: Mapping[str, float], words: Mapping[str, list[str]], step_id: str = ""
    ) -> Example:
        """Adds an example for the step. The caller must mask secrets in `words`, and later fills in the outcome."""
        signs = known({**signs, **self._of_person(signs.get("late", 0))})
        short = {part: [line[:LONGEST_LINE] for line in lines] for part, lines in words.items() if lines}
        example = Example(self._episode, self._site, number, signs, short, step_id, self._predictor.risk(signs))
        self.examples.append(example)
        return example

    async def weigh(self, example: Example, picture: bytes | None) -> None:
        """Replaces the example's risk with the chosen model's. If that model fails, the default's risk stays."""
        example.picture = picture or b""
        try:
            example.risk = await self._model.weigh(example)
        except ModelError as error:
            log.warning("%s The default model predicts instead.", error)
            self._model, self._kind = self._predictor, "default"
        if self._kept != "pictures":
            example.picture = b""

    def _of_person(self, late: float) -> dict[str, float]:
        dwelt = [one.seconds for one in self.examples if one.response][-TIMED_ANSWERS:]
        signs = {"dwell": math.log1p(median(dwelt)) / math.log1p(LONG_DWELL)} if dwelt else {}
        return signs | {self._style or "": 1, "takeover-late": late * (self._style == "takeover")}

    def doubt(self, example: Example) -> str:
        """Returns why the predictor would ask about the step, or "" if it would not or is not in use."""
        if self.ask != "predicted" or example.risk < model.ASK_FROM or "stuck" in example.signs:
            return ""
        reasons = "; ".join(self._predictor.reasons(example.signs)) or "steps like it have needed you"
        return f"a risk of {min(example.risk, 0.99):.0%} that it goes wrong: {reasons}"

    def keep(self, task_id: int | None = None, teaching_id: int | None = None) -> None:
        if self._kept in ("", "pictures") or settings.as_switch(self._kept):
            self._home.experience.add([one for one in self.examples if one not in self.outages], task_id, teaching_id)
