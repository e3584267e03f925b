"""Learning whether titles have offers under them, and which reader reads them best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from olera_scrapy.discovery.data_offers import data_offers
from olera_scrapy.discovery.offer_example import Values
from olera_scrapy.discovery.offer_places import text_offers
from olera_scrapy.discovery.profiles import profiles_of
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.prices import parse_price
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import (
    Example,
    Extractor,
    LearnedExtractor,
    PathExtractor,
    RecordExtractor,
    offers_of,
    parts_of,
    with_paths,
)
from olera_scrapy.wrapper.learn.learner import learn_extractor
from olera_scrapy.wrapper.offers.text import ISBN, TextOffers, TitleBlock, entries
from olera_scrapy.wrapper.offers.words import (
    ASIDE,
    CONDITION,
    FIELDS,
    LINK,
    LOWEST,
    PRICE,
    SELLER,
    TERMS,
)
from olera_scrapy.wrapper.paths.extractor import OfferReader, narrowed
from olera_scrapy.wrapper.signature import only_fields

_MOST_PAGES = 8


def has_terms(domain: Domain) -> bool:
    return all(name in domain.fields and domain.fields[name].role == "offer" for name in (PRICE, *TERMS))


def without_offers(extractor: RecordExtractor) -> LearnedExtractor:
    signatures, paths = parts_of(extractor)
    bare = with_paths(signatures, paths)
    return replace(bare, profiles={name: it for name, it in bare.profiles.items() if name in bare.fields})


def of_titles_alone(extractor: RecordExtractor) -> LearnedExtractor:
    """Without all that only an offer has."""
    return without_fields(without_offers(extractor), set(FIELDS) - {"currency"})


def offered(
    titles: LearnedExtractor, pages: Sequence[Page], domain: Domain, example: Values | None = None
) -> LearnedExtractor:
    """`titles` with a reader of offers, if the pages show any. `example` is a record of the first page."""
    if not has_terms(domain):
        return titles
    pages = pages[:_MOST_PAGES]
    found = [titles.run(page) for page in pages]
    shown = [it for pair in zip(found, pages, strict=True) if pair[1].kind == "html" for it in entries(*pair)]
    in_text, in_data = text_offers(shown, example or {}), data_offers(found, pages, domain, example or {})
    if not in_text and not example and 2 * sum(map(_reads_no_price, shown)) > len(shown):
        titles = without_fields(titles, {PRICE})
    rivals = [with_reader(titles, in_data, pages)] if in_data else []
    if in_text:
        strays = _read_from_offers(shown, in_text, domain) - set(example or ())
        rivals.append(whole := with_reader(without_fields(titles, strays), in_text, pages))
        if in_text.several and not example and any(it.span > 1 for it in whole.templates):
            rivals[-1] = _retaught(whole, in_text, pages) or whole
    return (
        rivals[0] if len(rivals) == 1 else max(rivals, key=lambda it: terms_read(it, pages), default=titles)
    )


def _retaught(old: PathExtractor, reader: TextOffers, pages: Sequence[Page]) -> PathExtractor | None:
    """Where a title has no element of its own, a signature that takes in its offers counts them to find its end."""
    found = [old.extract(page) for page in pages]
    fields = set(old.signatures.fields) - set(FIELDS) | {LINK}
    values = [
        {name: it for name, it in record.items() if name in fields}
        for record in old.signatures.extract(pages[0])
    ]
    try:
        signatures = learn_extractor(pages, [Example(max(values, key=len, default={}))], single=False)
    except LearnError:
        return None
    new = replace(old, signatures=Extractor(signatures.templates))
    again = [new.extract(page) for page in pages]
    fewest = min(len(record.keys() & fields) for some in found for record in some)
    is_sound = all(len(record.keys() & fields) >= fewest for some in again for record in some)
    return (
        new
        if is_sound and all(it in more for some, more in zip(found, again, strict=True) for it in some)
        else None
    )


def _reads_no_price(entry: TitleBlock) -> bool:
    """Whether the signature has taken "from $5" for a price, or an instalment or the like beside the price."""
    amounts = [it for it in entry.pieces if it.kind in (PRICE, LOWEST, ASIDE)]
    read = {it.kind for it in amounts if parse_price(it.text) == entry.read_price}
    return read == {LOWEST} or (read == {ASIDE} and any(it.kind == PRICE for it in amounts))


def terms_read(extractor: RecordExtractor, pages: Sequence[Page]) -> int:
    offers = (offer for page in pages for record in extractor.extract(page) for offer in offers_of(record))
    return sum(len(offer.keys() & {PRICE, *TERMS}) for offer in offers)


def with_reader(titles: LearnedExtractor, reader: OfferReader, pages: Sequence[Page]) -> PathExtractor:
    # `parts_of` would give a copy, which has to make its alignments again.
    signatures, paths = (titles, ()) if isinstance(titles, Extractor) else (titles.signatures, titles.paths)
    extractor = PathExtractor(paths, signatures.with_profiles({}), offers=reader)
    offers = [offer for page in pages for record in extractor.extract(page) for offer in offers_of(record)]
    own = profiles_of(reader.fields, offers)
    kept = {
        name: replace(it, confidence=titles.profiles[name].confidence)
        for name, it in own.items()
        if name in titles.profiles
    }
    return replace(extractor, profiles={**titles.profiles, **own, **kept})


def without_fields(titles: LearnedExtractor, fields: set[str]) -> LearnedExtractor:
    if fields.isdisjoint(titles.fields):
        return titles
    kept = [name for name in titles.fields if name not in fields]
    if isinstance(titles, PathExtractor) and (narrow := narrowed(titles, kept)):
        return narrow
    profiles = {name: it for name, it in titles.profiles.items() if name in kept}
    return Extractor(only_fields(kept, titles.templates), profiles)


def _read_from_offers(shown: Sequence[TitleBlock], reader: TextOffers, domain: Domain) -> set[str]:
    """The title's fields for which the signature has taken a seller, a condition or a link of the first offer."""
    inside, filled = Counter[str](), Counter[str]()
    every = [entry.offers(reader.places) for entry in shown]
    any_has_several = any(len(offers) > 1 for offers in every)
    for entry, offers in zip(shown, every, strict=True):
        texts = [piece.text for offer in offers for piece in offer.terms.values()]
        if len(offers) > 1:
            level = min(offers[0].price.nearness(it.price) for it in offers[1:])
            texts += [it.text for it in entry.pieces if any(it.nearness(one.price) > level for one in offers)]
        elif any_has_several:
            continue
        else:
            texts = [it.terms[SELLER].text for it in offers if SELLER in it.terms]
        for name, value in entry.record.items():
            filled[name] += 1
            inside[name] += any(
                text in it or it in text for it in as_list(value)[:1] for text in texts if len(text) > 2
            )
    vital = {domain.name_field, domain.field_for("identifier"), PRICE, "currency"}
    return {name for name in filled if name not in vital and 2 * inside[name] > filled[name]}


def may_be_one_title(listed: LearnedExtractor, pages: Sequence[Page], domain: Domain) -> bool:
    """Whether pages that are read as lists with prices have only one ISBN each."""
    has_one = has_terms(domain) and all(len(set(ISBN.findall(page.html))) == 1 for page in pages)
    return has_one and PRICE in listed.fields and any(len(listed.extract(page)) > 1 for page in pages)


def are_offers(rows: Sequence[Record], records: Sequence[Record], domain: Domain) -> bool:
    """Whether `rows`, which were read as titles, are the offers of the page's one record."""
    offers = offers_of(records[0]) if len(records) == 1 else []
    terms = {str(offer[name]) for offer in offers for name in (SELLER, CONDITION) if name in offer}
    names = [str(row.get(domain.name_field, "")) for row in rows]
    return (
        len(offers) > 1
        and 2 * sum(any(it in name or name in it for it in terms) for name in names) >= len(names) > 0
    )
