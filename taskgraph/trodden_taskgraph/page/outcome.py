"""The sign of success: learned while teaching, and looked for after every run."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.describe import describe_outcome
from trodden_taskgraph.format.version import Outcome
from trodden_taskgraph.language import (
    concepts,
    ideas,
    meaningful,
    mentions,
    praises,
    reports_failure,
    reversed_by_prefix,
    says,
    statements,
)
from trodden_taskgraph.match.query import bind_open
from trodden_taskgraph.match.rows import folded, value_pattern
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.page.blockers import SPARSE
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import Note, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import DATE, plain, words
from trodden_taskgraph.values.fields import number_in, squeezed

# These announce that something was undone, however positive the rest of the message sounds.
MOST_ERRORS = 4  # that a message quotes
UNDOING = frozenset({"@cancel", "@delete", "@reject", "@refund", "@logout", "@unsubscribe", "@disable"})
DISTINCTIVE = 4  # a shorter value is on a page by chance


def masked(text: str) -> str:
    """Returns a line without the numbers, codes and dates that differ from run to run."""
    return plain(re.sub(r"\S*\d\S*", " ", DATE.sub(" ", text)))


def path_shape(path: str) -> str:
    return re.sub(r"[^/]*\d[^/]*", "*", unquote(urlsplit(path).path)).rstrip("/")


def fresh_notes(before: Snapshot, after: Snapshot) -> list[Note]:
    old = {note.text for note in before.notes}
    reloaded = before.document != after.document
    return [
        note for note in after.notes
        if (note.text not in old or (reloaded and note.tone == "success"))
        and (note.tone or (note.region not in ("nav", "footer", "aside") and not note.label))
    ]  # fmt: skip


def sentences(note: Note, values: Iterable[str]) -> list[str]:
    text = note.text
    for value in values:
        text = value_pattern(value).sub(" ", text) if len(value) > 2 else text
    text = re.sub(r"[“\"][^”\"]*[”\"]", " ", text)
    return statements(text)


def reports_error(note: Note, values: Iterable[str] = (), topic: frozenset[str] = frozenset()) -> bool:
    """Whether a line reports an error, or denies what success would say."""
    if note.tone == "error":
        return any(map(str.isalpha, note.text))
    if note.row and not note.tone:
        return False
    return any(reports_failure(one, topic, is_notice=bool(note.tone)) for one in sentences(note, values))


def new_error(before: Snapshot, after: Snapshot, values: Iterable[str] = ()) -> str | None:
    """Returns an error message that was not on the page before, if there is one."""
    notes = (note for note in fresh_notes(before, after) if note.tone or note.heading)
    return next((note.text for note in notes if reports_error(note, values)), None)


def refusal(before: Snapshot, after: Snapshot, values: Iterable[str] = ()) -> str | None:
    """Returns the new error messages, unless the page shows a new success message too."""
    fresh = fresh_notes(before, after)
    if any(note.tone == "success" for note in fresh) or not (first := new_error(before, after, values)):
        return None
    return _with_field_errors(first, fresh)


def _with_field_errors(first: str, fresh: Iterable[Note]) -> str:
    """The first message often says only that there are errors, and the others stand at their fields."""
    return " ".join(list(dict.fromkeys([first, *(note.text for note in fresh if note.tone == "error")]))[:MOST_ERRORS])


def learn(before: Snapshot, after: Snapshot, marker: Marker) -> Outcome:
    values = list(marker.values.values())
    fresh = fresh_notes(before, after)
    calm = [note for note in fresh if not reports_error(note, values) and masked(note.text)]
    choices = (
        [note for note in calm if note.tone == "success"],
        [note for note in calm if note.tone and says(note.text, "success")],
        [note for note in calm if note.tone and not note.text.endswith(("…", "..."))],
        [note for note in calm if says(note.text, "success") and not note.row and len(note.text) < 160],
    )
    sign = next((notes[0] for notes in choices if notes), Note(text=""))
    odd = (note.text for note in fresh if reports_error(note, values) or mentions(note.text, "unfinished"))
    return Outcome(
        message=marker.content(sign.text),
        frame=tuple(map(marker.label, sign.frame)),
        heading=marker.content(after.heading),
        url=marker.address(urlsplit(after.url).path),
        harmless=tuple(map(marker.content, odd))[:30],
    )


@dataclass(frozen=True)
class Evidence:
    before: Snapshot
    after: Snapshot
    accepted: bool  # the step sent its writes, and the replies were as taught
    values: Mapping[str, str]
    pressed: str = ""  # the label of the control that was pressed
    asserted: bool = False  # the user's own assertions follow
    confirmed: bool = False  # a reply had a sign of success, which a refusal would lack
    unlike: bool = False  # a reply was not as taught, so the page must show success clearly
    row: tuple[str, ...] = ()  # the cells of the row that was acted on
    redirected: bool = False  # the reply was a redirect
    translated: bool = False  # the page is in another language than when it was taught


def judge(taught: Outcome, evidence: Evidence) -> Stop | None:
    """Compares the page after a commit with the taught sign of success. Returns None if the task succeeded."""
    outcome, after, values = bind_open(taught, evidence.values), evidence.after, list(evidence.values.values())
    expected, lines = describe_outcome(outcome), (after.heading, *(note.text for note in after.notes))
    outcome = map_text(outcome, lambda text: gaps.fill(text, lines))
    harmless = set(map(masked, outcome.harmless))
    fresh = [note for note in fresh_notes(evidence.before, after) if masked(note.text) not in harmless]
    if path_shape(evidence.before.url) != path_shape(after.url) and not outcome.message:
        hints = _hints(after)
        fresh = [note for note in fresh if note not in hints]
    topic = ideas(masked(outcome.message))
    if outcome.exact and any(
        folded(outcome.message) in folded(note.text)
        and not mentions(folded(note.text).replace(folded(outcome.message), ""), "negation")
        and note.tone != "error"
        for note in fresh
    ):
        return None
    alarms = [note for note in fresh if reports_error(note, values, topic)]
    said = not outcome.exact and outcome.message and any(masked(note.text) == masked(outcome.message) for note in fresh)
    # If the taught message appeared, only an error that is styled as one outweighs it.
    alarm = next((note for note in alarms if note.tone or note.heading or not said), None)
    if alarm and (alarm.tone or alarm.heading or outcome.message or not _same_page(outcome, evidence)):
        # A crashed server may have done the work first, and an error beside a success may be about something else.
        unsure = said or any(mentions(note.text, "outage") for note in fresh)
        quoted = _with_field_errors(alarm.text, fresh)
        return Stop("result-unknown" if unsure else "site-refused", f"the page says '{quoted}'", expected=expected)
    if other := _about_another(taught, evidence, fresh):
        return Stop("result-unknown", f"the page says '{other}'", expected=expected)
    if said:
        # On a sparse page, a new line that reports a failure is probably about this step too.
        doubtful = alarms and len(fresh) <= SPARSE and mentions(alarms[0].text, "failure")
        return Stop("result-unknown", f"the page also says '{alarms[0].text}'", expected=expected) if doubtful else None
    if evidence.asserted and not (outcome.message or outcome.heading or outcome.url):
        return None  # a word such as "deleted" may be just what the assertions expect
    known = topic | ideas(outcome.heading) | ideas(evidence.pressed)
    prominent = [note for note in fresh if note.tone or note.heading or says(note.text, "success")]
    for note in prominent:
        text = " ".join(sentences(note, values))
        undone = (concepts(text, "dangerous") & UNDOING) - known
        opposite = reversed_by_prefix(f"{outcome.message} {evidence.pressed}", text)
        if mentions(note.text, "unfinished") or undone or opposite:
            return Stop("result-unknown", f"the page says '{note.text}'", expected=expected)
    signs = _reworded(outcome, evidence, prominent), _quiet_success(outcome, evidence), _by_reply(outcome, evidence)
    if not outcome.exact and any(signs):
        return None
    shown = next((note.text for note in prominent), after.heading)
    return Stop("result-unknown", f"the page says '{shown}'" if shown else "no sign of success", expected=expected)


def _hints(page: Snapshot) -> list[Note]:
    """The notices among a form's fields, which help to fill it in. One about the last commit would stand above them."""
    labelled: set[int] = set()
    hints = []
    for note in page.notes:
        if note.label and note.group:
            labelled.add(note.group)
        elif note.tone == "status" and note.group in labelled:
            hints.append(note)
    return hints


