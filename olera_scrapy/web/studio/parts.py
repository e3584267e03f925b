"""One part of a rule, results or detail, with the pages that it is worked out on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from secrets import token_hex
from typing import Literal

from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.survey import survey
from olera_scrapy.domain import Domain, Record
from olera_scrapy.errors import InputError, LearnError, LimitError
from olera_scrapy.page import Page
from olera_scrapy.web.studio.data_sheets import DataSheet, data_sheets
from olera_scrapy.web.studio.finishing import finished
from olera_scrapy.wrapper import (
    Extractor,
    LearnedExtractor,
    RecordExtractor,
    Workbench,
    offer_reader,
    parts_of,
    with_paths,
)
from olera_scrapy.wrapper.paths.extractor import OfferReader
from olera_scrapy.wrapper.paths.groups import PathGroup
from olera_scrapy.wrapper.signature import Template, names_in
from olera_scrapy.wrapper.workbench.blank_slots import lean

MOST_PAGES = 30


@dataclass(frozen=True, eq=False)
class Opened:
    page: Page
    label: str
    table: RecordTable | None
    """What the fitted models make of the page with no rule. It suggests names, gives examples and shows misses."""
    data: Sequence[DataSheet] = ()
    id: str = field(default_factory=lambda: token_hex(4))

    @cached_property
    def guessed(self) -> list[Record]:
        return [self.table.record(row) for row in self.table.rows] if self.table else []


def opened(page: Page, label: str, domain: Domain, *, detail: bool) -> Opened:
    if not page.html.strip() or "\0" in page.html[:1000]:
        raise InputError(f"{label} is empty, or is no HTML. Save the page from your browser as HTML.")
    try:
        table = survey([page], domain, Known((), domain), single=detail or None)
    except LearnError:
        table = None
    return Opened(page, label, table, data_sheets(page, domain))


@dataclass(frozen=True)
class RulePart:
    extractor: Extractor = field(default_factory=lambda: Extractor(()))
    training: tuple[Opened, ...] = ()
    trials: tuple[Opened, ...] = ()
    """Pages that the rule is tried on, and learns nothing from."""
    paths: tuple[PathGroup, ...] = ()
    offers: OfferReader | None = None
    origin: Literal["given", "taught", "enclosed"] = "given"
    """Where the templates are from. Given ones, as those of a rule that was opened, are never learned anew."""

    @cached_property
    def signatures(self) -> Extractor:
        """`extractor` as it is saved."""
        names = [name for it in self.extractor.templates for name in names_in(it.signature)]
        # Columns that share a name are as many values as these pages happen to show.
        relearn = self.origin == "enclosed" or (self.origin == "taught" and len(set(names)) < len(names))
        return finished(self.extractor, self.bench.pages, relearn=relearn)

    @cached_property
    def whole(self) -> LearnedExtractor:
        return with_paths(self.signatures, self.paths, self.offers)

    @property
    def is_empty(self) -> bool:
        return not (self.extractor.templates or self.paths)

    def holding(self, extractor: RecordExtractor) -> "RulePart":
        signatures, paths = parts_of(extractor)
        return replace(
            self, extractor=signatures, paths=paths, offers=offer_reader(extractor), origin="given"
        )

    def reads_as(self, other: "RulePart") -> bool:
        return self._reading == other._reading

    @cached_property
    def _reading(self) -> tuple[tuple[Template, ...], tuple[PathGroup, ...], OfferReader | None]:
        return lean(self.extractor).templates, self.paths, self.offers

    @property
    def pages(self) -> tuple[Opened, ...]:
        return self.training + self.trials

    @cached_property
    def bench(self) -> Workbench:
        return Workbench([each.page for each in self.training], self.extractor)

    def page(self, page_id: str) -> Opened:
        for each in self.pages:
            if each.id == page_id:
                return each
        raise InputError("That page is not open any more. Choose another.")

    def worked(self, step: Callable[[Workbench], Workbench]) -> "RulePart":
        return self.with_bench(step(self.bench))

    def with_bench(self, bench: Workbench) -> "RulePart":
        return replace(self, extractor=bench.with_blank_slots().extractor)

    def reopened(self) -> "RulePart":
        return self.with_bench(self.bench)

    def without(self, page: Opened) -> "RulePart":
        training, trials = ([it for it in some if it is not page] for some in (self.training, self.trials))
        return replace(self, training=tuple(training), trials=tuple(trials))

    def showing(self, page: Opened) -> "RulePart":
        """With this among the training pages, and the rule as it is."""
        if page in self.training:
            return self
        return replace(self.without(page), training=(*self.training, page))

    def learning(self, page: Opened) -> "RulePart":
        return self.showing(page).with_bench(self.bench.add_page(page.page))

    def adding(self, pages: Sequence[Opened], *, trial: bool) -> "RulePart":
        if len(self.pages) + len(pages) > MOST_PAGES:
            raise LimitError(f"The studio holds up to {MOST_PAGES} pages. Close some first.")
        if trial:
            return replace(self, trials=(*self.trials, *pages))
        part = self
        for page in pages:
            # A rule that was just opened must first be seen as it is.
            part = part.learning(page) if self.training else part.showing(page)
        return part if self.training else part.reopened()
