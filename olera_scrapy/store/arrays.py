"""Reading matches and shelves as arrays. What is large is kept until the database is next written to."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from olera_scrapy.store.search import Tier
from olera_scrapy.store.shelves import BOOK, OFFER, SHELF_SIZE, STAMP
from olera_scrapy.store.sql import is_sqlite, rows, rows_in

Array = NDArray[Any]
Columns = dict[str, Array]

_MANY = 1500
"""From so many shelves on, all are read. From so many matches on, they are kept for the next page or choice."""
_MOST_KEPT = 8
_SHELVES = "SELECT books, offers FROM search_shelves WHERE id"


class Shelves:
    """`places` gives a book's place by its id, and `starts` that of its first offer by its place."""

    def __init__(self, packed: list[Any]) -> None:
        self.books, self.offers = (
            _columns(b"".join(row[at] for row in packed), record) for at, record in enumerate((BOOK, OFFER))
        )
        self.starts = np.cumsum(self.books["offers"], dtype=np.intp) - self.books["offers"]
        self.places = np.zeros(int(self.books["id"].max(initial=0)) + 1, np.int32)
        self.places[self.books["id"]] = np.arange(len(self.starts))


@dataclass
class _Kept:
    shelves: Shelves | None = None
    matches: dict[Tier, Array] = field(default_factory=dict)


@lru_cache(maxsize=1)
def kept_under(_stamp: bytes) -> _Kept:
    return _Kept()


class ArrayReader:
    """For one read transaction."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._kept = kept_under(b"".join(row[0] for row in rows(connection, f"{_SHELVES} = {STAMP}")))

    def matches(self, tier: Tier) -> Array:
        """The books' ids, in order."""
        if (ids := self._kept.matches.get(tier)) is not None:
            return ids
        sql, arguments = tier.select(self.connection)
        # One text is read much faster than its rows would be.
        joined = "group_concat(id)" if is_sqlite(self.connection) else "string_agg(CAST(id AS text), ',')"
        text = rows(self.connection, f"SELECT {joined} FROM ({sql}) AS hits", *arguments)[0][0]
        ids = np.sort(np.fromstring(text or "", np.intp, sep=","))
        if len(ids) >= _MANY:
            self._kept.matches = dict([*self._kept.matches.items(), (tier, ids)][-_MOST_KEPT:])
        return ids

    def shelves(self, ids: Array | None) -> Shelves:
        """At least those of these books. Without any, all."""
        if self._kept.shelves is None:
            if ids is not None and len(some := np.flatnonzero(np.bincount(ids // SHELF_SIZE))) < _MANY:
                return Shelves(rows_in(self.connection, f"{_SHELVES} IN (?)", some.tolist()))
            self._kept.shelves = Shelves(list(rows(self.connection, f"{_SHELVES} > {STAMP} ORDER BY id")))
        return self._kept.shelves


def _columns(data: bytes, record: dict[str, str]) -> Columns:
    table = np.frombuffer(data, np.dtype([(name, f"<{code}") for name, code in record.items()]))
    return {name: table[name].copy() for name in record}
