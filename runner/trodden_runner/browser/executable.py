"""Finds Chromium. Run as a module, it prints the path, or exits with 1."""

import shutil
import sys
from pathlib import Path

from trodden_taskgraph import settings
from trodden_taskgraph.errors import BrowserError

COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)


def find(playwrights_own: str) -> str:
    if setting := settings.get("browser"):
        if found := shutil.which(str(Path(setting).expanduser())):
            return found
        raise BrowserError(
            f"TRODDEN_BROWSER is '{setting}', which is not a program. Set it to Chromium's path, or unset it."
        )
    if found := next(filter(None, map(shutil.which, (playwrights_own, *COMMANDS, *PLACES))), None):
        return found
    raise BrowserError(
        f"No Chromium was found. Install one with `{sys.executable} -m playwright install chromium` or with your "
        "system's package manager, or set TRODDEN_BROWSER to the path of Chromium or Chrome."
    )


if __name__ == "__main__":
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
    try:
        print(find(own))
    except BrowserError as error:
        sys.exit(str(error))
