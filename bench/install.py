"""Installs a wheel and a git URL outside the checkout, reports their sizes, and runs the demo from each.

usage: python -m bench.install [--before REVISION]

Both are made from the last commit, with its constraints.txt. Each is first installed without extras. The command that
the demo prints for its second half is then run as printed, and the demo is run again. --before also measures the plain
install of an earlier commit. Only pip's own fetching of the dependencies leaves the machine.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.serving import ignore_users_services, stay_on_loopback

ROOT = Path(__file__).resolve().parent.parent
FIRST_HALF, SECOND_HALF = "3. Redesign", "7. Everyone"


def call(*command: object, cwd: Path = ROOT) -> str:
    words = list(map(str, command))
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(words, cwd=cwd, text=True, **options)
    if done.returncode:
        sys.exit(f"`{shlex.join(words)}` ended with status {done.returncode}:\n{done.stdout[-3_000:]}")
    return done.stdout


def git_url(revision: str) -> str:
    return f"git+{ROOT.as_uri()}@{call('git', 'rev-parse', revision).strip()}"


class Installation:
    def __init__(self, folder: Path, source: object, revision: str = "HEAD") -> None:
        self.folder, self.constraints = folder, folder / "constraints.txt"
        call(sys.executable, "-m", "venv", folder)
        self.constraints.write_text(call("git", "show", f"{revision}:constraints.txt"))
        call(folder / "bin" / "pip", "install", "--constraint", self.constraints, source, cwd=folder)

    def report(self, what: str) -> None:
        """The size is that on disk of the whole environment, with pip and the compiled modules."""
        megabytes = int(call("du", "-sk", self.folder).split()[0]) / 1024
        packages = len(list(self.folder.glob("lib/*/site-packages/*.dist-info")))
        print(f"{self.folder.name}, {what}: {megabytes:.0f} MB in {packages} packages", flush=True)

    def demo(self, last_chapter: str) -> str:
        began = time.monotonic()
        said = call(self.folder / "bin" / "trodden", "demo", cwd=self.folder)
        if (reached := re.findall(r"^\d\. [A-Z][\w ]+$", said, re.M)[-1]) != last_chapter:
            sys.exit(f"The demo ended with '{reached}', not '{last_chapter}':\n{said}")
        print(f"  the demo ran to '{reached}' in {time.monotonic() - began:.0f} s", flush=True)
        return said

    def check(self) -> None:
        self.report("plain")
        advice = shlex.split(re.findall(r"Install with: (.*)", self.demo(FIRST_HALF))[-1])
        call(*advice, "--constraint", self.constraints, cwd=self.folder)
        self.report(advice[-1])
        self.demo(SECOND_HALF)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--before", metavar="REVISION")
    before = parser.parse_args().before
    os.environ.pop("PYTHONPATH", None)
    stay_on_loopback()
    ignore_users_services()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRODDEN_HOME"] = f"{scratch}/home"
        if before:
            Installation(Path(scratch, "before"), git_url(before), before).report("plain")
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, git_url("HEAD"))
        (wheel,) = Path(scratch).glob("*.whl")
        Installation(Path(scratch, "wheel"), wheel).check()
        Installation(Path(scratch, "git"), git_url("HEAD")).check()


if __name__ == "__main__":
    main()
