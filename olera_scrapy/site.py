"""What counts as one site."""

from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}


def site_of(url: str) -> str | None:
    """The host of an http(s) URL without "www.", with its port unless that is the scheme's own."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not host:
        return None
    host = host.removeprefix("www.")
    return host if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{host}:{port}"


def same_site(one: str, other: str) -> bool:
    site = site_of(one)
    return site is not None and site == site_of(other)
