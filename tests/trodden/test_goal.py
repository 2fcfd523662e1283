"""`record --goal` and `--second-look`, as commands. The model is scripted."""

import json
import os
import pty
import re
import select
import subprocess
import time

import pytest

from bench.scripted_model import ScriptedModel, fault
from tests.agents import DONE, PRODUCT_FORM, does
from tests.lab import command, form, trodden

ANSWERS = (does("fill", "Price", "Lamp"), does("click", "Save"))


def at_terminal(words, env, replies):
    """Types each reply when its prompt has appeared. Returns the exit status and all that was shown."""
    master, slave = pty.openpty()
    process = subprocess.Popen(command(*words), stdin=slave, stdout=slave, stderr=slave, env=os.environ | env)
    shown, position, deadline = "", 0, time.monotonic() + 100
    try:
        while process.poll() is None or select.select([master], [], [], 0)[0]:
            assert time.monotonic() < deadline, shown
            if select.select([master], [], [], 0.1)[0]:
                shown += os.read(master, 65536).decode()
            if replies and (found := shown.find(replies[0][0], position)) >= 0:
                position = found + 1
                os.write(master, f"{replies.pop(0)[1]}\n".encode())
    finally:
        process.kill()
        os.close(master)
        os.close(slave)
    return process.wait(), re.sub(r"\x1b\[\d+m", "", shown)


def test_steps_are_edited_paused_resumed_and_approved_at_a_terminal(site):
    site.pages["/"] = PRODUCT_FORM
    editing = [
        ("q discard]", "e"),
        ("Element (", "name"),
        ("Action [fill]", ""),
        ("Text [Lamp]", ""),
        ("q discard]", "p"),
    ]
    with ScriptedModel(*ANSWERS, ANSWERS[1], DONE, {"name": "stock", "description": "Stocks a product"}) as model:
        status, shown = at_terminal(
            ["record", site.url, "--goal", "Add Lamp", "--headless"], model.environment, editing
        )
        assert status == 3 and "trodden record --resume 1" in shown and not site.posts
        assert "paused" in trodden("teachings").stdout
        # Enter does not approve a commit, so the question comes again.
        saving = [
            ("q discard]", ""),
            ("q discard]", "y"),
            ("q discard]", ""),
            ("name of one to change", ""),
            ("add or remove", ""),
            ("must show", ""),
            ("Save this task?", ""),
        ]
        status, shown = at_terminal(["record", "--resume", "--headless"], model.environment, saving)
    assert status == 0 and "Stored 'stock' as version 1" in shown and "3 model calls, 330 tokens" in shown
    assert site.posts == [{"path": "/products/add", "name": "Lamp", "status": "Draft"}]
    assert "Stocks a product" in trodden("show", "stock").stdout
    log = json.loads(trodden("teachings", "1", "--json").stdout)
    assert [turn["decision"] for turn in log["turns"] if "decision" in turn] == ["edit", "pause", "approve", "approve"]


def test_with_no_terminal_an_answer_is_printed_and_a_commit_waits(site):
    site.pages["/"] = PRODUCT_FORM
    with ScriptedModel({"do": "answer", "value": "Two"}, ANSWERS[1]) as model:
        asked = trodden("record", site.url, "--goal", "How many statuses are there?", "--yes", env=model.environment)
        waits = trodden("record", site.url, "--goal", "Save it", "--yes", env=model.environment)
        nobody = trodden("record", site.url, "--goal", "Save it", env=model.environment)
    assert (asked.returncode, asked.stdout) == (0, "Two\n")
    assert (waits.returncode, nobody.returncode, site.posts) == (3, 3, [])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["URL", "--goal", " "], "A goal has 1 to"),
        (["--goal", "Pay"], "Give the address"),
        (["--resume"], "No teaching is paused"),
        (["URL", "--goal", "Pay", "--name", "no good"], "cannot name a task"),
        (["URL", "--goal", "Pay", "--video", "film.gif"], "MP4"),
        (["URL", "--name", "pay", "--screenshots"], "go with --goal"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_asked(site, words, said):
    with ScriptedModel() as model:
        done = trodden(
            "record", *(site.url if word == "URL" else word for word in words), "--yes", env=model.environment
        )
    assert done.returncode == 2 and said in done.stderr and not model.calls and not site.requests


def test_a_second_look_only_removes_more():
    text = "Save the note about the custody hearing for jo@example.org\n"
    with ScriptedModel(
        {"personal": ["custody hearing", "Save", "not in it", "<EMAIL_ADDRESS>"]}, fault(401, "No")
    ) as model:
        done, failed = (trodden("scrub", "-", "--second-look", stdin=text, env=model.environment) for _ in range(2))
        remote = trodden(
            "scrub", "-", "--second-look", stdin=text, env=model.environment | {"TRODDEN_MODEL_REMOTE": "1"}
        )
    assert done.stdout == "Save the note about the <TERM> for <EMAIL_ADDRESS>\n"
    assert (failed.returncode, failed.stdout, remote.returncode, len(model.calls)) == (1, "", 2, 2)


def test_a_second_look_takes_more_out_of_a_publication(lab, site):
    site.pages["/"] = form("<label>Note on the custody hearing <input name=n></label>")
    lab.teach("page.get_by_label('Note').fill('Hello')\npage.get_by_role('button').click()")
    assert "custody" in trodden("publish", "task", "--dry-run").stdout
    with ScriptedModel({"personal": ["custody hearing"]}) as model:
        looked = trodden("publish", "task", "--dry-run", "--second-look", env=model.environment)
    assert looked.returncode == 0 and "custody" not in looked.stdout
