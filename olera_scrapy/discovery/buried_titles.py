"""Finding titles that their offers outweigh, so that the offers pass for the records."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise, takewhile

from lxml.html import HtmlElement, tostring

from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain import Domain
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, LearnedExtractor
from olera_scrapy.wrapper.learn.learner import learn_extractor
from olera_scrapy.wrapper.offers.grouping import PieceGroup, offers_in
from olera_scrapy.wrapper.offers.lines import lineage, whole_page
from olera_scrapy.wrapper.offers.pieces import pieces_of
from olera_scrapy.wrapper.offers.text import ISBN
from olera_scrapy.wrapper.offers.words import FIELDS, LINK, is_grade

_MOST_PAGES = 4


def misses_titles(titles: LearnedExtractor, pages: Sequence[Page], domain: Domain) -> bool:
    """Whether the first page shows several ISBNs, and its records have few of them, or an offer's words for names."""
    shown = set(ISBN.findall(pages[0].html)) if pages[0].kind == "html" else set()
    if len(shown) < 2:
        return False
    records = titles.extract(pages[0])
    if any(is_grade(str(it.get(domain.name_field, ""))) for it in records):
        return True
    names = {str(it["isbn"]): str(it.get(domain.name_field)) for it in records if "isbn" in it}
    return 2 * len(names) < len(shown) or len(set(names.values())) < 0.8 * len(names)


def find_titles(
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
    pairs = pairwise(offers_in(pieces_of(whole_page(copy).lines, ()), {}))
    runs = [_run(one, other) for one, other in pairs]
    if sum(has_run for has_run, _ in groupby(runs, bool)) < 2:
        return None
    paths = {_path(it) for run in runs for it in run}
    for row in [it for it in copy.tree.iter("*") if _path(it) in paths]:
        if not ISBN.search(row.text_content()):
            row.drop_tree()
    return Page(tostring(copy.tree, encoding="unicode", doctype="<!doctype html>"), page.url)


def _run(one: PieceGroup, other: PieceGroup) -> list[HtmlElement]:
    """The elements from one price to the next, if these are of one title."""
    depth = one.price.nearness(other.price)[0]
    ends = [it.price.lineage[depth] for it in (one, other) if len(it.price.lineage) > depth and it.is_named]
    if len(ends) < 2 or _path(ends[0]) != _path(ends[1]):
        return []
    run = [*ends, *takewhile(lambda it: it is not ends[1], ends[0].itersiblings("*"))]
    return [] if any(ISBN.search(it.text_content()) for it in run) else run


def _path(element: HtmlElement) -> object:
    return tuple(it.tag for it in lineage(element)), tuple(element.get("class", "").split()[:1])
