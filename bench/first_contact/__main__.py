"""Teaches tasks on an old release of real applications, and runs them on that release and on newer ones.

usage: python -m bench.first_contact [APP[/TASK] ...] [--round N] [--by script|trodden] [--keep FOLDER]

Each task is done by its frozen Playwright script and by Trodden, with no model and no person, and is judged by the
application's own data. bench/first_contact/README.md says how to add an application.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.first_contact.catalogue import App, Task, load_apps
from bench.first_contact.trials import VERDICTS, Outcome, by_script, by_trodden
from bench.serving import ignore_users_services, use_cheap_browser

PLAYERS = {"script": by_script, "trodden": by_trodden}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="*", metavar="APP[/TASK]")
    parser.add_argument("--round", type=int, help="only the applications that this round added")
    parser.add_argument("--by", choices=PLAYERS, help="only the script, or only Trodden")
    parser.add_argument("--release", nargs="+", help="only these releases")
    parser.add_argument("--jobs", type=int, default=2, help="how many tasks are tried at once")
    parser.add_argument("--keep", type=Path, help="keep each run's home and messages in this folder")
    args = parser.parse_args()
    chosen = [
        (player, app, task)
        for player in ([args.by] if args.by else PLAYERS)
        for app in load_apps({name.partition("/")[0] for name in args.only})
        if args.round in (None, app.round)
        for task in app.tasks
        if not args.only or {app.name, f"{app.name}/{task.name}"} & set(args.only)
    ]
    if not chosen:
        parser.error("no task matches")
    use_cheap_browser()
    ignore_users_services()

    def play(player: str, app: App, task: Task) -> list[tuple[str, Outcome]]:
        releases = [one for one in (app.old, *app.new) if not args.release or one in args.release]
        outcomes = []
        for one in PLAYERS[player](app, task, releases, folder / f"{app.name}-{task.name}-{player}"):
            print(f"{one.verdict:7}{player:8}{app.name + '/' + task.name:38}{one.release:10}{one.detail}", flush=True)
            outcomes.append((f"{player}, {'unchanged' if one.release == app.old else 'newer releases'}", one))
        return outcomes

    counts: dict[str, Counter[str]] = {}
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = args.keep.resolve() if args.keep else Path(scratch)
        for outcomes in pool.map(lambda job: play(*job), chosen):
            for group, outcome in outcomes:
                counts.setdefault(group, Counter())[outcome.verdict] += 1
    for group, count in counts.items():
        print(f"{group}: of {count.total()}: " + ", ".join(f"{count[word]} {word}" for word in VERDICTS))
    return int(any(count["WRONG"] or count["broken"] for count in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
