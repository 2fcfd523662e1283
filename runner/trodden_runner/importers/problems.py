"""Collects everything that cannot be imported, so that the user can fix it all at once.

No message quotes a string from the file: any of them may be a password.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from trodden_taskgraph.errors import BadInput


class Refusal(Exception):
    """One line or step cannot be imported. With no message, its cause has already been reported."""


class Problems:
    def __init__(self, subject: str, unit: str) -> None:
        self._subject = subject
        self._unit = unit
        self._found: set[tuple[int, str]] = set()
        self._secondary: set[tuple[int, str]] = set()  # consequences of another problem, shown only if that one is not
        self.places: dict[int, str] = {}  # labels for the places that a number alone does not identify
        self.refusals = 0  # repeats included

    def note(self, number: int, message: str) -> None:
        self.refusals += 1
        self._found.add((number, message))

    @contextmanager
    def at(self, number: int) -> Iterator[None]:
        """Records a `Refusal` raised in the block against this line or step, and continues after the block."""
        try:
            yield
        except Refusal as refusal:
            if refusal.args:
                self.note(number, str(refusal))
            else:
                self.refusals += 1
                self._secondary.add((number, "a value here is known only at run time. Write it out."))
        except ValidationError as error:
            detail = error.errors(include_input=False)[0]
            self.note(number, f"the {(*detail['loc'], self._unit)[0]} cannot be used. {detail['msg']}.")

    def raise_any(self) -> None:
        if found := self._found or self._secondary:
            lines = (f"  {self.places.get(n) or f'{self._unit} {n}'}: {message}" for n, message in sorted(found))
            raise BadInput("\n".join([f"This {self._subject} cannot be imported:", *dict.fromkeys(lines)]))
