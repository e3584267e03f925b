"""Web addresses, and what in them stays the same from visit to visit."""

import re
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_PATH_NOISE = re.compile(r"(?i);[^/]*|/ref=.*|/\([a-z]\([^/]*\)\)")
_PASSING = re.compile(
    r"""(?ix) .*(sess|token|search|query|keyword|highlight|filter|csrf|nonce|referr).* | utm_.* | _.*
    | (os|zen|osc|cf|q|cr|rs|gcl|fbcl|click|request|tracking)id
    | s | sid | q | qs | qt | kw | k | terms? | words?
    | hl | sr | ref_? | from | src | source | back.* | return.* | pos | position | rank | index | idx | hit
    | offset | start | sort.* | order | ts | time(stamp)? | rnd | rand(om)? | sprefix | dib.*"""
)
_ADDRESS = re.compile(r"/|https?://|[^=]*[?&][^=]+=")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_PAGING = frozenset(["page", "pg", "pageno", "pagenum"])


def parse_url(text: str, base_url: str = "") -> str | None:
    """`text` as an absolute http(s) address, or as it is without a base. Other schemes give None."""
    if text.startswith(("http://", "https://")):
        return text
    if text.startswith("#") and not text.startswith(("#/", "#!")):
        return None
    if _SCHEME.match(text):
        return text if text.lower().startswith(("http://", "https://")) else None
    try:
        return urljoin(base_url, text).rstrip()  # It drops a closing ";", which may follow a space.
    except ValueError:
        return None


def with_query_in(url: str, charset: str | None) -> str:
    """A link as a browser sends it from a page in `charset`. Only its query depends on that."""
    if url.isascii() or not charset or charset.lower().startswith("utf"):
        return url
    address, hash_mark, fragment = url.partition("#")
    path, mark, query = address.partition("?")
    query = _NOT_ASCII.sub(lambda found: quote(found[0], "", charset, "xmlcharrefreplace"), query)
    return path + mark + query + hash_mark + fragment


def lasting_part(url: str, *, asked: str = "", ids_only: bool = False) -> str:
    """`url` without session ids, positions in the results, the way back to them and echoes of the query `asked`.

    With `ids_only`, parameters that hold no digit go too, since any of them may be an echo.
    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    pairs = [
        (name, value)
        for name, value in (parse_qsl(parts.query) if parts.query else ())
        if not _PASSING.fullmatch(name[:60])
        and (value != asked or name.lower().endswith("id"))
        and not (name.lower() in _PAGING and value.isdigit() and (ids_only or len(value) < 3))
        and not (ids_only and not any(map(str.isdigit, value)))
    ]
    # Beside a record's number, an address is the way back to the results. Alone, it is where a redirect leads.
    own = [(name, value) for name, value in pairs if not _ADDRESS.match(value)]
    is_numbered = len(own) < len(pairs) and any(map(str.isdigit, parts.path + "".join(v for _, v in own)))
    kept = sorted(f"{name}={value}" for name, value in (own if is_numbered else pairs))
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return f"{parts.netloc.lower()}{_PATH_NOISE.sub('', parts.path)}?{'&'.join(kept)}#{route}"
