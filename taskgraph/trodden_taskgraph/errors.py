"""Every error that Trodden raises on purpose. A message names the cause and the remedy."""


class TroddenError(Exception):
    """Something failed, and the message says what to do about it."""


class BadInput(TroddenError):
    """A name, value or file that the user gave cannot be used."""


class UnknownTask(BadInput):
    """No stored task has that name."""


class BrowserError(TroddenError):
    """Chromium is missing, would not start, or went away."""


class StoreError(TroddenError):
    """The home folder cannot be read or written."""


class HubError(TroddenError):
    """The hub cannot be reached, or its answer cannot be used."""

    def __init__(self, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ModelError(TroddenError):
    """The language model cannot be reached, or gave no answer that can be used."""


class MissingExtra(TroddenError):
    """An optional part of Trodden is not installed. The message has the command that installs it."""
