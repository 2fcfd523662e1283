"""Trains the encoder or the language model, and compares it with the default. Needs the `train` extra."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from trodden_runner.predictor import training
from trodden_runner.predictor.choice import Kind
from trodden_runner.predictor.model import Predictor
from trodden_runner.predictor.scores import Case
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.library.experience import Example


def split(examples: Sequence[Example]) -> tuple[training.HeldOut, list[Example], list[Example]]:
    """Splits the examples into a training set and a test set. There is one split, since training takes minutes."""
    training.check(examples)
    by, folds = training.folds_of(examples)
    seen, unseen = ([one for one, fold in zip(examples, folds, strict=True) if fold % 2 == odd] for odd in (0, 1))
    if any(len({one.needed for one in side}) < 2 for side in (seen, unseen)):
        raise training.TooLittle(f"Too few {by}s have both kinds of step to hold some out. Teach and run more tasks.")
    return by, seen, unseen


def train(
    kind: Kind, examples: Sequence[Example], folder: Path, base: str = "", track: training.Track = training.untracked
) -> training.Evaluation:
    """Trains and evaluates a model. The one in `folder` is replaced only when the new one is complete."""
    by, seen, unseen = split(examples)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, kind)).mkdir()
        try:
            risks = import_module(f"trodden_runner.predictor.{kind}.training").train(seen, unseen, draft, base, track)
        except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
            cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
            raise BadInput(f"The pretrained model cannot be used ({cause}). Name another with --base.") from None
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    cases = {
        "trained": [Case(one.episode, risk, one.needed) for one, risk in zip(unseen, risks, strict=True)],
        "default": training.judged(Predictor(training.fit(seen)), unseen),
    }
    return training.Evaluation(by, cases | training.baselines(unseen))
