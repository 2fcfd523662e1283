"""How often a request finds the task that was taught with another request of its template.

    python bench/intents.py FOLDER [--half even|odd] [--misses]

FOLDER has `intents.jsonl`: WebArena's requests, each with `intent`, `intent_template_id` and `instantiation_dict`.
The first request of each template is stored as a task with a meaningless name, on one and the same site. Its goal is
that request with its own values marked as parameters; the data's template text is never read. The other requests are
then recalled. Search was developed on the even template ids, and the odd ones are held out.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match import embedding
from trodden_taskgraph.search.recall import recall
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.descriptions import TaskDescription
from trodden_taskgraph.text import template

ROWS = (
    ("Right task first", "first", "asked"),
    ("  of requests that differ from the stored one", "new first", "new"),
    ("  of requests worded differently", "reworded first", "reworded"),
    ("Right task in the first five", "five", "asked"),
    ("First, with every parameter right", "filled", "with values"),
    ("Right task `matches`", "matches", "asked"),
    ("  and then every parameter is right", "matches filled", "matches with values"),
    ("A wrong task `matches`, the right one absent", "wrong", "asked"),
)


@dataclass(frozen=True)
class Request:
    text: str
    values: dict[str, str]

    @property
    def goal(self) -> str:
        goal = template.escape(self.text)
        for name, value in sorted(self.values.items(), key=lambda pair: -len(pair[1])):
            goal = template.mark(goal, re.compile(rf"(?<!\w){re.escape(value)}(?!\w)"), name)
        return goal


def read(folder: Path) -> dict[int, list[Request]]:
    groups = defaultdict(list)
    for row in map(json.loads, (folder / "intents.jsonl").read_text(encoding="utf-8").splitlines()):
        values = {template.slug(key): str(value).strip() for key, value in row["instantiation_dict"].items()}
        groups[row["intent_template_id"]].append(Request(row["intent"], {k: v for k, v in values.items() if v}))
    return groups


def store(home: Home, number: int, request: Request, marked: bool) -> None:
    names = set(template.names(request.goal)) if marked else set()
    start = {"page": {"url": "/"}}
    step = {"node": "step", "step": {"action": {"do": "open"} | start, "effect": "read"}, "variants": [start]}
    parameters = [{"name": name} for name in sorted(names)]
    version = Version.model_validate({"site": {"main": "https://a.example"}, "parameters": parameters, "body": [step]})
    task = home.tasks.save(f"t{number}", version, "taught", {name: request.values[name] for name in names})
    home.descriptions.set(
        task.id, TaskDescription(goal=request.goal) if marked else TaskDescription(description=request.text)
    )


def measure(groups: dict[int, list[Request]], marked: bool, misses: bool) -> dict[int, Counter[str]]:
    tallies, times = {number: Counter[str]() for number in groups}, []
    with TemporaryDirectory() as folder, Home(Path(folder)) as home:
        for number, requests in groups.items():
            store(home, number, requests[0], marked)
        for number, (stored, *others) in groups.items():
            name = f"t{number}"
            for request in others:
                began = time.perf_counter()
                found = recall(home, request.text)
                times.append(time.perf_counter() - began)
                right = next((one for one in found if one.task.name == name), None)
                first, matches = bool(found) and found[0] is right, bool(right and right.matches)
                wanted = {key: value.strip("\"'") for key, value in request.values.items()}
                filled = bool(wanted and right and right.values == wanted)
                new, reworded = request.text != stored.text, request.goal != stored.goal
                seen = {"asked": True, "first": first, "five": bool(right), "new": new, "new first": new and first}
                seen |= {"reworded": reworded, "reworded first": reworded and first, "matches": matches}
                seen |= {"with values": bool(wanted), "filled": first and filled}
                seen |= {"matches with values": matches and bool(wanted), "matches filled": matches and filled}
                tallies[number].update(key for key, true in seen.items() if true)
                if misses and marked and (not first or (wanted and not filled)):
                    print(f"{'values' if first else 'order'}: {request.text}\n  stored: {stored.goal}")
                    print("".join(f"  first:  {one.about.goal} {one.values} {one.matches}" for one in found[:1]))
            if marked and others:
                home.tasks.delete(name)
                for request in others:
                    wrong = [one for one in recall(home, request.text) if one.matches]
                    tallies[number]["wrong"] += bool(wrong)
                    if misses and wrong:
                        print(f"wrong: {request.text}\n  offered: {wrong[0].about.goal}")
                store(home, number, stored, marked)
    print(f"\n{len(groups)} tasks, stored {'with parameters' if marked else 'as plain descriptions'}", end="")
    print(f"; a recall takes {statistics.median(times) * 1000:.0f} ms (median)")
    return tallies


def report(tallies: dict[int, Counter[str]], rows: int) -> None:
    halves = [sum((one for number, one in tallies.items() if number % 2 == odd), Counter[str]()) for odd in (0, 1)]
    print(f"{'':<48}{'even':>18}{'odd (held out)':>18}{'all':>18}")
    for label, part, whole in ROWS[:rows]:
        cells = (
            f"{one[part]}/{one[whole]} {one[part] / one[whole]:6.1%}" if one[whole] else "-"
            for one in (*halves, halves[0] + halves[1])
        )
        print(f"{label:<48}{''.join(f'{cell:>18}' for cell in cells)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=("even", "odd"), help="store and ask only these template ids")
    parser.add_argument("--misses", action="store_true", help="print each request that went wrong")
    given = parser.parse_args()
    if not (given.folder / "intents.jsonl").is_file():
        parser.error(f"{given.folder} has no intents.jsonl")
    groups = {n: one for n, one in read(given.folder).items() if given.half in (None, ("even", "odd")[n % 2])}
    print("By words and meaning." if embedding.load() else "By words alone.")
    report(measure(groups, True, given.misses), len(ROWS))
    report(measure(groups, False, given.misses), 4)


if __name__ == "__main__":
    main()
