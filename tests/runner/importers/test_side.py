import json

import pytest

from bench.server import Reply
from tests.lab import form, ok, trodden
from trodden_runner.importers.sources import read_file, sources_in
from trodden_runner.ports import Unattended
from trodden_runner.teach import importing
from trodden_taskgraph.errors import BadInput


def project(folder, url="http://127.0.0.1:1", **tests):
    def command(one):
        return one if isinstance(one, dict) else dict(zip(("command", "target", "value"), one.split("|"), strict=False))

    document = {
        "version": "2.0",
        "url": url,
        "tests": [{"name": name, "commands": list(map(command, commands))} for name, commands in tests.items()],
    }
    (file := folder / "shop.side").write_text(json.dumps(document))
    return file


def teach(lab, *commands):
    file = project(lab.folder, lab.site.url, only=["open|/", *commands])
    script, values = lab.wait(importing.prepared(read_file(file), {}, {}, None, file, Unattended()))
    lab._keep("task", lab.wait(importing.run_script(lab.chromium, script, values, lambda _: None)))


def test_a_form_is_filled_as_selenium_would(lab, site):
    site.pages["/"] = form(
        "<label>Name <input id='a.b' name=n></label><label>Gift <input type=checkbox name=g></label>"
        "<label>Size <select name=s multiple><option value=1>S<option value=2>M<option value=3>L</select></label>"
    )
    teach(
        lab, "store|Ada|who", "type|id=a.b|${who} {x}", "sendKeys|name=n|!", "check|name=g", "//click|id=nothing",
        "addSelection|name=s|label=M", "assertSelectedLabel|name=s|M", "sendKeys|css=input|${KEY_ENTER}", "assertText|//h1|All done",
    )  # fmt: skip
    assert lab.run().ok
    assert site.posts == lab.taught == [{"path": "/save", "n": "Ada {x}!", "g": "on", "s": "2"}]


@pytest.mark.long
def test_a_text_is_what_a_person_sees(lab, site):
    page = "<h1>Cart</h1><p id=a {}>Saved<span hidden> draft</span></p><p id=b style='text-transform:uppercase'>Paid".format
    site.pages["/"] = page("")
    teach(lab, "assertText|id=a|Saved", "storeText|id=b|state", "assert|state|PAID", "assertNotText|id=b|Paid")
    assert lab.run().ok and lab.run_export() == {"state": "PAID"}
    site.pages["/"] = page("hidden").replace("<span hidden> draft</span>", "")
    assert lab.run().error.kind == "check-failed"


def test_no_test_is_dropped_without_a_word(tmp_path):
    tests = {"ping": ["run|pong"], "pong": ["run|ping"], "own": ["open|/", "run|own"]}
    found = sources_in(project(tmp_path, **tests, buy=["open|/", "run|pay"], pay=["click|id=go"]))
    assert [(one.title, "in a circle" in str(one.content), set(one.helpers)) for one in found] == [
        *((name, True, set()) for name in tests),
        ("buy", False, {"pay"}),
    ]


def test_frames_and_windows(lab, site):
    site.pages |= {
        "/": "<iframe src=/done></iframe><iframe src=/in></iframe>",
        "/in": "<a href=/new target=_blank>More</a>",
    }
    site.pages["/new"] = "<title>New</title><h1>New</h1>"
    opens = {"command": "click", "target": "linkText=More", "opensWindow": True, "windowHandleName": "w"}
    teach(lab, "storeWindowHandle|root", "selectFrame|index=1", opens, "selectWindow|handle=${w}", "assertTitle|New")
    assert lab.run().ok
    site.pages["/new"] = "<title>Old</title><h1>New</h1>"
    assert lab.run().error.kind == "check-failed"


def test_an_asserted_dialog_must_come_with_its_very_words(lab, site):
    page = '<h1>Shop</h1><button id=b onclick="{}">Show</button>'.format
    site.pages["/"] = page("alert('3 left')")
    teach(lab, "click|id=b", "assertAlert|3 left", "acceptAlert")
    assert lab.run().ok
    for script, found in (("alert('4 left')", "a dialog says '4 left'"), ("", "no dialog")):
        site.pages["/"] = page(script)
        assert (lab.run().error.found) == found


