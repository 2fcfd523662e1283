"""Feeds damaged scripts, recordings, traces and task files to the importers for a while.

usage: python -m bench.fuzz FOLDER [MORE_SEED_FILES ...] [--seconds 60] [--seed 1]

The first file that shows each fault is kept in FOLDER.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from bench.fuzz.trying import SEEDS, tries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    deadline, counts, faults = time.monotonic() + args.seconds, Counter[str](), set[str]()
    for one in tries([*SEEDS, *args.files], args.folder, args.seed):
        counts[f"{one.suffix} {'faults' if one.fault else 'read' if one.read else 'refused'}"] += 1
        if one.fault and one.fault not in faults:
            faults.add(one.fault)
            (kept := args.folder / f"fault-{len(faults)}{one.suffix}").write_bytes(one.data)
            print(f"{kept}: {one.fault}", flush=True)
        if time.monotonic() > deadline:
            break
    print(f"{counts.total():,} files: " + ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items())))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
