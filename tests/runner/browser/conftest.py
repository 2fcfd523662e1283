import os
import shlex
import subprocess
import time

import pytest

from trodden_runner.browser import executable


@pytest.fixture
def own_chrome(full_chromium, site, tmp_path):
    """With a tab in which the user has logged in, and which keeps saving their work."""
    site.pages["/mine"] = (
        "<script>document.cookie = 'who=ada'; setInterval(() => fetch('/draft', {method: 'PUT'}), 100)</script>"
    )
    folder, switches = tmp_path / "chrome", ("--headless", "--no-sandbox", "--remote-debugging-port=0")
    words = [
        executable.find(""),
        *switches,
        f"--user-data-dir={folder}",
        *shlex.split(os.environ["TRODDEN_BROWSER_ARGS"]),
    ]
    with subprocess.Popen([*words, f"{site.url}/mine"], stderr=subprocess.DEVNULL) as process:
        try:
            while not any(request.path == "/draft" for request in site.requests):
                assert process.poll() is None
                time.sleep(0.1)
            yield (folder / "DevToolsActivePort").read_text().split()[0]
        finally:
            process.terminate()
