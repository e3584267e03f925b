"""Where an answer sends us on to: by a redirect (RFC 9110, 15.4) or a refresh (HTML, 4.2.5.3)."""

import re
from html import escape
from urllib.parse import quote, unquote

from w3lib.html import get_meta_refresh

from olera_scrapy.domain.urls import with_query_in
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.forms.words import mentions
from olera_scrapy.html.text import visible_texts
from olera_scrapy.page import Page, join_url

MAX_REDIRECTS = 10
REDIRECTS = (301, 302, 303, 307, 308)
# A refresh that waits so many seconds or more shows its page first.
SHOWN_FROM = 1
# Unless that page only says "Searching, please wait", and for no longer than this.
LONGEST_PASSAGE = 10

_PRAGMA = re.compile(rb"""(?i)http-equiv(?=\s{0,9}=\s{0,9}["']?refresh)""")


def redirect_target(page: Page) -> str | None:
    location = page.headers.get("location") if page.status in REDIRECTS else None
    return join_url(page.url, _escaped(location)) if location else None


def refresh_target(page: Page, shown_from: float = SHOWN_FROM, *, noscript: bool = False) -> str | None:
    """Where a refresh leads that is as good as a redirect. With `noscript`, one in that element counts too."""
    # The page that it leads to would hide that this one is gone or broken.
    if page.status in (404, 410) or page.status >= 500:
        return None
    delay = url = None
    if header := page.headers.get("refresh"):
        pragma = f'<meta http-equiv="refresh" content="{escape(_escaped(header))}">'
        delay, url = get_meta_refresh(pragma, page.url)
    if (
        url is None
        and "html" in page.headers.get("content-type", "html").lower()
        and _PRAGMA.search(page.body)
    ):
        ignored = ("script",) if noscript else ("script", "noscript")
        delay, url = get_meta_refresh(page.body, page.url, page.charset or "utf-8", ignored)
        url = url and _in_own_charset(url, page)
    if delay is None or url is None or is_harmful_link(url):
        return None
    if delay >= shown_from and not (
        delay <= LONGEST_PASSAGE and url != page.url and _only_asks_to_wait(page)
    ):
        return None
    return url if url.startswith(("http://", "https://")) else None


def _only_asks_to_wait(page: Page) -> bool:
    said = " ".join(visible_texts(page, without=("nav", "header", "footer")))
    return len(said) < 200 and mentions("wait", said) and page.tree.find(".//form") is None


def without_refresh(body: bytes) -> bytes:
    """For a browser, which would leave the page when its time is up."""
    return _PRAGMA.sub(b"data-equiv", body)


def _in_own_charset(url: str, page: Page) -> str:
    """w3lib escapes a query as UTF-8, whatever the page's charset. What the page itself escaped stays."""

    def recoded(found: re.Match[str]) -> str:
        query = (
            found[0] if found[0] in page.html else with_query_in(f"?{unquote(found[0])}", page.charset)[1:]
        )
        return query if query.isascii() else found[0]

    address, mark, query = url.partition("?")
    return address + mark + re.sub("(?:%[89A-F][0-9A-F])+", recoded, query)


def _escaped(header: str) -> str:
    """A header's bytes come as Latin-1, whatever they were meant as."""
    return re.sub("[\x80-\xff]+", lambda found: quote(found[0], encoding="latin-1"), header)
