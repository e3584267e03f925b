"""Noticing that a site's layout has changed under its rule.

A false alarm stops a crawl, so the cheap tests that run on every page only raise doubts. Drift is reported when
known records show it, or when a fresh reading of the page finds what the rule did not.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from olera_scrapy.discovery.bibliographic import reads_standard
from olera_scrapy.discovery.data.drift import read_afresh, read_otherwise, swapped, vanished
from olera_scrapy.discovery.embedded.choice import stated_records
from olera_scrapy.discovery.known import Known, agree, values_key
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.profiles import shapes_of
from olera_scrapy.discovery.survey import survey
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import TERM_KINDS
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.errors import LearnError
from olera_scrapy.forms import page_outcome, shown_total
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor, reads_data, record_objects

__all__ = ["Health", "Known", "check", "glance"]

_GLANCE = 4
_CLOSE_LOOK = 30
_USUALLY_FILLED = 0.8
_SURE = 0.8
_TEXT_SHAPES = frozenset({"name", "phrase", "words"})
_UNWATCHED_KINDS = ("url", "image", "prose", "currency", "availability", *TERM_KINDS)
_UNMISTAKABLE = {"price": "a price", "isbn": "an ISBN"}
_LONG_ISBN = re.compile(r"97[89]-?\d{10}")


@dataclass(frozen=True)
class Health:
    status: Literal["ok", "empty", "drift"]
    reasons: tuple[str, ...] = ()


def check(
    extractor: RecordExtractor, page: Page, records: Sequence[Record], domain: Domain, known: Known
) -> Health:
    """Whether `records`, which `extractor` took from `page`, are what the page holds."""
    if health := glance(extractor, page, records, domain, known):
        return health
    if not records and reads_data(extractor):
        return _check_empty_data(extractor, page, domain, known)
    if not records:
        return _check_empty(extractor, page, domain, known)
    watched, sample = watched_fields(extractor, domain), distinct(records, domain)[:_CLOSE_LOOK]
    confirmed, contradicted, reasons = _against_known(sample, watched, domain, known)
    reasons += misplaced(extractor, sample, domain, skip=confirmed)
    if not reasons and domain.name_field in contradicted and extractor.run(page).fallbacks:
        reasons = [
            f"known {domain.plural} get another {domain.name_field}, in markup that the rule does not know"
        ]
    doubts = (doubted(extractor, sample, watched) - confirmed) | contradicted
    if reads_data(extractor):
        reasons = reasons or _against_data(extractor, page, records, doubts, domain, known)
        reasons = reasons or ([] if domain.name_field in confirmed else swapped(extractor, sample, domain))
        return Health("drift" if reasons else "ok", tuple(reasons))
    # Several offers of one book differ only in their terms, which a fresh reading would take for their names.
    if not reasons and not _are_offers(records, domain) and (doubts or _are_few(extractor, page, records)):
        reasons = _second_opinion(extractor, page, records, doubts, domain, known)
    return Health("drift" if reasons else "ok", tuple(reasons))


def glance(
    extractor: RecordExtractor, page: Page, records: Sequence[Record], domain: Domain, known: Known
) -> Health | None:
    """The verdict of `check` where cheap tests settle it, as they do on an ordinary page."""
    if records and reads_standard(extractor):
        return Health("ok")
    if not records and reads_data(extractor):
        if page.kind == "html":
            return Health("empty", ("the page holds no data",))
        return None
    if not records:
        outcome = page_outcome(page)
        if outcome == "error":
            return Health("empty", ("the page reports an error",))
        # A page that a script fills in has no text either.
        if outcome == "no-results" and not extractor.single and not _stated(extractor, page, domain):
            return Health("empty", ("the page says that nothing was found",))
        return None
    watched = watched_fields(extractor, domain)
    some = records[:: max(1, len(records) // _GLANCE)][:_GLANCE]
    suspect = (
        _are_few(extractor, page, records)
        or (reads_data(extractor) and vanished(extractor, records))
        or doubted(extractor, some, watched)
        or _against_known(some, watched, domain, known)[1]
    )
    return None if suspect else Health("ok")


def distinct(records: Sequence[Record], domain: Domain) -> list[Record]:
    """The first record of each thing: further offers of one book are no further evidence."""
    telling = [name for role in ("name", "creator", "identifier") if (name := domain.field_for(role))]
    first: dict[tuple[object, ...], Record] = {}
    for at, record in enumerate(records):
        key = tuple(values_key(record.get(name)) for name in telling)
        first.setdefault(key if any(key) else (at,), record)
    return list(first.values())


def misplaced(
    extractor: RecordExtractor, records: Sequence[Record], domain: Domain, skip: Collection[str] = ()
) -> list[str]:
    """The fields that mostly hold a price or an ISBN, where neither belongs."""
    reasons = []
    for name in watched_fields(extractor, domain):
        field, usual = domain.fields.get(name), extractor.profiles.get(name)
        if field is None or field.kind == "code" or name in skip:
            continue
        for shape, share in shapes_of(name, records).items():
            taught = usual and usual.shape.get(shape, 0) > 0.5
            if shape in _UNMISTAKABLE and shape != field.kind and share > 0.5 and not taught:
                got = next(record[name] for record in records if name in record)
                reasons.append(f"the rule reads {_UNMISTAKABLE[shape]} as {name}: {_brief(got)}")
    return reasons


def watched_fields(extractor: RecordExtractor, domain: Domain) -> list[str]:
    """The fields whose values stay as they are from one visit to the next, or at least keep their shape."""
    fields = domain.fields
    return [
        name for name in extractor.fields if name not in fields or fields[name].kind not in _UNWATCHED_KINDS
    ]


def _are_few(extractor: RecordExtractor, page: Page, records: Sequence[Record]) -> bool:
    if len(records) > 3 or extractor.single or reads_data(extractor):
        return False
    return len(set(_LONG_ISBN.findall(page.html))) > 4 * len(records) + 4


def _are_offers(records: Sequence[Record], domain: Domain) -> bool:
    """The name alone does not tell: it may be a button's text, which every record of a new layout repeats."""

    def is_shared(role: str) -> bool:
        keys = {values_key(record.get(domain.field_for(role) or "")) for record in records}
        return len(keys) == 1 and "" not in keys

    return len(records) > 1 and is_shared("name") and (is_shared("creator") or is_shared("identifier"))


