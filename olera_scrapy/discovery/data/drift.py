"""Noticing that keys have been renamed, moved or swapped under a rule, and learning it again."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from olera_scrapy.discovery.data import discover_data
from olera_scrapy.discovery.known import Known, agree
from olera_scrapy.discovery.profiles import profiled, shapes_of
from olera_scrapy.domain import Domain, Record
from olera_scrapy.errors import LearnError
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper import PathExtractor, RecordExtractor
from olera_scrapy.wrapper.paths.extractor import narrowed
from olera_scrapy.wrapper.paths.groups import PathGroup
from olera_scrapy.wrapper.paths.path import ends_empty

_FEW = 3
_MANY = 5
_MOSTLY = 0.6
_SURE = 0.8


def read_afresh(extractor: RecordExtractor, page: Page, domain: Domain, known: Known) -> PathExtractor | None:
    """What would be learned from this page alone. An error's one object is no list in a new place."""
    try:
        fresh = discover_data([page], domain, known) if page.kind != "html" else None
    except LearnError:
        return None
    return fresh if fresh and (extractor.single or not fresh.single) else None


def vanished(extractor: RecordExtractor, records: Sequence[Record]) -> set[str]:
    """The fields that none of these records has. They may be null here, or have another key now."""
    return set(extractor.fields).difference(*records)


def read_otherwise(
    fresh: PathExtractor, page: Page, records: Sequence[Record], doubts: Collection[str], old: RecordExtractor
) -> list[tuple[str, str | list[str], str | list[str] | None]]:
    """Each doubted field that the page has in another place, with a value from there and one of the rule's."""
    rows, found = fresh.extract(page), []
    for name in sorted(set(doubts) & set(fresh.fields)):
        given = [row[name] for row in rows if name in row][:30]
        read = [record[name] for record in records if name in record]
        if (fresh.profiles[name].confidence or 1) < _SURE or not given:
            continue
        is_unsettled = len(given) < _FEW and len(given) < len(rows)
        if not read and (is_unsettled or _is_left_empty(old, name, page)):
            continue
        if 3 * sum(any(agree(value, it) for it in read) for value in given) < len(given):
            found.append((name, given[0], read[0] if read else None))
    return found


def _is_left_empty(extractor: RecordExtractor, name: str, page: Page) -> bool:
    """Some record still has the field's member, with nothing in it."""
    groups = extractor.paths if isinstance(extractor, PathExtractor) else ()
    return any(
        ends_empty(path, thing, or_null=True)
        for group in groups
        if name in group.fields
        for thing in group.things(Embedded(page))[:30]
        for path in group.fields[name].paths
    )


def swapped(extractor: RecordExtractor, records: Sequence[Record], domain: Domain) -> list[str]:
    """A fresh reading believes the keys. But the names may now look like people, and the people like names."""
    name, creator = domain.name_field, domain.field_for("creator") or ""
    if len(records) < _MANY or not {name, creator} <= extractor.profiles.keys():
        return []
    was = [extractor.profiles[it].shape.get("name", 0) for it in (name, creator)]
    now = [shapes_of(it, records) for it in (name, creator)]
    is_swapped = (
        was[1] - was[0] > 0.4
        and now[0].get("name", 0) - now[1].get("name", 0) > _MOSTLY
        and now[1].get("phrase", 0) > 0.3
    )
    return [f"{name} now reads like people's names, and {creator} does not"] if is_swapped else []


def relearned(old: PathExtractor, pages: Sequence[Page], domain: Domain, known: Known) -> PathExtractor:
    """With the old fields and no others. Raises LearnError, whose cause is a clause."""
    try:
        found = discover_data(pages, domain, known, single=True if old.single else None)
    except LearnError:
        raise LearnError(f"the new pages hold no {domain.plural}") from None
    if (new := narrowed(found, old.fields)) is None:
        raise LearnError("the new pages have none of its fields")
    group = _with_unchanged(new.paths[0], old, found.paths[0], pages)
    return profiled(replace(new, paths=(group, *new.paths[1:])), pages)


def _with_unchanged(new: PathGroup, old: PathExtractor, found: PathGroup, pages: Sequence[Page]) -> PathGroup:
    """A person may have chosen a field's path. It stays while it has values, unless they are another field's."""
    fields = dict(new.fields)
    things = [thing for page in pages for thing in new.things(Embedded(page))]
    for name, way in old.paths[0].fields.items():
        is_taken = any(way.paths[0] in it.paths for other, it in found.fields.items() if other != name)
        is_by_place = any((step.key or "").isdecimal() for step in way.paths[0])
        if not is_taken and not is_by_place and 2 * sum(bool(way.values(it)) for it in things) > len(things):
            fields[name] = way
    return replace(new, fields={name: fields[name] for name in old.fields if name in fields})
