"""Queries, their pages, and what the pages of one query have shown."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Query:
    form: str
    values: tuple[tuple[str, str], ...] = ()
    """Sorted pairs of dimension name and value. Empty for the blank query."""

    def narrowed(self, values: Mapping[str, str]) -> Query:
        return Query(self.form, tuple(sorted({**dict(self.values), **values}.items())))


@dataclass(frozen=True)
class Step:
    query: Query
    number: int = 1
    """The result page, from 1."""


class Proposal(NamedTuple):
    """A step, and how many new records it promises."""

    promise: float
    step: Step


class Answer(NamedTuple):
    """One fetched page, as it was when it arrived."""

    step: Step
    records: tuple[int, ...]
    new: int
    total: int | None
    more: bool
    failed: bool


def is_round(count: int) -> bool:
    """Whether a programmer might have chosen this number as a limit."""
    return count % 50 == 0 or count in (25, 99, 128, 255, 256, 512, 999, 1024, 9999)


class Run:
    """The paging of one query."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.pages = 0
        self.shown = 0
        self.distinct = 0
        """Less than `shown` where a page has several offers of one record."""
        self.last_new = 0
        self.ended = False
        self.broken = False
        """It ended in errors or in a loop, so there may be more."""
        self.first_page: int | None = None
        """A fingerprint of the first page's records."""
        self.early: dict[int, Answer] = {}
        """Pages that were reported before the page ahead of them, by number."""
        self._total: int | None = None
        self._total_is_false = False
        self._fingerprints: set[int] = set()

    @property
    def next_step(self) -> Step:
        return Step(self.query, self.pages + 1)

    @property
    def total(self) -> int | None:
        """The number of matches that the site gave, unless its pages belie it."""
        return None if self._total_is_false else self._total

    @property
    def cut_short(self) -> bool:
        """Whether it ended well before its total. A few records may merely have been unreadable."""
        return self.ended and self.total is not None and self.shown < 0.98 * self.total

    def has(self, number: int) -> bool:
        return number <= self.pages

    def add(self, answer: Answer) -> None:
        """Takes the page that comes next."""
        if answer.failed:
            self.ended = self.broken = True
            return
        number, records, total, more = answer.step.number, answer.records, answer.total, answer.more
        fingerprint = hash(frozenset(records))
        self.pages, self.last_new = number, answer.new
        if records and fingerprint in self._fingerprints:
            self.ended = self.broken = True
            return
        self._fingerprints.add(fingerprint)
        if number == 1 and records:
            self.first_page = fingerprint
        self.shown += len(records)
        self.distinct += len(set(records))
        self.ended, self.broken = not (more and records), False
        if records and total is not None:
            overrun = self.shown > total or (more and self.shown == total)
            # A count that keeps just ahead of the pages is no total.
            crept = self._total is not None and self._total <= self.shown - len(records) + 1 < total
            self._total_is_false |= overrun or crept
            self._total = total
