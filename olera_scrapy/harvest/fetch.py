"""Single pages for the commands and the studio: read from a file, or fetched politely."""

import gzip
import logging
import os
import re
import ssl
import time
import zlib
from collections.abc import Iterable
from http.client import HTTPException, HTTPResponse, IncompleteRead
from http.cookiejar import CookieJar
from pathlib import Path
from socket import gaierror
from urllib import request

from w3lib.url import safe_url_string

from olera_scrapy.errors import InputError, LimitError, UnreadableError
from olera_scrapy.harvest.options import Options, as_switch
from olera_scrapy.page import MAX_DEPTH, Page
from olera_scrapy.site import same_site, site_of
from olera_scrapy.standards import robots
from olera_scrapy.standards.credentials import CERTIFICATE_ADVICE, UNTRUSTED, is_untrusted
from olera_scrapy.standards.negotiation import may_answer_json
from olera_scrapy.standards.redirects import MAX_REDIRECTS, redirect_target, refresh_target
from olera_scrapy.standards.retries import BUSY, retry_after
from olera_scrapy.standards.robots import Robots
from olera_scrapy.wrapper import RecordExtractor, parts_of, reads_data

USER_AGENT = "olera-scrapy"
MAX_PAGE_BYTES = 16 * 1024 * 1024
TIMEOUT = 30
PAUSE = 0.25
SILENT_WAIT = 2
_FAULTS = (OSError, HTTPException, ValueError, EOFError, zlib.error)
_HTML = "text/html,*/*;q=0.8"
_JSON = "application/json,*/*;q=0.1"
_XML = "application/xml,text/xml,*/*;q=0.1"
_SAVE_IT = "save the page from your browser and give the file"

logger = logging.getLogger("olera_scrapy")


def is_url(source: str) -> bool:
    return bool(re.match(r"https?://", source, re.IGNORECASE))


def load_pages(
    sources: Iterable[str], url: str | None = None, fetcher: "Fetcher | None" = None
) -> list[Page]:
    """Each source is a file or a URL. `url` is where the files were saved from."""
    fetcher = fetcher or Fetcher()
    return [fetcher.get(source) if is_url(source) else read_page(Path(source), url) for source in sources]


def read_page(path: Path, url: str | None = None) -> Page:
    try:
        with path.open("rb") as file:
            return _within_limits(Page(file.read(MAX_PAGE_BYTES + 1), url or ""), str(path))
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a saved page or an http(s) URL."
        ) from None


def _within_limits(page: Page, source: str) -> Page:
    if len(page.body) > MAX_PAGE_BYTES:
        raise LimitError(
            f"{source} is larger than {MAX_PAGE_BYTES >> 20} MiB. Use a page with fewer records."
        )
    if page.kind != "html":
        try:
            getattr(page, page.kind)
        except UnreadableError as error:
            raise UnreadableError(source + str(error).removeprefix(page.url or "The page")) from None
        return page
    if page.body.count(b"<") < MAX_DEPTH - 2:
        return page
    try:
        _ = page.tree  # Only the parser finds the depth, and a rule is applied without it.
    except LimitError:
        raise LimitError(f"{source} nests tags more than {MAX_DEPTH:,} deep. Use another page.") from None
    return page


class _AnyStatus(request.HTTPErrorProcessor):
    """Hands on every answer as it is, so that urllib follows no redirect unchecked."""

    def http_response(self, request: request.Request, response: HTTPResponse) -> HTTPResponse:
        return response

    https_response = http_response


