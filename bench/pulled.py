"""Stands in for `trodden` under a judge, so that what the judge runs is a pulled copy of what it has imported.

usage: judge.py ... --command "python -m bench.pulled"

`import` teaches in one home, publishes to a hub and pulls into another. `run` runs the pulled copy. It is given the
teacher's value for each parameter that the judge leaves out, since defaults are not published.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

TRODDEN = (sys.executable, "-m", "trodden")


def _trodden(home: Path, words: list[str]) -> int:
    return subprocess.run([*TRODDEN, *words], env=os.environ | {"TRODDEN_HOME": str(home)}).returncode


async def _share(folder: Path, name: str) -> None:
    from trodden.demo.community import Community
    from trodden_taskgraph.store.home import Home

    with Community(folder / "hub") as community, Home(folder / "teacher") as ours, Home(folder / "puller") as theirs:
        await community.join("puller", theirs).pull(await community.join("teacher", ours).publish(name))
        link = ours.links.get((task := ours.tasks.get(name)).id)
    assert link
    (folder / "values.json").write_text(json.dumps([{**link.names.lifted, **task.defaults}, link.names.renamed]))


def main(command: str, *words: str) -> int:
    folder = Path(os.environ["TRODDEN_HOME"])
    if command == "import":
        if not (status := _trodden(folder / "teacher", [command, *words])):
            asyncio.run(_share(folder, words[words.index("--name") + 1]))
        return status
    name, *rest = (part for word in words for part in (word.split("=", 1) if word.startswith("--param=") else [word]))
    values, renamed = json.loads((folder / "values.json").read_text())
    given = [rest[place + 1] for place, word in enumerate(rest) if word == "--param"]
    values |= dict(one.split("=", 1) for one in given)
    flags = [word for word in rest if word != "--param" and word not in given]
    params = [f"--param={renamed.get(key, key)}={value}" for key, value in values.items()]
    return _trodden(folder / "puller", [command, f"teacher/{name}", *flags, *params])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
