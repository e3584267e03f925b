"""The other hosts that the user lets a site's pages use, for scripts or a search API."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit

from olera_scrapy.site import origin_of

_HOST = re.compile(r"(?:[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(?::[1-9]\d*)?")
_NEEDLESS = re.compile(r"\.?(?::80|:443)?$|\.(?=:)")
_NUMBERS = re.compile(r"\d+(?::\d+)?")
_TRACKER = re.compile(
    r"analytics|tagmanager|doubleclick|syndication|adservice|facebook|hotjar|clarity\.ms|sentry|matomo|piwik"
    r"|plausible|mixpanel|newrelic|nr-data|datadog|criteo|cookielaw|onetrust|cookiebot|usercentrics|didomi"
    r"|(?<![a-z])(?:collect|track(?:er|ing)?|pixel|beacon|insights|telemetry|metrics|ads|gtag|gtm|consent)(?![a-z])"
)


def host_of(url: str) -> str | None:
    """HOST[:PORT] of an http(s) URL. The ports of http and https go without saying."""
    origin = origin_of(url)
    return _NEEDLESS.sub("", origin.partition("://")[2]) if origin else None


def is_among(url: str, hosts: Collection[str]) -> bool:
    return bool(hosts) and host_of(url) in hosts


def is_tracker(url: str) -> bool:
    parts = urlsplit(url)
    return _TRACKER.search(f"{parts.hostname}{parts.path}".lower()) is not None


def read_hosts(*texts: str) -> tuple[str, ...]:
    """Hosts or whole URLs, parted by commas or spaces. A ValueError says what is wrong with one."""
    hosts = []
    for entry in filter(None, (one.strip("\"'") for text in texts for one in re.split(r"[\s,;]+", text))):
        if "@" in entry:
            raise ValueError("has an entry with a login. Give only its HOST or HOST:PORT")
        if "*" in entry:
            raise ValueError(f"has {entry!r}, but takes no wildcard. Name each host")
        host = host_of(entry if "://" in entry else f"http://{entry.removeprefix('//')}")
        if not host or not _HOST.fullmatch(host) or _NUMBERS.fullmatch(host):
            raise ValueError(f"has {entry!r}, which is no host. Write HOST or HOST:PORT, parted by commas")
        hosts.append(host)
    return tuple(dict.fromkeys(hosts))


def how_to_allow(wanted: Iterable[str], allowed: Iterable[str]) -> str:
    """The setting names those that are allowed already too, so that it can be pasted."""
    hosts = ",".join(dict.fromkeys((*allowed, *wanted)))
    return f"To allow that, set OLERA_ALLOW_HOSTS={hosts} or add to `allow_hosts` in the site's rule file."
