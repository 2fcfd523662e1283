"""Widgets that do not simply take a text: each must end with the value, in the widget and in the write."""

import pytest

from tests.lab import form

SAVE = "\npage.click('#go')"


def masked(script):
    return (
        form("<label>Amount <input name=amount id=amount></label>")
        + f"<script>amount.oninput = () => {{ {script} }}</script>"
    )


CENTS_FIRST = masked("amount.value = (Number(amount.value.replace(/\\D/g, '')) / 100).toFixed(2)")


@pytest.mark.parametrize(("given", "sent"), [("7.5", "7.50"), ("120", "120.00")])
def test_a_mask_does_not_move_the_decimal_point(lab, given, sent):
    lab.site.pages["/"] = CENTS_FIRST
    lab.teach("page.get_by_label('Amount').fill('12.34')" + SAVE)
    assert lab.run(amount=given).ok and lab.site.posts == [{"path": "/save", "amount": sent}]


def test_a_mask_that_cannot_hold_the_value_stops_the_run(lab, impatient):
    lab.site.pages["/"] = CENTS_FIRST
    lab.teach("page.get_by_label('Amount').fill('12.34')" + SAVE)
    assert (lab.run(amount="1.2345").error.kind, lab.site.posts) == ("value-not-accepted", [])


def calendar(names=("Previous month", "Next month"), period=False, language="en"):
    """Its field takes no typing. It opens on March 2027, and draws the days of the months around it too."""
    return (
        form("<label>Due <input name=due id=due readonly size=30></label><div id=pop hidden></div>")
        + f"""<script>
    let month = new Date(2027, 2, 1), picked = [];
    const two = (number) => String(number).padStart(2, '0');
    function draw() {{
      const days = Array.from({{length: 42}}, (_, n) => new Date(month.getFullYear(), month.getMonth(), n - month.getDay()));
      pop.innerHTML = `<div><button type=button data-turn=-1 aria-label="{names[0]}">◂</button>
        <b>${{month.toLocaleDateString('{language}', {{month: 'long', year: 'numeric'}})}}</b>
        <button type=button data-turn=1 aria-label="{names[1]}">▸</button></div>
        <div style="display: grid; grid-template-columns: repeat(7, 2em)">` + days.map(day =>
        `<span style="cursor: pointer" data-day="${{two(day.getDate())}}.${{two(day.getMonth() + 1)}}.${{day.getFullYear()}}">${{day.getDate()}}</span>`).join('');
    }}
    due.onclick = () => (pop.hidden = false, picked = [], draw());
    pop.onclick = ({{target: {{dataset}}}}) => {{
      if (dataset.turn) month.setMonth(month.getMonth() + Number(dataset.turn)), draw();
      if (dataset.day && picked.push(dataset.day) == {1 + period}) due.value = picked.join(' - '), pop.hidden = true;
    }}</script>"""
    )


def picks(*days):
    return (
        "page.get_by_label('Due').click()"
        + "".join(f"\npage.get_by_text('{day}', exact=True).click()" for day in days)
        + SAVE
    )


@pytest.mark.sample("2028-02-29-29.02.2028")
@pytest.mark.parametrize(
    ("given", "sent"), [("2027-03-01", "01.03.2027"), ("2026-11-30", "30.11.2026"), ("2028-02-29", "29.02.2028")]
)
def test_a_day_picked_in_a_calendar_is_a_date_parameter(lab, given, sent):
    lab.site.pages["/"] = calendar()
    task = lab.teach(picks(17))
    assert [(one.name, one.kind) for one in task.version.parameters] == [("due", "date")]
    assert lab.run(due=given).ok and lab.site.posts == [{"path": "/save", "due": sent}]


def test_a_calendar_in_another_language_with_unnamed_arrows(lab):
    lab.site.pages["/"] = calendar()
    lab.teach(picks(17))
    lab.site.pages["/"] = calendar(("", ""), language="fr")
    assert lab.run(due="2026-12-24").ok and lab.site.posts == [{"path": "/save", "due": "24.12.2026"}]


def test_a_range_has_two_parameters(lab):
    lab.site.pages["/"] = calendar(period=True)
    lab.teach(picks(15, 19))
    assert lab.run(due_from="2027-04-28", due_to="2027-06-02").ok
    assert lab.site.posts == [{"path": "/save", "due": "28.04.2027 - 02.06.2027"}]


@pytest.mark.long
def test_an_export_sets_a_picked_date(lab):
    lab.site.pages["/"] = calendar()
    lab.teach(picks(17))
    lab.run_export(due="2027-05-03")
    assert lab.site.posts == [{"path": "/save", "due": "03.05.2027"}]


