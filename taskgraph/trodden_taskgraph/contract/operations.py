"""Whether a message is the operation of a taught write, at its taught address or at a new one."""

import re
from collections.abc import Iterable, Mapping

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.message import SOCKET, Message, segments_of
from trodden_taskgraph.contract.trail import parts_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.contract import Write
from trodden_taskgraph.language import concepts, concepts_of, ideas, says
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import squeezed

# Words of an address that say how a site is built, and not what a request does.
PLUMBING = ideas("api rest ajax json rpc graphql index php aspx cgi html form post handler endpoint")


def same_text(taught: str, sent: str, values: Mapping[str, str]) -> bool:
    """Whether a stored text is the sent one. A gap that anonymizing left stands for any."""
    return template.render(taught, values) == sent or gaps.GAP.search(taught) is not None


def same_address(write: Write, message: Message, context: Context, prefix: str = "") -> bool:
    """Whether the method and path are the taught ones. Ids and parameters may differ; they are checked as fields."""
    # A link that acted is often made into a form later, at the same address.
    is_hardened = (write.method, message.method) == ("GET", "POST") and not write.safe and names_action(write, True)
    if write.method != message.method and not is_hardened:
        return False
    if write.method == SOCKET:  # the rest of a socket's address is often made up for each connection
        return _same_segment(segments_of(write.path).get("/-1", ""), message.segments.get("/-1", ""), context)
    for path in {write.path, prefix + write.path}:
        taught, sent = segments_of(path), message.segments
        if taught.keys() == sent.keys() and all(_same_segment(taught[key], sent[key], context) for key in sent):
            return True
    return False


def _same_segment(taught: str, sent: str, context: Context) -> bool:
    if taught == sent or template.names(taught) or (conventions.is_id(taught) and conventions.is_id(sent)):
        return True
    if gaps.GAP.search(taught):
        return gaps.fits(taught, sent) or (taught == "<NUMBER>" and conventions.is_id(sent))
    if squeezed(sent) and squeezed(sent) in map(squeezed, context.trail.values):
        return True  # the picked record's slug
    # A record may be known by another word. Then the address of its page has changed in the same way.
    link = context.target.attributes.get("href", "") if context.target else ""
    renamed = zip(parts_of(context.taught_url), parts_of(link or context.page.url), strict=False)
    unpadded = taught.rstrip("="), sent.rstrip("=")  # as `parts_of` gives a key in base 64
    is_recoded = bool(context.trail.picks) and not any(re.fullmatch(r"[A-Z]?[a-z_-]+", one) for one in (taught, sent))
    return bool(context.trail.values or context.trail.committed or is_recoded) and unpadded in renamed


def same_call(write: Write, message: Message, values: Mapping[str, str]) -> bool:
    """Whether nothing in the message names another operation than the write's."""
    if write.call and not same_text(write.call, message.call, values):
        return False
    named = (one for one in write.fields if one.source == "operation" and message.get(one.path))
    return all(any(same_text(one.value, sent, values) for sent in message.get(one.path)) for one in named)


def has_most_fields(write: Write, message: Message) -> bool:
    taught = {conventions.key_of(one.path) for one in write.fields}
    return len(taught.intersection(map(conventions.key_of, message.fields))) * 2 >= len(taught)


def has_moved(write: Write, message: Message, label: str, heading: str) -> bool:
    """Whether a message to another address, or with another call, is still called what the taught one was.

    Each word of its name must be known from the taught write or the page. A word that cannot be read is no evidence.
    """
    operations = [one.value for one in write.fields if one.source == "operation"]
    sent = [value for path, values in message.fields.items() if conventions.names_call(path) for value in values]
    old_name, old_words = _name(write.method, write.path, [write.call, *operations])
    new_name, new_words = _name(message.method, message.path, [message.call, *sent])
    on_page = ideas(label) | (ideas(heading) - concepts(heading, "dangerous"))
    if not new_name <= old_words | on_page or (new_words - old_words - ideas(label)) & concepts_of("dangerous"):
        return False
    lost = old_name - new_words
    return not lost or bool(new_name & on_page and not lost & concepts_of("dangerous"))


def names_action(write: Write, by_address: bool = False) -> bool:
    """Whether the write says by itself what it does, so that any control which sends it does what was taught.

    A toggle does not, and neither does a bare "yes" to whatever the page has asked. With `by_address`, its fields
    do not count.
    """
    operations = [write.call, *(one.value for one in write.fields if one.source == "operation")]
    end = segments_of(write.path).get("/-1", "")
    names = " ".join((write.path, *operations, *(one.path for one in write.fields)))
    if write.opaque or conventions.names_toggle(names) or gaps.has_gaps((end.replace("<NUMBER>", ""), *operations)):
        return False
    named, _ = _name(write.method, write.path, operations, frozenset({"@submit"}))
    ends_with_record = conventions.is_id(end) or template.names(end) or gaps.has_gaps(end)
    named -= {"@next"} if says(end, "going_on") else set()
    if named and (by_address or any(operations) or not ends_with_record or write.method == "DELETE"):
        return True
    stated = (one for one in write.fields if one.source in ("parameter", "form", "constant") and one.path[0] != "/")
    return not by_address and (bool(write.carries) or any(one.value for one in stated))


def _name(
    method: str, path: str, calls: Iterable[str], vague: frozenset[str] | None = None
) -> tuple[frozenset[str], frozenset[str]]:
    """The ideas that name an operation, and all the ideas in its address."""
    neutral = PLUMBING | (vague or concepts_of("submit")) | {"@add", "@edit"}
    texts = (re.sub(r"\{\w+\}|<\w+>", " ", one) for one in segments_of(path).values() if not re.search(r"\d", one))
    parts = [found for text in texts if (found := ideas(code_words(text)) - neutral)]
    called = ideas(code_words(" ".join((*calls, "delete" * (method == "DELETE"))))) - neutral
    return called.union(*parts[-1:]), called.union(*parts)
