"""Records a Playwright trace. The raw trace never leaves a private temporary folder."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden_runner.browser.errors import Closed, PageError, translated
from trodden_runner.browser.window import Window


@asynccontextmanager
async def tracing(window: Window, keep: Callable[[Path], None]) -> AsyncIterator[None]:
    """Traces the block without screenshots, which could not be scrubbed. The viewer draws pages from their DOM."""
    with translated():
        await window.context.tracing.start(snapshots=True, screenshots=False, sources=False)
    yield
    with TemporaryDirectory() as folder, suppress(Closed, PageError):
        with translated():
            await window.context.tracing.stop(path=(raw := Path(folder, "trace.zip")))
        keep(raw)