def doubted(extractor: RecordExtractor, records: Sequence[Record], watched: Sequence[str]) -> set[str]:
    """The fields that are far emptier than usual, or whose values have an unusual shape."""
    doubts, reworded = set[str](), set[str]()
    for name in watched:
        if (profile := extractor.profiles.get(name)) is None:
            continue
        if profile.fill >= _USUALLY_FILLED and sum(name in record for record in records) * 3 <= len(records):
            doubts.add(name)
        elif profile.shape and (shapes := shapes_of(name, records)):
            fit = sum(share * profile.shape.get(shape, 0) for shape, share in shapes.items())
            if fit < 0.5 * sum(share**2 for share in profile.shape.values()):
                both_text = next(iter(shapes)) in _TEXT_SHAPES and not _TEXT_SHAPES.isdisjoint(profile.shape)
                (reworded if both_text else doubts).add(name)
    # Titles that look like names are biographies. If the authors look like titles too, they have swapped.
    return doubts | reworded if len(reworded) > 1 and len(records) >= 3 else doubts


def _against_known(
    records: Sequence[Record], watched: Sequence[str], domain: Domain, known: Known
) -> tuple[set[str], set[str], list[str]]:
    """The fields that known records confirm, those that they contradict, and which now hold another's values."""
    lasting = [name for name in watched if name not in domain.fields or domain.fields[name].role != "offer"]
    right, wrong, moves = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for record in records if len(known) else ():
        found = known.find(record) or _named_elsewhere(record, lasting, domain, known)
        for name in lasting if found else ():
            if name not in record or not any(name in other for other in found):
                continue
            if any(agree(record[name], other.get(name)) for other in found):
                right[name] += 1
                continue
            wrong[name] += 1
            key = values_key(record[name])
            moves.update(
                {(name, source) for other in found for source in other if values_key(other[source]) == key}
            )
    moved = [
        f"{name} now holds the {source} of {count} known {domain.singular if count == 1 else domain.plural}"
        for (name, source), count in sorted(moves.items())
        if count > 2 * right[name] and (count >= 3 or (source, name) in moves)
    ]
    confirmed = {name for name in right if right[name] > wrong[name]}
    return confirmed, {name for name in wrong if wrong[name] > right[name]}, moved


def _named_elsewhere(record: Record, fields: Sequence[str], domain: Domain, known: Known) -> list[Record]:
    """Known records whose name stands in another field, and another value of which stands as the name."""
    name_field = domain.name_field
    name = values_key(record.get(name_field))
    if not isinstance(shown := record.get(name_field), str) or not known.fields_of(shown):
        return []
    candidates = (
        other for field in fields if field in record for other in known.find({name_field: record[field]})
    )
    return [other for other in candidates if name in map(values_key, other.values())]


