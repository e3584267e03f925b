"""A fetched or saved document: its bytes and headers, and on demand its text, tree or JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import dropwhile
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urljoin

from olera_scrapy.errors import InputError, LimitError, UnreadableError

if TYPE_CHECKING:
    from lxml.etree import _Element
    from lxml.html import HtmlElement

MAX_DEPTH = 2048
MAX_DATA_DEPTH = 100
MAX_DATA_SIZE = 64_000_000
_TOO_DEEP = f"nests its data more than {MAX_DATA_DEPTH} deep"
_START = 8000
# Some servers put a line before their JSON that keeps it from being run as a script.
# People put a comment there, or copy it with its Markdown fence.
_JSON_GUARD = re.compile(r"\A(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|(?://.*\n\s*)+|```\w*)")
_JSON_START = re.compile(rf"\ufeff?[{{\[]|{_JSON_GUARD.pattern}")
_JSON_RECORDS = re.compile(r'[\[\s]*\{\s*"[^"\n]*"\s*:|\[\s*\[\s*["\[]')
_HTML_ROOTS = ("html", "head", "body", "div", "p", "ul", "ol", "pre", "span", "meta", "title", "svg")
_HTML_DOCTYPE = re.compile("<!doctype html", re.IGNORECASE)
_HTML_TAG = re.compile(
    r"<(?:div|p|span|a|br|li|t[dhr]|d[dlt]|h[1-6]|b|img|form|input|script|option|font)[\s/>]", re.IGNORECASE
)
_BASE_TAG = re.compile("<[bB][aA][sS][eE]")
_XHTML = re.compile(r"xmlns=.http://www\.w3\.org/1999/xhtml")
_CDATA = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_ENTITY = re.compile(r"<!DOCTYPE[^>\[]*\[.*<!ENTITY", re.DOTALL)
_UNSETTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROOT = re.compile(r"(?:<\?.*?\?>|<!--.*?-->|<!.*?>|%[\w.-]+;|\]\s*>|\s)*+<([\w:.-]+)([^>]*)", re.DOTALL)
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
        stated = self._stated_charset
        if isinstance(self._content, str):
            return stated, self._content
        from w3lib.encoding import html_to_unicode

        if not stated and (decoded := _as_json(self._content, self.headers.get("content-type", ""))):
            return decoded
        content_type = f"charset={stated}" if stated else self.headers.get("content-type")
        return html_to_unicode(content_type, self._content, url=self.url or None)

    @cached_property
    def kind(self) -> Literal["html", "json", "xml"]:
        """By the text, as servers and files often name the wrong type. Plain text counts as HTML."""
        start, stated = self.html[:_START].lstrip(), self.headers.get("content-type", "").lower()
        if _JSON_START.match(start):
            is_meant = "json" in stated or _JSON_RECORDS.match(start)
            return "json" if is_meant or not isinstance(self._json, UnreadableError) else "html"
        root = _ROOT.match(start)
        if (
            not root
            or root[1].lower() in _HTML_ROOTS
            or _HTML_DOCTYPE.search(start, 0, root.start(1))
            or _XHTML.search(root[2])
        ):
            return "html"
        if start.startswith("<?xml") or "xmlns" in root[2] or ("xml" in stated and "html" not in stated):
            return "xml"
        is_empty = root[2].endswith("/") and start.rstrip() == f"{root[0]}>"
        is_closed = is_empty or self.html[-200:].rstrip().endswith(f"</{root[1]}>")
        return "xml" if is_closed and not _HTML_TAG.search(_CDATA.sub("", start)) else "html"

    @property
    def json(self) -> Any:
        """The text read as JSON, or as a list if it is JSON Lines. It is shared, so do not change it."""
        if isinstance(self._json, UnreadableError):
            raise UnreadableError(*self._json.args)
        return self._json

    @cached_property
    def _json(self) -> Any:
        """A refusal is kept too, as a large text takes long to fail."""
        try:
            data = _parsed_json(_JSON_GUARD.sub("", self._data_text(), count=1).strip().removesuffix("```"))
        except UnreadableError as error:
            return error
        except json.JSONDecodeError as error:
            return self._refusal(f"is not JSON ({error})", "Check the address")
        except ValueError:
            return self._refusal("has a number of thousands of digits")
        except RecursionError:
            return self._refusal(_TOO_DEEP)
        return self._refusal(_TOO_DEEP) if _is_too_deep(data) else data

    @cached_property
    def xml(self) -> _Element:
        """The root of the text read as XML. It is shared, so do not change it."""
        from lxml import etree

        text = self._data_text()
        if _ENTITY.search(text, 0, _START):
            raise self._refusal("declares XML entities, which are refused")
        parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
        try:
            root = etree.fromstring(_UNSETTABLE.sub("", text).encode("utf-8", "replace"), parser)
        except etree.XMLSyntaxError as error:
            if "depth" in error.msg:
                raise self._refusal(_TOO_DEEP) from None
            raise self._refusal(f"is not XML ({error.msg})", "Check the address") from None
        if (dtd := root.getroottree().docinfo.internalDTD) and dtd.entities():
            raise self._refusal("declares XML entities, which are refused")
        if root.xpath("boolean(.{})".format("/*" * MAX_DATA_DEPTH)):
            raise self._refusal(_TOO_DEEP)
        return root

    def _data_text(self) -> str:
        if len(self.html) > MAX_DATA_SIZE:
            raise self._refusal(
                f"has more than {MAX_DATA_SIZE:,} characters of data", "Ask for smaller pages"
            )
        return self.html.lstrip("\ufeff \t\r\n")

    def _refusal(self, fault: str, remedy: str = "Tell the site's owner") -> UnreadableError:
        remedy = remedy if "://" in self.url or not self.url else "Correct the file"
        return UnreadableError(f"{self.url or 'The page'} {fault}. {remedy}.")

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
        may_have_one = self.kind == "html" and _BASE_TAG.search(self.html)
        base = self.tree.find(".//base[@href]") if may_have_one else None
        return self.url if base is None else join_url(self.url, base.get("href", "")) or self.url


def _as_json(content: bytes, content_type: str) -> tuple[str, str] | None:
    """JSON is Unicode, whatever a <meta> tag in one of its texts says."""
    if "charset" in content_type.lower() or content[:100].strip(b"\0 \t\r\n")[:1] not in (b"{", b"["):
        return None
    charset = json.detect_encoding(content)
    try:
        text = content.decode(charset)
    except UnicodeDecodeError:
        return None
    return (charset, text) if _JSON_RECORDS.match(text[:_START]) else None


def _parsed_json(text: str) -> Any:
    """NaN and Infinity are null."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.startswith("{"):
            with suppress(json.JSONDecodeError):
                return [decoder.decode(line) for line in text.split("\n") if line.strip()]
        raise


def _is_too_deep(data: Any) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(MAX_DATA_DEPTH):
        inner = (it for outer in level for it in (outer.values() if isinstance(outer, dict) else outer))
        level = [it for it in inner if isinstance(it, (dict, list))]
    return bool(level)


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
