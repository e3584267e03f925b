"""Finding a list in JSON or XML: at the user's address, beneath it, or named by its page."""

import json
import re
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from olera_scrapy.discovery import discover
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.background import in_background
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Approach
from olera_scrapy.page import join_url
from olera_scrapy.site import same_site
from olera_scrapy.sources.api.answer import ApiAnswer, header_links
from olera_scrapy.sources.api.client import Client, rewritten, without_secrets
from olera_scrapy.sources.api.endpoint import is_filtered, is_json
from olera_scrapy.sources.api.exploring import Explorer
from olera_scrapy.sources.api.opening import approach_to, read_list, saved_approach
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.standards.sitemaps import kind_of

_JSON = "application/json"
_DIALECTS = ("application/vnd.api+json", "application/ld+json", "application/hal+json")
_API_PATH = re.compile(r"/(?:api|rest|odata|jsonapi)(?:/|$)", re.IGNORECASE)
_DESCRIPTION = re.compile(r"""\burl["']?\s*[:=]\s*["']([^"']{0,500}(?:\.json|api-docs))["']""")
# It says so, or shows a path as the text of a link.
_HOME_PAGE = re.compile(r"""<(?:title|h1)>[^<]{0,80}\b(?:JSON|API)\b|href=["']/?([\w/-]{1,80})["']>/\1<""")
_FEW_LINKS = 30
_USUAL_ROOTS = ("/api/", "/openapi.json")
_ROOT_RELATIONS = ("https://api.w.org/", "service-desc", "api")


async def api_approaches(entrance: Entrance, kinds: Collection[str]) -> AsyncIterator[Approach]:
    if "json" not in kinds and "xml" not in kinds:
        return
    if saved := entrance.saved:
        # A way that was learned from a page's script is reopened by whoever can read its key from that page.
        if "page" not in saved.settings:
            yield await saved_approach(entrance, saved)
        return
    client, typed, is_asked = Client(entrance), ApiRequest(entrance.context.start), len(kinds) == 1
    start = without_secrets(await entrance.start(), typed.secrets())
    found = await _as_json(client, typed.masked(), start, is_asked) if "json" in kinds else None
    if not found and "xml" in kinds and start.kind == "xml" and (is_asked or not kind_of(start)):
        request = ApiRequest(start.url) if same_site(typed.url, start.url) else typed.masked()
        found = request.with_values({"/header/accept": "application/xml, text/xml"}), start
    if found:
        explorer = Explorer(client)
        if approach := await explorer.explore(*found):
            yield approach
        elif found[1] is start or is_asked or _API_PATH.search(urlsplit(start.url).path):
            raise explorer.nothing_found(found[1].kind)
    elif "json" in kinds and start.kind == "html" and start.status < 400:
        if approach := await _alternate(client, typed.masked(), start, is_asked) or await _behind_a_home_page(
            client, start
        ):
            yield approach
        elif is_asked:
            yield await _beneath_a_usual_root(client, start)


async def _as_json(
    client: Client, request: ApiRequest, start: Reply, is_asked: bool
) -> tuple[ApiRequest, Reply] | None:
    """The request for which the user's address answers JSON, and that answer."""
    kind = start.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind.endswith("json") or is_json(start):
        if start.redirected and same_site(request.url, start.url):
            request = ApiRequest(start.url)
        is_dialect = kind in _DIALECTS
        return request.with_values({"/header/accept": f"{kind}, {_JSON}" if is_dialect else _JSON}), start
    if description := _described_at(start):
        request, is_asked = ApiRequest(description), True
    elif same_site(request.url, start.url):
        request = ApiRequest(start.url).with_values({"/query/format": None})
    if not (is_asked or _may_negotiate(start, kind)):
        return None
    with suppress(FetchError):
        if (page := await client.ask(request)).status == 406:
            page = await client.ask(request := request.with_values({"/header/accept": ", ".join(_DIALECTS)}))
        return (request, page) if is_json(page) else None
    return None


def _may_negotiate(start: Reply, kind: str) -> bool:
    path = urlsplit(start.url).path
    if kind in ("application/xml", "text/xml"):
        return not re.search(r"\.\w+$|sitemap|feed|rss", path)
    varies = "accept" in re.split(r"[\s,]+", start.headers.get("vary", "").lower())
    is_marked = "allow" in start.headers or "apidocumentation" in start.headers.get("link", "").lower()
    return start.status == 406 or bool(_API_PATH.search(path)) or (varies and is_marked)


