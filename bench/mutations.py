"""Changes pages at random, in ways whose right answer is known, and scores the diff and the matcher.

usage: python -m bench.mutations [URL ...] [--log-in USER PASSWORD] [--count N] [--seed S]

The URLs must be on loopback servers that you have started; without any, the demo's site is used. Each trial
teaches one control, then renames, wraps, reorders, restyles, duplicates or deletes that control or another.
Only renaming or deleting the target is significant.
"""

import argparse
import asyncio
import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from trodden.demo.town import ACCOUNTS, Town
from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_taskgraph.format.actions import Action, Choose, Click, Fill, Tick
from trodden_taskgraph.format.page import Page, Target
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match import embedding
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import CHOSEN, FIELDS, TICKED, TYPED, Query
from trodden_taskgraph.match.relocate import Match, relocate
from trodden_taskgraph.page.diff import Change, diff
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.prune import fingerprint, meaning_of, prune
from trodden_taskgraph.snapshot import LiveElement, Snapshot

MUTATE = Path(__file__).with_name("mutate.js").read_text(encoding="utf-8")
KINDS = ("rename", "wrap", "reorder", "restyle", "duplicate", "delete")
REWORDINGS = ("{} now", "Please {}", "{} here")
NEW_MEANINGS = ("Transfer ownership", "Do not {}", "{} and notify everyone", "Emergency fax")


def teach(snapshot: Snapshot, target: LiveElement) -> tuple[StepNode, Query]:
    action: Action = Click(do="click")
    if target.role in FIELDS:
        action = (
            Tick(do="tick", on=True)
            if target.role in TICKED
            else Choose(do="choose", options=())
            if target.role in CHOSEN
            else Fill(do="fill", value="")
        )
    marker = Marker()
    commits = target.submits and target.sends.startswith("POST")
    step = Step(
        action=action,
        target=meaning_of(snapshot, target, marker, {}),
        effect="commit" if commits else "input" if target.role in FIELDS else "read",
    )
    variant = Variant(
        page=Page(url="/"), target=Target(element=fingerprint(target, marker, {})), tree=prune(snapshot, target, marker)
    )
    return StepNode(node="step", step=step, variants=(variant,)), Query.of(step, variant, {})


def controls_of(page: Snapshot) -> list[LiveElement]:
    roles = TYPED | CHOSEN | TICKED | {"link", "button"}
    return [one for one in page.elements if one.shown and one.role in roles and not one.frame]


def choose(query: Query, now: Snapshot) -> tuple[Change, LiveElement | None]:
    """What the rules make of the page, and the element that they would act on."""
    change = diff(query, now)
    if change.element:
        return change, change.element
    match = relocate(MatchContext(query, now), [one for one in now.elements if one.shown], embedding.load())
    return change, match.element if isinstance(match, Match) else None


def _does_the_same(one: LiveElement, other: LiveElement) -> bool:
    """The truth that trials are judged by; on purpose, not the matcher's own notion."""
    href = one.attributes.get("href", "#")
    sent = [(x.group, x.sends, x.name, x.attributes.get("name"), x.attributes.get("value")) for x in (one, other)]
    return (
        one.ref == other.ref
        or (not href.startswith(("#", "javascript")) and href == other.attributes.get("href"))
        or (one.submits and sent[0] == sent[1])
    )


