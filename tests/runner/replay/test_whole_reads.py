"""A read has every row, or says that it has not."""

import json

import pytest

from bench.server import Reply
from tests.lab import form, html_table, ok, query, trodden
from trodden_runner.result import ListRead
from trodden_taskgraph.editing import outputs

NAMES = [f"Part {number}" for number in range(100, 190)]
READ_LIST, READ_TABLE = "rows = page.locator('#list li').all_inner_texts()", "rows = read_table(page.locator('table'))"


def virtual(names, row="${name}"):
    return f"""<h1>Parts</h1><div id=box style="height: 200px; overflow: auto">
    <ul id=list style="height: {len(names) * 25}px; position: relative; margin: 0"></ul></div><script>
    const draw = (first = Math.floor(box.scrollTop / 25)) => list.innerHTML = {json.dumps(names)}.slice(first, first + 10)
      .map((name, n) => `<li style="position: absolute; top: ${{(first + n) * 25}}px">{row}`).join('');
    draw(), box.onscroll = () => draw()</script>"""


def test_a_virtual_list_is_read_whole_with_its_equal_rows(lab):
    names = [*NAMES[:20], *["Spare"] * 15, *NAMES[20:40]]
    lab.site.pages["/"] = virtual(names)
    lab.teach(READ_LIST)
    result = lab.run()
    assert result.outputs == {"rows": names} and result.lists == {"rows": ListRead(55)}


def test_a_row_that_is_not_drawn_is_scrolled_to(lab):
    button = "<span>${name}</span> <button form=f name=part value='${name}'>Order</button>"
    lab.site.pages["/"] = virtual(NAMES, button) + "<form id=f method=post action=/save></form>"
    lab.teach("page.locator('li', has_text='Part 103').get_by_role('button').click()", part="Part 103")
    result = lab.run(part="Part 171")
    assert (result.error, result.repairs, lab.site.posts) == (None, [], [{"path": "/save", "part": "Part 171"}])


@pytest.mark.parametrize("pause", [0, 600])
def test_a_list_that_loads_as_it_is_scrolled_is_read_to_its_end(lab, pause):
    lab.site.pages["/parts"] = lambda request: Reply(json.dumps(NAMES[int(query(request)["from"]) :][:30]))
    lab.site.pages["/"] = """<h1>Parts</h1><ul id=list style="line-height: 60px"></ul><p id=end>.</p><script>
        new IntersectionObserver(async ([seen]) => {
          await new Promise(done => setTimeout(done, list.children.length && PAUSE));
          if (seen.isIntersecting) for (const name of await (await fetch('/parts?from=' + list.children.length)).json())
            list.insertAdjacentHTML('beforeend', '<li>' + name);
        }).observe(end)</script>""".replace("PAUSE", str(pause))
    lab.teach("page.wait_for_timeout(400)\n" + READ_LIST)
    assert lab.run().outputs == {"rows": NAMES}


def paged(pager):
    def page(request):
        first = int(query(request).get("from", 0))
        rows = [(name, "in stock") for name in NAMES[first : first + 40]]
        link = pager.format(first + 40) * (first + 40 < len(NAMES))
        return f"<h1>Parts</h1>{html_table(('Part', 'State'), rows)}<p>({first + 1}-{first + len(rows)}/90)</p>{link}"

    return page


def test_one_page_of_several_says_so_and_every_page_has_them_all(lab):
    lab.site.pages["/"] = paged("<ul><li><span>1</span><li><a href=/?from={}>Next »</a></ul>")
    lab.teach(READ_TABLE)
    done = ok("run", "task", "--json")
    assert json.loads(done.stdout)["lists"] == {
        "rows": {"rows": 40, "complete": False, "total": 90, "headers": ["Part", "State"]}
    }
    assert "only 40 of 90 rows" in done.stderr
    lab.change(outputs.read_every_page, 2, True)
    assert [row["Part"] for row in lab.run().outputs["rows"]] == NAMES


def test_a_part_of_a_list_is_written_to_a_file_only_on_request(lab):
    lab.site.pages["/"] = paged("<a href=/?from={}>Next »</a>")
    lab.teach(READ_TABLE)
    done = trodden("run", "task", "--output", path := lab.folder / "parts.csv")
    assert (done.returncode, path.exists()) == (1, False) and "only 40 of 90 rows" in done.stderr
    ok("run", "task", "--output", path, "--allow-partial")
    assert len(path.read_text().splitlines()) == 41


def test_every_page_stops_when_rows_are_missing_from_the_total(lab, impatient):
    lab.site.pages["/"] = paged("")
    lab.teach(READ_TABLE)
    lab.change(outputs.read_every_page, 2, True)
    result = lab.run()
    assert result.error.kind == "partial-read" and "40 of 90" in result.error.message and not result.outputs


EMPTY = {
    "headers alone": html_table(("Part", "State"), []),
    "a remark": html_table(("Part", "State"), []).replace("</table>", "<tr><td colspan=2>Nothing here yet</table>"),
    "no table": "<p>No data to display</p>",
}


@pytest.mark.parametrize("kind", EMPTY)
def test_an_empty_table_is_a_result_with_its_headers(lab, impatient, kind):
    lab.site.pages["/"] = "<h1>Parts</h1>" + html_table(("Part", "State"), [("Bolt", "in stock"), ("Nut", "ordered")])
    lab.teach(READ_TABLE)
    lab.site.pages["/"] = "<h1>Parts</h1>" + EMPTY[kind]
    result = lab.run()
    assert (result.outputs, result.repairs, result.lists["rows"].headers) == ({"rows": []}, [], ("Part", "State"))


def test_a_table_that_is_gone_is_not_an_empty_one(lab, impatient):
    lab.site.pages["/"] = "<h1>Parts</h1>" + html_table(("Part", "State"), [("Bolt", "in stock"), ("Nut", "ordered")])
    lab.teach(READ_TABLE)
    lab.site.pages["/"] = form("<p>The stock has moved to the new portal.</p>", heading="Parts")
    assert lab.run().error.kind == "target-gone"


def test_a_filter_that_matches_nothing_gives_an_empty_list(lab, impatient):
    lab.site.pages[
        "/"
    ] = f"""<h1>Parts</h1><label>Filter <input id=q></label><ul id=list></ul><p role=status id=said></p>
        <script>q.oninput = () => {{
          const found = {json.dumps(NAMES)}.filter(one => one.includes(q.value));
          list.innerHTML = found.map(one => '<li>' + one).join(''), said.textContent = `Showing ${{found.length}} of 90 entries`;
        }}</script>"""
    lab.teach("page.get_by_label('Filter').fill('Part 12')\n" + READ_LIST)
    assert lab.run(filter="Bolt").outputs == {"rows": []}
