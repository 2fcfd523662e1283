"""Reads a damaged file as `trodden import` would. It must be read, or refused with a message."""

import ast
import io
import signal
import traceback
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench.fuzz import mutating
from trodden_runner.importers.script import Script
from trodden_runner.importers.sources import sources_in
from trodden_runner.teach import importing
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import consent, taskfile
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.script.compile import pytest_module, python_script
from trodden_taskgraph.sharing.inspection import inconsistency

SEEDS = (
    *sorted(Path(__file__).with_name("seeds").iterdir()),
    Path(__file__).parents[2] / "tests" / "fixtures" / "format-1" / "task.json",
)
HANG_SECONDS = 10  # of processor time


class Hang(BaseException):
    pass


@dataclass(frozen=True)
class Try:
    suffix: str
    data: bytes
    read: bool = False
    fault: str = ""  # the exception, and where it was raised


def _use(file: Path) -> bool:
    """Whether any of it was accepted. What is accepted must survive all that is done to it before a browser opens."""
    contents = [one.content for one in sources_in(file) if not isinstance(one.content, BadInput)]
    for content in contents:
        if isinstance(content, Script):
            values = {name: value or "x" for name, value in content.inputs.items()}
            with suppress(BadInput):
                importing.warning(importing.anchored(content, values, None, file.parent), values).encode()
            continue
        version = content.version
        taskfile.dump(content.name, version).encode()
        consent.scope(version)
        inconsistency(version)
        "".join(describe_step(node.step) for node in version.body).encode()
        for write in (python_script, pytest_module):
            with suppress(BadInput):
                ast.parse(write(content.name, version))
    return bool(contents)


@contextmanager
def _limited() -> Iterator[None]:
    def hang(*_: object) -> None:
        raise Hang

    before = signal.signal(signal.SIGVTALRM, hang)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def attempt(suffix: str, data: bytes, folder: Path) -> Try:
    (file := folder / f"case{suffix}").write_bytes(data)
    try:
        with _limited():
            return Try(suffix, data, _use(file))
    except BadInput:
        return Try(suffix, data)
    except (Exception, Hang) as error:
        ours = [one for one in traceback.extract_tb(error.__traceback__) if "trodden" in one.filename][-1:]
        where = "".join(f" at {Path(one.filename).name}:{one.lineno}" for one in ours)
        return Try(suffix, data, fault=type(error).__name__ + where)


def _as_brought(file: Path) -> tuple[str, bytes]:
    """The seeds are all kept as text."""
    if file.suffix != ".trace":
        return Path(file.name.removesuffix(".txt")).suffix, file.read_bytes()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.write(file, "trace.trace")
    return ".zip", packed.getvalue()


def tries(files: Sequence[Path], folder: Path, seed: int) -> Iterator[Try]:
    """Without end. Each kind of file has an equal share."""
    chance, seeds = Random(seed), dict[str, list[bytes]]()
    for file in files:
        suffix, data = _as_brought(file)
        seeds.setdefault(suffix, []).append(data)
    while True:
        suffix = chance.choice(sorted(seeds))
        mutate = mutating.in_bytes if chance.random() < 0.1 else mutating.BY_SUFFIX[suffix]
        yield attempt(suffix, mutate(chance.choice(seeds[suffix]), seeds[suffix], chance), folder)
