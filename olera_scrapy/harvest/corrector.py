"""Deciding what a new reading of kept pages may change. It works on the site's rows in memory."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import TITLE_URL
from olera_scrapy.domain.values import field_of_kind, is_out_of_stock
from olera_scrapy.harvest.details import additions, is_about
from olera_scrapy.harvest.kept import MASK, KeptNote, KeptOffer
from olera_scrapy.harvest.look_ahead import has_the_offers
from olera_scrapy.harvest.pairing import pair
from olera_scrapy.harvest.rereading import Found, PageReading
from olera_scrapy.store.corrections import Corrections, Reread
from olera_scrapy.store.history import State
from olera_scrapy.store.keys import (
    identifier_field,
    listing_key,
    offer_price,
    offer_terms,
    tells_apart,
)
from olera_scrapy.store.rows import Detail, ListingRow, combined, storable
from olera_scrapy.wrapper import Rule


@dataclass(frozen=True)
class Runs:
    ends: Mapping[float, float | None]
    """Of all the site's jobs, by their starts."""
    kept: Collection[float]

    def is_unkept_between(self, start: float, end: float) -> bool:
        unkept = (at for at in self.ends if at not in self.kept)
        return any(at <= end and (self.ends[at] or at) > start for at in unkept)

    def is_kept_at(self, time: float) -> bool:
        return any(at <= time <= (self.ends.get(at) or time) for at in self.kept)


@dataclass(frozen=True)
class _Spare:
    """The offers of a page that no row stands for."""

    note: KeptNote
    offers: list[Found]
    prices: Mapping[str, set[object]]
    """Of all the page's offers, by what else tells them apart."""
    standing: float
    """When the page was last said to be unchanged."""


