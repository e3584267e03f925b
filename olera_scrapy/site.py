"""What counts as one site, and as one origin."""

import re
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_ROOT_DOT = re.compile(r"\.(?=(:\d+)?$)")


def site_of(url: str) -> str | None:
    """The host of an http(s) URL without "www.", with its port unless that is the scheme's own."""
    if not (parts := _parts(url)):
        return None
    _, host, port = parts
    return host.removeprefix("www.") + port


def origin_of(url: str) -> str | None:
    """The scheme, host and port of an http(s) URL, as a browser writes them."""
    if not (parts := _parts(url)):
        return None
    scheme, host, port = parts
    return f"{scheme}://[{host}]{port}" if ":" in host else f"{scheme}://{host}{port}"


def is_on_site(url: str, site: str) -> bool:
    """A dot at the end of a host makes no difference here. It stays in the site's name, which keys its data."""
    own = site_of(url)
    return own is not None and (own == site or _ROOT_DOT.sub("", own) == _ROOT_DOT.sub("", site))


def same_site(one: str, other: str) -> bool:
    site = site_of(one)
    return site is not None and is_on_site(other, site)


def _parts(url: str) -> tuple[str, str, str] | None:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
        if parts.scheme not in _DEFAULT_PORTS or not host:
            return None
        if not host.isascii() or "%" in host:
            from w3lib.url import safe_url_string

            # Punycode, by the same function as Scrapy's requests.
            host = urlsplit(safe_url_string(f"http://{parts.netloc}")).hostname or host
    except ValueError:
        return None
    return parts.scheme, host, "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
