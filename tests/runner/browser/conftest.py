import json
import os
import shlex
import subprocess
import sys
import time

import pytest


@pytest.fixture
def own_chrome(full_chromium, site, tmp_path):
    """With a tab in which the user has logged in, and which keeps saving their work. A reply may start a download."""
    site.pages["/mine"] = """<script>document.cookie = 'who=ada'; let once;
        setInterval(async () => {
          const said = await (await fetch('/draft', {method: 'PUT'})).text();
          if (said[0] == '/') once ??= location = said;
        }, 100)</script>"""
    folder, switches = tmp_path / "chrome", ("--headless", "--no-sandbox", "--remote-debugging-port=0")
    (folder / "Default").mkdir(parents=True)
    preferences = {"download": {"default_directory": str(tmp_path / "own downloads")}}
    (folder / "Default" / "Preferences").write_text(json.dumps(preferences))
    words = [
        subprocess.check_output([sys.executable, "-m", "trodden_runner.browser.executable"], text=True).strip(),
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
