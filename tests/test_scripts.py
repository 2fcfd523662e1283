"""The set-up that scripts/trodden does, with a stand-in for the environment's Python so that nothing is installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PYTHON = """#!/bin/sh
case "$*" in
*"pip --version") ;;
*"pip install"*) echo "$*" >>"$0.installs"; echo "pip's talk"; cat; sleep 0.5; exit "${PIP_STATUS:-0}" ;;
*browser.executable) echo /bin/sh ;;
*) echo "$*"; cat ;;
esac
"""


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text(PYTHON)
    python.chmod(0o755)
    return tmp_path


def start(clone, word, **env):
    (typed := clone / f"{word}.txt").write_text("typed\n")
    with typed.open() as stdin:
        env = os.environ | {"TRODDEN_BROWSER": ""} | env
        return subprocess.Popen(
            [clone / "scripts/trodden", word], stdin=stdin, stdout=subprocess.PIPE, env=env, text=True
        )


def installs(clone):
    return (clone / ".venv/bin/python.installs").read_text().splitlines()


def test_first_commands_that_start_together_install_once_and_keep_their_input_and_output(clone):
    started = {word: start(clone, word) for word in ("scrub", "watch", "run")}
    for word, process in started.items():
        assert process.communicate(timeout=60)[0] == f"-P -m trodden {word}\ntyped\n"
    assert [one.split()[-1] for one in installs(clone)] == [".[all]"]
    assert (clone / ".venv/browser").read_text() == "/bin/sh\n"


def test_a_set_up_that_failed_runs_no_command_and_is_tried_again(clone):
    failed = start(clone, "list", PIP_STATUS="1")
    assert (failed.communicate(timeout=60)[0], failed.returncode) == ("", 1)
    assert start(clone, "list").communicate(timeout=60)[0].startswith("-P -m trodden list")
    assert len(installs(clone)) == 2
