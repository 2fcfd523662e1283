"""Scores the configured model's judgement of changes, beside the rules', on the same mutations.

usage: python -m bench.judgement URL... [--log-in USER PASSWORD] [--count N] [--seed S]

The URLs must be on loopback servers that you have started. Each trial changes the target itself. Half give its label
another meaning, which is significant; the rest reword, wrap, restyle or move it, which is not.
"""

import argparse
import asyncio
import random
from collections import Counter

from bench import mutations
from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_runner.llm.advice import judge
from trodden_runner.llm.asking import Asker
from trodden_runner.llm.client import Model
from trodden_runner.llm.endpoint import Endpoint
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.snapshot import Snapshot

HARMLESS = ("rename", "rename", "wrap", "restyle", "reorder")


async def trial(
    reader: PageReader, asker: Asker, page: Snapshot, chance: random.Random, significant: bool
) -> dict[str, bool]:
    """Whether each judge was right; empty if the mutation does not apply."""
    # A link that keeps its address does the same whatever it is called, so links are left out.
    controls = [one for one in mutations.controls_of(page) if one.role != "link" and any(map(str.isalpha, one.title))]
    target, kind = chance.choice(controls), "rename" if significant else chance.choice(HARMLESS)
    words = chance.choice(mutations.NEW_MEANINGS if significant else mutations.REWORDINGS).format(target.title)
    change = {"ref": target.ref, "kind": kind, "words": words, "coin": chance.random() < 0.5}
    applied = await reader.window.page.evaluate(mutations.MUTATE, change)
    now = await reader.read_page(frames=False)
    await reader.window.page.evaluate("undoMutation()")
    if not applied or not (after := now.by_ref(target.ref)) or not after.shown:
        return {}
    node, query = mutations.teach(page, target)
    chosen = mutations.choose(query, now)[1]
    stops = chosen is None or chosen.ref != target.ref
    try:
        model_right = ((await judge(asker, node, query, now.heading, after)).verdict != "same") == significant
    except ModelError:
        model_right = False
    return {"rules": stops == significant, "model": model_right}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("urls", nargs="+")
    parser.add_argument("--log-in", nargs=2, default=(), metavar=("USER", "PASSWORD"))
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance, trials, right = random.Random(args.seed), Counter[bool](), Counter[tuple[str, bool]]()
    async with (
        Chromium() as chromium,
        Window.open(chromium, (1280, 900)) as window,
        Model(Endpoint.required("This benchmark")) as model,
    ):
        reader, asker = PageReader(window), Asker(model, Redactor())
        for number, url in enumerate(args.urls, 1):
            await window.goto(url)
            if args.log_in:
                await mutations.log_in(reader, *args.log_in)
            page = await reader.settle(lambda: reader.read_page(notes=True))
            while trials.total() < args.count * number / len(args.urls):
                significant = trials.total() % 2 == 0
                if verdicts := await trial(reader, asker, page, chance, significant):
                    trials[significant] += 1
                    right.update((name, significant) for name, was_right in verdicts.items() if was_right)
    for name in ("rules", "model"):
        print(
            f"{name}: significant, and stopped: {right[name, True]} of {trials[True]}; "
            f"insignificant, and let through: {right[name, False]} of {trials[False]}"
        )
    print(model.usage)


if __name__ == "__main__":
    asyncio.run(main())
