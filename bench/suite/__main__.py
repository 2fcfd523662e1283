"""Brings a TypeScript suite for Django admin 2.2 in through its traces, and runs it on 5.2, with and without bugs.

usage: python -m bench.suite APPS_FOLDER [--port 18730] [--keep FOLDER]

It needs git, and npm to install @playwright/test.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

from bench.serving import TRODDEN, serving_release, stay_on_loopback

PASSWORD = "lab-pass-123"
# The test that each should fail, and what it adds to the application.
BUGS = {
    "adds-a-product": """
def lose_cents(self, request, product, form, change):
    product.price = int(product.price)
    product.save()
Products.save_model = lose_cents
""",
    "retires-two-products": """
def retire(self, request, queryset):
    Product.objects.filter(pk=queryset.first().pk).update(status="retired")
retire.short_description = "Retire selected products"
Products.retire = retire
""",
    "deletes-a-product": """
Products.delete_model = lambda *_: None
""",
    "refuses-a-wrong-password": """
from django.contrib.auth.models import User
User.check_password = lambda *_: True
""",
}


class Trial:
    def __init__(self, app: Path, port: int, folder: Path) -> None:
        self.app, self.port, self.folder = app, port, folder

    def call(self, *command: object, release: str | None = None) -> subprocess.CompletedProcess[str]:
        """With a release, on a fresh database of it."""
        if release is None:
            return subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True, text=True)
        with serving_release(self.app.parent, self.app.name, release, self.port):
            return self.call(*command)

    def playwright(self, release: str, *flags: str) -> None:
        said = self.call("npx", "playwright", "test", "--reporter=dot", *flags, release=release).stdout
        print(f"Playwright on {release}: {', '.join(re.findall(r'[0-9]+ (?:passed|failed)', said))}", flush=True)

    def test(self, title: str, release: str, *flags: str) -> set[str]:
        """Gives the tests that did not pass."""
        done = self.call(*TRODDEN, "test", "tests", "--junit", "junit.xml", *flags, release=release)
        print(f"\n{title} (exit status {done.returncode}):\n{done.stderr}", flush=True)
        cases = ElementTree.parse(self.folder / "junit.xml").iter("testcase")
        return {case.get("name", "") for case in cases if {one.tag for one in case} & {"failure", "error"}}


def measure(trial: Trial) -> bool:
    trial.call("npm", "install", "--no-save", "--prefix", ".", "@playwright/test@1.66.1").check_returncode()
    trial.playwright("5.2", "--trace=off", "--timeout=8000")
    trial.playwright("2.2")
    began = time.monotonic()
    done = trial.call(*TRODDEN, "import", "test-results", "--into", "tests", "--yes", release="2.2")
    print(f"\nImported in {time.monotonic() - began:.0f} s:\n{done.stderr}", flush=True)
    for command in (["init"], ["add", "tests"]):
        trial.call("git", *command).check_returncode()
    wrong = trial.test("On 2.2, strict", "2.2", "--strict") | trial.test("On 5.2", "5.2", "--patch", "review.patch")
    strict = trial.test("On 5.2, strict", "5.2", "--strict")
    trial.call("git", "apply", "review.patch").check_returncode()
    print(trial.call("git", "diff", "--stat").stdout)
    wrong |= trial.test("On 5.2 with the patch, strict", "5.2", "--strict")
    trial.app = shutil.copytree(trial.app, trial.folder / "buggy")
    with (trial.app / "site" / "shop" / "admin.py").open("a") as admin:
        admin.writelines(BUGS.values())
    trial.call("git", "checkout", "tests").check_returncode()
    caught = trial.test("On 5.2 with four bugs, free to repair", "5.2")
    print(f"Failed wrongly: {sorted(wrong | caught - BUGS.keys())}. Bugs missed: {sorted(BUGS.keys() - caught)}.")
    return not done.returncode and not wrong and bool(strict) and caught == BUGS.keys()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", type=Path)
    parser.add_argument("--port", type=int, default=18730)
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is left to look at")
    args = parser.parse_args()
    browser = subprocess.check_output([sys.executable, "-m", "trodden_runner.browser.executable"], text=True).strip()
    os.environ.update(SITE=f"http://127.0.0.1:{args.port}", BROWSER=browser, PASSWORD=PASSWORD)
    os.environ.update(TRODDEN_SECRET_PASSWORD=PASSWORD, TRODDEN_SECRET_REFUSED_PASSWORD="not-the-password")
    with tempfile.TemporaryDirectory() as scratch:
        stay_on_loopback()
        os.environ["TRODDEN_HOME"] = f"{scratch}/home"
        folder = shutil.copytree(Path(__file__).with_name("django"), args.keep or Path(scratch, "suite"))
        sys.exit(not measure(Trial(args.apps.resolve() / "django-admin", args.port, folder)))


if __name__ == "__main__":
    main()
