"""Keeping passwords, cookies and keys out of the archive, also where a page or an address repeats them."""

import re
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from html.entities import codepoint2name
from urllib.parse import unquote, unquote_plus

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.harvest.kept import MASK
from olera_scrapy.sources.api.names import is_secret
from olera_scrapy.sources.api.request import SECRET, ApiRequest, steps_of
from olera_scrapy.sources.overheard.requests import secret_places

_REMEMBERED = 300
# A shorter one may be part of a word or a number by chance.
_SHORTEST, _UNMISTAKABLE = 6, 8
_PASSWORD = re.compile(r"(?i)passw|passphrase|(?<![a-z])(?:pwd?|pass|pin)(?![a-z])")
_SURELY_SECRET = re.compile(r"(?i).key|token|secret|auth")
_NAMES_A_RECORD = re.compile(r"(?i)(?:ids?|slug|sku|asin|handle|\d)$")
_PRIVATE_HEADER = re.compile(r"(?i)cookie|authenticat|authoriz|^proxy-|^vary$|^access-control-")
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")
_PARAMETER = re.compile(r"(?<=[?&;])([^=&;#?]+)=([^&;#\s]+)")


class Redactor:
    """`passwords` are hidden however short they are."""

    def __init__(self, passwords: Iterable[str]) -> None:
        self._passwords = set(filter(None, passwords))
        self._others: OrderedDict[str, None] = OrderedDict()

    def learn_request(
        self, method: str, url: str, headers: Mapping[str, str], body: str, *, is_scripts: bool
    ) -> list[str]:
        """Gives the secrets that are new. A script's key may go by any name."""
        passwords, others = [], list(_cookies(headers.get("cookie", "").split(";")))
        if userinfo := _USERINFO.search(url):
            user, _, password = unquote(userinfo[0][:-1]).partition(":")
            passwords.append(password or user)
        for name in ("authorization", "proxy-authorization"):
            scheme, _, token = headers.get(name, "").rpartition(" ")
            others.append(token)
            with suppress(ValueError):
                pair = b64decode(token).decode("latin-1") if scheme.lower() == "basic" else ""
                passwords.append(pair.partition(":")[2])
        request = ApiRequest.of(method, url, headers, body)
        named = request.secrets()
        guessed = secret_places(request) if is_scripts else set()
        for place, value in request.parameters().items():
            (root, *_, name), text = steps_of(place), str(value).rpartition(" ")[2]
            if root in ("query", "body") and _PASSWORD.search(name) and len(str(value)) > 3:
                passwords += [str(value)] if str(value).lower() not in ("true", "false", "none") else []
            elif place in named and (_SURELY_SECRET.search(name) or not _is_word(text)):
                others.append(text)
            elif place in guessed and not text.isalpha() and re.search(r"\d", text):
                is_id = url.partition("?")[0].rstrip("/").endswith(text) if root == "path" else False
                others += [] if is_id or (root != "path" and _NAMES_A_RECORD.search(name)) else [text]
            elif place in guessed and len(text) >= 20:
                others.append(text)
        new = set(filter(None, passwords)) - self._passwords
        self._passwords |= new
        return [*new, *self._learn(others)]

    def learn_response(self, headers: Iterable[tuple[str, str]]) -> list[str]:
        found: list[str] = []
        for name, value in headers:
            if name.lower().startswith("set-cookie"):
                found += _cookies(value.split(";")[:1])
            elif _is_token(name, value):
                found.append(value.rpartition(" ")[2])
        return self._learn(found)

    def _learn(self, texts: Iterable[str]) -> list[str]:
        new = []
        for text in texts:
            if (
                len(text) >= _SHORTEST
                and text not in (MASK, SECRET)
                and not (len(text) < 18 and parse_isbn(text))
            ):
                new += [] if text in self._others else [text]
                self._others[text] = None
                self._others.move_to_end(text)
        while len(self._others) > _REMEMBERED:
            self._others.popitem(last=False)
        return new

    def body(self, body: bytes, charset: str = "utf-8", only: Iterable[str] | None = None) -> bytes:
        if charset.lower().startswith("utf-16"):
            text = body.decode(charset, "replace")
            return body if (hidden := self.text(text, only)) == text else hidden.encode(charset)
        for secret in sorted(
            (*self._passwords, *self._others) if only is None else only, key=len, reverse=True
        ):
            if _plain_part(secret) in body:
                body = _pattern(secret, charset).sub(MASK.encode(), body)
        return body

    def text(self, text: str, only: Iterable[str] | None = None) -> str:
        return self.body(text.encode(errors="replace"), only=only).decode(errors="replace")

    def url(self, url: str, only: Iterable[str] | None = None) -> str:
        def masked(pair: re.Match[str]) -> str:
            name, value = unquote_plus(pair[1]), unquote_plus(pair[2])
            is_box = name == "key" and value.replace(" ", "").isalpha()
            hides = _PASSWORD.search(name) or (is_secret(["query", name], value) and not is_box)
            return f"{pair[1]}={MASK}" if hides else pair[0]

        site, rest = re.findall(r"(?s)((?:[^/?#]*//[^/?#]*)?)(.*)", _USERINFO.sub("", url))[0]
        return str(site) + self.text(_PARAMETER.sub(masked, rest), only)

    def headers(
        self, headers: Iterable[tuple[str, str]], only: Iterable[str] | None = None
    ) -> tuple[tuple[str, str], ...]:
        return tuple(
            (name, self.url(value, only))
            for name, value in headers
            if not _PRIVATE_HEADER.search(name) and not _is_token(name, value)
        )


