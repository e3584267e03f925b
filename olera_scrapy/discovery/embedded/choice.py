"""Which of the things in embedded data are the records of the pages."""

from collections.abc import Iterable
from dataclasses import replace

from olera_scrapy.discovery.embedded.contest import Choice, Pairs, Visible, contest
from olera_scrapy.discovery.embedded.reading import CONFIRMED, EmbeddedReading, PlaceRecords, is_telling
from olera_scrapy.discovery.embedded.walk import is_in_item_list
from olera_scrapy.discovery.known import agree
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.availability import OUT_OF_STOCK
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.page import Page
from olera_scrapy.wrapper import PathExtractor, RecordExtractor
from olera_scrapy.wrapper.paths.groups import FieldPath, partners
from olera_scrapy.wrapper.paths.path import parse_path, select

_RANGE = parse_path("offers[@type=AggregateOffer]")
_STATED_PRICE = FieldPath((parse_path("offers/price"),))
_KNOWN_BY_LOOKS = ("price", "availability", "isbn", "people", "date")


def sure_subject(reading: EmbeddedReading) -> PlaceRecords | None:
    """The record that each page is about, if the data leaves no doubt that they are no lists."""
    for finding in reading.subjects:
        if reading.is_own(finding) and reading.is_headed(finding) and not _may_be_list(reading, finding):
            return finding
    return None


def _may_be_list(reading: EmbeddedReading, finding: PlaceRecords) -> bool:
    """A category may describe itself as one product with a range of prices, and a hit may be named as the query."""
    telling = sum(is_telling(reading.domain.fields[name]) for name in finding.ways)
    things = [thing for own in finding.things.values() for it in own for thing in it]
    if telling <= bool(select(_RANGE, things)):
        return True
    size = max(len(record) for page in finding.things for record in finding.records(page))
    peers = (it for it in reading.lists if it.place.records == finding.place.records)
    return any(
        sum(len(record) >= size for record in it.records(page)) > 1 for it in peers for page in it.things
    )


def leaves_nothing_open(reading: EmbeddedReading, choice: Choice) -> bool:
    """Whether the text, which takes ten times as long to read, has nothing to add to the data of detail pages.

    It bears out the price, the data has all that can be known by its looks, and no label announces anything else.
    """
    fields = reading.domain.fields
    unlabelled = (name for name, it in fields.items() if it.kind in _KNOWN_BY_LOOKS or it.hints)
    if any(choice.belief.get(name, 0) < CONFIRMED for name in unlabelled):
        return False
    for page, shown in reading.shown.items():
        stated = [record for finding in reading.subjects for record in finding.records(page)]
        for name in shown.announced():
            values = (value for record in stated for value in as_list(record.get(name)))
            is_open = is_telling(fields[name]) and fields[name].kind != "price"
            if is_open and not any(shown.is_labelled(name, value) for value in values):
                return False
    return True


def choose(reading: EmbeddedReading, visible: Visible | None, single: bool | None) -> Choice:
    """`single` is what the caller knows of the pages."""
    if visible is None:
        if single is None:
            single = bool(sure_subject(reading)) or not any(map(reading.is_own, reading.lists))
        return _for_one(reading, None) if single else _for_list(reading, None)
    if not single and any(_outweighs(reading, it, visible) for it in filter(reading.is_own, reading.lists)):
        return _for_list(reading, None)
    return (_for_one if visible.single else _for_list)(reading, visible)


def stated_records(page: Page, domain: Domain, like: RecordExtractor) -> list[Record]:
    """The records that the data alone gives, if it takes the page for the kind that `like` reads."""
    # Scripts hold recommendations and baskets too, so they count only on a site that is known to need them.
    choice = choose(
        EmbeddedReading([page], domain, scripts=isinstance(like, PathExtractor) and bool(like.paths)),
        None,
        None,
    )
    is_alike = choice.leads and choice.paths[0].single == like.single
    return PathExtractor(choice.paths).extract(page) if is_alike else []


