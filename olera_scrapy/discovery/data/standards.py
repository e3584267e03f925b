"""The standards whose fields need no discovering."""

from collections.abc import Callable, Sequence

from olera_scrapy.discovery.bibliographic import bibliographic
from olera_scrapy.domain import Domain
from olera_scrapy.page import Page
from olera_scrapy.wrapper import PathExtractor

Standard = Callable[[Sequence[Page], Domain], PathExtractor | None]
"""Gives fixed paths if the pages follow it, and else None."""

STANDARDS: tuple[Standard, ...] = (bibliographic,)
"""Tried in this order, before anything is discovered."""
