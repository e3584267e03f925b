"""A search site without HTTP, with the habits of real servers, and a loop that drives a planner."""

from __future__ import annotations

import random
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from olera_scrapy.domain.model import Record, load_domain
from olera_scrapy.domain.text import words
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner import Planner, Step

Book = dict[str, str]
KEYWORD = (Dimension("q", "keyword"),)
FOUR_BOXES = tuple(Dimension(name, name) for name in ("author", "title", "publisher", "isbn"))
YEARS = (Dimension("from", "year", bound="from"), Dimension("to", "year", bound="to"))


def made_up_books(count: int, seed: int = 0) -> list[Book]:
    """Titles of Zipf-distributed words, by authors of whom a few write much."""
    rng = random.Random(seed)

    def coin() -> str:
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 4)))

    def zipf(items: Sequence[str], offset: int = 1) -> Callable[[int], list[str]]:
        weights = list(accumulate(1 / (rank + offset) for rank in range(len(items))))
        return lambda number: rng.choices(items, cum_weights=weights, k=number)

    title_words = zipf(["the", "of", "and", "a", "in", "life", *(coin() for _ in range(2 * count + 500))])
    given = zipf(["john", "mary", "j", "david", *(coin() for _ in range(count // 10 + 50))], 5)
    authors = zipf([f"{given(1)[0]} {coin()}".title() for _ in range(count)], 20)
    publishers = zipf([f"{coin()} {rng.choice(['press', 'books'])}".title() for _ in range(count // 20 + 5)])
    return [
        {
            "title": " ".join(title_words(rng.randint(1, 7))).capitalize(),
            "author": authors(1)[0],
            "isbn": str(9780000000000 + number),
            "publisher": publishers(1)[0],
            "published": str(2020 - int(rng.expovariate(1 / 15))),
            "subject": f"shelf{rng.randrange(12)}",
        }
        for number in range(count)
    ]


@dataclass
class Site:
    books: Sequence[Book]
    dimensions: Sequence[Dimension] = KEYWORD
    page_size: int = 20
    cap: int | None = 200
    blank: bool = False
    wildcard: str | None = None
    totals: str = "true"
    """Or "none"; "capped": never above the cap; "ahead": one more than has been shown."""
    order: str = "fixed"
    """Or "relevance": short records first; "random": another order for each query."""
    substrings: bool = False
    any_word: bool = False
    min_length: int = 0
    stop_words: Sequence[str] = ()
    needs_text: bool = False
    ignored: Sequence[str] = ()
    searched: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The fields that a dimension searches, where they are not those of its concept."""
    shown_fields: Sequence[str] = ("title", "author", "isbn")

    def __post_init__(self) -> None:
        self._by_name = {dimension.name: dimension for dimension in self.dimensions}
        self._texts: dict[str, list[str]] = {}
        self._index: dict[tuple[str, str], set[int]] = defaultdict(set)
        for name, dimension in self._by_name.items():
            fields = self.searched.get(name) or load_domain().concepts[dimension.concept or ""].fields
            self._texts[name] = [" ".join(book.get(one, "") for one in fields).lower() for book in self.books]
            for number, text in enumerate(self._texts[name]):
                for word in words(text):
                    self._index[name, word].add(number)

    def record(self, number: int) -> Record:
        book = self.books[number]
        shown = (name for name in self.shown_fields if book.get(name))
        return {name: book[name].split(" & ") if name == "author" else book[name] for name in shown}

    def answer(self, step: Step) -> tuple[list[int], int | None, bool] | None:
        """The records, the total and whether there is a next page. None is an error."""
        hits = self.hits(step)
        end = step.number * self.page_size
        reachable = hits[: self.cap]
        totals = {"true": len(hits), "none": None, "capped": len(reachable), "ahead": min(len(hits), end + 1)}
        return reachable[end - self.page_size : end], totals[self.totals], end < len(reachable)

    def hits(self, step: Step) -> list[int]:
        values = {name: value for name, value in step.query.values if name not in self.ignored}
        has_text = any(not (self._by_name[name].choices or self._by_name[name].bound) for name in values)
        if not (step.query.values or self.blank) or (self.needs_text and not has_text):
            return []
        matches = [self._matches(self._by_name[name], value) for name, value in values.items()]
        hits = sorted(set.intersection(*matches)) if matches else list(range(len(self.books)))
        if self.order == "relevance":
            hits.sort(key=lambda number: len(self.books[number]["title"]))
        elif self.order == "random":
            random.Random(str(step.query)).shuffle(hits)
        return hits

    def _matches(self, dimension: Dimension, value: str) -> set[int]:
        texts = self._texts[dimension.name]
        if dimension.bound:
            sign = 1 if dimension.bound == "from" else -1
            return {n for n, text in enumerate(texts) if text and sign * (float(text) - float(value)) >= 0}
        if value == self.wildcard:
            return set(range(len(texts)))
        found = [
            {n for n, text in enumerate(texts) if word in text}
            if self.substrings
            else self._index.get((dimension.name, word), set())
            for word in words(value)
            if len(word) >= self.min_length and word not in self.stop_words
        ]
        return (set.union if self.any_word else set.intersection)(*found) if found else set()


@dataclass
class Crawl:
    """Drives a planner as the crawler does, with several steps in flight."""

    sites: Mapping[str, Site]
    """One site's forms, by key."""
    planner: Planner = field(default_factory=lambda: Planner(load_domain()))
    in_flight: int = 4

    def __post_init__(self) -> None:
        self.steps: list[Step] = []
        self.seen: dict[int, Record] = {}
        self.progress: list[int] = []
        self.empty_pages = 0
        self._flying: deque[Step] = deque()
        self._is_fed = False
        for key, site in self.sites.items():
            self.planner.add_form(key, site.dimensions)

    @property
    def share(self) -> float:
        return len(self.seen) / max(len(site.books) for site in self.sites.values())

    def pages_for(self, share: float) -> int | None:
        wanted = share * max(len(site.books) for site in self.sites.values())
        return next((pages for pages, seen in enumerate(self.progress, 1) if seen >= wanted), None)

    def run(self, budget: int = 100_000) -> Crawl:
        while len(self.steps) < budget:
            while len(self._flying) < self.in_flight and (step := self.planner.choose()):
                self._flying.append(step)
            if not self._flying:
                break
            self.fetch(self._flying.popleft())
        return self

    def fetch(self, step: Step) -> None:
        site = self.sites[step.query.form]
        answer = site.answer(step)
        numbers, total, more = answer or ([], None, False)
        for number in numbers:
            self.seen[number] = site.record(number)
            if self._is_fed:
                self.planner.know(number, self.seen[number])
        outcome = "error" if answer is None else "results" if numbers else "no-results"
        self.planner.observe(step, numbers, total=total, more=more, outcome=outcome)
        if not self._is_fed and self.planner.wants_records:
            self._is_fed = True
            for number, record in self.seen.items():
                self.planner.know(number, record)
        self.steps.append(step)
        self.progress.append(len(self.seen))
        self.empty_pages += not numbers
