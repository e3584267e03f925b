"""Giving each new or changed listing its book."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import count

from sqlalchemy import Connection

from olera_scrapy.bibliographic.terms import EDITION, RECORD_ID, SERIES, SUBTITLE, VOLUME
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.integrate.clusters import Member, cluster
from olera_scrapy.integrate.identifiers import identifier_of
from olera_scrapy.integrate.matching import block_keys, matcher_for
from olera_scrapy.store.anchors import Anchors
from olera_scrapy.store.decided import Placement, placements
from olera_scrapy.store.indexing import write_books
from olera_scrapy.store.rows import COLUMNS, ListingRow, listing_rows, update_rows
from olera_scrapy.store.sql import rows, rows_in, run

LARGEST_BLOCK = 200
"""A key that more unidentified listings share tells nothing, and is not used."""

_INSERT = f"INSERT INTO listings ({COLUMNS}) VALUES ({', '.join('?' * len(COLUMNS.split()))})"
_LEAVE_BLOCK = "DELETE FROM blocks WHERE key = ? AND identified IN (0, 1, 2) AND listing_id = ?"
_STATE = (
    "SELECT (SELECT max(id) FROM listings), (SELECT max(id) FROM books), "
    "(SELECT value FROM olera WHERE name = 'last book'), (SELECT max(id) FROM decisions)"
)
_NOTE_LAST_BOOK = (
    "INSERT INTO olera VALUES ('last book', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
)


class Linker:
    """One batch of writes, inside a write transaction."""

    def __init__(self, connection: Connection, domain: Domain) -> None:
        self._connection, self._domain = connection, domain
        self._matcher = matcher_for(domain)
        listing, book, deleted, self._any_decided = rows(connection, _STATE)[0]
        # The id of a book that has been deleted is not given again.
        self._last_book = max(book or 0, int(deleted or 0))
        self.listing_ids, self._book_ids = count((listing or 0) + 1), count(self._last_book + 1)
        self._new_books: dict[int, str | None] = {}
        self._reread: set[int] = set()
        """The books whose listings are not all at hand."""
        self._left: set[int] = set()
        """The books that have lost a listing."""

    def save(self, new: Sequence[ListingRow], changed: Sequence[tuple[ListingRow, Record]]) -> int:
        """Store new rows, and changed ones with their former values. Gives the growth in books."""
        moved = [
            (row, before)
            for row, before in changed
            if RECORD_ID in before or self._described(row.values) != self._described(before)
        ]
        arrivals = [*new, *(row for row, _ in moved)]
        names = {row.id: identifier_of(row.values, self._domain) for row in arrivals}
        placed = self._placements(row.id for row, _ in moved)
        self._reread.update(row.book_id for row, _ in changed)
        unsettled = set()
        for row, before in moved:
            name = identifier_of(before, self._domain)
            if name or names[row.id] or row.id in placed:
                unsettled.add(row.book_id)
            # With another identifier and another name it is another book, which must not have this id.
            is_renamed = before.get(self._domain.name_field) != row.values.get(self._domain.name_field)
            if name not in (None, names[row.id]) and is_renamed and row.id not in placed:
                self._left.add(row.book_id)
                row.book_id = 0
        unsettled |= self._place([(row, names[row.id]) for row in arrivals if not row.book_id])
        run(self._connection, _INSERT, [row.written() for row in new])
        update_rows(self._connection, (row for row, _ in changed))

        left = [(key, row.id) for row, before in moved for key in block_keys(self._matcher, before)]
        run(self._connection, _LEAVE_BLOCK, left)
        touched, loose = self.enter_blocks(arrivals)
        touched |= {key for key, _ in left} | self._settle(unsettled, set(names))
        self._regroup(touched, loose, len(arrivals))
        return self._write_books(arrivals)

    def remove(self, stored: Sequence[ListingRow]) -> None:
        """Delete rows, and undo the matches that were made through them."""
        left = [(key, row.id) for row in stored for key in block_keys(self._matcher, row.values)]
        run(self._connection, "DELETE FROM listings WHERE id = ?", [(row.id,) for row in stored])
        for table in ("history", "decided"):
            run(self._connection, f"DELETE FROM {table} WHERE listing_id = ?", [(row.id,) for row in stored])
        run(self._connection, _LEAVE_BLOCK, left)
        self._left.update(row.book_id for row in stored)
        touched = {key for key, _ in left} | self._settle(set(self._left), set())
        self._regroup(touched, set(), len(stored))
        self._write_books([])

    def inherit(self, doubles: Sequence[tuple[int, ListingRow]]) -> None:
        """The decisions about each id hold from now on for the row that it has turned out to be."""
        if self._any_decided:
            sql = (
                "INSERT INTO decided SELECT ?, decision_id, part FROM decided "
                "WHERE listing_id = ? ON CONFLICT DO NOTHING"
            )
            run(self._connection, sql, [(row.id, number) for number, row in doubles])
            self.reconsider(listing_rows(self._connection, "id", {row.id for _, row in doubles}))

    def reconsider(self, stored: Sequence[ListingRow]) -> None:
        """Place rows again, after a decision about them was made or taken back."""
        left = [(key, row.id) for row in stored for key in block_keys(self._matcher, row.values)]
        run(self._connection, _LEAVE_BLOCK, left)
        touched, loose = self.enter_blocks(stored)
        touched |= self._settle({row.book_id for row in stored}, set())
        self._regroup(touched, loose, len(stored))
        self.refresh(row.book_id for row in stored)

    def settle_anchors(self, book_ids: Collection[int]) -> None:
        """For a rebuild: sort again those listings of these books that an identifier or a decision places."""
        self._settle(set(book_ids), set())
        self._write_books([])

    def settle_others(self, book_ids: Collection[int]) -> None:
        """For a rebuild, once all anchors are settled."""
        found = listing_rows(self._connection, "book_id", book_ids)
        loose = {row.id for row in found if not identifier_of(row.values, self._domain)}
        self._regroup(set(), loose - self._placements(loose).keys(), 0)
        self._write_books([])

    def enter_blocks(self, stored: Sequence[ListingRow]) -> tuple[set[int], set[int]]:
        """Gives their keys, and the ids of those that neither an identifier nor a decision places."""
        placed = self._placements(row.id for row in stored)
        kinds = {
            row.id: 1 if identifier_of(row.values, self._domain) else 2 * (row.id in placed) for row in stored
        }
        joined = [
            (key, kinds[row.id], row.id) for row in stored for key in block_keys(self._matcher, row.values)
        ]
        run(self._connection, "INSERT INTO blocks VALUES (?, ?, ?)", joined)
        return {entry[0] for entry in joined}, {number for number, kind in kinds.items() if not kind}

    def reserve_ids(self) -> None:
        """Call it before books are deleted."""
        run(self._connection, _NOTE_LAST_BOOK, [(str(self._last_book),)])

    def refresh(self, book_ids: Iterable[int]) -> None:
        """Bring the search terms of these books up to date."""
        self._reread.update(book_ids)
        self._write_books([])

    def _described(self, values: Record) -> Record:
        fields = self._domain.fields
        return {
            name: value
            for name, value in values.items()
            if name in (SUBTITLE, EDITION, VOLUME, SERIES)
            or (name in fields and (fields[name].role != "offer" or fields[name].kind == "url"))
        }

    def _placements(self, listing_ids: Iterable[int]) -> dict[int, Placement]:
        return placements(self._connection, listing_ids) if self._any_decided else {}

    def _new_book(self, identifier: str | None = None) -> int:
        self._new_books[number := next(self._book_ids)] = identifier
        return number

    def _place(self, homeless: Sequence[tuple[ListingRow, str | None]]) -> set[int]:
        """Give each row a book by its identifier alone. Gives the books where that may not be the last word."""
        names = Counter(name for _, name in homeless if name)
        known = dict(
            rows_in(self._connection, "SELECT identifier, id FROM books WHERE identifier IN (?)", names)
        )
        if self._any_decided:
            sql = "SELECT identifier, book_id FROM claims WHERE identifier IN (?)"
            known.update(rows_in(self._connection, sql, names))
        unsettled = set(known.values())
        self._reread |= unsettled
        for row, name in homeless:
            row.book_id = known.get(name) or self._new_book(name)
            if name and names[name] > 1:
                known[name] = row.book_id
                unsettled.add(row.book_id)
        return unsettled

    def _settle(self, books: set[int], arrived: set[int]) -> set[int]:
        """Gives the keys of the listings that moved, since those that had joined them must be matched again."""
        anchors = Anchors(
            self._connection, self._domain, self._new_books, any_decided=bool(self._any_decided)
        )
        moves = anchors.settle(books, arrived, self._new_book)
        self._relocate([(each.id, each.book_id, home) for each, home in moves])
        return {key for each, _ in moves for key in block_keys(self._matcher, each.values)}

    def _relocate(self, moves: list[tuple[int, int, int]]) -> None:
        """Each is a listing, its book, and its book from now on."""
        self._left.update(old for _, old, _ in moves)
        self._reread.update(new for _, _, new in moves)
        run(
            self._connection,
            "UPDATE listings SET book_id = ? WHERE id = ?",
            [(new, n) for n, _, new in moves],
        )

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
        shared: dict[int, set[int]] = defaultdict(set)
        sql = "SELECT key, listing_id FROM blocks WHERE key IN (?) AND identified > 0"
        for key, number in rows_in(self._connection, sql, used):
            shared[number].add(key)
        placed = self._placements(shared)

        def member(row: ListingRow, some: set[int], home: int) -> Member:
            origins = row.origins if placed and (row.id in placed or not home) else frozenset()
            return Member(row.id, row.site, row.values, row.given, frozenset(some), home, origins)

        members = [member(row, keys[number] & used, 0) for number, row in found.items()]
        members += [member(row, shared[number], row.book_id) for number, row in self._load(shared).items()]
        self._move(found, members)

    def _move(self, found: dict[int, ListingRow], members: list[Member]) -> None:
        held = {row.book_id for row in found.values()}
        sql = "SELECT id FROM books WHERE id IN (?) AND identifier IS NULL"
        free = {number for (number,) in rows_in(self._connection, sql, held - self._new_books.keys())}
        free |= {number for number in held & self._new_books.keys() if self._new_books[number] is None}
        moves = []
        for group in sorted(cluster(members, self._domain), key=lambda it: (-len(it.ids), min(it.ids))):
            # A book keeps its id where it can.
            home = (
                group.home or min({found[n].book_id for n in group.ids} & free, default=0) or self._new_book()
            )
            free.discard(home)
            moves += [(n, found[n].book_id, home) for n in group.ids if found[n].book_id != home]
        self._relocate(moves)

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
        return {row.id: row for row in listing_rows(self._connection, "id", ids)}

    def _write_books(self, arrivals: Sequence[ListingRow]) -> int:
        if self._left - self._new_books.keys():
            self.reserve_ids()
        reread = self._reread | self._left
        return write_books(self._connection, self._domain, self._new_books, reread, arrivals)
