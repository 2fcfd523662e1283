"""Lays out a site's task graph: a box for each page with the steps that are taken on it, and arrows between them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from trodden_platform.web.views import GraphTask
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.taskfile import is_workflow
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.page.outcome import path_shape

MOST_TASKS = 60
MOST_PAGES = 80
MOST_STEPS = 10  # in a box; those in the worst condition are kept
WIDTH, HEAD, LINE, GAP_X, GAP_Y, LANE, MARGIN = 320, 48, 24, 28, 44, 12, 8
WORST_FIRST = ("broken", "needs-person", "down", "drifting", "healthy", "stale", "unseen")


def _worse(one: str, other: str) -> str:
    return min(one, other, key=WORST_FIRST.index)


@dataclass
class StepLine:
    text: str
    href: str
    condition: str
    commit: bool
    tasks: set[str] = field(default_factory=set)
    workflows: list[int] = field(default_factory=list)  # the numbers of the workflows that include the step


@dataclass(eq=False)
class Box:
    title: str
    url: str
    steps: dict[str, StepLine] = field(default_factory=dict)
    layer: int = 0
    x: float = 0
    y: float = 0

    @property
    def shown(self) -> list[StepLine]:
        kept = sorted(self.steps, key=lambda key: WORST_FIRST.index(self.steps[key].condition))[:MOST_STEPS]
        return [line for key, line in self.steps.items() if key in kept]

    @property
    def height(self) -> int:
        return HEAD + LINE * min(len(self.steps), MOST_STEPS + 1) + MARGIN

    @property
    def condition(self) -> str:
        return min((line.condition for line in self.steps.values()), key=WORST_FIRST.index)


@dataclass(frozen=True)
class Arrow:
    path: str
    condition: str


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    arrows: list[Arrow]
    workflows: list[GraphTask]
    width: float
    height: float
    is_cut: bool


Edges = dict[tuple[Box, Box], str]


def _place_of(node: StepNode) -> tuple[str, str]:
    return node.taught.page.slot, path_shape(node.taught.page.url)


def _gather(tasks: Sequence[GraphTask], workflows: Sequence[GraphTask]) -> tuple[list[Box], Edges]:
    boxes: dict[tuple[str, str], Box] = {}
    edges: Edges = {}
    for task in tasks:
        trail = []
        # A workflow's first step only navigates to its page.
        own = task.version.body[1:] if task in workflows else task.version.body
        for number, node in enumerate(own, len(task.version.body) - len(own) + 1):
            if _place_of(node) not in boxes and len(boxes) >= MOST_PAGES:
                continue
            box = boxes.setdefault(_place_of(node), Box("", node.taught.page.url.partition("?")[0]))
            box.title, condition = box.title or node.taught.tree.heading, task.conditions[number - 1]
            text = describe_step(node.step)
            new = StepLine(text, f"{task.href}#step-{number}", condition, node.step.effect == "commit")
            line = box.steps.setdefault(text, new)
            if task in workflows:
                line.workflows.append(workflows.index(task) + 1)
            else:
                line.tasks.add(task.name)
            if _worse(line.condition, condition) != line.condition:
                line.condition, line.href = condition, new.href
            trail.append((box, condition))
        for (box, condition), (following, _) in pairwise(trail):
            if box is not following:
                edges[box, following] = _worse(edges.get((box, following), "unseen"), condition)
    return list(boxes.values()), edges


def _layer(boxes: Sequence[Box], edges: Edges) -> None:
    """Puts each page in a layer below all the pages that lead to it, ignoring the edges that close a cycle."""
    finished: list[Box] = []
    seen: set[Box] = set()

    def visit(box: Box) -> None:
        if box not in seen:
            seen.add(box)
            for start, end in edges:
                if start is box:
                    visit(end)
            finished.append(box)

    for box in boxes:
        visit(box)
    for place, box in enumerate(order := finished[::-1]):
        box.layer = max((before.layer + 1 for before in order[:place] if (before, box) in edges), default=0)


def _arrow(start: Box, end: Box, lane: float) -> str:
    """Returns an arrow's SVG path: straight down to the next layer, or else around the side in its own `lane`."""
    x, y, far_x, far_y = start.x + WIDTH / 2, start.y + start.height, end.x + WIDTH / 2, end.y - 2
    if not lane:
        return f"M{x},{y} V{far_y - GAP_Y + 2} C{x},{far_y - 20} {far_x},{far_y - 34} {far_x},{far_y - 8} V{far_y}"
    return f"M{x + 40},{y} v{GAP_Y / 3:.0f} H{lane} V{far_y - GAP_Y / 2.4:.0f} H{far_x + 40} V{far_y}"


def draw(tasks: Sequence[GraphTask]) -> Drawing:
    workflows = [task for task in tasks[:MOST_TASKS] if is_workflow(task.name)]
    boxes, edges = _gather(sorted(tasks[:MOST_TASKS], key=lambda task: is_workflow(task.name)), workflows)
    _layer(boxes, edges)
    layers: dict[int, list[Box]] = defaultdict(list)
    for box in sorted(boxes, key=lambda box: box.layer):
        layers[box.layer].append(box)
    width, y = max(map(len, layers.values()), default=1) * (WIDTH + GAP_X) - GAP_X + 2 * MARGIN, GAP_Y / 2
    for layer in layers.values():
        layer.sort(key=lambda box: min((start.x for start, end in edges if end is box and start.y), default=0))
        left = (width - len(layer) * (WIDTH + GAP_X) + GAP_X) / 2
        for place, box in enumerate(layer):
            box.x, box.y = left + place * (WIDTH + GAP_X), y
        y += max(box.height for box in layer) + GAP_Y
    far = [pair for pair in edges if pair[1].layer != pair[0].layer + 1]
    lanes = {pair: width + LANE * place for place, pair in enumerate(far, 1)}
    arrows = [Arrow(_arrow(*pair, lanes.get(pair, 0)), condition) for pair, condition in edges.items()]
    is_cut = len(tasks) > MOST_TASKS or len(boxes) >= MOST_PAGES
    return Drawing(boxes, arrows, workflows, width + LANE * (len(far) + bool(far)), y - GAP_Y / 2, is_cut)
