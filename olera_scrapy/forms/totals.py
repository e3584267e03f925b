"""The number of results that a page says its query has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from lxml import etree
from lxml.html import HtmlElement

from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.domain.prices import CURRENCY_SIGNS
from olera_scrapy.domain.text import MARKS, squeeze
from olera_scrapy.forms.words import alternatives, entries, mentions, says, without_echo
from olera_scrapy.html.elements import around, is_inside, is_repeated
from olera_scrapy.html.text import block_of, is_shown, short_text, short_texts
from olera_scrapy.page import Page

RANGE, HITS, THINGS = 3, 2, 1
"""How surely a wording is the total: "1-20 of 345", "345 results", "345 items"."""

_NTH_TEXT = etree.XPath("(//text())[$n]")
_NUMBER = r"(?:\d{1,3}(?:[,.'’ \xa0\u202f]\d{3}){1,3}|\d{1,9})(?!\d)"
_GAP = r"[\s\0]{0,200}+"
_END = r"(?![^\W\d_\u3040-\u9fff])"
_SHARE = re.compile(r"(?:[^\W\d]+ )?\d{2,9} (\w+) $")
"""The middle of "You have viewed 24 of 310 products". Its verb tells of no other matter."""
_MAX_CANDIDATES = 40


@dataclass(frozen=True)
class Total:
    count: int
    sureness: int
    element: HtmlElement


def shown_total(page: Page, domain: Domain | None = None) -> int | None:
    """What the page claims, which may be rounded, capped or false. None if it says nothing."""
    total = find_total(page, domain)
    return total.count if total else None


def find_total(page: Page, domain: Domain | None = None) -> Total | None:
    """The surest wording wins, and among equals the first."""
    text = "\0".join(short_texts(page)).lower()
    number_first, word_first = _patterns((domain or load_domain()).nouns)
    best, end = None, len(text)
    for found in _candidates(number_first, text, end):
        sureness = {"range": RANGE, "things": THINGS}.get(found.lastgroup or "", HITS)
        if (best is None or sureness > best.sureness) and (total := _checked(page, found, sureness)):
            if sureness == RANGE:
                return total
            best, end = total, found.start() if sureness == HITS else end
    earlier = (_checked(page, found, HITS) for found in _candidates(word_first, text, end))
    return next(filter(None, earlier), best)


def _candidates(pattern: re.Pattern[str], text: str, end: int) -> Iterator[re.Match[str]]:
    """A match that runs over into the next piece of text must not hide one that begins there."""
    position = 0
    for _ in range(_MAX_CANDIDATES):
        found = pattern.search(text, position, end)
        if found is None:
            return
        yield found
        position = text.find("\0", found.start(), found.end()) + 1 or found.end()


@cache
def _patterns(nouns: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For "345 results" and for "Results: 345". A NUL stands between two pieces of text."""
    hits, found, of, through, about = (
        alternatives(entries(name)) for name in ("hits", "found", "of", "through", "about")
    )
    things = alternatives([*entries("things"), *map(str.lower, nouns)])
    word, noun = rf"(?:[^\W\d_]|[{MARKS}]){{2,20}}+", f"(?:{hits}|{things})"
    of_about = f"{of}{_GAP}(?:{about}{_GAP})?"
    number_first = (
        rf"(?=\d)(?<![\d.,{CURRENCY_SIGNS}#-])(?P<total>{_NUMBER})\+?{_GAP}(?:"
        rf"{through}{_GAP}{_NUMBER}{_GAP}(?:{noun}{_GAP})?[(,，（]?{_GAP}{of_about}(?P<range>{_NUMBER})"
        rf"|{noun}{_GAP}{of_about}(?P<part>{_NUMBER})"
        rf"|(?P<hits>{hits}|(?:{word} ){{1,3}}{found}|{noun} {hits}){_END}"
        rf"|(?P<things>{things}){_END})"
    )
    word_first = (
        rf"(?<![a-z])(?:{noun}{_GAP}(?:{found}{_GAP})?[:：(]|{found}(?: {word}){{0,2}}{_GAP}[:：]|{found})"
        rf"{_GAP}(?:{about}{_GAP})?(?P<total>{_NUMBER})"
        rf"(?![.,]\d|{_GAP}(?:{through}{_GAP}\d|{alternatives(entries('units'))}{_END}))"
    )
    return re.compile(number_first), re.compile(word_first)


def _checked(page: Page, found: re.Match[str], sureness: int) -> Total | None:
    text = _NTH_TEXT(page.tree, n=found.string.count("\0", 0, found.start()) + 1)[0]
    element = text.getparent().getparent() if text.is_tail else text.getparent()
    if element is None or not _is_about_the_list(element, found, sureness):
        return None
    digits = found[found.lastgroup if found.lastgroup in ("range", "part") else "total"]
    return Total(int(re.sub(r"\D", "", digits)), sureness, element)


def _is_about_the_list(element: HtmlElement, found: re.Match[str], sureness: int) -> bool:
    pressable = ("a", "button", "label")
    if element.tag in pressable or is_inside(element, *pressable) or not is_shown(element):
        return False
    block = block_of(element)
    line, said = short_text(block), found[0].replace("\0", " ")
    # The number and its word may stand in different elements, but not in different cells.
    apart = "\0" in found[0].strip("\0") and "".join(said.split()) not in "".join(line.lower().split())
    if apart and len(line) < 250:
        return False
    if sureness == RANGE:
        return len(line) < len(said) + 4 or not is_repeated(block) or mentions("pager", around(element, 4))
    lead, _, rest = line.lower().partition(squeeze(said))
    share = _SHARE.search(lead[-60:])
    seen = share[0] if share and says("of", share[1]) and not mentions("page_word", lead) else ""
    context = [*without_echo(lead.removesuffix(seen)).split()[-3:], *without_echo(rest).split()[:3]]
    if mentions("other_matter", " ".join(context)) or mentions("other_place", around(element, 4)):
        return False
    # "1001 Books to Read" and "Found 3 Miles Away" are titles; a count has its line nearly to itself.
    if sureness == THINGS:
        parent = block.getparent()
        beside = short_text(parent).lower().replace(seen, "") if parent is not None else ""
        in_basket = len(beside) < 100 and mentions("other_matter", without_echo(beside.replace(":", " ")))
        alone = len(line) <= len(said) + (30 if seen else 12) and not in_basket and not is_repeated(block)
        return alone or mentions("pager", around(element, 2))
    if found.lastgroup == "total" and found[0].rstrip("0123456789,. \0").endswith("("):
        return len(line) <= len(said) + 12 and not is_repeated(block)
    return len(line) < len(said) + 4 or not is_repeated(block)