class Corrector:
    """`take` wants the lists before the detail pages, and each the newest first."""

    def __init__(
        self,
        site: str,
        rule: Rule,
        domain: Domain,
        rows: list[ListingRow],
        runs: Runs,
        notes: Iterable[KeptNote],
    ) -> None:
        self._site, self._rule, self._domain, self._runs = site, rule, domain, runs
        self._rows = {row.id: row for row in rows}
        self._stored: dict[int, ListingRow] = {}
        """The rows that have been touched, as they were."""
        self._by_time = defaultdict(list)
        self._titles: dict[int, list[ListingRow]] = {}
        """For each offer from a title's own page, all of them. They share the list's record."""
        self._offers_inside = has_the_offers(rule.detail, rule.results)
        by_key = defaultdict(list)
        for row in rows:
            if row.is_from_detail:
                by_key[row.key].append(row)
                self._titles[row.id] = by_key[row.key]
            self._by_time[row.found_at].append(row)
        self._latest_pass = 0.0
        self._explained: set[int] = set()
        """The rows whose last change came from a kept page."""
        for note in notes:
            self._latest_pass = max(self._latest_pass, 0 if note.is_look_up else note.since)
            stored = filter(None, map(self._row, note.shown))
            self._explained |= {row.id for row in stored if note.began <= row.changed_at <= note.at}
        self._met: set[tuple[int, bool]] = set()
        """The rows that a newer list, or a newer detail page, has shown."""
        self._settled: dict[tuple[int, bool], tuple[float, str, str]] = {}
        """Those that their latest page has corrected: its pass, and the offer as it was read and is now."""
        self._repeats: list[tuple[_Spare, ListingRow, KeptOffer, Found]] = []
        self._spare: list[_Spare] = []
        self._found = Corrections()
        self._outdated: set[int] = set()
        self._unread: set[int] = set()
        self._deleted: set[int] = set()
        self.counts = Counter[str]()

    def take(self, note: KeptNote, reading: PageReading | None) -> None:
        shown = self._shown(note)
        if reading and note.is_detail:
            self._take_detail(note, shown, reading)
        elif reading:
            self._take_list(note, shown, reading)
        self._met.update((each.row, note.is_detail) for each in shown if self._row(each) and not each.repeat)

    def _shown(self, note: KeptNote) -> list[KeptOffer]:
        # A row that an earlier correction added has the page's time, and is in no note.
        added = [
            KeptOffer(row.detail.values if row.detail and note.is_detail else row.listed, row.id, note.at)
            for row in self._by_time.get(note.at, ())
        ]
        if self._rows and not added:
            return list(note.shown)
        # What is deleted is not added again, unless the site has been forgotten as a whole.
        is_forgotten = not any(map(self._row, note.shown))
        return [each for each in note.shown if not (each.repeat or (is_forgotten and each.row))] + added

    def _row(self, shown: KeptOffer) -> ListingRow | None:
        row = self._rows.get(shown.row)
        return row if row and row.found_at == shown.found_at else None

    def _take_list(self, note: KeptNote, shown: list[KeptOffer], reading: PageReading) -> None:
        offers, domain = reading.offers, self._domain
        pairs = pair(
            [each.values for each in shown], [each.values for each in offers], identifier_field(domain)
        )
        dropped, repeats, standing, prices = set(), [], 0.0, defaultdict(set)
        for at, offer in enumerate(offers):
            prices[self._kind(offer.values, note)].add(offer_price(offer.values, domain))
            if at not in pairs:
                continue
            if not (row := self._row(was := shown[pairs[at]])):
                dropped.add(self._thing(offer.values))
                self._deleted.update([was.row] if was.row else [])
            elif was.repeat or not self._correct(row, was, offer, note, reading):
                repeats.append((row, was, offer))
            elif not row.gone:
                standing = max(standing, row.seen_at)
        left = (shown[at] for at in set(range(len(shown))) - set(pairs.values()))
        self._unread.update(each.row for each in left if self._row(each))
        unpaired = (each for at, each in enumerate(offers) if at not in pairs)
        spare = _Spare(
            note, [each for each in unpaired if self._thing(each.values) not in dropped], prices, standing
        )
        # Only the latest pass can tell apart what the old rule took for one offer.
        repeats = [each for each in repeats if self._settled.get((each[0].id, False), (0,))[0] <= note.since]
        self._repeats += [(spare, *each) for each in repeats]
        if spare.offers or repeats:
            self._spare.append(spare)

    def _is_latest(self, row: ListingRow, note: KeptNote) -> bool:
        """A page that the site has since said to be unchanged still is."""
        if (row.id, note.is_detail) in self._met:
            return False
        if row.changed_at > note.at and not row.gone and row.id not in self._explained:
            return False
        runs = self._runs
        return row.seen_at <= note.at or (
            runs.is_kept_at(row.seen_at) and not runs.is_unkept_between(note.at, row.seen_at)
        )

    def _correct(
        self, row: ListingRow, was: KeptOffer, offer: Found, note: KeptNote, reading: PageReading
    ) -> bool:
        """Gives whether this is the row's latest page."""
        if row.seen_at < note.began:
            return False  # The crawl was killed before it had stored the page.
        values: dict[str, Any] = {name: offer.values.get(name) for name in reading.fields}
        values |= {
            name: edit for name, edit in was.edits.items() if offer.values.get(name) == was.values.get(name)
        }
        if not (self._offers_inside or row.is_from_detail):
            self._note_reread(row, note, values)
        if (row.id, False) in self._settled:
            return False
        is_latest = self._is_latest(row, note)
        listed, raw = self._merged(row, row.listed, row.raw, was, Found(offer.raw, values), is_latest)
        readings = self._offer(was.values, note), self._offer(offer.values, note)
        for each in self._titles.get(row.id, [row]):
            self._set(each, listed, raw, each.detail, note)
            if is_latest:
                self._settled[each.id, False] = note.since, *readings
        return is_latest

    def _take_detail(self, note: KeptNote, shown: list[KeptOffer], reading: PageReading) -> None:
        """Where the page has the title's offers, each row stands for one of them."""
        domain, offers = self._domain, reading.offers
        stored = [(row, each) for each in shown if (row := self._row(each))]
        if not all(is_about(row.listed, offers[0].raw, domain) for row, _ in stored):
            self._unread.update(row.id for row, _ in stored)
            return
        if not self._offers_inside:
            # The main offer's values are not those of the others, which an earlier rule has read.
            for row, was in (each for at, each in enumerate(stored) if not (at and each[0].is_from_detail)):
                self._complete(row, was, offers[0], note, reading)
            return
        stored.sort(key=lambda each: not each[0].is_from_detail and each[0].gone)
        pairs = pair(
            [was.values for _, was in stored], [each.values for each in offers], identifier_field(domain)
        )
        if stored and not pairs:
            pairs = {0: 0}
        self._unread.update(row.id for row, _ in stored)
        settled = [
            stored[one][0]
            for at, one in pairs.items()
            if self._complete(*stored[one], offers[at], note, reading)
        ]
        live = [row for row in settled if not row.gone]
        for offer in (
            (each for at, each in enumerate(offers) if at not in pairs) if len(live) == len(pairs) > 0 else ()
        ):
            self._add_inside(live[0], offer, note)

    def _added_by(self, offer: Found, row: ListingRow) -> Found:
        """What a detail page adds to the list's record, as a crawl stores it."""
        raw = additions(offer.raw, row.listed, self._rule, self._domain)
        own = {name: value for name, value in offer.values.items() if name in raw or name not in row.listed}
        link = {TITLE_URL: raw[TITLE_URL]} if TITLE_URL in raw else {}
        whole = combined(row.listed, own | link, self._domain)
        return Found(raw, {name: value for name, value in whole.items() if name in own} | link)

    def _complete(
        self, row: ListingRow, was: KeptOffer, offer: Found, note: KeptNote, reading: PageReading
    ) -> bool:
        """Gives whether this is the row's latest detail page."""
        added = self._added_by(offer, row)
        values: dict[str, Any] = {
            name: None for name in reading.fields if name not in row.listed
        } | added.values
        values |= {
            name: edit for name, edit in was.edits.items() if offer.values.get(name) == was.values.get(name)
        }
        self._note_reread(
            row, note, {n: v for n, v in values.items() if self._offers_inside or n not in row.listed}
        )
        if (row.id, True) in self._settled or not row.detail:
            return False
        if is_latest := self._is_latest(row, note):
            self._settled[row.id, True] = note.since, "", ""
        more, raw = self._merged(
            row, row.detail.values, row.detail.raw, was, Found(added.raw, values), is_latest
        )
        self._set(row, row.listed, row.raw, Detail(row.detail.page, raw, more, row.listed), note)
        return is_latest

    def _add_inside(self, title: ListingRow, offer: Found, note: KeptNote) -> None:
        added = self._added_by(offer, title)
        if MASK in str(added.values) or (
            note.drops_out_of_stock and is_out_of_stock(added.values, self._domain)
        ):
            self.counts["not added"] += MASK in str(added.values)
            return
        detail = Detail(note.link, added.raw, added.values, title.listed)
        values = combined(title.listed, added.values, self._domain)
        self._found.added.append(
            replace(
                title, id=0, book_id=0, values=values, detail=detail, found_at=note.at, changed_at=note.at
            )
        )

    def _merged(
        self, row: ListingRow, stored: Record, raw: Record, was: KeptOffer, new: Found, is_latest: bool
    ) -> tuple[Record, Record]:
        """An older page may only complete or correct what describes the thing, where no newer one has spoken."""
        fields, wanted = self._domain.fields, dict[str, Any](new.values)
        # A field that the rule has lost stays, unless it has only been given another name.
        lost = was.values.keys() - wanted.keys()
        gained = [value for name, value in wanted.items() if value != was.values.get(name)]
        wanted |= {name: None for name in lost if name not in fields or was.values[name] in gained}
        wanted = {name: v for name, v in wanted.items() if v != stored.get(name) and MASK not in str(v)}
        if not is_latest:
            then, readable = was.values | was.edits, json.loads(row.fields or "[]")
            if any(wanted[name] != then.get(name) for name in wanted):
                self._outdated.add(row.id)
            lasting = (name for name in wanted if name in fields and fields[name].role != "offer")
            wanted = {
                name: wanted[name]
                for name in lasting
                if stored.get(name) == then.get(name)
                and wanted[name]
                and (name in stored or name not in readable)
            }
        texts = {name: new.raw.get(name) if value else None for name, value in wanted.items()}
        return _without_gaps(stored | wanted), _without_gaps(raw | texts)

    def _set(
        self, row: ListingRow, listed: Record, raw: Record, detail: Detail | None, note: KeptNote
    ) -> None:
        domain = self._domain
        if listed == row.listed and detail == row.detail:
            return
        self._stored.setdefault(row.id, deepcopy(row))
        if self._key(listed, note) != self._key(row.listed, note):
            row.key = self._key(listed, note)
        if row.fields is not None:
            row.fields = _noted({*json.loads(row.fields), *listed}, domain)
        row.raw, row.detail = raw, detail and Detail(detail.page, detail.raw, detail.values, listed)
        row.values = combined(listed, detail.values, domain) if detail else listed

    def _note_reread(self, row: ListingRow, note: KeptNote, values: Mapping[str, Any]) -> None:
        names = {kind: field_of_kind(self._domain, kind) for kind in State._fields}
        told = {kind: values[name] for kind, name in names.items() if name in values}
        if not note.is_detail and row.detail:
            told = {
                kind: value for kind, value in told.items() if value or names[kind] not in row.detail.values
            }
        if told and MASK not in str(told):
            self._found.rereads[row.id].append(Reread(note.since, note.began, note.at, told))

    def finish(self, *, may_join: bool) -> Corrections:
        found = self._found
        if may_join:
            self._join_doubles()
        for spare, row, was, offer in self._repeats:
            since, old, new = self._settled.get((row.id, False), (None, "", ""))
            is_one = since == spare.note.since and old == self._offer(was.values, spare.note)
            if is_one and new != self._offer(offer.values, spare.note):
                spare.offers.append(offer)
        self._add_spare()
        for number, before in self._stored.items():
            if row_now := self._rows.get(number):
                found.changed[number] = row_now, before.values, before.key
        found.confirmed = {number for number, _ in self._settled}
        self.counts["deleted"] = len(self._deleted)
        self.counts.update(outdated=len(self._outdated), unread=len(self._unread - found.confirmed))
        return found

    def _join_doubles(self) -> None:
        """A crawl with a better rule has stored a listing anew, if the old one had misread what names it."""
        by_key = defaultdict(list)
        for row in self._rows.values():
            by_key[row.key].append(row)
        for before in self._stored.values():
            if (row := self._rows[before.id]).key == before.key:
                continue
            others = (each for each in by_key[row.key] if each.id in self._rows and each is not row)
            apart = (each for each in others if self._stored.get(each.id, each).key != before.key)
            if twin := next((each for each in apart if self._succeeds(each, row)), None):
                self._found.doubles.append((row.id, twin))
                del self._rows[row.id]

    def _succeeds(self, twin: ListingRow, row: ListingRow) -> bool:
        """Of two rows with one key, whether `twin` is the same offer, seen later."""
        terms, later_terms = (offer_terms(each.listed, self._domain) for each in (row, twin))
        price, later_price = (offer_price(each.listed, self._domain) for each in (row, twin))
        # At another price, it is another offer unless a later pass has found it.
        passes = [self._settled.get((each.id, False), (each.found_at,))[0] for each in (row, twin)]
        is_later = twin.found_at > row.seen_at and passes[0] != passes[1]
        is_same_offer = terms.items() <= later_terms.items() and (price == later_price or is_later)
        return is_same_offer and twin.seen_at >= row.seen_at

    def _add_spare(self) -> None:
        things = defaultdict(list)
        for row in self._rows.values():
            things[self._thing(row.listed)].append(row)
        for spare in self._spare:
            note = spare.note
            for offer in spare.offers:
                siblings, kind = things[self._thing(offer.values)], self._kind(offer.values, note)
                alike = [row for row in siblings if self._kind(row.listed, note, row.key) == kind]
                prices = {offer_price(row.listed, self._domain) for row in alike}
                if offer_price(offer.values, self._domain) in prices or len(alike) >= len(spare.prices[kind]):
                    continue
                if note.drops_out_of_stock and is_out_of_stock(offer.values, self._domain):
                    continue
                if seen_at := self._last_offered(spare, offer, siblings):
                    siblings.append(self._add(offer, note, seen_at, siblings))
                elif not note.is_look_up and note.since >= self._latest_pass:
                    self.counts["not added"] += 1

    def _last_offered(self, spare: _Spare, offer: Found, siblings: list[ListingRow]) -> float:
        """When the offer was last known to be there, or 0 if a later pass may have found it gone."""
        note, link = spare.note, field_of_kind(self._domain, "url")
        if any(MASK in str(value) for name, value in offer.values.items() if name != link):
            return 0
        if note.is_look_up and identifier_field(self._domain) not in offer.values:
            # A namesake may be an edition that was not wanted.
            siblings = [row for row in siblings if row.key == self._key(offer.values, note)]
        if siblings:
            passes = (self._settled.get((row.id, False), (0,))[0] for row in siblings if not row.gone)
            is_current = note.since in passes or any(
                not row.id and row.found_at >= note.since for row in siblings
            )
        elif note.is_look_up:
            return 0
        elif note.since >= self._latest_pass:
            is_current = not self._runs.is_unkept_between(note.at, float("inf")) or spare.standing > 0
        else:
            is_current = spare.standing >= self._latest_pass
        return max(note.at, spare.standing) if is_current else 0

    def _add(self, offer: Found, note: KeptNote, seen_at: float, siblings: list[ListingRow]) -> ListingRow:
        raw, values = (
            {n: v for n, v in one.items() if MASK not in str(v)} for one in (offer.raw, offer.values)
        )
        query, key = ", ".join(map("=".join, note.query.items())), self._key(offer.values, note)
        texts = storable(self._site), storable(note.link), storable(query)
        row = ListingRow(0, key, 0, *texts, raw, values, None, note.at, note.at, seen_at, 0)
        row.fields = _noted({*values, *self._rule.results.fields}, self._domain)
        if more := next((each.detail for each in siblings if each.key == key and each.detail), None):
            row.detail = Detail(more.page, more.raw, more.values, values)
            row.values = combined(values, more.values, self._domain)
        self._found.added.append(row)
        return row

    def _key(self, values: Record, note: KeptNote) -> int:
        return listing_key(self._site, values, self._domain, asked=" ".join(note.query.values()))

    def _kind(self, values: Record, note: KeptNote, key: int | None = None) -> str:
        """What tells an offer apart, besides its price."""
        return str((key or self._key(values, note), sorted(offer_terms(values, self._domain).items())))

    def _offer(self, values: Record, note: KeptNote) -> str:
        return f"{self._kind(values, note)} {offer_price(values, self._domain)}"

    def _thing(self, values: Record) -> str:
        names = (self._domain.field_for(role) or "" for role in ("name", "creator"))
        return str(values.get(identifier_field(self._domain), "")) or str(
            [values.get(name) for name in names]
        )


def _without_gaps(values: Mapping[str, Any]) -> Record:
    return {name: value for name, value in values.items() if value}


def _noted(names: Iterable[str], domain: Domain) -> str:
    return json.dumps(sorted(name for name in names if tells_apart(name, domain)), separators=(",", ":"))
