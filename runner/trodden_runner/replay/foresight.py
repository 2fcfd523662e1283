"""What is known of a stored step before it is taken, and what the predictor makes of that."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from trodden_runner.ports import Answer
from trodden_runner.predictor import reading
from trodden_runner.predictor.monitor import RiskMonitor
from trodden_runner.repair.scene import Scene
from trodden_runner.replay.context import Context, Way
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import names_needed
from trodden_taskgraph.signs import Signs
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.library.experience import Example, Record, Response
from trodden_taskgraph.text.words import steady

REMEMBERED = 5  # of the steps before
ALWAYS = "nothing wrong, but you chose to be asked at every step"
_SHAPES: Sequence[Callable[[str], object]] = (
    str.strip,
    re.compile(r"\d").search,
    re.compile(r"[^\W\d]").search,
    re.compile("@").search,
    re.compile(r"^(/|\w+://)").search,
)


def _unlike(value: str, taught: str) -> bool:
    """A name where a number was, say. That a name has digits this time is not odd."""
    now, then = ([bool(has(text)) for has in _SHAPES] for text in (value, taught))
    numeric = then[1] and not then[2]
    # A number, an address or a path has no space in it.
    split = (numeric or any(then[3:])) and " " in value.strip() and " " not in taught
    misshapen = now[0] != then[0] or now[2:] != then[2:] or (numeric and not now[1])
    return misshapen or split or len(value) > 4 * len(taught) + 40


@dataclass
class Foresight:
    monitor: RiskMonitor
    records: Mapping[str, Record]
    taught: Mapping[str, str]  # values
    crowd: Mapping[int, float] = field(default_factory=dict)  # by index, the share of other runners that stop there
    _examples: dict[Way, Example] = field(default_factory=dict)

    async def assess(self, context: Context, way: Way, scene: Scene | None, objection: bool = False) -> None:
        """Only the first time counts: a step that is tried again has been helped, or its page has."""
        if way in self._examples:
            return
        version, step_id = context.job.version, way.node.step.digest()
        target = way.found.element if way.found else None
        signs = reading.of_stored(version, way.index, self.records.get(step_id, Record())) | {
            "objection": objection,
            "crowd-failure-rate": self.crowd.get(way.index, 0),
            "after-repair": any(one.capture for one in self._examples),
            "odd-value": self._odd_value(context, way),
            **(_of_scene(way, scene, target) if scene else {}),
        }
        page = reading.page_lines(scene.snapshot, target) if scene else []
        words = {
            "history": [describe_step(node.step) for node in version.body[: way.index][-REMEMBERED:]],
            "page": context.secrets.redactor.scrub("\n".join(page)).splitlines(),
            "action": [describe_step(way.node.step)],
        }
        self._examples[way] = example = self.monitor.assess(way.index + 1, signs, words, step_id)
        await self.monitor.weigh(example, await context.outlined(target) if self.monitor.wants_pictures else None)

    def _odd_value(self, context: Context, way: Way) -> bool:
        """A form is refused when it is sent, not when it is filled."""
        sent = context.entries if way.node.step.request else []
        names = (
            {name for one in (way, *sent) for name in names_needed(one.node)}
            & context.values.keys()
            & self.taught.keys()
        )
        return any(_unlike(context.values[name], self.taught[name]) for name in names)

    def question(self, way: Way) -> Stop | None:
        """None once a person has answered anything about the step."""
        example = self._examples[way]
        doubt = ALWAYS if self.monitor.ask == "always" else self.monitor.doubt(example)
        return Stop("left-to-person", doubt) if doubt and not example.response else None

    async def stopped(self, context: Context, way: Way, scene: Scene | None, stop: Stop) -> None:
        if stop.kind == "site-refused" and not way.acted and self._examples:
            # The site's answer to a form shows only when the next step looks.
            self.monitor.examples[-1].outcome = "failed"
        elif stop.kind not in ("site-down", "left-to-person"):
            await self.assess(context, way, scene, objection=True)
            self._examples[way].outcome = "failed"

    def answered(self, way: Way, answer: Answer, seconds: float) -> None:
        if answer.given and (example := self._examples.get(way)) and example.response in ("", "approved"):
            responses: dict[str, Response] = {"accept": "approved", "take-over": "took-over", "stop": "stopped"}
            example.response, example.seconds = responses.get(answer.choice, "corrected"), round(seconds, 1)
            example.by_hand = int(example.response in ("took-over", "corrected"))

    def start_again(self) -> None:
        """What stopped the run has been put right with no person."""
        self._examples.clear()
        self.monitor.examples.clear()

    def ended(self, way: Way) -> None:
        if (example := self._examples.get(way)) and way.acted:
            example.outcome = example.outcome or "worked"


def _of_scene(way: Way, scene: Scene, target: LiveElement | None) -> Signs:
    found, level = way.found, way.evidence.get("change")
    return reading.of_page(scene.snapshot, target) | {
        "changed": level == "insignificant",
        "relocated": level == "significant",
        "doubt": 1 - found.confidence if found else 1,
        "other-heading": steady(scene.snapshot.heading) != steady(scene.query_for(way.variant).tree.heading),
        "new-route": any(not made.known for made in scene.moves),
        "on-their-word": way.led,
        "provisional": any(one.provisional for one in way.followed),
    }
