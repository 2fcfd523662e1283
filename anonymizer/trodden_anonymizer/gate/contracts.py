"""Anonymizes a contract. Of its fields' values, only the constants stay, and their owner reads them first."""

import re
from dataclasses import dataclass

from trodden_anonymizer.gate.texts import Texts
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.contract import UNKNOWN_LINE, Contract, Reply, Write, WriteField
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.text import template

GAP = "<TEXT>"
_CODE = re.compile(r"[A-Za-z_.:/ -]{1,60}|\d{1,2}")
LONGEST_CONSTANT = 60  # characters; a longer one is data, or a text that nobody would read in a preview


def is_an_id(field: WriteField) -> bool:
    """However short, it may be the user's own, which would be wrong for anyone else."""
    return conventions.names_id(field.path) and any(map(str.isdigit, field.value)) and field.value != "0"


@dataclass(frozen=True)
class Contracts:
    texts: Texts

    def contract(self, contract: Contract) -> Contract:
        return Contract(
            writes=tuple(map(self._write, contract.writes)),
            background=tuple(dict.fromkeys(map(self._write, contract.background))),
            prose=(UNKNOWN_LINE,) * len(contract.prose),
            numbered=contract.numbered,
            partial=contract.partial,
        )

    def _write(self, write: Write) -> Write:
        texts = self.texts
        return Write(
            **{key: getattr(write, key) for key in ("method", "slot", "safe", "optional", "opaque")},
            path=texts.address(write.path),
            call=texts.code(write.call),
            fields=tuple(dict.fromkeys(map(self._field, write.fields))),
            carries=tuple(map(texts.label, write.carries)),
            reply=write.reply and self._reply(write.reply),
            delay=round(write.delay),
        )

    def _field(self, field: WriteField) -> WriteField:
        value = field.value
        if field.source in ("parameter", "address"):
            value = self.texts.label(value)
        elif field.source == "operation":
            value = self._name(value)
        elif field.source in ("constant", "picked"):
            value = self._constant(field)
        elif value and (field.source, value) != ("form", "on"):  # the user's data; a box is sent only if it is on
            value = "" if field.source in ("form", "record") else GAP
        line = field.line and GAP
        return WriteField(
            path=self._path(field.path), source=field.source, value=value, encoding=field.encoding, line=line
        )

    def _path(self, path: str) -> str:
        return path if path.startswith("/") else self.texts.code(path)

    def _name(self, value: str) -> str:
        """For a value that the site's programmers chose, such as an operation or a status."""
        is_clean = _CODE.fullmatch(value) and self.texts.code(value) == value
        return value if is_clean or not value else GAP

    def _constant(self, field: WriteField) -> str:
        """A constant says what is done, and to what, so it stays unless it is personal or has become a parameter."""
        for name, text in self.texts.parameters.items():
            if field.value == template.escape(text):
                return template.reference(name)
        if field.source == "constant" and not is_an_id(field) and len(field.value) <= LONGEST_CONSTANT:
            return field.value if self.texts.label(field.value) == field.value == self.texts.code(field.value) else GAP
        is_flag = conventions.is_unset(field.value) or field.value in ("true", "on", "yes")
        return field.value if is_flag else GAP  # what was picked is the user's choice

    def _reply(self, reply: Reply) -> Reply:
        signs = ((self._path(path), self._name(value)) for path, value in reply.signs)
        return Reply(
            status=reply.status,
            redirect=self.texts.address(reply.redirect),
            keys=tuple(key for key in reply.keys if self._path(key) == key),
            signs=tuple(one for one in signs if not gaps.has_gaps(one) and _is_impersonal(*one)),
            echoes=tuple(one for one in reply.echoes if tuple(map(self._path, one)) == one),
        )


def _is_impersonal(path: str, value: str) -> bool:
    """A reply's one word may be a name, unless its key says that it is a result."""
    return conventions.names_result(path) or value in ("", "true", "false") or all(meaningful(value.split()))
