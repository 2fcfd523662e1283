"""Reasons why an element cannot be the target, however well it scores."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.language import (
    concepts,
    contrast,
    ideas,
    mentions,
    names_alternatives,
    reversed_by_prefix,
    says,
    second_action,
    spelled,
)
from trodden_taskgraph.match.query import CHOSEN, FIELDS, Query
from trodden_taskgraph.match.rows import in_row, name_has_values
from trodden_taskgraph.match.similarity import compare, label_similarity, text_similarity
from trodden_taskgraph.text.words import MONEY, code_words, plain, steady, words

# A commit may be reworded as one of these; any other action is a different one.
MILD_ACTIONS = frozenset({"@add", "@edit", "@choose"})
# Actions so consequential that mere rewording would never introduce them.
FINAL_ACTIONS = frozenset(
    {"@delete", "@cancel", "@unsubscribe", "@disable", "@reject", "@refund"}
    | {"@publish", "@transfer", "@sell", "@upgrade", "@downgrade"}
)
SIDE_REGIONS = frozenset({"nav", "header", "footer", "aside", "search"})
_BADGE = re.compile(r"\s*(\d{1,4}\+?|[•●!])$")


@dataclass(frozen=True)
class Veto:
    kind: Literal["row", "meaning", "other"]
    reason: str


def veto(query: Query, candidate: Element) -> Veto | None:
    if not in_row(query, candidate):
        return Veto("row", "it belongs to another row")
    if not name_has_values(query, candidate):
        return Veto("row", f"it is not '{', '.join(query.named)}'")
    if reason := _another_control(query, candidate) or _another_place(query, candidate):
        return Veto("other", reason)
    checks: list[Callable[[Query, Element], str | None]] = [_another_kind_of_field, _another_request, _another_question]
    is_relabelled = plain(query.element.title) != plain(candidate.title) and not differs_by_badge(query, candidate)
    if query.need != "read" and is_relabelled:
        meaning_check = _another_thing if candidate.role in FIELDS else _another_action
        checks += [_opposite, _another_number, meaning_check, _wider]
    reason = next(filter(None, (check(query, candidate) for check in checks)), None)
    return Veto("meaning", reason) if reason else None


def differs_by_badge(query: Query, candidate: Element) -> bool:
    """Whether the labels are the same but for a count at their end, on a control that only leads somewhere."""
    taught = query.element
    before, now = (_BADGE.sub("", one.title) for one in (taught, candidate))
    if not query.sends_nothing or query.named or not plain(before) or plain(before) != plain(now):
        return False
    # 'Room 12' is one of several rooms, and a link's address says which.
    has_siblings = any(
        _BADGE.sub("", one.title) == before and not same_link(one, taught) for one in query.tree.look_alikes
    )
    is_menu = taught.role in ("tab", "menuitem") or taught.region in SIDE_REGIONS
    is_link = not taught.attributes.get("href", "#").endswith("#")
    return not has_siblings and (same_link(taught, candidate) if is_link else is_menu)


def task_actions(version: Version) -> frozenset[str]:
    """The actions that a link on the way may name: those of the task itself, unless they cannot be undone."""
    texts = [node.step.target.name for node in version.body if node.step.target]
    texts += (f"{node.taught.tree.heading} {code_words(node.taught.page.url)}" for node in version.body)
    return ideas(" ".join(texts)) - FINAL_ACTIONS - {"@logout"}


def names_other_action(text: str, allowed: frozenset[str]) -> bool:
    return bool(concepts(text, "dangerous") - allowed)


def says_something_else(taught: Element, candidate: Element) -> bool:
    """Whether the new label can be read, as another language or a house term cannot, and is not the taught one."""
    before, now = ideas(taught.title), ideas(candidate.title)
    shared = (before & now) - concepts(candidate.title, "submit")
    asks = concepts(candidate.title, "things") - before or _gained(taught.title, candidate.title, "wider")
    return before != now and bool(shared or (candidate.role in FIELDS and asks))


def _quote(found: Iterable[str]) -> str:
    return f"'{spelled(min(found))}'"


def _gained(before: str, now: str, kind: str) -> set[str]:
    return set(mentions(now, kind)) - set(mentions(before, kind))


def same_link(one: Element, other: Element) -> bool:
    href = one.attributes.get("href", "")
    return href == other.attributes.get("href") and not re.match(r"$|javascript:|[^#]*#$", href)


def _another_control(query: Query, candidate: Element) -> str | None:
    taught, title = query.element, plain(candidate.title)
    if query.sends_nothing and candidate.posts and not taught.posts:
        return "it would send a form"
    if query.named or query.need == "read" or (same_link(taught, candidate) and not query.commit):
        return None
    # A list that a script drew had no label of its own, and stood in for the select that had.
    beside = taught.nearby[0] if taught.role in CHOSEN and taught.nearby else ""
    if title and title != plain(taught.title or beside):
        # A button's label does not rule out a field of the same name.
        same_kind = (one for one in query.tree.form if (one.role in FIELDS) == (candidate.role in FIELDS))
        peers = [one.title for one in same_kind if query.fits(one)]
        if title in map(plain, peers if candidate.role in FIELDS else (*peers, *query.tree.others)):
            return "it was a different control on the taught page"
    if query.row:
        return None
    return _more_like_another(query, candidate)


def _more_like_another(query: Query, candidate: Element) -> str | None:
    # A form's copy of a look-alike has fewer properties, and so would seem closer to anything.
    described = {(one.title, one.box) for one in query.tree.look_alikes}
    taught = query.element
    peers = (*query.tree.look_alikes, *(one for one in query.tree.form if (one.title, one.box) not in described))
    # A label that another link to the target's URL had is an alias, and does not count against the candidate.
    aliases = {plain(one.title) for one in peers if same_link(one, taught)} - {plain(taught.title)}
    for peer in peers:
        if not query.fits(peer) or same_link(peer, taught) or plain(peer.title) in aliases:
            continue
        if candidate.submits and candidate.sends == taught.sends != peer.sends:
            continue  # whatever it looks like, it sends the target's request and not that one's
        if plain(peer.title) == plain(taught.title):
            closer = compare(peer, candidate).intrinsic > compare(taught, candidate).intrinsic + 0.02
        else:
            closer = text_similarity(peer.title, candidate.title) > max(label_similarity(taught, candidate), 0.6)
        if closer:
            return f"it is more like the other '{peer.title}' of the taught page"
    return None


def _another_place(query: Query, candidate: Element) -> str | None:
    taught = query.element
    if taught.section and candidate.section and contrast(taught.section[0], candidate.section[0]):
        return f"it is under '{candidate.section[0]}', not '{taught.section[0]}'"
    if not (query.commit or taught.role in FIELDS) or query.row or query.need == "read":
        return None
    same_request = taught.sends == candidate.sends
    if candidate.region in SIDE_REGIONS and taught.region not in SIDE_REGIONS and not same_request:
        return f"it belongs to a form in the page's {candidate.region}"
    if (
        query.commit
        and not query.record_picked
        and not (same_request and taught.sends)
        and _another_record(query, candidate)
    ):
        return f"it is under '{candidate.section[0]}', not '{taught.section[0]}'"
    return None


def _another_record(query: Query, candidate: Element) -> bool:
    """Whether the heading shows that a commit, whose request may have changed, now acts on another record."""
    taught = query.element
    if not taught.section or not candidate.section or steady(taught.section[0]) == steady(candidate.section[0]):
        return False
    if query.unreadable:
        return False
    if taught.sends and re.sub(r"\d+", "", taught.sends) == re.sub(r"\d+", "", candidate.sends):
        return True
    if any(text_similarity(taught.section[0], text) > 0.7 for text in candidate.section):
        return False
    if set(words(taught.section[0])) <= set(words(candidate.section[0])) <= set(words(" ".join(taught.nearby))):
        return False  # a dialog is now named by its heading together with its question
    # Only the fields just filled support the match, and they cannot for a bare 'Continue' on an unrelated page.
    says_nothing = ideas(candidate.title) <= concepts(candidate.title, "submit")
    about = ideas(" ".join((*candidate.section, code_words(candidate.sends.partition(" ")[2]))))
    return not any(one.role in FIELDS for one in query.tree.form) or (says_nothing and not query.topic & about)


def _another_kind_of_field(query: Query, candidate: Element) -> str | None:
    before, now = (one.attributes.get("type") == "password" for one in (query.element, candidate))
    if before and not now:
        return "it would show the password in clear"
    if now and not before and not mentions(query.element.title.replace("_", " "), "secret"):
        return "it asks for a password"
    return None


def _purpose(element: Element) -> str:
    keys = ("name", "value", "data-action", "href", "text") if element.role not in FIELDS else ()
    return code_words(" ".join((element.sends, *(element.attributes.get(key, "") for key in keys))))


def _another_question(query: Query, candidate: Element) -> str | None:
    """Checks the text above a button such as 'Confirm', since that text decides what the button means."""
    taught = query.element
    if not query.commit or concepts(candidate.title, "dangerous") or candidate.role in FIELDS:
        return None
    has_fields = any(one.role in FIELDS for one in query.tree.form)
    before, now = (
        " ".join((*one.section[:1], *(() if has_fields or one.listed else one.nearby))) for one in (taught, candidate)
    )
    if steady(before) == steady(now) or (query.record_picked and not before):
        return None
    gained = (concepts(now, "dangerous") & FINAL_ACTIONS) - query.context
    lost = concepts(before, "dangerous") - concepts(f"{now} {' '.join(candidate.section)}", "dangerous")
    widened = _gained(before, now, "lasting" if has_fields else "wider")
    if gained or widened or (lost and not (has_fields or query.unreadable or concepts(taught.title, "dangerous"))):
        return f"it now stands under '{now[:120]}'"
    return None


def _another_request(query: Query, candidate: Element) -> str | None:
    if candidate.role in FIELDS or query.need == "read" or query.named:
        return None
    taught = query.element
    known = query.topic | ideas(_purpose(taught))
    # URLs use these words loosely: /checkout/address, /register/step2.
    loose = {"@pay", "@register", "@book", "@renew", "@approve"} if not query.commit else set()
    if new := concepts(_purpose(candidate), "dangerous") - known - loose:
        return f"its request now speaks of {_quote(new)}"
    if reversed_by_prefix(_purpose(taught), _purpose(candidate)):
        return "its request is now the opposite one"
    return None


def _opposite(query: Query, candidate: Element) -> str | None:
    before, now = query.element.title, candidate.title
    synonyms = ideas(before) == ideas(now) and bool(concepts(before, "actions", "dangerous", "things"))
    negated = bool(mentions(before, "negation")) != bool(mentions(now, "negation"))
    negated = (
        negated
        and bool(before and now)
        and not (query.unreadable and mentions(before, "negation"))
        and "@number" not in ideas(before) & ideas(now)
    )
    if negated or (not synonyms and (contrast(before, now) or reversed_by_prefix(before, now))):
        return "it means the opposite"
    return None


def _another_number(query: Query, candidate: Element) -> str | None:
    before, now = query.element.title, candidate.title
    twins = any(steady(peer.title) == steady(before) for peer in query.tree.look_alikes)
    numbers = [re.findall(r"\d+", text if twins else steady(text)) for text in (before, now)]
    if numbers[0] and numbers[0] != numbers[1] and (numbers[1] or query.element.content):
        return "it has another number"
    price = MONEY.search(now)
    if price and not MONEY.search(before):
        stated = (*query.element.nearby, *(term.text for term in query.tree.terms))
        if not any(map(MONEY.search, stated)):
            return f"it now costs {price[0]}"
    return None


def _another_thing(query: Query, candidate: Element) -> str | None:
    before, now = query.element.title, candidate.title
    if not before:
        return None
    ours, theirs = (concepts(text, "things") - {"@number"} for text in (before, now))
    if ours and theirs and not ours & theirs:
        return "it asks for something else"
    gained = _gained(before, now, "obligation") | _gained(before, now, "lasting")
    if query.need == "tick":
        gained |= concepts(now, "dangerous") - query.topic
    else:
        old_units, new_units = ({*says(text, "units"), *re.findall(r"[$€£¥%]", text)} for text in (before, now))
        # A currency sign on a label that had no unit only spells out what was implied.
        if new_units - old_units - (set() if old_units else set("$€£¥")):
            return "it asks for another unit"
        gained |= concepts(now, "dangerous") & (FINAL_ACTIONS | {"@share"}) - query.context
        if ours and not names_alternatives(now) and "/" not in now:
            gained |= theirs - ours - query.context
    return f"it now speaks of {_quote(gained)}" if gained else None


def _another_action(query: Query, candidate: Element) -> str | None:
    before, now = query.element.title, candidate.title
    ours, theirs = (concepts(text, "actions", "dangerous") for text in (before, now))
    # 'Submit' under the heading 'Pay your bill' may become 'Pay'.
    implied = query.topic if concepts(before, "submit") or not before else frozenset()
    if new := concepts(now, "dangerous") - ours - implied:
        return f"it means {_quote(new)}"
    if ours and theirs and not ours & theirs and not (theirs <= MILD_ACTIONS and concepts(before, "submit")):
        return f"it means {_quote(theirs)}, not {_quote(ours)}"
    if not query.commit:
        return None
    if new := theirs - ours - implied - MILD_ACTIONS:
        return f"it means {_quote(new)}"
    if _another_verb(before, now):
        return f"it says '{words(now)[0]}', not '{words(before)[0]}'"
    harmless = concepts(now, "submit") | implied | {"@close", "@back", "exit", "return"}
    if ideas(second_action(now) or "") - ideas(before) - harmless and second_action(before) is None:
        return "it now does a second thing"
    # If the unchanged request already says 'archive', the label 'Archive conversation' only adds detail.
    spelled_out = query.element.sends == candidate.sends and ours & concepts(code_words(candidate.sends), "dangerous")
    if ours & theirs & concepts(now, "dangerous") and not (spelled_out and not mentions(now, "holdings")):
        added = ideas(steady(now) if MONEY.search(now) else now) - query.context - concepts(now, "submit")
        if unknown := {idea for idea in added - MILD_ACTIONS if not mentions(idea, "generic")}:
            named = [word for word in words(now) if ideas(word) & unknown]
            return f"it now applies to {_quote(named or unknown)}"
    return None


def _another_verb(before: str, now: str) -> bool:
    """Whether the labels have the same object but another verb, as in 'Request money' and 'Send money'."""
    (old, *thing), (new, *same_thing) = words(before) or ("",), words(now) or ("",)
    if not ideas(" ".join(thing)) & ideas(" ".join(same_thing)) or not ideas(old) or not ideas(new):
        return False
    kept = ideas(old) & ideas(now) or concepts(before, "dangerous", "actions") & ideas(now)
    return not (kept or concepts(old, "submit") or mentions(new, "neutral") or ideas(old) <= MILD_ACTIONS)


def _wider(query: Query, candidate: Element) -> str | None:
    before, now = query.element.title, candidate.title
    if candidate.role in FIELDS and query.need != "tick":
        return None
    added = _gained(before, now, "wider")
    may_change_data = query.commit or query.need == "tick" or not candidate.attributes.get("href")
    if added and (may_change_data or concepts(now, "dangerous")):
        return "it reaches further than what was taught"
    narrowed = set(mentions(before, "narrower")) ^ set(mentions(now, "narrower"))
    if query.commit and narrowed - {"select"} and not query.unreadable:
        return "it no longer has the same reach"
    if query.commit and _gained(f"{before} {query.tree.heading}", now, "obligation"):
        return "it now carries an obligation"
    return None
