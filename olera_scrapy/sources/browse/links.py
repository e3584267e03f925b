"""A page's links: which stand together, which lead to records, and which promise a list of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from urllib.parse import unquote, urlsplit

from lxml.html import HtmlElement

from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import label_words
from olera_scrapy.forms import Submission, find_next_page, is_harmful_link
from olera_scrapy.forms.counters import position
from olera_scrapy.forms.steps import place_of
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.text import short_text
from olera_scrapy.page import Page, join_url
from olera_scrapy.site import same_site
from olera_scrapy.sources.browse.addresses import Patterns, address, is_trap, shape, skeleton

SMALLEST_GROUP = 3
ALPHABET = 10
_MOSTLY = 0.9
_TURNS = ("next", "older", "newer", "load_more", "not_next")
_COUNTER = re.compile(r"(?i)(?:[/?&_-]?(?:paged?|pg|p|seite|pagina)[/=_-]?|[/_-]?)(\d{1,6})(?!\d)")
_BARE = re.compile(r"(?i)(?:/?index)?(?:\.(?:s?html?|php|aspx?))?/?(?=\?|$)")


class Promise(IntEnum):
    """What a link may lead to. The ledger keeps the number."""

    SIDESHOW = 10
    CROSS_LIST = 20
    SELECTION = 25
    PLAIN = 30
    CATEGORY = 50
    SAMPLE = 60
    """An address in a sitemap that fits no pattern of records."""
    CATALOGUE = 70
    EVERYTHING = 90
    SITEMAP = 95
    SURE = 100


@dataclass(frozen=True)
class Link:
    url: str
    text: str = ""
    place: str = ""
    """The tags that lead to it."""
    is_aside: bool = False
    """It is marked as a translation, or as not to be followed."""
    is_harmful: bool = False


def page_links(page: Page) -> list[Link]:
    """Each address on the site once, with the link that best names it."""
    found: dict[str, Link] = {}
    plain, sending, here = set(), set(), address(page.url)
    foreign = _other_languages(page)
    for element in page.tree.iter("a", "area", "frame", "iframe"):
        written = element.get("href" if element.tag in ("a", "area") else "src")
        url = written and address(join_url(page.base_url, written) or "", page.charset)
        if not url or url == here or not same_site(page.url, url):
            continue
        text = short_text(element) or element.get("title", "")[:200]
        if element.get("data-method", "get").lower() != "get":
            sending.add(url)
        # "Buy now" often leads where the title does.
        if text and not is_harmful_link(url, text):
            plain.add(url)
        if url not in found or (text and not found[url].text):
            is_aside = _language(element.get("hreflang")) in foreign or "nofollow" in element.get("rel", "")
            found[url] = Link(url, text, _place(element), is_aside)
    harmful = sending.union(url for url in found.keys() - plain if is_harmful_link(url, found[url].text))
    return [replace(link, is_harmful=True) if link.url in harmful else link for link in found.values()]


def _language(tag: str | None) -> str:
    return (tag or "").partition("-")[0].lower()


def _other_languages(page: Page) -> set[str]:
    """Those that a switcher offers. A site may also mark each of its ordinary links with its language."""
    marked = Counter(map(_language, page.tree.xpath("//a/@hreflang")))
    own = _language(page.tree.get("lang"))
    if len(marked) > 1 and own not in marked and marked.total() == len(page.tree.xpath("//a[@href]")):
        own = next(iter(marked))  # The page only asks for a language.
    return {language for language, count in marked.items() if count < SMALLEST_GROUP} - {own, ""}


def _place(element: HtmlElement) -> str:
    return " ".join(str(holder.tag) for holder in element.iterancestors())


def groups(links: Iterable[Link]) -> list[list[Link]]:
    """The links that stand in like places and have like addresses, the most first."""
    shaped = [(link, shape(link.url)) for link in links]
    sizes = Counter((link.place, form) for link, form in shaped)
    found = defaultdict(list)
    for link, form in shaped:
        # Where each address has a folder of its own, no two have one shape.
        is_usual = sizes[link.place, form] >= SMALLEST_GROUP
        found[link.place, form if is_usual else skeleton(link.url)].append(link)
    return sorted((group for group in found.values() if len(group) > 1), key=len, reverse=True)


def record_links(page: Page, links: Sequence[Link], patterns: Patterns) -> list[Link]:
    """Those that fit a pattern, and the odd address in a row of such."""
    links = [link for link in links if not is_page_of(link, page.url)]
    fitting = {link.url for link in links if link.url in patterns}
    beside, fit = (
        Counter(link.place for link in links),
        Counter(it.place for it in links if it.url in fitting),
    )

    def is_record(link: Link) -> bool:
        is_in_row = fit[link.place] >= max(2 * SMALLEST_GROUP, _MOSTLY * beside[link.place])
        return is_in_row or (link.url in fitting and not (link.is_harmful or says("sideshow", link.text)))

    return [link for link in links if is_record(link)]


def promise(link: Link, home: str, domain: Domain) -> Promise | None:
    """None for a link that is not to be followed in search of lists."""
    if link.is_harmful or is_trap(link.url, home):
        return None
    parts = urlsplit(link.url)
    path = unquote(f"{parts.path} {parts.query}")
    last = re.sub(r"\.\w+$", "", re.split("[/=]", path.strip().rstrip("/"))[-1])
    # A long text is a record's title, whatever words it has.
    text, name = (one if len(label_words(one)) <= 5 else "" for one in (link.text, last))
    # So is "book-12".
    name = "" if any(map(str.isdigit, name)) or (link.text and not text) else name
    if mentions("selection", f"{text} {name}"):
        return Promise.SELECTION
    if _names_all(text, domain) or (name != "index" and _names_all(name, domain)):
        return Promise.EVERYTHING
    if link.is_aside:
        return None
    if mentions("cross_list", path):
        return Promise.CROSS_LIST
    if _names_stock(text, domain) or _names_stock(name, domain):
        return Promise.CATALOGUE
    if mentions("category", f"{text} {path}") or mentions("catalogue", text):
        return Promise.CATEGORY
    return Promise.SIDESHOW if mentions("sideshow", f"{text} {name}") else Promise.PLAIN


def _telling_words(text: str) -> list[str]:
    return [word for word in label_words(text) if not says("about_all", word)]


def _is_stock(word: str, domain: Domain) -> bool:
    return says("things", word) or says("catalogue", word) or (word,) in map(label_words, domain.nouns)


def _names_stock(text: str, domain: Domain) -> bool:
    """ "Our books", and not "Cookery books"."""
    return says("catalogue", text) or (
        bool(words := _telling_words(text)) and all(_is_stock(word, domain) for word in words)
    )


def _names_all(text: str, domain: Domain) -> bool:
    """A bare "See all" stands under a selection."""
    words = _telling_words(text)
    rest = [word for word in words if not says("any", word)]
    is_all = 0 < len(rest) < len(words) and all(_is_stock(word, domain) for word in rest)
    return is_all or says("whole_index", text)


def alphabet(links: Iterable[Link]) -> list[Link]:
    """The links of an A-Z index, with those for digits and the rest."""
    rows = defaultdict(list)
    for link in links:
        if 0 < len(link.text) <= 5 and not link.is_harmful:
            rows[link.place].append(link)
    lettered = (
        row for row in rows.values() if sum(len(it.text) == 1 and it.text.isalpha() for it in row) >= ALPHABET
    )
    return next(lettered, [])


def next_page(page: Page, links: Sequence[Link], patterns: Patterns) -> Submission | None:
    """As for search results, but a blog's "Older posts" pages too, and a manual's "Next" leads to a record."""
    steps = [(link, step) for link in links if (step := _step(link, page.url))]
    # Some blogs number their pages from the oldest, so that each keeps its address.
    if older := next((link for link, step in steps if step != 1 and says("older", link.text)), None):
        return Submission("GET", older.url)
    counted = next((link for link, step in steps if step == 1 and not _says_back(link)), None)
    found = find_next_page(page)
    if found and found.method == "GET":
        url = address(found.url) or ""
        is_other_page = urlsplit(url).path != urlsplit(page.url).path and _turn(page.url, url) is None
        is_plain = "?" not in url and position(place_of(url)) is None
        if not same_site(page.url, url) or (
            is_other_page and (counted or is_plain or url in patterns or not patterns)
        ):
            found = None
    return found or (Submission("GET", counted.url) if counted else None)


def is_pager_text(text: str) -> bool:
    words = " ".join(word for word in label_words(text) if not says("page_word", word))
    return any(says(name, words) for name in _TURNS)


def _says_back(link: Link) -> bool:
    """On a blog's first page, "Previous" leads to the second."""
    is_back = mentions("not_next", link.text) and not says("older", link.text) and "2" not in link.url[-12:]
    return is_back or says("newer", link.text)


