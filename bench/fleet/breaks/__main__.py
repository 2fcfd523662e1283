"""Counts the questions and model calls that real breaks cost, with and without the crowd.

usage: python -m bench.fleet.breaks [--users N] [--only APP[/TASK] ...] [--arm alone|crowd|trusting ...] [--verbose]

A teacher teaches a task on an old release of a real application, and publishes it. Users with their own homes and
values then pull it and run it once each, one after another, on a newer release. The application's data is the judge.
"""

import argparse
import asyncio
import sys
from collections.abc import Sequence

from bench.fleet.breaks.catalogue import Break, load_breaks
from bench.fleet.breaks.report import SIZES, table
from bench.fleet.breaks.trial import CONTROL, TRUSTING, Row, runs_of
from bench.serving import ignore_users_services, use_cheap_browser

ARMS = ("alone", "crowd", TRUSTING)
SCRIPTED = """\
The person is scripted, and answers only when asked. The model is scripted too: it always says that it cannot tell,
so the calls show only how often a runner would ask one. The task's owner approves repairs only in the trusting arm."""


async def measure(one: Break, arms: Sequence[str], users: int, verbose: bool) -> list[Row]:
    rows = []
    async for row in runs_of(one, arms, users):
        rows.append(row)
        print(
            f"{row.verdict.replace('wrong', 'WRONG'):8}{one.name:26}{row.arm:9}{row.user:10}{row.seconds:4.0f} s, "
            f"{len(row.answers)} questions, {row.model_calls} model calls, repairs: {', '.join(row.repairs) or 'none'}",
            *(f"\n    {text}" for text in (*row.answers, row.why) if verbose and text),
            flush=True,
        )
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--users", type=int, default=SIZES[-1])
    parser.add_argument("--only", nargs="+", metavar="APP[/TASK]")
    parser.add_argument("--arm", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--verbose", action="store_true", help="print each question and its answer")
    args, breaks = parser.parse_args(), load_breaks()
    chosen = [one for one in breaks.values() if not args.only or {one.name, one.app.name} & set(args.only)]
    if not chosen:
        parser.error(f"no break matches. There are: {', '.join(breaks)}")
    if not 1 <= args.users <= SIZES[-1]:
        parser.error(f"--users is from 1 to {SIZES[-1]}")
    use_cheap_browser()
    ignore_users_services()
    arms = [one for one in ARMS if one in args.arm]
    results = {one.name: asyncio.run(measure(one, arms, args.users, args.verbose)) for one in chosen}
    controls = sum(row.arm == CONTROL and row.verdict == "right" for rows in results.values() for row in rows)
    print(f"\n{table(results, args.users)}\n\n{SCRIPTED}")
    print(f"On the old release, with no person, the first user's run was right in {controls} of {len(results)} tasks.")
    return int(any(row.verdict == "wrong" for rows in results.values() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
