"""Looks for a row on the other pages of its list. That is not drift, so nothing is stored."""

import re

from trodden_runner.repair.harmless import label_of
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph import limits
from trodden_taskgraph.language import concepts, mentions, page_number
from trodden_taskgraph.match.query import PRESSED, TICKED
from trodden_taskgraph.match.rows import in_row, name_has_values
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop

ARROWS = frozenset({"›", ">", "→", "❯", "»"})
_FORWARD = re.compile(r"^(?!.*\b(double|last|step)\b).*\b((chevron|angle|arrow|caret) (right|forward)|next)\b")
BACK_ARROWS = frozenset({"‹", "<", "←", "❮"})
_BACKWARD = re.compile(r"^(?!.*\b(double|first|step)\b).*\b((chevron|angle|arrow|caret) left|prev|previous)\b")


def controls_of(search: Search) -> list[LiveElement]:
    """For a read, a snapshot labels each element by the text before it. A pager's controls go by their own names."""
    usable = (one for one in search.snapshot.elements if one.role in PRESSED and one.shown and not one.disabled)
    return [one.replace(label="") if one.label else one for one in usable]


def next_control(search: Search, near: LiveElement | None = None, posting: bool = False) -> LiveElement | None:
    """The control that shows a list's next page. Only with `posting` may it be one that submits a form."""
    controls = [one for one in controls_of(search) if posting or not one.posts]
    # Where there are both, '›' is the next page and '»' the last.
    controls.sort(key=lambda one: (-one.closeness(near) if near else 0, one.title == "»"))
    for one in controls:
        said = f"{label_of(one)} {one.attributes.get('title', '')}"
        says_next = mentions(said, "more_rows") and len(one.title) < 30 and not concepts(one.title, "dangerous")
        if page_number(one.title) or re.search(r"\d+ pages", said, re.I) or _is_switched_off(one, search):
            continue  # a numbered one may jump over some pages, whatever its markup says
        if (one.attributes.get("rel") == "next" or says_next or one.title in ARROWS) and not one.expanded:
            return one
    # A number in a row of data is an id; a pager's numbers stand outside the rows.
    numbered = {
        n: one
        for one in controls
        if (n := page_number(one.title))
        and not (
            one.listed and len(one.nearby) > 1 and any(not cell.isdigit() for cell in one.nearby) and "/tr[" in one.path
        )
    }
    unseen = [n for n, one in numbered.items() if n > 1 and not one.current and f"page {n}" not in search.tried]
    # Page sizes, such as "25, 50, 100", are numbers too, but do not count on from the page before.
    # Nor are records named 39 and 40 pages: a pager shows its first or second.
    counts_from_start = bool(numbered.keys() & {1, 2})
    unseen = [
        n for n in unseen if n == 2 or (counts_from_start and n - 1 in numbered) or f"page {n - 1}" in search.tried
    ]
    if not unseen:
        return None
    search.tried.add(f"page {min(unseen)}")
    return numbered[min(unseen)]


def previous_control(search: Search, near: LiveElement) -> LiveElement | None:
    """The control that shows a list's previous page, or else its first."""
    controls = [one for one in controls_of(search) if not one.posts and "/tr[" not in one.path]
    controls.sort(key=lambda one: -one.closeness(near))
    backwards = (one for one in controls if one.title in BACK_ARROWS or _BACKWARD.search(label_of(one).lower()))
    return next(backwards, None) or next((one for one in controls if page_number(one.title) == 1), None)


def _is_switched_off(control: LiveElement, search: Search) -> bool:
    """On the last page, the arrow or the item around it is often disabled only by its class."""
    wrapper = control.path.rpartition("/")[0]
    own = (one for one in search.snapshot.elements if one.path in (control.path, wrapper))
    return any(re.search(r"(^|[\s_-])disabled($|\s)", one.attributes.get("class", "")) for one in own)


def last_page(search: Search, control: LiveElement) -> int:
    """The highest number in the pager that the control belongs to, or 0."""
    depth = control.path.count("/") - 1
    numbers = {page_number(one.title) or 0 for one in controls_of(search) if one.closeness(control) >= depth}
    return max(numbers) if 2 in numbers and "/tr[" not in control.path else 0


def forward_arrow(search: Search, near: LiveElement) -> LiveElement | None:
    """A wordless control whose markup points forwards. Only a total shows that it must be a pager's."""
    arrows = [one for one in controls_of(search) if _FORWARD.search(label_of(one).lower()) and "/tr[" not in one.path]
    return max(arrows, key=lambda one: one.closeness(near), default=None)


def lacks_row(search: Search) -> bool:
    """Whether the target is in a row that the page does not show."""
    query = search.query
    by_name = query.named or (query.element.content and query.element.listed)
    if not (query.row or by_name) or (search.miss and search.miss.kind != "target-gone"):
        return False
    # If the row is here, it is the control that has changed.
    return not has_row(search)


def has_row(search: Search) -> bool:
    query = search.query
    return bool(query.row or query.named) and any(
        one.shown and in_row(query, one) and name_has_values(query, one) and one.role in PRESSED | TICKED
        for one in search.snapshot.elements
    )


async def turn_page(search: Search) -> Proposal:
    query, elements = search.query, search.snapshot.elements
    if not lacks_row(search):
        return None
    if any(one.listed and one.role in TICKED for one in search.filled):
        wanted = ", ".join(query.row or query.named)
        search.obstacle = Stop(
            "target-gone", f"no '{wanted}' on this page, and another page would lose the rows ticked so far"
        )
        return None
    rows = "rows " + str(hash(tuple(one.nearby for one in elements if one.listed and one.shown)))
    turned = sum(key.startswith("rows ") for key in search.tried)
    if rows in search.tried or turned >= limits.LIST_PAGES or not (control := next_control(search)):
        return None
    search.tried.add(rows)
    if not await search.move("click", control):
        return None
    search.moves.pop()
    return PageChanged()
