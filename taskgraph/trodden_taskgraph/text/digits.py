"""Digits and punctuation as East Asian, Arabic and Indian keyboards type them."""

import re
import unicodedata


def in_ascii(text: str) -> str:
    """Rewrites digits and full-width forms. NFKC on the whole text would also turn `10²` into `102`."""
    if text.isascii():
        return text
    narrow = re.sub("[\u3000\uff01-\uffe6]+", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return re.sub(r"\d", lambda found: str(unicodedata.decimal(found[0])), narrow)
