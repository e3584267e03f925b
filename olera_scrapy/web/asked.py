"""A search as an address. The names that narrow it have a point, so that none is taken for a field's."""

from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from olera_scrapy.domain import Domain
from olera_scrapy.errors import InputError
from olera_scrapy.store.finder import SearchQuestion
from olera_scrapy.store.narrowing import (
    LABELLED,
    OPEN,
    Narrowing,
    Span,
    facet_names,
    number_text,
    sorts_of,
    span_of,
)
from olera_scrapy.store.search import searchable


@dataclass(frozen=True)
class Asked:
    question: SearchQuestion
    page: int
    facets: dict[str, str]
    problems: list[str]
    """What could not be read, and was left out."""

    def link(self, path: str = "/", page: int = 1, **changes: Any) -> str:
        """The address of this search, with some parts of its question changed."""
        query = urlencode(self.pairs(**changes) + [("page", str(page))] * (page > 1))
        return f"{path}?{query}" if query else path

    def pairs(self, **changes: Any) -> list[tuple[str, str]]:
        question = replace(self.question, **changes)
        narrowing, found = question.narrowing, list(question.criteria.items())
        found += [(f"only.{self.facets[it]}", text) for it, texts in narrowing.only.items() for text in texts]
        for name, (low, high) in (("year", narrowing.years), ("price", narrowing.prices)):
            found += (f"{name}.from", number_text(low)), (f"{name}.to", number_text(high))
        is_set = narrowing.prices != OPEN or self.question.narrowing.currency
        found.append(("price.in", narrowing.currency if is_set else ""))
        found += ("sort", question.sort), ("all", "1" * question.everything), ("near", "1" * question.near)
        return [(name, text) for name, text in found if text]


def read_asked(given: QueryParams, domain: Domain) -> Asked:
    criteria = {name: text for name in searchable(domain) if (text := " ".join(given.getlist(name)).strip())}
    facets, problems = facet_names(domain), []

    def span(facet: str) -> Span:
        try:
            low, high = (given.get(f"{facet}.{end}", "") for end in ("from", "to"))
            return span_of(facet, low, high) if facet in facets else OPEN
        except InputError as error:
            problems.append(str(error))
            return OPEN

    chosen = ((it, given.getlist(f"only.{facets[it]}")) for it in LABELLED if it in facets)
    only = {facet: tuple(dict.fromkeys(filter(None, texts))) for facet, texts in chosen}
    narrowing = Narrowing(only, span("year"), span("price"), given.get("price.in", "").upper())
    sort, page = given.get("sort", ""), given.get("page", "")
    flags = bool(given.get("all")), bool(given.get("near"))
    question = SearchQuestion(criteria, *flags, narrowing, sort if sort in sorts_of(domain) else "")
    return Asked(question, max(1, int(page[:9])) if page.isdecimal() else 1, facets, problems)
