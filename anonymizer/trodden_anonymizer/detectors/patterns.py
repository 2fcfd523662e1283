"""Things known by their shape: e-mail addresses, numbers, handles, file names.

Whatever has such a shape goes. Validation only decides what it is called, and whether the finding is sure.
Each pattern can start only at the start of a run, or is bounded, so that time grows with the length of the text.
"""

from collections.abc import Iterator

import regex

from trodden_anonymizer.detectors.recognizers import confirms
from trodden_anonymizer.findings import GONE, Finding, Style

FEWEST_DIGITS = 3  # a house number or a card's security code; fewer are counts and steps
PHONE_DIGITS = range(7, 18)

_EMAIL = regex.compile(r"(?<![\w.+*•'-])[\w.+*•'-]++@[\w*•-]++(?:\.[\w*•-]++)*+")
_SPELLED_EMAIL = regex.compile(
    r"(?<![\w.+-])[\w.+-]++ ?[(\[{]at[)\]}] ?[\w-]++(?:(?: ?[(\[{]dot[)\]}] ?| dot |\.)[\w-]++)++", regex.I
)
_HANDLE = regex.compile(r"(?<![\w@])@\w[\w.-]*+(?<![.-])|(?<=/)~\w++")
_IBAN = regex.compile(r"(?<![^\W_])[A-Za-z]{2}\d\d(?:[A-Za-z\d]{11,30}|(?:[ -][A-Z\d]{4}){2,7}(?:[ -][A-Z\d]{1,3})?)\b")
_IPV6 = regex.compile(r"(?<![\w:])(?=[a-f:]{0,30}\d)(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}(?![\w:])", regex.I)
_NUMBER = regex.compile(
    r"(?:\+ ?)?(?:\((?=\d{1,5}\)[ .-]?\d))?\d++(?:(?:\) ?|[ -]?\((?=\d{1,5}\))| ?- ?|[ ./])\d++)*+(?:x\d++)?"
)
_MASKED = regex.compile(r"(?<![*•●xX])(?:[*•●]{2,}+|[xX]{3,}+)(?:[ -][*•●xX]++){0,5}[ -]?\d{2,}+")
_YEARS = regex.compile(r"(?:19|20)\d\d(?: ?- ?(?:19|20)\d\d)?")
_DATE = regex.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d|\d{4}))(?: \d\d?)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WRITTEN_DATE = regex.compile(rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}),? \d{{4}}\b", regex.I)
_SHORT_DECIMAL = regex.compile(r"\d\d?\.\d\d?|\d\d?(?: ?- ?|/| )\d\d?")
_GROUPED_PHONE = regex.compile(r"\+.*|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?:x\d+)?")
_CHECKED = {
    "US_SSN": (regex.compile(r"\d{3}-\d\d-\d{4}"), "a social security number"),
    "CREDIT_CARD": (regex.compile(r"\d{4}(?:[ -]?\d){8,15}"), "a card number"),
    "PHONE_NUMBER": (_GROUPED_PHONE, "a phone number"),
}
_IPV4 = regex.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?:/\d\d?)?")
_FILE = regex.compile(
    r"(?<![\w.()+-])[\w()+-]++(?:\.[\w()+-]++){0,6}?"
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|jpe?g|png|gif|heic|tiff?|webp|zip|eml|vcf|mp[34]|mov)\b",
    regex.I,
)
_URL = regex.compile(rf"(?:\b(?:https?|ftp)://|(?<![\w.@-])www\.)[^\s<>\"'{GONE}]*[^\s<>\"'.,;:!?)\]{GONE}]", regex.I)
_WORD_CHARACTER = regex.compile(r"[^\W_]")


def checked(text: str) -> Iterator[Finding]:
    """Finds text that is shaped like personal data and passes validation, such as a card number's checksum."""
    if "@" in text:
        for match in _EMAIL.finditer(text):
            if "." in match[0].partition("@")[2] and confirms("EMAIL_ADDRESS", match[0]):
                yield Finding(*match.span(), "EMAIL_ADDRESS", "an e-mail address", sure=True)
    for match in _IBAN.finditer(text):
        if confirms("IBAN_CODE", match[0].upper()):
            yield Finding(*match.span(), "IBAN_CODE", "a bank account number", sure=True)
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        # Digits inside a hash or an id pass a checksum one time in ten.
        if _digits(match[0]) < 8 or _WORD_CHARACTER.search(text[max(start - 1, 0) : start] + text[end : end + 1]):
            continue
        for kind, (shape, reason) in _CHECKED.items():
            if shape.fullmatch(match[0]) and confirms(kind, match[0]):
                yield Finding(start, end, kind, reason, sure=True)
                break


def shaped(text: str, style: Style) -> Iterator[Finding]:
    """Finds text that is shaped like personal data, valid or not."""
    for pattern in (_EMAIL, _SPELLED_EMAIL):
        for match in pattern.finditer(text):
            yield Finding(*match.span(), "EMAIL_ADDRESS", "shaped like an e-mail address")
    for match in _HANDLE.finditer(text):
        yield Finding(*match.span(), "USER_NAME", "a handle")
    for match in _IBAN.finditer(text):
        yield Finding(*match.span(), "ID", "shaped like an account number")
    for match in _IPV6.finditer(text):
        if ("::" in match[0] or match[0].count(":") > 2) and confirms("IP_ADDRESS", match[0]):
            yield Finding(*match.span(), "IP_ADDRESS", "a network address")
    for match in _MASKED.finditer(text):
        yield Finding(*match.span(), "NUMBER", "the end of a masked number")
    for match in _WRITTEN_DATE.finditer(text):
        yield Finding(*match.span(), "DATE", "a date")
    if style == "prose":
        # Someone's own site can be named in ordinary words.
        for match in _URL.finditer(text):
            yield Finding(*match.span(), "URL", "a web address")
    if style != "code":
        for match in _FILE.finditer(text):
            yield Finding(*match.span(), "FILE_NAME", "the name of a file")
    for match in _NUMBER.finditer(text):
        if named := _number(match[0], style):
            yield Finding(*match.span(), *named)


def _number(text: str, style: Style) -> tuple[str, str] | None:
    digits = _digits(text)
    if digits < FEWEST_DIGITS or _SHORT_DECIMAL.fullmatch(text) or (style != "code" and _YEARS.fullmatch(text)):
        return None
    if _DATE.fullmatch(text):
        return "DATE", "a date"
    if _IPV4.fullmatch(text) and confirms("IP_ADDRESS", text):
        return "IP_ADDRESS", "a network address"
    if digits in PHONE_DIGITS and _GROUPED_PHONE.fullmatch(text):
        return "PHONE_NUMBER", "shaped like a phone number"
    return "NUMBER", "a number long enough to point at someone"


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))
