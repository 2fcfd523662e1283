"""Feeds pairs of elements from old and new releases of real home pages to Trodden's matcher.

usage: python bench/relocate.py FOLDER [--fit] [--misses]

FOLDER has a JSON file for each site: `candidates` (every element of the newer page) and `pairs` (`old`, and the
index of its `answer`). The last line is how many answers the matcher ranks first.
"""

import argparse
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match import embedding
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.relocate import CALIBRATION, confidence, evidence, rank

ROLES = {"a": "link", "button": "button", "input": "textbox", "select": "combobox", "textarea": "textbox", "img": "img"}
SURE = 0.5


def element(found: dict[str, Any]) -> Element:
    tag, box = found["tag"].lower(), found["location"]
    attributes = {key: found.get(key) or "" for key in ("id", "name", "href")} | {"class": " ".join(found["classList"])}
    return Element(
        role="button"
        if tag == "input" and found.get("isButton")
        else ROLES.get(tag, "heading" if tag[0] == "h" and tag[1:].isdigit() else "text"),
        tag=tag,
        name=" ".join(found["visibleText"]) or found.get("alt") or "",
        attributes={key: value for key, value in attributes.items() if value},
        nearby=tuple(found["neighborText"]),
        path=found["xpath"],
        box=(round(box["x"]), round(box["y"]), round(box["width"]), round(box["height"])),
    )


@dataclass(frozen=True)
class Trial:
    site: str
    features: tuple[float, ...]
    right: bool
    answer_removed: bool


def trials(file: Path, show_misses: bool) -> list[Trial]:
    data = json.loads(file.read_text(encoding="utf-8"))
    candidates, made = [element(one) for one in data["candidates"]], []
    for pair in data["pairs"]:
        taught, answer = element(pair["old"]), candidates[pair["answer"]]
        # As in a run: only what a person could see, and do the same kind of thing to.
        query = Query(taught)
        pool = [one for one in candidates if query.fits(one) and one.box[1] + one.box[3] > 0]
        ranked = rank(taught, pool, embedding.load())
        right = bool(ranked) and ranked[0].element is answer
        made.append(Trial(file.stem, evidence(ranked[0], ranked) if ranked else (0, 0, 0), right, False))
        if show_misses and ranked and not right:
            place = next((n + 1 for n, one in enumerate(ranked) if one.element is answer), None)
            told = (
                f"{one.tag} {one.name[:40]!r} {one.attributes.get('href', '')[-35:]} {one.box}"
                for one in (taught, ranked[0].element, answer)
            )
            print("{}: wanted {}\n    took {}\n    not  {}".format(file.stem, *told), f"(ranked {place})")
        # Its wrappers and its insides go too: pressing one of those would press the answer.
        others = [
            one
            for one in pool
            if not (
                f"{one.path}/".startswith(f"{answer.path}/")
                or (answer.path.startswith(f"{one.path}/") and one.name == answer.name)
            )
        ]
        ranked = rank(taught, others, embedding.load())
        made.append(Trial(file.stem, evidence(ranked[0], ranked) if ranked else (0, 0, 0), False, True))
    return made


def fit(made: Sequence[Trial]) -> tuple[float, ...]:
    """Logistic regression by Newton's method, lightly regularized."""
    x, y = numpy.array([(1, *one.features) for one in made]), numpy.array([one.right for one in made], dtype=float)
    weights = numpy.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + numpy.exp(-x @ weights))
        curvature = (x.T * (p * (1 - p))) @ x + 0.05 * numpy.eye(len(weights))
        weights -= numpy.linalg.solve(curvature, x.T @ (p - y) + 0.05 * weights)
    return tuple(round(float(weight), 2) for weight in weights)


def report(title: str, scored: list[tuple[Trial, float]]) -> None:
    removed = [p for trial, p in scored if trial.answer_removed]
    right = [p for trial, p in scored if trial.right]
    bins = [[(trial.right, p) for trial, p in scored if min(math.floor(p * 10), 9) == n] for n in range(10)]
    error = sum(abs(sum(is_right - p for is_right, p in one)) for one in bins) / len(scored)
    print(f"{title}: calibration error {error:.3f}; at a confidence of {SURE:.0%},")
    print(f"  accepts {sum(p >= SURE for p in right)} of {len(right)} right answers")
    print(f"  refuses {sum(p < SURE for p in removed)} of {len(removed)} when the answer is removed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true", help="fit the confidence, and test it leaving one site out")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    made = [trial for file in sorted(args.folder.glob("*.json")) for trial in trials(file, args.misses)]
    if not made:
        parser.error(f"{args.folder} has no JSON files with pairs")
    report("as shipped", [(trial, confidence(trial.features, CALIBRATION)) for trial in made])
    if args.fit:
        without = {site: fit([one for one in made if one.site != site]) for site in {one.site for one in made}}
        report("leaving one site out", [(trial, confidence(trial.features, without[trial.site])) for trial in made])
        print(f"CALIBRATION = {fit(made)}")
    asked = [trial for trial in made if not trial.answer_removed]
    print(f"{sum(trial.right for trial in asked)} of {len(asked)}")


if __name__ == "__main__":
    main()
