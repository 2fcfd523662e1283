"""The controls that a rehearsal may press on a page, each with a cost that says how soon it is tried."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from trodden_runner.rehearsal.fields import Recognize, unpicked
from trodden_runner.rehearsal.links import Links, words_of
from trodden_runner.rehearsal.navigation import Navigation
from trodden_runner.rehearsal.script import CLICK, HOVER, Act, Trial
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.repair.acceptance import contradiction, request_suffices
from trodden_runner.repair.harmless import changes_route, label_of, leaves_page
from trodden_taskgraph.format.actions import Click
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.similarity import compare, text_similarity
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page.hints import find_hinted
from trodden_taskgraph.snapshot import LiveElement, Snapshot

# What each kind of press costs, before up to 1 is added for being unlike what was taught.
COSTS = {
    "recognized": 0.0,
    "proposed": 0.1,  # by a stored variant or the crowd
    "taught page": 0.2,
    "sender": 0.3,
    "known page": 0.6,  # another task's
    "opener": 0.8,
    "link": 1.0,
    "button": 1.2,
    "old link": 1.7,  # it was on the taught page, and was not the way then
    # These are added to the above.
    "skipped step": 0.3,  # for each step on the way that a recognized target lies beyond
    "detour": 1.0,  # the taught way goes on from this page too
    "passed over": 1.0,  # it was there before the last press too
}


@dataclass(frozen=True)
class Press:
    acts: tuple[Act, ...]  # the last one presses; those before it make its control appear
    cost: float
    leaves: bool = False  # the page, so nothing need be filled in first


@dataclass(frozen=True)
class Presses:
    stretch: Stretch
    site: Site
    navigation: Navigation
    recognize: Recognize
    trial: Trial
    senders: Sequence[LiveElement] = ()  # the controls that have sent the request in earlier trials

    def __iter__(self) -> Iterator[Press]:
        page, pending = self.trial.page, self._pending()
        known = list(self._recognized(pending))
        yield from known
        taken = {one.acts[-1].element.ref for one in known}
        has_taught_way = any(one.acts[0].step is not self.stretch.sender for one in known)
        proposed = {one.element.ref: one for one in self._proposed(pending)}
        yield from (Press((one,), COSTS["proposed"]) for one in proposed.values() if one.action == HOVER)
        twins = Counter((one.role, one.title) for one in page.elements if one.listed and one.shown)
        picks = [one for one in pending if one.keys]
        for element in (one for one in page.elements if one.role in PRESSED and not one.disabled):
            own_row = any(one.picks(element) for one in picks)
            of_another_row = element.listed and twins[element.role, element.title] > 1
            is_offered = element.ref not in taken and (own_row or (element.shown and not of_another_row))
            if (
                is_offered
                and not self._is_pointless(element)
                and (press := self._press(element, pending, element.ref in proposed))
            ):
                if proposal := proposed.get(element.ref):
                    press = replace(press, acts=(replace(press.acts[0], hint=proposal.hint),), cost=COSTS["proposed"])
                yield replace(press, cost=press.cost + has_taught_way * COSTS["detour"])
        yield from self._other_senders(pending, taken)

    def _pending(self) -> list[Pending]:
        """The steps that the next press may stand for. None beyond a record that has not been picked yet."""
        pressed = (one.step for one in self.trial.script if one.recognized and one.step and one.step.part == "way")
        done = max((one.index for one in pressed), default=-1)
        waiting = unpicked(self.stretch, self.trial)
        steps = (one for one in self.stretch.steps if one.part in ("way", "sender") and one.index > done)
        return [one for one in steps if not waiting or one.index <= waiting[0].index or one.keys == waiting[0].keys]

    def _recognized(self, pending: Sequence[Pending]) -> Iterator[Press]:
        taken = set[str]()
        for skipped, step in enumerate(pending):
            element = self.recognize(step, self.trial.page)
            if element and element.ref not in taken and not element.disabled:
                taken.add(element.ref)
                act = Act(element, step.node.step.action, step, recognized=True)
                yield Press((act,), COSTS["recognized"] + skipped * COSTS["skipped step"])

    def _proposed(self, pending: Sequence[Pending]) -> Iterator[Act]:
        """What the stored variants and the crowd's repairs of these steps press, as far as the page shows it."""
        page = self.trial.page
        for step in (*pending, *self.stretch.parts("input"), *self.stretch.parts("end")):
            rows = step.node.step.target.row if step.node.step.target else ()
            for hint, variant in (
                *((None, one) for one in step.node.variants),
                *((one, one.variant) for one in step.hints),
            ):
                wanted = [(one.do, one.target.element, one.row) for one in variant.moves if one.target]
                wanted += [("click", variant.target.element, rows)] if hint and variant.target else []
                for do, element, row in wanted:
                    if found := find_hinted(element, row, step.page.values, page):
                        yield Act(found, HOVER if do == "hover" else CLICK, hint=hint)

    def _press(self, element: LiveElement, pending: Sequence[Pending], is_proposed: bool) -> Press | None:
        page = self.trial.page
        may_send = self._may_send(element, pending)
        ways = [one for one in pending if one.part == "way" and not contradiction(one.on(page), element)]
        # A label that names another action, or a control that chooses something, is no mere way to the form.
        is_innocent = not self.navigation.names_other_action(label_of(element)) or bool(ways)
        leads_on = is_innocent and not (element.state or element.role == "option" or self._answers_notice(element))
        if leaves_page(element, page.url) or (is_proposed and changes_route(element, page.url)):
            picks = [one for one in pending if one.picks(element)]
            if leads_on and (
                kind := Links(self.stretch, self.site, self.navigation, self.trial).kind(element, picks, is_proposed)
            ):
                cost = COSTS[kind] + self._unlikeness(element, ways)
                return Press((Act(element, CLICK, reads=True),), cost, leaves=True)
            # It is of use only if it sends the request, as the taught link did.
            on_site = self.site.slot_of(urljoin(page.url, element.attributes["href"])) is not None
            leads_on, may_send = False, may_send and on_site and self.stretch.steps[-1].taught.role == "link"
        elif re.fullmatch(r"/[^#]*", element.attributes.get("href", "")):
            return None  # a link to this very page
        if not (may_send or leads_on) or element.attributes.get("type") == "reset" or element.expanded:
            return None
        opens = leads_on and element.expanded is False
        sender = self.stretch.steps[-1]
        is_likely = may_send and not opens and self._has_entries(sender)
        if any(one.likeness == element.likeness for one in self.senders):
            cost = COSTS["sender"]
        else:
            cost = COSTS["sender" if is_likely else "opener" if opens else "button"] + self._passed_over(element)
            cost += self._unlikeness(element, [sender] if is_likely else ways)
        action = sender.node.step.action if may_send and not leads_on else CLICK
        return Press((Act(element, action, reads=opens, leads_on=leads_on),), cost)

    def _may_send(self, element: LiveElement, pending: Sequence[Pending]) -> bool:
        sender = self.stretch.sender
        if sender is None or sender not in pending or not isinstance(sender.node.step.action, Click):
            return False
        return may_be_sender(sender, self.trial.page, element)

    def _has_entries(self, sender: Pending) -> bool:
        """Whether each input may have found its field, so that this page may be the form."""
        covered = {step for one in self.trial.script for step in (one.step, *one.may_be)}
        return all(one in covered for one in self.stretch.parts("input") if not one.node.step.optional)

    def _answers_notice(self, element: LiveElement) -> bool:
        """Whether it is a button of a box that the page shows by itself, which may ask for the user's consent."""
        page, presses = self.trial.page, [one for one in self.trial.played if one.act.is_press]
        was_opened = any(one.page.document == page.document for one in presses)
        is_menu = element.region in SIDE_REGIONS or (leaves_page(element, page.url) and element.region != "dialog")
        return bool(element.layer) and not (is_menu or was_opened)

    def _is_pointless(self, element: LiveElement) -> bool:
        """Whether it could have been pressed before the last guess, which has brought up no field."""
        played = self.trial.played
        guesses = [
            n for n, one in enumerate(played) if one.act.is_guessed_press and one.page.url == self.trial.page.url
        ]
        if not guesses or any(not one.act.is_press for one in played[guesses[0] :]):
            return False
        was = played[guesses[-1]].page.same_as(element)
        return was is not None and was.shown and not was.disabled

    def _passed_over(self, element: LiveElement) -> float:
        before = next((one.page for one in reversed(self.trial.played) if one.act.is_press), None)
        was = before.same_as(element) if before and before.document == self.trial.page.document else None
        return COSTS["passed over"] if was and was.shown else 0

    def _unlikeness(self, element: LiveElement, steps: Sequence[Pending]) -> float:
        """A link may be named after the form that it leads to, in its text or in its address."""
        words = text_similarity(words_of(element), self.stretch.topic)
        return 1 - max([words, *(compare(one.taught, element).total for one in steps)])

    def _other_senders(self, pending: Sequence[Pending], taken: set[str]) -> Iterator[Press]:
        """A sender that is no click, such as a box that saves itself, or the Enter key in a field."""
        sender = self.stretch.sender
        if sender is None or sender not in pending or isinstance(action := sender.node.step.action, Click):
            return
        for element in self.trial.page.elements:
            fits = element.shown and element.ref not in taken and element.role == sender.taught.role
            if fits and may_be_sender(sender, self.trial.page, element):
                cost = COSTS["sender"] + self._unlikeness(element, [sender])
                yield Press((Act(element, action, sender, leads_on=False),), cost)


def may_be_sender(sender: Pending, page: Snapshot, element: LiveElement) -> bool:
    """Whether the control would be accepted, if it proved to send the request."""
    return request_suffices(sender.node, element) and not contradiction(sender.on(page), element)
