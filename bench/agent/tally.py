"""Rows and tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    arm: str
    site: str
    task: str
    kind: str
    goal: str
    ended: str  # as the agent tells it
    completed: bool  # the site's result is right
    proposals: int
    accepted: int
    approvals: int
    calls: int
    tokens: int
    seconds: float
    log: tuple[str, ...]

    @property
    def first_run(self) -> bool:
        return self.completed and self.accepted == self.proposals

    def __str__(self) -> str:
        result = "first-run" if self.first_run else "corrected" if self.completed else "FAILED"
        return (
            f"{self.arm:9} {self.site:16} {self.task:22} {self.kind:5} {result:9} {self.ended:9} "
            f"accepted {self.accepted:2}/{self.proposals:<2} approvals {self.approvals:2} calls {self.calls:2} "
            f"tokens {self.tokens:6} {self.seconds:4.0f} s"
        )


def _groups(rows: Sequence[Row]) -> dict[str, Callable[[Row], bool]]:
    groups: dict[str, Callable[[Row], bool]] = {
        "All": lambda row: True,
        "Later": lambda row: row.kind != "first",
        "Later, same job": lambda row: row.kind == "same",
        "Later, new job": lambda row: row.kind == "new",
    }
    for site in dict.fromkeys(row.site for row in rows):
        groups[f"Later, on {site}"] = lambda row, site=site: row.kind != "first" and row.site == site  # type: ignore[misc]
    return groups


def _table(*heads: str) -> str:
    return f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|"


def _sum(rows: Sequence[Row], figure: str) -> int:
    return sum(getattr(row, figure) for row in rows)


def summary(rows: Sequence[Row], baseline: str) -> str:
    arms = {arm: [row for row in rows if row.arm == arm] for arm in dict.fromkeys(row.arm for row in rows)}
    costs, lines = ("approvals", "calls", "tokens"), list[str]()
    for arm, own in arms.items():
        heads = ("First-run success", "Completed", "Saved", "Ran a stored task", "Proposals accepted")
        lines += ["", _table(f"Arm: {arm}", "Tasks", *heads, "Approvals a task", "Model calls a task", "Tokens a task")]
        for name, belongs in _groups(rows).items():
            if some := list(filter(belongs, own)):
                ends = [row.ended for row in some]
                counts = len(some), _sum(some, "first_run"), _sum(some, "completed"), *map(ends.count, ("saved", "ran"))
                accepted = f"{_sum(some, 'accepted')} of {_sum(some, 'proposals')}"
                means = (f"{_sum(some, cost) / len(some):,.{int(cost != 'tokens')}f}" for cost in costs)
                lines.append(f"| {' | '.join(map(str, (name, *counts, accepted, *means)))} |")
    for arm in (one for one in arms if one != baseline and baseline in arms):
        lines += ["", _table(f"{arm} ÷ {baseline}", "Tasks that both completed", "Approvals", "Model calls", "Tokens")]
        # A task that is given up costs little, which is no saving.
        pairs = [pair for pair in zip(arms[arm], arms[baseline], strict=False) if all(row.completed for row in pair)]
        for name, belongs in _groups(rows).items():
            if both := [pair for pair in pairs if belongs(pair[0])]:
                ours, theirs = zip(*both, strict=True)
                ratios = (f"{_sum(ours, cost) / max(_sum(theirs, cost), 1):.2f}" for cost in costs)
                lines.append(f"| {name} | {len(both)} | {' | '.join(ratios)} |")
    return "\n".join(lines)
