"""Splits and normalizes labels, so that they can be compared."""

import hashlib
import re
import unicodedata
from functools import lru_cache

_CURRENCY = r"(?:[$£¥\u20a0-\u20bf]|\b(?:usd|eur|gbp|chf|cad|aud|sek|nok|dkk|pln|kr)\b)"
_NUMBER = r"\d+(?:[.,]\d+)*"
MONEY = re.compile(rf"{_CURRENCY} ?{_NUMBER}|(?<![\d.,]){_NUMBER} ?(?:{_CURRENCY}|%|dollars|euros|pounds)", re.I)
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{{2,4}}|{DAY} {MONTH}(?:,? \d{{4}})?"
    rf"|{MONTH}\.? {DAY}(?:,? \d{{4}})?|{MONTH} \d{{4}}|\d\d?:\d\d|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.I,
)
_COUNT = re.compile(r"[(\[]\d+\+?[)\]]|(?<!\S)\d+(?= [^\W\d]{3})")


@lru_cache(maxsize=65536)
def words(text: str) -> tuple[str, ...]:
    """Returns the words in lower case, without the punctuation and quoting that sites change freely."""
    folded = re.sub(r"['’`]", "", unicodedata.normalize("NFKC", text)).casefold()
    return tuple(re.findall(r"[^\W_]+", folded.replace("&", " and ")))


@lru_cache(maxsize=65536)
def plain(text: str) -> str:
    """Normalizes a label for comparison. One made only of symbols, such as '×', stays as it is."""
    return " ".join(words(text)) or text.strip()


@lru_cache(maxsize=65536)
def steady(text: str) -> str:
    """Normalizes a label like `plain`, and drops the counts, dates and amounts that change from day to day."""
    if not any(map(str.isdigit, text)) and "day" not in text:
        return plain(text)
    bare = _COUNT.sub(" ", DATE.sub(" ", MONEY.sub(" ", text)))
    return " ".join(map(stem, words(bare))) if bare != text and words(bare) else plain(text)


def code_words(identifier: str) -> str:
    """Splits an identifier into words: 'billingAddress_1' gives 'billing Address 1'."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", identifier)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """Cuts off inflections only. Snowball would also equate "Activate" with "Activity", and "Publish" with "Publisher".

    Search indexes and the keys of shared repairs hold these stems, so a change here needs a migration.
    """
    if word in ("note", "notes", "noted", "noting"):
        return "note"  # cut any shorter, it would be a negation
    for suffix, instead in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("ss", "ss"), ("s", "")):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3:
            word = word[: -len(suffix)] + instead
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha() else word


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
