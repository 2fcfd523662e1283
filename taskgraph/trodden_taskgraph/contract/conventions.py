"""What a field is for, by the conventions that programmers follow in any country.

A field that follows none of them is a constant, which must not change. So an unknown name makes a check stricter.
"""

import re
import time
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import pairwise

from trodden_taskgraph.text.words import code_words

DAY = 86_400
LONGEST_CONSTANT = 300  # a longer text is a document or a blob of state
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_TOKEN = re.compile(r"csrf|xsrf|nonce|authenticity|sesskey|forgery|token\b|\bform (key|hash)")
_BOOKKEEPING = re.compile(
    r"viewstate|eventvalidation|idempoten|\b(request|trace|correlation|mutation) id\b|\blast .+ id$|\bforms$"
    r"|\b(timestamp|ts|etag|lock|rev|revision|version|build|utm|locale|lang|timezone|tz)\b"
)
_CHANGE_TIME = re.compile(r"\b(updated|modified|created|changed|rendered|loaded|started|sent)\b")
_RETURN = re.compile(r"\b(next|return|redirect|refer+er|back|continue|destination|goto|came from|url|uri)\b")
_CALL = re.compile(r"action|op|operation|method|cmd|command|do|task|intent|event|type|verb|target|eventtarget")
_RESULT = re.compile(r"ok|success(ful)?|status|state|result|outcome|(err(or)? ?|status )?code|errno|message|msg")
_ERROR = re.compile(r"(user |validation |field )?errors?( message| msg)?|err|fault|exception")
_TRACKING = re.compile(r"\b(collect|track(ing)?|analytics?|events?|logs?|metrics?|telemetry|beacon|rum|stats)\b")
_FILE_FACT = re.compile(r"\b(size|length|bytes|checksum|hash|md5|mime|ext(ension)?|width|height|modified|chunks?)\b")
_TOGGLE = re.compile(r"toggle|\b(switch|flip|invert)\b")
_VIEW = re.compile(r"edit|show|view|details?|overview|settings")
_STATIC_FILE = re.compile(r"\.(m?js|css|map|wasm|woff2?|[ot]tf|png|jpe?g|gif|svg|webp|avif|ico)$", re.I)
_HEARTBEAT = re.compile(r"\W*(|ping|pong|heartbeat|keep.?alive|handshake|connection.init|ack)\W*", re.I)


@lru_cache(maxsize=4096)
def name_words(path: str) -> str:
    return " ".join(code_words(path).lower().split())


def key_of(path: str) -> str:
    """The last name in a path: `note` of `ticket.note` and of `ticket[note]`."""
    names = re.findall(r"[^.\[\]?]+", re.sub(r"\[\d*\]", "", path))
    return names[-1] if names else path


def is_id(text: str) -> bool:
    """Whether a URL's segment may identify a record. A version such as `v2` does not."""
    return any(map(str.isdigit, text)) and not re.fullmatch(r"v\d+(\.\d+)*", text)


def names_id(path: str) -> bool:
    return path.startswith("/") or re.search(r"\b(ids?|pk|uuid|guid)$", name_words(key_of(path))) is not None


def names_call(path: str) -> bool:
    """Whether the field says which operation is meant, at an address that serves several."""
    return _CALL.fullmatch(name_words(path)) is not None


def names_result(path: str) -> bool:
    return _RESULT.fullmatch(name_words(key_of(path))) is not None


def names_error(key: str) -> bool:
    return _ERROR.fullmatch(name_words(key)) is not None


def describes_file(path: str, value: str) -> bool:
    is_media_type = re.fullmatch(r"[a-z]+/[\w.+-]+", value) is not None
    return is_media_type or _FILE_FACT.search(name_words(key_of(path))) is not None


def names_renewal(path: str) -> bool:
    """Whether an address is one at which a page renews its log-in."""
    return re.search(r"\b(refresh|token|auth|session)\b", name_words(path)) is not None


