"""Teaches tasks on Debian's WordPress, Redmine and Django, runs them by the command line, and judges by the databases.

usage: python -m bench.debian_apps [--only APP[/CASE] ...] [--verbose]

docs/benchmarks.md names the packages that it needs.
"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.debian_apps import django_admin, redmine, wordpress
from bench.debian_apps.harness import Case, Failed, User
from bench.serving import free_port, ignore_users_services, serving, use_cheap_browser

App = type[wordpress.WordPress] | type[redmine.Redmine] | type[django_admin.DjangoAdmin]
CASES: dict[App, tuple[Case, ...]] = {
    wordpress.WordPress: wordpress.CASES,
    redmine.Redmine: redmine.CASES,
    django_admin.DjangoAdmin: django_admin.CASES,
}
VERDICTS = ("right", "missed", "WRONG", "broken")


def judge(user: User, case: Case) -> tuple[str, str]:
    try:
        user.start(case.task)
        case.check(user)
    except Failed as failure:
        return failure.verdict, " ".join(str(failure).split())
    return "right", ""


def judge_all(app: App, cases: list[Case], verbose: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    script, port = Path(__file__).with_name(f"serve_{app.name}.sh"), free_port()
    with TemporaryDirectory() as folder, serving(["sh", str(script), f"{folder}/app"], port):
        user = User(app(Path(folder, "app"), f"http://127.0.0.1:{port}"), Path(folder))
        for case in cases:
            user.transcript.clear()
            verdict, why = judge(user, case)
            counts[verdict] += 1
            line = f"{verdict:7}{app.name + '/' + case.name:36}{why}".rstrip()
            print("\n".join([line, *user.transcript] if verbose else [line]), flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--verbose", action="store_true", help="print each command and its output")
    args = parser.parse_args()
    names = [f"{app.name}/{case.name}" for app, cases in CASES.items() for case in cases]
    if unknown := set(args.only) - {*names, *(app.name for app in CASES)}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}. There are: {', '.join(names)}")
    chosen = {
        app: [case for case in cases if not args.only or {app.name, f"{app.name}/{case.name}"} & set(args.only)]
        for app, cases in CASES.items()
    }
    apps = [app for app in CASES if chosen[app]]
    if missing := [app.packages for app in apps if not all(Path(file).exists() for file in app.needs)]:
        sys.exit(f"Install the applications first: apt-get install --no-install-recommends {' '.join(missing)}")
    use_cheap_browser()
    ignore_users_services()
    began = time.monotonic()
    with ThreadPoolExecutor() as pool:
        counts = sum(pool.map(lambda app: judge_all(app, chosen[app], args.verbose), apps), Counter[str]())
    tally = ", ".join(f"{counts[word]} {word}" for word in VERDICTS)
    print(f"of {counts.total()}: {tally}, in {time.monotonic() - began:.0f} s")
    return 0 if counts["right"] == counts.total() else 1


if __name__ == "__main__":
    sys.exit(main())