def _about_another(taught: Outcome, evidence: Evidence, fresh: list[Note]) -> str | None:
    """Finds the taught message with some other name or number where this run's value should be."""
    frame = {word for literal, _ in template.parts(gaps.close(taught.message)) for word in words(masked(literal))}
    values = [evidence.values[name] for name in template.names(taught.message) if name in evidence.values]
    wanted = [squeezed(value)[:20] for value in values if not DATE.search(value) and number_in(value) is None]
    shown = squeezed(" ".join(note.text for note in fresh))
    if all(value in shown for value in wanted):
        return None
    return next((note.text for note in fresh if frame and frame < set(words(note.text))), None)


def _reworded(outcome: Outcome, evidence: Evidence, notes: list[Note]) -> bool:
    """A word that cannot be read may be a "not", so a message with new ones needs the reply on its side."""
    before, after = evidence.before, evidence.after
    led_on = before.document != after.document and path_shape(before.url) != path_shape(after.url)
    for note in notes:
        echoes = text_similarity(masked(note.text), masked(outcome.message)) >= 0.5
        echoes &= evidence.confirmed or all(meaningful(_added_words(outcome.message, note, evidence)))
        names_action = note.tone and concepts(note.text, "dangerous", "actions") & ideas(evidence.pressed)
        is_praise = praises(note.text, evidence.pressed) and not note.row and (note.tone or evidence.accepted)
        if note.tone == "success" or echoes or names_action or is_praise:
            return True
        if evidence.translated and note.tone == "status" and evidence.accepted and (evidence.confirmed or led_on):
            return True
    return False


