"""The optional parts of an installation, and what to tell a user who lacks one. pyproject.toml lists their packages."""

import logging
import shlex
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from typing import Literal

from trodden_taskgraph.errors import MissingExtra

Extra = Literal["ml", "sharing", "llm", "mcp", "server", "train"]

_ML = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_SHARING = ("faker", "phonenumbers", "prometheus_client", "pyrate_limiter", "simplemma", "stdnum", "wordfreq")
_LLM = (*_SHARING, "openai")  # a prompt is anonymized before it leaves
MODULES: dict[Extra, tuple[str, ...]] = {
    "ml": _ML,
    "sharing": _SHARING,
    "llm": _LLM,
    "mcp": ("mcp",),
    "server": (*_ML, *_SHARING, "celery", "psycopg", "redis"),
    "train": (*_ML, *_LLM, "onnx", "onnxscript", "peft", "PIL", "torch", "transformers"),
}

log = logging.getLogger("trodden.extras")


def is_installed(extra: Extra) -> bool:
    """Whether all of its packages are there. None is imported, since some take seconds to load."""
    return all(map(find_spec, MODULES[extra]))


def install_command(extras: Iterable[str]) -> str:
    """Returns the command that adds these extras to the running installation.

    It names this very interpreter: there Trodden is installed already, so the installer fetches only the extras. In any
    other environment it would look for Trodden in a package index.
    """
    wanted = f"trodden[{','.join(extras)}]"
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", wanted])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, wanted])


def advice(what: str, *extras: Extra) -> str | None:
    """Returns a message that names the missing extras and how to install them, or None if none is missing."""
    if not (missing := [one for one in extras if not is_installed(one)]):
        return None
    names = " and ".join(f"`{one}`" for one in missing)
    lack = f"extra {names}, which is" if len(missing) == 1 else f"extras {names}, which are"
    return f"{what} needs the {lack} not installed. Install with: {install_command(missing)}"


def require(what: str, *extras: Extra) -> None:
    if message := advice(what, *extras):
        raise MissingExtra(message)


def usable(what: str, extra: Extra, otherwise: str) -> bool:
    """For work that can go on without the extra. If it is missing, this warns once, beginning with `otherwise`."""
    if message := advice(what, extra):
        _warn_once(f"{otherwise} {message}")
    return message is None


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
