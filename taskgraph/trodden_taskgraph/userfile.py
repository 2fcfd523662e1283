"""Reads a file that the user has named, as bytes or as text."""

import re
from pathlib import Path

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "mac-roman", "cp850"),
    *("cp932", "gb18030", "cp949"),
)
# chardet can take Windows symbols for DOS letters, and Chinese names for Korean, so the user confirms these guesses.
_UNRELIABLE = ("cp850", "cp949")
# Another reading is a real alternative from this share of the best one's confidence.
_TIED, _CLOSE = 0.95, 0.4
_WORD = re.compile(rb"[@-~\x80-\xff]{2,}")


def read_bytes(path: Path, remedy: str) -> bytes:
    """Reads a file up to the size limit. `remedy` says what kind of file is wanted, if the path is a folder."""
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder. {remedy}")
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)  # a pipe has no size to ask for
    except FileNotFoundError:
        raise BadInput(f"{path} does not exist. Check its name and the folder you are in.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check its name and permissions.") from None
    if len(data) > limits.FILE_BYTES:
        raise BadInput(f"{path} is larger than {limits.FILE_BYTES:,} bytes. Split it into smaller ones.")
    return data


def encoding_of(data: bytes, name: object, remedy: str) -> str:
    """Returns the encoding that chardet detects. Raises if the bytes are not text, or could be read in several ways."""
    import chardet  # most commands read no text file

    # chardet ranks code pages by the first 16 kB only, and ASCII words say nothing about them.
    words = [word for word in dict.fromkeys(_WORD.findall(data)) if not word.isascii()]
    sample = data if b"\0" in data else b", ".join(words)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        compat_names=False,
        include_encodings=_ENCODINGS,
        empty_input_encoding="utf-8" if data.isascii() else "cp1252",
    )
    if not (best := guesses[0]["encoding"]):
        raise BadInput(f"{name} is not a text file. {remedy}")
    # If the text is plain Windows-1252, which is what Excel saves in the West, the user is asked only about a tie.
    is_western = bool(words) and sample.decode(best, "replace") == sample.decode("cp1252", "replace")
    best, share = ("cp1252", _TIED) if is_western else (best, _CLOSE)
    close = [one["encoding"] or best for one in guesses if one["confidence"] >= share * guesses[0]["confidence"]]
    candidates = [*close, "gb18030" if best == "cp949" else "cp1252"] if best in _UNRELIABLE else close
    disputed = [word for word in words if len({word.decode(one, "replace") for one in candidates}) > 1]
    if not disputed:
        return best
    if not is_western and len(disputed) < len(words):  # words that all read alike only blur the ranking
        return encoding_of(b" ".join(disputed), name, remedy)
    ways = {disputed[0][:40].decode(one, "replace"): one for one in sorted(candidates, key=_ENCODINGS.index)[::-1]}
    listed = " or ".join(f"'{text}' in {one}" for text, one in list(ways.items())[::-1][:3])
    raise BadInput(f"{name} does not say how its text is encoded, and one word could be {listed}. {remedy}")


def decode(data: bytes, name: object, remedy: str = "Save it as UTF-8 text.", encoding: str = "") -> str:
    """Returns the text, with line feeds as line endings. The encoding is detected unless it is given."""
    encoding = encoding or encoding_of(data, name, remedy)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise BadInput(f"There is no encoding '{encoding}'. Give one such as utf-8 or cp1252.") from None
    except UnicodeError:
        raise BadInput(f"{name} is not a text file in {encoding}. {remedy}") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
