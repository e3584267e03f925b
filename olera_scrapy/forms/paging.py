"""The way to the next page of a result list."""

from collections.abc import Iterable, Iterator
from itertools import chain

from lxml.html import HtmlElement

from olera_scrapy.forms.counters import leaves_the_count, moves_on, turned
from olera_scrapy.forms.page_select import chosen_pages
from olera_scrapy.forms.steps import Stepper, place_of
from olera_scrapy.forms.submission import Submission
from olera_scrapy.forms.turners import Turner, turners
from olera_scrapy.linear import Weights
from olera_scrapy.page import Page

WEIGHTS = "data/paging.json"

_Way = tuple[HtmlElement, Submission]


def find_next_page(page: Page) -> Submission | None:
    """The request for the page after this one, or None on the last page or if only a script knows it."""
    stepper = Stepper(page)
    return next_page(stepper, turners(stepper), Weights.load(__package__, WEIGHTS))


def next_page(stepper: Stepper, found: Iterable[Turner], weights: Weights) -> Submission | None:
    scored = sorted(((weights.score(one.features), one) for one in found), key=lambda item: -item[0])
    likely = [one for score, one in scored if score > 0]
    best = next(_onward(stepper, chain(_pressed(stepper, likely), _chosen(stepper))), None)
    if best is None:
        return None
    counter = turned(stepper.here, place_of(best[1].url))
    rivals = [
        one
        for one in likely
        if counter and one.there and turned(stepper.here, one.there) not in (None, counter)
    ]
    for rival in _onward(stepper, _pressed(stepper, rivals)):
        best = rival if _pages_more(rival[0], best[0]) else best
    return best[1]


def _pressed(stepper: Stepper, found: Iterable[Turner]) -> Iterator[_Way]:
    return ((one.element, step) for one in found if (step := stepper.press(one.element)))


def _chosen(stepper: Stepper) -> Iterator[_Way]:
    for element, step in chosen_pages(stepper):
        if step.method == "POST" or not leaves_the_count(stepper.here, place_of(step.url)):
            yield element, step


def _onward(stepper: Stepper, ways: Iterable[_Way]) -> Iterator[_Way]:
    return (way for way in ways if way[1].method == "POST" or moves_on(stepper.here, place_of(way[1].url)))


def _pages_more(one: HtmlElement, other: HtmlElement) -> bool:
    """Of two lists with a pager each, the results are much the larger."""

    def own_text(element: HtmlElement, rival: HtmlElement) -> int:
        shared = set(rival.iterancestors())
        own = [element, *(holder for holder in element.iterancestors() if holder not in shared)]
        return sum(len(text.strip()) for text in own[-1].itertext())

    return other.tag != "link" and own_text(one, other) > 2 * own_text(other, one) + 100
