"""A scripted model that knows the right step, and now and then gives a wrong one."""

import random
import re
from collections.abc import Callable

from bench.agent.course import Course
from bench.agent.stand_ins import always_right
from bench.scripted_model import Call

Step = dict[str, object]
MADE_UP = ("test", "John Doe", "100", "example", "N/A")


class Erring:
    def __init__(self, chance: random.Random, rate: float, goal: str, course: Callable[[], Course]) -> None:
        self._chance, self._rate, self._course = chance, rate, course
        self._words = re.findall(r"[\w./:-]{2,}", goal)
        self._last: Step | None = None

    def __call__(self, call: Call) -> object:
        right = always_right(call, self._course())
        if not call.asks_for_step or not isinstance(right, dict):
            return right
        wrong = [one for one in self._mistakes(call, right) if one and one | {"reason": right["reason"]} != right]
        said = self._chance.choice(wrong) if wrong and self._chance.random() < self._rate else right
        self._last = right
        return said | {"reason": right["reason"]}

    def _mistakes(self, call: Call, right: Step) -> list[Step | None]:
        """One of each kind that the page allows."""

        def any_of(*nouns: str) -> int | None:
            numbers = [n for n, line in call.elements().items() if line.startswith(nouns) and n != right.get("target")]
            return self._chance.choice(numbers) if numbers else None

        def aimed(step: Step, *nouns: str) -> Step | None:
            return step | {"target": number} if (number := any_of(*nouns)) else None

        types = right["do"] == "fill"
        return [
            self._last,
            {"do": "done"},
            aimed({"do": "click"}, "button"),
            aimed({"do": "click"}, "link"),
            aimed({"do": "tick"}, "checkbox", "radio"),
            aimed(right, "field") if types else None,
            right | {"value": self._chance.choice(MADE_UP)} if types else None,
            right | {"value": self._chance.choice(self._words)} if types else None,
        ]
