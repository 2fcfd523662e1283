"""`trodden import --into`, `trodden test` and the pytest plug-in, in a real git repository."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.server import Reply
from tests.lab import form, ok, trodden
from trodden_anonymizer.redactor import spellings

PASSWORD, SESSION = 'pä"ss & w0rd/9', "s3ss10n-0123456789abcdef"
FIELDS = "<label>User <input name=u></label><label>Password <input type=password name=p></label>"
LOG_IN = ["open|/", "type|name=u|ada", f"type|name=p|{PASSWORD}", "click|id=go"]
TESTS = {
    "Adds a note": [*LOG_IN, "type|name=t|note-20260101", "click|id=go", "assertText|css=h1|All done"],
    "Greets": [*LOG_IN, "assertText|css=h1|Notes"],
    "Other user": ["open|/", "type|name=u|bo", "type|name=p|another-one-7", "click|id=go", "assertText|css=h1|Notes"],
}


def notes(button="Save"):
    return form(
        f"<label>Title <input name=t></label><input type=hidden name=s value={SESSION}>", button, heading="Notes"
    )


def git(*words):
    return subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def suite(site, tmp_path, monkeypatch):
    site.pages |= {"/": form(FIELDS, "Log in", "/in", "Log in"), "/notes": notes()}
    site.pages["POST /in"] = Reply("", 303, {"Location": "/notes", "Set-Cookie": f"sid={SESSION}"})
    keys = ("command", "target", "value")
    tests = [
        {"name": name, "commands": [dict(zip(keys, one.split("|"), strict=False)) for one in steps]}
        for name, steps in TESTS.items()
    ]
    (tmp_path / "notes.side").write_text(json.dumps({"url": site.url, "tests": tests}))
    (repository := tmp_path / "my repo").mkdir()
    monkeypatch.chdir(repository)
    done = ok(
        "import",
        "../notes.side",
        "--into",
        "e2e",
        "-p",
        "title=note-20260101",
        "--fresh",
        "title=note-<random>",
        "--yes",
    )
    assert "set TRODDEN_SECRET_PASSWORD, TRODDEN_SECRET_PASSWORD_2." in done.stderr
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", PASSWORD)
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD_2", "another-one-7")
    git("init")
    git("add", ".")
    return repository / "e2e" / "notes"


def cases(file="junit.xml"):
    return {case.get("name"): [one.tag for one in case] for case in ElementTree.parse(file).iter("testcase")}


def test_a_repair_comes_out_as_a_patch_and_never_hides_a_regression(suite, site):
    file = suite / "adds-a-note.trodden.json"
    assert not any(one in file.read_text() for one in spellings(PASSWORD))
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    git("add", ".")
    site.pages["/notes"] = notes("Save note")
    done = trodden("test", "e2e", "-j", "2", "--strict", "--junit", "junit.xml")
    assert done.returncode == 1 and "2 passed, 1 failed" in done.stderr and "'Save' is now 'Save note'" in done.stderr
    assert cases() == {"adds-a-note": ["properties", "failure"], "greets": [], "other-user": []}
    assert "1 repaired" in ok("test", file).stderr and not git("diff")
    assert "(its label" in Path("trodden-results/repairs.patch").read_text().splitlines()[0]
    git("apply", "trodden-results/repairs.patch")
    added, removed, _ = git("diff", "--numstat").split("\t")
    assert int(added) > 0 == int(removed)
    assert "1 passed" in ok("test", file, "--strict").stderr and not Path("trodden-results/repairs.patch").exists()
    titles = [post["t"] for post in site.posts if "t" in post]
    assert len(set(titles)) == len(titles) == 4 and "note-20260101" not in titles

    site.pages |= {
        "/notes": notes("Save the note"),
        "/done": "<h1>All done!</h1><p role=status>Your request was received.</p>",
    }
    done = trodden("test", file)
    assert (
        done.returncode == 1
        and "Found: 'All done!'" in done.stderr
        and not Path("trodden-results/repairs.patch").exists()
    )
    assert Path("trodden-results/e2e-notes-adds-a-note.png").exists()
    assert "adds-a-note" not in ok("list").stdout


@pytest.mark.long
def test_shards_add_up_and_a_bad_file_stops_no_other(suite, monkeypatch):
    (suite / "broken.trodden.json").write_text("<<<<<<< HEAD\x01")
    monkeypatch.delenv("TRODDEN_SECRET_PASSWORD_2")
    first, second = (trodden("test", "--shard", f"{n}/2", "--junit", f"{n}.xml") for n in (1, 2))
    assert (first.returncode, cases("1.xml")) == (0, {"adds-a-note": [], "greets": []})
    assert (second.returncode, cases("2.xml")) == (1, {"broken": ["error"], "other-user": ["error"]})
    assert "Set TRODDEN_SECRET_PASSWORD_2." in second.stderr
    for words in (
        ["--shard", "3/2"],
        ["nowhere"],
        ["-p", "titel=x"],
        ["--storage-state", "../notes.side"],
        ["--junit", "1.xml/x"],
    ):
        assert trodden("test", *words).returncode == 2
    greets = json.loads((file := suite / "greets.trodden.json").read_text())
    for values, said in (
        ({"user": 7}, "in quotes"),
        ({"usr": ""}, "It takes: user"),
        ({"password": ""}, "TRODDEN_SECRET_"),
    ):
        file.write_text(json.dumps(greets | {"values": values}))
        assert said in trodden("test", file).stderr
    assert "3 kept" in ok("import", "../notes.side", "--into", "e2e", "--yes").stderr


def test_a_trace_holds_no_secret_and_no_session(suite):
    ok("test", suite / "adds-a-note.trodden.json", "--trace")
    with zipfile.ZipFile("trodden-results/e2e-notes-adds-a-note.trace.zip") as archive:
        names = archive.namelist()
        everything = "\n".join(archive.read(name).decode(errors="ignore") for name in names)
    assert not [one for one in (*spellings(PASSWORD), "w0rd", SESSION) if one in everything]
    assert "frame-snapshot" in everything and "u=ada&p={password}" in everything and "All done" in everything
    for line in everything.splitlines():
        if '"resource-snapshot"' in line and (sent := json.loads(line)["snapshot"]["request"].get("postData")):
            assert any(name.endswith(str(value)) for name in names for value in sent.values() if value)


@pytest.mark.long
def test_pytest_collects_them_also_across_workers(suite, site):
    site.pages["/notes"] = notes("Save note")

    def run(*flags):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "e2e", *flags], capture_output=True, text=True, timeout=180
        )

    done = run("-n", "2", "--junitxml", "junit.xml")
    assert done.returncode == 0 and "3 passed" in done.stdout and "Trodden repaired 1 test." in done.stdout, done.stdout
    git("apply", "--check", "trodden-results/repairs.patch")
    done = run("--trodden-strict", "-k", "adds")
    assert done.returncode == 1 and "Step 6 was repaired" in done.stdout


def test_uploads_and_a_saved_log_in_travel_with_the_test(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site.pages["/"] = lambda request: (
        form("<label>Scan <input type=file name=f></label>") if "sid=1" in request.cookie else "<h1>Log in</h1>"
    )
    Path("state.json").write_text(
        json.dumps({"cookies": [{"name": "sid", "value": "1", "domain": "127.0.0.1", "path": "/"}]})
    )
    Path("scan.txt").write_text("x")
    Path("send.py").write_text(site.script("page.get_by_label('Scan').set_input_files('scan.txt')\npage.click('#go')"))
    ok("import", "send.py", "--into", "e2e", "--storage-state", "state.json", "--yes")
    Path("scan.txt").rename("private.txt")
    Path("e2e").rename("moved")
    ok("test", "moved", "--storage-state", "state.json")
    assert [post["f"] for post in site.posts] == ["scan.txt"] * 2
    file = Path("moved/send.trodden.json")
    file.write_text(file.read_text().replace("files/send/scan/scan.txt", "../private.txt"))
    assert "from outside its own folder" in trodden("test", "moved").stderr


@pytest.mark.long
def test_the_users_assertion_judges_a_deletion_and_a_log_out_link_may_become_a_form(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gone = "<h1>Notes</h1><p role=status>The note was deleted.</p>{}".format
    site.pages |= {"/": form("", "Yes, I am sure"), "/done": gone("<a href=/out>Log out</a>")}
    site.pages["/out"] = site.pages["POST /out"] = "<h1>Goodbye</h1>"
    steps = (
        "page.click('#go')\nexpect(page.get_by_role('status')).to_contain_text('deleted')\npage.click('text=Log out')"
    )
    Path("tidy.py").write_text(site.script(steps))
    ok("import", "tidy.py", "--into", "e2e", "--yes")
    ok("test", "e2e", "--strict")
    site.pages["/done"] = gone("<form method=post action=/out><button>Log out</button></form>")
    assert "1 repaired" in ok("test", "e2e").stderr and site.posts[-1] == {"path": "/out"}
