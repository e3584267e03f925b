"""The request that a browser makes of a form: the standard's entry list, and its three encodings."""

import codecs
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, quote_plus

from lxml.html import HtmlElement
from w3lib.encoding import html_body_declared_encoding, resolve_encoding

from olera_scrapy.forms.controls import Control
from olera_scrapy.page import Page, join_url

URLENCODED, MULTIPART, PLAIN = "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"
_NEWLINE = re.compile(r"\r\n?|\n")
_CHARSET_NAMES = {
    "cp932": "Shift_JIS",
    "cp949": "EUC-KR",
    "gb18030": "GBK",
    "big5hkscs": "Big5",
}
# Python's codecs for these write extensions that browsers only read, or lack the euro sign.
_EXTENDED = ("gbk", "gb18030", "euc_jp", "big5hkscs")
_EURO = {"gbk": b"\x80", "gb18030": b"\x80", "big5hkscs": b"\xa3\xe1"}
_ORIGIN = re.compile(r"\w+://[^/]*")

Fields = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Submission:
    """A request. A GET has its fields in `url`, a POST in `body`. Its repr shows no password."""

    method: str
    url: str
    fields: Fields = field(default=(), repr=False)
    body: bytes = field(default=b"", repr=False)
    content_type: str | None = None
    repeatable: bool = True
    """Whether it only asks, as a search does, and so may be sent again after a failure."""


@dataclass(frozen=True)
class FormTarget:
    """Where and how a form is sent, unless the button that is pressed says otherwise."""

    action: str
    method: str
    enctype: str
    charset: str
    page_url: str
    base_url: str


def page_charset(page: Page) -> str:
    return _codec(page.charset or html_body_declared_encoding(page.html) or "") or "utf-8"


def _codec(label: str) -> str | None:
    try:
        name = resolve_encoding(label) if label else None
        if name is None or "a=1".encode(name) != b"a=1":
            return "utf-8" if name and name.startswith("utf") else None
    except (LookupError, ValueError):
        return None
    return codecs.lookup(name).name


def read_target(form: HtmlElement, page: Page, charset: str) -> FormTarget:
    accepted = map(_codec, form.get("accept-charset", "").replace(",", " ").split())
    return FormTarget(
        _resolve(form.get("action", ""), page.url, page.base_url),
        _method(form.get("method", "")),
        form.get("enctype", "").lower(),
        next(filter(None, accepted), charset),
        page.url,
        page.base_url,
    )


def _resolve(action: str, page_url: str, base_url: str) -> str:
    # An empty action is the page itself, whatever <base> says.
    return (join_url(base_url, action.replace("\\", "/")) or "about:invalid") if action.strip() else page_url


def _method(text: str) -> str:
    return text.upper() if text.upper() in ("POST", "DIALOG") else "GET"


def follow(url: str, charset: str = "utf-8") -> Submission:
    """The request that a link makes."""
    address, mark, query = url.partition("#")[0].partition("?")
    query = _quote_query(query, charset)
    pairs = parse_qsl(query, keep_blank_values=True, encoding=charset)
    return Submission("GET", _quote_path(address) + mark + query, tuple(pairs))


def submit(
    target: FormTarget,
    controls: Sequence[Control],
    changes: Mapping[int, Sequence[str]] | None = None,
    pressed: int | None = None,
    extra: Mapping[str, str] | None = None,
) -> Submission:
    """`changes` gives, by position, what controls send instead. `extra` is what a script would set."""
    button = controls[pressed].attributes if pressed is not None else {}
    action = target.action
    if "formaction" in button:
        action = _resolve(button["formaction"], target.page_url, target.base_url)
    address, mark, query = action.partition("#")[0].partition("?")
    address = _quote_path(address)
    entries = _entries(controls, changes or {}, pressed, target.charset)
    unsent = dict(extra or {})
    entries = [(name, unsent.pop(name, value), is_file) for name, value, is_file in entries]
    entries += [(name, value, False) for name, value in unsent.items()]
    entries = [(_NEWLINE.sub("\r\n", n), _NEWLINE.sub("\r\n", v), is_file) for n, v, is_file in entries]
    fields = tuple((name, value) for name, value, _ in entries)
    if _method(button.get("formmethod", target.method)) != "POST":
        return Submission("GET", f"{address}?{_urlencode(fields, target.charset)}", fields)
    url = address + mark + _quote_query(query, target.charset)
    enctype = button.get("formenctype", target.enctype).lower()
    if enctype == MULTIPART:
        return Submission("POST", url, fields, *_multipart(entries, target.charset))
    if enctype == PLAIN:
        text = "".join(f"{name}={value}\r\n" for name, value in fields)
        return Submission("POST", url, fields, _encode(text, target.charset), PLAIN)
    return Submission("POST", url, fields, _urlencode(fields, target.charset).encode(), URLENCODED)


