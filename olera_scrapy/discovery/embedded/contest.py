"""For each field, whether the embedded data or the visible text is read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from olera_scrapy.discovery.embedded.reading import EmbeddedReading, FieldWay, PlaceRecords
from olera_scrapy.discovery.known import values_key
from olera_scrapy.domain import Field, Record
from olera_scrapy.domain.prices import parse_currency
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.page import Page
from olera_scrapy.wrapper.paths.groups import PathGroup

Pairs = Sequence[tuple[Page, Record, Record]]
"""Each visible record, with what the data says of it."""

_UNLABELLED = 0.94
"""A text with no label counts for less than a typed value that the page shows too."""
_ALIKE = 0.9
_MOST = 0.8


@dataclass(frozen=True)
class Visible:
    """What the visible text seems to say."""

    records: Mapping[Page, Sequence[Record]]
    confidence: Mapping[str, float]
    """In each field that may be read from it."""
    single: bool


@dataclass(frozen=True)
class Choice:
    visible: tuple[str, ...]
    """The fields for signatures to read."""
    paths: tuple[PathGroup, ...]
    belief: Mapping[str, float]
    """In each field of the paths."""

    @property
    def leads(self) -> bool:
        """Whether the paths find records by themselves."""
        return any(not group.adds for group in self.paths)


def contest(
    reading: EmbeddedReading,
    visible: Visible | None,
    findings: Mapping[PlaceRecords, Pairs],
    leader: PlaceRecords | None,
) -> Choice:
    """`leader` is the one of `findings` that makes the records where no signature does."""
    seen = dict(visible.confidence) if visible else {}
    taken: dict[PlaceRecords, dict[str, FieldWay]] = {it: {} for it in (leader, *findings) if it}
    for name, field in reading.domain.sought.items():
        is_name = field.role == "name"
        rivals = [leader] if leader and is_name else [it for it in findings if name in it.ways]
        if not rivals:
            continue
        best = max(rivals, key=lambda it: it.ways[name].belief)
        way, pairs = best.ways[name], [pair for pair in findings[best] if name in pair[1]]
        if visible and name in seen:
            both = [pair for pair in pairs if name in pair[2]]
            differs = sum(_is_same(reading, field, *pair) for pair in both) < _ALIKE * len(both)
            # Signatures that find the records need the key by which the data is matched with them.
            needed = not leader and (is_name or any(it.place.key == name for it in findings))
            if differs and not _says_more(field, both):
                if _belief_in_text(reading, field, seen[name], both) > way.belief:
                    if not (leader and is_name):
                        continue
                elif not needed and len(both) >= _MOST * len(pairs):
                    del seen[name]
            elif (
                not (needed or differs)
                and len(both) == len(pairs)
                and visible.single
                and _is_steadier(field, way, both)
            ):
                del seen[name]
        taken[best][name] = way
    if visible and _is_in_other_currency(reading, visible, seen, taken):
        for ways in taken.values():
            ways.pop(field_of_kind(reading.domain, "currency"), None)
    groups = (
        _group(it, ways, adds=it is not leader)
        for it, ways in taken.items()
        if it is leader or ways.keys() - {it.place.key, reading.domain.name_field}
    )
    belief = {name: way.belief for ways in taken.values() for name, way in ways.items()}
    return Choice(tuple(seen), tuple(groups), belief)


def _group(finding: PlaceRecords, ways: Mapping[str, FieldWay], *, adds: bool) -> PathGroup:
    key = finding.place.key
    fields = {name: way.path for name, way in finding.ways.items() if name == key or name in ways}
    return PathGroup(finding.place.records, fields, finding.single, key, adds)


def _is_steadier(field: Field, way: FieldWay, pairs: Pairs) -> bool:
    """Where both say the same, the text is read first, as sites take less care of what no visitor sees.

    But a sale changes the markup around a price, and not its JSON-LD.
    """
    if field.kind != "price" or way.place.records[0].key != "json-ld":
        return False
    digits = ({"".join(filter(str.isdigit, str(it[field.name]))) for it in records} for _, *records in pairs)
    return all(len(written) == 1 for written in digits)


def _is_same(reading: EmbeddedReading, field: Field, page: Page, *records: Record) -> bool:
    one, other = (
        normalise({field.name: it[field.name]}, reading.domain, page.base_url).get(field.name)
        for it in records
    )
    return one == other or (field.kind != "price" and values_key(one) == values_key(other))


def _says_more(field: Field, pairs: Pairs) -> bool:
    """The text adds a subtitle, or further authors."""
    return (field.role == "name" or field.kind == "people") and _includes(field, pairs)


def _includes(field: Field, pairs: Pairs) -> bool:
    words = ([set(values_key(it[field.name]).split()) for it in records] for _, *records in pairs)
    return all(seen >= stated for seen, stated in words)


def _belief_in_text(reading: EmbeddedReading, field: Field, confidence: float, pairs: Pairs) -> float:
    """The record's own labelled value beats the data. But "Price:" may stand before the list price."""
    if field.kind == "code" and _includes(field, pairs):
        return 0.0  # It is the same code, with a word beside it.
    if field.role == "name" and all(_is_padded(field.name, *records) for _, *records in pairs):
        return 1.0
    firsts = ((page, as_list(seen[field.name])[0]) for page, seen, _ in pairs if field.kind != "price")
    labelled = sum(reading.shown[page].is_labelled(field.name, value) for page, value in firsts)
    return 1.0 if 2 * labelled > len(pairs) else min(confidence, _UNLABELLED)


def _is_padded(name: str, seen: Record, stated: Record) -> bool:
    """The data's name goes on with what the text shows as other fields."""
    extra = set(values_key(stated[name]).split()) - set(values_key(seen[name]).split())
    return bool(extra) and extra <= {word for value in seen.values() for word in values_key(value).split()}


def _is_in_other_currency(
    reading: EmbeddedReading,
    visible: Visible,
    seen: Collection[str],
    taken: Mapping[PlaceRecords, Mapping[str, FieldWay]],
) -> bool:
    """A shop may show its prices in the visitor's currency, and state them in its own."""
    price = field_of_kind(reading.domain, "price")
    if price not in seen or any(price in ways for ways in taken.values()):
        return False
    texts = (text for own in visible.records.values() for it in own for text in as_list(it.get(price)))
    # Several countries share these signs.
    return any(parse_currency(text) and set(text).isdisjoint("$¥") for text in texts)
