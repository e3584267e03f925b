"""What the user's decisions say about listings and books."""

import json
from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from olera_scrapy.domain.model import Record
from olera_scrapy.store.sql import rows, rows_in

SPLIT, JOIN, CONFIRM, KEEP_APART, PIN = "split", "join", "confirm", "keep apart", "pin"

Placement = tuple[int, int]
"""A decision and one of its parts. Listings with one placement are one book, and those with two never are."""

_DECIDED = "decided d JOIN decisions ON decisions.id = d.decision_id"


def placements(connection: Connection, listing_ids: Iterable[int]) -> dict[int, Placement]:
    """The latest decision about a listing places it."""
    sql = f"SELECT listing_id, decision_id, part FROM {_DECIDED} WHERE listing_id IN (?) AND pinned IS NULL"
    return {
        number: (decision, part) for number, decision, part in sorted(rows_in(connection, sql, listing_ids))
    }


def pinned_values(connection: Connection, book_ids: Iterable[int]) -> dict[int, Record]:
    """For the books that have any. An empty value says that the book has none."""
    if not rows(connection, "SELECT 1 FROM decisions WHERE pinned IS NOT NULL LIMIT 1"):
        return {}
    sql = (
        f"SELECT book_id, d.decision_id, pinned FROM {_DECIDED} JOIN listings ON listings.id = d.listing_id "
        "WHERE book_id IN (?) AND pinned IS NOT NULL AND NOT EXISTS (SELECT 1 FROM decided e "
        "WHERE e.decision_id = d.decision_id AND (e.part, e.listing_id) < (d.part, d.listing_id))"
    )
    found: dict[int, Record] = defaultdict(dict)
    for number, _, pinned in sorted(rows_in(connection, sql, book_ids)):
        found[number] |= json.loads(pinned)
    return dict(found)
