"""Teaching that a record has several offers."""

from contextlib import suppress
from dataclasses import replace

from olera_scrapy.discovery.learning import learn
from olera_scrapy.discovery.offers import offered
from olera_scrapy.domain import Domain
from olera_scrapy.errors import InputError, LearnError
from olera_scrapy.web.studio.parts import RulePart
from olera_scrapy.wrapper import Example, offer_reader, offers_of, with_paths
from olera_scrapy.wrapper.paths.extractor import OfferReader


def found_offers(part: RulePart, domain: Domain) -> OfferReader | None:
    """A reader, if the records on the training pages have several. Named columns say what each part of one is."""
    titles, pages = with_paths(part.signatures, part.paths), [it.page for it in part.training]
    first = titles.extract(pages[0]) if pages else []
    example = max(first, key=len, default={})
    reader = offer_reader(offered(titles, pages, domain, example)) if first else None
    return reader if reader and reader.several else None


def with_offers(part: RulePart, domain: Domain) -> RulePart:
    """Where the signatures are in the way, the rule is taught anew from one record, as `olera learn` would."""
    pages = [it.page for it in part.training]
    rivals = [replace(part, offers=reader)] if (reader := found_offers(part, domain)) else []
    records = part.whole.extract(pages[0]) if pages and part.origin != "given" else []
    with suppress(LearnError):
        for record in sorted(records, key=len)[-1:]:
            rule = learn(pages, [Example(record)], domain=domain, single=part.whole.single)
            rivals += [part.holding(rule.results).reopened()] if offer_reader(rule.results) else []
    if not rivals:
        raise InputError(
            "No record on the training pages shows several offers, each with a price and a seller or a condition. "
            "Name the title, and those columns of one offer, or add a page that has more."
        )
    return max(rivals, key=offer_count)


def offer_count(part: RulePart) -> int:
    found = (record for it in part.training for record in part.whole.extract(it.page))
    return sum("price" in offer for record in found for offer in offers_of(record))
