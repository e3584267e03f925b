"""The number of results that a page says its query has."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.forms.text import BLOCKS, around, is_shown, short_text
from olera_scrapy.forms.words import alternatives, entries, mentions
from olera_scrapy.page import Page

RANGE, HITS, THINGS = 3, 2, 1
"""How surely a wording is the total: "1-20 of 345", "345 results", "345 items"."""

_TEXTS = etree.XPath(
    "//body//text()[normalize-space()][not(parent::script or parent::style or parent::option)]"
)
_NUMBER = r"(?:\d{1,3}(?:[,.'’ \xa0\u202f]\d{3}){1,3}|\d{1,9})(?!\d)"
_GAP = r"[\s\0]{0,200}+"
_END = r"(?![^\W\d_\u3040-\u9fff])"
_MAX_CANDIDATES = 60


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
    domain = domain or load_domain()
    texts = _TEXTS(page.tree)
    joined = "\0".join(texts).lower()
    best = None
    for found in islice(_mentions(joined, domain.nouns), _MAX_CANDIDATES):
        kind = found.lastgroup or ""
        sureness = {"range": RANGE, "things": THINGS, "word": THINGS}.get(kind, HITS)
        if best and sureness <= best.sureness:
            continue
        text = texts[joined.count("\0", 0, found.start())]
        element = text.getparent().getparent() if text.is_tail else text.getparent()
        if _is_about_the_list(element, found, kind):
            digits = found["total"] if kind not in ("range", "part") else found[kind]
            best = Total(int(re.sub(r"\D", "", digits)), sureness, element)
    return best


def _mentions(text: str, nouns: tuple[str, ...]) -> Iterator[re.Match[str]]:
    number_first, word_first = _patterns(nouns)
    found = [*islice(number_first.finditer(text), 500), *islice(word_first.finditer(text), 500)]
    return iter(sorted(found, key=re.Match.start))


@cache
def _patterns(nouns: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    hits, found, of, through, about = (
        alternatives(entries(name)) for name in ("hits", "found", "of", "through", "about")
    )
    things = alternatives([*entries("things"), *nouns])
    word = r"[^\W\d_]{2,20}+"
    whole = rf"{_GAP}(?:(?:{hits}|{things}){_GAP})?[(,，（]?{_GAP}{of}{_GAP}(?:{about}{_GAP})?"
    number_first = (
        rf"(?=\d)(?<![\d.,$€£#-])(?P<total>{_NUMBER})\+?{_GAP}(?:"
        rf"{through}{_GAP}{_NUMBER}{whole}(?P<range>{_NUMBER})"
        rf"|(?:{hits}|{things}){_GAP}{of}{_GAP}(?:{about}{_GAP})?(?P<part>{_NUMBER})"
        rf"|(?P<hits>{hits}|(?:{word} ){{1,3}}{found}){_END}"
        rf"|(?P<things>{things}){_END}"
        rf"|(?P<word>{word})[ \n\t]{{0,200}}(?=\0|$))"
    )
    word_first = (
        rf"(?<![a-z])(?:(?:{hits}|{things}){_GAP}(?:{found}{_GAP})?[:：(]|{found}(?: {word})?{_GAP}[:：]|{found})"
        rf"{_GAP}(?:{about}{_GAP})?(?P<total>{_NUMBER})"
        rf"(?![.,]\d|{_GAP}(?:{through}{_GAP}\d|[页頁€$%]|ページ|pages|seiten))(?P<after>)"
    )
    return re.compile(number_first), re.compile(word_first)


def _is_about_the_list(element: HtmlElement, found: re.Match[str], kind: str) -> bool:
    if kind == "word":
        # Any noun will do in a pager, as in "1 2 3 ... 345 recipes".
        in_pager = mentions("pager", around(element, 1)) and "\0" not in found[0].strip("\0 \n")
        return (
            in_pager
            and element.tag != "a"
            and not any(mentions(name, found["word"]) for name in ("next", "pager", "not_next"))
        )
    block = next((item for item in (element, *element.iterancestors()) if item.tag in BLOCKS), element)
    line, said = short_text(block), found[0].replace("\0", " ")
    # The number and its word may stand in different elements, but not in different cells or lines.
    if (
        "\0" in found[0].strip("\0")
        and len(line) < 250
        and "".join(said.split()) not in "".join(line.lower().split())
    ):
        return False
    if not is_shown(element) or next(element.iterancestors("a", "button", "label"), None) is not None:
        return False
    if kind == "range":
        return True
    rest = found.string[found.end() : found.end() + 25].lstrip("\0").partition("\0")[0]
    lead = found.string[max(0, found.start() - 25) : found.start()].rpartition("\0")[2]
    if element.tag in ("a", "button", "label") or mentions("other_matter", f"{lead} {rest}"):
        return False
    if mentions("other_place", around(element, 4)):
        return False
    # "1001 Things to Do" and "Found 3 Miles Away" are titles; a count of things has its line to itself.
    if kind == "things":
        return len(line) <= len(said) + 12 and not is_repeated(block)
    return len(lead + rest) < 12 or not is_repeated(block)


def is_repeated(element: HtmlElement) -> bool:
    """Whether it is part of one of several records or filters that are built alike."""
    for item in (element, *islice(element.iterancestors(), 2)):
        parent = item.getparent()
        if parent is not None and item.tag in ("li", "tr", "article", "div", "dd"):
            alike = (
                other
                for other in islice(parent, 200)
                if (other.tag, other.get("class"), len(other)) == (item.tag, item.get("class"), len(item))
            )
            if len(list(islice(alike, 3))) == 3 and (item.tag != "div" or item.get("class")):
                return True
    return False
