"""What may leave the browser while an act is rehearsed. The rules of a dry run then judge whatever is let through."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urldefrag, urljoin

from trodden_runner.browser.exchange import Exchange
from trodden_runner.rehearsal.navigation import Navigation
from trodden_runner.rehearsal.script import Played
from trodden_runner.traffic.requests import is_analytics, is_single_sign_on, only_prepares
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.format.site import Site


def stays_in_copy(exchange: Exchange) -> bool:
    """A dry run may renew its log-in. A copy must not, since that can end the session that it was copied from."""
    renews = exchange.is_write and conventions.names_renewal(exchange.path)
    return not (renews or is_single_sign_on(exchange))


@dataclass
class Hold:
    played: Played
    site: Site
    navigation: Navigation
    is_goal: Callable[[Exchange], bool]
    has_loaded_page: bool = False  # so what follows is that page's own doing, and not the act's

    @property
    def is_sender(self) -> bool:
        step = self.played.act.step
        return step is not None and step.part == "sender"

    def lets_leave(self, exchange: Exchange) -> bool:
        if self.is_goal(exchange) or not stays_in_copy(exchange):
            return False
        if self.has_loaded_page or exchange.method != "GET" or only_prepares(exchange):
            return True
        leaves = self._may_fetch(exchange)
        self.has_loaded_page = leaves and exchange.is_document
        return leaves

    def _may_fetch(self, exchange: Exchange) -> bool:
        act, url, navigation = self.played.act, exchange.url, self.navigation
        if (act.recognized and not self.is_sender) or navigation.was_fetched(url):
            return True
        if not exchange.is_document and navigation.checks_a_field(url):
            return True
        if not act.reads:  # a button may do anything by GET, so it may only open a page that a task has opened
            return exchange.is_document and navigation.is_known(url) and not self.is_sender
        link = urljoin(self.played.page.url, act.element.attributes.get("href", ""))
        return url == urldefrag(link).url or navigation.is_plain(url)

    def spoils(self, exchange: Exchange) -> bool:
        """Whether the act has tried to do something to the site. A real run must then not repeat it."""
        if not exchange.blocked or is_analytics(exchange) or self.is_goal(exchange):
            return False
        if exchange.is_document:
            return True
        is_guess = not (self.played.act.recognized or self.has_loaded_page)
        return is_guess and self.site.is_related(exchange.url)
