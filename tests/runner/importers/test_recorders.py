"""What the recorders write by themselves, without anybody editing the file."""

import json

import pytest

from tests.lab import form, ok
from tests.runner.importers.test_side import project, teach
from trodden_runner.importers.script import Scroll, SetFiles
from trodden_runner.importers.side.recorded import editor_text
from trodden_runner.importers.sources import read_file, sources_in
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Choose, Click, Hover

CLICK = Click(do="click")
RECORDED_UP = {"command": "mouseUp", "target": "css=.backdrop", "targets": [["css=.backdrop", "css:finder"]]}


def operations(file):
    return [one.operation for one in read_file(file).instructions[1:]]


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["click|id=a", "click|id=a", "doubleClick|id=a"], [Click(do="click", count=2)]),
        (["click|id=a", "click|id=a"], [CLICK, CLICK]),
        (["mouseDownAt|id=a|1,1", "mouseMoveAt|id=a|2,1", "mouseUpAt|id=a|2,1", "click|id=a"], [CLICK]),
        (["mouseDown|id=a", RECORDED_UP, "click|css=body"], [CLICK]),
        (["click|id=a", "mouseOver|id=a", "mouseOut|id=a"], [CLICK]),
        (["mouseOver|id=a", "click|id=a", "mouseOut|id=a"], [Hover(do="hover"), CLICK]),
        (["select|id=s|label=M", "click|css=#s > option:nth-child(2)"], [Choose(do="choose", options=("M",))]),
        (["select|id=s|label=M", "click|css=.option"], [Choose(do="choose", options=("M",)), CLICK]),
        ([r"select|id=s|label=regexp:Net\s+30\s\(days\)"], [Choose(do="choose", options=("Net 30 (days)",))]),
        (["runScript|window.scrollTo(0,633.5)"], [Scroll(x=0, y=633.5)]),
        (["executeScript|window.scrollBy(0, -50);"], [Scroll(x=0, y=-50, relative=True)]),
        ([r"type|id=f|C:\fakepath\bill.pdf"], [SetFiles(("bill.pdf",))]),
    ],
)
def test_one_gesture_is_one_instruction(tmp_path, commands, expected):
    assert operations(project(tmp_path, only=["open|/", *commands])) == expected


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("runScript|window.scrollTo(0,0); pay()", "runs JavaScript"),
        ("runScript|window.scrollTo(0,pay())", "runs JavaScript"),
        ("select|id=s|label=regexp:Net.*", "regular expression"),
        ("editContent|id=e|<p>See <img src=a.png></p>", "<img>"),
    ],
)
def test_what_only_looks_recorded_is_refused(tmp_path, command, cause):
    with pytest.raises(BadInput, match=f"command 4: .*{cause}"):
        read_file(project(tmp_path, only=["open|/", "mouseOver|id=a", "mouseOut|id=a", command]))


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Tom &amp; Jo&nbsp;", "Tom & Jo"),
        ("one<div>two</div><div><br></div><div>four<br></div>", "one\ntwo\n\nfour"),
        ("<p>a <b>bold</b> word<br>next</p>\n<p>\u200blast<img class=separator></p>", "a bold word\nnext\nlast"),
        ('<p><br data-mce-bogus="1"></p>', ""),
    ],
)
def test_an_editors_content_becomes_its_text(html, text):
    assert editor_text(html) == text


@pytest.mark.long
def test_a_recording_with_a_hover_menu_and_an_editor(lab, site):
    site.pages["/"] = (
        "<style>#menu a{display:none} #menu:hover a{display:block}</style><h1>Home</h1>"
        "<div id=menu><button id=notes>Notes</button><a href=/new>New note</a></div>"
    )
    site.pages["/new"] = form(
        "<div id=e contenteditable aria-label=Note style='white-space:pre-wrap' oninput='t.value=this.innerText'></div>"
        "<input type=hidden id=t name=t><label>Tags <select name=s multiple><option selected>A<option selected>B<option>C"
        "</select></label><script>new MutationObserver(() => t.value = e.innerText).observe(e, {childList: true})</script>"
    )
    teach(
        lab, "mouseOver|id=gone", "mouseOut|id=gone", "mouseOver|id=notes", "mouseOut|id=notes", "click|linkText=New note",
        "runScript|window.scrollTo(0,0)", "click|id=e", "editContent|id=e|<p>Gate &amp; door</p><p>are stuck</p>",
        "removeSelection|name=s|label=A", "addSelection|name=s|label=C", "click|id=go", "mouseOver|id=go", "mouseOut|id=go",
    )  # fmt: skip
    assert lab.run().error is None
    (sent,) = [one for one in site.requests if one.method == "POST"]
    assert sent.body == "t=Gate+%26+door%0D%0Aare+stuck&s=B&s=C"
    assert site.posts == lab.taught and sum(step.startswith("Choose") for step in lab.steps()) == 1


