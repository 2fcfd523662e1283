"""A setting comes from the environment, or else from the config file."""

import os
import tomllib
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from trodden_taskgraph import userfile
from trodden_taskgraph.errors import BadInput

# The settings that the config file may hold. Tokens and keys are left out, since no secret is written to a file.
IN_FILE = (
    "alerts", "browser", "browser_args", "cdp", "downloads", "embeddings", "experience", "hub", "locale", "model",
    "model_remote", "predictor", "predictor_model", "predictor_url", "prevent_resends", "proxy", "proxy_bypass",
    "reports", "save_as", "timezone", "vault_key_file", "viewport", "workflows",
)  # fmt: skip
MOST_BYTES = 100_000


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
def _read(path: Path, size: int, _changed: int) -> dict[str, str]:
    if size > MOST_BYTES:
        raise BadInput(f"{path} is larger than {MOST_BYTES:,} bytes, so it is hardly a config file. Move it away.")
    try:
        if (text := userfile.decode(path.read_bytes())) is None:
            raise BadInput(f"{path} is not text. Save it as UTF-8.")
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, OSError, RecursionError) as error:
        raise BadInput(
            f"{path} cannot be read as TOML: {error}. Mend it; a path with \\ goes in single quotes."
        ) from None
    found = {}
    for written, value in document.items():
        if (key := written.lower().replace("-", "_").removeprefix("trodden_")) not in IN_FILE:
            close = get_close_matches(key, IN_FILE, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else f"It takes: {', '.join(IN_FILE)}."
            raise BadInput(f"{path}: there is no setting '{written}'. {hint}")
        found[key] = _text(path, key, value)
    return found


def in_file() -> dict[str, str]:
    path = config_path()
    try:
        about = path.stat()
    except OSError as error:
        if os.environ.get("TRODDEN_CONFIG"):
            raise BadInput(f"TRODDEN_CONFIG names {path}: {error.strerror}. Mend it, or unset it.") from None
        return {}
    return _read(path, about.st_size, about.st_mtime_ns)


def get(name: str) -> str:
    """Returns the variable TRODDEN_NAME, or else the config file's key `name`, or else ""."""
    given = os.environ.get(f"TRODDEN_{name.upper()}")
    return (in_file().get(name, "") if given is None else given).strip()