def _outweighs(reading: EmbeddedReading, finding: PlaceRecords, visible: Visible) -> bool:
    """Whether these are the results, of which the text has only a few, or in whose place it has a box of others."""
    names = [
        (page, as_list(it.get(finding.place.key))) for page in finding.things for it in finding.records(page)
    ]
    is_shown = 2 * sum(any(map(reading.shown[page].has, name)) for page, name in names) > len(names)
    is_listed = is_in_item_list(finding.place.records)
    if visible.single:
        # What a detail page lists besides its own record is recommended.
        has_subject = any(map(reading.is_headed, filter(reading.is_own, reading.subjects)))
        return is_listed and not is_shown and not has_subject and not _is_rich(reading, visible.confidence)
    if finding.place.standing != "typed":
        return False
    count = sum(map(len, visible.records.values()))
    if _key(reading, finding, visible):
        return finding.count > 2 * count
    return is_listed and (finding.count >= count or not _is_rich(reading, visible.confidence))


def _is_rich(reading: EmbeddedReading, fields: Iterable[str]) -> bool:
    """A menu or a box of offers says little of each thing."""
    return sum(is_telling(reading.domain.fields[name]) for name in fields) > 2


def _for_one(reading: EmbeddedReading, visible: Visible | None) -> Choice:
    subjects = [it for it in reading.subjects if _is_the_record(reading, it, visible)]
    # Once the text has shown what the record is, any type will do.
    named = (it for it in subjects if visible and it.place.key and it.place.standing == "typed")
    leader = next(filter(reading.is_own, subjects), None) or next(named, None)
    if visible and leader and _has_no_price(reading, leader):
        price = field_of_kind(reading.domain, "price")
        visible = replace(visible, confidence={n: it for n, it in visible.confidence.items() if n != price})
    seen = [(page, record) for page, own in (visible.records if visible else {}).items() for record in own]
    findings = {
        it: [(page, record, (it.records(page) or [{}])[0]) for page, record in seen]
        for it in subjects
        if visible or leader
    }
    return contest(reading, visible, findings, leader)


def _has_no_price(reading: EmbeddedReading, finding: PlaceRecords) -> bool:
    """What is sold out at a price of 0 has none, and an amount on its page is something else's."""
    stock = field_of_kind(reading.domain, "availability")
    return all(
        finding.records(page)[0].get(stock) == OUT_OF_STOCK
        and [text.strip("0.,") for text in _STATED_PRICE.values(*own[0])] == [""]
        for page, own in finding.things.items()
    )


def _is_the_record(reading: EmbeddedReading, finding: PlaceRecords, visible: Visible | None) -> bool:
    """A lone thing with another name than the page's is an advertisement."""
    key = finding.place.key
    if not key or key not in finding.ways:
        return not key
    if visible is None or reading.is_headed(finding):
        return True
    pairs = [(own[0], it) for page, own in visible.records.items() for it in finding.records(page)]
    telling = (
        key,
        reading.domain.field_for("identifier") or key,
        field_of_kind(reading.domain, "price") or key,
    )
    return 2 * sum(
        any(agree(seen.get(it), stated.get(it)) for it in telling) for seen, stated in pairs
    ) > len(pairs)


def _for_list(reading: EmbeddedReading, visible: Visible | None) -> Choice:
    if visible is None:
        leader = next(filter(reading.is_own, reading.lists), None)
        return contest(reading, None, {leader: ()} if leader else {}, leader)
    findings = {
        replace(it, place=replace(it.place, key=key)): _paired(it, visible, key)
        for it in reading.lists
        if (key := _key(reading, it, visible))
    }
    return contest(reading, visible, findings, None)


def _paired(finding: PlaceRecords, visible: Visible, key: str) -> Pairs:
    return [
        (page, seen, stated)
        for page, own in visible.records.items()
        for seen, stated in zip(own, partners(own, finding.records(page), key), strict=True)
    ]


def _key(reading: EmbeddedReading, finding: PlaceRecords, visible: Visible) -> str:
    """The field by which most visible records are found in the data, or ""."""
    domain = reading.domain
    keys = (domain.name_field, domain.field_for("identifier") or "", field_of_kind(domain, "url"))
    counts = {
        key: sum(bool(stated) for _, _, stated in _paired(finding, visible, key))
        for key in keys
        if key in finding.ways and key in visible.confidence
    }
    best = max(counts, key=counts.__getitem__, default="")
    return best if 3 * counts.get(best, 0) > sum(map(len, visible.records.values())) else ""
