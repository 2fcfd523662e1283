"""The bytes of a file that the user has named."""

from pathlib import Path

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput


def read_bytes(path: Path, remedy: str) -> bytes:
    """`remedy` says what kind of file is wanted."""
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
