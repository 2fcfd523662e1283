"""Looks for evidence that a new field's default changes nothing, so that nobody has to be asked about it."""

from contextlib import suppress

from trodden_runner.browser.errors import PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.traffic.requests import recent_replies
from trodden_taskgraph.contract import existing_records as records
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.snapshot import LiveElement, Snapshot


async def why_harmless(reader: PageReader, page: Snapshot, field: LiveElement) -> str | None:
    """What to report, if the site's existing records all have the value that the field is set to."""
    if not records.may_be_harmless(field):
        return None
    values = records.in_tables(field, page) or records.in_replies(
        field, recent_replies(reader.window.traffic.exchanges)
    )
    # A ticked box on a form, such as "Notify everyone", need not be any record's data.
    if not values and "name" in field.attributes and (field.tag == "select" or field.role == "radio"):
        with suppress(PageError):
            values = await _on_other_pages(reader, page, field)
    if not records.agree(field, values):
        return None
    value = field.state if field.options else "ticked"
    return f"{describe_element(field)} is new, and was left at '{value}', as in {len(values)} of the site's own records"


async def _on_other_pages(reader: PageReader, page: Snapshot, field: LiveElement) -> list[str]:
    """The records are those of the list on this page, or else on the page before it."""
    frame, name, exchanges = reader.frame_of(field), field.attributes["name"], reader.window.traffic.exchanges
    shown = [one for one in exchanges if one.is_document and one.status == 200]
    before = [one.url for one in shown[-2:-1] if one.method == "GET" and not (one.once or one.message.has_token)]
    for list_url in ("", *before):
        if list_url and (values := records.in_cells(field, await reader.call(frame, "cellsAt", list_url))):
            return values
        for first, *others in records.record_pages(await reader.call(frame, "rowLinks", list_url), page.url):
            if (value := await reader.call(frame, "choiceAt", first, name)) is not None:
                return [value, *[await reader.call(frame, "choiceAt", url, name) or "" for url in others]]
    return []
