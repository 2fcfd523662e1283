"""A step waits for what the one before it has set off, however quiet the page looks."""

import json
import time

import pytest

from bench.server import Reply
from tests.lab import form, query

CITIES = ["Bern", "Berlin", "Bergen", "Oslo"]


def late(seconds, answer):
    def reply(request):
        time.sleep(seconds())
        return Reply(json.dumps(answer(request)), 200, {"Content-Type": "application/json"})

    return reply


def matching(request):
    return [one for one in CITIES if query(request).get("q", "").lower() in one.lower()]


@pytest.mark.sample("2.5")
@pytest.mark.parametrize("seconds", [0, 2.5])
def test_a_list_is_read_after_its_filter_has_applied(lab, seconds):
    delay = [0.05]
    lab.site.pages["/cities"] = late(lambda: delay[0], matching)
    lab.site.pages["/"] = f"""<h1>Cities</h1><label>Filter <input id=q></label>
        <ul id=list>{"".join(f"<li>{one}" for one in CITIES)}</ul><script>let timer;
        q.oninput = () => (clearTimeout(timer), timer = setTimeout(async () => {{
          list.innerHTML = (await (await fetch('/cities?q=' + q.value)).json()).map(one => '<li>' + one).join('');
        }}, 700))</script>"""
    lab.teach(
        "page.get_by_label('Filter').fill('erl')\npage.wait_for_timeout(1200)\nrows = page.locator('li').all_inner_texts()"
    )
    delay[0] = seconds
    assert lab.run(filter="Ber").outputs == {"rows": CITIES[:3]}


def test_late_data_does_not_overwrite_what_was_typed(lab):
    delay = [0.05]
    lab.site.pages["/profile"] = late(lambda: delay[0], lambda _: {"city": "Oslo", "street": "Storgata 1"})
    lab.site.pages["/"] = (
        form("<label>City <input name=city id=city></label><label>Street <input name=street id=street></label>")
        + """
        <script>fetch('/profile').then(one => one.json()).then(got => (city.value = got.city, street.value = got.street))</script>"""
    )
    lab.teach("page.wait_for_timeout(600)\npage.get_by_label('City').fill('Bern')\npage.click('#go')")
    delay[0] = 2.5
    assert lab.run(city="Bergen").ok
    assert lab.site.posts == [{"path": "/save", "city": "Bergen", "street": "Storgata 1"}]


def test_enter_takes_the_suggestion_for_what_was_typed(lab):
    delay = [0.05]
    lab.site.pages["/cities"] = late(lambda: delay[0], matching)
    lab.site.pages["/"] = (
        form("""<label>City <input id=q role=combobox aria-controls=list autocomplete=off></label>
        <input type=hidden name=city id=city><ul role=listbox id=list></ul>""")
        + """<script>
        const show = (names) => list.innerHTML = names.map(one => '<li role=option>' + one).join('');
        q.onfocus = () => show(['Oslo']);
        q.oninput = async () => show(await (await fetch('/cities?q=' + q.value)).json());
        q.onkeydown = (event) => {
          if (event.key == 'Enter') event.preventDefault(), q.value = city.value = list.firstChild.textContent, show([]);
        }</script>"""
    )
    lab.teach(
        "q = page.get_by_label('City')\nq.fill('Berlin')\npage.wait_for_timeout(500)\nq.press('Enter')\npage.click('#go')"
    )
    delay[0] = 1.5
    assert lab.run(city="Bergen").ok and lab.site.posts == [{"path": "/save", "city": "Bergen"}]


@pytest.mark.parametrize("listens", ["open", "save"])
def test_a_click_before_hydration_is_repeated_and_sends_once(lab, listens):
    def page(**milliseconds):
        return """<h1>Order</h1><button id=opener>Details</button><p id=part hidden><button id=saver>Save</button></p>
        <p id=said role=status></p><script>
        setTimeout(() => document.getElementById('opener').onclick = () => part.hidden = false, %(open)s);
        setTimeout(() => saver.onclick = async () => {
          await fetch('/save', {method: 'POST', body: new URLSearchParams({order: 'a7'})});
          said.textContent = 'Saved';
        }, %(save)s)</script>""" % ({"open": 0, "save": 0} | milliseconds)

    lab.site.pages |= {"/": page(), "POST /save": Reply("", 204)}
    lab.teach("page.wait_for_timeout(200)\npage.click('#opener')\npage.click('#saver')")
    lab.site.pages["/"] = page(**{listens: 1800})
    result = lab.run()
    assert (result.error, result.repairs, lab.site.posts) == (None, [], [{"path": "/save", "order": "a7"}])
