"""The `offers` of a rule file."""

from collections.abc import Iterator

from olera_scrapy.html.embedded import SOURCES
from olera_scrapy.wrapper.offers.data import DataOffers
from olera_scrapy.wrapper.offers.text import TextOffers
from olera_scrapy.wrapper.offers.words import FIELDS, PRICE
from olera_scrapy.wrapper.paths.extractor import OfferReader
from olera_scrapy.wrapper.paths.groups import PathGroup
from olera_scrapy.wrapper.paths.path import path_text
from olera_scrapy.wrapper.rulefile.paths import read_field, read_path, written_field
from olera_scrapy.wrapper.rulefile.table import TomlTable
from olera_scrapy.wrapper.rulefile.writer import toml_lines


def read_offers(section: TomlTable) -> OfferReader | None:
    if "offers" not in section.data:
        return None
    in_data = "records" in section.table("offers").data
    table = section.table("offers", f"several fields {'records key each' if in_data else 'places'}")
    several = table.get("several", bool) is not False
    fields = tuple(table.table("fields").data) if in_data else table.texts("fields")
    if PRICE not in fields or not set(fields) <= set(FIELDS):
        table.fail("fields", f"must have price, and no others than {', '.join(FIELDS)}. Correct it")
    if not in_data:
        places = table.table("places", " ".join(fields))
        return TextOffers(fields, {name: places.texts(name) for name in places.data}, several)
    records, keys = read_path(table, "records", table.text("records")), table.table("key")
    if not records or records[0].key not in SOURCES:
        table.fail("records", f"names no source. Begin it with one of {', '.join(SOURCES)}")
    if len(keys.data) != 1:
        table.fail("key", 'must be one field and its path. Write it as key.isbn = "isbn"')
    (key,) = keys.data
    paths = {name: read_field(table.table("fields"), name) for name in fields}
    titles = PathGroup(records, {key: read_field(keys, key)}, key=key)
    return DataOffers(titles, read_path(table, "each", table.text("each")), paths, several)


def offer_lines(section: str, reader: OfferReader | None) -> Iterator[str]:
    if reader:
        yield from ("", f"[{section}.offers]", *toml_lines({"several": reader.several}))
    if isinstance(reader, TextOffers):
        yield from toml_lines({"fields": reader.fields})
        yield from (f"places.{line}" for line in toml_lines(reader.places))
    elif isinstance(reader, DataOffers):
        yield from toml_lines({"records": path_text(reader.owners.records), "each": path_text(reader.each)})
        for head, paths in (("key", reader.owners.fields), ("fields", reader.paths)):
            written = {name: written_field(way) for name, way in paths.items()}
            yield from (f"{head}.{line}" for line in toml_lines(written))
