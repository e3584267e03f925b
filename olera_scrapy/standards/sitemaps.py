"""Sitemaps, their indexes and news feeds, read as a stream of addresses."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO
from urllib.parse import urlsplit

from lxml import etree

from olera_scrapy.errors import LimitError, UnreadableError
from olera_scrapy.page import Page, join_url
from olera_scrapy.site import origin_of, same_site, site_of

MAX_BYTES = 50 * 2**20
"""Unpacked, as the sitemap protocol has it."""
_CHUNK = 2**16
_GZIP = b"\x1f\x8b"
_ROOT = re.compile(rb"(?:<\?.*?\?>|<!--.*?-->|<![^>]*>|\]>|\s)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)
_KINDS = {b"urlset": "sitemap", b"sitemapindex": "sitemap", b"rss": "feed", b"feed": "feed", b"RDF": "feed"}
_ITEMS = ("url", "sitemap", "item", "entry")
_BLANK = b"\xef\xbb\xbf \t\r\n"


@dataclass(frozen=True)
class Mention:
    url: str
    changed: float | None = None
    """The latest time that its `lastmod` can mean."""
    is_part: bool = False
    """It is a further sitemap, or the feed's next page."""


def kind_of(page: Page) -> str | None:
    """`sitemap` or `feed`, by how it begins."""
    try:
        start = _opened(page).read(_CHUNK).lstrip(_BLANK)
    except (OSError, EOFError, zlib.error):
        return "sitemap"  # Reading it will name the fault.
    if root := _ROOT.match(start):
        return _KINDS.get(root[1])
    return "sitemap" if re.match(rb"https?://\S+\s*(?:[\r\n]|$)", start) else None


def mentions_in(page: Page) -> Iterator[Mention]:
    """Raises UnreadableError or LimitError at the first fault, having given what stands before it."""
    chunks = _chunks(page)
    first = next(chunks, b"").lstrip(_BLANK)
    found = _from_xml(first, chunks, page.url) if first.startswith(b"<") else _from_lines(first, chunks)
    built_for, is_first = "", urlsplit(page.url).path == "/sitemap.xml"
    for mention in found:
        if not (url := join_url(page.url, mention.url)):
            continue
        # A host's own sitemap that begins with another host was built for that, and is served here.
        if is_first and not mention.is_part and site_of(url) and not same_site(page.url, url):
            built_for = origin_of(url) or ""
        if built_for and not mention.is_part and url.startswith(f"{built_for}/"):
            url = f"{origin_of(page.url)}{url.removeprefix(built_for)}"
        is_first = False
        yield Mention(url, mention.changed, mention.is_part)


def _opened(page: Page) -> IO[bytes] | gzip.GzipFile:
    file = io.BytesIO(page.body)
    return gzip.GzipFile(fileobj=file) if page.body.startswith(_GZIP) else file


def _chunks(page: Page) -> Iterator[bytes]:
    file, size = _opened(page), 0
    try:
        while chunk := file.read(_CHUNK):
            if (size := size + len(chunk)) > MAX_BYTES:
                raise LimitError(
                    f"{page.url} unpacks to more than {MAX_BYTES >> 20} MiB, which no sitemap may. "
                    "Tell the site's owner."
                )
            yield chunk
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableError(f"{page.url} cannot be unpacked ({error}). Tell the site's owner.") from None


def _from_lines(rest: bytes, chunks: Iterator[bytes]) -> Iterator[Mention]:
    while rest:
        chunk = next(chunks, b"")
        lines = (rest + chunk).splitlines(keepends=True)
        rest = lines.pop()[:_CHUNK] if chunk else b""
        texts = (line.decode("utf-8", "replace").strip() for line in lines)
        yield from (Mention(text) for text in texts if text.startswith(("http://", "https://")))


def _from_xml(chunk: bytes, chunks: Iterator[bytes], url: str) -> Iterator[Mention]:
    parser = etree.XMLPullParser(("end",), resolve_entities=False, remove_comments=True, remove_pis=True)
    has_begun = False
    while True:
        if not has_begun and b"<!ENTITY" in chunk:
            raise UnreadableError(f"{url} declares XML entities, which are refused. Tell the site's owner.")
        fault = None
        try:
            parser.feed(chunk) if chunk else parser.close()
        except etree.XMLSyntaxError as error:
            fault = error.msg
        found: list[Mention] = []
        for _, element in parser.read_events():
            has_begun = True
            found += _take(element)
        # Where the file is cut off, the parser closes the last address as it stands.
        yield from found[:-1] if fault and not chunk else found
        if fault:
            raise UnreadableError(f"{url} is broken XML ({fault}). Tell the site's owner.")
        if not chunk:
            return
        chunk = next(chunks, b"")


def _name(element: etree._Element | None) -> str:
    return str(element.tag).rpartition("}")[2] if element is not None else ""


def _take(element: etree._Element) -> Iterator[Mention]:
    """What an element that has just ended mentions. It is dropped from the tree, unless an item needs it."""
    parent, name = element.getparent(), _name(element)
    if parent is None or (_name(parent) in _ITEMS and name in ("loc", "lastmod", "link", "guid")):
        return
    if name == "link" and element.get("rel") == "next" and (following := element.get("href")):
        yield Mention(following, is_part=True)
    elif name in _ITEMS and (url := _location(element)):
        yield Mention(url, _latest(element.findtext("{*}lastmod") or ""), name == "sitemap")
    element.clear()
    if _name(parent) not in _ITEMS:
        del parent[: parent.index(element)]


def _location(item: etree._Element) -> str:
    own = (link for link in item.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
    permalinks = (guid.text for guid in item.iterfind("guid") if guid.get("isPermaLink") != "false")
    found = (item.findtext("{*}loc"), *(link.get("href") or link.text for link in own), *permalinks)
    return next((url.strip() for url in found if url and url.strip()), "")


def _latest(text: str) -> float | None:
    """A day lasts until it has ended everywhere. So does midnight, which generators write for a bare day."""
    try:
        time = datetime.fromisoformat(text.strip())
        if time.tzinfo is None or (time.hour, time.minute, time.second) == (0, 0, 0):
            time = time.replace(tzinfo=time.tzinfo or UTC) + timedelta(hours=36)
        return time.timestamp()
    except (ValueError, OverflowError):
        return None
