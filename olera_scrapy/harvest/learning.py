"""From pages to a rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from urllib.parse import urljoin

from olera_scrapy.domain.model import Domain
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
    """Learn a rule from one record of `pages[0]`, or from several `Example`s.

    `base` is an extractor to improve. `single` says whether a page holds one record, and `threshold`
    how similar a record must be; both are worked out if not given.
    """
    examples = [Example(example)] if isinstance(example, Mapping) else example or []
    extractor = learn_extractor(pages, examples, base=base, single=single, threshold=threshold)
    start = urljoin(pages[0].url, "/") if site_of(pages[0].url) else None
    return Rule(extractor, start=start, domain=domain.name if domain else "books")
