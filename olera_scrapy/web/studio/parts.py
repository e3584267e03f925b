"""One part of a rule, results or detail, with the pages that it is worked out on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from secrets import token_hex

from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.survey import survey
from olera_scrapy.domain import Domain, Record
from olera_scrapy.errors import InputError, LearnError, LimitError
from olera_scrapy.page import Page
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

MOST_PAGES = 30


@dataclass(frozen=True, eq=False)
class Opened:
    page: Page
    label: str
    guessed: Sequence[Record]
    """The records that the page seems to hold, found with no rule. They suggest names and show misses."""
    id: str = field(default_factory=lambda: token_hex(4))


def opened(page: Page, label: str, domain: Domain, *, detail: bool) -> Opened:
    if not page.html.strip() or "\0" in page.html[:1000]:
        raise InputError(f"{label} is empty, or is no HTML. Save the page from your browser as HTML.")
    try:
        table = survey([page], domain, Known((), domain), single=detail or None)
    except LearnError:
        return Opened(page, label, ())
    return Opened(page, label, [table.record(row) for row in table.rows])


@dataclass(frozen=True)
class RulePart:
    extractor: Extractor = field(default_factory=lambda: Extractor(()))
    training: tuple[Opened, ...] = ()
    trials: tuple[Opened, ...] = ()
    """Pages that the rule is tried on, and learns nothing from."""
    paths: tuple[PathGroup, ...] = ()
    """They read embedded data, which has no place on the page to click, and so are only carried along."""
    offers: OfferReader | None = None

    @property
    def whole(self) -> LearnedExtractor:
        return with_paths(self.extractor, self.paths, self.offers)

    def holding(self, extractor: RecordExtractor) -> "RulePart":
        signatures, paths = parts_of(extractor)
        return replace(self, extractor=signatures, paths=paths, offers=offer_reader(extractor))

    def reads_as(self, other: "RulePart") -> bool:
        return (self.extractor.templates, self.paths) == (other.extractor.templates, other.paths)

    @property
    def pages(self) -> tuple[Opened, ...]:
        return self.training + self.trials

    @property
    def bench(self) -> Workbench:
        return Workbench([each.page for each in self.training], self.extractor)

    def page(self, page_id: str) -> Opened:
        for each in self.pages:
            if each.id == page_id:
                return each
        raise InputError("That page is not open any more. Choose another.")

    def worked(self, step: Callable[[Workbench], Workbench]) -> "RulePart":
        return replace(self, extractor=step(self.bench).extractor)

    def without(self, page: Opened) -> "RulePart":
        training, trials = ([it for it in some if it is not page] for some in (self.training, self.trials))
        return replace(self, training=tuple(training), trials=tuple(trials))

    def showing(self, page: Opened) -> "RulePart":
        """With this among the training pages, and the rule as it is."""
        if page in self.training:
            return self
        return replace(self.without(page), training=(*self.training, page))

    def learning(self, page: Opened) -> "RulePart":
        return replace(self.showing(page), extractor=self.bench.add_page(page.page).extractor)

    def adding(self, pages: Sequence[Opened], *, trial: bool) -> "RulePart":
        if len(self.pages) + len(pages) > MOST_PAGES:
            raise LimitError(f"The studio holds up to {MOST_PAGES} pages. Close some first.")
        if trial:
            return replace(self, trials=(*self.trials, *pages))
        part = self
        for page in pages:
            # A rule that was just opened must first be seen as it is.
            part = part.learning(page) if self.training else part.showing(page)
        return part
