"""Which rule reads a protocol's records: the site's own, or the fixed one of their format."""

from olera_scrapy.bibliographic.description import Description
from olera_scrapy.discovery.bibliographic import fixed_paths
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.wrapper import RecordExtractor

MARC, DUBLIN_CORE = "marc", "dublin-core"


def format_of(page: Page) -> str:
    return MARC if Embedded(page)[MARC] else DUBLIN_CORE


def descriptions(page: Page) -> list[Description]:
    """Those of a page of SRU or OAI-PMH."""
    return Embedded(page)[format_of(page)] or []


def extractor_for(entrance: Entrance, source: str, *samples: Page) -> RecordExtractor:
    return entrance.rule.results if entrance.rule else fixed_paths(source, entrance.context.domain, samples)


def is_readable(entrance: Entrance, page: Page) -> bool:
    return any(descriptions(page)) and bool(extractor_for(entrance, format_of(page), page).extract(page))
