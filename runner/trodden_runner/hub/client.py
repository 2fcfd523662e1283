"""A client for the hub's `/api/v1`. Anything that may contain page data is accepted only as `Cleared`."""

import json
import re
from collections.abc import Sequence
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from trodden_anonymizer.gate.cleared import Cleared
from trodden_runner.hub.transport import SECONDS, Address, Transport
from trodden_taskgraph import limits
from trodden_taskgraph.api.accounts import IssuedToken, Profile, Team, Token
from trodden_taskgraph.api.base import ACCOUNT_NAME, SHARED_NAME, Paged
from trodden_taskgraph.api.crowd import Event, Health, Offer, Proposals, Receipt, Receipts, RunReport, Status
from trodden_taskgraph.api.leases import LeaseRequest, Leases
from trodden_taskgraph.api.predictor import SharedExamples, Weights
from trodden_taskgraph.api.tasks import Flag, Listing, Publication, Search, SharedVersion, VersionEntry
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.taskfile import FORMAT, explain

MOST_PAGES = 20  # per list, so that a hub that never ends a list cannot stall a run

T = TypeVar("T", bound=Frozen)


def _task(name: str) -> str:
    if not re.fullmatch(f"{ACCOUNT_NAME}/{SHARED_NAME}", name):
        raise BadInput(f"'{name}' is not a shared task's name. Give it as OWNER/NAME; `trodden search` finds them.")
    return f"/tasks/{name}"


def _name(name: str) -> str:
    if not re.fullmatch(ACCOUNT_NAME, name):
        raise BadInput(f"'{name}' cannot name an account or a team. Use lower-case letters, digits, '-' and '_'.")
    return name


def _payload(cleared: Cleared[T]) -> dict[str, Any]:
    if not isinstance(cleared, Cleared):
        raise TypeError("Only what the anonymizer has cleared is sent to a hub.")
    return cleared.value.data()


class Hub:
    def __init__(self, address: Address, seconds: float = SECONDS) -> None:
        self.address, self._transport = address, Transport(address, seconds)
        self._call = self._transport.call

    @classmethod
    def configured(cls) -> Self:
        if address := Address.configured():
            return cls(address)
        raise BadInput("No hub is set. Set TRODDEN_HUB to its address; `trodden hub serve` starts one of your own.")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.close()

    def _parse(self, kind: type[T], content: bytes) -> T:
        try:
            return kind.model_validate_json(content)
        except ValidationError as error:
            raise HubError(
                f"The hub at {self.address.url} sent what this Trodden cannot read:\n{explain(error)}\n"
                "Check TRODDEN_HUB, or upgrade Trodden."
            ) from None

    async def _get(self, kind: type[T], path: str, **query: Any) -> T:
        return self._parse(kind, await self._call("GET", path, **query))

    async def _post(self, kind: type[T], path: str, body: Any) -> T:
        return self._parse(kind, await self._call("POST", path, body))

    async def _all(self, kind: type[T], path: str, **query: Any) -> list[T]:
        items: list[T] = []
        start: int | None = 0
        for _ in range(MOST_PAGES):
            page = await self._get(Paged[kind], path, start=start, limit=limits.PAGE_ITEMS, **query)  # type: ignore[valid-type]
            items += page.items
            if (start := page.next) is None:
                break
        return items

    async def publish(self, publication: Cleared[Publication]) -> Listing:
        return await self._post(Listing, "/tasks", _payload(publication))

    async def report(self, reports: Sequence[Cleared[RunReport]]) -> tuple[Receipt, ...]:
        return (await self._post(Receipts, "/reports", {"reports": list(map(_payload, reports))})).receipts

    async def propose(self, name: str, repairs: Cleared[Proposals]) -> None:
        await self._call("POST", f"{_task(name)}/repairs", _payload(repairs))

    async def flag(self, name: str, flag: Cleared[Flag]) -> None:
        await self._call("POST", f"{_task(name)}/flags", _payload(flag))

    async def leases(self, request: LeaseRequest) -> Leases:
        return await self._post(Leases, "/leases", request.data())

    async def share_examples(self, examples: Cleared[SharedExamples]) -> None:
        await self._call("POST", "/predictor/examples", _payload(examples))

    async def withdraw_examples(self) -> None:
        await self._call("DELETE", "/predictor/examples")

    async def predictor(self) -> Weights:
        return await self._get(Weights, "/predictor")

    async def search(self, query: Cleared[Search], owner: str | None, start: int, limit: int) -> Paged[Listing]:
        text = _payload(query)["text"]
        return await self._get(Paged[Listing], "/tasks", q=text, owner=owner, start=start, limit=limit)

    async def listing(self, name: str) -> Listing:
        return await self._get(Listing, _task(name))

    async def version(self, name: str, number: int) -> SharedVersion:
        content = await self._call("GET", f"{_task(name)}/versions/{number}")
        try:
            newer = json.loads(content)["format"] > FORMAT
        except (ValueError, TypeError, KeyError, RecursionError):
            newer = False
        if newer:
            raise BadInput(f"'{name}' is in a newer format than this Trodden reads. Upgrade Trodden.")
        return self._parse(SharedVersion, content)

    async def versions(self, name: str) -> list[VersionEntry]:
        return await self._all(VersionEntry, f"{_task(name)}/versions")

    async def fork(self, name: str, new: str | None) -> Listing:
        return await self._post(Listing, f"{_task(name)}/forks", {"name": new})

    async def erase(self, name: str, number: int | None) -> None:
        await self._call("DELETE", _task(name) + ("" if number is None else f"/versions/{number}"))

    async def offers(self, name: str, number: int | None, statuses: Sequence[Status]) -> list[Offer]:
        return await self._all(Offer, f"{_task(name)}/repairs", version=number, status=list(statuses))

    async def review(self, name: str, offer: Offer, verdict: str) -> None:
        await self._call("POST", f"{_task(name)}/repairs/{offer.id}/review", {"verdict": verdict})

    async def health(self, name: str) -> Health:
        return await self._get(Health, f"{_task(name)}/health")

    async def events(self, name: str) -> list[Event]:
        return await self._all(Event, f"{_task(name)}/events")

    async def sign_up(self, name: str, invitation: str | None) -> IssuedToken:
        return await self._post(IssuedToken, "/accounts", {"name": _name(name), "invitation": invitation})

    async def profile(self) -> Profile:
        return await self._get(Profile, "/account")

    async def tokens(self) -> list[Token]:
        return await self._all(Token, "/account/tokens")

    async def issue_token(self, label: str) -> IssuedToken:
        return await self._post(IssuedToken, "/account/tokens", {"label": label})

    async def revoke_token(self, token: Token) -> None:
        await self._call("DELETE", f"/account/tokens/{token.id}")

    async def teams(self) -> list[Team]:
        return await self._all(Team, "/teams")

    async def create_team(self, team: str) -> Team:
        return await self._post(Team, "/teams", {"name": _name(team)})

    async def set_member(self, team: str, member: str, is_member: bool) -> None:
        await self._call("PUT" if is_member else "DELETE", f"/teams/{_name(team)}/members/{_name(member)}")
