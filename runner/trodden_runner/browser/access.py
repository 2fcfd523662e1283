"""What a window needs to get into a site on an intranet: a log-in by HTTP, certificates, and a proxy."""

import re
from dataclasses import dataclass, field
from typing import Any

from trodden_runner.browser import preferences
from trodden_taskgraph.stops import Stop

# With certificates, Playwright makes the TLS connections itself, and answers with this page if one fails.
TLS_ERROR_PAGE = re.compile(r"Playwright client-certificate error: (.*)")
_UNTRUSTED = re.compile(r"^ERR_CERT_|self.signed|unable to (verify|get)|altnames|certificate has expired", re.I)
_UNWELCOME = re.compile(r"CLIENT_AUTH|alert (certificate required|bad certificate|unknown ca)|handshake failure", re.I)


@dataclass(frozen=True)
class HttpLogIn:
    origin: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Certificates:
    origin: str
    bundle: bytes = field(repr=False)  # PKCS #12: the client's key and certificate, and the authorities to trust


@dataclass(frozen=True)
class Access:
    log_in: HttpLogIn | None = None
    certificates: tuple[Certificates, ...] = ()
    proxy: str = field(default="", repr=False)
    proxy_password: str = field(default="", repr=False)

    def context_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self.log_in:
            options["http_credentials"] = vars(self.log_in)
        if self.certificates:
            options["client_certificates"] = [{"origin": one.origin, "pfx": one.bundle} for one in self.certificates]
        if self.proxy:
            options["proxy"] = preferences.proxy_at(self.proxy, self.proxy_password)
        elif self.certificates:
            options["proxy"] = preferences.proxy()  # those connections do not go through the browser's own
        return options


def why_no_access(error: str, origin: str) -> Stop | None:
    """Explains a network error that the site's settings can mend, and that is therefore no outage."""
    table = f'[sites."{origin}"] in the config file'
    if _UNTRUSTED.search(error):
        remedy = f"If a private authority has signed it, name that authority's certificate as ca_file under {table}"
        return Stop("bad-certificate", f"that the certificate of {origin} is not trusted ({error[:120]}). {remedy}")
    if _UNWELCOME.search(error):
        remedy = f"Name one that it accepts as client_certificate under {table}"
        return Stop("bad-certificate", f"that {origin} asks for a client certificate. {remedy}")
    if re.search(r"AUTH|HTTP 40[17]", error):
        is_proxy = re.search("PROXY|407", error) is not None
        who, name = ("the proxy", "the proxy's address with its user name") if is_proxy else (origin, "username")
        remedy = (
            f"Put {name} under {table}, and keep the password with `trodden secret site {origin}{' proxy' * is_proxy}`"
        )
        stop = Stop("log-in-needed", f"that {who} asks for another name or password, by HTTP authentication. {remedy}")
        stop.has_remedy = True
        return stop
    return None


def why_no_connection(error: str, origin: str) -> Stop:
    """A server that does not accept the client's certificate may hang up without saying why."""
    remedy = f'If it asks for a client certificate, check client_certificate under [sites."{origin}"]'
    return why_no_access(error, origin) or Stop("site-down", f"that {origin} hung up ({error[:120]}). {remedy}")
