"""The command line, as a process with no terminal."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from unittest.mock import ANY

import httpx2
import pytest

from bench.server import Reply
from tests.lab import command, form, trodden

CANARY = "c4nary-Pa55word"
PAGE = form("<label>Note <input name=n></label><label>Password <input name=p type=password></label>")
STEPS = f"page.get_by_label('Note').fill('hello')\npage.get_by_label('Password').fill('{CANARY}')\npage.click('#go')"
SECRET = {"TRODDEN_SECRET_PASSWORD": CANARY}


@pytest.fixture
def taught(lab):
    lab.site.pages["/"] = PAGE
    lab.teach_once(STEPS)
    return lab


def run(*words, env=SECRET):
    done = trodden("run", *words, "--json", env=env)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.usefixtures("full_chromium")
def test_a_canary_password_is_nowhere_after_teaching_repairing_failing_and_exporting(site, tmp_path):
    noisy = {"DEBUG": "*", "DEBUGP": "1", "PYTHONASYNCIODEBUG": "1"}
    site.pages["/"] = PAGE
    (script := tmp_path / "script.py").write_text(site.script(STEPS))
    said = [trodden("import", script, "--name", "task", "--yes", env=noisy)]
    site.pages["/"] = PAGE.replace("Save", "Save changes")
    said.append(trodden("run", "task", "-v", "--json", "--param", f"password={CANARY}", env=noisy))
    site.pages["/done"] = f"<p role=alert>Error: {CANARY} is wrong</p>"
    said.append(trodden("run", "task", "-v", "--json", env=noisy | SECRET))
    said += [trodden("export", "task", "--format", format) for format in ("python", "pytest", "json")]
    assert [done.returncode for done in said] == [0, 0, 3, 0, 0, 0]
    assert [post["p"] for post in site.posts] == [CANARY] * 3
    assert "Warning" in said[1].stderr
    repair = {"step": 4, "source": "local", "summary": "button 'Save' is now 'Save changes'", "evidence": ANY}
    result = {"status": "done", "task": "task", "version": 2, "outputs": {}, "error": None, "repairs": [repair]}
    assert json.loads(said[1].stdout) == result
    assert not any(CANARY in done.stdout + done.stderr for done in said)
    assert not any(CANARY.encode() in path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("words", "env", "status", "says"),
    [
        (["tusk"], SECRET, 2, "Did you mean 'task'?"),
        (["task", "--param", "nope=1"], SECRET, 2, "has no parameter 'nope'"),
        (["task", "--param", CANARY], SECRET, 2, "write it as NAME=VALUE"),
        (["task"], {}, 2, "set TRODDEN_SECRET_PASSWORD"),
        (["task", "--bogus"], SECRET, 2, "--bogus"),
        (["task", "--site", "ftp://x"], SECRET, 2, "is not a web address"),
        (["task"], SECRET | {"TRODDEN_BROWSER": "/no/such"}, 1, "TRODDEN_BROWSER is '/no/such'"),
    ],
)
def test_bad_input_gets_one_json_object_with_the_remedy(taught, words, env, status, says):
    code, result = run(*words, env=env)
    assert (code, result["status"], taught.site.requests) == (status, "failed", [])
    assert says in result["error"]["message"]
    assert CANARY not in json.dumps(result)


@pytest.mark.long
def test_an_unreachable_site_is_a_failure_and_an_unsure_run_needs_a_person(taught):
    taught.site.pages["/"] = PAGE.replace("Save", "Delete")
    assert run("task")[0] == 3
    taught.site.__exit__()
    code, result = run("task")
    assert (code, result["error"]["kind"], result["error"]["step"]) == (1, "site-down", 1)


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("a.json", "{", "not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"format": 3, "name": "a", "version": {}}', "Upgrade Trodden"),
        ("a.json", '{"format": 1, "name": "a", "version": {"body": 3}}', "version.body"),
        ("a.py", "def test(page):\n    page.goto('http://127.0.0.1/')\n    page.evaluate('1')", "line 3"),
    ],
    ids=["malformed", "nested", "newer", "invalid", "script"],
)
def test_a_bad_file_is_refused_before_a_browser_is_wanted(tmp_path, name, text, says):
    (tmp_path / name).write_text(text)
    done = trodden("import", tmp_path / name, "--name", "task", "--yes", env={"TRODDEN_BROWSER": "/no/such"})
    assert (done.returncode, says in done.stderr) == (2, True), done.stderr


def test_looking_after_a_task(taught, tmp_path):
    assert trodden("list").stdout.splitlines()[1].split() == ["task", "1", "4", taught.site.url, "never"]
    edit = trodden(
        "edit", "task", "--drop", "3", "--rename-param", "note=memo", "--default", "memo=hi", "--success", "All done"
    )
    assert edit.returncode == 0, edit.stderr
    assert "  2. Type {memo} into 'Note'\n  3. Click 'Save'  [commit]" in trodden("show", "task").stdout
    history = trodden("history", "task").stdout
    assert "- step 3: Type {password} into 'Password'" in history
    assert "+ success: the page says 'All done'" in history
    assert taught.run().ok and taught.site.posts == [{"path": "/save", "n": "hi"}]

    assert trodden("rollback", "task").returncode == 0
    assert taught.run(password="p").version == 3 and taught.site.posts == [{"path": "/save", "n": "hello", "p": "p"}]

    (file := tmp_path / "task.json").write_text(trodden("export", "task", "--format", "json").stdout, encoding="utf-16")
    assert trodden("delete", "task").returncode == 2
    assert trodden("delete", "task", "--yes").returncode == 0
    assert b"hello" not in (taught.home.path / "trodden.db").read_bytes()
    taught.site.requests.clear()
    assert trodden("import", file, "--name", "copy", "--yes", "--param", "note=anew").returncode == 0
    assert taught.site.requests == []
    assert taught.run("copy", password="p").ok and taught.site.posts[0]["n"] == "anew"


@pytest.mark.long
def test_the_exported_test_passes_and_can_fail(taught, tmp_path):
    (tmp_path / "test_task.py").write_text(taught.export("pytest"))
    env = os.environ | SECRET | {"TRODDEN_PARAM_NOTE": "from pytest"}
    words = [sys.executable, "-m", "pytest", "-q", "test_task.py"]
    assert subprocess.run(words, cwd=tmp_path, env=env, capture_output=True).returncode == 0
    assert taught.site.posts[0]["n"] == "from pytest"
    taught.site.pages["/done"] = "<h1>Sorry</h1>"
    assert subprocess.run(words, cwd=tmp_path, env=env, capture_output=True).returncode == 1


def processes_with(mark):
    table = subprocess.run(["ps", "-Aww", "-o", "args"], capture_output=True, text=True).stdout
    return [line for line in table.splitlines() if mark in line]


@pytest.mark.long
@pytest.mark.usefixtures("full_chromium")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_run_ended_during_its_commit_leaves_no_browser_and_is_not_repeated(taught, how):
    arrived, release, mark = threading.Event(), threading.Event(), f"--test-mark-{taught.site.port}"
    taught.site.pages["POST /save"] = lambda _: arrived.set() or (release.wait(60) and Reply())
    env = os.environ | SECRET | {"TRODDEN_BROWSER_ARGS": f"{os.environ['TRODDEN_BROWSER_ARGS']} {mark}"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command("run", "task", "--json"), env=env, text=True, **pipes) as process:
        assert arrived.wait(60) and processes_with(mark)
        process.send_signal(how)
        out, err = process.communicate(timeout=60)
    release.set()
    assert "Traceback" not in err
    if how != signal.SIGKILL:
        assert (process.returncode, json.loads(out)["error"]["step"]) == (130, 4)
    deadline = time.monotonic() + 30
    while processes_with(mark) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert processes_with(mark) == []
    code, result = run("task")
    assert (code, result["error"]["kind"], len(taught.site.posts)) == (3, "result-unknown", 1)


@pytest.mark.long
def test_two_runs_at_once_store_one_repair(taught):
    both = threading.Barrier(2)
    taught.site.pages["/"] = lambda _: str(both.wait(60))[:0] + PAGE.replace("Save", "Save changes")
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    runs = [
        subprocess.Popen(command("run", "task", "-p", f"note={one}"), env=os.environ | SECRET, **quiet)
        for one in ("Tea", "Milk")
    ]
    assert [process.wait(120) for process in runs] == [0, 0]
    assert [task.note for task in taught.home.tasks.history("task")] == ["taught", "repaired"]


def test_the_town_is_served_to_practise_on_until_it_is_stopped():
    with subprocess.Popen(command("demo", "--town", "2", "--port", "0"), stderr=subprocess.PIPE, text=True) as town:
        try:
            url = next(found for line in town.stderr if (found := re.search(r"http://\S+:(\d+)/login", line)))
            assert "Sign in" in httpx2.get(url[0]).text
            second = trodden("demo", "--town", "1", "--port", url[1])
            assert second.returncode == 2 and "Choose another --port" in second.stderr
        finally:
            town.send_signal(signal.SIGINT)
        assert town.wait(30) == 0
