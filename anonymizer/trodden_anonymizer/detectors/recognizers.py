"""Tells a real card, account or address from a look-alike, by its check digits or a public list. Always offline."""

import ipaddress
import logging
import re
from collections.abc import Callable
from functools import cache, lru_cache

from trodden_taskgraph.format.site import has_public_suffix

LONGEST = 320  # characters: the longest e-mail address, which is the longest of these things

# The prefixes that card networks issue. Thirteen digits that begin with 1 are a time in milliseconds.
_CARD = re.compile(r"(?!1\d{12}$)(?:[13-6]|2[2-7])\d{11,18}")

log = logging.getLogger("trodden.anonymizer")


@lru_cache(maxsize=4_096)
def confirms(kind: str, candidate: str) -> bool:
    """Whether the candidate is a valid thing of that kind. A check that cannot be made counts as a yes."""
    try:
        return len(candidate) <= LONGEST and CHECKS[kind](candidate)
    except Exception as error:  # whatever failed, the candidate must go
        _warn(kind, type(error).__name__)
        return True


@cache
def _warn(kind: str, failure: str) -> None:
    log.warning("The check for %s failed (%s), so all that looks like one is taken for one.", kind, failure)


def _digits(text: str) -> str:
    """Returns the digits in ASCII, whichever script they are written in."""
    return "".join(str(int(one)) for one in text if one.isdecimal())


def _is_email(text: str) -> bool:
    return has_public_suffix(text.rpartition("@")[2])


def _is_card(text: str) -> bool:
    from stdnum import luhn

    return bool(_CARD.fullmatch(digits := _digits(text))) and luhn.is_valid(digits)


def _is_iban(text: str) -> bool:
    from stdnum import iban

    return iban.is_valid(text, check_country=False)


def _is_ssn(text: str) -> bool:
    from stdnum.us import ssn

    return ssn.is_valid(digits := _digits(text)) or digits.startswith("9")  # other taxpayer numbers begin with 9


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_interface(text)
    except ValueError:
        return False
    return True


def _is_phone_number(text: str) -> bool:
    from phonenumbers import PhoneNumberMatcher

    return PhoneNumberMatcher(text, "US").has_next()  # any other country shows by its "+"


CHECKS: dict[str, Callable[[str], bool]] = {
    "EMAIL_ADDRESS": _is_email,
    "CREDIT_CARD": _is_card,
    "IBAN_CODE": _is_iban,
    "US_SSN": _is_ssn,
    "IP_ADDRESS": _is_ip_address,
    "PHONE_NUMBER": _is_phone_number,
}