def _by_reply(outcome: Outcome, evidence: Evidence) -> bool:
    """In another language the page says nothing, so the reply must be one that a refusal would not have had."""
    before, after = path_shape(evidence.before.url), path_shape(evidence.after.url)
    led_on = before != after and bool(outcome.url) and after.endswith(path_shape(outcome.url))
    fresh = fresh_notes(evidence.before, evidence.after)
    # A complaint may quote a value, but only a record shows it as a line of its own.
    entered = {folded(one) for one in evidence.values.values() if len(one) >= DISTINCTIVE}
    shows_record = evidence.redirected and any(folded(one.text) in entered and not one.tone for one in fresh)
    shows_record |= evidence.redirected and _row_has_changed(evidence)
    is_calm = all(one.tone != "alert" for one in fresh)
    return evidence.translated and evidence.accepted and (evidence.confirmed or (is_calm and (led_on or shows_record)))


def _row_has_changed(evidence: Evidence) -> bool:
    """Whether the same list is back, and the row that was acted on is gone from it or reads differently."""
    before, after = (Counter(one.text for one in page.notes) for page in (evidence.before, evidence.after))
    is_same_list = (evidence.before.url, evidence.before.heading) == (evidence.after.url, evidence.after.heading)
    has_rows = any(one.row for one in evidence.after.notes) and not evidence.after.busy
    return is_same_list and has_rows and any(after[cell] < before[cell] for cell in evidence.row)


def _added_words(taught: str, note: Note, evidence: Evidence) -> list[str]:
    said = words(masked(" ".join(sentences(note, evidence.values.values()))))
    return [word for word in said if word not in words(taught) and ideas(word)]


def _same_page(outcome: Outcome, evidence: Evidence) -> bool:
    after = evidence.after
    if outcome.heading and text_similarity(masked(outcome.heading), masked(after.heading)) >= 0.9:
        return True
    return bool(outcome.url) and path_shape(after.url).endswith(path_shape(outcome.url))


def _is_renamed(evidence: Evidence) -> bool:
    """Whether the page, loaded anew and with no notice, is now headed by a value that the run has entered."""
    before, after = evidence.before, evidence.after
    entered = [value_pattern(one) for one in evidence.values.values() if len(one) >= DISTINCTIVE]
    is_new = any(one.search(after.heading) and not one.search(before.heading) for one in entered)
    is_calm = not any(one.tone for one in fresh_notes(before, after))
    return is_new and is_calm and path_shape(before.url) == path_shape(after.url)


def _quiet_success(outcome: Outcome, evidence: Evidence) -> bool:
    if not outcome.message:
        if evidence.unlike and masked(evidence.before.heading) == masked(evidence.after.heading):
            return False
        return not (outcome.heading or outcome.url) or _same_page(outcome, evidence)
    if evidence.accepted and evidence.redirected and _is_renamed(evidence):
        return True
    # The message is gone, but the site accepted the request and went on to the same page as when taught.
    led_on = path_shape(evidence.before.url) != path_shape(evidence.after.url)
    before, after = (masked(page.heading) for page in (evidence.before, evidence.after))
    # A shared task has no heading, and goes by the address.
    arrived = masked(outcome.heading) == after if outcome.heading else _same_page(outcome, evidence)
    return evidence.accepted and led_on and arrived and before != after
