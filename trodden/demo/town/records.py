"""What the town keeps on file. Every person, address and password here is made up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Permit:
    number: str
    kind: str
    zone: str
    expires: str


@dataclass(frozen=True)
class Account:
    name: str
    email: str
    password: str
    permits: tuple[Permit, ...]


@dataclass(frozen=True)
class Renewal:
    permit: str
    plate: str
    months: int
    paperless: bool
    reference: str


ACCOUNTS = (
    Account(
        "Ada Sample",
        "ada@example.org",
        "made-up-teapot-41",
        (
            Permit("P-1042", "Resident", "Market Square", "31 March"),
            Permit("P-1077", "Visitor", "Duck Pond Lane", "30 June"),
            Permit("P-1130", "Business", "Old Mill Quay", "30 September"),
        ),
    ),
    Account(
        "Ben Placeholder",
        "ben@example.org",
        "made-up-walrus-87",
        (
            Permit("P-2210", "Resident", "Orchard Rise", "30 April"),
            Permit("P-2264", "Visitor", "Bell Tower Green", "31 August"),
        ),
    ),
    Account(
        "Cleo Madeup",
        "cleo@example.org",
        "made-up-kettle-19",
        (
            Permit("P-3305", "Resident", "Pump Street", "31 May"),
            Permit("P-3388", "Visitor", "Goose Green", "31 October"),
        ),
    ),
)

# Pounds, by the number of months.
PRICES = {3: 24, 6: 45, 12: 80}
