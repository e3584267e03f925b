"""Giving each new or changed listing its book."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.integrate.clusters import Member, cluster
from olera_scrapy.integrate.matching import block_keys, matcher_for
from olera_scrapy.store.indexing import write_books
from olera_scrapy.store.keys import identifier_field
from olera_scrapy.store.rows import COLUMNS, ListingRow
from olera_scrapy.store.sql import rows, rows_in, run

LARGEST_BLOCK = 200
"""A key that more unidentified listings share tells nothing, and is not used."""

_INSERT = f"INSERT INTO listings ({COLUMNS}) VALUES ({', '.join('?' * len(COLUMNS.split()))})"
_UPDATE = f"UPDATE listings SET {', '.join(f'{name} = ?' for name in COLUMNS.split(', ')[1:])} WHERE id = ?"
_LEAVE_BLOCK = "DELETE FROM blocks WHERE key = ? AND identified IN (0, 1) AND listing_id = ?"


class Linker:
    """One batch of writes, inside a write transaction."""

    def __init__(self, connection: Connection, domain: Domain) -> None:
        self._connection, self._domain = connection, domain
        self._matcher, self._identifier = matcher_for(domain), identifier_field(domain)
        last = rows(connection, "SELECT (SELECT max(id) FROM listings), (SELECT max(id) FROM books)")[0]
        self.listing_ids, self._book_ids = count((last[0] or 0) + 1), count((last[1] or 0) + 1)
        self._new_books: dict[int, str | None] = {}
        self._reread: set[int] = set()
        """The books whose listings are not all at hand."""

    def save(self, new: Sequence[ListingRow], changed: Sequence[tuple[ListingRow, Record]]) -> int:
        """Store new rows, and changed ones with their former values. Gives the growth in books."""
        moved = [
            (row, before) for row, before in changed if self._described(row.values) != self._described(before)
        ]
        arrivals = [*new, *(row for row, _ in moved)]
        self._reread.update(row.book_id for row, _ in changed)
        for row, before in moved:
            if before.get(self._identifier):
                row.book_id = 0
        self._place_identified(arrivals)
        keys = {row.id: block_keys(self._matcher, row.values) for row in arrivals}
        for row in arrivals:
            if not row.book_id:
                row.book_id = self._new_book(None)
        run(self._connection, _INSERT, [row.written() for row in new])
        run(self._connection, _UPDATE, [(*row.written()[1:], row.id) for row, _ in changed])

        left = [(key, row.id) for row, before in moved for key in block_keys(self._matcher, before)]
        run(self._connection, _LEAVE_BLOCK, left)
        joined = [
            (key, int(self._identifier in row.values), row.id) for row in arrivals for key in keys[row.id]
        ]
        run(self._connection, "INSERT INTO blocks VALUES (?, ?, ?)", joined)
        loose = {row.id for row in arrivals if self._identifier not in row.values}
        self._regroup({entry[0] for entry in (*left, *joined)}, loose, len(arrivals))
        return self._write_books(arrivals)

    def remove(self, stored: Sequence[ListingRow]) -> None:
        """Delete rows, and undo the matches that were made through them."""
        left = [(key, row.id) for row in stored for key in block_keys(self._matcher, row.values)]
        run(self._connection, "DELETE FROM listings WHERE id = ?", [(row.id,) for row in stored])
        run(self._connection, "DELETE FROM history WHERE listing_id = ?", [(row.id,) for row in stored])
        run(self._connection, _LEAVE_BLOCK, left)
        self._regroup({key for key, _ in left}, set(), len(stored))
        self.refresh(row.book_id for row in stored)

    def refresh(self, book_ids: Iterable[int]) -> None:
        """Bring the search terms of these books up to date."""
        self._reread.update(book_ids)
        self._write_books([])

    def _described(self, values: Record) -> Record:
        fields = self._domain.fields
        return {
            name: value
            for name, value in values.items()
            if name in fields and (fields[name].role != "offer" or fields[name].kind == "url")
        }

    def _new_book(self, identifier: str | None) -> int:
        self._new_books[number := next(self._book_ids)] = identifier
        return number

    def _place_identified(self, arrivals: Sequence[ListingRow]) -> None:
        named = [
            (row, str(row.values[self._identifier])) for row in arrivals if self._identifier in row.values
        ]
        sql = "SELECT identifier, id FROM books WHERE identifier IN (?)"
        known = dict(rows_in(self._connection, sql, {name for _, name in named}))
        self._reread.update(known.values())
        for row, name in named:
            if name not in known:
                known[name] = self._new_book(name)
            row.book_id = known[name]

    def _regroup(self, touched: set[int], arrived: set[int], batch_size: int) -> None:
        """Cluster again all unidentified listings that the touched keys reach, directly or through others."""
        found: dict[int, ListingRow] = {}
        keys: dict[int, set[int]] = {}
        crowded: set[int] = set()
        asked: set[int] = set()
        waiting, wanted = touched, set(arrived)
        while waiting or wanted:
            for key, ids in self._unidentified(waiting, LARGEST_BLOCK + batch_size + 1).items():
                if len(ids) > LARGEST_BLOCK:
                    crowded.add(key)
                # A block that has only just outgrown the limit takes back the matches made through it.
                if len(ids) <= LARGEST_BLOCK + (batch_size if key in touched else 0):
                    wanted.update(ids)
            asked |= waiting
            fresh = self._load(wanted - found.keys())
            found |= fresh
            keys |= {number: block_keys(self._matcher, row.values) for number, row in fresh.items()}
            waiting, wanted = {key for number in fresh for key in keys[number]} - asked, set()
        if not found:
            return
        used = {key for some in keys.values() for key in some} - crowded
        members = [Member(n, row.site, row.values, frozenset(keys[n] & used)) for n, row in found.items()]
        shared: dict[int, set[int]] = defaultdict(set)
        sql = "SELECT key, listing_id FROM blocks WHERE key IN (?) AND identified = 1"
        for key, number in rows_in(self._connection, sql, used):
            shared[number].add(key)
        homes = {}
        for number, row in self._load(shared).items():
            homes[name := str(row.values[self._identifier])] = row.book_id
            members.append(Member(number, row.site, row.values, frozenset(shared[number]), name))
        self._move(found, members, homes)

    def _move(self, found: dict[int, ListingRow], members: list[Member], homes: dict[str, int]) -> None:
        held = {row.book_id for row in found.values()}
        sql = "SELECT id FROM books WHERE id IN (?) AND identifier IS NULL"
        free = {number for (number,) in rows_in(self._connection, sql, held - self._new_books.keys())}
        free |= {number for number in held & self._new_books.keys() if not self._new_books[number]}
        moves = []
        for group in cluster(members, self._domain):
            if group.identifier:
                home = homes[group.identifier]
            else:
                # A book keeps its id where it can.
                home = min({found[n].book_id for n in group.ids} & free, default=0) or self._new_book(None)
                free.discard(home)
            for number in group.ids:
                if found[number].book_id != home:
                    self._reread.update((found[number].book_id, home))
                    moves.append((home, number))
        run(self._connection, "UPDATE listings SET book_id = ? WHERE id = ?", moves)

    def _unidentified(self, keys: set[int], limit: int) -> dict[int, list[int]]:
        """The unidentified listings under each key that has any, up to `limit` of them."""
        found: dict[int, list[int]] = defaultdict(list)
        sql = "SELECT key, listing_id FROM blocks WHERE key IN (?) AND identified = 0"
        most = 4 * limit + 4 * len(keys)
        entries = rows_in(self._connection, f"{sql} LIMIT {most}", keys)
        if len(entries) >= most:
            # Some block is huge, and must not be read to its end.
            entries = [
                entry for key in keys for entry in rows_in(self._connection, f"{sql} LIMIT {limit}", [key])
            ]
        for key, number in entries:
            found[key].append(number)
        return found

    def _load(self, ids: Iterable[int]) -> dict[int, ListingRow]:
        found = rows_in(self._connection, f"SELECT {COLUMNS} FROM listings WHERE id IN (?)", ids)
        return {row.id: row for row in map(ListingRow.read, found)}

    def _write_books(self, arrivals: Sequence[ListingRow]) -> int:
        return write_books(self._connection, self._domain, self._new_books, self._reread, arrivals)