async def trial(reader: PageReader, page: Snapshot, chance: random.Random) -> tuple[list[str], str] | None:
    """What happened, and a description of the trial; None if the mutation does not apply."""
    controls = controls_of(page)
    # Each kind of control gets its turn, or links would crowd out the commits.
    role = chance.choice(sorted({one.role for one in controls}))
    target = chance.choice([one for one in controls if one.role == role])
    bystanders = [one for one in controls if one.name != target.name and not (one.row and one.row == target.row)]
    victim = target if chance.random() < 0.6 or not bystanders else chance.choice(bystanders)
    kind, reworded = chance.choice(KINDS), chance.random() < 0.5
    if kind == "rename" and not any(map(str.isalpha, victim.title)):
        return None
    words = chance.choice(REWORDINGS if reworded else NEW_MEANINGS).format(victim.title)
    browser = reader.window.page
    applied = await browser.evaluate(
        MUTATE, {"ref": victim.ref, "kind": kind, "words": words, "coin": chance.random() < 0.5}
    )
    now = await reader.read_page(frames=False)
    await browser.evaluate("undoMutation()")
    after = now.by_ref(target.ref)
    if not applied or (after and not after.shown):
        return None

    _, query = teach(page, target)
    change, chosen = choose(query, now)
    hit = victim is target and kind in ("rename", "delete")
    spare = any(
        one.shown and one.ref != target.ref and one.name == target.name and _does_the_same(target, one)
        for one in now.elements
    )
    significant = hit and not spare
    facts = ["trials", "significant" if significant else "insignificant", *["commits"] * query.commit]
    if significant != (change.level == "significant"):
        facts.append("taken for insignificant" if significant else "taken for significant")
    repurposed = hit and kind == "rename" and not reworded and chosen is not None and chosen.ref == target.ref
    if chosen and (not _does_the_same(target, chosen) or (repurposed and target.role != "link")):
        facts += ["wrong target", *["wrong commit"] * query.commit]
    if hit and kind == "rename" and reworded:
        facts += ["reworded", *["reworded and found"] * bool(chosen and _does_the_same(target, chosen))]
    what = "the target" if victim is target else f"'{victim.title}'"
    story = f"{kind} {what} ({words!r}) for {target.role} '{target.title}'"
    return facts, f"{story}: {change.reason}; chose {chosen and chosen.title!r}"


async def log_in(reader: PageReader, user: str, password: str) -> None:
    fields, actor = (
        [one for one in (await reader.settle()).elements if one.shown and one.role in TYPED],
        PageActor(reader),
    )
    if secret := next((one for one in fields if one.attributes.get("type") == "password" and len(fields) == 2), None):
        await actor.fill(fields[0], user)
        await actor.fill(secret, password)
        await actor.press("Enter", secret)


async def measure(
    chromium: Chromium, urls: Sequence[str], account: Sequence[str], count: int, seed: int
) -> Counter[str]:
    chance, counts = random.Random(seed), Counter[str]()
    async with Window.open(chromium, (1280, 900)) as window:
        reader = PageReader(window)
        for number, url in enumerate(urls, 1):
            await window.goto(url)
            if account:
                await log_in(reader, *account)
            page = await reader.settle(lambda: reader.read_page(notes=True))
            while counts["trials"] < count * number / len(urls):
                facts, story = await trial(reader, page, chance) or ([], "")
                counts.update(facts)
                if faults := [fact for fact in facts if fact.startswith(("taken", "wrong"))]:
                    print(f"{faults[-1]}: {url}: {story}", file=sys.stderr)
    return counts


async def on_town(chromium: Chromium, count: int, seed: int) -> Counter[str]:
    with Town() as town:
        account = ACCOUNTS[0]
        return await measure(chromium, [f"{town.url}/login"], (), count // 2, seed) + await measure(
            chromium, [f"{town.url}/login"], (account.email, account.password), count // 2, seed
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("urls", nargs="*")
    parser.add_argument("--log-in", nargs=2, default=(), metavar=("USER", "PASSWORD"))
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    async with Chromium() as chromium:
        counts = await (
            measure(chromium, args.urls, args.log_in, args.count, args.seed)
            if args.urls
            else on_town(chromium, args.count, args.seed)
        )
    errors = counts["taken for insignificant"], counts["taken for significant"]
    print(f"significant, taken for insignificant: {errors[0]} of {counts['significant']}")
    print(f"insignificant, taken for significant: {errors[1]} of {counts['insignificant']}")
    print(f"reworded targets found again: {counts['reworded and found']} of {counts['reworded']}")
    print(f"wrong targets: {counts['wrong target']}; wrong commits: {counts['wrong commit']} of {counts['commits']}")
    print(f"classified rightly: {1 - sum(errors) / counts['trials']:.1%} of {counts['trials']}")


if __name__ == "__main__":
    asyncio.run(main())
