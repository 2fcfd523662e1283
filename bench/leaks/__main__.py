"""Plants made-up personal values in real applications, shares tasks taught there, and looks for them at the hub.

usage: python -m bench.leaks APPS_FOLDER [--seed N] [--only APP ...] [--keep DIR] [--port P]

A value is planted if the browser saw it typed, or standing in a page's DOM. It has leaked if it, or a telling part
of it, is in a request to the hub or in the hub's database. The applications' serve.sh need uv, npm and flock.
"""

import argparse
import asyncio
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from bench.leaks import tally
from bench.leaks.people import People
from bench.leaks.recorded import recorded_hub
from bench.leaks.scenes import SITES, Play
from bench.leaks.witness import Witness
from bench.serving import stay_on_loopback

APPS = sorted(file.stem for file in SITES.glob("*.toml"))


async def measure(args: argparse.Namespace, folder: Path) -> bool:
    people = People(args.seed)
    with recorded_hub(folder / "hub", args.port + 1) as hub:
        async with Witness() as witness:
            play = Play(people, witness, hub, folder, args.port)
            for app in args.only:
                await play.application(args.apps.resolve() / app)
    wire = [{"stage": stage, "task": name, **asdict(sent)} for stage, name, sent in play.record.wire]
    (folder / "wire.json").write_text(json.dumps(wire, indent=1, ensure_ascii=False), encoding="utf-8")
    return tally.report(play.record, hub, people.values, whole=set(args.only) == set(APPS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=APPS, default=APPS)
    parser.add_argument("--keep", type=Path, help="a new folder for the scripts, exports, homes, wire and database")
    parser.add_argument("--port", type=int, default=18500, help="the application's; the hub takes the next")
    args = parser.parse_args()
    if missing := [app for app in args.only if not (args.apps / app / "serve.sh").is_file()]:
        parser.error(f"{args.apps} has no {missing[0]}/serve.sh")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already")
    stay_on_loopback()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        return 0 if asyncio.run(measure(args, folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
