"""A batch keeps its window and its log-in, and no row meets what another has left behind."""

import json
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

import pytest

from bench.server import Reply
from tests.lab import DONE, form, query, trodden
from trodden_runner.batch.pace import Pace
from trodden_runner.browser.window import Window

LOG_IN = form(
    "<label>User <input name=user></label><label>Password <input type=password name=pw></label>",
    "Log in", "/login", "Log in",
)  # fmt: skip
STEPS = """
page.get_by_label('User').fill('ada')
page.get_by_label('Password').fill('made-up-pass-1')
page.click('#go')
page.get_by_label('Item').fill('Tea')
page.click('#go')
"""
# Reports all that the page finds in the browser, and then leaves something in every place.
NOSY = """<script>
const item = document.querySelector("[name=item]");
indexedDB.databases().then((databases) => fetch("/found?" + new URLSearchParams({ all: JSON.stringify([
  localStorage, sessionStorage, document.cookie, window.name, databases.length, item.value ]) })));
const litter = () => {
  localStorage.cart = sessionStorage.draft = window.name = item.value;
  document.cookie = `draft=${item.value}`;
};
item.oninput = () => { litter(); indexedDB.open("drafts"); };
onpagehide = litter;
</script>"""
LITTERING = "<script>setInterval(onpagehide = () => { localStorage.late = 1; document.cookie = 'late=1' }, 5)</script>"


class Shop:
    """Its sessions are on the server. Each has a basket, which `leaks` shows on the form and never empties."""

    def __init__(self, lab):
        self.lab, self.sessions, self.orders, self.more, self.leaks = lab, {}, [], "", False
        lab.site.pages |= {
            "/": lambda _: LOG_IN + "<script>localStorage.theme = 'dark'</script>",
            "POST /login": self.log_in,
            "/order": self.form,
            "POST /save": self.save,
            "/found": Reply("", 204),
        }

    def session(self, request):
        cookie = SimpleCookie(request.cookie).get("sid")
        return cookie.value if cookie and self.sessions.get(cookie.value) is not None else None

    def log_in(self, request):
        self.sessions[sid := f"{dict(parse_qsl(request.body))['user']}{len(self.sessions)}"] = []
        return Reply("", 303, {"Location": "/order", "Set-Cookie": f"sid={sid}; HttpOnly"})

    def form(self, request, said=""):
        if not (sid := self.session(request)):
            return Reply("", 303, {"Location": "/"})
        listed = {"basket": self.sessions[sid], "latest": [item for _, item in self.orders]}.get(self.leaks, ())
        items = f"<h2>Items</h2><ul>{''.join(f'<li>{item}' for item in listed)}</ul>"
        return said + form("<label>Item <input name=item></label>", heading="Order") + items + self.more

    def save(self, request):
        sid, item = self.session(request), dict(parse_qsl(request.body))["item"]
        self.sessions[sid].append(item)
        if item == "Bad":
            return Reply(self.form(request, "<p role=alert>Error: that item is invalid</p>"), 422)
        self.orders.append((sid, item))
        return Reply("", 303, {"Location": "/done"})

    def teach(self, more=""):
        self.lab.teach(STEPS + more)
        self.sessions.clear()
        self.orders.clear()

    def run(self, lines, *words, header="item"):
        (path := self.lab.folder / "items.csv").write_text("\n".join([header, *lines]) + "\n")
        secret = {"TRODDEN_SECRET_PASSWORD": "made-up-pass-1"}
        self.done = trodden("run", "task", "--rows", path, "--json", *words, env=secret)
        return [row["status"] for row in json.loads(self.done.stdout)["rows"]]

    @property
    def users(self):
        return [sid for sid, _ in self.orders]

    @property
    def found(self):
        return [json.loads(query(one)["all"]) for one in self.lab.site.requests if one.path == "/found"]


@pytest.fixture
def shop(lab):
    return Shop(lab)


@pytest.fixture
def windows(monkeypatch):
    opened, init = [], Window.__init__
    monkeypatch.setattr(Window, "__init__", lambda window, *more: opened.append(init(window, *more)))
    return opened


@pytest.mark.sample("plain")
@pytest.mark.parametrize("words", [(), ("--profile", "work")], ids=["plain", "profile"])
def test_rows_share_a_window_and_a_log_in_and_nothing_else(shop, windows, words):
    shop.more, shop.lab.site.pages["/done"] = NOSY, DONE + LITTERING
    shop.teach()
    windows.clear()
    assert shop.run(["Rye", "Oats", "Malt"], *words) == ["done"] * 3
    assert (shop.users, len(windows)) == (["ada0"] * 3, 1)
    assert shop.found == [[{"theme": "dark"}, {}, "", "", 0, ""]] * 3
    assert "Malt" not in str(shop.lab.home.profiles.get("work"))


