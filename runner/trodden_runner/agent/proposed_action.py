"""The actions that a model or a person can propose, and their validation. A model can cause nothing else."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from trodden_runner.engine.widgets import pick_option
from trodden_runner.llm.client import Unusable
from trodden_runner.llm.outline import Line, line_of
from trodden_runner.ports import Verb
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph import limits
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.match.query import CHOSEN, FIELDS, TICKED, TYPED
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import template

KEYS = ("Enter", "Escape", "Tab", "Space", "ArrowDown", "ArrowUp", "ArrowLeft", "ArrowRight", "PageDown", "PageUp")
UNTARGETED = ("open", "back", "read")
SHOWN = 2_000  # characters of a value


@dataclass(frozen=True)
class ProposedAction:
    do: Verb
    element: LiveElement | None = None
    value: str = ""
    secret: str = ""  # the name of the secret to type
    placed: bool = False  # the element's name is ambiguous, so its position is described too

    def __str__(self) -> str:
        target = describe_element(self.element, placed=self.placed) if self.element else ""
        value = template.reference(self.secret) if self.secret else f"'{self.value[:SHOWN]}'"
        return {
            "fill": f"Type {value} into {target}" if self.value or self.secret else f"Clear {target}",
            "choose": f"Choose {value} in {target}",
            "press": f"Press {self.value} in {target}",
            "hover": f"Hover over {target}",
            "open": f"Open {self.value}",
            "back": "Go back",
            "read": f"Read {value}, as an output",
        }.get(self.do, f"{self.do.capitalize()} {target}")

    def line(self) -> Line:
        line = line_of(self.element, placed=self.placed) if self.element else Line("page", "")
        return replace(line, do=self.do, value="****" if self.secret else self.value, state="", options=())

    def same_as(self, other: "ProposedAction") -> bool:
        """Whether both do the same to the same element, even if the page was reloaded between them."""
        aims = [one.element and (one.element.role, one.element.title, one.element.path) for one in (self, other)]
        return (self.do, self.value, aims[0]) == (other.do, other.value, aims[1])


def usual_verb(element: LiveElement) -> Verb:
    """Returns what a person who picks the element most likely wants to do to it."""
    if element.role in TICKED:
        return _verb_for("click", element, "")
    if element.role in CHOSEN and (element.tag not in ("input", "textarea") or element.readonly):
        return "choose"
    return "fill" if element.role in TYPED and not element.readonly else "click"


def _verb_for(do: Verb, element: LiveElement, value: str) -> Verb:
    """Corrects the verb to suit the element, since models mix up fill, choose, tick and click."""
    if element.role in TICKED and do in ("click", "choose", "fill"):
        return "untick" if do == "click" and element.state == "on" and not element.role.endswith("radio") else "tick"
    if element.tag == "select" and do in ("fill", "click"):
        return "choose"
    if element.role in TYPED - CHOSEN and (do == "choose" or (do == "click" and value)):
        return "fill"
    return "click" if element.role not in FIELDS and do in ("choose", "tick") else do


def _typing(element: LiveElement, value: str, secrets: Collection[str], by_person: bool) -> ProposedAction:
    if element.role not in TYPED or element.readonly:
        raise Unusable("that element takes no text")
    named = template.sole_name(value.strip()) or ""
    if named in secrets and (by_person or is_secret_field(element)):
        return ProposedAction("fill", element, secret=named)
    if not is_secret_field(element):
        return ProposedAction("fill", element, value)
    # A model does not know the secret, and may not make one up.
    own = template.slug(element.title, "password") if len(element.title) < 30 else "password"
    only_one = len(secrets) == 1 and element.attributes.get("type") == "password" and not (by_person and value)
    name = named if named and by_person else next(iter(secrets)) if only_one else own
    return ProposedAction("fill", element, secret=name)


def propose_action(
    do: Verb, element: LiveElement | None, value: str, page: Snapshot, secrets: Collection[str], by_person: bool
) -> ProposedAction:
    """Validates an action. Raises `Unusable` if it is impossible or not allowed. `secrets` are names, not values."""
    if len(value) > limits.VALUE_CHARACTERS or "\0" in value:
        raise Unusable("the value is not a text that can be typed")
    if do in UNTARGETED:
        value = urljoin(page.url, value.strip()) if do == "open" else value.strip() if do == "read" else ""
        proposed = ProposedAction(do, None, value)
    elif element is None:
        raise Unusable(f"'{do}' needs the number of an element of the page")
    elif element.role == "file":
        raise Unusable("only a person chooses files, by taking over")
    elif (do := _verb_for(do, element, value)) == "fill":
        proposed = _typing(element, value, secrets, by_person)
    else:
        proposed = ProposedAction(do, element, value * (do in ("choose", "press")))
    names = set(re.findall(rf"\{{({template.NAME})\}}", proposed.value))
    if names.intersection(secrets):
        raise Unusable("a secret goes only into a field that asks for one, and by itself")
    if names and not by_person:
        raise Unusable("the value has a name in braces that stands for nothing")
    shown = (one for one in page.elements if one.shown)
    twins = [one for one in shown if element and (one.role, one.title) == (element.role, element.title)]
    return replace(_checked(proposed), placed=len(twins) > 1 or not (element and element.title))


def _checked(proposed: ProposedAction) -> ProposedAction:
    element = proposed.element
    if proposed.do == "open" and not origin_of(proposed.value):
        raise Unusable("'open' needs a path on the site")
    if proposed.do in ("read", "choose") and not proposed.value.strip():
        raise Unusable(f"'{proposed.do}' needs a value")
    if element is None:
        return proposed
    if proposed.do == "press":
        if (key := next((key for key in KEYS if key.lower() == proposed.value.strip().lower()), None)) is None:
            raise Unusable(f"the keys are {', '.join(KEYS)}")
        return replace(proposed, value=key)
    if proposed.do == "choose" and element.tag == "select":
        if (option := pick_option(element.options, proposed.value)) is None:
            raise Unusable("that list has no such option")
        return replace(proposed, value=option.label)
    roles = {"choose": CHOSEN, "tick": TICKED, "untick": TICKED}.get(proposed.do)
    if roles and element.role not in roles:
        raise Unusable(f"'{proposed.do}' cannot be done to that kind of element")
    return proposed
