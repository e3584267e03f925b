"""Finding titles that their offers outweigh, so that the offers pass for the records."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from lxml.html import HtmlElement, tostring

from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain import Domain
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, LearnedExtractor
from olera_scrapy.wrapper.learn.learner import learn_extractor
from olera_scrapy.wrapper.offers.grouping import offers_in
from olera_scrapy.wrapper.offers.lines import lineage, whole_page
from olera_scrapy.wrapper.offers.pieces import pieces_of
from olera_scrapy.wrapper.offers.text import ISBN
from olera_scrapy.wrapper.offers.words import FIELDS, LINK

_MOST_PAGES = 4


def buried_titles(
    discover: Callable[[Sequence[Page]], LearnedExtractor], pages: Sequence[Page], domain: Domain
) -> LearnedExtractor | None:
    """What `discover` finds once the offers are taken out is the example for the pages as they are."""
    pages = pages[:_MOST_PAGES]
    if any(page.kind != "html" for page in pages):
        return None
    bare = [_without_offers(page) for page in pages]
    if not any(bare):
        return None
    try:
        found = discover([it or page for it, page in zip(bare, pages, strict=True)])
        record = max(found.extract(bare[0] or pages[0]), key=len, default={})
        values = {name: it for name, it in record.items() if name not in FIELDS or name == LINK}
        if found.single or domain.name_field not in values:
            return None
        return profiled(learn_extractor(pages, [Example(values)], single=False), pages)
    except LearnError:
        return None


def _without_offers(page: Page) -> Page | None:
    """Offers stand side by side, in more lists than one, and have no ISBN."""
    copy = Page(page.html, page.url)
    lists: dict[object, set[HtmlElement]] = defaultdict(set)
    for one, other in pairwise(offers_in(pieces_of(whole_page(copy).lines, ()), {})):
        depth = one.price.nearness(other.price)[0]
        rows = [it.price.lineage[depth] for it in (one, other) if len(it.price.lineage) > depth]
        is_pair = len(rows) == 2 and _path(rows[0]) == _path(rows[1]) and one.is_named and other.is_named
        if is_pair and not any(ISBN.search(it.text_content()) for it in rows):
            lists[_path(rows[0])].add(one.price.lineage[depth - 1])
    paths = {path for path, own in lists.items() if len(own) > 1}
    if not paths:
        return None
    for row in [it for it in copy.tree.iter("*") if _path(it) in paths]:
        if not ISBN.search(row.text_content()):
            row.drop_tree()
    return Page(tostring(copy.tree, encoding="unicode", doctype="<!doctype html>"), page.url)


def _path(element: HtmlElement) -> object:
    return tuple(it.tag for it in lineage(element)), tuple(element.get("class", "").split()[:1])