def _described_at(page: Reply) -> str | None:
    """The OpenAPI description that a page of Swagger UI or ReDoc shows."""
    found = re.search("swagger-ui|<redoc", page.html) and _DESCRIPTION.search(page.html)
    url = join_url(page.url, found[1]) if found else None
    return url if url and same_site(page.url, url) and not is_harmful_link(url) else None


def _named_by(page: Reply, relations: Collection[str]) -> list[str]:
    """The page's links of these relations to JSON on its site."""
    links = [(rel, url, parameters) for rel, url, parameters in header_links(page)]
    with suppress(LimitError):
        for link in page.tree.iterfind(".//link[@href]"):
            links += [
                (rel, link.get("href", ""), link.get("type", ""))
                for rel in link.get("rel", "").lower().split()
            ]
    urls = (
        join_url(page.url, url)
        for rel, url, kind in links
        if rel in relations
        and (rel != "alternate" or re.search(r"application/(?:[\w.]+\+)?json(?!\+oembed)", kind))
    )
    return [url for url in urls if url and same_site(page.url, url) and not is_harmful_link(url)]


async def _alternate(client: Client, typed: ApiRequest, start: Reply, is_asked: bool) -> Approach | None:
    """The page's own list as JSON, if that goes on past its first page and says all that the page does."""
    entrance = client.entrance
    request = next(map(ApiRequest, _named_by(start, ["alternate"])), None)
    if not request or request.secrets():
        return None
    # WordPress names each page's own JSON, which is one record.
    if urlsplit(request.url).path.rpartition("/")[2].isdecimal():
        return None
    if not is_asked and (is_filtered(typed) or (entrance.rule and entrance.rule.results.extract(start))):
        return None
    with suppress(FetchError, LearnError, LimitError):
        page = await client.ask(request)
        endpoint, results = await read_list(entrance, request, page)
        answer = ApiAnswer(page, endpoint.records)
        if is_asked or (
            (answer.link or answer.find_total()) and await _says_all(entrance, start, results.fields)
        ):
            why = "The page names this as its own list in JSON, which says all that the page does."
            return await approach_to(client, endpoint, page, results, why)
    return None


async def _says_all(entrance: Entrance, start: Reply, fields: Collection[str]) -> bool:
    """Raises LearnError if the page lists nothing. What its records' own pages add, the JSON must link to."""
    domain = entrance.context.domain
    shown = await in_background(lambda: discover([start], domain, single=False))
    lacking = set(shown.fields) - set(fields) - {field_of_kind(domain, "image")}
    is_identified = domain.field_for("identifier") in fields
    return not (lacking - {field_of_kind(domain, "url")} if is_identified else lacking)


async def _behind_a_home_page(client: Client, start: Reply) -> Approach | None:
    """An API may greet people at its root, and name its lists in links or not at all."""
    if not _HOME_PAGE.search(start.html) or urlsplit(start.url).path.strip("/"):
        return None
    with suppress(LimitError):
        links = [link.get("href", "") for link in start.tree.iterfind(".//a[@href]")]
        if len(links) <= _FEW_LINKS and start.tree.find(".//form") is None:
            root = rewritten(start, json.dumps([join_url(start.url, link) for link in links]))
            return await Explorer(client).explore(ApiRequest(start.url), root)
    return None


async def _beneath_a_usual_root(client: Client, start: Reply) -> Approach:
    usual = (join_url(start.url, path) or "" for path in _USUAL_ROOTS)
    for request in map(ApiRequest, dict.fromkeys((*_named_by(start, _ROOT_RELATIONS), *usual))):
        with suppress(FetchError):
            if approach := await Explorer(client).explore(request, await client.ask(request)):
                return replace(
                    approach, way=replace(approach.way, why="OLERA_SOURCE asks for the site's API.")
                )
    raise Stop(
        Reason.NO_RECORDS,
        f"No JSON list of {client.entrance.context.domain.plural} was found from {start.url}. "
        "Give the address of the API, or leave out OLERA_SOURCE.",
    )
