"""Two simulated months of office work: five portals, one form, a redesign in between, and one summary for each."""

import json
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from bench.server import Reply
from tests.lab import Site, form, html_table, ok, pdf, query
from tests.runner.schedule.clocks import Simulated
from trodden_runner.schedule.scheduler import Scheduler
from trodden_taskgraph.text import dates

PASSWORD = "c4nary-Pa55word"
LOG_IN = (
    "page.get_by_label('User').fill('clerk')\n"
    + f"page.get_by_label('Password').fill('{PASSWORD}')\npage.click('#go')\n"
)
GET = "with page.expect_download():\n    "


def month(ahead):
    first = date.today().year * 12 + date.today().month - 1 + ahead
    return date(first // 12, first % 12 + 1, 1)


TAUGHT, FIRST, SECOND = month(-2), month(0), month(1)
MONTHS = [month(ahead) for ahead in range(-3, 3)]


class Portal(Site):
    """Each writes dates in its own way, and offers its invoices in its own way."""

    def __init__(self, name):
        super().__init__()
        self.name, self.new = name, False
        self.pages |= {
            "/": lambda _: self.dressed(self.log_in()),
            "POST /in": self.let_in,
            "/bills": lambda request: self.dressed(f"<h1>Invoices</h1>{getattr(self, name)(request)}"),
            "/file": lambda request: pdf(f"{name} {' '.join(query(request).values())}"),
        }

    def answer(self, request):
        if request.path in ("/bills", "/file") and f"{self.name}=in" not in request.cookie:
            return Reply("", 303, {"Location": "/"})
        return super().answer(request)

    def dressed(self, html):
        return f"<header>Our new look</header><main><div class=card>{html}</div></main>" if self.new else html

    def log_in(self):
        fields = "<label>User <input name=user></label><label>Password <input name=password type=password></label>"
        page = form(fields, "Sign in" if self.new else "Log in", "/in", self.name.title())
        return page.replace("id=go", "class=primary") if self.new else page

    def let_in(self, request):
        cookie = {"Set-Cookie": f"{self.name}=in"} if PASSWORD in request.body else {}
        return Reply("", 303, {"Location": "/bills", **cookie})

    def asking(self, fields):
        return f"<form action=/file>{fields}<button>{'Download PDF' if self.new else 'Download'}</button></form>"

    def power(self, _):
        return self.asking(f"<label>{'Billing month' if self.new else 'Month'} <input name=m></label>")

    def water(self, _):
        return self.asking("<label>From <input name=a></label><label>To <input name=b></label>")

    def phone(self, _):
        options = "".join(f"<option>{one:%B %Y}" for one in MONTHS)
        return self.asking(f"<label>Month <select name=m><option>{options}</select></label>")

    def rent(self, _):
        rows = [(f"{one:%b %Y}", f"<a href=/file?m={one:%Y-%m}>PDF</a>") for one in MONTHS]
        return html_table(("Month", "Invoice"), rows[::-1] if self.new else rows)

    def paper(self, request):
        """Two invoices a month, on several pages."""
        number, days = (
            int(query(request).get("p", 1)),
            [one.replace(day=day) for one in MONTHS for day in (3, 20)][::-1],
        )
        rows = [(f"P{day:%y%m%d}", day, f"<a href=/file?n=P{day:%y%m%d}>PDF</a>") for day in days]
        pager = f"<a href=/bills?p={number + 1}>{'Next page' if self.new else 'Next'}</a>" * (number < 3)
        return html_table(("Number", "Date", "Invoice"), rows[number * 4 - 4 : number * 4]) + pager


PRESS = f"\n{GET}page.get_by_text('Download').click()"
NEWEST = f"P{MONTHS[-1]:%y%m}20"
TEACHING = {
    "power": (f"page.get_by_label('Month').fill('{TAUGHT:%m/%Y}'){PRESS}", ()),
    "water": (
        f"page.get_by_label('From').fill('{TAUGHT:%d.%m.%Y}')\npage.get_by_label('To').fill('28.{TAUGHT:%m.%Y}'){PRESS}",
        (),
    ),
    "phone": (f"page.get_by_label('Month').select_option('{TAUGHT:%B %Y}'){PRESS}", ()),
    "rent": (
        f"{GET}page.get_by_role('row', name='{TAUGHT:%b %Y}').get_by_role('link').click()",
        ("-p", f"month={TAUGHT:%b %Y}"),
    ),
    "paper": (
        f"rows = read_table(page.locator('table'))\npage.goto('@SITE/bills')\n"
        f"{GET}page.get_by_role('row', name='{NEWEST}').get_by_role('link').click()",
        ("-p", f"number={NEWEST}"),
    ),
}
HOURS = "<label>Worker <input name=worker></label><label>Day <input name=day></label><label>Hours <input name=hours></label>"
ENTERING = """
page.get_by_label('Worker').fill('Ada')
page.get_by_label('Day').fill('10/23/2026')
page.get_by_label('Hours').fill('7.50')
page.click('#go')
"""


@pytest.fixture
def portals():
    with ExitStack() as stack:
        yield {name: stack.enter_context(Portal(name)) for name in TEACHING}


def teach(site, name, steps, folder, *words):
    (script := folder / f"{name}.py").write_text(site.script(steps))
    ok("import", script, "--name", name, "--yes", *words)


def set_up(portals, payroll, folder):
    monthly = ("--every", "month", "--on", "1", "--at", "0:00", "--zone", "UTC", "--downloads", folder / "invoices")
    for name, (steps, named) in TEACHING.items():
        teach(portals[name], name, LOG_IN + steps, folder, *named)
    ok("edit", "paper", "--every-page", 5)
    ok("compose", "each", "paper", "6-7", "--in", "rows", "--take", "number=Number", "--take", "day=Date")
    ok("compose", "if", "paper", "6-7", "day", "--during", "{month}")
    for name in portals:
        ok("secret", "set", name, stdin=PASSWORD)
        given = ("from", "to") if name == "water" else ("month",)
        words = [word for one in given for word in ("-p", f"{one}=last-month")]
        file = "{last-month}/{task}" + " {number}" * (name == "paper")
        ok("schedule", "add", name, *monthly, *words, "--save-as", file)
    teach(payroll, "hours", ENTERING, folder)
    ok("schedule", "add", "hours", *monthly, "--rows", folder / "hours-{last-month}.csv")
    payroll.requests.clear()


def invoices(first):
    last = dates.relative("this-month.end", first).end
    return {
        "power.pdf": f"power {first:%m/%Y}",
        "water.pdf": f"water {first:%d.%m.%Y} {last:%d.%m.%Y}",
        "phone.pdf": f"phone {first:%B %Y}",
        "rent.pdf": f"rent {first:%Y-%m}",
        **{f"paper P{first:%y%m}{day}.pdf": f"paper P{first:%y%m}{day}" for day in ("03", "20")},
    }


@pytest.mark.long
def test_two_months_of_office_work(lab, portals, monkeypatch):
    monkeypatch.setenv("TRODDEN_VAULT_KEY", "a key that is long enough")
    payroll, folder = lab.site, lab.folder
    payroll.pages["/"] = form(HOURS, heading="Time sheet")
    set_up(portals, payroll, folder)
    with Site() as inbox:
        inbox.pages["POST /"] = Reply()
        for count, worked in enumerate((FIRST, SECOND), 1):
            sheet = f"Hours\r\nWORKER;Day;Hours\r\nZoë;{worked:%d.%m.%Y};7,50\r\n\r\nJosé;15.{worked:%m.%Y};4,25\r\n"
            (folder / f"hours-{worked:%Y-%m}.csv").write_bytes(sheet.encode("cp1252"))
            # The machine was asleep on the 1st, and wakes twice on the 5th.
            woken = datetime.combine(worked + timedelta(31), datetime.min.time(), UTC).replace(day=5)
            scheduler = Scheduler(lab.home, [inbox.url.replace("http", "json") + "/"], Simulated(woken))
            summary = lab.wait(scheduler.once())
            assert summary.status == "done", summary.text(details=True)
            assert not lab.wait(scheduler.once()).occurrences

            files = (folder / "invoices" / f"{worked:%Y-%m}").iterdir()
            assert {path.name: path.read_text().splitlines()[1] for path in files} == invoices(worked)
            assert [(post["worker"], post["day"], post["hours"]) for post in payroll.posts[2 * count - 2 :]] == [
                ("Zoë", f"{worked:%m/%d/%Y}", "7.50"),
                ("José", f"{worked:%m}/15/{worked:%Y}", "4.25"),
            ]
            told = json.loads(inbox.requests[-1].body)
            assert len(inbox.requests) == count and told["title"].startswith("Trodden: 6 done")
            assert "rows: 2 done" in told["message"] and "files: 2 new" in told["message"]
            assert ("repair" in told["message"]) == (worked == SECOND)
            assert not any(private in told["message"] for private in ("Zoë", "clerk", str(folder)))

            for portal in portals.values():
                portal.new = True
            payroll.pages["/"] = form(HOURS.replace("Hours <", "Hours worked <"), "Save entry", heading="Time sheet")
    assert not any(PASSWORD.encode() in path.read_bytes() for path in Path(lab.home.path).rglob("*") if path.is_file())
