"""Scores the three models, and the encoder without each of its inputs, on sites that they have not seen."""

import base64
import json
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from trodden_runner.predictor import larger, plots, training
from trodden_runner.predictor.choice import Kind
from trodden_runner.predictor.model import Predictor
from trodden_runner.predictor.scores import Case, score
from trodden_taskgraph.store.library.experience import Example

PARTS: dict[str, Callable[[Example], bool]] = {
    "All steps": lambda _: True,
    "Proposals": lambda one: "proposed" in one.signs,
    "Steps of runs": lambda one: "proposed" not in one.signs,
    "Those that the rules let pass": lambda one: not one.signs.keys() & {"proposed", "objection"},
}
COLUMNS = ("recall", "asked", "precision", "accuracy", "f1", "auc", "calibration_error", "timing")
IMAGE_ENCODER = "facebook/dinov2-small"
SEEDS = 3


def examples_in(folder: Path) -> list[Example]:
    rows = [json.loads(line) for file in sorted(folder.glob("*.jsonl")) for line in file.read_bytes().splitlines()]
    for row in rows:
        del row["needed"]
    return [Example(**row | {"picture": base64.b64decode(row["picture"])}) for row in rows]


def _print(examples: Sequence[Example], ways: Mapping[str, Sequence[Case]]) -> None:
    print(f"\nJudged on {', '.join(sorted({one.site for one in examples}))}.")
    for part, belongs in PARTS.items():
        chosen = list(filter(belongs, examples))
        print(f"\n{part}: {len(chosen):,}, of which {sum(one.needed for one in chosen)} needed a person")
        print(f"{'':18}", *(f"{column[:9]:>9}" for column in COLUMNS), " caught, missed, false alarms, quiet")
        for name, cases in ways.items():
            found = score([case for case, one in zip(cases, examples, strict=True) if belongs(one)])
            matrix = found.caught, found.missed, found.false_alarms, found.rightly_quiet
            print(f"{name:18}", *(f"{getattr(found, column):9.3f}" for column in COLUMNS), "", *matrix, flush=True)


def of_default(examples: Sequence[Example]) -> None:
    _print(examples, training.evaluate(examples).cases)
    began = time.perf_counter()
    training.judged(Predictor(), examples)
    print(f"\nScoring a step takes {(time.perf_counter() - began) / len(examples) * 1000:.3f} ms.")


def of_all(examples: Sequence[Example], plot: Path | None) -> None:
    """One split serves all three, and the encoder runs as users have it, through ONNX."""
    ways: dict[str, list[Case]] = {}
    bases: dict[Kind, str] = {"encoder": IMAGE_ENCODER, "language": ""}
    for kind, base in bases.items():
        with tempfile.TemporaryDirectory() as folder:
            began, cases = time.monotonic(), larger.train(kind, examples, Path(folder, kind), base).cases
        print(f"Training and judging the {kind} model took {time.monotonic() - began:.0f} s.", flush=True)
        ways |= {"default": cases["default"], kind: cases["trained"]}
    unseen = larger.split(examples)[2]
    _print(unseen, ways | training.baselines(unseen))
    if plot:
        plot.write_text(plots.draw(ways), encoding="utf-8")


def of_ablation(examples: Sequence[Example]) -> None:
    import torch

    from trodden_runner.predictor.encoder import training as encoder
    from trodden_runner.predictor.encoder.network import PARTS as INPUTS

    _, seen, unseen = larger.split(examples)
    with tempfile.TemporaryDirectory() as folder:
        eye = encoder.export_image_encoder(IMAGE_ENCODER, Path(folder))
        trained_on, judged_on = (encoder.inputs_of(side, eye) for side in (seen, unseen))
    arms = {"all inputs": INPUTS, **{f"no {part}": INPUTS - {part} for part in sorted(INPUTS)}}
    print(f"\nThe encoder; means of {SEEDS} seeds\n{'':18}", *(f"{column[:9]:>9}" for column in COLUMNS))
    for name, parts in (arms | {"signs alone": INPUTS & {"signs"}}).items():
        scores = []
        for seed in range(SEEDS):
            network = encoder.fit(trained_on, [one.needed for one in seen], parts=parts, seed=seed)
            with torch.no_grad():
                risks = zip(unseen, network(*judged_on.values()).tolist(), strict=True)
            scores.append(score([Case(one.episode, risk, one.needed) for one, risk in risks]))
        print(f"{name:18}", *(f"{fmean(getattr(one, key) for one in scores):9.3f}" for key in COLUMNS), flush=True)
