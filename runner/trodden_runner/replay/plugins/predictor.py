"""Gives the predictor what is known of each step before it is taken, and stops the step if a person should see it."""

import re
from collections.abc import Callable, Mapping, Sequence

from trodden_runner.ports import Answer
from trodden_runner.predictor import step_signs
from trodden_runner.predictor.monitor import RiskMonitor
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import names_needed
from trodden_taskgraph.signs import Signs
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.library.experience import Example, Record, Response
from trodden_taskgraph.text.words import steady

STEPS_OF_HISTORY = 5
ALWAYS = "nothing wrong, but you chose to be asked at every step"
RESPONSES: dict[str, Response] = {"accept": "approved", "take-over": "took-over", "stop": "stopped"}
_SHAPES: Sequence[Callable[[str], object]] = (
    str.strip,
    re.compile(r"\d").search,
    re.compile(r"[^\W\d]").search,
    re.compile("@").search,
    re.compile(r"^(/|\w+://)").search,
)


class Prediction(Plugin):
    def __init__(
        self, runtime: Runtime, monitor: RiskMonitor, records: Mapping[str, Record], failure_rates: Mapping[int, float]
    ) -> None:
        """`records` are the steps' earlier results, by id. `failure_rates` are the crowd's, by index."""
        super().__init__(runtime)
        self._monitor, self._records, self._failure_rates = monitor, records, failure_rates
        self._examples: dict[QueuedStep, Example] = {}
        self._after_repair = self._after_new_request = False

    async def page_checked(self, state: StepState) -> None:
        await self._assess(state, objection=False)

    def check_action(self, state: StepState) -> Stop | None:
        example = self._examples[state.queued]
        doubt = ALWAYS if self._monitor.ask == "always" else self._monitor.doubt(example)
        return Stop("left-to-person", doubt) if doubt and not example.response else None

    async def attempt_stopped(self, state: StepState, stop: Stop) -> None:
        if stop.kind == "site-refused" and not state.acted and self._examples:
            # The site's refusal of a form shows only when the next step looks for its target.
            self._monitor.examples[-1].outcome = "failed"
        elif stop.kind not in ("site-down", "left-to-person"):
            await self._assess(state, objection=True)
            self._examples[state.queued].outcome = "failed"

    def person_answered(self, state: StepState, answer: Answer, seconds: float) -> None:
        if answer.given and (example := self._examples.get(state.queued)) and example.response in ("", "approved"):
            example.response, example.seconds = RESPONSES.get(answer.choice, "corrected"), round(seconds, 1)
            example.by_hand = int(example.response in ("took-over", "corrected"))

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        self._after_repair |= state.located.capture is not None
        self._after_new_request |= bool(state.learned.request_change)
        if (example := self._examples.get(state.queued)) and state.acted and not state.stop:
            example.outcome = example.outcome or "worked"

    async def _assess(self, state: StepState, objection: bool) -> None:
        """Only a step's first attempt is assessed: at a later one, it has been helped."""
        if state.queued in self._examples:
            return
        runtime, index, page = self.runtime, state.queued.index, state.page
        version, step_id = runtime.job.version, state.step.digest()
        target = state.located.found.element if state.located.found else None
        signs = step_signs.of_stored(version, index, self._records.get(step_id, Record())) | {
            "objection": objection,
            "crowd-failure-rate": self._failure_rates.get(index, 0),
            "after-repair": self._after_repair,
            "after-new-request": self._after_new_request,
            "odd-value": _has_odd_value(state, runtime.job.taught_values),
            **({**step_signs.of_page(page.snapshot, target), **_signs_of_search(state, page)} if page else {}),
        }
        lines = step_signs.page_lines(page.snapshot, target) if page else []
        words = {
            "history": [describe_step(node.step) for node in version.body[:index][-STEPS_OF_HISTORY:]],
            "page": runtime.scrub("\n".join(lines)).splitlines(),
            "action": [describe_step(state.step)],
        }
        self._examples[state.queued] = example = self._monitor.assess(index + 1, signs, words, step_id)
        picture = await runtime.outlined_screenshot(target) if self._monitor.wants_pictures else None
        await self._monitor.weigh(example, picture)


def _signs_of_search(state: StepState, page: PageView) -> Signs:
    located = state.located
    return {
        "changed": located.change == "insignificant",
        "relocated": located.change == "significant",
        "doubt": 1 - located.found.confidence if located.found else 1,
        "other-heading": steady(page.snapshot.heading) != steady(page.query_for(state.variant).tree.heading),
        "new-route": any(not made.known for made in located.moves),
        "on-their-word": located.followed_unverified,
        "translated": state.run.translated,
        "rehearsed": located.way is not None and located.change == "significant",
        "provisional": any(one.provisional for one in state.followed),
    }


def _has_odd_value(state: StepState, taught: Mapping[str, str]) -> bool:
    """A site refuses a value when its form is sent, so the step that sends it counts the form's values too."""
    nodes = [state.node, *(entry.queued.node for entry in state.run.entries if state.step.request)]
    names = {name for node in nodes for name in names_needed(node)} & state.run.values.keys() & taught.keys()
    return any(_is_unlike(state.run.values[name], taught[name]) for name in names)


def _is_unlike(value: str, taught: str) -> bool:
    """Whether the value has another shape, such as a name where a number was. A name with digits is not odd."""
    now, then = ([bool(has(text)) for has in _SHAPES] for text in (value, taught))
    numeric = then[1] and not then[2]
    # A number, an e-mail address or a path has no space in it.
    split = (numeric or any(then[3:])) and " " in value.strip() and " " not in taught
    misshapen = now[0] != then[0] or now[2:] != then[2:] or (numeric and not now[1])
    return misshapen or split or len(value) > 4 * len(taught) + 40
