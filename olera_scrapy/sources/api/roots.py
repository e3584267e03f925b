"""The lists that an API's root offers, the likeliest to hold the domain's records first."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.page import Page, join_url
from olera_scrapy.site import same_site, site_of
from olera_scrapy.sources.api.answer import data_of
from olera_scrapy.sources.api.names import names, plain

SURE, LIKELY, UNKNOWN, UNLIKELY = 3, 2, 1, 0
_DEEPEST = 5
_MOST_ITEMS = 300
_STOCK = names(
    "product item title work record catalog catalogue stock inventory holding listing offer publication edition "
    "volume document resource entry entries search api"
)
_ASIDE = names(
    "tag category categories genre comment review rating media image page menu type taxonomy taxonomies status "
    "statuses setting config schema profile doc documentation swagger openapi health metric fts idx data docsize"
)
_PRIVATE = re.compile(
    r"(?:user|account|customer|member|patron|loan|order|cart|basket|checkout|session|token|admin|auth|oauth|login"
    r"|permission|group|payment|rpc|me)s?"
)
_NO_LIST = names("self next prev previous first last curies help context type id vocab")
_NAME = re.compile(r"[\w -]{1,64}")
# A template, one record, or a file.
_NO_LIST_PATH = re.compile(r"[{<]|/:|/\d+/?$|\.(?!json$)[a-z]{2,5}$", re.IGNORECASE)
_ADDRESS = names("href url uri link related list_endpoint")


class RootLink(NamedTuple):
    promise: int
    url: str


def offers(page: Page, domain: Domain) -> list[RootLink]:
    """A name that is no link is a guess, and is made only if it is likely."""
    found: dict[str, int] = {}
    # OData 2 wraps each answer so.
    data = page.json["d"] if isinstance(page.json, dict) and [*page.json] == ["d"] else page.json
    for name, link in _links(data, page.url, _base(page), "", 0):
        url = join_url(page.url, re.sub(r"\{[?&/][^{}]*\}$", "", link or _beneath(page.url, name)))
        if not url or not leads_beneath(url, page.url) or _NO_LIST_PATH.search(path := urlsplit(url).path):
            continue
        if not is_harmful_link(url, name) and not is_private(path):
            named = filter(None, map(_words, (path.rstrip("/").rpartition("/")[2], name)))
            promise = max((_promise(words, domain) for words in named), default=UNKNOWN)
            if link or promise >= LIKELY:
                found[url] = max(promise, found.get(url, UNLIKELY))
    return sorted((RootLink(promise, url) for url, promise in found.items()), key=lambda one: -one.promise)


def is_description(page: Page) -> bool:
    """Its schemas and examples would pass for records."""
    data = data_of(page)
    return isinstance(data, dict) and bool(data.keys() & {"openapi", "swagger", "routes", "tables"})


def usual_roots(url: str, domain: Domain) -> list[str]:
    """Where to look from the top of an API that offers nothing there."""
    is_top = re.fullmatch(r"(?:/api)?(?:/v\d+)?/?", urlsplit(url).path)
    return [_beneath(url, name) for name in ("openapi.json", domain.plural, "swagger.json") if is_top]


def leads_beneath(url: str, root: str) -> bool:
    """Behind a proxy an API may name another host for itself, but it keeps the first step of its path."""
    if not site_of(url):
        return False
    steps = urlsplit(root).path.split("/")
    return same_site(root, url) or (len(steps) > 2 and urlsplit(url).path.startswith(f"/{steps[1]}/"))


def is_private(path: str) -> bool:
    return any(_PRIVATE.fullmatch(word) for word in _words(path)[-1:])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.removesuffix(".json")).lower())


def _promise(words: list[str], domain: Domain) -> int:
    """The last word decides, as in book_authors."""
    nouns = {domain.singular, domain.plural, *domain.nouns}
    last = {words[-1], words[-1].removesuffix("s")}
    if nouns & last:
        return SURE
    if last.intersection(_STOCK) or re.fullmatch(r"v\d+", words[-1]):
        return LIKELY
    matcher = LabelMatcher(domain)
    if last.intersection(_ASIDE) or any(matcher.field(word) for word in last):
        return UNLIKELY
    return LIKELY if nouns.intersection(words) else UNKNOWN


def _beneath(url: str, name: str) -> str:
    """A root that is asked for with .json has its lists so too."""
    path = urlsplit(url).path
    folder = path.removesuffix(".json").removesuffix("/index").rstrip("/")
    return f"{folder}/{quote(name)}{'.json' if path.endswith('.json') else ''}"


def _base(page: Page) -> str:
    """What the paths of an OpenAPI description or a table of routes follow."""
    data, own = page.json if isinstance(page.json, dict) else {}, urlsplit(page.url).path
    servers = data.get("servers")
    server = (
        servers[0].get("url")
        if isinstance(servers, list) and servers and isinstance(servers[0], dict)
        else None
    )
    if isinstance(stated := server or data.get("basePath"), str) and stated != "/":
        return urlsplit(join_url(page.url, stated) or "").path.rstrip("/")
    if "." in own.rpartition("/")[2] or ("openapi" in data and not own.endswith("/")):
        return ""
    return own.rstrip("/").removesuffix(f"/{data.get('namespace')}")


def _links(node: Any, url: str, base: str, name: str, depth: int) -> Iterator[tuple[str, str | None]]:
    """Names, each with its address if it has one."""
    if isinstance(node, str):
        if re.match(r"https?://|\.?/\S*$", node):
            is_bare = url.endswith(".json") and plain(name) == "path" and not node.endswith(".json")
            yield name, f"{node}.json" if is_bare else node
        elif depth <= 2 and _NAME.fullmatch(node) and " " not in node and not name:
            yield node, None
    elif isinstance(node, list) and depth < _DEEPEST:
        for child in node[:_MOST_ITEMS]:
            is_name = isinstance(child, str) and _NAME.fullmatch(child)
            yield from _links(child, url, base, "" if is_name else name, depth + 1)
    elif isinstance(node, dict) and depth < _DEEPEST and not node.get("hidden"):
        yield from _members(node, url, base, name, depth)


def _members(
    node: dict[str, Any], url: str, base: str, name: str, depth: int
) -> Iterator[tuple[str, str | None]]:
    if str(node.get("method", "get")).lower() != "get":
        return
    own = next((node[key] for key in ("rel", "name", "title") if isinstance(node.get(key), str)), None)
    if plain(own or "") in _NO_LIST:
        return
    address = next((node[key] for key in (*_ADDRESS, "path") if key in node), None)
    if isinstance(address, str) and _NAME.fullmatch(address):
        yield own or name, _beneath(url, address)
    elif own and depth and not address and _NAME.fullmatch(own) and own.count(" ") < 2:
        yield own, _beneath(url, own) if name in ("tables", "collections") else None
    for key, child in list(node.items())[:_MOST_ITEMS]:
        if key.startswith("/"):
            methods = child.get("methods", child) if isinstance(child, dict) else ()
            if isinstance(methods, list | dict) and "get" in (str(one).lower() for one in methods):
                yield "", base + key
        elif plain(key) not in _NO_LIST and key not in ("definitions", "components"):
            is_address = key in _ADDRESS
            yield from _links(child, url, base, (own or name) if is_address else key, depth + 1)
            if not depth and isinstance(child, int) and _NAME.fullmatch(key):
                yield key, None
