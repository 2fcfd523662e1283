"""Keys, tokens and passwords."""

from collections.abc import Iterator

import regex

from trodden_anonymizer.findings import GONE, Finding

_EVIDENT = {
    "a private key": (
        rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY[A-Z ]{{0,10}}-----[^-{GONE}]*+(?:-----END [A-Z ]{{1,50}}-----)?"
    ),
    "a signed token": r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
    "an API key": (
        r"(?<![\w-])(?=[\w-]{0,200}\d|AKIA|ASIA)(?:[sr]k_(?:live|test)_\w{10,}+|sk-[\w-]{0,12}[A-Za-z\d]{20}[\w-]*+"
        r"|gh[pousr]_\w{20,}+|github_pat_\w{20,}+|glpat-[\w-]{20,}+|xox[abeprs]-[\w-]{10,}+|A[KS]IA[A-Z\d]{16}\b"
        r"|AIza[\w-]{30,}+|(?:hf|npm)_[A-Za-z\d]{30,}+|pypi-AgE[\w-]{20,}+)"
    ),
    "a password in an address": rf"(?<=://)[^\s/:@{{{GONE}]*+:[^\s/@{{{GONE}]++(?=@)",
}
_SURE = [(reason, regex.compile(pattern)) for reason, pattern in _EVIDENT.items()]
_HINT = regex.compile(r"-----BEGIN|eyJ|://|[sr]k[_-]|gh[pousr]_|github_|glpat|xox|A[KS]IA|AIza|hf_|npm_|pypi-")
_NAMED = r"(?:password|passwd|pwd|passphrase|passcode|secret|token|api[ _-]?key|access[ _-]?key|session_?id)"
_VALUE = rf"[^\s\"'&;{{{GONE}]"
# After "Password:" or "password is" a plain word is more often the rest of a message ("required") than the password.
_ANNOUNCED = regex.compile(
    rf"{_NAMED}[\"']?(?: ?[:=]| is:?) ?[\"']\K[^\"'\n{{{GONE}]{{1,200}}+(?=[\"'])"
    rf"|{_NAMED}: \K(?!(?:required|optional|missing|invalid|incorrect|expired|none|null)\b)[a-z]{{4,}}+$"
    rf"|{_NAMED}(?:[\"']?=[\"']?|[\"']: ?[\"'])\K{_VALUE}++"
    rf"|(?:{_NAMED}(?: is:?|:)|\bbearer) [\"']?\K(?![a-z]++[.,!?)]*+(?!{_VALUE})){_VALUE}{{4,}}+",
    regex.I,
)


def evident(text: str) -> Iterator[Finding]:
    if _HINT.search(text):
        for reason, pattern in _SURE:
            for match in pattern.finditer(text):
                yield Finding(*match.span(), "SECRET", reason, sure=True)


def announced(text: str) -> Iterator[Finding]:
    for match in _ANNOUNCED.finditer(text):
        yield Finding(*match.span(), "SECRET", "follows a word such as 'password'")
