"""The matches of a search as arrays, read from the shelves: narrowing, counting and sorting them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from olera_scrapy.integrate.offers import Rates
from olera_scrapy.store.arrays import Array, ArrayReader, Columns
from olera_scrapy.store.narrowing import OPEN, Narrowing, exchange
from olera_scrapy.store.shelves import BOOK, label_key
from olera_scrapy.store.sql import rows_in

OF_BOOKS = ("group", "year")
_LAST = 1 << 50


class Hits:
    """The books of these tiers, best tier first, or all books. An offer's `owner` is its book's place among them."""

    def __init__(
        self,
        reader: ArrayReader,
        tiers: list[Array] | None,
        narrowing: Narrowing,
        rates: Rates,
        everything: bool,
    ) -> None:
        self._connection, self._rates = reader.connection, rates
        ids = None if tiers is None else np.concatenate(tiers)
        self._shelves = shelves = reader.shelves(ids)
        self._places = None if ids is None else shelves.places.take(ids)
        self._columns: Columns = {}
        counts = self.column("offers").astype(np.intp)
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self._offers = None
        if self._places is not None:
            self._offers = (shelves.starts.take(self._places) - np.cumsum(counts) + counts).take(self.owner)
            self._offers += np.arange(len(self.owner))
        sizes = [len(counts)] if tiers is None else list(map(len, tiers))
        self.tier = np.repeat(np.arange(len(sizes)), sizes)
        self._open = np.ones(len(self.owner), bool) if everything else self.column("live")
        self._known = {label_key("currency", ""): 0}
        self.narrowing = narrowing
        self._tests = self._tested()
        self.currencies = self._count_currencies()
        """Those of the offers that pass all other tests, with their labels, the commonest first. None is ""."""
        self.narrowing = replace(narrowing, currency=narrowing.currency or next(iter(self.currencies), ""))
        if narrowing.prices != OPEN:
            self._tests["price"] = self.priced(self.narrowing)
        self.shown = self._owners(self.offers())
        """Which books pass."""

    def column(self, name: str) -> Array:
        if name not in self._columns:
            columns, at = self._shelves.books, self._places
            if name not in BOOK:
                columns, at = self._shelves.offers, self._offers
            self._columns[name] = columns[name] if at is None else columns[name].take(at)
        return self._columns[name]

    def texts(self, labels: Iterable[int]) -> dict[int, str]:
        return dict(rows_in(self._connection, "SELECT id, text FROM search_labels WHERE id IN (?)", labels))

    def labels(self, facet: str) -> dict[str, int]:
        """The numbers of the labels that were chosen."""
        return self._numbers(facet, self.narrowing.only.get(facet, ()))

    def _numbers(self, facet: str, texts: Iterable[str]) -> dict[str, int]:
        """A label that no book has is -1."""
        keys = {text: label_key(facet, text) for text in texts}
        if missing := set(keys.values()) - self._known.keys():
            sql = "SELECT key, id FROM search_labels WHERE key IN (?)"
            self._known |= dict.fromkeys(missing, -1) | dict(rows_in(self._connection, sql, missing))
        return {text: self._known[key] for text, key in keys.items()}

    def _count_currencies(self) -> dict[str, int]:
        priced = self.offers(but="price") & ~np.isnan(self.column("cost"))
        counts = np.bincount(self.column("currency").compress(priced))
        labels = np.flatnonzero(counts).tolist()
        texts = {0: ""} | self.texts(labels)
        return {texts[it]: it for it in sorted(labels, key=lambda it: (-counts[it], texts[it]))}

    def priced(self, narrowing: Narrowing) -> Array:
        """Which offers cost what this asks for."""
        found, cost = np.zeros(len(self.owner), bool), self.column("cost")
        comparable = {narrowing.currency, *(self._rates if narrowing.currency in self._rates else ())}
        for currency, label in self._numbers("currency", comparable).items():
            if bounds := narrowing.bounds(currency, self._rates):
                found |= (self.column("currency") == label) & (cost >= bounds[0]) & (cost <= bounds[1])
        return found

    def costs(self, offers: Array | slice) -> tuple[Array, Array]:
        """For these offers, a unit and the cost in it. Unit 0 is the currency in which prices are given."""
        units = np.zeros(max(self.currencies.values(), default=0) + 1, np.int64)
        worth = np.ones(len(units), np.float32)
        for number, (currency, label) in enumerate(self.currencies.items(), 2):
            if rate := exchange(currency, self.narrowing.currency, self._rates):
                worth[label] = rate
            elif currency in self._rates:
                units[label], worth[label] = 1, float(self._rates[currency])
            else:
                units[label] = number
        currency_of = self.column("currency")[offers]
        cost = self.column("cost")[offers] * worth.take(currency_of, mode="clip")
        return units.take(currency_of, mode="clip"), cost

    def offers(self, but: str = "", everything: bool = False) -> Array:
        """Which offers pass all tests but that of one facet."""
        found = np.ones(len(self.owner), bool) if everything else self._open
        for facet, passes in self._tests.items():
            found = found if facet == but else found & passes
        return found

    def books(self, but: str) -> Array:
        """Which books pass all tests but that of one facet."""
        return self._owners(self.offers(but)) if but in self._tests else self.shown

    def count(self, offers: Array) -> int:
        """How many books have one of these offers."""
        owners = self.owner.compress(offers)
        return int(np.count_nonzero(owners[1:] != owners[:-1])) + bool(len(owners))

    def _owners(self, offers: Array) -> Array:
        found = np.zeros(len(self.tier), bool)
        found[self.owner.compress(offers)] = True
        return found

    def ordered(self, books: Array, sort: str, first_near: int, start: int, end: int) -> list[int]:
        """The ids of these books from place `start` to `end`. Near matches stay behind the exact ones."""
        places = np.flatnonzero(books)
        end = min(end, len(places))
        if start >= end:
            return []
        if sort:
            keys = (
                self._by_price(sort == "dearest") if sort in ("cheapest", "dearest") else self._by_date(sort)
            )
            keys += (self.tier >= first_near) * (2 * _LAST)
        else:
            keys = self.tier * 256 + self.column("weight")
        # Sorting the keys alone is many times as fast as sorting the books by them.
        keys = keys.take(places)
        in_order = np.sort(keys)
        within = np.flatnonzero((keys >= in_order[start]) & (keys <= in_order[end - 1]))
        before = int(np.searchsorted(in_order, in_order[start]))
        page = within[np.argsort(keys[within], kind="stable")][start - before : end - before]
        return list(self.column("id")[places[page]].tolist())

    def _by_date(self, sort: str) -> Array:
        dates = self.column("date").astype(np.int64)
        return np.where(dates == 0, _LAST, -dates if sort == "newest" else dates)

    def _by_price(self, dearest: bool) -> Array:
        """By each book's best offer: one that can be had, then by unit, then by cost."""
        units, costs = self.costs(slice(None))
        # The bits of a positive number are in the same order as the numbers.
        keys = units << 32 | costs.view(np.int32)
        keys += ~self.column("live") * (_LAST // 2)
        np.putmask(keys, np.isnan(costs) | ~self.offers(), _LAST)
        best = np.full(len(self.tier), _LAST)
        np.minimum.at(best, self.owner, keys)
        return best ^ 0xFFFFFFFF if dearest else best

    def _tested(self) -> dict[str, Array]:
        """For each facet that is narrowed, but the price, which offers pass."""
        narrowing, tests = self.narrowing, {}
        for facet in narrowing.only:
            if labels := self.labels(facet):
                tests[facet] = np.isin(self.column(facet), list(labels.values()), kind="sort")
        if narrowing.years != OPEN:
            (low, high), years = narrowing.years, self.column("date") // 10_000
            tests["year"] = (years >= max(low or 0, 1)) & (years <= (9999 if high is None else high))
        return {facet: it.take(self.owner) if facet in OF_BOOKS else it for facet, it in tests.items()}
