"""Presidio's recognizers, which tell a real card, account or address from a look-alike. Always offline."""

import logging
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from presidio_analyzer import PatternRecognizer

LONGEST = 320  # characters: the longest e-mail address, which is the longest of these things
PATTERN_SECONDS = 2.0  # thousands of times what a text of that length needs

log = logging.getLogger("trodden.anonymizer")


@lru_cache(maxsize=4_096)
def confirms(kind: str, candidate: str) -> bool:
    """Whether the candidate is a valid thing of that kind. A check that cannot be made counts as a yes."""
    try:
        return len(candidate) <= LONGEST and _checks()[kind](candidate)
    except Exception as error:  # a missing library, a time-out: whatever failed, the candidate must go
        _warn(kind, type(error).__name__)
        return True


@cache
def _warn(kind: str, failure: str) -> None:
    log.warning("The check for %s failed (%s), so all that looks like one is taken for one.", kind, failure)


@cache
def _checks() -> dict[str, Callable[[str], bool]]:
    import tldextract
    from presidio_analyzer import predefined_recognizers as presidio

    # Presidio's own check of a domain would fetch the list of public suffixes; this one uses the bundled copy.
    domains = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    phones = presidio.PhoneRecognizer(supported_regions=("US",))  # any other country shows by its "+"
    return {
        "EMAIL_ADDRESS": _check(presidio.EmailRecognizer(), lambda text: bool(domains(text).fqdn)),
        "CREDIT_CARD": _check(presidio.CreditCardRecognizer()),
        "IBAN_CODE": _check(presidio.IbanRecognizer()),
        "US_SSN": _check(presidio.UsSsnRecognizer()),
        "IP_ADDRESS": _check(presidio.IpRecognizer()),
        "PHONE_NUMBER": lambda text: bool(phones.analyze(text, ["PHONE_NUMBER"])),
    }


def _check(recognizer: "PatternRecognizer", valid: Callable[[str], bool] | None = None) -> Callable[[str], bool]:
    # The patterns are run here because `analyze` swallows a time-out and reports nothing found.
    patterns = [regex.compile(pattern["regex"], regex.IGNORECASE) for pattern in recognizer.to_dict()["patterns"]]
    validate = valid or recognizer.validate_result

    def check(text: str) -> bool:
        matches = (match[0] for pattern in patterns for match in pattern.finditer(text, timeout=PATTERN_SECONDS))
        return any(validate(one) is not False and not recognizer.invalidate_result(one) for one in matches)

    return check
