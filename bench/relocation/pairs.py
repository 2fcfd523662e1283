"""Reads the labelled pairs as Trodden's elements, and perturbs them as other redesigns might."""

import codecs
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.query import Query

ROLES = {"a": "link", "button": "button", "input": "textbox", "select": "combobox", "textarea": "textbox", "img": "img"}


@dataclass(frozen=True)
class Pair:
    site: str
    taught: Element
    answer: Element
    page: tuple[Element, ...]

    @property
    def candidates(self) -> list[Element]:
        """As in a run: only what a person could see, and do the same kind of thing to."""
        query = Query(self.taught)
        return [one for one in self.page if query.fits(one) and one.box[1] + one.box[3] > 0]

    def presses_answer(self, one: Element) -> bool:
        """Whether the element is the answer, lies inside it, or merely wraps it."""
        inside = f"{one.path}/".startswith(f"{self.answer.path}/")
        return inside or (self.answer.path.startswith(f"{one.path}/") and one.name == self.answer.name)


def element(found: dict[str, Any], scrolled: float = 0) -> Element:
    tag, box = found["tag"].lower(), found["location"]
    attributes = {key: found.get(key) or "" for key in ("id", "name", "href")} | {"class": " ".join(found["classList"])}
    return Element(
        role="button"
        if tag == "input" and found.get("isButton")
        else ROLES.get(tag, "heading" if tag[0] == "h" and tag[1:].isdigit() else "text"),
        tag=tag,
        name=" ".join(found["visibleText"]) or found.get("alt") or "",
        attributes={key: value for key, value in attributes.items() if value},
        nearby=tuple(found["neighborText"]),
        path=found["xpath"],
        box=(round(box["x"]), round(box["y"] + scrolled), round(box["width"]), round(box["height"])),
    )


def read(file: Path) -> list[Pair]:
    data = json.loads(file.read_text(encoding="utf-8"))
    # The data measures from the window, and Trodden from the document. The tallest element shows a scrolled page.
    tallest = max((one["location"] for one in data["candidates"]), key=lambda box: box["height"])
    scrolled = -tallest["y"] if tallest["y"] < 0 < tallest["y"] + tallest["height"] else 0
    page = tuple(element(one, scrolled) for one in data["candidates"])
    return [Pair(file.stem, element(pair["old"]), page[pair["answer"]], page) for pair in data["pairs"]]


Edit = Callable[[Element], Element]


def _relabel(one: Element) -> Element:
    return one.replace(name=codecs.encode(one.name, "rot13"))


def _translate(one: Element) -> Element:
    return _relabel(one).replace(nearby=tuple(codecs.encode(text, "rot13") for text in one.nearby))


def _move(one: Element) -> Element:
    x, y, width, height = one.box
    return one.replace(box=(x + 400, y + 600, width, height), path=f"/html[1]/body[1]/aside[1]/{one.tag}[1]")


def _drop(*keys: str) -> Edit:
    return lambda one: one.replace(attributes={key: value for key, value in one.attributes.items() if key not in keys})


_strip = _drop("href", "id", "name", "class")


def _of_taught(edit: Edit) -> Callable[[Pair], Pair]:
    """The property then favours no candidate."""
    return lambda pair: replace(pair, taught=edit(pair.taught))


def _of_answer(edit: Edit) -> Callable[[Pair], Pair]:
    """The property then favours the answer's rivals, which keep theirs."""

    def perturb(pair: Pair) -> Pair:
        page = tuple(edit(one) if pair.presses_answer(one) else one for one in pair.page)
        answer = next(new for old, new in zip(pair.page, page, strict=True) if old is pair.answer)
        return replace(pair, page=page, answer=answer)

    return perturb


AS_CRAWLED = "as crawled"
PERTURBATIONS: dict[str, Callable[[Pair], Pair]] = {
    AS_CRAWLED: lambda pair: pair,
    "no text survives": _of_taught(_translate),
    "no href": _of_taught(_drop("href")),
    "no id, name or class": _of_taught(_drop("id", "name", "class")),
    "no box or path": _of_taught(lambda one: one.replace(box=(0, 0, 0, 0), path="")),
    "no text or attribute survives": _of_taught(lambda one: _strip(_translate(one))),
    "only the answer is relabelled": _of_answer(_relabel),
    "only the answer loses its attributes": _of_answer(_strip),
    "only the answer moves": _of_answer(_move),
}
