"""Says whether a trial has come to the stretch's goal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from trodden_runner.engine import contexts
from trodden_runner.rehearsal.fields import Recognize, unpicked
from trodden_runner.rehearsal.navigation import is_taught_page
from trodden_runner.rehearsal.presses import may_be_sender
from trodden_runner.rehearsal.route import Steps, aligned, route_of
from trodden_runner.rehearsal.script import Played, Trial
from trodden_runner.rehearsal.session import SessionCopy
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.repair.proposals import Route, Way
from trodden_runner.traffic.expected import ExpectedWrites, Objection, Sent
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.describe import address_of
from trodden_taskgraph.contract.operations import names_action
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.site import ids_in, local_part
from trodden_taskgraph.language import contrast, has_opposite
from trodden_taskgraph.match.justification import MORE_WORDS
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.snapshot import Snapshot


@dataclass(frozen=True)
class Judge:
    stretch: Stretch
    copy: SessionCopy
    recognize: Recognize

    def arrival(self, trial: Trial) -> Route | None:
        """The route, if the trial has reached the page of a step that the run can go on with."""
        stretch, waiting = self.stretch, unpicked(self.stretch, trial)
        entered = {one.step for one in trial.script if one.recognized}
        for place, step in enumerate(stretch.steps):
            before = stretch.steps[:place]
            if any(one in waiting or (one.part == "input" and one not in entered) for one in before):
                break
            if step.index >= stretch.lost.index and self._is_page_of(step, trial):
                trial = _without(
                    trial, [one for one in trial.played if one.act.may_be or one.act.step not in (None, *before)]
                )
                if (steps := aligned(trial, before)) is None:
                    break
                reason = f"in a rehearsal it led to the taught page, {local_part(trial.page.url)}"
                target = self.recognize(step, trial.page)
                if steps[-1] is None and target is None:
                    break  # the last moves would belong to a step that is not found yet
                return route_of(stretch, trial, steps, before, Way(reason=reason), (step, target))
        return None

    def _is_page_of(self, step: Pending, trial: Trial) -> bool:
        """By its address. Where no request will confirm it, the taught heading and target will do as well."""
        stretch, page, presses = self.stretch, trial.page, [one for one in trial.played if one.act.is_press]
        if all(one.act.recognized for one in presses) or not trial.script[-1].is_press:
            return False
        at_address = self._is_at_address(step, page)
        if step is not stretch.lost and step.node.taught.page != stretch.lost.node.taught.page and at_address:
            return page.url != presses[-1].page.url
        if stretch.sender or not step.on(page).has_taught_heading or not self.recognize(step, page):
            return False
        if step is stretch.lost and at_address:
            return True
        has_moved_on = bool(page.heading) and page.heading != presses[0].page.heading
        return has_moved_on and not self._may_be_another_record(step, page)

    def _is_at_address(self, step: Pending, page: Snapshot) -> bool:
        picked = step.page.record_picked or any(one.keys for one in self.stretch.steps if one.index < step.index)
        return is_taught_page(page.url, step.node.taught.page, self.copy.original.site, step.page.values, picked)

    def _may_be_another_record(self, step: Pending, page: Snapshot) -> bool:
        """Every record's page has the same heading and form, and an address that differs only at its end."""
        taught, now = (urlsplit(one).path.rstrip("/").rpartition("/") for one in (step.node.taught.page.url, page.url))
        is_sibling = bool(now[0]) and now[0] == taught[0] and now[2] != taught[2]
        picked = any(one.keys for one in self.stretch.steps) or step.page.record_picked
        return not picked and (is_sibling or ids_in(page.url) != ids_in(step.node.taught.page.url))

    def request(self, trial: Trial) -> Route | Objection | None:
        """The route, if the trial's request is the taught one in every field."""
        stretch, sender, last = self.stretch, self.stretch.steps[-1], trial.played[-1]
        if trial.sent is None or (steps := aligned(trial, stretch.steps)) is None or unpicked(stretch, trial):
            return None
        if not (last.act.recognized or may_be_sender(sender, last.page, last.element)):
            return None
        if not self._page_allows(sender, last.page, trial):
            return None
        context = self._context(trial, steps)
        if unread := sender.on(last.page).translated:
            context = contexts.in_another_language(context, (one.element for one in trial.played), stretch.edits_record)
        result = ExpectedWrites(stretch.contracts, context, self.copy.original.site, exact=True).match(trial.sent)
        if not isinstance(result, Sent):
            return result
        reason = f"in a rehearsal it led to the taught request, {address_of(trial.sent.message)}"
        return route_of(stretch, trial, steps, stretch.steps, Way(reason=reason, presets_checked=unread))

    def _page_allows(self, sender: Pending, page: Snapshot, trial: Trial) -> bool:
        """Another page may send the same request for another purpose, unless the request's address says what it is."""
        if self._is_at_address(sender, page) or all(one.recognized for one in trial.script[:-1] if one.is_press):
            return True
        view = sender.on(page)
        if not view.translated and contrast(view.query.tree.heading, page.heading):
            return False
        # Almost any heading fills a shared task's gap. Then the form itself must be the taught one, label for label.
        form = [*(one for one in trial.script if not one.is_press), trial.script[-1]]
        same_form = len(form) > 1 and all(one.recognized for one in form) and not has_opposite(page.heading)
        is_known = same_form or not gaps.is_blank(sender.node.taught.tree.heading)
        alike = view.translated or (is_known and text_similarity(view.query.tree.heading, page.heading) >= MORE_WORDS)
        stayed = page.url == self.stretch.url
        return (
            stayed
            or names_action(self.stretch.write, by_address=True)
            or (alike and not self._may_be_another_record(sender, page))
        )

    def _context(self, trial: Trial, steps: Steps) -> Context:
        """The sender's context, as a run that did the same would have it."""
        copy, trail, context = self.copy, self.stretch.trail, Context()
        for played, step in zip(trial.played, steps, strict=True):
            if step:
                values = {**step.page.values, **copy.secrets.values}
                version, traffic = copy.original.version, copy.window.traffic
                context = contexts.step_context(version, step.node, played.page, played.element, trail, values, traffic)
                trail = contexts.trail_after(step.node, context.trail, played.element, played.entered)
        return context


def _without(trial: Trial, unwanted: Sequence[Played]) -> Trial:
    kept = tuple(one for one in trial.played if all(one is not other for other in unwanted))
    return replace(trial, script=tuple(one.act for one in kept), played=kept)
