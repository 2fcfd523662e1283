"""Matches a spreadsheet's columns to a task's parameters."""

import logging
import re
import unicodedata
from collections.abc import Collection, Mapping

from trodden_runner.batch.cells import Line
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.text import template

log = logging.getLogger("trodden.batch")


def squeezed(header: str) -> str:
    """Normalizes a header, so that `E-Mail `, `email` and `e_mail` are equal."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", header).casefold())


def _without_note(header: str) -> str:
    """Squeezes a header such as "Amount (EUR)" without what it has in brackets."""
    return squeezed(re.sub(r"\s*[(\[].*[)\]]$", "", unicodedata.normalize("NFKC", header)))


def _listed(names: Collection[str]) -> str:
    return ", ".join(f"'{name[:40]}'" for name in list(names)[:20]) + ", …" * (len(names) > 20)


class Columns:
    def __init__(self, version: Version, chosen: Mapping[str, str], given: Collection[str]) -> None:
        """`chosen` maps headers to parameters, or to "" to ignore them. The parameters in `given` need no column."""
        self._version, self._given, self._chosen = version, given, chosen
        self._own = {squeezed(one.name): one.name for one in version.parameters}
        labelled: dict[str, set[str]] = {}
        for node in version.body:
            if isinstance(node.step.action, INPUTS) and node.taught.target:
                field = node.taught.target.element
                needed = names_needed(node.replace(within=(), step=node.step.replace(target=None)))
                names = needed.intersection(self._own.values())
                for label in (template.render(field.title, {}), field.attributes.get("name", "")):
                    labelled.setdefault(squeezed(label), set()).update(names)
        by_label = {label: min(names) for label, names in labelled.items() if label and len(names) == 1}
        self._said = {squeezed(header): name for header, name in chosen.items()}
        open_to = {key: name for key, name in (by_label | self._own).items() if name not in chosen.values()}
        self._names = open_to | self._said

    def name_of(self, header: str) -> str:
        return self._names.get(squeezed(header), self._names.get(_without_note(header), ""))

    def fit(self, line: Line) -> int:
        return len({self.name_of(title) for title in line.titles.values()} - {""})

    def lacking(self, places: Collection[str]) -> list[str]:
        """The parameters that get their value from no column, --param or log-in."""
        of_log_in = {name for one in log_ins(self._version) for name in one.own_values}
        supplied = {*places, *self._given, *of_log_in}
        return [one.name for one in self._version.parameters if one.name not in supplied and not one.fresh]

    def places(self, header: Line, key: Collection[str] = ()) -> dict[str, int]:
        """Returns each parameter's column. Raises rather than use a taught value for an unrecognized column."""
        titles, places = header.titles, dict[str, int]()
        if absent := [one for one in self._chosen if squeezed(one) not in map(squeezed, titles.values())]:
            raise BadInput(f"--column names {_listed(absent)}, and the file's columns are {_listed(titles.values())}.")
        spare = [one for one in titles.values() if one and not self.name_of(one) and squeezed(one) not in self._said]
        for place, title in titles.items():
            if not (name := self.name_of(title)):
                continue
            rivals = [titles[places[name]]] if name in places else []
            if squeezed(title) not in self._names:  # "Name (old)" fits no better than "New name"
                rivals += [one for one in spare if _without_note(title) in squeezed(one)]
            if rivals:
                raise BadInput(
                    f"The columns '{rivals[0]}' and '{title}' could both give '{name}'. Choose one with "
                    f"--column 'HEADER={name}', or rename them."
                )
            places[name] = place
        if both := places.keys() & self._given:
            name = min(both)
            raise BadInput(
                f"'{name}' has both a --param and a column. Drop one, or add --column '{titles[places[name]]}='."
            )
        lacking = self.lacking(places)
        if not places or (lacking and spare):
            raise BadInput(
                f"No column is named for {_listed(lacking) or 'a parameter'}, and no parameter for the columns "
                f"{_listed(spare) or 'there are'}. The file needs a header. Pair them with --column 'HEADER=NAME', "
                "leave a column out with --column 'HEADER=', or give all rows one value with --param NAME=VALUE."
            )
        if unused := [one for one in spare if squeezed(one) not in map(squeezed, key)]:
            log.warning("The task has no use for these columns: %s.", _listed(unused))
        return places
