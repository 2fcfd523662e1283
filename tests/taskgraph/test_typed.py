from datetime import date

import pytest

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.values import typed

TODAY = date(2030, 3, 15)


def of_type(said, name="value"):
    return typed.retyped(Parameter(name=name), said)


@pytest.mark.parametrize(
    ("said", "given", "sent"),
    [("text", "1.5", "1.5"), ("0,00", "1,234.50", "1234,50"), ("DD/MM/YYYY", "yesterday", "14/03/2030")],
)
def test_a_value_is_written_in_the_type_that_the_user_gave(said, given, sent):
    assert typed.for_site(of_type(said), given, TODAY) == sent


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: of_type("money"), "is no type"),
        (lambda: typed.retyped(Parameter(name="key", kind="secret"), "text"), "has no other type"),
        (lambda: typed.for_site(of_type("dd/mm/yyyy"), "last-fortnight", TODAY), "not a date that Trodden knows"),
        (lambda: typed.for_site(of_type("dd/mm/yyyy"), "last-month", TODAY), "takes one day"),
        (lambda: typed.check_value("note", "x" * (limits.VALUE_CHARACTERS + 1)), "longer than the limit"),
        (lambda: typed.check_value("note", "a\0b"), "not valid text"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(attempt, message):
    with pytest.raises(BadInput, match=message):
        attempt()
