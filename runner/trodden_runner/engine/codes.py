"""One-time codes: made from a seed at the last moment, and typed into one field or a row of boxes."""

import asyncio
import re
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import Stale
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.language import mentions
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import code_words

if TYPE_CHECKING:
    import pyotp

LEAST_SECONDS = 4  # a code with less to live might not get there in time
BOXES = range(4, 11)
WIDEST_BOX = 90


def is_code_field(element: LiveElement) -> bool:
    labels = f"{element.title} {code_words(element.attributes.get('name', ''))}"
    return element.attributes.get("autocomplete") == "one-time-code" or bool(mentions(labels, "one_time"))


def may_be_box(field: LiveElement) -> bool:
    return field.role in TYPED and field.tag == "input" and (field.single or field.box[2] <= WIDEST_BOX)


def boxes_from(snapshot: Snapshot, first: LiveElement) -> list[LiveElement]:
    """The boxes, one for each character, that begin with this one: marked as such, or small, equal and in a row."""

    def alike(one: LiveElement) -> bool:
        in_line = all(abs(ours - theirs) <= 2 for ours, theirs in zip(first.box[1:], one.box[1:], strict=True))
        return one.single if first.single else in_line

    row = [one for one in snapshot.elements if may_be_box(one) and one.shown and one.shares_form(first) and alike(one)]
    return row if len(row) in BOXES and row[0].ref == first.ref else []


def is_seed(value: str) -> bool:
    """Whether it is the key from which one-time codes are made, and not a code itself."""
    return value.startswith("otpauth://") or re.fullmatch(r"[A-Za-z2-7]{16,}=*", _key(value)) is not None


def _key(written: str) -> str:
    """Sites show a key in groups, to make it easier to type."""
    return re.sub(r"[\s-]", "", written)


def _for_pyotp(uri: str) -> str:
    """Leaves out the label and the issuer. They play no part in a code, but pyotp refuses two issuers that differ."""
    parts = urlsplit(uri)
    tidy: dict[str, Callable[[str], str]] = {"secret": _key, "algorithm": str.upper}
    query = [(name, tidy.get(name, str)(value)) for name, value in parse_qsl(parts.query) if name != "issuer"]
    return f"{parts.scheme}://{parts.netloc.lower()}/?{urlencode(query)}"


def check_seed(value: str) -> "pyotp.TOTP":
    import pyotp

    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # a short seed is the site's choice
        bare = value.strip()
        totp = pyotp.parse_uri(_for_pyotp(bare)) if "://" in bare else pyotp.TOTP(_key(bare))
        if is_seed(bare) and isinstance(totp, pyotp.TOTP) and 0 < totp.interval <= 300 and totp.generate_otp(0):
            return totp
    raise BadInput("That is not the seed of a one-time code. Give the set-up key, or the otpauth://totp address.")


async def code_from(value: str, claim_period: Callable[[int], int] = lambda period: period) -> str:
    """The code for a seed or an otpauth:// address; a code is returned as it is. `claim` gives an unused period."""
    if not is_seed(value.strip()):
        return "".join(value.split())
    totp = check_seed(value)
    period = claim_period(int((time.time() + LEAST_SECONDS) // totp.interval))
    await asyncio.sleep(max(period * totp.interval - time.time(), 0))
    return totp.generate_otp(period)


async def type_into_boxes(actor: PageActor, boxes: list[LiveElement], code: str) -> None:
    """Types one character into each box."""
    for box, character in zip(boxes, code, strict=True):
        try:
            await actor.focus(box)
        except Stale:
            if box is boxes[0]:
                raise  # after the first, a row that redraws itself has moved the focus on too
        await actor.press("ControlOrMeta+a")
        await actor.press(character)
