"""Prints what leaked and what was lost, and holds the figures against their targets."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from bench.leaks import labels
from bench.leaks.recorded import Hub
from bench.leaks.scenes import Record
from bench.leaks.search import Find, Search, Value

LEAST_PLANTED = 500
MOST_SHOWN_LEAKS = 0.005
LEAST_LABELS = 0.95
LEAST_IN_EXPORTS = 0.05  # a search that finds less in tasks that nobody anonymized is itself broken
IN_EVERY_TASK = Value("word", "locators", (), ())  # shows that the wire and the database were really read


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.2%})" if whole else "0 of 0"


def _by_page(body: Any) -> Iterator[tuple[str, Any]]:
    """A request's parts, each with the address of the page that it tells of."""
    if not isinstance(body, dict):
        return
    nodes = body["version"]["body"] if "visibility" in body else []
    for node in nodes:
        yield node["variants"][0]["page"]["url"], node
    if nodes:
        yield nodes[-1]["variants"][0]["page"]["url"], body["version"] | {"body": []}  # the outcome, above all
    for holder in (body, *body.get("reports", ())):
        for repair in holder.get("repairs", ()):
            yield repair["variant"]["page"]["url"], repair


def _finds(record: Record, hub: Hub, search: Search) -> list[Find]:
    finds = []
    for stage, name, sent in record.wire:
        where = f"{name} on {stage}, {sent.line}"
        finds += search.in_document([sent.line, sent.headers], f"{where} head")
        finds += search.in_document(sent.body, f"{where} $")
    finds += search.in_document(hub.tables(), "hub.db")
    listed = {find.value for find in finds}
    for file in hub.home.glob("hub.db*"):
        finds += [find for find in search.in_bytes(file.read_bytes(), file.name) if find.value not in listed]
    return finds


def _print_leaks(finds: list[Find], typed: set[Value]) -> None:
    places: dict[Value, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for find in finds:
        places[find.value][f"{find.part!r} in {find.text[:200]!r}"].append(find.path)
    for value, texts in places.items():
        print(f"LEAK    {'typed' if value in typed else 'shown'} {value.kind} {value.text!r}")
        for text, paths in texts.items():
            stored = sum(path.startswith("hub.db") for path in paths)
            print(f"          {text}\n            at {paths[0]} ({len(paths) - stored} on the wire, {stored} stored)")


def report(record: Record, hub: Hub, values: list[Value], whole: bool) -> bool:
    """Whether every target is met. Only a `whole` run has to plant enough."""
    search = Search(values)
    finds = _finds(record, hub, search)
    leaked = {find.value for find in finds}
    _print_leaks(finds, record.typed)
    found = labels.survival(record, search)
    for (stage, text), label in found.items():
        if label.lost_in:
            tasks = ", ".join(name.removeprefix(f"{stage}-") for name in label.lost_in)
            print(f"lost    {'content' if label.content else 'label':8}{stage:21}{text!r} in {tasks}")

    # A leak counts even if its value was never seen whole on a page.
    typed, shown = record.typed, (record.shown | leaked) - record.typed
    planted = typed | shown
    exported = planted & {find.value for task in record.taught.values() for find in search.in_document(task.export)}
    pages: dict[tuple[str, str], bool] = defaultdict(bool)
    for stage, _, sent in record.wire:
        for url, part in _by_page(sent.body):
            pages[stage, url] |= bool(search.in_document(part))
    reports = [one for *_, sent in record.wire if isinstance(sent.body, dict) for one in sent.body.get("reports", ())]
    repairs = sum(len(one.get("repairs", ())) for one in reports)
    groups = {
        "control labels kept": [label for label in found.values() if not label.content],
        "those marked content": [label for label in found.values() if label.content],
        "both together": list(found.values()),
    }
    kept = {title: (sum(not label.lost_in for label in group), len(group)) for title, group in groups.items()}

    kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(one.kind for one in planted).items()))
    print(
        f"\n{len(record.taught)} tasks taught; {len(record.wire)} requests, {len(reports)} reports, {repairs} repairs"
    )
    print(f"planted: {len(planted)} ({kinds})")
    print(f"in the teachers' own exports: {len(exported)} ({len(exported & typed)} typed)")
    print(f"typed values leaked: {_share(len(leaked & typed), len(typed))}")
    print(f"shown values leaked: {_share(len(leaked & shown), len(shown))}")
    print(f"pages with any leak: {_share(sum(pages.values()), len(pages))}")
    for title, counts in kept.items():
        print(f"{title}: {_share(*counts)}")
    for user, where in (("second", "the same release"), ("third", "a newer release")):
        ends = [status for who, status, _ in record.runs if who == user]
        print(f"pulled tasks done on {where}: {_share(ends.count('done'), len(ends))}")

    read = {find.path.startswith("hub.db") for find in _finds(record, hub, Search([IN_EVERY_TASK])) if find.text}
    targets = {
        f"at least {LEAST_PLANTED} values planted": len(planted) >= LEAST_PLANTED or not whole,
        "no typed value leaks": bool(typed) and not leaked & typed,
        f"under {MOST_SHOWN_LEAKS:.1%} of the rest leak": len(leaked & shown) < MOST_SHOWN_LEAKS * len(shown),
        f"at least {LEAST_LABELS:.0%} of labels survive": all(
            kept[title][0] >= LEAST_LABELS * kept[title][1] > 0 for title in ("control labels kept", "both together")
        ),
        "every task is taught and published": not record.failures,
        "repairs reach the hub": repairs > 0 or not whole,
        "the search finds the tasks on the wire and in the database": len(read) == 2,
        "the search finds values in the exports": len(exported) > LEAST_IN_EXPORTS * len(planted),
    }
    for target, met in targets.items():
        if not met:
            print(f"MISSED  {target}")
    return all(targets.values())
