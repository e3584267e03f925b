"""What a page says about itself to machines, as evidence of what its visible text means."""

from dataclasses import dataclass

from olera_scrapy.discovery.embedded.own_words import OwnWords
from olera_scrapy.discovery.embedded.reading import EmbeddedReading
from olera_scrapy.discovery.embedded.walk import LINKED, objects, types_of
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain import Record
from olera_scrapy.forms.totals import shown_total
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.html.text import title_of
from olera_scrapy.page import Page


@dataclass(frozen=True)
class Markup:
    types: frozenset[str]
    """The schema.org and Open Graph types on the page, in lower case."""
    records: tuple[Record, ...]
    """What its JSON-LD, microdata, RDFa, COinS and `<meta>` tags state, less what is true only of the page."""
    title: str
    """The text of `<title>`."""
    total: int | None
    """How many results it claims to have."""
    own_words: OwnWords


def read_markup(page: Page, words: FieldWords) -> Markup:
    data, reading = Embedded(page), EmbeddedReading([page], words.domain, scripts=False)
    types = [name for source in LINKED for _, thing in objects(data, source) for name in types_of(thing)]
    names = {name.rpartition("/")[2].lower() for name in (*types, *data["meta"].get("og:type", ()))}
    records = (record for finding in (*reading.subjects, *reading.lists) for record in finding.records(page))
    return Markup(
        frozenset(names),
        tuple(filter(None, records)),
        title_of(page),
        shown_total(page, words.domain),
        reading.own_words[page],
    )
