"""Whether a page shows that a form was turned back, so that sending it again repeats nothing."""

from collections.abc import Collection, Iterable

from trodden_taskgraph.language import claims_success, mentions
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.page.outcome import fresh_notes, masked, reports_error, sentences
from trodden_taskgraph.snapshot import LiveElement, Note, Snapshot
from trodden_taskgraph.text.words import words


def form_is_back(before: Snapshot, after: Snapshot, button: LiveElement) -> bool:
    fields = {one.attributes.get("name") for one in form_controls(before, button) if one.role in TYPED and one.shown}
    has_button = any((one.role, one.title) == (button.role, button.title) for one in after.elements)
    return has_button and fields <= {one.attributes.get("name") for one in after.elements}


def was_turned_back(before: Snapshot, after: Snapshot, button: LiveElement, values: Collection[str]) -> bool:
    """The form must be there again with an error, and nothing may say that a part of the work was done.

    The error must be one that can be read, unless the form has kept its values: a blank form may be for the next one.
    """
    fresh = [one for one in fresh_notes(before, after) if one.tone or one.heading]
    if not form_is_back(before, after, button) or any(_claims_success(one, values) for one in fresh):
        return False
    typed = (one.value for one in form_controls(before, button) if one.role in TYPED and one.shown)
    kept = {one for one in typed if one and one in values} & {one.value for one in after.elements}
    return bool(kept) or any(reports_error(one.replace(tone="status"), values) for one in fresh)


def denies_success(before: Snapshot, after: Snapshot, taught: str) -> bool:
    """Whether the page shows the taught sign of success, word for word, with a "not" in it."""
    sign = words(masked(taught))
    for note in fresh_notes(before, after):
        said = words(masked(note.text))
        if sign and said != sign and tuple(word for word in said if not mentions(word, "negation")) == sign:
            return True
    return False


def _claims_success(note: Note, values: Iterable[str]) -> bool:
    return note.tone == "success" or any(map(claims_success, sentences(note, values)))
