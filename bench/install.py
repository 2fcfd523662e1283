"""Installs a wheel, and the repository by its git URL, each into a new environment outside it, and runs the demo.

usage: python -m bench.install

Both are made from the last commit. Only pip's own fetching of the dependencies leaves the machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.serving import LOOPBACK_ONLY

ROOT = Path(__file__).resolve().parent.parent


def demo_runs(folder: Path, source: str) -> bool:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    install = [folder / "bin" / "pip", "install", "--quiet", "--no-compile", source]
    subprocess.run(install, cwd=folder, env=environment, check=True, capture_output=True)
    environment |= {"TRODDEN_HOME": str(folder / "home"), "TRODDEN_BROWSER_ARGS": f"'{LOOPBACK_ONLY}'"}
    began, command = time.monotonic(), [folder / "bin" / "trodden", "demo"]
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    print(f"{folder.name}: the demo ended with status {done.returncode} after {time.monotonic() - began:.0f} s")
    print(*(done.stdout + done.stderr).splitlines()[-6:], sep="\n", flush=True)
    return not done.returncode


def main() -> None:
    url = f"git+{ROOT.as_uri()}"
    with tempfile.TemporaryDirectory() as scratch:
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, url]
        subprocess.run(build, check=True, capture_output=True)
        (wheel,) = Path(scratch).glob("*.whl")
        sys.exit(not all([demo_runs(Path(scratch, "wheel"), str(wheel)), demo_runs(Path(scratch, "git"), url)]))


if __name__ == "__main__":
    main()