def names_cents(path: str) -> bool:
    return re.search(r"\b(cents?|pence|minor)\b", name_words(path)) is not None


def is_heartbeat(text: str) -> bool:
    return _HEARTBEAT.fullmatch(text[:100]) is not None


def names_tracking(path: str) -> bool:
    return _TRACKING.search(name_words(path)) is not None


def names_toggle(text: str) -> bool:
    return _TOGGLE.search(name_words(text)) is not None


def names_view(segment: str) -> bool:
    """Whether the end of an address, after a record's id, is what frameworks call a page that shows the record."""
    return _VIEW.fullmatch(name_words(segment)) is not None


def names_token(path: str) -> bool:
    """Whether an address is one from which a page fetches an anti-forgery token."""
    return re.search(r"csrf|xsrf|forgery|nonce", name_words(path)) is not None


def styles_as_button(classes: str) -> bool:
    return re.search(r"\b(btn|button|cta)\b", name_words(classes)) is not None


def is_static_file(path: str) -> bool:
    return _STATIC_FILE.search(path) is not None


def is_token(path: str, value: str) -> bool:
    """Whether the field is an anti-forgery token. One that marks a place in a list of results is not."""
    name = name_words(path)
    return len(value) >= 6 and bool(_TOKEN.search(name)) and not re.search(r"page|next|continu|access|cursor|api", name)


def is_return_address(path: str, value: str) -> bool:
    return value.startswith(("/", "http")) and _RETURN.search(name_words(path)) is not None


def is_unset(value: str) -> bool:
    return value.lower() in ("", "0", "false", "off", "no", "null", "none", "[]", "{}")


def is_generated(path: str, value: str, served: bool) -> bool:
    """Whether the value is a token, a time or other bookkeeping. `served` means that the site supplied it."""
    name = name_words(path)
    if len(value) > LONGEST_CONSTANT or value.startswith(('{"', "[{")) or is_return_address(path, value):
        return True
    if _BOOKKEEPING.search(name) or (len(value) >= 6 and _TOKEN.search(name)):
        return True
    if (moment := _moment(value)) is not None:
        return abs(moment - time.time()) < DAY or _CHANGE_TIME.search(name) is not None
    # An id that the site supplied names a record, however random it looks. One that the page made up names none yet.
    if not (served or names_id(path)) and _is_gibberish(value):
        return True
    return looks_random(value) and not (served and (names_id(path) or _UUID.fullmatch(value)))


def _moment(value: str) -> float | None:
    if re.fullmatch(r"[12]\d{9}(\.\d+)?|[12]\d{12}", value):
        return float(value) / (1000 if len(value) == 13 and "." not in value else 1)
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"(19|20)\d{6}T?\d{6}(\d{3})?Z?", value):  # with no punctuation
            return datetime.strptime(value.replace("T", "")[:14], "%Y%m%d%H%M%S").timestamp()
        return datetime.fromisoformat(value).timestamp() if re.search(r"\d\d:\d\d:\d\d", value) else None
    return None


def _is_gibberish(value: str) -> bool:
    """Such as the base 36 digits of a random number, by which a page names its own session."""
    is_mixed = re.search(r"[a-z]\d+[a-z]|\d[a-z]+\d|^\d+[a-z]{4}|[^aeiouy\d]{5}", value) is not None
    return is_mixed and re.fullmatch(r"[a-z\d]{8,32}", value) is not None


def looks_random(value: str) -> bool:
    if _UUID.fullmatch(value) or re.fullmatch(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8,}|0\.\d{10,}", value):
        return True
    kinds = [(one.isdigit(), one.isupper()) for one in value if one.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    unbroken = re.fullmatch(r"[\w+/=.:|~-]{10,}", value, re.ASCII) and re.search(r"[^\W_]{8}", value)
    return bool(unbroken) and changes >= max(len(kinds) / 4, 3) and (len(value) >= 20 or bool(re.search(r"\d", value)))
