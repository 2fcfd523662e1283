"""Feeds pairs of elements from old and new releases of real home pages to Trodden's matcher.

usage: python bench/relocate.py FOLDER [--fit] [--misses]

FOLDER has a JSON file for each site: `candidates` (every element of the newer page) and `pairs` (`old`, and the
index of its `answer`). The last line is how many answers the matcher ranks first, with the weights as shipped.
"""

import argparse
import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # a script does not otherwise find the package `bench`

from bench.relocation import fit
from bench.relocation.pairs import PERTURBATIONS, Pair, read
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match import embedding, ranking, similarity
from trodden_taskgraph.match.relocate import CALIBRATION, Ranked, confidence, evidence, rank

SURE = 0.5
FEWEST_SITES = 3  # one to test on, one to choose the model on, and one to fit on


@dataclass(frozen=True)
class Trial:
    site: str
    features: tuple[float, ...]
    right: bool
    answer_removed: bool


def show_miss(pair: Pair, ranked: Sequence[Ranked[Element]]) -> None:
    place = next((n + 1 for n, one in enumerate(ranked) if one.element is pair.answer), None)
    told = (
        f"{one.tag} {one.name[:40]!r} {one.attributes.get('href', '')[-35:]} {one.box}"
        for one in (pair.taught, ranked[0].element, pair.answer)
    )
    print("{}: wanted {}\n    took {}\n    not  {}".format(pair.site, *told), f"(ranked {place})")


def trials(pair: Pair, weights: Mapping[str, float], show_misses: bool = False) -> list[Trial]:
    """Ranks the page as it is, and again without the answer."""
    made, candidates = [], pair.candidates
    for removed, pool in ((False, candidates), (True, [one for one in candidates if not pair.presses_answer(one)])):
        ranked = rank(pair.taught, pool, embedding.load(), weights)
        right = bool(ranked) and ranked[0].element is pair.answer
        made.append(Trial(pair.site, evidence(ranked[0], ranked) if ranked else (0, 0, 0), right, removed))
        if show_misses and ranked and not (right or removed):
            show_miss(pair, ranked)
    return made


def calibrate(made: Sequence[Trial]) -> tuple[float, ...]:
    return fit.calibrate([one.features for one in made], [one.right for one in made])


def report(title: str, scored: list[tuple[Trial, float]]) -> None:
    removed = [p for trial, p in scored if trial.answer_removed]
    right = [p for trial, p in scored if trial.right]
    bins = [[(trial.right, p) for trial, p in scored if min(math.floor(p * 10), 9) == n] for n in range(10)]
    error = sum(abs(sum(is_right - p for is_right, p in one)) for one in bins) / len(scored)
    print(f"{title}: calibration error {error:.3f}; at a confidence of {SURE:.0%},")
    print(f"  accepts {sum(p >= SURE for p in right)} of {len(right)} right answers")
    print(f"  refuses {sum(p < SURE for p in removed)} of {len(removed)} when the answer is removed")


def refit(pairs: Sequence[Pair]) -> None:
    cases = [fit.case(pair, name, embedding.load()) for pair in pairs for name in PERTURBATIONS]
    weights, held_out = fit.cross_validate(cases, fit.models())
    print(f"{f'ranked first, of {len(pairs)}':38}shortlisted  reasoned  fitted, site left out")
    for name in PERTURBATIONS:
        these = [one for one in cases if one.perturbation == name]
        print(
            f"  {name:36}{sum(one.rivals is not None for one in these):11}"
            f"{sum(one.right(similarity.WEIGHTS) for one in these):10}"
            f"{sum(one.right(held_out[one.site]) for one in these):8}"
        )
    print(f"folds that use each feature, of {len(held_out)}:")
    print("  " + ", ".join(f"{key} {sum(one[key] > 0 for one in held_out.values())}" for key in weights))
    # The confidence is for sites that the ranking has not seen, so it is fitted on scores from such sites.
    made = [trial for pair in pairs for trial in trials(pair, held_out[pair.site])]
    without = {site: calibrate([one for one in made if one.site != site]) for site in held_out}
    report("leaving one site out", [(trial, confidence(trial.features, without[trial.site])) for trial in made])
    print(f"FITTED = {weights}\nCALIBRATION = {calibrate(made)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--fit", action="store_true", help="fit ranking and confidence, and test them on sites left out"
    )
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    pairs = [pair for file in sorted(args.folder.glob("*.json")) for pair in read(file)]
    if not pairs:
        parser.error(f"{args.folder} has no JSON files with pairs")
    if args.fit:
        if len({pair.site for pair in pairs}) < FEWEST_SITES:
            parser.error(f"--fit leaves whole sites out, so {args.folder} needs at least {FEWEST_SITES} of them")
        refit(pairs)
    made = [trial for pair in pairs for trial in trials(pair, ranking.WEIGHTS, args.misses)]
    report("as shipped", [(trial, confidence(trial.features, CALIBRATION)) for trial in made])
    print(f"{sum(trial.right for trial in made)} of {len(pairs)}")


if __name__ == "__main__":
    main()
