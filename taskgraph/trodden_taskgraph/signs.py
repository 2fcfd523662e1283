"""The predictor's input features, called signs: what is known of a step beforehand, each from 0 to 1."""

from collections.abc import Mapping
from typing import NamedTuple


class Sign(NamedTuple):
    weight: float  # the default weight, in log-odds. Training starts from it and is regularized towards it
    reason: str = ""  # shown when the predictor asks a person; a sign without one is never shown


BIAS = -4.2  # an unchanged step of a task that works needs a person about once in 70 times

SIGNS = {
    # The step.
    "commits": Sign(1.5, "it commits"),
    "submits": Sign(0.2, "it sends a form"),
    "enters": Sign(0.0),
    "navigates": Sign(0.0),
    "late": Sign(0.0),
    # Its page.
    "alert": Sign(1.0, "the page shows an error or a warning"),
    "form-invalid": Sign(3.0, "a field of its form is empty or not accepted"),
    "twins": Sign(0.3, "other elements have the same name"),
    "unnamed": Sign(0.4, "its element has no label"),
    "sidelines": Sign(0.2, "its element is outside the page's main part"),
    # A stored step, against the page.
    "objection": Sign(8.0, "the rules have stopped it"),
    "changed": Sign(1.0, "its page has changed a little"),
    "relocated": Sign(1.2, "its element is not the one that was taught"),
    "doubt": Sign(3.5, "the match is not sure"),
    "other-heading": Sign(0.6, "the page has another heading"),
    "new-route": Sign(0.8, "it was reached by a new route"),
    "on-their-word": Sign(2.0, "a stranger showed the way"),
    "translated": Sign(0.5, "the page is in another language"),
    "rehearsed": Sign(-1.5),
    "after-new-request": Sign(0.8, "an earlier step of this run sent another request than was taught"),
    "provisional": Sign(0.8, "no real run has proved its repair"),
    "after-repair": Sign(0.4, "an earlier step of this run was repaired"),
    "odd-value": Sign(3.0, "a value is unlike the one that was taught"),
    # That step's history.
    "untried": Sign(0.3, "it has not been run before"),
    "failure-rate": Sign(3.0, "it has gone wrong before"),
    "failed-last": Sign(3.0, "it went wrong last time"),
    "request-changed": Sign(0.4, "its request has changed since it was taught"),
    "request-unchecked": Sign(0.6, "its request cannot be checked in full"),
    "crowd-failure-rate": Sign(4.0, "it stops other people's runs"),
    # A model's proposal. It passes if nothing speaks against it; nearly any one sign below causes a question.
    "proposed": Sign(0.8),
    "stuck": Sign(8.0, "the model is stuck"),
    "warned": Sign(4.0, "it comes with a warning"),
    "ends": Sign(0.8, "the model takes the goal for reached"),
    "workflow": Sign(0.3),
    "off-goal": Sign(3.0, "the goal does not speak of its element"),
    "value-off-goal": Sign(3.0, "its value is not in the goal"),
    "mere-word": Sign(2.0, "its value is only a word of the goal"),
    "fields-left": Sign(2.0, "its form has not been filled in"),
    "another-named": Sign(2.0, "the goal names another element"),
    "value-reused": Sign(2.0, "another field has that value already"),
    "overwrites": Sign(2.0, "the field has a value already"),
    "repeats": Sign(3.0, "it has been done already"),
    "leaves-form": Sign(2.5, "it leaves a form that was not sent"),
    "values-left": Sign(2.0, "a value of the goal has not been used"),
    "grave": Sign(3.0, "it does something grave that the goal does not ask for"),
    "corrected-last": Sign(0.3, "the last proposal went wrong"),
    "corrected-rate": Sign(1.5, "this model's proposals have often gone wrong"),
    # The person.
    "dwell": Sign(0.5, "you have been reading these steps closely"),
    "hands-off": Sign(-0.5),
    "hands-on": Sign(0.7, "you like to steer"),
    "collaborative": Sign(0.2),
    "takeover": Sign(0.0),
    "takeover-late": Sign(0.4, "you tend to take over near the end"),
}

Signs = dict[str, float]


def known(signs: Mapping[str, float]) -> Signs:
    """Returns the signs that are in the table and above 0, capped at 1."""
    return {name: round(min(float(size), 1.0), 3) for name, size in signs.items() if name in SIGNS and size > 0}
