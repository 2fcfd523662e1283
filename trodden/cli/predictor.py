"""`trodden predictor`."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from trodden import _wiring
from trodden.cli.console.output import print_json, say, show, table
from trodden.cli.sharing.remote import json_option, require_yes, with_hub, yes_option
from trodden_taskgraph import extras
from trodden_taskgraph.errors import TroddenError

if TYPE_CHECKING:
    from trodden_runner.hub.client import Hub
    from trodden_runner.predictor.choice import Kind
    from trodden_runner.predictor.training import Evaluation

T = TypeVar("T")
MOST_FOR_LARGER = 10_000  # the newest examples; their screenshots must all fit in memory
SHARES = ("accuracy", "precision", "recall", "asked")
FIGURES = {"f1": "F1", "auc": "AUC", "calibration_error": "CALIB.", "timing": "TIMING", "log_loss": "LOSS"}


def _track(items: Sequence[T], doing: str) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)


@click.group()
def predictor() -> None:
    """Manage the model that predicts when a step needs your attention.

    Runs and teachings use it when you give --ask predicted. It learns from examples, which are the steps that you have
    taught and run.
    """


@predictor.command()
@json_option
def stats(as_json: bool) -> None:
    """Show how many examples you have, which model is in use, and your working style."""
    from trodden_runner.predictor.status import status_of

    with _wiring.open_home() as home:
        standing = status_of(home)
    if as_json:
        print_json(standing.data())
    else:
        show("\n".join(f"{title}: {text}" for title, text in standing.lines().items()))


@predictor.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["full", "chat"]),
    default="full",
    help="Use chat to get conversations for fine-tuning a language model.",
)
@click.option("--pictures", is_flag=True, help="Include the stored screenshots, as Base64-encoded PNG images.")
def export(form: str, pictures: bool) -> None:
    """Print your examples as JSON Lines. They contain text from your pages, and are not anonymized."""
    from trodden_runner.predictor import exporting

    with _wiring.open_home() as home:
        examples = home.experience.newest(words=True, pictures=pictures)
    for example in _track(examples, "Exporting"):
        print_json(exporting.as_chat(example) if form == "chat" else exporting.in_full(example))
    say(f"Exported {len(examples):,}.")


def _report(evaluation: Evaluation) -> None:
    scores = evaluation.scores
    rows = [
        (name, *(f"{getattr(one, key):.1%}" for key in SHARES), *(f"{getattr(one, key):.3f}" for key in FIGURES))
        for name, one in scores.items()
    ]
    table(("", *map(str.upper, SHARES), *FIGURES.values()), rows)
    own = scores["trained"]
    show(f"\nTrained, on {evaluation.held_out_by}s that it had not seen:")
    matrix = [("needed you", own.caught, own.missed), ("did not", own.false_alarms, own.rightly_quiet)]
    table(("", "ASKED", "NOT ASKED"), matrix)


@predictor.command()
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the ROC and calibration curves in this SVG file.",
)
@json_option
def evaluate(plot: Path | None, as_json: bool) -> None:
    """Measure how well a model trained on your examples would do, compared with simpler methods.

    The model in use is not changed.
    """
    from trodden_runner.overwriting import has_content
    from trodden_runner.predictor import plots, training

    if plot and plot.suffix.lower() != ".svg":
        raise click.UsageError("--plot draws an SVG. Give a name that ends in .svg.")
    if plot and has_content(plot):
        raise click.UsageError(f"{plot} exists. Give --plot another name, or move that file away.")
    with _wiring.open_home() as home:
        evaluation = training.evaluate(home.experience.newest(), _track)
    if plot:
        plot.write_text(plots.draw(evaluation.cases), encoding="utf-8")
    if as_json:
        scores = {name: asdict(one) for name, one in evaluation.scores.items()}
        print_json({"held_out_by": evaluation.held_out_by, "scores": scores})
    else:
        _report(evaluation)


def _train_larger(kind: Kind, base: str) -> None:
    extras.require(f"--model {kind}", "train")
    from trodden_runner.predictor import choice, larger

    with _wiring.open_home() as home:
        examples = home.experience.newest(MOST_FOR_LARGER, words=True, pictures=kind == "encoder")
        folder = choice.folder_in(home, kind)
    if kind == "encoder" and examples and not any(one.picture for one in examples):
        say("No example has a screenshot, so it learns without. TRODDEN_EXPERIENCE=pictures keeps them.", "yellow")
    evaluation = larger.train(kind, examples, folder, base, _track)
    _report(evaluation)
    served = ", with TRODDEN_PREDICTOR_URL set to a server that has loaded it" * (kind == "language")
    say(f"Saved in {folder}. TRODDEN_PREDICTOR={kind} uses it{served}.", "green")
    if evaluation.scores["trained"].log_loss >= evaluation.scores["default"].log_loss:
        say("On your examples, the default model does better.", "yellow")


@predictor.command()
@click.option(
    "--model",
    "kind",
    type=click.Choice(["default", "encoder", "language"]),
    default="default",
    help="The kind of model to train. The kinds encoder and language need the extra `train`.",
)
@click.option(
    "--base",
    default="",
    metavar="NAME",
    help="The Hugging Face model or the folder that an encoder or language model starts from.",
)
def train(kind: Kind, base: str) -> None:
    """Train a model on your examples.

    A model of the default kind is put into use only if it does better than the built-in one.
    """
    from trodden_runner.predictor import model, training

    if kind != "default":
        _train_larger(kind, base)
        return
    if base:
        raise click.UsageError("--base goes with --model encoder or --model language.")
    with _wiring.open_home() as home:
        examples = home.experience.newest()
        stays = f"{'Your present model' if model.load(home).stored else 'The cautious default'} stays in use."
        try:
            evaluation = training.evaluate(examples, _track)
        except training.TooLittle as error:
            raise TroddenError(f"{error} {stays}") from None
        _report(evaluation)
        if weights := training.train(examples, evaluation):
            model.save(home, weights)
            say(
                f"Trained on {len(examples):,} examples. Its loss is lower, so --ask predicted now uses this model.",
                "green",
            )
        else:
            say(f"Training did no better than the first day's model. {stays}", "yellow")


@predictor.command()
@click.argument("style", type=click.Choice(["hands-off", "hands-on", "collaborative", "takeover", "auto"]))
def style(style: Any) -> None:
    """Tell the predictor how closely you like to supervise a task.

    With auto, it works that out from how often and when you step in.
    """
    from trodden_runner.predictor import styles

    with _wiring.open_home() as home:
        styles.choose(home, None if style == "auto" else style)
    say("Your style is told from your habits." if style == "auto" else f"Your style is {style}.", "green")


@predictor.command()
@click.option("--examples", is_flag=True, help="Also delete your examples.")
def reset(examples: bool) -> None:
    """Go back to the built-in model, and delete the models that you trained."""
    from trodden_runner.predictor import choice, model

    with _wiring.open_home() as home:
        model.path_in(home).unlink(missing_ok=True)
        for kind in choice.KINDS:
            shutil.rmtree(choice.folder_in(home, kind), ignore_errors=True)
        deleted = f" Deleted {home.experience.forget():,} examples." if examples else ""
    say(f"The cautious default is in use.{deleted}", "green")


@predictor.command()
@click.option("--dry-run", is_flag=True, help="Print exactly what would be sent, and send nothing.")
@click.option("--withdraw", is_flag=True, help="Delete all the examples that you have shared from the hub.")
@yes_option
def share(dry_run: bool, withdraw: bool, yes: bool) -> None:
    """Share your newest examples with the hub, to train its model.

    Only numbers are sent. They include no text, site, task name, time or screenshot.
    """
    from trodden_anonymizer.gate.clear import clear_examples
    from trodden_runner.predictor.exporting import for_a_hub
    from trodden_taskgraph import limits

    if withdraw and dry_run:
        raise click.UsageError("--dry-run shows what would be shared, so it does not go with --withdraw.")
    if withdraw:
        with_hub(lambda hub: hub.withdraw_examples())
        say("The hub has deleted your examples.", "green")
        return
    with _wiring.open_home() as home:
        examples = list(for_a_hub(home.experience.newest()))[-limits.EXAMPLES_PER_ACCOUNT :]
    batches = clear_examples(examples)

    async def send(hub: Hub) -> None:
        await require_yes(f"Send {len(examples):,} examples to {hub.address.url}?", yes)
        for batch in _track(batches, "Sending"):
            await hub.share_examples(batch)

    if not batches:
        say("You have no examples yet. Each step that you teach, run or check adds one.")
    elif dry_run:
        for batch in batches:
            print_json(batch.value.data())
    else:
        with_hub(send)
        say(f"Shared {len(examples):,} examples.", "green")


@predictor.command()
def pull() -> None:
    """Download the hub's model, and use it in place of yours.

    No model can override a safety check or approve a new commit.
    """
    from trodden_runner.predictor import model

    weights = with_hub(lambda hub: hub.predictor())
    with _wiring.open_home() as home:
        model.save(home, weights.replace(source="hub"))
    say("--ask predicted now uses the hub's model.", "green")
