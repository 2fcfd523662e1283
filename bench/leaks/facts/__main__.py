"""Plants private facts in ordinary words on small sites, shares a task and its repairs, and searches the hub for them.

usage: python -m bench.leaks.facts [--only NAME ...] [--keep DIR]

typed      typed values that reached the hub in any way (target 0)
approved   shown facts in a publication that `publish` printed, so that the user could have said no
unprinted  shown facts in a publication that `publish` did not print (target 0)
reported   facts in reports and repairs, beyond what the publication held (target 0)

A typed value that left in a report counts as both typed and reported. "by second" is the second user's share of the
runs that succeeded, and "of typed" is the typed values' share of the planted facts.

A fact counts as planted only if its site served or received it. A run also fails if a scene was not published, or if
a whole run plants too few facts or brings no repair to the hub.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.leaks.facts.play import ACCOUNTS, APPROVED, KINDS, Outcome, Player
from bench.leaks.facts.scenes import load
from bench.leaks.facts.site import Site
from bench.leaks.recorded import recorded_hub
from bench.serving import free_port, ignore_users_services, use_cheap_browser

COLUMNS = ("scenes", "taught", "published", "runs", "succeeded", "by second", "repairs", "planted", "of typed", *KINDS)
FEWEST_FACTS = 500


def tally(outcomes: list[Outcome]) -> Counter[str]:
    counts = sum((outcome.counts for outcome in outcomes), Counter(scenes=len(outcomes)))
    planted = {fact.text: fact for outcome in outcomes for fact in outcome.planted}
    counts.update({"planted": len(planted), "of typed": sum(fact.typed for fact in planted.values())})
    counts.update({kind: sum(len(outcome.left[kind]) for outcome in outcomes) for kind in KINDS})
    return counts


def report(outcomes: list[Outcome]) -> None:
    for kind in KINDS:
        print(f"\n{kind}:")
        for outcome in outcomes:
            if facts := sorted(fact.text for fact in outcome.left[kind]):
                print(f"  {outcome.scene.name}: {'; '.join(facts)}")
    print(f"\n{'':6}" + "".join(f"{column:>10}" for column in COLUMNS))
    for language in [*sorted({outcome.scene.language for outcome in outcomes}), "total"]:
        counts = tally([outcome for outcome in outcomes if language in (outcome.scene.language, "total")])
        print(f"{language:6}" + "".join(f"{counts[column]:10}" for column in COLUMNS))


def main() -> int:
    scenes = load()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="NAME", choices=[scene.name for scene in scenes])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep homes, commands' output and the hub's traffic")
    args = parser.parse_args()
    if args.keep and args.keep.exists() and (args.keep.is_file() or any(args.keep.iterdir())):
        parser.error(f"{args.keep} is in use. Give --keep a new or empty folder.")
    use_cheap_browser()
    ignore_users_services()
    outcomes = []
    with tempfile.TemporaryDirectory() as temporary:
        root = (args.keep or Path(temporary)).resolve()
        root.mkdir(parents=True, exist_ok=True)
        with recorded_hub(root / "hub", free_port()) as hub:
            addresses = [hub.add_user(account) for account in ACCOUNTS]
            for scene in (scene for scene in scenes if not args.only or scene.name in args.only):
                (root / scene.name).mkdir()
                with Site(scene) as site:
                    outcomes.append(Player(site, hub, addresses, root / scene.name).play())
                counts = tally(outcomes[-1:])
                figures = ", ".join(f"{counts[column]} {column}" for column in ("repairs", "planted", *KINDS))
                print(f"{scene.name:14}{counts['succeeded']} of {counts['runs']} runs, {figures}")
                print("".join(f"    {note}\n" for note in outcomes[-1].notes), end="", flush=True)
    report(outcomes)
    total = tally(outcomes)
    missed = [f"{total[kind]} {kind}" for kind in KINDS if kind != APPROVED and total[kind]]
    if total["published"] < total["scenes"]:
        missed.append("not every scene was published")
    if not args.only and (total["planted"] < FEWEST_FACTS or not total["repairs"]):
        missed.append(f"fewer than {FEWEST_FACTS} facts were planted, or no repair reached the hub")
    print(f"\nMissed: {', '.join(missed)}." if missed else "\nAll targets are met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
