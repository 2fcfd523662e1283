"""Stores secrets in the OS keyring or, on a machine that has none, in an encrypted vault."""

import base64
import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.store.private import write_private

SERVICE = "trodden"
SHORTEST_KEY = 16
SALT_BYTES = 16


class Keys(Protocol):
    """A store of secrets. An account has the form NAME@ORIGIN, so that no site is ever given another's secret."""

    @property
    def name(self) -> str: ...

    def get(self, account: str) -> str | None: ...

    def set(self, account: str, value: str | None) -> None: ...


class Keyring:
    name = "the keyring"

    def get(self, account: str) -> str | None:
        import keyring

        try:
            return keyring.get_password(SERVICE, account)
        except Exception:  # no backend, a locked one, or no session bus: each backend fails in its own way
            return None

    def set(self, account: str, value: str | None) -> None:
        import keyring

        try:
            if value is None:
                keyring.delete_password(SERVICE, account)
            else:
                keyring.set_password(SERVICE, account, value)
        except Exception:
            pass  # reading it back below detects this, and also a backend that fails silently
        if self.get(account) != value:
            raise StoreError(
                "This machine has no keyring that Trodden can use, or it is locked. Unlock it; on a server, set "
                "TRODDEN_VAULT_KEY_FILE to a file with a long random key, and secrets go into an encrypted vault."
            )


@lru_cache(maxsize=4)
def _derived(key: str, salt: bytes) -> bytes:
    return base64.urlsafe_b64encode(hashlib.scrypt(key.encode(), salt=salt, n=2**15, r=8, p=3, maxmem=2**26, dklen=32))


class Vault:
    name = "the vault"

    def __init__(self, path: Path, key: str) -> None:
        self._path, self._key = path, key

    def _read(self) -> tuple[bytes, dict[str, str]]:
        from cryptography.fernet import Fernet, InvalidToken

        if not self._path.exists():
            return os.urandom(SALT_BYTES), {}
        content = self._path.read_bytes()
        salt = content[:SALT_BYTES]
        try:
            return salt, json.loads(Fernet(_derived(self._key, salt)).decrypt(content[SALT_BYTES:]))
        except InvalidToken:
            raise BadInput(f"That key does not open {self._path}. Give the key that it was made with.") from None

    def get(self, account: str) -> str | None:
        return self._read()[1].get(account)

    def set(self, account: str, value: str | None) -> None:
        from cryptography.fernet import Fernet

        with FileLock(self._path.with_name("vault.lock")):
            salt, secrets = self._read()
            secrets.pop(account, None)
            secrets.update({} if value is None else {account: value})
            write_private(self._path, salt + Fernet(_derived(self._key, salt)).encrypt(json.dumps(secrets).encode()))


def _vault_key() -> str | None:
    if not (file := settings.get("vault_key_file")):
        return os.environ.get("TRODDEN_VAULT_KEY") or None
    try:
        return Path(file).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        raise BadInput(f"TRODDEN_VAULT_KEY_FILE names {file}, which cannot be read as text. Check the path.") from None


class OfProfile:
    """A profile's own secrets, so that two accounts on a site can have two passwords. Falls back to the site's."""

    def __init__(self, keys: Keys, profile: str) -> None:
        self._keys, self._profile, self.name = keys, profile, f"{keys.name}, for the profile {profile}"

    def get(self, account: str) -> str | None:
        return self._keys.get(f"{account}/{self._profile}") or self._keys.get(account)

    def set(self, account: str, value: str | None) -> None:
        own = f"{account}/{self._profile}"
        self._keys.set(account if value is None and self._keys.get(own) is None else own, value)


def keys_of(home: Path, profile: str | None = None) -> Keys:
    key = _vault_key()
    if key is not None and len(key.strip()) < SHORTEST_KEY:
        raise BadInput(f"The vault's key needs {SHORTEST_KEY} characters or more. `openssl rand -hex 32` makes one.")
    keys: Keys = Keyring() if key is None else Vault(home / "vault", key.strip())
    return OfProfile(keys, profile) if profile else keys
