import json

import pytest

from tests.lab import html_table, query
from trodden_taskgraph.editing import outputs

ROWS = [(f"INV-{number}", f"{number}.00") for number in range(1, 8)]
WHOLE = [{"Invoice": name, "Sum": amount} for name, amount in ROWS]


def paged(pager, wrap="{}"):
    def page(request):
        number = min(int(query(request).get("p", 1)), 3)
        table = html_table(("Invoice", "Sum"), ROWS[number * 3 - 3 : number * 3])
        return f"<h1>Invoices</h1>{wrap.format(table)}<nav>{pager(number)}</nav>"

    return page


def next_link(number, words="Next"):
    return f"<a href=/?p={number + 1}>{words}</a>" * (number < 3)


def numbers(now):
    return " ".join(f"<b aria-current=page>{n}</b>" if n == now else f"<a href=/?p={n}>{n}</a>" for n in (1, 2, 3))


MORE = f"""<h1>Invoices</h1>{html_table(("Invoice", "Sum"), ROWS[:3])}<button id=more>Load more</button><script>
const rest = {json.dumps(ROWS[3:])};
more.onclick = () => setTimeout(() => {{
  for (const row of rest.splice(0, 3)) document.querySelector("table").insertRow().innerHTML = "<td>" + row.join("<td>");
  more.hidden = !rest.length;
}}, 200);
</script>"""
PAGES = {
    "next link": paged(next_link),
    "numbers": paged(numbers),
    "a last page that repeats": paged(lambda number: f"<a href=/?p={number + 1}>Next</a>"),
    "a last page that leads to the first": paged(lambda number: f"<a href=/?p={number % 3 + 1} rel=next>›</a>"),
    "page sizes beside it": paged(lambda number: f"{next_link(number)} Per page: <a href=/sized>50</a>"),
    "load more": MORE,
}


def teach(lab, page):
    lab.site.pages |= {"/": page, "/sized": "<h1>Invoices</h1>" + html_table(("Invoice", "Sum"), ROWS)}
    lab.teach("rows = read_table(page.locator('table'))")
    lab.change(outputs.read_every_page, 2, True)


@pytest.mark.sample("a last page that leads to the first")
@pytest.mark.parametrize("kind", PAGES)
def test_a_table_is_read_from_all_its_pages(lab, kind):
    teach(lab, PAGES[kind])
    result = lab.run()
    assert (result.error, result.repairs, result.outputs) == (None, [], {"rows": WHOLE})


def test_after_a_redesign_too(lab):
    teach(lab, PAGES["next link"])
    lab.site.pages["/"] = paged(numbers, "<main><div class=card>{}</div></main>")
    assert lab.run().outputs == {"rows": WHOLE}


@pytest.mark.long
def test_by_the_exported_script_too(lab):
    teach(lab, PAGES["next link"])
    assert lab.run_export() == {"rows": WHOLE}


@pytest.mark.long
def test_a_page_that_fails_gives_no_half_table(lab, impatient):
    teach(lab, PAGES["next link"])
    lab.site.pages["/"] = lambda request: "<h1>Sorry</h1>" if query(request) else PAGES["next link"](request)
    result = lab.run()
    assert (result.ok, result.outputs) == (False, {})


def test_a_list_that_loses_a_record_between_its_pages_is_not_taken_for_whole(lab):
    def shrinking(request):
        number = int(query(request).get("p", 1))
        rows = ROWS if number == 1 or not shrinks else ROWS[1:]
        table = html_table(("Invoice", "Sum"), rows[number * 3 - 3 : number * 3])
        more = f"<a href=/?p={number + 1}>Next</a>" * (number * 3 < len(rows))
        return f"<h1>Invoices</h1>{table}<p>Page {number}</p><p>{more} {len(rows)} invoices</p>"

    shrinks = False
    teach(lab, shrinking)
    assert lab.run().outputs == {"rows": WHOLE}
    shrinks = True
    assert "from 7 to 6 rows" in lab.run().error.message
