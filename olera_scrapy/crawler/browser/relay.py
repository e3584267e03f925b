"""The browser's only way to the site: each of its requests is fetched by Scrapy, or refused.

So the budget, the pace, robots.txt, retries, size limits and the site's bounds hold for a script's requests
as for any other, also after a redirect, which Playwright would let pass unseen.
"""

import asyncio
import json
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from urllib.parse import unquote_plus, urldefrag, urlsplit

from playwright.async_api import BrowserContext, Error, Page, Request, Route, WebSocketRoute
from scrapy.http import Response

from olera_scrapy.crawler.browser.cookies import Cookies
from olera_scrapy.crawler.browser.strangers import refused_search, turn_away
from olera_scrapy.crawler.channel import ScrapyChannel
from olera_scrapy.forms import Submission, is_harmful_link
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.hosts import host_of, is_among, is_tracker
from olera_scrapy.site import same_site
from olera_scrapy.sources.search.browser import Exchange
from olera_scrapy.standards.redirects import without_refresh

ASSETS = ("script", "stylesheet")
SCRIPTED = ("xhr", "fetch")
DATA = ("document", *SCRIPTED)
# A shorter value is a setting, and may stand in a request by chance.
A_SECRET = 12
REQUESTS_OF_AN_ACTION = 300
MOST_HEARD = 30
REMEMBERED_BYTES = 64 * 2**20
# Scrapy sets these itself, and has already undone the encoding.
_NOT_SENT = ("cookie", "host", "user-agent", "accept-encoding", "content-length", "connection", "sec-", "if-")
_NOT_SHOWN = (
    "set-cookie",
    "refresh",
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "link",
    "alt-svc",
)
_ASKING = re.compile(r"search|query|find|offset|cursor|\bq\b|page\W{1,4}\d")
_TIMESTAMP = re.compile(r"(?<==)(?:1\d{12}|0\.\d{8,20})(?=&|$)")

Key = tuple[str, str, bytes]


@dataclass
class Action:
    """The traffic that follows from one load, search or turn of the page."""

    replayed: bool = False
    """It leads through pages that were seen before, so their answers may be used again."""
    words: tuple[str, ...] = ()
    """What was typed. A request that names it does not depend on the session."""
    is_search: bool = False
    """As against the loading of a page."""
    asked: Counter[Key] = field(default_factory=Counter)
    answers: dict[Key, "asyncio.Future[Reply]"] = field(default_factory=dict)
    named: bool = False
    """Whether a request did name it."""
    recurrences: int = 0
    """Requests that went to the site although this action had made them before."""
    under_way: int = 0
    events: int = 0
    answered: int = 0
    """Requests of scripts, and pages not at hand, that came without an error."""
    status: int = 200
    failure: FetchError | None = None
    heard: list[Exchange] = field(default_factory=list)
    refusal: Refused | None = None
    """Of what looked like the request for results, as its host is not allowed."""
    stop: Exception | None = None


@dataclass
class _Memory:
    page: Reply
    time: float
    unchanged: int = 0
    """How often in a row a page that polls has been told the same."""

    @property
    def still_holds(self) -> bool:
        return bool(self.unchanged) and time.monotonic() - self.time < 2 ** min(self.unchanged - 1, 8)