class Fetcher:
    """Keeps cookies, obeys robots.txt, pauses between pages and follows no redirect off the site."""

    def __init__(self, reader: RecordExtractor | None = None, *, prefers_json: bool = False) -> None:
        """Where a server negotiates, it is asked for what `reader` reads. Or an API is asked again, for JSON."""
        self._accept, self._prefers_json = accepted_by(reader), prefers_json
        self._cookies = CookieJar()
        self._robots: dict[str, Robots] = {}
        self._answered: dict[str | None, float] = {}
        self._closed_until: dict[str | None, float] = {}

    def get(self, url: str) -> Page:
        if not site_of(url):
            raise InputError(f"{url!r} is no web address. Write it whole, such as https://books.example/.")
        try:
            page = self._follow(url, self._accept)
            if (
                self._prefers_json
                and may_answer_json(page)
                and (other := self._follow(url, _JSON)).kind == "json"
            ):
                page = other if other.status < 300 else page
        except _FAULTS as error:
            if is_untrusted(error):
                raise InputError(f"Cannot fetch {url}: {UNTRUSTED}. {CERTIFICATE_ADVICE}") from None
            raise InputError(
                f"Cannot fetch {url}: {_cause(error)}. Check the address and the connection."
            ) from None
        if page.status >= 300:
            advice = "Try again later" if page.status in BUSY else "Check the address"
            raise InputError(f"{url} answered with status {page.status}. {advice}, or {_SAVE_IT}.")
        return _within_limits(page, url)

    def _follow(self, first: str, accept: str) -> Page:
        url = safe_url_string(first)
        self._wait(url, PAUSE)
        for hops in range(MAX_REDIRECTS + 1):
            self._wait(url, self._permission(url).delay(USER_AGENT))
            page = self._open(url, MAX_PAGE_BYTES, accept)
            target = redirect_target(page)
            if target is None:
                target = refresh_target(page)
                if target is None or (hops and target == url):
                    return page
            if not same_site(url, target):
                raise InputError(f"{url} redirects off its site. If you mean it, give {target!r} itself.")
            url = safe_url_string(target)
        raise LimitError(f"{first} redirects more than {MAX_REDIRECTS} times in a row. Check the address.")

    def _permission(self, url: str) -> Robots:
        address = robots.robots_url(url)
        known = self._robots.get(address)
        if not known or known.is_stale:
            known = self._read_robots(address).after(known)
        if known.problem:
            raise InputError(f"{known.problem} Try again later, or {_SAVE_IT}.")
        self._robots[address] = known
        if not known.allows(url, USER_AGENT):
            raise InputError(f"{address} forbids crawlers to fetch {url}. Ask the site's owner for access.")
        return known

    def _read_robots(self, address: str) -> Robots:
        found: Robots | str = address
        hops = 0
        while isinstance(found, str):
            self._wait(found, 0)
            try:
                answer = self._open(safe_url_string(found), robots.MAX_BYTES)
            except _FAULTS as error:
                # A wrong address or certificate is no matter of robots.txt.
                if is_untrusted(error) or isinstance(_cause(error), gaierror | ConnectionRefusedError):
                    raise
                return Robots.unreadable(address, f"cannot be fetched ({_cause(error)})")
            found, hops = robots.read_answer(address, answer, hops), hops + 1
        return found

    def _wait(self, url: str, delay: float) -> None:
        site = site_of(url)
        due = max(self._answered.get(site, 0) + delay, self._closed_until.get(site, 0))
        wait = due - time.time()
        if wait > Options.max_wait:
            raise InputError(f"{site} asks for a pause of {wait:,.0f} s. Try again after it, or {_SAVE_IT}.")
        if wait > SILENT_WAIT:
            logger.warning("Waiting %.0f s, as %s asks.", wait, site)
        time.sleep(max(wait, 0))

    def _open(self, url: str, limit: int, accept: str = _HTML) -> Page:
        """One request. The page has at most one byte more than `limit`."""
        handlers = [_AnyStatus(), request.HTTPCookieProcessor(self._cookies)]
        if url.startswith("https:"):
            handlers.append(request.HTTPSHandler(context=_tls_context()))
        asked = request.Request(url, headers={"User-Agent": USER_AGENT, "Accept": accept})
        with request.build_opener(*handlers).open(asked, timeout=TIMEOUT) as response:
            is_packed = response.headers.get("Content-Encoding", "").lower() == "gzip"
            body = (gzip.GzipFile(fileobj=response) if is_packed else response).read(limit + 1)
            if len(body) <= limit and response.length:
                raise IncompleteRead(body)
        headers = {name: response.headers.get_all(name) for name in response.headers}
        page = Page(body, url, response.status, headers=headers)
        self._answered[site_of(url)] = time.time()
        if page.status >= 300 and (pause := retry_after(page.headers)):
            self._closed_until[site_of(url)] = time.time() + pause
        return page


def accepted_by(reader: RecordExtractor | None) -> str:
    if reader is None or not reads_data(reader):
        return _HTML
    return _JSON if parts_of(reader)[1][0].records[0].key == "json" else _XML


def _tls_context() -> ssl.SSLContext:
    context, name = ssl.create_default_context(), "OLERA_VERIFY_CERTIFICATES"
    if not as_switch(name, os.environ.get(name) or "1"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _cause(error: Exception) -> object:
    return "the answer was cut off" if isinstance(error, IncompleteRead) else getattr(error, "reason", error)
