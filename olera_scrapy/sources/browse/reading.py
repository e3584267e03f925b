"""What a page is: one record's own, a list of records, or neither. These take long, so run them in the background."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from olera_scrapy.discovery.drift import watched_fields
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.survey import survey
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.html.text import short_text
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor

_USUALLY = 0.6


@dataclass(frozen=True)
class PageRecords:
    records: tuple[Record, ...] = ()
    """Normalised."""
    is_own_page: bool = False


def facts(domain: Domain) -> set[str]:
    """The fields of which a record has one at least. Any page has a name, a date and some text."""
    roles = filter(None, map(domain.field_for, ("creator", "identifier")))
    return {*roles, field_of_kind(domain, "price")}


def sight_of(page: Page, domain: Domain) -> PageRecords:
    """With no rule."""
    with suppress(LearnError):
        table = survey([page], domain, Known((), domain))
        records = [normalise(table.record(row), domain, page.base_url, page.charset) for row in table.rows]
        if 2 * sum(not facts(domain).isdisjoint(record) for record in records) > len(records):
            if table.detail or len(records) == 1:
                return (
                    PageRecords((records[0],), True) if _is_about(page, records[0], domain) else PageRecords()
                )
            return PageRecords() if _pairs_entries(page, records, domain) else PageRecords(tuple(records))
    return PageRecords()


def _pairs_entries(page: Page, records: Sequence[Record], domain: Domain) -> bool:
    """In a list of people, each two may pass for a title and its author."""
    lists = defaultdict(set)
    for link in page.tree.iter("a"):
        if (item := link.getparent()) is not None and item.tag == "li" and len(item) == 1:
            lists[item.getparent()].add(short_text(item))
    entries = max(lists.values(), key=len, default=set())
    fields = domain.name_field, domain.field_for("creator") or ""
    paired = sum(all(not entries.isdisjoint(as_list(one.get(it))) for it in fields) for one in records)
    return 2 * paired > len(records)


def _is_about(page: Page, record: Record, domain: Domain) -> bool:
    """The page of an author with one book shows as much as the book's own, under another title."""
    title = set(folded_words(page.tree.findtext(".//title") or ""))
    name, creators = (
        set(folded_words(" ".join(as_list(record.get(field or "")))))
        for field in (domain.name_field, domain.field_for("creator"))
    )
    is_named = 2 * len(name & title) >= min(len(name), 6)
    return not (creators and creators <= title and (not is_named or name <= creators))


def reads_well(extractor: RecordExtractor, page: Page, domain: Domain) -> bool:
    """Whether a rule for single records finds one here. It finds a heading on any page."""
    records = extractor.extract(page)
    if len(records) != 1 or domain.name_field not in records[0]:
        return False
    usual = [
        name
        for name in watched_fields(extractor, domain)
        if name != domain.name_field
        and (name not in extractor.profiles or extractor.profiles[name].fill >= _USUALLY)
    ]
    return 4 * sum(name in records[0] for name in usual) >= 3 * len(usual)


def lists_names_only(extractor: RecordExtractor, page: Page, domain: Domain) -> bool:
    """A theme may list its tags or archives in the markup of its records."""
    usual = facts(domain).intersection(extractor.fields)
    return bool(usual) and all(map(usual.isdisjoint, extractor.extract(page)))


def shows_like_record(extractor: RecordExtractor, page: Page, domain: Domain) -> bool:
    """Whether the page is a record's, whatever the rule makes of it. A post with a date and an author is not."""
    sight, watched = sight_of(page, domain), watched_fields(extractor, domain)
    if not sight.is_own_page:
        return False
    shown = sight.records[0].keys()
    return domain.field_for("identifier") in shown or 2 * len(shown & watched) > len(watched) + 1