def test_after_a_row_that_failed_the_next_logs_in_afresh(shop):
    shop.teach()
    assert shop.run(["Rye", "Bad", "Oats", "Malt"]) == ["done", "failed", "done", "done"]
    assert shop.users == ["ada0", "ada1", "ada1"]


@pytest.mark.long
def test_a_session_that_has_ended_costs_no_row(shop):
    shop.teach()

    def done(_):
        if len(shop.orders) == 2:
            shop.sessions["ada0"] = None
        return DONE

    shop.lab.site.pages["/done"] = done
    assert shop.run(["Rye", "Oats", "Malt", "Hops"]) == ["done"] * 4
    assert shop.users == ["ada0", "ada0", "ada1", "ada1"]


@pytest.mark.sample("basket")
@pytest.mark.parametrize(
    ("leaks", "users"),
    [("basket", ["ada0", "ada1", "ada2", "ada3"]), ("latest", ["ada0", "ada1", "ada1", "ada1"])],
    ids=["basket", "latest"],
)
def test_an_earlier_row_on_the_page_ends_the_sharing_only_if_it_is_in_the_session(shop, leaks, users):
    shop.teach()
    shop.leaks = leaks
    assert shop.run(["Rye", "Oats", "Malt", "Hops"]) == ["done"] * 4
    assert shop.users == users


@pytest.mark.long
def test_a_basket_is_noticed_although_the_next_row_has_the_same_item(shop):
    shop.teach()
    shop.leaks = "basket"
    assert (shop.run(["Rye", "Rye"]), shop.users) == (["done"] * 2, ["ada0", "ada1"])


@pytest.mark.long
def test_each_user_has_a_session_and_so_has_each_row_on_request(shop):
    shop.teach()
    shop.run(["ada,Rye", "ada,Oats", "ben,Malt"], header="user,item")
    shop.run(["Hops", "Corn"], "--log-in-each-row", "--batch", "more")
    assert shop.users == ["ada0", "ada0", "ben1", "ada2", "ada3"]


@pytest.mark.long
def test_a_task_of_two_commits_logs_in_for_each_row(shop):
    shop.lab.site.pages |= {"/done": form("", "Pay now", "/pay", "Basket"), "POST /pay": DONE}
    shop.teach("page.click('#go')")
    assert (shop.run(["Rye", "Oats"]), shop.users) == (["done"] * 2, ["ada0", "ada1"])


@pytest.mark.long
def test_a_tab_that_a_row_has_opened_is_gone_for_the_next(shop, windows):
    pages = shop.lab.site.pages
    shop.more = NOSY
    shop.teach()
    pages |= {"/done": DONE + "<script>open('/tab')</script>", "/tab": LITTERING + "<script>alert('Hi')</script>"}
    assert (shop.run(["Rye", "Oats", "Malt"]), shop.users) == (["done"] * 3, ["ada0"] * 3)
    assert shop.found == [[{"theme": "dark"}, {}, "", "", 0, ""]] * 3


@pytest.mark.long
def test_a_token_that_the_site_renews_is_handed_on(shop):
    shop.teach()

    def done(request):
        old = shop.session(request)
        shop.sessions |= {old: None, f"{old}+": []}
        return Reply(DONE, 200, {"Set-Cookie": f"sid={old}+; HttpOnly", "Content-Type": "text/html"})

    shop.lab.site.pages["/done"] = done
    shop.run(["Rye", "Oats", "Malt"])
    assert shop.users == ["ada0", "ada0+", "ada0++"]


@pytest.mark.long
def test_an_application_of_one_page_is_loaded_anew_for_each_row(lab, site):
    site.pages["POST /api"] = Reply("{}", 200, {"Content-Type": "application/json"})
    site.pages["/"] = """<h1>Order</h1><label>Item <input></label><button id=go>Save</button><p role=status></p>
        <script>const cart = []; go.onclick = async () => { cart.push(document.querySelector("input").value);
        await fetch("/api", { method: "POST", body: new URLSearchParams({ item: cart }) });
        document.querySelector("p").textContent = "Your order was saved."; location.hash = "/saved" }</script>"""
    steps = f"page.goto('{site.url}/#/new')\n    page.get_by_label('Item').fill('Tea')\n    page.click('#go')"
    lab.teach_source(f"def test_it(page):\n    {steps}\n")
    items = [f"Item {letter}" for letter in "ABCDEFGHIJK"]
    (path := lab.folder / "items.csv").write_text("\n".join(["item", *items]))
    done = trodden("run", "task", "--rows", path)
    assert [post["item"] for post in site.posts] == items
    assert "10 of 11 rows, about " in done.stderr


def test_the_time_left_leaves_out_the_first_row():
    times = iter([60, 62, 64])
    pace = Pace(2003, lambda: next(times))
    pace.row_ended()
    assert str(pace) == "1 of 2,003 rows"
    pace.row_ended()
    pace.row_ended()
    assert str(pace) == "3 of 2,003 rows, about 1 h 7 min left"
    pace.total = 10
    assert str(pace) == "3 of 10 rows, about 14 s left"
