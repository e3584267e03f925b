"""Which protocol a page speaks, hints at or links to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from olera_scrapy.bibliographic.opds import is_opds
from olera_scrapy.errors import LimitError, UnreadableError
from olera_scrapy.page import Page, join_url
from olera_scrapy.site import same_site

_START = 8000
# By the text, so that an answer which is broken is still told.
_ROOTS = {
    "oai": re.compile(r"<(?:[\w.-]+:)?OAI-PMH[\s>]"),
    "sru": re.compile(
        r"<(?:[\w.-]+:)?(?:(?:explain|searchRetrieve|scan)Response[\s>]"
        r"|(?:explain|diagnostics?)\s[^<>]*(?:z3950\.org|zing/srw|search-ws))"
    ),
}
_ADDRESSES = {
    "oai": re.compile(
        r"(?i)[/._-]oai(?:2d?|-?pmh)?(?:\.\w+|/request)?/?(?:\?|$)|[?&]verb=(?:Identify|List|GetRec)"
    ),
    "sru": re.compile(r"(?i)/sr[uw](?:\.\w+|/[\w.-]+)?/?(?:\?|$)|[?&]operation=(?:explain|searchRetrieve)"),
}
_COMPLAINTS = {
    "oai": re.compile(r"OAI-PMH|\bverb\b"),
    "sru": re.compile(r"\bSR[UW]\b|searchRetrieve|\boperation\b"),
}
_TYPES = {"opds": re.compile(r"opds-catalog|opds\+json"), "sru": re.compile(r"sru\+xml")}
_HEADER_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_SHORT = 3000


def spoken_by(page: Page) -> str | None:
    if page.kind == "html":
        return None
    start = page.html[:_START]
    if page.kind == "xml" and (kind := next((it for it, root in _ROOTS.items() if root.search(start)), None)):
        return kind
    try:
        return "opds" if is_opds(page) else None
    except UnreadableError:
        return "opds" if _TYPES["opds"].search(page.headers.get("content-type", "") + start) else None


def hinted_by(page: Page) -> list[str]:
    """A server may answer its bare address with a page for people, or with an error."""
    address = page.url.partition("://")[2].partition("/")[2]
    said = page.html if page.status >= 400 and len(page.html) < _SHORT else ""
    hints = [it for it in _ADDRESSES if _ADDRESSES[it].search(f"/{address}") or _COMPLAINTS[it].search(said)]
    return [*hints, *(["opds"] if re.search(r"(?i)/opds(?:/v[\d.]+)?/?$", f"/{address}") else [])]


def linked_from(page: Page) -> Iterator[tuple[str, str]]:
    """The kind and address of each protocol on this site that a `<link>` or the Link header names."""
    links = _HEADER_LINK.findall(page.headers.get("link", ""))
    base = page.url
    with suppress(LimitError):
        for link in page.tree.iterfind(".//link[@href]") if page.kind == "html" else ():
            links.append((link.get("href", ""), " ".join(link.values())))
            base = page.base_url
    for href, said in links:
        url = join_url(base, href)
        if not url or not same_site(page.url, url) or re.search(r"stylesheet|icon|canonical|\{", said):
            continue
        with suppress(ValueError):
            address = urlsplit(url)._replace(scheme="", netloc="").geturl()
            kinds = [kind for kind, stated in _TYPES.items() if stated.search(said)]
            kinds += [kind for kind, usual in _ADDRESSES.items() if usual.search(address)]
            kinds += [it for it in ("opds", "oai", "sru") if re.search(rf"\b{it.upper()}\b(?!-ORE)", said)]
            yield from ((kind, url) for kind in kinds[:1])