def _second_opinion(
    extractor: RecordExtractor,
    page: Page,
    records: Sequence[Record],
    doubts: set[str],
    domain: Domain,
    known: Known,
) -> list[str]:
    table = _read_afresh(extractor, page, domain, known)
    if table is None:
        return []
    rows = [table.record(row) for row in table.rows]
    reasons = []
    for name in sorted(doubts & table.fields.keys()):
        shown = [row[name] for row in rows if name in row]
        read = sum(any(agree(value, record.get(name)) for record in records) for value in shown[:_CLOSE_LOOK])
        if (
            table.fields[name].confidence >= _SURE
            and table.fill(name) >= 0.6
            and read * 3 < len(shown[:_CLOSE_LOOK])
        ):
            got = next((record[name] for record in records if name in record), None)
            reasons.append(_differs(name, shown[0], got))
    # One detail page may be unusual in a field or two; a new layout upsets the name, or most fields.
    lost_name = any(reason.startswith(f"the page gives {domain.name_field} ") for reason in reasons)
    if table.detail and not lost_name and len(reasons) * 2 < len(watched_fields(extractor, domain)):
        return []
    if len(rows) > 3 * len(records) + 3 and _is_like(table, extractor, domain):
        reasons.append(f"the page lists {len(rows)} {domain.plural}, but the rule finds {len(records)}")
    return reasons


def _against_data(
    extractor: RecordExtractor,
    page: Page,
    records: Sequence[Record],
    doubts: set[str],
    domain: Domain,
    known: Known,
) -> list[str]:
    doubts = doubts | vanished(extractor, records)
    if not doubts or not (fresh := read_afresh(extractor, page, domain, known)):
        return []
    return [_differs(*it) for it in read_otherwise(fresh, page, records, doubts, extractor)]


def _differs(name: str, shown: str | list[str], got: str | list[str] | None) -> str:
    return f"the page gives {name} as {_brief(shown)}, but the rule reads {_brief(got) if got else 'none'}"


def _check_empty_data(extractor: RecordExtractor, page: Page, domain: Domain, known: Known) -> Health:
    """Beside an empty list of results, an API may suggest other records."""
    if record_objects(extractor, page) == []:
        return Health("empty", (f"the list of {domain.plural} is empty",))
    if not (fresh := read_afresh(extractor, page, domain, known)):
        return Health("empty", (f"the page holds no {domain.plural}",))
    name = next((it[domain.name_field] for it in fresh.extract(page) if domain.name_field in it), "")
    why = f"the rule finds nothing, but the page holds {domain.plural} such as {_brief(name)}"
    return Health("drift", (why,))


def _check_empty(extractor: RecordExtractor, page: Page, domain: Domain, known: Known) -> Health:
    table = _read_afresh(extractor, page, domain, known)
    shows = table and not _may_be_a_menu(table, domain, known)
    if table and shows and (_is_like(table, extractor, domain) or shown_total(page)):
        name = _brief(table.record(table.rows[0])[table.name_field])
    elif stated := _stated(extractor, page, domain):
        name = _brief(stated[0][domain.name_field])
    else:
        return Health(
            "empty", (f"the page shows no {'' if extractor.single else 'list of '}{domain.plural}",)
        )
    return Health("drift", (f"the rule finds nothing, but the page shows {domain.plural} such as {name}",))


def _may_be_a_menu(table: RecordTable, domain: Domain, known: Known) -> bool:
    """Links with nothing beside them, none of which names a known record."""
    names = table.fields[table.name_field].column.firsts
    is_bare = table.fields.keys() <= {table.name_field, field_of_kind(domain, "url")}
    return is_bare and not any(table.name_field in known.fields_of(cell.value) for cell in names)


def _stated(extractor: RecordExtractor, page: Page, domain: Domain) -> list[Record]:
    """The records in the embedded data, if they say about as much as the rule's. Recommendations say less."""
    watched = watched_fields(extractor, domain)
    records = stated_records(page, domain, extractor)
    return [it for it in records if domain.name_field in it and 2 * len(it.keys() & watched) > len(watched)]


def _read_afresh(extractor: RecordExtractor, page: Page, domain: Domain, known: Known) -> RecordTable | None:
    """A search with one hit may lead to a detail page, which is no change of the list's layout."""
    try:
        table = survey([page], domain, known)
    except LearnError:
        return None
    return table if table.detail == extractor.single else None


def _is_like(table: RecordTable, extractor: RecordExtractor, domain: Domain) -> bool:
    """Results say about as much as they did. A box of bestsellers says less, or stands in the margin."""
    watched = watched_fields(extractor, domain)
    in_margin = table.fields[table.name_field].column.firsts[0].node.in_margin
    return not in_margin and 2 * sum(name in table.fields for name in watched) > len(watched)


def _brief(value: str | list[str]) -> str:
    return repr((value if isinstance(value, str) else "; ".join(value))[:60])
