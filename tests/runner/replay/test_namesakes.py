import json

import pytest

from tests.lab import query

NAMES = ["Ann Lee", "Jo Park", "Bo Chen", "Cy Hart", "Di Moss", "Ed Roy", "Flo Kim", "Jo Park", "Gus Orr"]
STEPS = "page.get_by_role('row', name='Ann Lee').get_by_role('button', name='Archive').click()"


def row(number, name):
    form = f"<form method=post action=/archive/{number}><button>Archive</button></form>"
    return f"<tr><td>{name}</td><td>Team {'ABCDEFGHI'[number % 9]}</td><td>{form}</td></tr>"


def by_links(names, draw=row, around="{}"):
    def page(request):
        at = int(query(request).get("p", 1))
        rows = "".join(draw(n, name) for n, name in list(enumerate(names))[at * 3 - 3 : at * 3])
        table = f"<table><tr><th>Name<th>Team<th>Action</tr>{rows}</table>"
        return f"<h1>Staff</h1>{around.format(table)}" + f"<a href=/?p={at + 1}>Next</a>" * (at * 3 < len(names))

    return page


def by_script(names, buttons, shown):
    return f"""<h1>Staff</h1><table><thead><tr><th>Name<th>Team<th>Action<tbody id=rows></table>{buttons}<script>
    const all = {json.dumps([row(*one) for one in enumerate(names)])}; let at = 0;
    function go(by) {{ at += by; rows.innerHTML = all.slice({shown}, at * 3 + 3).join(""); on.disabled = at == 2 }}
    go(0)</script>"""


BUTTONS = "<button onclick=go(-1)>Previous</button><button id=on onclick=go(1)>Next</button>"
LISTS = {
    "links": by_links(NAMES),
    "buttons": by_script(NAMES, BUTTONS, "at * 3"),
    "no way back": by_script(NAMES, "<button id=on onclick=go(1)>Next</button>", "at * 3"),
    "load more": by_script(NAMES, "<button id=on onclick=go(1)>Load more</button>", "0"),
}


def sent(lab):
    return [one.path for one in lab.site.requests if one.method == "POST"]


@pytest.mark.sample("links")
@pytest.mark.parametrize("kind", LISTS)
def test_a_name_that_is_on_two_pages_stops_and_one_that_is_not_runs(lab, kind):
    lab.site.pages["/"] = LISTS[kind]
    lab.teach(STEPS, member="Ann Lee")
    result = lab.run(member="Jo Park")
    assert (result.error.kind, sent(lab)) == ("ambiguous", [])
    assert "another page" in result.error.message and "Team H" in result.error.message
    for name, number in {"Bo Chen": 2, "Di Moss": 4, "Gus Orr": 8}.items():
        result = lab.run(member=name)
        assert (result.error, result.repairs, sent(lab)) == (None, [], [f"/archive/{number}"])


@pytest.mark.long
def test_links_that_are_named_alike_on_two_pages(lab):
    lab.site.pages["/"] = by_links(NAMES, lambda n, name: f"<tr><td><a href=/staff?id={n}>{name}</a><td>A<td></tr>")
    lab.site.pages["/staff"] = "<h1>Member</h1><form method=post action=/archive><button>Archive</button></form>"
    lab.teach("page.get_by_role('link', name='Ann Lee').click()\npage.get_by_role('button').click()", member="Ann Lee")
    assert (lab.run(member="Jo Park").error.kind, sent(lab)) == ("ambiguous", [])


@pytest.mark.long
def test_looking_at_other_pages_loses_no_tick(lab):
    def box(number, name):
        return f"<tr><td>{name}<td>A<td><input type=checkbox name=id value={number} aria-label=Select></tr>"

    lab.site.pages["/"] = by_links(NAMES, box, "<form method=post action=/archive>{}<button>Archive</button></form>")
    ticks = (f"page.get_by_role('row', name='{name}').get_by_role('checkbox').check()" for name in NAMES[0:3:2])
    lab.teach("\n".join([*ticks, "page.get_by_role('button').click()"]), first="Ann Lee", second="Bo Chen")
    assert lab.run(first="Bo Chen", second="Ann Lee").error is None
    assert lab.site.posts == lab.taught
    assert (lab.run(first="Ann Lee", second="Jo Park").error.kind, sent(lab)) == ("ambiguous", [])


@pytest.mark.long
def test_a_long_list_that_is_sorted_by_the_name_is_not_read_to_its_end(lab):
    names = ["Ann Lee", "Bo Chen", *(f"{a}{b}x Roy" for a in "CDEFGHIJKL" for b in "abcdefghijklmnopqrst")]
    lab.site.pages["/"] = by_links(names)
    lab.teach(STEPS, member="Ann Lee")
    assert (lab.run(member="Bo Chen").error, sent(lab)) == (None, ["/archive/1"])


@pytest.mark.long
def test_a_wizards_next_is_not_taken_for_a_pager(lab):
    rows = "".join(f"<tr><td>{one}<td>A<td><input type=radio name=m value={n}></tr>" for n, one in enumerate(NAMES[:3]))
    next_button = "<button type=button onclick=\"fetch('/next'); last.hidden = false\">Next</button>"
    lab.site.pages["/"] = (
        f"<h1>Staff</h1><form method=post><table>{rows}</table>{next_button}<button id=last hidden>Send"
    )
    lab.site.pages["/next"] = "ok"
    presses = [f"page.get_by_role('button', name='{name}').click()" for name in ("Next", "Send")]
    lab.teach(
        "\n".join(["page.get_by_role('row', name='Ann Lee').get_by_role('radio').check()", *presses]), who="Ann Lee"
    )
    assert lab.run(who="Bo Chen").error is None
    assert [one.path for one in lab.site.requests].count("/next") == 1


@pytest.mark.parametrize("by", ["link", "button"])
def test_the_taught_record_has_no_precedence_over_its_namesake(lab, by):
    draw = row if by == "button" else lambda n, name: f"<tr><td><a href=/staff?id={n}>{name}</a><td>Team {n}<td></tr>"
    lab.site.pages |= {"/": by_links(NAMES[:3], draw), "/staff": "<h1>Member</h1>"}
    lab.teach(STEPS if by == "button" else "page.get_by_role('link', name='Ann Lee').click()", member="Ann Lee")
    lab.site.pages["/"] = by_links([*NAMES[:2], "Ann Lee"], draw)
    error = lab.run(member="Ann Lee").error
    assert (error.kind, sent(lab), error.found.count("Team")) == ("ambiguous", [], 2)


@pytest.mark.long
def test_a_name_that_no_page_has_is_blamed_on_the_value(lab):
    links = by_links(NAMES, lambda n, name: f"<tr><td><a href=/staff?id={n}>{name}</a><td>A<td></tr>")
    lab.site.pages |= {"/": links, "/staff": "<h1>Member</h1>"}
    lab.teach("page.get_by_role('link', name='Ann Lee').click()", member="Ann Lee")
    message = lab.run(member="Zed Quill").error.message
    assert "nothing called 'Zed Quill'" in message and "spelt" in message
