"""Gathers each site's own settings and secrets, for the window that is to open it."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from trodden_runner.browser.access import Access, Certificates, HttpLogIn
from trodden_runner.keys import keys_of
from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.site import Site, covers, origin_of, web_address
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.text import template

SiteSecret = Literal["password", "proxy", "certificate"]
MOST_BYTES = 5_000_000  # of a file of certificates


def account_of(origin: str, secret: SiteSecret) -> str:
    """The secret's key in the keyring."""
    return f"the {'HTTP' if secret == 'password' else secret} password of {origin}"


def variable_of(origin: str, secret: SiteSecret) -> str:
    host = re.sub(r"\W+", "_", origin.partition("://")[2])
    return f"TRODDEN_SITE_{secret}_{host}".upper()


def _secret(origin: str, secret: SiteSecret) -> str:
    given = os.environ.get(variable_of(origin, secret))
    return given or keys_of(settings.home_path()).get(account_of(origin, secret)) or ""


def access_to(urls: Iterable[str], log_in: HttpLogIn | None = None) -> Access:
    """A window has one proxy and one log-in: those of the first site that has any. The task's `log_in` comes first."""
    configured = {origin_of(web_address(name)): one for name, one in settings.of_sites().items()}
    origins = dict.fromkeys(known for url in urls for known in configured if covers(origin_of(url), known))
    sites = [(origin, configured[origin]) for origin in origins]
    for origin, site in sites:
        if log_in is None and "username" in site:
            if not (password := _secret(origin, "password")):
                remedy = f"Keep it with `trodden secret site {origin}`, or set {variable_of(origin, 'password')}."
                raise BadInput(f"{origin} has a username in the config file, but no password. {remedy}")
            log_in = HttpLogIn(origin, site["username"], password)
    secured = [(origin, site) for origin, site in sites if site.keys() & {"ca_file", "client_certificate"}]
    certificates = tuple(Certificates(origin, _bundle(origin, site)) for origin, site in secured)
    origin, proxy = next(((origin, site["proxy"]) for origin, site in sites if "proxy" in site), ("", ""))
    return Access(log_in, certificates, proxy, _secret(origin, "proxy") if "@" in proxy else "")


def access_for(version: Version, site: Site, values: Mapping[str, str]) -> Access:
    """For a run. `values` include the secrets, and a log-in has its password only where that is bound to go."""
    slots, log_in = {one.name: one.slots or ("main",) for one in version.secrets}, None
    for node in version.body:
        given, slot = node.step.credentials, node.taught.page.slot
        if (
            given
            and not log_in
            and all(name in values and slot in slots.get(name, (slot,)) for name in names_in(given))
        ):
            name, password = (template.render(one, values) for one in (given.username, given.password))
            log_in = HttpLogIn(site.origins[slot], name, password)
    return access_to(site.origins.values(), log_in)


def _read(site: Mapping[str, str], key: str) -> bytes:
    path = settings.config_path().parent / Path(site[key]).expanduser()
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES)
    except OSError as error:
        raise BadInput(f"The {key} {path} cannot be read: {error.strerror}. Mend it in the config file.") from None


def _certificates(site: Mapping[str, str], key: str) -> list[Any]:
    from cryptography import x509  # slow to load

    data = _read(site, key)
    try:
        return x509.load_pem_x509_certificates(data) if b"-----" in data else [x509.load_der_x509_certificate(data)]
    except ValueError:
        raise BadInput(f"The {key} {site[key]} holds no certificate. Give a PEM or DER file.") from None


def _bundle(origin: str, site: Mapping[str, str]) -> bytes:
    """Playwright has no setting for an authority, but it trusts those in a client's bundle, for that origin alone."""
    from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

    key, own, *chain = _identity(origin, site) if "client_certificate" in site else _no_identity()
    authorities = _certificates(site, "ca_file") if "ca_file" in site else []
    try:
        return pkcs12.serialize_key_and_certificates(None, key, own, [*chain, *authorities], NoEncryption())
    except ValueError:
        raise BadInput(f"The client key of {origin} is not that of its certificate. Mend the config file.") from None


def _identity(origin: str, site: Mapping[str, str]) -> list[Any]:
    """The client's key, its certificate, and that certificate's chain."""
    from cryptography.hazmat.primitives.serialization import load_pem_private_key, pkcs12

    name = "client_key" if "client_key" in site else "client_certificate"
    data = _read(site, name)
    is_pem = b"-----" in data
    password = (_secret(origin, "certificate").encode() or None) if b"ENCRYPTED" in data or not is_pem else None
    try:
        if is_pem:
            return [load_pem_private_key(data, password), *_certificates(site, "client_certificate")]
        key, own, chain = pkcs12.load_key_and_certificates(data, password)
    except (ValueError, TypeError):
        remedy = (
            f"Name the key's file as client_key, or keep its password with `trodden secret site {origin} certificate`."
        )
        raise BadInput(f"The {name} {site[name]} holds no private key that can be opened. {remedy}") from None
    return [key, own, *chain]


def _no_identity() -> list[Any]:
    """A bundle must have a key. This one is thrown away, and a site sees it only if it asks for a certificate."""
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.hashes import SHA256

    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=none"),
        datetime.now(UTC),
    )
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    return [key, unsigned.sign(key, SHA256())]
