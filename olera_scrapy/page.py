"""A fetched or saved page."""

from __future__ import annotations

import codecs
import re
from functools import cached_property
from itertools import dropwhile, islice
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from olera_scrapy.charsets import east_asian_charset
from olera_scrapy.errors import LimitError

if TYPE_CHECKING:
    from lxml.html import HtmlElement

MAX_DEPTH = 2048
_UNSETTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{6}")
_HEAD_TAGS = ("title", "meta", "link", "base", "style", "script", "noscript", "template")


class Page:
    """HTML with the URL that it came from. Bytes are decoded by their BOM, declaration or looks."""

    def __init__(self, html: str | bytes, url: str = "", status: int = 200, *, charset: str | None = None):
        """`charset` is what the HTTP header claimed."""
        if isinstance(html, str):
            self.html, self.charset = html, charset
        else:
            self.html, self.charset = _decode(html, charset)
        self.url = url
        self.status = status

    def __repr__(self) -> str:
        return f"Page(<{len(self.html)} characters>, {self.url!r}, status={self.status})"

    @cached_property
    def tree(self) -> HtmlElement:
        """The page as lxml parses it. It is shared, so do not change it."""
        from lxml import etree, html

        parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
        source = self.html.replace("\x00", "").encode("utf-8", "replace")
        root = etree.fromstring(source, parser) if source.strip() else None
        if any("depth" in entry.message for entry in parser.error_log):
            # lxml would drop the rest of the page without a word.
            raise LimitError(f"{self.url or 'The page'} nests tags more than {MAX_DEPTH:,} deep.")
        if root is None:
            return parser.makeelement("html")
        _end_head(root)
        return root

    @cached_property
    def base_url(self) -> str:
        """What relative links are resolved against."""
        base = self.tree.find(".//base[@href]")
        return self.url if base is None else join_url(self.url, base.get("href", "")) or self.url


def _end_head(root: HtmlElement) -> None:
    """Without a <body> tag, lxml leaves <nav>, <main> and the like in the head. A browser starts the body."""
    head = root.find("head")
    if head is None:
        return
    strays = list(dropwhile(lambda node: node.tag in _HEAD_TAGS or not isinstance(node.tag, str), head))
    if not strays:
        return
    if (body := root.find("body")) is None:
        head.addnext(body := root.makeelement("body"))
    # lxml can parse a control character, but refuses to set a text that has one.
    leading = _UNSETTABLE.sub("", (strays[-1].tail or "") + (body.text or ""))
    strays[-1].tail, body.text = leading, None
    body[:0] = strays


def join_url(base: str, link: str) -> str | None:
    """`link` made absolute, or None if it is no URL at all."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return None


def _decode(raw: bytes, claimed: str | None) -> tuple[str, str]:
    from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

    marked, bom = read_bom(raw)
    if marked and bom:
        return raw[len(bom) :].decode(marked, "replace"), "utf-8"
    declared = [claimed and resolve_encoding(claimed), html_body_declared_encoding(raw)]
    # Without a BOM, a declaration that was readable as ASCII cannot be right about UTF-16.
    charsets = [name for name in declared if name and not name.startswith(("utf-16", "utf-32"))]
    # Other charsets almost never yield valid UTF-8 by chance, so that outweighs a declaration.
    for charset in [*charsets, "utf-8"] if raw.isascii() else ["utf-8", *charsets]:
        # Many servers claim Latin-1 for everything, and any bytes pass for it.
        if (
            charset == "cp1252"
            and _HIGH_RUN.search(raw)
            and (other := east_asian_charset(_foreign_lines(raw)))
        ):
            return raw.decode(other, "replace"), other
        try:
            return raw.decode(charset), charset
        except (UnicodeError, LookupError):
            continue
    charset = _guess(raw, charsets)
    return raw.decode(charset, "replace"), charset


def _foreign_lines(raw: bytes) -> bytes:
    lines = (line for line in raw.replace(b"<", b"\n").splitlines() if not line.isascii())
    return b"\n".join(islice(lines, 500))


def _guess(raw: bytes, declared: list[str]) -> str:
    for charset in ["utf-8", *declared]:
        text = raw.decode(charset, "replace")
        foreign = len(text) - len(text.encode("ascii", "ignore"))
        if text.count("\ufffd") * 5 <= foreign:  # Right, but for a few broken bytes.
            return charset
    sample = _foreign_lines(raw)
    if found := east_asian_charset(sample):
        return found
    # Western text has an accent here and there; other scripts come in long runs of high bytes.
    runs = sample.translate(bytes(32 if byte < 128 else 120 for byte in range(256))).split()
    if sum(map(len, runs)) < 1.6 * len(runs):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample[:50_000]).best()
    return codecs.lookup(best.encoding).name if best else "cp1252"