# The text is kept in a variable. The field that takes the keys is emptied at once, and a new line is indented.
CODE_EDITOR = (
    form("""<input type=hidden name=code id=code><div style="position: relative"><pre id=drawn> </pre>
    <textarea id=keys aria-label=Query style="position: absolute; top: 0; opacity: 0; width: 9px; height: 9px"></textarea></div>""")
    + """
    <script>let all = false;
    const insert = (text) => (drawn.textContent = code.value = (all ? '' : code.value) + text, all = false);
    keys.onkeydown = (event) => {
      if (event.key == 'a' && (event.ctrlKey || event.metaKey)) all = true;
      if (['Delete', 'Backspace'].includes(event.key) && all) insert('');
    };
    keys.oninput = () => (insert(keys.value.replaceAll('\\n', '\\n  ')), keys.value = '');
    keys.onpaste = (event) => (event.preventDefault(), insert(event.clipboardData.getData('text/plain')));
    keys.oncopy = (event) => (event.preventDefault(), event.clipboardData.setData('text/plain', code.value));
    </script>"""
)


def test_a_code_editor_gets_the_exact_text(lab):
    lab.site.pages["/"] = CODE_EDITOR
    lab.teach("page.get_by_label('Query').fill('select 1')" + SAVE)
    assert lab.run(query="select name\nfrom staff").ok
    assert lab.site.posts == [{"path": "/save", "code": "select name\r\nfrom staff"}]


def rich_text(script):
    editor = "<div id=body role=textbox aria-label=Body contenteditable style='min-height: 2em'></div>"
    return form(f"{editor}<input type=hidden name=text id=text>") + f"<script>{script}</script>"


def test_line_breaks_reach_an_editor_that_takes_them_only_as_keys(lab):
    lab.site.pages["/"] = rich_text("""body.onbeforeinput = (event) => {
          if (event.data?.includes('\\n')) event.preventDefault(), queueMicrotask(() => body.textContent = event.data.replaceAll('\\n', ' '));
        };
        go.onclick = () => text.value = body.innerText""")
    lab.teach("page.get_by_label('Body').fill('One line')" + SAVE)
    assert lab.run(body="Dear all\nWe are closed").ok
    assert lab.site.posts == [{"path": "/save", "text": "Dear all\r\nWe are closed"}]


def test_an_editor_that_loses_line_breaks_stops_the_run(lab, impatient):
    lab.site.pages["/"] = rich_text(
        "body.oninput = () => text.value = body.textContent; body.onkeydown = (event) => event.key != 'Enter'; new MutationObserver(() => body.children.length && (body.textContent = body.textContent)).observe(body, {childList: true})"
    )
    lab.teach("page.get_by_label('Body').fill('One line')" + SAVE)
    assert (lab.run(body="Dear all\nWe are closed").error.kind, lab.site.posts) == ("value-not-accepted", [])


def long_list(multiple):
    """Of its 300 options, only those in view are drawn."""
    return (
        form("""<div role=combobox aria-label=Room aria-expanded=false id=box tabindex=0>Choose</div>
        <input type=hidden name=room id=room><div role=listbox id=list hidden style="height: 120px; overflow: auto">
        <div id=inner style="height: 6000px; position: relative"></div></div>""")
        + f"""<script>const chosen = [];
        const draw = () => inner.innerHTML = Array.from({{length: 7}}, (_, n) => n + Math.floor(list.scrollTop / 20)).filter(n => n < 300)
          .map(n => `<div role=option style="position: absolute; top: ${{n * 20}}px">Room ${{100 + n}}</div>`).join('');
        list.onscroll = draw;
        box.onclick = () => (box.ariaExpanded = !(list.hidden = !list.hidden), draw());
        inner.onclick = ({{target}}) => {{
          chosen.push(target.textContent), box.textContent = room.value = chosen.join(', ');
          if (!{int(multiple)}) box.click();
        }}</script>"""
    )


def test_an_option_that_is_drawn_only_when_scrolled_to(lab):
    lab.site.pages["/"] = long_list(multiple=False)
    lab.teach("page.get_by_label('Room').click()\npage.get_by_role('option', name='Room 102').click()" + SAVE)
    assert lab.run(room="Room 187").ok and lab.site.posts == [{"path": "/save", "room": "Room 187"}]


def test_several_options_of_a_list_that_stays_open_are_one_step(lab):
    lab.site.pages["/"] = long_list(multiple=True)
    options = "".join(f"\npage.get_by_role('option', name='Room {number}').click()" for number in (101, 103))
    task = lab.teach(f"page.get_by_label('Room').click(){options}{SAVE}")
    first, second = (one.name for one in task.version.parameters)
    assert len(lab.steps()) == 2 and lab.run(**{first: "Room 130", second: "Room 104"}).ok
    assert lab.site.posts == [{"path": "/save", "room": "Room 130, Room 104"}]


def test_a_wide_wrapper_is_clicked_where_it_takes_the_click(lab):
    page = "<h1>Report</h1><form method=post action=/save id=f></form><div id=send role=button style='%s'><span onclick=f.submit()>Send report</span></div>"
    lab.site.pages["/"] = page % "display: inline"
    lab.teach("page.get_by_role('button', name='Send report').click()")
    lab.site.pages["/"] = page % "width: 900px"
    assert lab.run().ok and lab.site.posts == [{"path": "/save"}]
