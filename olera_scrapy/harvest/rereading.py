"""What today's rule makes of one kept page, if that can be believed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from olera_scrapy.discovery.drift import Known
from olera_scrapy.discovery.one_hit import reads_one
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.values import is_usable, normalise, title_link
from olera_scrapy.errors import InputError, LimitError
from olera_scrapy.files.warc import WarcRecord
from olera_scrapy.harvest.checker import Checker
from olera_scrapy.harvest.kept import KeptNote
from olera_scrapy.harvest.live_rule import KNOWN_RECORDS, as_listed, as_shown_in_place
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor, Rule, offers_of

_USUALLY_FILLED = 0.8


class Unfit(Exception):
    """The rule does not fit the page. The message says why."""


@dataclass(frozen=True)
class Found:
    raw: Record
    values: Record


@dataclass(frozen=True)
class PageReading:
    page: Page
    offers: list[Found]
    fields: Collection[str]
    """Those that a record which lacks them truly lacks. One that is usual, and that none has, was not found."""


class Rereader:
    def __init__(self, rule: Rule, domain: Domain, stored: Iterable[Record]) -> None:
        self._rule, self._domain = rule, domain
        self._knowns = Known((), domain), Known(islice(stored, KNOWN_RECORDS), domain)

    def read(self, record: WarcRecord, note: KeptNote) -> PageReading:
        """Raises Unfit."""
        if record.kind == "response":
            page = Page(
                record.body, record.uri, record.status, headers=dict(record.headers), charset=note.charset
            )
        else:
            page = Page(record.body.decode(errors="replace"), record.uri, charset=note.charset)
        try:
            extractor, records = self._records(page, note)
        except (InputError, LimitError) as error:
            raise Unfit(str(error)) from None
        records = [offer for title in records for offer in offers_of(title)]
        found = (Found(raw, normalise(raw, self._domain, page.base_url, page.charset)) for raw in records)
        offers = [each for each in found if note.is_detail or is_usable(each.values, self._domain)]
        if not offers and not note.cut_off:
            raise Unfit("no record has a name or an identifier")
        optional = (name for name, usual in extractor.profiles.items() if usual.fill < _USUALLY_FILLED)
        fields = {name for each in offers for name in each.values}
        return PageReading(page, offers, fields | (set(optional) & set(extractor.fields)))

    def _records(self, page: Page, note: KeptNote) -> tuple[RecordExtractor, list[Record]]:
        rule = self._rule
        if page.status >= 400:
            raise Unfit(f"its status is {page.status}")
        if not note.is_detail and (rule.results.single or not note.is_own_page):
            records = rule.results.extract(page)
            if records or not note.redirected:
                self._check(rule.results, page, records, detail=note.is_own_page)
                if note.redirected and reads_one(rule.results, records):
                    records = [as_listed(records[0], page, rule, self._domain)]
                return rule.results, records[:-1] if note.cut_off else records
        if not rule.detail:
            raise Unfit("it has no part for detail pages")
        records = rule.detail.extract(page)[:1]
        self._check(rule.detail, page, records, detail=True)
        if note.is_detail:
            return rule.detail, records
        read = as_listed
        if note.is_look_up and note.query and not note.redirected:
            # A sole hit in place of the list has the link that the crawl knew it by, or none.
            link = next((title_link(one.values, self._domain) for one in note.shown), None)
            read, page = (as_listed, Page("", link)) if link else (as_shown_in_place, page)
        return rule.results, [read(record, page, rule, self._domain) for record in records]

    def _check(self, extractor: RecordExtractor, page: Page, records: list[Record], *, detail: bool) -> None:
        """The stored listings may bear the rule out. They cannot refute it, as they may be what was misread."""
        if not records:
            raise Unfit("it finds no record")
        for known in self._knowns:
            health = Checker(self._domain, known, detail).health_now(extractor, page, records)
            if health.status != "drift":
                return
        raise Unfit("; ".join(health.reasons))
