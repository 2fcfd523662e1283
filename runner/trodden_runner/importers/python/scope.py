"""Variable scopes, following Python's rules as far as simple scripts rely on them."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import External, Unknown, Value


class Scope:
    def __init__(self, draft: Draft, outer: Scope | None = None) -> None:
        self.draft = draft
        self.outer = outer
        self.names: dict[str, Value] = {}
        self.shared: set[str] = set()  # declared global or nonlocal

    def inner(self) -> Scope:
        return Scope(self.draft, self)

    def holder(self, name: str) -> Scope | None:
        if name in self.names:
            return self
        return self.outer.holder(name) if self.outer else None

    def bind(self, name: str, value: Value) -> None:
        if name in self.shared and self.outer:
            (self.outer.holder(name) or self._module()).names[name] = value
        else:
            self.names[name] = value

    def import_names(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                self.bind(alias.asname or alias.name, External(f"{node.module or ''}.{alias.name}"))
            elif alias.asname:
                self.bind(alias.asname, External(alias.name))
            else:
                package = alias.name.partition(".")[0]
                self.bind(package, External(package))

    def forget(self, nodes: Iterable[ast.AST], *, reported: bool = False) -> None:
        """Marks as unknown every variable that this code may have assigned or changed."""
        for node in nodes:
            for part in ast.walk(node):
                self.draft.spend()
                match part:
                    case ast.Name(id=name, ctx=ast.Store()):
                        self.bind(name, Unknown(reported))
                    case (
                        ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                        | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "update")
                    ) if holder := self.holder(name):
                        holder.names[name] = Unknown(reported)

    def _module(self) -> Scope:
        return self.outer._module() if self.outer else self