_Entry = tuple[str, str, bool]
"""A name, a value, and whether it is a file."""


def _entries(
    controls: Sequence[Control], changes: Mapping[int, Sequence[str]], pressed: int | None, charset: str
) -> list[_Entry]:
    entries: list[_Entry] = []
    for position, control in enumerate(controls):
        name, values = control.name, changes.get(position, control.values)
        if position == pressed and control.kind == "image":
            entries += [(f"{name}.{axis}" if name else axis, "0", False) for axis in "xy"]
            continue
        if position == pressed:
            values = (control.value,)
        elif control.kind == "hidden" and name.lower() == "_charset_" and values:
            values = (_charset_name(charset),)
        if name:
            entries += [(name, value, control.kind == "file") for value in values]
            if values and control.is_box and control.get("dirname"):
                entries.append(
                    (control.get("dirname"), "rtl" if control.get("dir") == "rtl" else "ltr", False)
                )
    return entries


def _charset_name(codec: str) -> str:
    if codec in _CHARSET_NAMES:
        return _CHARSET_NAMES[codec]
    if codec.startswith("cp"):
        return f"windows-{codec[2:]}"
    return codec.upper().replace("ISO8859", "ISO-8859").replace("_", "-")


def _encode(text: str, charset: str) -> bytes:
    if charset not in _EXTENDED or text.isascii():
        return text.encode(charset, "xmlcharrefreplace")
    return b"".join(_encode_character(character, charset) for character in text)


def _encode_character(character: str, charset: str) -> bytes:
    if character == "€" and charset in _EURO:
        return _EURO[charset]
    encoded = character.encode(charset, "ignore")
    extension = charset == "big5hkscs" and b"\x80" < encoded < b"\xa1"
    return encoded if 0 < len(encoded) <= 2 and not extension else f"&#{ord(character)};".encode()


def _quote_path(address: str) -> str:
    origin = _ORIGIN.match(address)
    cut = origin.end() if origin else 0
    return address[:cut] + quote(address[cut:], safe="!$%&'()*+,/:;=@[]|", errors="replace")


def _quote_query(query: str, charset: str) -> str:
    return quote(_encode(query, charset), safe="!$%&()*+,/:;=?@[\\]^`{|}")


def _urlencode(fields: Fields, charset: str) -> str:
    def escape(text: str) -> str:
        return quote_plus(_encode(text, charset), safe="*").replace("~", "%7E")

    return "&".join(f"{escape(name)}={escape(value)}" for name, value in fields)


def _multipart(entries: list[_Entry], charset: str) -> tuple[bytes, str]:
    # Made from the content, so that no value can hold it and the same query is the same request.
    boundary = "----OleraBoundary" + hashlib.sha256(ascii(entries).encode()).hexdigest()[:24]
    parts = []
    for name, value, is_file in entries:
        escaped = name.replace("\r", "%0D").replace("\n", "%0A").replace('"', "%22")
        file = '; filename=""\r\nContent-Type: application/octet-stream' if is_file else ""
        parts.append(
            f'--{boundary}\r\nContent-Disposition: form-data; name="{escaped}"{file}\r\n\r\n{value}\r\n'
        )
    return _encode(f"{''.join(parts)}--{boundary}--\r\n", charset), f"{MULTIPART}; boundary={boundary}"


def dump_request(request: Submission) -> str:
    return json.dumps(
        [request.method, request.url, request.fields, request.body.decode("latin-1"), request.content_type]
    )


def load_request(text: str) -> Submission:
    method, url, fields, body, content_type = json.loads(text)
    pairs = tuple((name, value) for name, value in fields)
    return Submission(
        method=method, url=url, fields=pairs, body=body.encode("latin-1"), content_type=content_type
    )
