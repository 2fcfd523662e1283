"""Imports many tests at once. One that cannot be taught does not stop the others."""

import shutil
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.script import Script
from trodden_runner.importers.sources import Source
from trodden_runner.ports import Draft, Person
from trodden_runner.suite import files
from trodden_runner.suite.secrets import SecretNames
from trodden_runner.teach import importing
from trodden_runner.teach.commit_gate import CommitGate
from trodden_runner.teach.signing_in import TeachingProfile
from trodden_taskgraph.errors import BadInput, BrowserError, TroddenError
from trodden_taskgraph.format import testfile
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.profiles import State


@dataclass(frozen=True)
class ImportOptions:
    named: Mapping[str, str] = field(default_factory=dict)
    fresh: Mapping[str, str] = field(default_factory=dict)
    site: str | None = None
    state: State | None = None
    headed: bool = False
    gate: Callable[[], CommitGate | None] = lambda: None  # makes one for each test


def names_for(sources: Sequence[Source]) -> list[str]:
    """Returns a unique name of the form GROUP/TITLE for each source."""
    names: dict[str, None] = {}
    for one in sources:
        preferred = name = "/".join(map(testfile.name_for, [*filter(None, one.group.split("/")), one.title]))
        number = 1
        while name in names:
            name = f"{preferred}-{(number := number + 1)}"
        names[name] = None
    return list(names)


def secrets_in(folder: Path) -> Iterator[str]:
    for path in files.under(folder):
        with suppress(BadInput):
            yield from (one.name for one in files.load(path).version.secrets if not one.fresh)


def write(path: Path, draft: Draft) -> None:
    """Writes the draft as a test file, and copies the files that it uploads beside it."""
    name, values = path.name.removesuffix(testfile.SUFFIX), draft.values
    version = testfile.as_test(draft.version)
    path.parent.mkdir(parents=True, exist_ok=True)
    for key in (one.name for one in version.parameters if one.kind == "file" and one.name in values):
        copy = Path("files", name, key, Path(values[key]).name)
        (path.parent / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(values[key], path.parent / copy)
        values[key] = copy.as_posix()
    path.write_text(testfile.dump(name, version, values), encoding="utf-8", newline="\n")


@contextmanager
def scratch_home() -> Iterator[Home]:
    with TemporaryDirectory(prefix="trodden-") as folder, Home(Path(folder)) as home:
        yield home


async def _draft(
    chromium: Chromium, source: Source, options: ImportOptions, person: Person, start: TeachingProfile
) -> Draft:
    if isinstance(source.content, BadInput):
        raise source.content
    if not isinstance(source.content, Script):
        return importing.adopt(source.content, options.named, options.site)
    if source.had_cookies and options.state is None:
        raise BadInput("Its test started with cookies, as when it is logged in. Give them with --storage-state FILE.")
    named, fresh = options.named, options.fresh
    script, values = await importing.prepared(source.content, named, fresh, options.site, source.file, person)
    return await importing.run_script(chromium, script, values, lambda _: None, start, options.gate())


async def teach_each(
    sources: Sequence[Source], options: ImportOptions, person: Person, secrets: SecretNames
) -> AsyncIterator[Draft | TroddenError]:
    with scratch_home() as home:
        async with Chromium(options.headed) as chromium:
            for number, source in enumerate(sources):
                start = TeachingProfile(home, files.profile_with(home, options.state, number))
                try:
                    draft = secrets.settled(await _draft(chromium, source, options, person, start))
                    draft = importing.with_fresh(draft, options.fresh)
                    secrets.used -= options.fresh.keys()
                except BrowserError:
                    raise
                except TroddenError as error:
                    yield error
                else:
                    yield draft
