import pytest

from tests.lab import form, ok, trodden

SECOND = "<p id=second hidden><label>Second owner <input name=second></label></p>"
QUESTIONS = {
    "radio": (
        "<fieldset><legend>Joint owner?</legend>"
        "<label><input type=radio name=joint value=y onchange='more(true)'> Yes</label>"
        "<label><input type=radio name=joint value=n onchange='more(false)'> No</label></fieldset>",
        "page.get_by_label('{}', exact=True).check()",
    ),
    "list": (
        "<label>Joint <select name=joint onchange='more(value == `y`)'>"
        "<option><option value=y>Yes<option value=n>No</select></label>",
        "page.get_by_label('Joint').select_option(label='{}')",
    ),
}
SCRIPT = "<script>const more = (on) => document.getElementById('second').hidden = !on</script>"
OWNER, GO = "page.get_by_label('First owner').fill('Ada')\n", "\npage.click('#go')"
FILL = "\npage.get_by_label('Second owner').fill('Bo')"


def extend(lab, steps):
    (path := lab.folder / "again.py").write_text(lab.site.script(steps))
    return trodden("import", path, "--extend", "task", "--yes")


def page(question):
    return form(f"<label>First owner <input name=first></label>{question}{SECOND}") + SCRIPT


@pytest.mark.long
@pytest.mark.parametrize("kind", QUESTIONS)
def test_an_untaught_branch_asks_for_a_person_until_it_is_taught(lab, impatient, kind):
    question, answer = QUESTIONS[kind]
    lab.site.pages["/"] = page(question)
    lab.teach(OWNER + answer.format("No") + GO, joint="No")
    result = lab.run(joint="Yes")
    assert (result.status, result.error.kind, lab.site.posts) == ("needs-person", "untaught-branch", [])
    assert "trodden record --extend task" in result.error.message
    assert lab.home.health.of(lab.home.tasks.get("task").id).condition not in ("broken", "drifting")

    done = extend(lab, OWNER + answer.format("Yes") + FILL + GO)
    assert done.returncode == 0 and "If {joint} is Yes:" in ok("show", "task").stdout, done.stderr
    for given, sent in (
        ({"joint": "Yes", "second_owner": "Cy"}, {"joint": "y", "second": "Cy"}),
        ({"joint": "No"}, {"joint": "n"}),
    ):
        result = lab.run(**given)
        assert (result.error, result.repairs) == (None, [])
        assert lab.site.posts == [{"path": "/save", "first": "Ada", **sent}]


def test_a_checkbox_that_was_left_alone_is_a_question_too(lab):
    lab.site.pages["/"] = page("<label><input type=checkbox name=joint onchange='more(checked)'> Joint</label>")
    lab.teach(OWNER + GO)
    same = extend(lab, OWNER + GO)
    assert same.returncode == 2 and "answered in another way" in same.stderr
    assert extend(lab, OWNER + "page.get_by_label('Joint').check()" + FILL + GO).returncode == 0
    assert lab.run().ok and lab.site.posts == [{"path": "/save", "first": "Ada"}]
    assert lab.run(joint="yes").ok and lab.site.posts == [
        {"path": "/save", "first": "Ada", "joint": "on", "second": "Bo"}
    ]
