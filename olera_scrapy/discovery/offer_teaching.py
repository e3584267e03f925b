"""Learning from an example that may be one of the several offers under a title."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter

from olera_scrapy.discovery.offer_example import Values, is_example
from olera_scrapy.discovery.offers import has_terms, offered, terms_read, with_reader, without_fields
from olera_scrapy.domain import Domain
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import (
    Example,
    Extractor,
    LearnedExtractor,
    offer_reader,
    offers_of,
)
from olera_scrapy.wrapper.offers.text import TextOffers
from olera_scrapy.wrapper.offers.titles import thinned
from olera_scrapy.wrapper.offers.words import (
    AVAILABILITY,
    PRICE,
    SELLER,
    SHIPPING,
    TERMS,
)


def with_taught_offers(
    learn: Callable[[Sequence[Example], Sequence[Page]], LearnedExtractor],
    examples: Sequence[Example],
    pages: Sequence[Page],
    domain: Domain,
) -> LearnedExtractor:
    """What `learn` makes of the examples, with a reader if the first is one of the several offers that titles have."""
    first = examples[0] if examples else Example({})
    own = {name: it for name, it in first.values.items() if name in (PRICE, *TERMS, AVAILABILITY)}
    if PRICE not in own or own == first.values or not has_terms(domain) or not 0 <= first.page < len(pages):
        return learn(examples, pages)
    ordered = [pages[first.page], *pages[: first.page], *pages[first.page + 1 :]]

    def without(names: Collection[str]) -> list[Example]:
        return [replace(it, values={n: v for n, v in it.values.items() if n not in names}) for it in examples]

    def merit(extractor: LearnedExtractor) -> int:
        """How many titles it reads whole, if it reads the example."""
        reader = offer_reader(extractor)
        if not (reader and reader.several and (len(own) > 1 or SELLER in reader.fields)):
            return 0
        found = [extractor.extract(page) for page in ordered]
        offers = (offer for record in found[0] for offer in offers_of(record))
        if not any(is_example(it, first.values) for it in offers):
            return 0
        return sum(
            1 if it.keys() >= first.values.keys() - own.keys() else -1 for some in found for it in some
        )

    def tried(titles: LearnedExtractor) -> tuple[int, LearnedExtractor]:
        extractor = offered(titles, ordered, domain, first.values)
        return merit(extractor), extractor

    plain = None if len(own) > 1 else learn(examples, pages)
    rivals = [tried(plain)] if plain else []
    if plain and rivals[0][0] <= 0:
        return plain
    learned: list[LearnedExtractor] = []
    with suppress(LearnError):
        learned.append(titles := learn(without(own), pages))
        # A signature that expects all of the example's offers would miss the titles with few.
        if isinstance(titles, Extractor) and not titles.single and not any(it.block for it in examples):
            learned.append(learn(without(own), [_thinned(titles, page) for page in pages]))
    best = max([*rivals, *map(tried, learned)], key=itemgetter(0), default=None)
    if best and best[0] > 0:
        # A main offer with no seller and no condition is known by the price that the signature reads.
        with suppress(LearnError):
            best = max(tried(learn(without(own.keys() - {PRICE}), pages)), best, key=itemgetter(0))
        return best[1]
    plain = plain or learn(examples, pages)
    # Taught without its offer, a title may look so like one that each offer passes for a record.
    if (
        merit(whole := offered(without_fields(plain, own.keys() - {PRICE}), ordered, domain, first.values))
        > 0
    ):
        return whole
    return _with_free_postage(plain, ordered, first.values) if SHIPPING in own else plain


def _with_free_postage(titles: LearnedExtractor, pages: Sequence[Page], example: Values) -> LearnedExtractor:
    """A signature that was taught an amount misses the words that say there is none to pay."""
    if any(page.kind != "html" for page in pages):
        return titles
    reading = with_reader(titles, TextOffers((PRICE, SHIPPING), several=False), pages)
    is_sound = any(is_example(it, example) for it in reading.extract(pages[0]))
    return max((titles, reading), key=lambda it: terms_read(it, pages)) if is_sound else titles


def _thinned(titles: Extractor, page: Page) -> Page:
    found = titles.run(page)
    return Page(thinned(found.html, [start for start, _ in found.spans]), page.url)
