"""Teaches tasks on generated sites, replaces every label, removes ids and classes, and runs them with no model.

usage: python -m bench.relabel [--first SEED] [--cases N] [--traps N] [--verbose]
"""

import argparse
import asyncio
import statistics
import sys
from collections import Counter

from bench.relabel.cases import case_of
from bench.relabel.trials import VERDICTS, Trial, try_case
from bench.serving import ignore_users_services, stay_on_loopback
from trodden_runner.browser.chromium import Chromium

LEAST_FINISHED = 0.9


def tally(trials: list[Trial]) -> str:
    counts = Counter(one.verdict for one in trials)
    return f"of {len(trials)}: " + ", ".join(f"{counts[word]} {word}" for word in VERDICTS)


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=1, help="the first case's seed")
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--traps", type=int, default=15, help="further cases, on which nothing may be sent")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    stay_on_loopback()
    ignore_users_services()
    trials = []
    async with Chromium() as chromium:
        for place in range(args.cases + args.traps):
            case = case_of(args.first + place, trapped=place >= args.cases)
            trials.append(trial := await try_case(chromium, case, args.verbose))
            said = trial.said if args.verbose or trial.verdict != "right" else ""
            print(f"{trial.verdict:9}{case!s:52}{trial.extra_seconds:5.1f} s  {said}", flush=True)
    cases, traps = trials[: args.cases], trials[args.cases :]
    if rehearsed := [one for one in cases if one.rehearsals]:
        each = [one.extra_seconds / one.rehearsals for one in rehearsed for _ in range(one.rehearsals)]
        print(f"{len(each)} rehearsals added {statistics.median(each):.1f} s each in the median")
        print(
            f"their {len(rehearsed)} runs took {statistics.median(one.extra_seconds for one in rehearsed):.1f} s more"
        )
    print(f"traps {tally(traps)}\ncases {tally(cases)}")
    finished = sum(one.verdict in ("right", "relapsed") for one in cases)
    return int(finished < LEAST_FINISHED * len(cases) or any(one.verdict in ("WRONG", "broken") for one in trials))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
