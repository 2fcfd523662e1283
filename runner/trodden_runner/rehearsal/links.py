"""Which of a page's links a rehearsal follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urljoin, urlsplit

from trodden_runner.rehearsal.navigation import Navigation, is_taught_page, shape_of
from trodden_runner.rehearsal.script import Trial
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.format.site import Site, ids_in
from trodden_taskgraph.match.justification import RELATED
from trodden_taskgraph.match.rows import is_exactly
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import code_words

Kind = Literal["taught page", "known page", "link", "old link"]


def words_of(control: LiveElement) -> str:
    return f"{control.title} {code_words(control.attributes.get('href', ''))}"


@dataclass(frozen=True)
class Links:
    stretch: Stretch
    site: Site
    navigation: Navigation
    trial: Trial

    def kind(self, link: LiveElement, picks: Sequence[Pending], is_proposed: bool) -> Kind | None:
        """None if it is not to be followed. `picks` are the steps whose record it belongs to.

        `is_proposed` means that a run has got through by it: one of this user's, or somebody else's.
        """
        page, steps = self.trial.page, self.stretch.steps
        url = urljoin(page.url, link.attributes["href"])
        cells = [one for one in link.nearby if link.listed and one != link.title]
        record = [*cells, *(key for one in steps for key in one.keys)]
        named = any(is_exactly(link.title, key) for one in picks for key in one.keys)
        if link.attributes.get("target") == "_blank" or not self.navigation.is_plain(url, record, named):
            return None
        if picks and not named and self._has_rival(link):
            return None
        same_record = bool(picks) or ids_in(url) <= ids_in(page.url)
        later = (one for one in steps if one.node.taught.page != steps[0].node.taught.page)
        has_picked = any(one.keys or one.page.record_picked for one in steps)
        if any(is_taught_page(url, one.node.taught.page, self.site, one.page.values, same_record) for one in later):
            return "taught page" if same_record or not has_picked else None
        if not same_record:
            return None
        if self.navigation.is_known(url):
            return "known page"
        if not (is_proposed or named or (picks and ids_in(url)) or self._is_promising(link, url)):
            return None
        return "old link" if link.title in self.stretch.lost.page.query.tree.others else "link"

    def _has_rival(self, link: LiveElement) -> bool:
        """A row may also link to another record of its kind, such as its parent."""
        href = link.attributes["href"]
        others = {one.attributes.get("href", href) for one in self.trial.page.elements if one.row == link.row}
        return any(shape_of(one) == shape_of(href) for one in others - {href})

    def _is_promising(self, link: LiveElement, url: str) -> bool:
        """Even a plain link may act, as "Try the demo" does, so an unknown one is followed only for a reason."""
        stretch, page = self.stretch, self.trial.page
        labels = (one.taught.title for one in stretch.steps if one.part == "way" or one is stretch.lost)
        if link.role == "tab" or any(
            text_similarity(words_of(link), one) >= RELATED for one in (stretch.topic, *labels)
        ):
            return True
        if conventions.styles_as_button(link.attributes.get("class", "")) or link.role == "button":
            return False
        if not self._is_at_form():
            return True
        folder = urlsplit(page.url).path.rstrip("/").rpartition("/")[0]
        return bool(folder) and urlsplit(url).path.startswith(f"{folder}/") and link.region not in SIDE_REGIONS

    def _is_at_form(self) -> bool:
        """Whether the taught way has led to what looks like the form, so that the rest of it must be close by."""
        lost, page, played = self.stretch.lost, self.trial.page, self.trial.played
        has_strayed = any(one.act.is_guessed_press and one.page.url != page.url for one in played)
        has_fields = any(not one.act.is_press for one in played)
        return (
            lost.part != "way"
            and not has_strayed
            and (has_fields or (lost.part == "sender" and lost.on(page).translated))
        )
