"""Reads a file that the user has named, as bytes or as text."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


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


def _likely_encodings(data: bytes, declared: Sequence[str]) -> list[str]:
    if marked := [encoding for mark, encoding in _MARKS.items() if data.startswith(mark)]:
        return marked[:1]
    # Most text has much ASCII in it, so UTF-16 without a mark shows as a zero in every other byte.
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 4:
        return ["utf-16-be" if even > odd else "utf-16-le"]
    return [*declared, "utf-8", "cp1252"]


def decode(data: bytes, declared: Sequence[str] = ()) -> str | None:
    """Decodes text in any common encoding, with line feeds as line endings. Returns None if it is not text."""
    for encoding in _likely_encodings(data, declared):
        with suppress(UnicodeError, LookupError):
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    return None