def is_page_of(link: Link, url: str) -> bool:
    return _step(link, url) is not None


def _step(link: Link, url: str) -> int | None:
    """How many pages on a pager's link leads."""
    words = " ".join(label_words(link.text))
    turns = not words or any(says(name, words) for name in (*_TURNS, "more"))
    return _turn(url, link.url) if (turns or says("page_word", words)) and not link.is_harmful else None


def _turn(here: str, there: str) -> int | None:
    """By how much the addresses differ, if only in one counter. Where it is left out, it is 1."""
    old = _numbered(here)
    steps = (number - old[rest] for rest, number in _numbered(there).items() if rest in old)
    return next(filter(None, steps), None)


def _numbered(url: str) -> dict[str, int]:
    """What is left of the address without each of its numbers, and that number."""
    parts = urlsplit(url)
    text = f"{parts.path}?{parts.query}" if parts.query else parts.path
    cuts = {text[: found.start()] + text[found.end() :]: int(found[1]) for found in _COUNTER.finditer(text)}
    return {_BARE.sub("", rest).replace("&", "?"): number for rest, number in {text: 1, **cuts}.items()}


def canonical(page: Page) -> str | None:
    """The address by which the site itself knows the page, if that is another."""
    return next((url for url in announced(page, "canonical") if url != address(page.url)), None)


def announced(page: Page, *kinds: str) -> list[str]:
    """The addresses of the page's `<link>`s that have one of these words as their `rel`, or in their type."""
    found = (
        address(join_url(page.base_url, element.get("href", "")) or "")
        for element in page.tree.iter("link")
        if any(kind in f"{element.get('rel')} {element.get('type')}".lower() for kind in kinds)
    )
    return [url for url in found if url and same_site(page.url, url)]