@pytest.mark.long
def test_a_recorded_scroll_loads_the_row_that_comes_next(lab, site):
    site.pages["/"] = """<h1>Bills</h1><ul id=l></ul><script>
        const more = () => { for (let n = 0; n < 20 && l.children.length < 40; n++) l.insertAdjacentHTML("beforeend",
          `<li style="height:80px"><span>Bill B-${l.children.length}</span> <a href="/b${l.children.length}">Open</a>`) };
        more(); onscroll = () => scrollY > 700 && more()</script>"""
    site.pages["/b30"] = "<h1>Bill B-30</h1>"
    teach(lab, "runScript|window.scrollTo(0,900)", "click|css=li:nth-child(31) > a")
    assert lab.run().error is None and "/b30" in [one.path for one in site.requests]


@pytest.mark.long
@pytest.mark.parametrize("folder", ["C:\\fakepath\\", "{}/"])
def test_a_path_typed_into_a_file_input_is_uploaded(lab, site, folder):
    site.pages["/"] = form("<label>Bill <input type=file name=f></label>")
    (lab.folder / "bill.txt").write_text("Total 12")
    teach(lab, f"type|name=f|{folder.format(lab.folder)}bill.txt", "click|id=go")
    assert lab.run().error is None and site.posts == lab.taught == [{"path": "/save", "f": "bill.txt"}]


def recording(folder, *steps):
    steps = [{"type": "navigate", "url": "http://127.0.0.1:1/"}, *steps]
    (file := folder / "recording.json").write_text(json.dumps({"title": "Bills", "steps": steps}))
    return file


def test_chrome_scrolls_and_uploads(tmp_path):
    upload = {"type": "change", "selectors": ["#f"], "value": "C:\\fakepath\\bill.pdf"}
    assert operations(recording(tmp_path, {"type": "scroll", "y": 400}, upload)) == [
        Scroll(x=0, y=400),
        SetFiles(("bill.pdf",)),
    ]


def test_a_mistyped_target_is_not_another_tab(tmp_path):
    click = {"type": "click", "selectors": ["#a"]}
    assert {one.tab for one in read_file(recording(tmp_path, click | {"target": " MAIN "})).instructions} == {0}
    with pytest.raises(BadInput, match="step 2: its `target` is neither"):
        read_file(recording(tmp_path, click | {"target": "main."}))


@pytest.mark.parametrize("number", [float, str])
def test_whole_numbers_as_other_tools_write_them(tmp_path, number):
    size = {"type": "setViewport", "width": number(800), "height": number(600)}
    wait = {"type": "waitForElement", "selectors": ["li"], "operator": "==", "count": number(2)}
    script = read_file(recording(tmp_path, size, wait))
    assert (script.viewport, script.instructions[1].operation.count) == ((800, 600), 2)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '```json\n{"steps": []}\n```', "a Markdown code fence at line 1"),
        ("a.side", '// saved\n{"tests": []}', "a comment at line 1"),
        ("a.json", '{"steps": [],\n}', "comma before"),
        ("a.py", "def run(page):\n\xa0\xa0page.reload()", "line 2, which has a no-break space"),
        ("a.py", "page.goto(“/”)", "line 1, which has a curly quotation mark"),
    ],
)
def test_what_copying_has_spoilt_is_named(tmp_path, name, text, cause):
    (file := tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        read_file(file)


def test_each_test_of_a_python_file_is_read_by_itself(tmp_path):
    (file := tmp_path / "test_shop.py").write_text("""
import pytest
@pytest.fixture
def test_data(): return 1
def test_open(page): page.goto("/shop")
def test_example(page):
    test_open(page)
    page.goto("/a")
import re
def test_example(page): page.goto("/b")
def test_scripted(page): page.evaluate("1")
@pytest.mark.skip(reason="deletes everything")
def test_wipe(page): page.goto("/wipe")
""")
    found = {one.title: one.content for one in sources_in(file)}
    assert "line 11: `evaluate`" in str(found.pop("test_scripted")) and "skipped" in str(found.pop("test_wipe"))
    assert {title: [one.operation.url for one in script.instructions] for title, script in found.items()} == {
        "test_open": ["/shop"],
        "test_example": ["/shop", "/a"],
        "test_example_2": ["/b"],
    }
    assert len(read_file(file, "test_example").instructions) == 2


@pytest.mark.long
def test_a_codegen_file_with_several_tests_gives_a_task_for_each(site, tmp_path):
    site.pages["/"] = form("<label>Name <input name=n></label>")
    steps = 'page.get_by_label("Name").fill("{}")\npage.get_by_role("button").click()'.format
    (file := tmp_path / "test_shop.py").write_text(
        "".join(site.script(steps(name)).replace("test_it", f"test_{name}") for name in ("ada", "bob"))
    )
    assert "2 imported" in ok("import", file, "--name", "shop", "--yes").stderr
    ok("run", "shop.test-bob")
    assert [post["n"] for post in site.posts] == ["ada", "bob", "bob"]


@pytest.mark.long
def test_codegens_snapshot_assertion_is_kept(lab, site):
    site.pages["/"] = "<main><h1>Cart</h1><ul><li>Tea<li>Jam 12</ul></main>"
    snapshot = '- heading "Cart" [level=1]\n- list:\n  - listitem: Tea\n  - listitem: /Jam \\d{2}/'
    lab.teach(f"expect(page.get_by_role('main')).to_match_aria_snapshot({snapshot!r})")
    assert lab.run().ok and lab.run_export() == {}
    site.pages["/"] = site.pages["/"].replace("Tea", "Oats")
    assert lab.run().error.kind == "check-failed"