@pytest.mark.long
def test_a_count_is_made_anew_and_an_assertion_does_not_follow_what_was_read(lab, site):
    page = "<h1>Cart</h1><ul>{}</ul><p id=t>{}</p><label>Count <input id=c></label>".format
    site.pages["/"] = page("<li>Tea<li>Jam", "Total 12.50")
    teach(lab, "storeElementCount|css=li|n", "storeText|id=t|total", "type|id=c|${n}", "assertText|id=t|Total 12.50")
    site.pages["/"] = page("<li>Tea<li>Jam<li>Oats", "Total 12.50")
    assert lab.run().outputs["n"] == lab.run_export()["n"] == "3"
    site.pages["/"] = page("<li>Tea<li>Jam", "Total 99.00")
    assert lab.run().error.kind == "check-failed"


@pytest.mark.long
def test_attributes_are_read_as_webdriver_gives_them(lab, site):
    site.pages["/"] = "<h1>Links</h1><a id=a href=/x style='color:red' rel=next>Next</a>"
    teach(lab, *(f"storeAttribute|id=a@{name}|{name}" for name in ("href", "style", "rel")))
    assert lab.run().outputs == lab.run_export() == {"href": f"{site.url}/x", "style": "color: red;", "rel": "next"}


def test_the_mouse_button_can_be_held_over_a_check(lab, site):
    site.pages["/"] = "<div id=a onmousedown='this.innerText=`down`' onmouseup='this.innerText=`up`'>out</div>"
    teach(lab, "mouseDownAt|id=a|0,0", "assertText|id=a|down", "mouseUpAt|id=a|0,0", "assertText|id=a|up")
    assert lab.run().ok and lab.run_export() == {}


def test_every_unsupported_command_is_named_by_its_place(tmp_path):
    file = project(
        tmp_path,
        buy=["open|/", "executeScript|return 'hunter2'", "run|log in", "myPlugin|x", "click|nonsense", "run|buy"],
        **{"log in": ["type|id=u|${user}", "if|true", "end"]},
    )
    (source,) = [one for one in sources_in(file) if one.title == "buy"] or sources_in(file)[:1]
    said = str(source.content)
    for place in (
        "command 2: `executeScript`",
        "command 2 of 'log in': `if`",
        "command 4: `myPlugin`",
        "command 5: its target",
        "in a circle",
    ):
        assert place in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "text", ["[]", '{"tests": []}', '{"tests": [{"name": 1}]}', '{"tests": [{"name": "a", "commands": [3]}]}', "{"]
)
def test_what_is_no_project_gets_a_message(tmp_path, text):
    (file := tmp_path / "a.side").write_text(text)
    with pytest.raises(BadInput, match=r"a\.side: This is not"):
        read_file(file)


def test_tests_that_run_each_other_many_times_are_refused_quickly(tmp_path):
    tests = {f"t{n}": [f"run|t{n + 1}"] * 50 for n in range(4)} | {"t4": ["echo|x"] * 50}
    assert "at most 1,000 steps" in str(sources_in(project(tmp_path, **tests))[0].content)


def test_a_project_is_stored_test_by_test_and_its_helpers_are_inlined(site, tmp_path):
    site.pages |= {"/": form("<label>Name <input name=n></label>"), "/gone": Reply("", 500)}
    file = project(
        tmp_path, site.url,
        send=["type|name=n|${who}", "click|id=go"],
        Ada=["open|/", "store|Ada|who", "run|send"],
        scripted=["open|/", "runScript|1"],
    )  # fmt: skip
    done = trodden("import", file, "--name", "shop", "--yes")
    assert done.returncode == 2 and "command 2: `runScript`" in done.stderr and "1 refused, 1 imported" in done.stderr
    ok("run", "shop.ada")
    assert [post["n"] for post in site.posts] == ["Ada", "Ada"]
    assert "It has: Ada, scripted" in trodden("import", file, "--name", "x", "--test", "Bob", "--yes").stderr
