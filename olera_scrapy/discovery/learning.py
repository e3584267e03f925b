"""From pages to a rule."""

from collections.abc import Mapping, Sequence
from urllib.parse import urljoin

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.data import is_data
from olera_scrapy.discovery.data.example import learn_data
from olera_scrapy.discovery.embedded.example import learn_from_examples
from olera_scrapy.discovery.offer_teaching import with_taught_offers
from olera_scrapy.discovery.offers import without_offers
from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain.model import Domain, load_domain
from olera_scrapy.errors import InputError
from olera_scrapy.page import Page
from olera_scrapy.site import site_of
from olera_scrapy.wrapper import (
    Example,
    LearnedExtractor,
    RecordExtractor,
    Rule,
    offer_reader,
    parts_of,
    with_paths,
)

Values = Mapping[str, str | Sequence[str]]


def learn(
    pages: Sequence[Page],
    example: Values | Sequence[Example | Values] | None = None,
    *,
    domain: Domain | str | None = None,
    base: RecordExtractor | Rule | None = None,
    single: bool | None = None,
    threshold: float | None = None,
) -> Rule:
    """Learn a rule from one record of `pages[0]`, from several `Example`s, or from the pages alone.

    With no example, the records are found and their fields are named after those of `domain` (books by
    default). `base` is a rule or an extractor to improve. `single` says whether a page holds one record, and
    `threshold` how similar a record must be; both are worked out if not given.
    """
    if isinstance(pages, Page) or not all(isinstance(page, Page) for page in pages):
        raise InputError("`pages` must be a list of pages: learn([Page(html, url)], ...).")
    domain = domain if isinstance(domain, Domain) else load_domain(domain or "books")
    base = base.results if isinstance(base, Rule) else base
    unaided = example is None and base is None
    if unaided:
        extractor = discover(pages, domain, single=single, threshold=threshold)
    else:
        given = [example] if isinstance(example, Mapping) else example or []
        examples = [one if isinstance(one, Example) else Example(one) for one in given]
        extractor = profiled(_taught(pages, examples, domain, base, single, threshold), pages)
    # Nothing need lead from a site's home page to its API.
    is_listing = is_data(pages) and not extractor.single
    start = urljoin(pages[0].url, "" if is_listing else "/") if site_of(pages[0].url) else None
    return Rule(extractor, start=start, domain=domain.name, origin="learned" if unaided else "taught")


def _taught(
    pages: Sequence[Page],
    examples: Sequence[Example],
    domain: Domain,
    base: RecordExtractor | None,
    single: bool | None,
    threshold: float | None,
) -> LearnedExtractor:
    reader = offer_reader(base)
    old = without_offers(base) if base and reader else base

    def by(some: Sequence[Example], pages: Sequence[Page]) -> LearnedExtractor:
        if is_data(pages):
            return learn_data(pages, some, domain, base=old, single=single)
        return learn_from_examples(pages, some, domain, base=old, single=single, threshold=threshold)

    titles = with_taught_offers(by, examples, pages, domain)
    return with_paths(*parts_of(titles), offer_reader(titles) or reader)
