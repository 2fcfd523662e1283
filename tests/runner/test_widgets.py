"""Each kind of interaction is taught both ways, replayed with other values, exported, and imported again."""

import pytest
from playwright.async_api import ElementHandle

from bench.server import Reply
from tests.lab import form
from tests.runner.widgets import WIDGETS, save, use_tool


def check(lab, widget):
    wanted = [{"path": "/save", **widget.post}] if widget.post else []
    assert lab.steps() == widget.steps
    result = lab.run(**widget.params)
    assert (result.error, result.repairs, result.outputs) == (None, [], widget.outputs)
    assert lab.site.posts == wanted
    return wanted


@pytest.mark.sample("drag_by_pointer_events", "hover_menu", "rich_text", "single_page_app", "text")
@pytest.mark.parametrize("name", WIDGETS)
def test_imported(lab, name):
    widget = WIDGETS[name]
    lab.site.pages |= widget.pages
    lab.teach(widget.script, **widget.named)
    check(lab, widget)


@pytest.mark.sample("autocomplete", "checkboxes_and_radios", "keys", "native_dialogs", "new_tab", "reads_and_checks")
@pytest.mark.parametrize("name", WIDGETS)
def test_recorded_and_exported(lab, name):
    widget = WIDGETS[name]
    lab.site.pages |= widget.pages
    task = lab.record(widget.person, **widget.named)
    wanted = check(lab, widget)

    assert lab.run_export(**widget.params) == widget.outputs
    assert lab.site.posts == wanted

    lab.teach_source(lab.export(), **(task.defaults | widget.params))
    assert lab.taught == wanted
    # An answer is placed by the option that it was taught with, and that was another this time.
    steps = widget.steps
    for key, before in widget.named.items():
        steps = [one.replace(f"where '{before}'", f"where '{widget.params.get(key, before)}'") for one in steps]
    assert lab.steps()[: len(steps)] == steps


UPLOADS = {
    "input": "<label>Scan <input type=file name=f id=pick></label>",
    "button": "<input type=file name=f id=f hidden><button type=button id=pick onclick=f.click()>Scan</button>",
}


@pytest.mark.sample("button-record")
@pytest.mark.parametrize("taught_by", ["import", "record"])
@pytest.mark.parametrize("kind", UPLOADS)
def test_upload(lab, monkeypatch, kind, taught_by):
    lab.site.pages["/"] = form(UPLOADS[kind]).replace("method=post", "method=post enctype=multipart/form-data")
    for name in ("first", "second"):
        (lab.folder / f"{name}.txt").write_text(f"the {name} file")

    async def person(page):
        async with page.expect_file_chooser() as chooser:
            await page.locator("#pick").click()
        await (await chooser.value).set_files(lab.folder / "first.txt")
        await save(page)

    if taught_by == "record":
        assert lab.record(person).defaults == {}
    else:
        lab.teach("""
            with page.expect_file_chooser() as chooser:
                page.locator('#pick').click()
            chooser.value.set_files('first.txt')
            page.locator('#go').click()""")
        monkeypatch.chdir("/")
        assert lab.run().ok
        assert "the first file" in lab.site.requests[-2].body
    assert lab.steps() == ["Upload {scan} to 'Scan'", "Click 'Save'  [commit]"]
    for run in (lab.run, lab.run_export):
        run(scan=str(lab.folder / "second.txt"))
        assert any("the second file" in request.body for request in lab.site.requests)


@pytest.mark.sample("record")
@pytest.mark.parametrize("taught_by", ["import", "record"])
def test_download_cannot_choose_its_folder_or_overwrite(lab, taught_by):
    attachment = {"Content-Disposition": 'attachment; filename="../bill.csv"', "Content-Type": "text/csv"}
    lab.site.pages |= {"/": "<h1>Bills</h1><a href=/bill>Latest bill</a>", "/bill": Reply("a,b", headers=attachment)}

    async def person(page):
        async with page.expect_download():
            await page.get_by_text("Latest bill").click()

    if taught_by == "record":
        lab.record(person)
    else:
        lab.teach("with page.expect_download():\n    page.get_by_text('Latest bill').click()")
    assert lab.steps() == ["Click 'Latest bill', and keep the download as {download}  [session]"]
    paths = [lab.run().outputs["download"]]
    lab.site.pages["/bill"] = Reply("c,d", headers=attachment)
    paths.append(lab.run().outputs["download"])
    assert sorted(paths) == sorted(map(str, (lab.folder / "downloads").iterdir()))
    assert {path.read_text() for path in (lab.folder / "downloads").iterdir()} == {"a,b", "c,d"}
    assert lab.run_export()["download"].startswith(str(lab.folder))


@pytest.mark.long
def test_optional_step_is_done_when_there_and_skipped_when_not(lab):
    page = form("<input type=hidden name=seen id=v>")
    lab.site.pages["/"] = page + "<button onclick='v.value=1;this.remove()'>No thanks</button>"
    lab.teach("""
        if page.get_by_text('No thanks').is_visible():
            page.get_by_text('No thanks').click()
        page.locator('#go').click()""")
    assert lab.run().ok and lab.site.posts == [{"path": "/save", "seen": "1"}]
    lab.site.pages["/"] = page
    assert lab.run().repairs == [] and lab.site.posts == [{"path": "/save"}]
    assert [event.state for event in lab.events] == ["done", "skipped", "done"]
    lab.run_export()
    assert lab.site.posts == [{"path": "/save"}]


def test_recording_can_stop_short_of_the_commit(lab):
    lab.site.pages["/"] = form("", "Pay")
    lab.record(lambda page: use_tool(page, "leave", "#go"))
    assert lab.taught == []
    assert lab.steps() == ["Click 'Pay'  [commit, left to you]"]
    result = lab.run()
    assert (result.status, result.error.kind, lab.site.posts) == ("needs-person", "left-to-person", [])


def test_recorder_notes_addresses_typed_but_not_links_followed(lab):
    lab.site.pages |= {"/": "<a href=/a>First</a>", "/a": "<h1>A</h1>", "/b": form("")}

    async def person(page):
        await page.get_by_text("First").click()
        await page.get_by_text("A", exact=True).wait_for()
        await page.goto(f"{lab.site.url}/b")
        await save(page)

    lab.record(person)
    assert lab.steps() == ["Click 'First'", "Open /b", "Click 'Save'  [commit]"]


@pytest.mark.long
def test_recorder_ignores_what_the_page_does_by_itself(lab):
    lab.site.pages["/"] = form("<label>Code <input id=c name=c></label><a href=# id=a>Help</a>") + (
        "<script>onload = () => { c.value = 'x'; c.dispatchEvent(new Event('input', {bubbles: true})); a.click() }</script>"
    )
    lab.record(save)
    assert lab.steps() == ["Click 'Save'  [commit]"]


def test_an_element_that_is_redrawn_just_as_it_is_found_is_looked_for_again(lab, monkeypatch):
    evaluate, redrawn = ElementHandle.evaluate, []

    async def redrawing(handle, *arguments):
        if not redrawn:
            redrawn.append(await evaluate(handle, "(element) => element.replaceWith(element.cloneNode(true))"))
        return await evaluate(handle, *arguments)

    monkeypatch.setattr(ElementHandle, "evaluate", redrawing)
    lab.site.pages["/"] = form("")
    lab.teach("page.get_by_role('button').click()")
    assert redrawn and lab.taught == [{"path": "/save"}]
