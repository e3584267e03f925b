"""Finding the stored row of a listing that was read with other fields, and so has another key.

Each row notes which fields its run could read. That tells a field that the rule did not have from one that
the listing does not have: only the second makes it another listing. A row that an earlier release cleaned is
compared as it would be cleaned today.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import field_of_kind, is_usable
from olera_scrapy.integrate.listings import Listing
from olera_scrapy.store.cleaning import CLEANING, listed_today
from olera_scrapy.store.history import note_readable, read_so_far
from olera_scrapy.store.keys import description, identifier_field, is_key_field, is_telling, tells_apart
from olera_scrapy.store.rows import COLUMNS, ListingRow, storable
from olera_scrapy.store.sql import rows
from olera_scrapy.store.unlinked import Unlinked

__all__ = ["RunReading"]

_Names = tuple[str, ...]


def _is_older_import(row: ListingRow) -> bool:
    """An earlier release split tags otherwise, and passed over further authors. Its raw values show that too."""
    return f'"{CLEANING}"' not in (row.fields or "") and "#" in row.page and "://" not in row.page


class RunReading:
    """One run's reading of one site, with one rule, from the time `began`."""

    def __init__(self, connection: Connection, domain: Domain, site: str, began: float) -> None:
        self._domain, self._site, self._began = domain, storable(site), began
        self._met: set[str] = set()
        self.fields: frozenset[str] = frozenset()
        """Those that tell listings apart, and that any record has had so far."""
        self.noted = "[]"
        """`fields`, as a row stores them."""
        self.readable: dict[str, float] = {}
        """Since when prices and availability are read on the site, if this run reads them."""
        self._read_from = read_so_far(connection, site)
        self._kinds: set[str] | None = None
        self._notes: set[str] = set()
        self._has_past = bool(rows(connection, "SELECT 1 FROM listings WHERE site = ? LIMIT 1", self._site))
        self.unlinked = Unlinked(domain, self._site)
        self._past: dict[str | None, frozenset[str]] = {}
        self._index: dict[_Names, dict[int, list[int]]] = {}
        """Rows with other key fields, by the fields that both readings have and the hash of their values."""

    def meet(self, connection: Connection, listings: Iterable[Listing]) -> None:
        """Take note of the fields of these listings."""
        if not (names := set[str]().union(*(each.values for each in listings)) - self._met):
            return
        self._met |= names
        before = self.fields
        self.fields |= {name for name in names if tells_apart(name, self._domain)}
        self.noted = json.dumps(sorted({CLEANING, *self.fields}), separators=(",", ":"))
        self._notes.add(self.noted)
        if self._has_past and self._key_fields(before) != self._key_fields(self.fields):
            self._index_past(connection)

    def can_read(self, connection: Connection, fields: Collection[str] | None, now: float) -> None:
        """`fields` are those of the rule. Without one, they are those that have been met."""
        names = self._met if fields is None else fields
        kinds = {kind for kind in ("price", "availability") if field_of_kind(self._domain, kind) in names}
        if kinds != self._kinds:
            self._kinds = kinds
            self.readable = {kind: self._read_from.setdefault(kind, now) for kind in sorted(kinds)}
            note_readable(connection, self._site, self.readable)

    def candidates(self, listing: Listing) -> list[int]:
        """The ids of the rows that may be this listing under another key."""
        return [
            number
            for names, index in self._index.items()
            for number in index.get(self._digest(listing.values, listing.query, names), ())
        ]

    def shared(self, row: ListingRow) -> frozenset[str]:
        """The fields by which a row can be compared with a record of this reading."""
        if row.fields == self.noted or (row.seen_at >= self._began and row.fields in self._notes):
            return self.fields
        then = self._past.get(None, self.fields) if row.fields is None else json.loads(row.fields)
        return self.fields.intersection([*then, *row.listed])

    def is_same(self, row: ListingRow, listing: Listing) -> bool:
        """Whether they describe the same thing, as far as both were read."""
        domain, names = self._domain, self._key_fields(self.shared(row))
        listed = self._listed(row)
        if _is_older_import(row):
            named = self._people(listed, names)
            if named - self._people(listing.values, listing.values) or (
                not named and self._people(listing.values, names)
            ):
                return False
            names = self._single(names)
        loosely = is_telling(listed, domain) or is_telling(listing.values, domain)
        old = description(listed, names, domain, row.query, loosely)
        new = description(listing.values, names, domain, listing.query, loosely)
        return old == new and is_usable(new, domain)

    def are_twins(self, row: ListingRow, other: ListingRow) -> bool:
        """Whether only fields that this reading lacks tell two offers of one thing apart."""
        if other.gone or self._lost(row) == self._lost(other):
            return False
        names = self.shared(row) & self.shared(other) - {field_of_kind(self._domain, "url")}
        return all(row.listed.get(name) == other.listed.get(name) for name in names)

    def adds_to(self, row: ListingRow, listing: Listing) -> bool:
        """Whether the listing has a field that the row was read without."""
        return not (self.fields - self.shared(row)).isdisjoint(listing.values)

    def kept(self, row: ListingRow, listing: Listing, siblings: list[ListingRow]) -> Record:
        """The values that stay in a row although this reading lacks their fields."""
        domain = self._domain
        if not (lost := self._lost(row)):
            return {}
        is_certain = (
            len(siblings) == 1 and identifier_field(domain) in self.shared(row) & listing.values.keys()
        )
        if self.adds_to(row, listing) and not is_certain:
            return {}  # The old values and the new ones may be those of two editions.
        if any(self._lost(each) != lost for each in siblings):
            return {name: value for name, value in lost.items() if name != field_of_kind(domain, "price")}
        # What describes the thing stays true. What describes the offer goes out of date.
        return {name: value for name, value in lost.items() if is_key_field(name, domain)}

    def _single(self, names: _Names) -> _Names:
        return tuple(it for it in names if self._domain.fields[it].kind not in ("people", "texts"))

    def _people(self, values: Record, names: Iterable[str]) -> set[str]:
        fields = self._domain.fields
        credits = (values.get(it) for it in names if it in fields and fields[it].kind == "people")
        return {word for people in credits for person in as_list(people) for word in folded_words(person)}

    def _listed(self, row: ListingRow) -> Record:
        return row.listed if f'"{CLEANING}"' in (row.fields or "") else listed_today(row, self._domain)

    def _lost(self, row: ListingRow) -> Record:
        if not (unread := row.listed.keys() - self.fields):
            return {}
        return {
            name: value
            for name, value in self._listed(row).items()
            if name in unread and tells_apart(name, self._domain)
        }

    def _key_fields(self, names: Iterable[str]) -> _Names:
        return tuple(sorted(name for name in names if is_key_field(name, self._domain)))

    def _digest(self, values: Record, query: str, names: _Names) -> int:
        return hash(str(description(values, names, self._domain, query, True)))

    def _index_past(self, connection: Connection) -> None:
        self._index = {}
        for (noted,) in rows(connection, "SELECT DISTINCT fields FROM listings WHERE site = ?", self._site):
            if noted is not None:
                then = frozenset(json.loads(noted))
            elif None in self._past:
                then = self._past[None]
            else:
                # Rows of an older format note nothing. Their rule had the fields that any of them has.
                then = frozenset(name for row in self._rows(connection, None) for name in row.listed)
                self._past[None] = then
            if CLEANING not in then or self._key_fields(then) != self._key_fields(self.fields):
                names = self._key_fields(then & self.fields)
                for row in self._rows(connection, noted):
                    own = self._single(names) if _is_older_import(row) else names
                    index = self._index.setdefault(own, defaultdict(list))
                    index[self._digest(self._listed(row), row.query, own)].append(row.id)

    def _rows(self, connection: Connection, noted: str | None) -> Iterator[ListingRow]:
        sql = (
            f"SELECT {COLUMNS} FROM listings "
            "WHERE site = ? AND id > ? AND coalesce(fields, '') = ? ORDER BY id LIMIT 2000"
        )
        number = 0
        while found := rows(connection, sql, self._site, number, noted or ""):
            yield from map(ListingRow.read, found)
            number = found[-1][0]