def _is_token(header: str, value: str) -> bool:
    return is_secret(["response", "header", header], value) and "authenticate" not in header.lower()


def _is_word(text: str) -> bool:
    return text.isalpha() and len(text) < 12


def _cookies(pairs: Iterable[str]) -> Iterator[str]:
    """A cookie may also hold the language or the last search, which pages show for good reason."""
    for name, _, value in (pair.strip().partition("=") for pair in pairs):
        text = unquote(value.strip('"'))
        is_named = is_secret(["cookie", name], text) or re.search(r"(?i)sess|sid$", name)
        is_long = len(text) >= 12 and " " not in text and not text.startswith(("/", "http"))
        if text != "deleted" and (is_named or is_long or (len(text) >= 8 and re.search(r"\d[a-z]", text))):
            yield text


@lru_cache(maxsize=2 * _REMEMBERED)
def _plain_part(secret: str) -> bytes:
    """What no escaping changes, for a quick first look."""
    return str(max(re.findall("[A-Za-z0-9]*", secret), key=len)).encode()


@lru_cache(maxsize=_REMEMBERED)
def _pattern(secret: str, charset: str) -> re.Pattern[bytes]:
    """The secret as it is, or escaped for an address, HTML, JSON or a script."""
    pattern = b"".join(
        char.encode()
        if char.isascii() and char.isalnum()
        else b"(?i:%s)" % b"|".join(_spellings(char, charset))
        for char in secret
    )
    if len(secret) < _UNMISTAKABLE:
        pattern = rb"(?:(?<![A-Za-z0-9])|(?<=%%[0-9A-F]{2}))%s(?![A-Za-z0-9])" % pattern
    return re.compile(pattern)


def _spellings(char: str, charset: str) -> Iterator[bytes]:
    code, units = ord(char), char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    name = "apos" if char == "'" else codepoint2name.get(code, f"#{code}")
    yield f"&(?:amp;)?(?:#0*{code}|#x0*{code:x}|{name});".encode()
    yield "".join(rf"\\u{unit}" for unit in units).encode() + rb"|\\x%02x" % code
    for encoded in dict.fromkeys(char.encode(one, "ignore") for one in ("utf-8", charset, "latin-1")):
        if encoded:
            yield b"".join(b"%%(?:25)?%02x" % byte for byte in encoded)
            yield rb"\\?" + re.escape(encoded)
    if char == " ":
        yield rb"\+"
