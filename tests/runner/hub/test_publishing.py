"""What `publish`, `pull` and `search` do by default, through the command line."""

import json

import pytest

from tests.lab import form, html_table
from tests.lab import query as query_of
from tests.members import as_user, stored_on
from trodden_runner.hub.transport import Address
from trodden_taskgraph.sharing.open_sites import with_origins

NOTE = "page.goto('@SITE/note')\npage.get_by_label('Note').fill('first draft')\npage.click('#go')"
INTRANET = "https://payroll.quillfeather.internal"


@pytest.fixture
def ada(lab, community):
    lab.site.pages |= {"/": html_table(("Job",), [("Roof",), ("Drain",)])}
    lab.site.pages["/note"] = form("<label>Note <input name=note></label>", action=f"{lab.site.url}/save")
    ada = lab.member(community, "ada")
    ada.teach(NOTE)
    return ada


@pytest.fixture
def ben(lab, community):
    return lab.member(community, "ben")


def test_a_task_is_private_unless_its_owner_chooses_and_yes_prints_what_left(ada, ben):
    said = as_user(ada, "publish", "task", "--yes").stderr
    assert "Every text that leaves" in said and "Your request was received." in said and "Only you" in said
    as_user(ben, "pull", "ada/task", "--yes", status=2)
    as_user(ada, "publish", "task", "--yes", "--visibility", "public")
    assert "for everyone" in as_user(ada, "publish", "task", "--yes").stderr
    as_user(ben, "pull", "ada/task", "--yes")
    assert "for you alone" in as_user(ben, "publish", "ada/task", "--yes").stderr


def test_a_name_that_is_in_use_is_not_taken_unasked(ada, ben):
    as_user(ada, "team", "create", "office")
    as_user(ada, "publish", "task", "--yes", "--team", "office")
    ada.teach(NOTE.replace("page.click('#go')", "page.keyboard.press('Enter')"), "other")
    words = ("publish", "other", "--as", "task", "--yes")
    assert "for the team office" in as_user(ada, *words, "--visibility", "public", status=2).stderr
    assert len(as_user(ada, "versions", "ada/task").stdout.splitlines()) == 2
    assert "for the team office" in as_user(ada, *words, "--replace").stderr
    assert "--replace" in as_user(ada, "publish", "task", "--yes", status=2).stderr
    as_user(ben, "pull", "ada/task", "--yes", status=2)


@pytest.mark.long
def test_an_intranet_host_is_left_for_the_puller_to_give(community, ada, ben):
    ada.change(with_origins, {ada.site.url: INTRANET})
    assert INTRANET in as_user(ada, "publish", "task", "--yes", "--visibility", "public").stderr
    assert "quillfeather" not in stored_on(community)
    assert "--site intranet=URL" in as_user(ben, "pull", "ada/task", "--yes").stderr
    assert "--site intranet=URL" in as_user(ben, "run", "ada/task", "-p", "note=x", status=2).stderr
    as_user(ben, "pull", "ada/task", "--yes", "--site", ben.site.url)
    assert "You have version 1" in as_user(ben, "pull", "ada/task").stderr
    assert ben.run("ada/task", note="x").ok and ben.site.posts == [{"path": "/save", "note": "x"}]
    assert json.loads(as_user(ben, "health", "ada/task", "--json").stdout)["steps"][0]["followed"] == 1
    assert "127.0.0.1" not in stored_on(community)
    as_user(ada, "publish", "task", "--yes", "--keep", "payroll.quillfeather.internal")
    assert INTRANET in stored_on(community)


@pytest.mark.long
def test_an_intranet_host_is_known_as_a_person_writes_it(community, ada):
    ada.change(with_origins, {ada.site.url: "https://xn--strae-oqa.internal"})
    publish = ("publish", "task", "--dry-run", "--description", "Add a note at straße.internal")
    preview = json.dumps(json.loads(as_user(ada, *publish).stdout), ensure_ascii=False)
    assert "Add a note at <TEXT>" in preview and "xn--" not in preview
    assert "https://xn--strae-oqa.internal" in as_user(ada, *publish, "--keep", "straße.internal").stdout


@pytest.mark.long
def test_a_task_is_published_and_pulled_with_those_that_it_calls(community, ada, ben):
    ada.teach("rows = read_table(page.locator('table'))", "jobs")
    as_user(ada, "compose", "call", "all", "jobs", "--keep", "rows")
    as_user(ada, "compose", "call", "all", "task", "--param", "note={job}")
    as_user(ada, "compose", "each", "all", "2", "--in", "rows", "--take", "job=Job")
    as_user(ada, "compose", "call", "all", "task", "--param", "note=my own secret plan")
    as_user(ada, "compose", "call", "all", "task")
    assert ada.run(note="ada").ok  # her account's name is a value of hers too
    assert len(json.loads(as_user(ada, "publish", "all", "--dry-run").stdout)) == 3
    said = as_user(ada, "publish", "all", "--yes", "--visibility", "public").stderr
    assert "jobs, for everyone" in said and "task, for everyone" in said
    assert "secret plan" not in stored_on(community) and "first draft" not in stored_on(community)

    assert f"sends POST {ada.site.url}/save" in as_user(ben, "pull", "ada/all", status=3).stderr
    assert ben.home.tasks.names() == []
    ada.site.pages["/erase"] = form("", "Erase everything", "/erased")
    ada.teach("page.goto('@SITE/erase')\npage.click('#go')")
    as_user(ada, "publish", "task", "--yes")
    as_user(ben, "pull", "ada/all", "--yes")
    as_user(ben, "pull", "ada/task", "--yes")
    assert ben.run("ada/all", note_2="one", note="two").ok
    assert ben.site.posts == [{"path": "/save", "note": note} for note in ("Roof", "Drain", "one", "two")]

    assert "'all' calls it" in as_user(ada, "publish", "jobs", "--yes", "--visibility", "private").stderr
    assert "calls 'ada/jobs'" in as_user(ben, "pull", "ada/all", "--yes", status=1).stderr
    as_user(ada, "publish", "jobs", "--yes", "--visibility", "public")
    as_user(ada, "erase", "task", "1", "--yes")
    assert "lacks the version" in as_user(ben, "pull", "ada/all", "--yes", status=1).stderr


def test_a_caller_does_not_widen_the_audience_of_a_task_that_is_on_the_hub(ada):
    as_user(ada, "publish", "task", "--yes")
    as_user(ada, "compose", "call", "all", "task")
    said = as_user(ada, "publish", "all", "--yes", "--visibility", "public", status=2).stderr
    assert "must be published for everyone first" in said


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("order a bin for 7 Marrowgate Road", "order a bin for"),
        ('send a message "gambling debt help"', "send a message"),
        ("add a product called grief journal", "add a product"),
        ("pay Zofia Haddad, zofia@mail.example", "pay"),
        ("save a note first draft", "save a note"),
        ("Redmine ticket", "Redmine ticket"),
        ("RX-7731905", None),
    ],
)
def test_a_search_sends_none_of_its_values(ada, liar, query, sent):
    ada.hub = Address(liar.url, "token")
    as_user(ada, "search", query)
    assert [query_of(one)["q"] for one in liar.requests] == [sent] * bool(sent)
