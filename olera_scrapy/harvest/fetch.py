"""Single pages for the commands and the studio: read from a file, or fetched politely."""

import re
import time
from collections.abc import Iterable
from http.client import HTTPException, HTTPMessage
from http.cookiejar import CookieJar
from pathlib import Path
from typing import IO
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urljoin

from protego import Protego
from w3lib.url import safe_url_string

from olera_scrapy.errors import InputError, LimitError
from olera_scrapy.page import Page
from olera_scrapy.site import same_site

USER_AGENT = "olera-scrapy"
MAX_PAGE_BYTES = 16 * 1024 * 1024
TIMEOUT = 30
PAUSE = 0.25


def is_url(source: str) -> bool:
    return bool(re.match(r"https?://", source, re.IGNORECASE))


def load_pages(sources: Iterable[str], url: str | None = None) -> list[Page]:
    """Each source is a file or a URL. `url` is where the files were saved from."""
    fetcher = Fetcher()
    return [fetcher.get(source) if is_url(source) else read_page(Path(source), url) for source in sources]


def read_page(path: Path, url: str | None = None) -> Page:
    try:
        with path.open("rb") as file:
            return Page(_read(file, str(path)), url or "")
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a saved HTML page or an http(s) URL."
        ) from None


def _read(file: IO[bytes], source: str) -> bytes:
    body = file.read(MAX_PAGE_BYTES + 1)
    if len(body) > MAX_PAGE_BYTES:
        raise LimitError(
            f"{source} is larger than {MAX_PAGE_BYTES >> 20} MiB. Use a page with fewer records."
        )
    return body


class _OnSiteRedirects(request.HTTPRedirectHandler):
    def redirect_request(
        self, req: request.Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> request.Request | None:
        if not same_site(req.full_url, newurl):
            raise InputError(
                f"{req.full_url} redirects off its site. If you mean it, give {newurl!r} itself."
            )
        return super().redirect_request(req, fp, code, msg, headers, newurl)


class Fetcher:
    """Keeps cookies, obeys robots.txt, pauses between pages and follows no redirect off the site."""

    def __init__(self) -> None:
        self._opener = request.build_opener(_OnSiteRedirects, request.HTTPCookieProcessor(CookieJar()))
        self._opener.addheaders = [("User-Agent", USER_AGENT), ("Accept", "text/html,*/*;q=0.8")]
        self._robots: dict[str, Protego] = {}

    def get(self, url: str) -> Page:
        if not is_url(url):
            raise InputError(f"{url!r} is no web address. It must start with http:// or https://.")
        try:
            self._check_robots(url)
            page = self._open(url)
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise InputError(f"Cannot fetch {url}: {reason}. Check the address and the connection.") from None
        if page.status >= 400:
            raise InputError(
                f"{url} answered with status {page.status}. Check the address, "
                "or save the page from your browser and give the file."
            )
        return page

    def _check_robots(self, url: str) -> None:
        address = urljoin(url, "/robots.txt")
        if address in self._robots:
            time.sleep(PAUSE)
        else:
            page = self._open(address)
            self._robots[address] = Protego.parse(page.html if page.status == 200 else "")
        if not self._robots[address].can_fetch(url, USER_AGENT):
            raise InputError(f"{address} forbids crawlers to fetch {url}. Ask the site's owner for access.")

    def _open(self, url: str) -> Page:
        try:
            response = self._opener.open(safe_url_string(url), timeout=TIMEOUT)
        except HTTPError as error:
            response = error
        with response:
            charset = response.headers.get_content_charset()
            return Page(_read(response, url), response.url, response.status, charset=charset)
