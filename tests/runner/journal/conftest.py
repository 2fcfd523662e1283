import os
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest

from bench.server import Reply
from tests.lab import command, form

THANKS = Reply("", 303, {"Location": "/done"})
ORDER = "page.get_by_label('Item').fill('Tea')\npage.click('#go')"


@pytest.fixture
def shop(lab, impatient):
    """A task whose last step is its one commit."""
    lab.site.pages["/"] = form("<label>Item <input name=item></label>", "Place order")
    lab.teach_once(ORDER)
    return lab


def rows_of(lab, *items):
    (path := lab.folder / "items.csv").write_text("\n".join(["item", *items]))
    return path


@contextmanager
def in_mid_commit(lab, *words):
    """Runs a command until the site has its POST, and kills it when the block ends. Later POSTs are answered."""
    reached, killed = threading.Event(), threading.Event()

    def save(_):
        if not reached.is_set():
            reached.set()
            killed.wait(90)
        return THANKS

    lab.site.pages["POST /save"] = save
    with subprocess.Popen(command(*words), stdin=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            assert reached.wait(90)
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    killed.set()
