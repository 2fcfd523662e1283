"""Reads every Selenium IDE project and Chrome Recorder file, and teaches and replays those whose pages are at hand.

usage: python -m bench.recordings DATA_FOLDER

DATA_FOLDER holds `selenium-ide` and `chrome-recorder`. No file that names a live site is carried out.
"""

import argparse
import asyncio
import re
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.serving import stay_on_loopback
from trodden_runner.importers.script import Goto, Script
from trodden_runner.importers.sources import Source, sources_in
from trodden_runner.ports import Unattended
from trodden_runner.suite import importing
from trodden_runner.suite.running import Options, Suite
from trodden_runner.suite.secrets import SecretNames
from trodden_taskgraph.errors import BadInput, TroddenError

PAGES = "selenium-ide/packages/side-testkit/fixtures/static"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def is_local(source: Source) -> bool:
    assert isinstance(source.content, Script)
    urls = [one.operation.url for one in source.content.instructions if isinstance(one.operation, Goto)]
    return bool(urls) and all(url.startswith("http://localhost:") for url in urls)


def read_all(data: Path, tally: Counter[str]) -> list[Source]:
    local = []
    for file in sorted([*data.glob("selenium-ide/**/*.side"), *data.glob("chrome-recorder/**/*.json")]):
        tally[f"{file.suffix} files"] += 1
        try:
            sources = sources_in(file)
        except BadInput as error:
            sources = [Source(file, "", error)]
        for one in sources:
            if isinstance(one.content, BadInput):
                reasons = dict.fromkeys(re.findall(r"`(\w+)`", str(one.content))) or [
                    " ".join(str(one.content).split())
                ]
                print(f"refused  {file.name}, {one.title}: {', '.join(reasons)}")
            elif is_local(one):
                local.append(one)
            tally[f"{file.suffix} tests {'refused' if isinstance(one.content, BadInput) else 'read'}"] += 1
    return local


async def replay(sources: list[Source], site: str, tally: Counter[str]) -> None:
    with importing.scratch_home() as home:
        async with Suite.open(Options(home.path, strict=True)) as suite:
            waiting = iter(sources)
            async for taught in importing.teach_each(
                sources, importing.ImportOptions(site=site), Unattended(), SecretNames()
            ):
                source, path = next(waiting), home.path / "one.trodden.json"
                if isinstance(taught, TroddenError):
                    status, said = "not taught", [str(taught)]
                else:
                    importing.write(path, taught)
                    verdict = await suite.run(path)
                    status, said = verdict.status, verdict.details
                tally[f"local tests {status}"] += 1
                print(f"{status:<8} {source.file.name}, {source.title}", *said, sep="\n         ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data, tally = parser.parse_args().data, Counter[str]()
    stay_on_loopback()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(data / PAGES))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        asyncio.run(replay(read_all(data, tally), f"http://127.0.0.1:{server.server_port}", tally))
        server.shutdown()
    print(*(f"{count:>4} {what}" for what, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
