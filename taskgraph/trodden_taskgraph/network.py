"""Explains why an HTTP client could not be made from the environment's settings."""


def unusable_network(error: Exception) -> str:
    """Names only the kind of error, since its message may hold a proxy's password."""
    if isinstance(error, ImportError):
        return "A SOCKS proxy is set, but the package socksio is missing. Install it."
    return (
        f"The proxy or certificate settings cannot be used ({type(error).__name__}). Check SSL_CERT_FILE and NO_PROXY, "
        "and that ALL_PROXY, HTTPS_PROXY and HTTP_PROXY start with http://, https://, socks5:// or socks5h://."
    )
