"""A setting comes from the environment, or else from the config file.

tomllib reads the file, and pydantic reads switches and numbers. pydantic-settings would check every setting at once,
so one mistyped setting would stop commands that never use it, and it would be loaded at every start.
"""

import os
import tomllib
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

from trodden_taskgraph import userfile
from trodden_taskgraph.errors import BadInput

# The settings that the config file may hold. Tokens and keys are left out, since no secret is written to a file.
IN_FILE = (
    "alerts", "browser", "browser_args", "cdp", "downloads", "embeddings", "experience", "hub", "hub_plain_http",
    "locale", "model", "model_remote", "predictor", "predictor_model", "predictor_url", "prevent_resends", "proxy",
    "proxy_bypass", "reports", "save_as", "timezone", "vault_key_file", "viewport", "workflows",
)  # fmt: skip
# Those of a table such as [sites."https://intranet.example"].
OF_A_SITE = ("ca_file", "client_certificate", "client_key", "proxy", "username")
MOST_BYTES = 100_000


class Config(NamedTuple):
    settings: dict[str, str]
    sites: dict[str, dict[str, str]]


def home_path() -> Path:
    if setting := os.environ.get("TRODDEN_HOME"):
        return Path(setting).expanduser()
    from platformdirs import user_data_path

    return user_data_path("trodden", appauthor=False)


def config_path() -> Path:
    return Path(named).expanduser() if (named := os.environ.get("TRODDEN_CONFIG")) else home_path() / "config.toml"


def _text(path: Path, key: str, value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list) and key in ("alerts", "browser_args") and all(isinstance(one, str) for one in value):
        import shlex

        return shlex.join(value) if key == "browser_args" else " ".join(value)
    if not isinstance(value, str):
        raise BadInput(f"{path}: '{key}' must be text in quotes, as in {key} = \"...\".")
    return value


@lru_cache(4)
def _read(path: Path, size: int, _changed: int) -> Config:
    if size > MOST_BYTES:
        raise BadInput(f"{path} is larger than {MOST_BYTES:,} bytes, so it is hardly a config file. Move it away.")
    try:
        document = tomllib.loads(userfile.decode(path.read_bytes(), path))
    except (tomllib.TOMLDecodeError, OSError, RecursionError) as error:
        raise BadInput(
            f"{path} cannot be read as TOML: {error}. Mend it; a path with \\ goes in single quotes."
        ) from None
    sites = document.pop("sites", {})
    if not isinstance(sites, dict) or not all(isinstance(one, dict) for one in sites.values()):
        raise BadInput(f'{path}: give each site a table of its own, such as [sites."https://intranet.example"].')
    return Config(_table(path, document, IN_FILE), {name: _table(path, one, OF_A_SITE) for name, one in sites.items()})


def _table(path: Path, table: dict[str, object], known: tuple[str, ...]) -> dict[str, str]:
    found = {}
    for written, value in table.items():
        if (key := written.lower().replace("-", "_").removeprefix("trodden_")) not in known:
            close = get_close_matches(key, known, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else f"It takes: {', '.join(known)}."
            if known is OF_A_SITE and "pass" in key:
                hint = "A password is never written to a file. Keep it with `trodden secret site URL`."
            elif known is OF_A_SITE and isinstance(value, dict):
                hint = 'Put the address in quotes, as in [sites."https://intranet.example"].'
            raise BadInput(f"{path}: there is no setting '{written}'. {hint}")
        found[key] = _text(path, key, value)
    return found


def in_file() -> dict[str, str]:
    return _config().settings


def of_sites() -> dict[str, dict[str, str]]:
    """Each site's own settings, by its address as the user wrote it."""
    return _config().sites


def _config() -> Config:
    path = config_path()
    try:
        about = path.stat()
    except OSError as error:
        if os.environ.get("TRODDEN_CONFIG"):
            raise BadInput(f"TRODDEN_CONFIG names {path}: {error.strerror}. Mend it, or unset it.") from None
        return Config({}, {})
    return _read(path, about.st_size, about.st_mtime_ns)


def get(name: str) -> str:
    """Returns the variable TRODDEN_NAME, or else the config file's key `name`, or else ""."""
    given = os.environ.get(f"TRODDEN_{name.upper()}")
    return (in_file().get(name, "") if given is None else given).strip()


def as_switch(text: str) -> bool | None:
    """Reads on or off, yes or no, true or false, 1 or 0. Returns None for any other text."""
    from pydantic import TypeAdapter, ValidationError  # slow to load

    try:
        return TypeAdapter(bool).validate_python(text)
    except ValidationError:
        return None


def is_on(name: str, *, unset: bool, unclear: bool) -> bool:
    """Reads a switch. It may be read in the middle of a run, so a typo gives `unclear`, the cautious choice."""
    switch = as_switch(text) if (text := get(name)) else unset
    return unclear if switch is None else switch


def number(variable: str, default: int, least: int, most: int) -> int:
    """Reads a whole number from an environment variable."""
    if not (text := os.environ.get(variable, "").strip()):
        return default
    from pydantic import Field, TypeAdapter, ValidationError

    try:
        return TypeAdapter[int](Annotated[int, Field(ge=least, le=most)]).validate_python(text)
    except ValidationError:
        advice = f"Set it to a whole number from {least:,} to {most:,}, such as {default}, or unset it."
        raise BadInput(f"{variable} is '{text}'. {advice}") from None
