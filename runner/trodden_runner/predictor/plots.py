"""Draws ROC and calibration curves, as one SVG."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from trodden_runner.predictor.scores import Case, calibration, roc

COLOURS = ("#0072b2", "#d55e00", "#009e73")  # Okabe and Ito's, which colour-blind readers can tell apart
SIDE = 300


def _points(points: Sequence[tuple[float, float]]) -> list[tuple[int, int]]:
    return list(dict.fromkeys((round(x * SIDE), round((1 - y) * SIDE)) for x, y in points))


def draw(cases: Mapping[str, Sequence[Case]]) -> str:
    """Returns the SVG. A predictor that gives every step the same risk gets no curve."""
    varied = {name: own for name, own in cases.items() if len({one.risk for one in own}) > 1}
    curves = [
        (name, colour, _points(roc(own)), _points([(one.risk, one.needed) for one in calibration(own)]))
        for (name, own), colour in zip(varied.items(), COLOURS, strict=False)
    ]
    source = Path(__file__).with_name("plots.svg.jinja").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(source).render(curves=curves, side=SIDE)
