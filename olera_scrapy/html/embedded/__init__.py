"""What a page says to machines, as plain data: dicts, lists, texts and numbers.

Things may refer to each other in a circle, so whatever walks them must bound its depth.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from olera_scrapy.bibliographic.dublin_core import dublin_core_records
from olera_scrapy.bibliographic.marcxml import marc_records
from olera_scrapy.bibliographic.opds import opds_publications
from olera_scrapy.html.embedded.items import microdata, rdfa
from olera_scrapy.html.embedded.json_data import json_data
from olera_scrapy.html.embedded.linked import json_ld
from olera_scrapy.html.embedded.state import script_state
from olera_scrapy.html.embedded.tags import coins, data_attributes, hidden_inputs, meta_tags
from olera_scrapy.html.embedded.xml_data import xml_data
from olera_scrapy.page import Page

IN_HTML: Mapping[str, Callable[[Page], Any]] = {
    "json-ld": json_ld,
    "microdata": microdata,
    "rdfa": rdfa,
    "coins": coins,
    "meta": meta_tags,
    "state": script_state,
    "attributes": data_attributes,
    "inputs": hidden_inputs,
}
DOCUMENTS: Mapping[str, Callable[[Page], Any]] = {
    "json": json_data,
    "xml": xml_data,
    "marc": marc_records,
    "dublin-core": dublin_core_records,
    "opds": opds_publications,
}
"""Those that read a page which is data throughout. Each gives nothing for a page of another kind."""
SOURCES = {**IN_HTML, **DOCUMENTS}
_READ: WeakKeyDictionary[Page, dict[str, Any]] = WeakKeyDictionary()


class Embedded(Mapping[str, Any]):
    """A page's data by source. Each is read when it is first asked for, and is shared, so do not change it."""

    def __init__(self, page: Page):
        self._page, self._read = page, _READ.setdefault(page, {})

    def __getitem__(self, source: str) -> Any:
        if source not in self._read:
            self._read[source] = SOURCES[source](self._page)
        return self._read[source]

    def __iter__(self) -> Iterator[str]:
        return iter(SOURCES)

    def __len__(self) -> int:
        return len(SOURCES)
