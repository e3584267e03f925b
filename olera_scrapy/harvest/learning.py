"""From pages to a rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from urllib.parse import urljoin

from olera_scrapy.domain.model import Domain, load_domain
from olera_scrapy.harvest.auto import discover
from olera_scrapy.harvest.drift import profiled
from olera_scrapy.harvest.site import site_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Extractor, Rule, learn_extractor


def learn(
    pages: Sequence[Page],
    example: Mapping[str, str | Sequence[str]] | Sequence[Example] | None = None,
    *,
    domain: Domain | None = None,
    base: Extractor | None = None,
    single: bool | None = None,
    threshold: float | None = None,
) -> Rule:
    """Learn a rule from one record of `pages[0]`, from several `Example`s, or from the pages alone.

    With no example, the records are found and their fields are named after those of `domain` (books by
    default). `base` is an extractor to improve. `single` says whether a page holds one record, and
    `threshold` how similar a record must be; both are worked out if not given.
    """
    domain = domain or load_domain()
    unaided = example is None and base is None
    if unaided:
        extractor = discover(pages, domain, single=single, threshold=threshold)
    else:
        examples = [Example(example)] if isinstance(example, Mapping) else example or []
        extractor = learn_extractor(pages, examples, base=base, single=single, threshold=threshold)
        extractor = profiled(extractor, pages, domain)
    start = urljoin(pages[0].url, "/") if site_of(pages[0].url) else None
    return Rule(extractor, start=start, domain=domain.name, origin="learned" if unaided else "taught")
