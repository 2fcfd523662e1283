"""Hostile request bodies, and the largest honest ones. Each is a path, and a function that makes the body."""

import json
import secrets
from itertools import cycle, islice

from bench.hub_seed import form
from tests.hubs import publication, report, variant
from trodden_taskgraph import limits
from trodden_taskgraph.format.version import Version

TASKS, REPORTS = "/api/v1/tasks", "/api/v1/reports"
JUST_UNDER = limits.BODY_COLLECTIONS - 1_000


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body, separators=(",", ":")).encode()


def unknown_keys(count=700_000):
    return {f"k{number}": 0 for number in range(count)}


def with_variant(**fields):
    body = publication()
    body["version"]["body"][1]["variants"][0] |= fields
    return body


def with_version(**fields):
    body = publication()
    body["version"] |= fields
    return body


def with_locator(*hops):
    return with_variant(target=variant("Permits")["target"] | {"locators": [hops]})


def filters(depth):
    """Both branches of each filter are faulty, so stopping at a list's first fault is not enough."""
    inner = [filters(depth - 1)] if depth else 0
    return {"by": "filter", "has": inner, "has_not": inner}


def calls(count):
    """Steps that each keep 2,000 outputs. The last repeats the names of the one before."""
    kept = ({f"o{min(step, count - 2)}_{number}": "x" for number in range(2_000)} for step in range(count))
    steps = ({"action": {"do": "call", "task": "a", "keep": keep}, "effect": "read"} for keep in kept)
    return [{"node": "step", "step": step, "variants": [{"page": {"url": "/"}}]} for step in steps]


def long_task(**more):
    """As many steps as a task can have, with pages so full that it nearly fills a request."""
    opening, *steps = form(1).data()["body"]
    for node in steps:
        node["variants"][0]["tree"]["form"] *= 7
    return with_version(body=[opening, *islice(cycle(steps), limits.STEPS - 1)], **more)


def reports(count, **fields):
    return {"reports": [report(**fields) for _ in range(count)]}


def repairs(count):
    return [{"step": 2, "variant": variant(f"Licences {number}")} for number in range(count)]


LONG = publication("long", *(f"Next {number}" for number in range(limits.STEPS - 1)))
PUBLISHED = (publication(), LONG)  # what the reports are of
ADAPTED = ["followed", "adapted", "followed"]
HOSTILE = {
    "empty reports": (REPORTS, lambda: {"reports": [{}] * 3_000_000}),
    "fewer empty reports": (REPORTS, lambda: {"reports": [{}] * JUST_UNDER}),
    "wrong step results": (REPORTS, lambda: reports(500, steps=[0] * 1_900)),
    "too many repairs": (REPORTS, lambda: reports(200, steps=ADAPTED, repairs=repairs(200))),
    "unknown keys, sign-up": ("/api/v1/accounts", unknown_keys),
    "unknown keys, task": (TASKS, unknown_keys),
    "unknown keys among lists": (TASKS, lambda: unknown_keys() | {f"k{n}": [] for n in range(0, 700_000, 1_000)}),
    "unknown keys, step": (TASKS, lambda: with_variant(**unknown_keys())),
    "empty form elements": (TASKS, lambda: with_variant(tree={"form": [{}] * JUST_UNDER})),
    "numbers for labels": (TASKS, lambda: with_variant(tree={"others": [0] * 990_000})),
    "wrong attributes": (TASKS, lambda: with_variant(**variant("Permits", attributes=unknown_keys()))),
    "many sites": (TASKS, lambda: with_version(site=dict.fromkeys(unknown_keys(400_000), "http://a"))),
    "tree of filters": (TASKS, lambda: with_locator(filters(15))),
    "many outputs": (TASKS, lambda: with_version(body=calls(100))),
    "long unknown tag": (TASKS, lambda: with_locator({"by": "x" * 9_000_000})),
    "fault after a long task": (TASKS, lambda: long_task(viewport=[0, 0])),
    "long personal key": (
        TASKS,
        lambda: with_variant(**variant("Permits", attributes={"k" * 90_000: "ada@example.org"})),
    ),
    "commas in strings": (TASKS, lambda: b"[" + b'",",' * 2_400_000 + b"0]"),
    "escapes": (TASKS, lambda: b'"' + b"\\ud83d\\ude00" * 800_000 + b'"'),
    "empty examples": ("/api/v1/predictor/examples", lambda: {"examples": [{}] * JUST_UNDER}),
    "empty leases": ("/api/v1/leases", lambda: {"tasks": [{}] * JUST_UNDER}),
    "form of many fields": ("/join", lambda: b"a=%41&" * 1_500_000),
}
HONEST = {
    "longest task": (TASKS, long_task),
    "longest reports": (
        REPORTS,
        lambda: reports(
            limits.REPORTS_PER_BATCH,
            task="ada/long",
            version=Version(**LONG["version"]).digest(),
            steps=["followed"] * limits.STEPS,
        ),
    ),
    "most repairs": (REPORTS, lambda: reports(limits.REPORTS_PER_BATCH, steps=ADAPTED, repairs=repairs(4))),
    "most examples": (
        "/api/v1/predictor/examples",
        lambda: {
            "examples": [
                {"id": secrets.token_hex(16), "signs": {"changed": 0.5, "twins": 1}, "needed": True}
                for _ in range(limits.EXAMPLES_PER_BATCH)
            ]
        },
    ),
    "most leases": (
        "/api/v1/leases",
        lambda: {"tasks": [{"task": f"{'a' * 39}/{'b' * 80}", "version": "0" * 32}] * 500},
    ),
}
