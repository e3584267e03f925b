"""Listings stored without a link, as from the page of a sole hit. With a list's link they have another key."""

import json
from collections import defaultdict

from sqlalchemy import Connection

from olera_scrapy.domain.model import NO_URL, TITLE_URL, Domain, Record
from olera_scrapy.domain.values import title_link
from olera_scrapy.integrate.listings import Listing
from olera_scrapy.store.keys import description, is_key_field, is_telling
from olera_scrapy.store.rows import ListingRow
from olera_scrapy.store.sql import rows


class Unlinked:
    """Those of one site. They are read from the database when a linked listing first turns out to be new."""

    def __init__(self, domain: Domain, site: str) -> None:
        self._domain, self._site, self._is_read = domain, site, False
        self._by_name: dict[int, set[int]] = defaultdict(set)

    def _name(self, values: Record) -> int:
        return hash(str(values.get(self._domain.name_field)))

    def add(self, number: int, values: Record) -> None:
        if self._is_read and not title_link(values, self._domain):
            self._by_name[self._name(values)].add(number)

    def like(self, connection: Connection, listing: Listing) -> list[int]:
        """The ids of those with the name of a listing that has a link."""
        if (self._is_read and not self._by_name) or not title_link(listing.values, self._domain):
            return []
        if not self._is_read:
            self._is_read = True
            sql = "SELECT id, clean FROM listings WHERE site = ? AND (clean NOT LIKE ? OR clean LIKE ?)"
            for number, clean in rows(
                connection, sql, self._site, '%"url":%', f'%"{TITLE_URL}":%"{NO_URL}"%'
            ):
                self.add(number, json.loads(clean))
        return sorted(self._by_name.get(self._name(listing.values), ()))

    def is_same(self, row: ListingRow, listing: Listing) -> bool:
        """Whether the row says all that the listing does about the thing, but for the link."""
        domain, values = self._domain, listing.values
        if title_link(row.listed, domain) or not is_telling(values, domain):
            return False
        names = [name for name in values if name != "url" and is_key_field(name, domain)]
        old, new = (description(one, names, domain, "", True) for one in (row.listed, values))
        return old == new
