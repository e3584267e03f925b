"""The search of the web page and of `olera search`: exact matches, then near ones, narrowed, counted and sorted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import Connection

from olera_scrapy.errors import InputError
from olera_scrapy.integrate.listings import Book
from olera_scrapy.store.arrays import Array, ArrayReader
from olera_scrapy.store.facets import FacetChoice, count_facets
from olera_scrapy.store.hits import Hits
from olera_scrapy.store.narrowing import Narrowing, sorts_of
from olera_scrapy.store.near import A_PAGE, SoughtWords, loosened
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.search import Search, Tier
from olera_scrapy.store.sql import batched, rows_in

_BATCH = 500
_EXAMPLES = 20


@dataclass(frozen=True)
class SearchQuestion:
    criteria: Mapping[str, str]
    everything: bool = False
    """Also what is out of stock or gone."""
    near: bool = False
    """Also near matches."""
    narrowing: Narrowing = field(default_factory=Narrowing)
    sort: str = ""


@dataclass(frozen=True)
class SearchAnswer:
    books: list[Book] = field(default_factory=list)
    """Those of one page."""
    exact: int = 0
    near: int = 0
    """How many there are on all pages. The near ones come last."""
    hidden: int = 0
    """So many more would match, but are out of stock or gone."""
    meant: dict[str, str] = field(default_factory=dict)
    """The criteria as the best near matches spell them."""
    facets: dict[str, list[FacetChoice]] = field(default_factory=dict)
    currencies: list[str] = field(default_factory=list)
    currency: str = ""
    """That of the prices in the facet, and in the narrowing."""
    unrated: list[str] = field(default_factory=list)
    """The currencies that cannot be compared with it."""

    @property
    def total(self) -> int:
        return self.exact + self.near


def find(
    repository: Repository,
    question: SearchQuestion,
    *,
    limit: int = A_PAGE,
    offset: int = 0,
    facets: bool = False,
) -> SearchAnswer:
    with repository.database.read() as connection:
        found = _Matches(repository, connection, question)
        hits, total = found.hits, int(np.count_nonzero(found.hits.shown))
        near = found.hits.shown & (hits.tier >= found.first_near)
        return SearchAnswer(
            books=found.books(found.ids(offset, offset + limit)),
            exact=total - int(np.count_nonzero(near)),
            near=int(np.count_nonzero(near)),
            hidden=hits.count(hits.offers(everything=True)) - total,
            meant=found.meant(near),
            facets=count_facets(hits, repository.domain) if facets else {},
            currencies=list(hits.currencies),
            currency=hits.narrowing.currency,
            unrated=[
                it or "no named currency"
                for it in hits.currencies
                if not hits.narrowing.bounds(it, repository.rates)
            ],
        )


def find_all(repository: Repository, question: SearchQuestion) -> Iterator[Book]:
    """All the books that `find` would page through, streamed."""
    with repository.database.read() as connection:
        found = _Matches(repository, connection, question)
        for ids in batched(found.ids(0, len(found.hits.shown)), _BATCH):
            yield from found.books(ids)


class _Matches:
    def __init__(self, repository: Repository, connection: Connection, question: SearchQuestion) -> None:
        self._repository, self._connection, self._question = repository, connection, question
        self._reader, domain = ArrayReader(connection), repository.domain
        if question.sort not in (sorts := sorts_of(domain)):
            remedy = f"Sort by {', '.join(filter(None, sorts))}" if len(sorts) > 1 else "Leave out the sort"
            raise InputError(f"{domain.plural.capitalize()} cannot be sorted by {question.sort!r}. {remedy}.")
        search = Search(domain, question.criteria, include_hidden=True)
        self._readings = [SoughtWords(connection, sought, domain) for sought in search.sought]
        tiers = [self._matching(tier) for tier in search.tiers] if search.sought else None
        self.first_near = len(search.tiers)
        if tiers and question.near and all(each.words for each in self._readings):
            tiers += self._near(np.concatenate(tiers))
        self.hits = Hits(self._reader, tiers, question.narrowing, repository.rates, question.everything)

    def ids(self, start: int, end: int) -> list[int]:
        return self.hits.ordered(self.hits.shown, self._question.sort, self.first_near, start, end)

    def books(self, ids: list[int]) -> list[Book]:
        repository, narrowed = self._repository, self.hits.narrowing.with_fitting_offers
        books = repository.books_at(self._connection, ids)
        return [narrowed(it, repository.domain, repository.rates, self._question.everything) for it in books]

    def meant(self, near: Array) -> dict[str, str]:
        """The commonest spelling among the best of the near matches."""
        if not near.any():
            return {}
        ids = self.hits.ordered(near, "", self.first_near, 0, _EXAMPLES)
        sql = "SELECT id, terms, people FROM books WHERE id IN (?)"
        held = {number: (terms, people) for number, terms, people in rows_in(self._connection, sql, ids)}
        spellings = [
            {
                it.name: " ".join(_spelled(it, people if it.is_name and people else terms) or it.words)
                for it in self._readings
            }
            for terms, people in map(held.__getitem__, ids)
        ]
        return max(spellings, key=spellings.count)

    def _near(self, exact: Array) -> Iterator[Array]:
        found = set(exact[:A_PAGE].tolist())
        for _ in loosened(self._readings, found):
            ids = self._matching(Tier(tuple(part for each in self._readings for part in each.terms())))
            ids = ids[~np.isin(ids, list(found))]
            found.update(ids[:A_PAGE].tolist())
            yield ids

    def _matching(self, tier: Tier) -> Array:
        ids = self._reader.matches(tier)
        names = [each for each in self._readings if each.is_name and each.has_several_words]
        if not names:
            return ids
        sql = "SELECT id, people FROM books WHERE id IN (?) AND people != ''"
        apart = [
            number
            for number, people in rows_in(self._connection, sql, ids.tolist())
            if not all(_spelled(name, people) for name in names)
        ]
        return ids[~np.isin(ids, apart)]


def _spelled(reading: SoughtWords, people: str) -> list[str] | None:
    """The words as the first of these people has them who has them all."""
    return next(filter(None, (reading.as_in(person.split()) for person in people.split("|"))), None)
