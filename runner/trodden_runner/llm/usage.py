"""Counts the calls and tokens spent on a model."""

from dataclasses import dataclass


@dataclass
class Usage:
    calls: int = 0
    sent: int = 0
    received: int = 0
    estimated: bool = False  # the endpoint did not count some of them

    @property
    def tokens(self) -> int:
        return self.sent + self.received

    def __str__(self) -> str:
        calls = f"{self.calls} model call{'s' * (self.calls != 1)}"
        return f"{calls}, {'about ' * self.estimated}{self.tokens:,} tokens ({self.sent:,} in, {self.received:,} out)"