class Relay:
    """For one site."""

    def __init__(self, context: Context, channel: ScrapyChannel, jar: CookieJar | None) -> None:
        self._context, self._channel = context, channel
        self._cookies = Cookies(jar, context.start) if jar is not None else None
        self._guarded: BrowserContext | None = None
        self._ready: dict[str, Reply] = {}
        self._remembered: dict[Key, _Memory] = {}
        self._size = 0
        self._search_paths: set[str] = set()
        self._tasks: set[asyncio.Future[Reply]] = set()

    def hold(self, url: str, page: Reply) -> None:
        """`page` is the answer to the next request for `url`."""
        self._ready[urldefrag(url).url] = page

    async def guard(self, profile: BrowserContext) -> None:
        """Refuse whatever does not come from one of our tabs, and hand over the session."""
        if profile is not self._guarded:
            self._guarded = profile
            await profile.route("**", lambda route: route.abort())
            await profile.route_web_socket(re.compile(""), self._refuse_socket)
        await self._share_cookies()

    async def refuse_popup(self, popup: Page) -> None:
        self._context.count("browser/refused")
        with suppress(Error):
            await popup.close()

    async def _refuse_socket(self, socket: WebSocketRoute) -> None:
        self._context.count("browser/refused")
        self._context.note("A page opens a WebSocket. The browser allows none.")
        with suppress(Error):
            await socket.close()

    async def answer(self, route: Route, action: Action) -> None:
        request = route.request
        action.under_way += 1
        action.events += 1
        try:
            page = await self._reply(request, action)
            with suppress(Error):
                await (_fulfil(route, page, self) if page else _refuse(route))
        finally:
            action.under_way -= 1
            action.events += 1

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _reply(self, request: Request, action: Action) -> Reply | None:
        is_data = request.resource_type in DATA
        if action.stop or not self._allows(request, action):
            return None
        if request.is_navigation_request() and request.method == "GET" and request.url in self._ready:
            page = self._ready.pop(request.url)
            action.status = max(action.status, page.status)
            return page
        try:
            page = await self._page(request, action)
        except FetchError as error:
            if is_data or not isinstance(error, Refused):
                action.failure = error
            else:
                self._context.note(f"A page must do without a script or style: {error}")
            return None
        except Error:
            return None  # The browser is closing.
        except Exception as stop:
            action.stop = stop  # Raised where the action is awaited. Here it would end in Playwright's log.
            return None
        if is_data and page.status >= 400:
            action.status = page.status
        action.answered += is_data and page.status < 400
        if request.resource_type in SCRIPTED and page.status == 200 and page.kind == "json":
            body = (request.post_data_buffer or b"").decode("utf-8", "replace")
            action.heard.append(Exchange(request.method, request.url, request.headers, body, page))
            del action.heard[:-MOST_HEARD]
        return page

    def _allows(self, request: Request, action: Action) -> bool:
        context, kind = self._context, request.resource_type
        if kind not in (*ASSETS, *DATA):
            context.count("browser/skipped")
            return False
        parts = urlsplit(request.url)
        if not same_site(context.start, request.url) and not self._may_leave(request, action):
            return False
        # The parameters of an API are not commands, whatever they are called.
        harmful = kind in DATA and is_harmful_link(request.url if kind == "document" else parts.path)
        if harmful or request.method not in ("GET", "HEAD", "POST"):
            context.count("browser/refused")
            return False
        return True

    def _may_leave(self, request: Request, action: Action) -> bool:
        context, kind, url = self._context, request.resource_type, request.url
        if kind == "document" or not is_among(url, context.allowed_hosts):
            turn_away(context, url, kind)
            if kind in SCRIPTED and not is_tracker(url) and _asks(_key(request), action):
                action.refusal = refused_search(context, url)
            return False
        if context.options.login_user and self._tells_the_login(request):
            context.count("browser/refused")
            context.note(f"A script would send your login's cookie or password to {host_of(url)}. Not sent.")
            return False
        return True

    def _tells_the_login(self, request: Request) -> bool:
        headers = (value for name, value in request.headers.items() if name != "cookie")
        sent = " ".join([request.url, (request.post_data_buffer or b"").decode("utf-8", "replace"), *headers])
        secrets = [self._context.options.login_password, *(self._cookies.of_site() if self._cookies else ())]
        return any(len(one) >= A_SECRET and (one in sent or one in unquote_plus(sent)) for one in secrets)

    async def _page(self, request: Request, action: Action) -> Reply:
        key = _key(request)
        known, named = self._remembered.get(key), _names(key, action.words)
        action.named = action.named or named
        if known and (request.resource_type in ASSETS or action.replayed or known.still_holds):
            return known.page
        action.asked[key] += 1
        earlier = action.answers.get(key)
        # A box that searches as one types asks once more when its button is pressed.
        if earlier and (not earlier.done() or (named and action.asked[key] == 2)):
            return await earlier
        if len(action.answers) + action.recurrences >= REQUESTS_OF_AN_ACTION:
            self._context.count("refused/limit")
            raise Refused("limit", f"A page makes more than {REQUESTS_OF_AN_ACTION} requests at one go.")
        action.recurrences += earlier is not None
        action.answers[key] = task = asyncio.ensure_future(self._fetch(request, self._only_asks(key, action)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        page = await task
        polls = known and (earlier or known.unchanged) and _gist(known.page) == _gist(page)
        if page.status < 400:
            self._remember(
                key, _Memory(page, time.monotonic(), known.unchanged + 1 if known and polls else 0)
            )
        return page

    def _only_asks(self, key: Key, action: Action) -> bool:
        """A POST that is no search may change something, so a failed one is not sent again."""
        method, path = key[0], urlsplit(key[1]).path
        if method != "POST":
            return True
        if action.is_search and _asks(key, action):
            self._search_paths.add(path)
        return path in self._search_paths

    async def _fetch(self, request: Request, repeatable: bool) -> Reply:
        headers = {name: value for name, value in request.headers.items() if not name.startswith(_NOT_SENT)}
        await self._share_cookies()
        asked = Submission(
            request.method, request.url, body=request.post_data_buffer or b"", repeatable=repeatable
        )
        page = await self._channel.fetch(
            asked,
            headers.pop("referer", None),
            headers=headers,
            is_document=request.resource_type == "document",
        )
        self._context.count("browser/requests")
        await self._share_cookies()
        return page

    async def _share_cookies(self) -> None:
        if self._cookies and self._guarded:
            await self._cookies.exchange(self._guarded)

    def _remember(self, key: Key, memory: _Memory) -> None:
        if old := self._remembered.pop(key, None):
            self._size -= len(old.page.html)
        self._remembered[key] = memory
        self._size += len(memory.page.html)
        while self._size > REMEMBERED_BYTES:
            self._size -= len(self._remembered.pop(next(iter(self._remembered))).page.html)


def _key(request: Request) -> Key:
    return request.method, _TIMESTAMP.sub("", request.url), request.post_data_buffer or b""


def _asks(key: Key, action: Action) -> bool:
    """Whether it has the typed words or, if there are none, looks like a search or a page of a list."""
    sent = unquote_plus(f"{key[1]} {key[2].decode('utf-8', 'replace')}").lower()
    words = [word.lower() for word in action.words if word]
    return all(word in sent for word in words) if words else _ASKING.search(sent) is not None


def _gist(page: Reply) -> str:
    """A short answer may tell the time."""
    return page.html if len(page.html) > 200 else "".join(filter(str.isalpha, page.html))


def _names(key: Key, words: tuple[str, ...]) -> bool:
    sent = unquote_plus(f"{urlsplit(key[1]).query} {key[2].decode('utf-8', 'replace')}").lower()
    return bool(words) and all(re.search(rf'[=":]{re.escape(word.lower())}\b', sent) for word in words)


async def _refuse(route: Route) -> None:
    # "No content" leaves the present page in its place, where a failure would show an error page.
    await (route.fulfill(status=204) if route.request.is_navigation_request() else route.abort())


async def _fulfil(route: Route, page: Reply, relay: Relay) -> None:
    request, response = route.request, page.response
    moved = page.redirected and (request.method != "GET" or urldefrag(page.url).url != request.url)
    if moved and request.is_navigation_request():
        # The browser must know where it has got to, for the sake of relative links.
        relay.hold(page.url, page)
        onward = json.dumps(page.url).replace("<", "\\u003c")
        await route.fulfill(content_type="text/html", body=f"<script>location.replace({onward})</script>")
    elif isinstance(response, Response):
        headers = {str(name).lower(): value for name, value in response.headers.to_unicode_dict().items()}
        shown = {name: value for name, value in headers.items() if name not in (*_NOT_SHOWN, "location")}
        # The channel has followed a refresh that is to be followed.
        body = without_refresh(response.body) if request.resource_type == "document" else response.body
        await route.fulfill(status=page.status, headers=shown, body=body)
    else:
        await route.fulfill(status=page.status, content_type="text/html; charset=utf-8", body=page.html)
