"""What is stored with a commit, so that a later run can go on after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urldefrag

from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.page.outcome import path_shape


@dataclass(frozen=True)
class Checkpoint:
    # The task's commit steps up to this one. They locate it even after other steps have been edited.
    commits: Sequence[str]
    rounds: Sequence[str]  # the keys of the loop rounds that it is in
    origins: Mapping[str, str]
    values: Mapping[str, str]  # never a secret
    outputs: Mapping[str, Any]
    gathered: Mapping[str, list[Any]]  # the outputs of loops so far
    round_outputs: Sequence[dict[str, Any]]  # for each of `rounds`
    url: str = ""  # the page that it led to, if that is known and is safe to open

    def index_in(self, version: Version) -> int | None:
        """The commit's index, or None if it, or a commit before it, is no longer in the task."""
        if commit_digests(version)[: len(self.commits)] != list(self.commits):
            return None
        return [index for index, node in enumerate(version.body) if node.step.effect == "commit"][len(self.commits) - 1]


def commit_digests(version: Version, until: int | None = None) -> list[str]:
    return [node.step.digest() for node in version.body[:until] if node.step.effect == "commit"]


def _may_commit_by_get(step: Step) -> bool:
    return step.effect == "commit" and (step.request is None or step.request.method == "GET")


def resembles_get_commit(version: Version, url: str) -> bool:
    """Whether the URL has the path of a commit that the task sends as a GET, so that opening it might send that."""
    requests = (node.step.request for node in version.body if _may_commit_by_get(node.step))
    return any(one and path_shape(one.path) == path_shape(url) for one in requests)


class Reopenable:
    """Tells from a window's traffic which URLs a later run may open."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._exchanges = exchanges
        self._step_start = 0
        self._commit_urls: set[str] = set()

    def step_began(self) -> None:
        self._step_start = len(self._exchanges)

    def commit_sent(self, step: Step) -> None:
        if _may_commit_by_get(step):
            own = (one for one in self._exchanges[self._step_start :] if one.method == "GET" and not one.redirected)
            self._commit_urls.update(urldefrag(one.url).url for one in own)

    def allows(self, url: str) -> bool:
        """False for a URL that was itself a commit, and for a page that came only as the reply to a POST."""
        address = urldefrag(url).url
        methods = {one.method for one in self._exchanges if one.is_document and urldefrag(one.url).url == address}
        return address not in self._commit_urls and (not methods or "GET" in methods)
