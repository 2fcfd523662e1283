"""Learns the contract of each step of a demonstration."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.teach.builder.attribution import operation
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.effects import JudgedEffect
from trodden_runner.traffic.learning import ContractLearner, Observed
from trodden_runner.traffic.requests import is_named, recent_replies
from trodden_taskgraph import limits
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.trail import Trail, entries_of, option_spellings
from trodden_taskgraph.format.contract import Contract, Write, WriteField
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.page.marker import Marker


class Contracts:
    """Is given the steps in order, and keeps the trail that a run of them would."""

    def __init__(
        self,
        demonstration: Demonstration,
        effects: Mapping[RecordedAction, JudgedEffect],
        site: Site,
        values: Mapping[str, str],
        secrets: Collection[str],
        trail: Trail,
    ) -> None:
        self._demonstration, self._effects, self._site = demonstration, effects, site
        self._values, self._secrets, self._trail = values, secrets, trail
        self._traffic = [one for recorded in demonstration.actions for one in recorded.exchanges]
        commits = (one for judged in effects.values() if judged.effect == "commit" for one in judged.writes)
        self._commits = {operation(one.exchange): one.exchange for one in commits if not (one.optional or one.opaque)}
        self._known_background: set[Write] = set()

    def learn(self, recorded: RecordedAction, step: Step, marker: Marker) -> tuple[Contract, ...]:
        judged, page, target = self._effects[recorded], recorded.snapshot, recorded.element
        public = {name: value for name, value in self._values.items() if name not in self._secrets}
        entries = entries_of(step, target, self._values, self._secrets)
        trail = self._trail.picking(step, page, target, public).entering(entries, page, step.optional)
        learner = ContractLearner(self._site, marker, self._traffic, self._demonstration.after(recorded))
        contract = learner.contract(list(self._with_contexts(recorded, trail)))
        held = judged.request in self._demonstration.held  # other writes may have been waiting for its reply
        contract = contract.replace(partial=recorded.by_person or held, held=held)
        background = [one for one in self._background(judged, learner) if one not in self._known_background]
        self._known_background.update(background)

        if recorded.option:
            spelled = [replace(one, spellings=option_spellings(recorded.option.element)) for one in entries]
            trail = trail.entering(spelled, page)
        self._trail = trail.leaving(step, target)
        contract = contract.replace(background=tuple(dict.fromkeys(background))[: limits.WRITES_PER_STEP])
        return (contract,) if step.action.causes_writes or background else ()

    def _with_contexts(self, recorded: RecordedAction, trail: Trail) -> Iterator[tuple[Observed, Context]]:
        for observed in self._effects[recorded].writes:
            replies = recent_replies(one for one in self._traffic if one.started < observed.exchange.started)
            yield observed, Context(recorded.snapshot, recorded.element, trail, self._values, replies.copy)
            trail = trail if observed.optional else replace(trail, committed=True)

    def _background(self, judged: JudgedEffect, learner: ContractLearner) -> Iterator[Write]:
        for observed in judged.background:
            exchange = observed.exchange
            # A tracker's origin is not added to the task: its requests need no permission.
            is_read = observed.safe and self._site.is_related(exchange.url)
            if not (exchange.is_document or self._site.slot_of(exchange.url) or is_read):
                continue
            write = learner.operation(exchange).replace(safe=observed.safe)
            commit = self._commits.get(operation(exchange))
            is_unnamed = write.method == SOCKET and not (write.opaque or is_named(exchange))
            if commit is None and not is_unnamed:
                yield write
            elif marks := _told_apart(exchange, commit, learner.marker):
                yield write.replace(fields=(*write.fields, *marks))


def _told_apart(background: Exchange, commit: Exchange | None, marker: Marker) -> list[WriteField]:
    """A word by which a call can be told from others at the same address. With none, it is not known as background."""
    return [
        WriteField(path=marker.label(path), source="operation", value=marker.label(values[0]))
        for path, values in background.message.fields.items()
        if re.fullmatch(r"[A-Za-z_.:/-]{2,40}", values[0]) and not (commit and commit.message.get(path) == values)
    ][:1]
