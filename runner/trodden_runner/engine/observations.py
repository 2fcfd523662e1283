"""What an action sets off in its window: requests, dialogs, tabs and downloads."""

import time
from collections.abc import Iterable

from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.window import AnsweredDialog, Window
from trodden_taskgraph.snapshot import Note, Snapshot


class Observations:
    """A live view of everything that has happened in the window since this was made."""

    def __init__(self, window: Window) -> None:
        self._window, self.began = window, time.monotonic()
        self._exchanges, self._dialogs = len(window.traffic.exchanges), len(window.dialogs)
        self._tabs, self._downloads = len(window.opened), len(window.downloads)

    @property
    def exchanges(self) -> list[Exchange]:
        return self._window.traffic.exchanges[self._exchanges :]

    @property
    def dialogs(self) -> list[AnsweredDialog]:
        return self._window.dialogs[self._dialogs :]

    @property
    def opened_tab(self) -> bool:
        return len(self._window.opened) > self._tabs

    @property
    def downloaded(self) -> bool:
        return len(self._window.downloads) > self._downloads

    @property
    def file_name(self) -> str:
        """The name that the site suggests for the download, if there was one."""
        return self._window.downloads[-1].suggested_filename if self.downloaded else ""


def with_alerts(page: Snapshot, dialogs: Iterable[AnsweredDialog]) -> Snapshot:
    """The page with the text of each alert dialog as one more of its notes."""
    alerts = (Note(text=one.message, tone="alert") for one in dialogs if one.kind == "alert")
    return page.replace(notes=(*page.notes, *alerts))
