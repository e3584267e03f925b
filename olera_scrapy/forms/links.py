"""Links: which may lead to a search form, and which must never be followed."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from lxml.html import HtmlElement

from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.domain.labels import label_words
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.text import short_text
from olera_scrapy.page import Page, join_url

_NO_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|svg|webp|ico|css|js|json|xml|rss|csv|pdf|epub|mobi|zip|gz|docx?|xlsx?|mp[34]|exe|db|md|rst)$"
    r"|/(?:csv|json|xml|rss|xlsx?)/?$",
    re.IGNORECASE,
)
# "We have moved" waits less than 20 seconds. A longer wait is an idle timer, whose address ends the session.
_REFRESH = re.compile(r"""^\s{0,9}1?\d\b[.\d;,\s]{0,20}url\s{0,9}=\s{0,9}["']?([^"']+)""", re.IGNORECASE)


def is_harmful_link(url: str, text: str = "") -> bool:
    """Whether following it may sign out, delete, buy or the like. A title with such a word is harmless."""
    if says("harmful", text) or (len(label_words(text[:200])) <= 10 and mentions("surely_harmful", text)):
        return True
    try:
        parts = urlsplit(url)
    except ValueError:
        return True
    steps = unquote(parts.path).split("/")
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        steps += [name, *value.split("/")] if says("verb_parameter", name) else [name]
    for step in filter(None, steps):
        stem = step.partition(";")[0].partition(".")[0]
        # "delete" is a command, but "delete-1234" is how a shop spells a title and its number.
        if mentions("surely_harmful", stem) or (says("harmful", stem) and not any(map(str.isdigit, stem))):
            return True
    return False


def is_page_address(url: str) -> bool:
    """False for a picture, a download or a feed."""
    return not _NO_PAGE.search(urlsplit(url).path[-8:])


def form_links(page: Page, domain: Domain | None = None) -> list[tuple[str, float]]:
    """The page's links and frames, likeliest to lead to a search form first, with scores from 0 to 1."""
    nouns = {label_words(noun) for noun in (domain or load_domain()).nouns}
    scores: dict[str, float] = {}
    harmful = set()
    for element in page.tree.iter("a", "area", "frame", "iframe", "meta"):
        written = _address(element)
        url = (join_url(page.base_url, written) or "").partition("#")[0] if written else ""
        if not url.lower().startswith(("http://", "https://")) or url == page.url.partition("#")[0]:
            continue
        text = short_text(element) or next(
            filter(None, map(element.get, ("aria-label", "title", "name"))), ""
        )
        if is_harmful_link(url, text) or element.get("data-method", "get").lower() != "get":
            harmful.add(url)
        elif is_page_address(url):
            scores[url] = max(scores.get(url, 0), _score(element, url, text, nouns))
    return sorted((item for item in scores.items() if item[0] not in harmful), key=lambda item: -item[1])


def _address(element: HtmlElement) -> str | None:
    if element.tag != "meta":
        return element.get("href" if element.tag in ("a", "area") else "src")
    found = element.get("http-equiv", "").lower() == "refresh" and _REFRESH.search(element.get("content", ""))
    return found[1] if found and element.getroottree().find(".//form") is None else None


def _score(element: HtmlElement, url: str, text: str, nouns: set[tuple[str, ...]]) -> float:
    parts = urlsplit(url)
    path, words = unquote(parts.path), label_words(text)
    # A long text is a record's title, whatever words it has.
    caption = text if len(words) <= 6 else ""
    last = path.rstrip("/").rpartition("/")[2]
    address = path if len(label_words(last[:200])) <= 3 else ""
    asks = [
        name
        for name, value in parse_qsl(parts.query)
        if says("query_names", name) or mentions("search", name)
    ]
    score = 0.2
    if mentions("search", caption) or (not asks and mentions("search", f"{address} {parts.query}")):
        score = 0.6 + 0.1 * mentions("search", caption) + 0.1 * mentions("search", address)
        score += 0.2 * mentions("advanced", f"{caption} {last}")
    elif element.tag in ("frame", "meta"):
        score = 0.7
    elif mentions("catalogue", f"{caption} {last}") or nouns & {words, label_words(last[:200])}:
        score = 0.5
    elif element.tag == "iframe":
        score = 0.4
    elif mentions("sideshow", f"{caption} {address}"):
        score = 0.1
    depth = min(path.strip("/").count("/"), 4)
    return round(score - 0.01 * depth - 0.03 * bool(parts.query) - 0.02 * any(map(str.isdigit, last)), 2)
