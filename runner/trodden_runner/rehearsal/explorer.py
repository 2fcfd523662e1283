"""Searches for a script that comes to the stretch's goal. It tries the likeliest presses first, within limits."""

import heapq
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from urllib.parse import urljoin

from trodden_runner.rehearsal.fields import ATTEMPTS, entries_for, unpicked
from trodden_runner.rehearsal.presses import Press, Presses
from trodden_runner.rehearsal.script import HOVER, Act, Script, Trial, key_of
from trodden_runner.rehearsal.session import SessionCopy
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.rehearsal.tracing import Tracer
from trodden_runner.rehearsal.verdict import Judge
from trodden_runner.repair.acceptance import objection
from trodden_runner.repair.harmless import leaves_page
from trodden_runner.repair.proposals import Found, Route
from trodden_runner.repair.strategies import relocation, widget
from trodden_runner.repair.strategies.model import SHORTLIST
from trodden_runner.traffic.expected import Objection
from trodden_taskgraph import limits
from trodden_taskgraph.format.site import ids_in
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.snapshot import LiveElement, Snapshot

MOST_GUESSES = 5  # presses in one script that are not recognized
MOST_ROUNDS = 4  # of filling in one page, whose entries may bring up more fields
OTHER_ENTRIES = 1.5  # the cost of filling a page in another way
TAUGHT_FORM = -3.0  # the cost of reaching a form with the taught address, so that it is tried before further links
TRIALS_ALONE = 10  # before a model is asked
TRIALS_PER_ANSWER = 4
MOST_QUESTIONS = 6

# Given a page and some of its controls, returns the one that most likely leads to the step.
Advise = Callable[[Pending, Snapshot, Sequence[LiveElement]], Awaitable[LiveElement | None]]


@dataclass(order=True)
class Branch:
    cost: float
    number: int
    script: Script = field(compare=False)
    attempt: int = field(default=0, compare=False)  # of filling in the page that it ends on
    page: Snapshot | None = field(default=None, compare=False)  # on which its last press is made


