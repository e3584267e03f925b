"""Rules with no example: find the records, name their fields by evidence, and teach the wrapper from them."""

from collections.abc import Sequence

from olera_scrapy.discovery.documents import document, result_links
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.survey import survey
from olera_scrapy.discovery.teaching import teach
from olera_scrapy.domain import Domain, Record
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor

__all__ = ["discover", "document", "result_links"]


def discover(
    pages: Sequence[Page],
    domain: Domain,
    *,
    queries: Sequence[str] = (),
    known: Sequence[Record] | Known = (),
    listed: Sequence[Record] = (),
    single: bool | None = None,
    threshold: float | None = None,
) -> Extractor:
    """An extractor for the records on `pages`, which are all result lists or all detail pages.

    `queries` holds the words that each page answers, `known` normalised records from the store, and `listed`
    the list record that led to each detail page. `single` and `threshold` are as for `learn_extractor`.
    Raises LearnError if the pages hold no records of the domain.
    """
    index = known if isinstance(known, Known) else Known(known, domain)
    single = True if listed else single
    table = survey(pages, domain, index, queries=queries, listed=listed, single=single)
    # A search with one hit looks like a detail page. The wrapper can still tell a list item by its tags.
    if single is None and not (table.detail and (queries or len(pages) == 1)):
        single = table.detail
    return teach(table, domain, index, single=single, threshold=threshold).extractor
