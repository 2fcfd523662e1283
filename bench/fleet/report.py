"""Tables and plots of the trials that are done."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.fleet.arms import ARMS
from bench.fleet.figures import Figures, Rate, is_error, is_troubled
from bench.fleet.plan import App
from bench.fleet.trial import Row, Trial, rows_in, trials_of

NAMES = {
    "frozen": "Frozen script",
    "mended": "Script, mended overnight",
    "alone": "Trodden alone",
    "crowd": "With the crowd",
    "watchers": "Crowd and watchers",
}
COLOURS = dict(zip(ARMS, ("#b3261e", "#c77700", "#6750a4", "#1b6ac9", "#1e7d4f"), strict=True))
DASHES = {"crowd": "--", "watchers": ":"}  # lines may lie on one another
HEADER = (
    "Arm", "Runners", "Runs", "Errors", "With answered runs", "Wrong", "Answers per 100", "Model calls per 100",
    "Breaks", "Answers per break", "Runs until mended",
)  # fmt: skip

Results = Mapping[Trial, Figures]


def results_of(app: App, folder: Path) -> dict[Trial, Figures]:
    trials = sorted(trials_of(app), key=lambda one: (ARMS.index(one.arm), one.runners))
    return {one: Figures(rows_in(one.file(folder))) for one in trials if one.file(folder).exists()}


def table(results: Results) -> str:
    def cells(trial: Trial, one: Figures) -> Sequence[object]:
        rates = (f"{one.per_hundred(count):.1f}" for count in (one.answers, one.model_calls))
        breaks = (len(one.breaks), f"{one.answers_per_break:.1f}", f"{one.runs_until_mended:.1f}")
        return (
            NAMES[trial.arm],
            trial.runners,
            f"{len(one.runs):,}",
            one.errors,
            one.troubled,
            one.wrong,
            *rates,
            *breaks,
        )

    lines = [HEADER, ["---"] * len(HEADER), *(cells(*entry) for entry in results.items())]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _so_far(axes: Axes, app: App, results: Results, counts: Callable[[Row], bool], title: str) -> None:
    """Each arm with its most runners. They differ in size, so their runs are counted for each runner."""
    for trial, figures in {trial.arm: (trial, figures) for trial, figures in results.items()}.values():
        totals = list(accumulate(map(counts, figures.runs)))
        runs = range(1, len(totals) + 1)
        shares = [100 * total / run for total, run in zip(totals, runs, strict=True)]
        label = f"{NAMES[trial.arm]} ({len(totals):,} runs)"
        axes.plot(
            [run / trial.runners for run in runs],
            shares,
            DASHES.get(trial.arm, "-"),
            color=COLOURS[trial.arm],
            label=label,
        )
    for number, release in enumerate(app.releases):
        axes.axvline(number * app.days, color="#ddd", linewidth=0.7, zorder=0)
        axes.annotate(release, ((number + 0.5) * app.days, 140), fontsize=7, color="#555", ha="center")
    axes.set(title=title, xlabel="Runs by each runner")


def _by_runners(axes: Axes, results: Results) -> None:
    crowd = {trial.runners: figures for trial, figures in results.items() if trial.arm == "crowd"}
    for label, marker, rate_of in (("Errors", "o", "errors"), ("With answered runs", "s", "troubled")):
        rates: list[Rate] = [getattr(figures, rate_of) for figures in crowd.values()]
        below = [100 * (one.share - one.interval[0]) for one in rates]
        above = [100 * (one.interval[1] - one.share) for one in rates]
        places = [n + 0.08 * (marker == "s") for n in range(len(rates))]
        axes.errorbar(places, [100 * one.share for one in rates], (below, above), marker=marker, capsize=3, label=label)
    axes.set(title="With the crowd", xlabel="Runners", xlim=(-0.4, len(crowd) - 0.6))
    axes.set(xticks=range(len(crowd)), xticklabels=list(crowd))
    axes.legend(fontsize=8, frameon=False)


def plot(app: App, results: Results, file: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": app.name, "font.size": 9})
    figure = Figure((11, 4), layout="constrained")
    errors, troubled, runners = figure.subplots(1, 3, sharey=True, width_ratios=(3, 3, 2))
    _so_far(errors, app, results, is_error, "Errors so far")
    _so_far(troubled, app, results, is_troubled, "The same, with each answered run as an error")
    _by_runners(runners, results)
    errors.set_yscale("symlog", linthresh=0.1, linscale=0.4)
    errors.set(ylim=(-0.02, 250), yticks=(0, 0.1, 1, 10, 100), yticklabels=("0", "0.1%", "1%", "10%", "100%"))
    figure.legend(*errors.get_legend_handles_labels(), loc="outside lower center", ncols=5, fontsize=8, frameon=False)
    figure.savefig(file, metadata={"Date": None, "Creator": None})
