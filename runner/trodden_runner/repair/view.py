"""A snapshot of the page, together with what a step is looking for on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.refill import fill_gaps
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.text.words import steady


@dataclass(frozen=True)
class PageView:
    node: StepNode
    values: Mapping[str, str]
    upcoming: Sequence[tuple[int, StepNode]] = ()  # the steps that follow, each with its index
    record_picked: bool = False  # a parameter has picked the record that the page shows
    snapshot: Snapshot = field(default_factory=Snapshot)
    pruned: bool = False  # the snapshot has only the controls that could be the target, and their forms
    # By the variant's id, which stays unique while the variant is held: its query, and that query on some snapshot.
    _queries: dict[int, tuple[Variant, Query, Snapshot, Query]] = field(default_factory=dict, repr=False)

    @property
    def step(self) -> Step:
        return self.node.step

    @property
    def query(self) -> Query:
        """The target as it was taught, with this run's values filled in."""
        return self.query_for(self.node.taught)

    @property
    def has_taught_heading(self) -> bool:
        return steady(self.snapshot.heading) == steady(self.query.tree.heading)

    @cached_property
    def translated(self) -> bool:
        return not self.pruned and MatchContext(self.query, self.snapshot).translated

    def query_for(self, variant: Variant, step: Step | None = None) -> Query:
        """The query of a variant of this step or another, with the gaps that anonymizing left filled from the page."""
        if cached := self._queries.get(id(variant)):
            _, query, snapshot, refilled = cached
            if snapshot is self.snapshot or refilled is query:
                return refilled
        else:
            query = Query.of(step or self.step, variant, self.values, self.record_picked)
        refilled = fill_gaps(query, self.snapshot)
        self._queries[id(variant)] = variant, query, self.snapshot, refilled
        return refilled
