"""Ticks as parameters, and fields that the teaching left alone."""

import pytest

from tests.lab import form

GO = "\npage.click('#go')"


def sent(lab, **params):
    assert lab.run(**params).error is None
    return lab.site.requests[[one.method for one in lab.site.requests].index("POST")].body


@pytest.mark.long
@pytest.mark.parametrize(("taught", "answers"), [("no", {"no": "s=no", "": ""}), ("yes", {"yes": "s=no", "no": ""})])
def test_a_box_that_sends_no_is_answered_as_it_was_taught(lab, taught, answers):
    lab.site.pages["/"] = form("<label><input type=checkbox name=s value=no> Without subject</label>")
    lab.teach("page.get_by_label('Without subject').check()" + GO, s=taught)
    assert {answer: sent(lab, s=answer) for answer in answers} == answers


def test_a_group_of_boxes_is_one_answer_and_a_blank_field_can_be_named(lab, impatient):
    boxes = "".join(
        f"<label><input type=checkbox name=c value={one[0]}> {one}</label>" for one in ("red", "blue", "green")
    )
    lab.site.pages["/"] = form(f"{boxes}<label>Comment <input name=comment></label>")
    lab.teach("page.get_by_label('red').check()\npage.get_by_label('blue').check()" + GO, c="red|blue", comment="")
    assert sent(lab, c="red|blue", comment="") == "c=r&c=b&comment="
    assert sent(lab, c="green", comment="hi") == "c=g&comment=hi"
    result = lab.run(c="pink", comment="")
    assert (result.error.kind, lab.site.posts) == ("value-not-accepted", []) and "'green'" in result.error.message
