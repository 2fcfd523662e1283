"""What a model's answer is allowed to become."""

import pytest

from trodden_runner.agent.proposed_action import propose_action
from trodden_runner.llm.client import Unusable
from trodden_taskgraph.snapshot import LiveElement, Option, Snapshot

BOX = LiveElement(ref="d:1", role="checkbox", tag="input", name="Agree", state="on")
FIELD = LiveElement(ref="d:2", role="textbox", tag="input", name="Note")
SELECT = LiveElement(ref="d:3", role="combobox", tag="select", name="Size", options=(Option(label="Large", value="l"),))
BUTTON = LiveElement(ref="d:4", role="button", tag="button", name="Save")
FILE = LiveElement(ref="d:5", role="file", tag="input", name="Photo")
PAGE = Snapshot(url="http://shop.test/cart", elements=(BOX, FIELD, SELECT, BUTTON, FILE))


def propose(do, element, value=""):
    return propose_action(do, element, value, PAGE, ["password"], by_person=False)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (("click", BOX), "Untick checkbox 'Agree'"),
        (("choose", FIELD, "hello"), "Type 'hello' into field 'Note'"),
        (("fill", SELECT, "l"), "Choose 'Large' in list 'Size'"),
        (("press", FIELD, " enter "), "Press Enter in field 'Note'"),
        (("open", None, "/help"), "Open http://shop.test/help"),
    ],
)
def test_a_verb_is_made_to_suit_its_element(answer, text):
    assert str(propose(*answer)) == text


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (("fill", BUTTON, "x"), "takes no text"),
        (("fill", FIELD, "a\0b"), "not a text that can be typed"),
        (("fill", FIELD, "my {password}"), "a secret goes only"),
        (("fill", FIELD, "{name}"), "stands for nothing"),
        (("click", None), "needs the number of an element"),
        (("click", FILE), "only a person chooses files"),
        (("open", None, "javascript:alert(1)"), "needs a path on the site"),
        (("read", None, " "), "needs a value"),
        (("press", FIELD, "F12"), "the keys are"),
        (("choose", SELECT, "Tiny"), "no such option"),
        (("untick", BUTTON), "cannot be done to that kind"),
    ],
)
def test_an_impossible_or_forbidden_answer_is_refused(answer, cause):
    with pytest.raises(Unusable, match=cause):
        propose(*answer)