class Explorer:
    def __init__(self, stretch: Stretch, copy: SessionCopy, advise: Advise | None) -> None:
        self._stretch, self._copy, self._advise = stretch, copy, advise
        self._judge = Judge(stretch, copy, self._recognize)
        self._numbers = count()
        self._queue = [Branch(0, next(self._numbers), ())]
        self._seen: set[object] = set()  # states of the page, and links
        self._senders: list[LiveElement] = []
        self._asked: set[int] = set()
        self._deadline = 0.0
        self.objection: Objection | None = None  # to the nearest thing to the taught request
        self.hints_tried: set[str] = set()
        self.hints_refused: set[str] = set()  # their press could not be made, or tried to do something to the site

    async def route(self, seconds: float) -> Route | None:
        self._deadline = time.monotonic() + seconds
        if route := await self._explore(TRIALS_ALONE if self._advise else limits.REHEARSAL_TRIALS):
            return route
        for _ in range(MOST_QUESTIONS):
            if not await self._ask_model():
                break
            if route := await self._explore(min(self._copy.trials + TRIALS_PER_ANSWER, limits.REHEARSAL_TRIALS)):
                return route
        return await self._explore(limits.REHEARSAL_TRIALS)

    async def _explore(self, until: int) -> Route | None:
        while self._queue and self._copy.trials < until and time.monotonic() < self._deadline:
            if route := await self._try(heapq.heappop(self._queue)):
                return route
        return None

    async def _try(self, branch: Branch) -> Route | None:
        if branch.attempt and self._senders:
            return None  # the entries were not what kept the form from being sent
        script = await self._with_hover(branch.script)
        self.hints_tried.update(one.hint.id for one in script or () if one.hint)
        if script is None or (trial := await self._copy.play(script)) is None:
            self.hints_refused.update(one.hint.id for one in (script or ())[-1:] if one.hint)
            return None
        if trial.sent:
            return await self._complete(trial)
        if script and not branch.attempt:
            last = script[-1]
            is_taught_way = last.recognized and last.step is not self._stretch.sender
            if not (last.leads_on and (is_taught_way or self._state(trial) not in self._seen)):
                return None
            if last.is_guessed_press and self._reaches_another_record(trial):
                return None
            if route := self._judge.arrival(trial):
                return route
        self._seen.add(self._state(trial))
        if sum(one.is_guessed_press for one in script) < MOST_GUESSES:
            cost = branch.cost + TAUGHT_FORM * (not branch.attempt and self._reaches_taught_form(trial))
            await self._expand(replace(branch, script=script, cost=cost), trial)
        return None

    def _reaches_taught_form(self, trial: Trial) -> bool:
        sends = self._stretch.steps[-1].taught.sends
        if not (trial.played and sends.partition(" ")[2]):
            return False
        was, now = (any(one.sends == sends for one in page.elements) for page in (trial.played[-1].page, trial.page))
        return now and not was

    def _reaches_another_record(self, trial: Trial) -> bool:
        """Whether a button, such as "next", has opened a record that no step picked. A link is checked beforehand."""
        last = trial.played[-1]
        if "href" in last.element.attributes and leaves_page(last.element, last.page.url):
            return False
        is_picked = any(one.picks(last.element) for one in self._stretch.steps)
        return not is_picked and not ids_in(trial.page.url) <= ids_in(last.page.url)

    async def _with_hover(self, script: Script) -> Script | None:
        """A row's buttons may show only while the pointer is over it."""
        if not script or script[-1].element.shown:
            return script
        if not (trial := await self._copy.play(script[:-1])) or not (hidden := trial.page.same_as(script[-1].element)):
            return None
        mates = (one for one in trial.page.elements if one.shown and one.row == hidden.row)
        return next(((*script[:-1], Act(one, HOVER), script[-1]) for one in mates), None)

    def _state(self, trial: Trial) -> object:
        shown = frozenset((one.likeness, one.path) for one in trial.page.elements if one.shown)
        entered = frozenset(one.key[:2] for one in trial.script if not one.is_press)
        return trial.page.url, shown, entered, len(unpicked(self._stretch, trial))

    async def _expand(self, branch: Branch, bare: Trial) -> None:
        """Fills the page in, and queues each press that may follow."""
        trial = bare
        for _ in range(MOST_ROUNDS):
            if not (entries := entries_for(self._stretch, trial, self._recognize, branch.attempt)):
                break
            if not branch.attempt and any(one.may_be for one in entries):
                self._queue_other_entries(branch.cost, trial, entries)
            if not await self._copy.play((*trial.script, *entries)) or not (filled := await self._copy.refreshed()):
                return
            trial = filled
        self._seen.add(self._state(trial))
        original, waiting = self._copy.original, unpicked(self._stretch, trial)
        presses = Presses(self._stretch, original.site, original.navigation, self._recognize, trial, self._senders)
        for press in sorted(presses, key=lambda one: one.cost):
            if not (press.leaves and self._is_visited(press, trial)):
                before = bare if press.leaves and not waiting else trial
                self._push(branch.cost + press.cost, (*before.script, *press.acts), page=trial.page)

    def _queue_other_entries(self, cost: float, trial: Trial, first: Sequence[Act]) -> None:
        tried = {key_of(tuple(first))}
        for attempt in range(1, len(ATTEMPTS)):
            if (key := key_of(tuple(entries_for(self._stretch, trial, self._recognize, attempt)))) not in tried:
                self._push(cost + len(tried) * OTHER_ENTRIES, trial.script, attempt)
                tried.add(key)

    def _is_visited(self, press: Press, trial: Trial) -> bool:
        link = press.acts[-1].element
        picks = any(one.picks(link) for one in self._stretch.steps)
        key = urljoin(trial.page.url, link.attributes["href"]), len(unpicked(self._stretch, trial)), picks
        is_visited = key in self._seen or key[0] == self._stretch.url
        self._seen.add(key)
        return is_visited

    def _push(self, cost: float, script: Script, attempt: int = 0, page: Snapshot | None = None) -> None:
        heapq.heappush(self._queue, Branch(cost, next(self._numbers), script, attempt, page))

    async def _complete(self, trial: Trial) -> Route | None:
        """The request has been seen. What remains is to find each value's field, and to check all of it."""
        self._senders.append(trial.played[-1].element)
        script = await Tracer(self._stretch, self._copy, trial).final_script()
        if script is None or not (final := await self._copy.result_of(script)):
            return None
        # An earlier trial that did the same may have had fields in it that it left alone.
        played = (one for one in final.played if one.act.action)
        final = replace(
            final, script=script, played=tuple(replace(one, act=act) for one, act in zip(played, script, strict=True))
        )
        result = self._judge.request(final)
        if isinstance(result, Objection):
            self.objection = self.objection or result
            return None
        return result

    def _recognize(self, step: Pending, page: Snapshot) -> LiveElement | None:
        """The step's target, if the run would accept it without a rehearsal."""
        if step.used and (used := page.same_as(step.used)) and used.shown:
            return used
        search = self._copy.search(step, page)
        found: Found | None = search.find_stored()
        if found is None:
            match = search.match()
            found = relocation.found(match) if isinstance(match, Match) else widget.find_other_widget(search)
        return found.element if found and not objection(search.page, found, self._copy.secrets.names) else None

    async def _ask_model(self) -> bool:
        """Moves the model's choice to the front of the queue. False if there is nothing to ask about."""
        waiting = sorted(one for one in self._queue if one.page and one.number not in self._asked)
        if not (self._advise and waiting and (page := waiting[0].page)):
            return False
        listed, began = [one for one in waiting if one.page is page][:SHORTLIST], time.monotonic()
        chosen = await self._advise(self._stretch.lost, page, [one.script[-1].element for one in listed])
        self._deadline += time.monotonic() - began
        self._asked.update(one.number for one in listed)
        for branch in (one for one in listed if one.script[-1].element is chosen):
            branch.cost = min(-2, self._queue[0].cost - 1)
            branch.script = (*branch.script[:-1], replace(branch.script[-1], advised=True))
            heapq.heapify(self._queue)
        return True
