"""What records' own pages prove about the list that links to them: that it lists records, and which values."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from olera_scrapy.discovery.known import Known, agree, values_key
from olera_scrapy.discovery.lead_entry import with_lead_entry
from olera_scrapy.discovery.models import chances, shipped
from olera_scrapy.discovery.naming import RecordTable, with_links
from olera_scrapy.discovery.readings import readings
from olera_scrapy.discovery.survey import context_of, survey
from olera_scrapy.discovery.teaching import teach
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.text import as_list, before_ellipsis, folded_words, has_ellipsis, is_cut
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import (
    Extractor,
    LearnedExtractor,
    PathExtractor,
    offer_reader,
    parts_of,
    with_paths,
)
from olera_scrapy.wrapper.paths.extractor import headings_of, narrowed
from olera_scrapy.wrapper.signature import only_fields

_SNIPPET = re.compile(r"snippet|searchresult\b|search[-_]*(?:excerpt|context|fragment)", re.I)
_MOSTLY = 0.5


@dataclass(frozen=True)
class Hit:
    listed: Record
    """Normalised, as the list shows it."""
    page: Page
    """Where its link leads."""


def is_telling(field: Field) -> bool:
    """Whether few other things have it. Any page has a heading and a date, and any goods have a price."""
    return field.role in ("creator", "identifier") or bool(field.hints)


def linked_list(
    pages: Sequence[Page], domain: Domain, known: Known, queries: Sequence[str] = ()
) -> Extractor:
    """A rule for the likeliest list of linked names, whatever they are names of. Raises LearnError."""
    context = context_of(pages, domain, known, shipped(), queries=queries)
    rivals = readings(context, False)
    odds = chances(context.models.readings, [it.features for it in rivals])
    for _, reading in sorted(zip(odds, rivals, strict=True), key=lambda pair: -pair[0]):
        table = reading.in_full(context)
        if table and field_of_kind(domain, "url") in (table := with_links(table, context)).fields:
            taught = teach(table, domain, known, single=False).extractor
            return taught if queries else with_lead_entry(taught, pages, domain)
    raise LearnError(f"Found no list of links that may lead to {domain.plural}.")


def show_records(hits: Sequence[Hit], domain: Domain) -> bool:
    """Whether these pages, with no help from the list, show the records of the domain that it names."""
    try:
        table = survey([hit.page for hit in hits], domain, Known((), domain))
    except LearnError:
        return False
    if not table.detail:
        return False
    listed = {hit.page: hit.listed for hit in hits}
    shown = [(listed[table.regions[row].sheet.page], table.record(row)) for row in table.rows]
    wanted = [name for name, field in domain.fields.items() if is_telling(field) or _is_wares(field, domain)]
    proven = sum(
        _is_named_alike(own.get(domain.name_field), record[domain.name_field])
        and not normalise(record, domain).keys().isdisjoint(wanted)
        and not _is_creators_page(own, record, domain)
        for own, record in shown
    )
    return proven > _MOSTLY * len(hits)


def _is_creators_page(listed: Record, shown: Record, domain: Domain) -> bool:
    """With one work on it, that page is much like the work's own."""
    creators = normalise(shown, domain).get(domain.field_for("creator") or "")
    return values_key(listed.get(domain.name_field)) in map(values_key, as_list(creators))


def _is_wares(field: Field, domain: Domain) -> bool:
    return field.kind == "price" and "Product" in domain.types


def is_headed_so(hit: Hit, domain: Domain) -> bool:
    """Whether the page is the one that the list promised, and no notice in its place."""
    name = hit.listed.get(domain.name_field)
    return any(_is_named_alike(name, heading) for heading in headings_of(hit.page))


def names_alike(detail: LearnedExtractor, hits: Sequence[Hit], domain: Domain) -> bool:
    """Whether the rule reads, on most of these pages, the record that the list names."""
    name = domain.name_field
    read = ((hit.listed, record) for hit in hits for record in detail.extract(hit.page)[:1])
    alike = sum(name not in own or _is_named_alike(listed.get(name), own[name]) for listed, own in read)
    return alike > _MOSTLY * len(hits)


def _is_named_alike(listed: str | list[str] | None, own: str | list[str]) -> bool:
    one, other = (set(folded_words(" ".join(as_list(name)))) for name in (listed, own))
    return 3 * len(one & other) >= 2 * min(len(one), len(other)) > 0


def borne_out(
    results: LearnedExtractor,
    lists: Sequence[Page],
    detail: LearnedExtractor,
    hits: Sequence[Hit],
    domain: Domain,
) -> LearnedExtractor:
    """The rule of a list without what its records' own pages say better: an edit date, the words of a snippet."""
    facts = [name for name in results.fields if name in domain.fields and _is_fact(domain.fields[name])]
    own = [normalise((detail.extract(hit.page) or [{}])[0], domain) for hit in hits]
    pairs = list(zip((hit.listed for hit in hits), own, strict=True))
    doubted = {name for name in facts if _is_contradicted(name, pairs, domain)}
    if not any(is_telling(domain.fields[name]) for name in facts):
        # Beside bare names, a date, a number or a text may as well be about the page.
        loose = (name for name in facts if domain.fields[name].kind in ("date", "count", "decimal", "prose"))
        doubted.update(name for name in loose if name not in detail.fields)
    adds = not set(detail.fields) <= set(results.fields)
    if facts and (doubted or adds or _SNIPPET.search(lists[0].html)):
        with suppress(LearnError):
            table = survey(lists, domain, Known((), domain), single=False)
            doubted -= {name for name in doubted if _is_labelled(table, name)}
            if snippets := set(_in_snippets(table, facts)):
                # What stands beside a snippet is about the page: its size, its last edit, its editor.
                doubted |= snippets | {name for name in facts if not _is_labelled(table, name)}
    return _only(results, [name for name in results.fields if name not in doubted]) if doubted else results


def _is_fact(field: Field) -> bool:
    return field.role not in ("name", "offer") and field.kind not in ("url", "image")


def _is_contradicted(name: str, pairs: Sequence[tuple[Record, Record]], domain: Domain) -> bool:
    both = [(one[name], other[name]) for one, other in pairs if name in one and name in other]
    if domain.fields[name].kind in ("prose", "texts"):
        return False
    differing = sum(not (agree(listed, own) or is_cut(listed)) for listed, own in both)
    return differing > _MOSTLY * len(both)


def _is_labelled(table: RecordTable, name: str) -> bool:
    return name in table.fields and table.fields[name].features.get("label", 0) > 0.9


def _in_snippets(table: RecordTable, facts: Collection[str]) -> Iterator[str]:
    """The fields that stand in a stretch of the page's text which the search has picked for the query."""
    for name in facts:
        rows = table.fields[name].column.rows if name in table.fields else {}
        marked = 0
        for row, (cell, *_) in rows.items():
            block = cell.inner.block
            text = table.regions[row].sheet.layout.shown(block)
            opens_midway = has_ellipsis(text[:4]) and not before_ellipsis(text)
            marked += opens_midway or bool(_SNIPPET.search(block.attributes.get("class", "")))
        if marked > _MOSTLY * len(rows):
            yield name


def _only(extractor: LearnedExtractor, fields: Collection[str]) -> LearnedExtractor:
    if isinstance(extractor, PathExtractor) and (narrow := narrowed(extractor, fields)):
        return narrow
    signatures, _ = parts_of(extractor)
    profiles = {name: it for name, it in signatures.profiles.items() if name in fields}
    templates = only_fields(fields, signatures.templates)
    return with_paths(Extractor(templates, profiles), (), offer_reader(extractor)) if templates else extractor
