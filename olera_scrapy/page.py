"""A fetched or saved document: its bytes and headers, and on demand its text, tree or JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import dropwhile
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urljoin

from olera_scrapy.errors import InputError, LimitError, UnreadableError

if TYPE_CHECKING:
    from lxml.etree import _Element
    from lxml.html import HtmlElement

MAX_DEPTH = 2048
_UNSETTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROOT = re.compile(r"(?:<\?.*?\?>|<!--.*?-->|<!.*?>|\]>|\s)*+<([\w:.-]+)([^>]*)", re.DOTALL)
_HEAD_TAGS = ("title", "meta", "link", "base", "style", "script", "noscript", "template")


class Headers(Mapping[str, str]):
    """HTTP headers, by their names in any case. The values of a repeated header are joined by commas."""

    def __init__(self, headers: Mapping[Any, Any]):
        """Names and values are text or bytes, and a value may be a list of them, as in Scrapy."""
        self._values = {_header_text(name).lower(): _header_text(value) for name, value in headers.items()}

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Headers({self._values})"


def _header_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_header_text, value))
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


class Page:
    """A document with the URL that it came from. Bytes are decoded as a browser decodes them."""

    def __init__(
        self,
        html: str | bytes,
        url: str = "",
        status: int = 200,
        *,
        charset: str | None = None,
        headers: Mapping[Any, Any] | None = None,
    ):
        """`charset` counts instead of the one in the Content-Type header."""
        self._content, self._stated_charset = html, charset
        self.url = url
        self.status = status
        self.headers = Headers(headers or {})

    @classmethod
    def of(cls, thing: Any) -> Self:
        """A page as it is, or the page of a response such as Scrapy's."""
        if isinstance(thing, cls):
            return thing
        if not all(hasattr(thing, name) for name in ("body", "url", "status", "headers")):
            raise InputError(
                f"Expected a page, not {type(thing).__name__}. Give a Scrapy response, or Page(html, url)."
            )
        # Without that header it was built by a program, such as a renderer, which knows its encoding.
        built_with = None if "Content-Type" in thing.headers else getattr(thing, "encoding", None)
        return cls(thing.body, thing.url, thing.status, charset=built_with, headers=thing.headers)

    def __repr__(self) -> str:
        return f"Page(<{len(self.html)} characters>, {self.url!r}, status={self.status})"

    @property
    def body(self) -> bytes:
        """The bytes as they came. Of a page that was given as text, its UTF-8."""
        content = self._content
        return content.encode("utf-8", "replace") if isinstance(content, str) else content

    @cached_property
    def html(self) -> str:
        """The text, whether it is HTML or not."""
        return self._decoded[1]

    @cached_property
    def charset(self) -> str | None:
        """What the bytes were decoded as. Of a page that was given as text, the charset given with it."""
        return self._decoded[0]

    @cached_property
    def _decoded(self) -> tuple[str | None, str]:
        from w3lib.encoding import html_to_unicode

        stated = self._stated_charset
        if isinstance(self._content, str):
            return stated, self._content
        content_type = f"charset={stated}" if stated else self.headers.get("content-type")
        return html_to_unicode(content_type, self._content, url=self.url or None)

    @cached_property
    def json(self) -> Any:
        """The text read as JSON. It is shared, so do not change it."""
        try:
            return json.loads(self.html)
        except (ValueError, RecursionError) as error:
            name = self.url or "The page"
            raise UnreadableError(f"{name} is not JSON ({error}). Check the address.") from None

    @cached_property
    def kind(self) -> Literal["html", "json", "xml"]:
        """By how the text begins, as servers and files often name the wrong type."""
        start = self.html[:2000].lstrip()
        if start.startswith(("{", "[")):
            return "json"
        root = _ROOT.match(start)
        is_marked = root and (start.startswith("<?xml") or "xmlns" in root[2])
        return "xml" if root and is_marked and root[1].lower() != "html" else "html"

    @cached_property
    def xml(self) -> _Element:
        """The root of the text read as XML. It is shared, so do not change it."""
        from lxml import etree

        name = self.url or "The page"
        parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
        try:
            root = etree.fromstring(self.html.lstrip().encode("utf-8", "replace"), parser)
        except etree.XMLSyntaxError as error:
            raise UnreadableError(f"{name} is not XML ({error.msg}). Check the address.") from None
        if (dtd := root.getroottree().docinfo.internalDTD) and dtd.entities():
            raise UnreadableError(f"{name} declares XML entities, which are refused. Tell the site's owner.")
        return root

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
        _resume_body(root)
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


def _resume_body(root: HtmlElement) -> None:
    """lxml starts another root for what follows </html>. A browser goes on with the body."""
    for later in root.itersiblings("html"):
        if (body := root.find("body")) is None:
            root.append(body := root.makeelement("body"))
        rest = root.makeelement("div")
        rest.text, later.text = _UNSETTABLE.sub("", later.text or ""), None
        rest.extend(later)
        for frame in rest.findall("head") + rest.findall("body"):
            frame.tag = "div"
        if len(rest) or rest.text.strip():
            (body if body.getnext() is None else root).append(rest)


def join_url(base: str, link: str) -> str | None:
    """`link` made absolute, or None if it is no URL at all."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return None
