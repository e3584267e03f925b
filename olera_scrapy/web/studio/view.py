"""A draft as JSON, for the studio's script to draw."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace
from difflib import unified_diff
from typing import Any

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import is_usable, normalise
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.web.studio.data_sheets import column_id, name_of, with_rule
from olera_scrapy.web.studio.drafts import Draft
from olera_scrapy.web.studio.offers import found_offers, offer_count
from olera_scrapy.web.studio.parts import Opened, RulePart
from olera_scrapy.web.studio.repairs import comparison
from olera_scrapy.web.studio.suggestions import Suggestion, field_meant, suggestions
from olera_scrapy.web.studio.trials import misses, rows_on
from olera_scrapy.wrapper import Heading, Row, Sheet, encodings, offers_of
from olera_scrapy.wrapper.paths.path import path_text, select

ROWS_SHOWN = 100
"""Of each page. More would make the browser slow, and teach nothing more."""
_LONGEST_TEXT = 400
_SAMPLES_SHOWN = 3


def view(draft: Draft, part_name: str) -> dict[str, Any]:
    part, rule, domain = draft.parts[part_name], draft.rule(), draft.domain
    sheets = part.bench.sheets
    rows = {
        page: sorted(
            (row for it in sheets for row in it.rows if row.page == number), key=lambda row: row.spans
        )
        for number, page in enumerate(part.training)
    } | {page: rows_on(part.signatures, page) for page in part.trials}
    text = "" if all(it.is_empty for it in draft.parts.values()) else rule.dumps()
    before = (draft.file_text or text).splitlines()
    fields = dict.fromkeys(name for it in draft.parts.values() for name in it.whole.fields)
    return {
        "version": draft.version,
        "part": part_name,
        "name": draft.proposed_name(rule),
        "start": rule.start or "",
        "hasFile": draft.file_text is not None,
        "hasChanges": draft.has_changes,
        "repairWaits": draft.waiting is not None,
        "repair": comparison(draft),
        "whyNotSaved": draft.why_not_saved(),
        "warnings": list(_warnings(draft, fields)),
        "offers": _offers(part, domain),
        "data": _data(part, None),
        "canUndo": draft.can_move(-1),
        "canRedo": draft.can_move(1),
        "text": text,
        "diff": list(unified_diff(before, text.splitlines(), lineterm=""))[2:],
        "domainFields": list(domain.fields),
        "nameField": domain.name_field,
        "encodings": encodings(),
        "fields": part.whole.fields,
        "embedded": list(dict.fromkeys(name for group in part.paths for name in group.fields)),
        "pages": [_page(part, page, found, domain, part_name) for page, found in rows.items()],
        "sheets": [_sheet(part, sheet, domain) for sheet in sheets],
    }


def _warnings(draft: Draft, fields: Collection[str]) -> Iterator[str]:
    """What to know before saving."""
    domain = draft.domain
    if domain.name_field not in fields:
        yield f"No column is named {domain.name_field}. A crawl leaves out records that nothing names or identifies."
    for name in fields:
        if (meant := field_meant(name, domain)) and meant not in fields:
            yield f"{name} is kept as typed, and not cleaned or searched. The field of {domain.plural} is {meant}."
    if draft.parts["results"].is_empty:
        yield "With a rule for detail pages alone, a crawl finds them by the site's sitemap and links."


def _offers(part: RulePart, domain: Domain) -> dict[str, Any]:
    """The fields that each offer has, if offers are read; and how many are read, or would be."""
    if part.offers:
        return {"fields": part.offers.fields, "count": offer_count(part)}
    reader = found_offers(part, domain)
    return {"fields": (), "count": offer_count(replace(part, offers=reader)) if reader else 0}


def _data(part: RulePart, page: Opened | None) -> list[dict[str, Any]]:
    sheets, taken = [], set(part.whole.fields)
    for sheet in with_rule(page.data if page else (), part.paths):
        things = select(sheet.records, Embedded(page.page)) if page else []
        columns = [
            {
                "id": column_id(sheet, it),
                "path": str(it.way),
                "name": name_of(sheet, it, part.paths),
                "suggestion": "" if it.suggestion in taken else it.suggestion,
                "confidence": it.confidence,
                "samples": [_short(", ".join(it.way.values(thing))) for thing in things[:_SAMPLES_SHOWN]],
            }
            for it in sheet.columns
        ]
        taken.update(it.suggestion for it in sheet.columns)
        sheets.append({"path": path_text(sheet.records), "count": len(things), "columns": columns})
    return sheets


def _page(
    part: RulePart, page: Opened, rows: Sequence[Row], domain: Domain, part_name: str
) -> dict[str, Any]:
    records = _extracted([row for row in rows if row.record], part, page)
    return {
        "id": page.id,
        "label": page.label,
        "firstName": _first_name(page, domain),
        "trial": page in part.trials,
        "found": [{"spans": row.spans, "exact": row.exact} for row in rows],
        "misses": [asdict(miss) for miss in misses(part.extractor, page, rows, domain)],
        "data": _data(part, page),
        "recordCount": len(records),
        "records": [_record(row, page, domain, part_name) for row in records[:ROWS_SHOWN]],
    }


def _extracted(rows: list[Row], part: RulePart, page: Opened) -> list[Row]:
    """As a crawl reads them. A record that only paths find has no place on the page."""
    records = part.whole.extract(page.page)
    if len(rows) != len(records):
        rows = [Row(0, (), 1.0, True, {}, {})] * len(records)
    return [replace(row, record=record) for row, record in zip(rows, records, strict=True)]


def _first_name(page: Opened, domain: Domain) -> str:
    return _short(" ".join(as_list(page.guessed[0].get(domain.name_field)))) if page.guessed else ""


def _record(row: Row, page: Opened, domain: Domain, part_name: str) -> dict[str, Any]:
    return {
        "spans": row.spans,
        "exact": row.exact,
        "usable": part_name == "detail" or is_usable(normalise(row.record, domain, page.page.url), domain),
        "values": _values(row.record, page, domain),
        "offers": [_values(it, page, domain) for it in offers_of(row.record)[1:ROWS_SHOWN]],
    }


def _values(record: Record, page: Opened, domain: Domain) -> list[dict[str, Any]]:
    stored = normalise(record, domain, page.page.url)
    return [
        {"field": name, "texts": list(map(_short, as_list(value))), "valid": name in stored}
        for name, value in record.items()
    ]


def _sheet(part: RulePart, sheet: Sheet, domain: Domain) -> dict[str, Any]:
    template, suggested = (
        part.extractor.templates[sheet.templates[0]],
        suggestions(sheet, part.training, domain),
    )
    by_page = ([row for row in sheet.rows if row.page == number] for number in range(len(part.training)))
    return {
        "templates": sheet.templates,
        "single": template.single,
        "percent": round(template.threshold * 100),
        "columns": [_column(it, suggested[it.id], sheet, domain) for it in sheet.headings],
        "rowCount": len(sheet.rows),
        "rows": [_row(row, sheet, part) for rows in by_page for row in rows[:ROWS_SHOWN]],
    }


def _column(heading: Heading, suggested: Suggestion, sheet: Sheet, domain: Domain) -> dict[str, Any]:
    def is_free(name: str) -> bool:
        """A name that the person gave elsewhere is not suggested again, unless that column is a part of its list."""
        own = {cell.text for row in sheet.rows for cell in row.cells.get(heading.id, ())}
        is_list = name in domain.fields and domain.fields[name].kind in ("people", "texts")
        others = (it.id for it in sheet.headings if it.name == name and it is not heading)
        return all(
            is_list and not own <= {cell.text for row in sheet.rows for cell in row.cells.get(other, ())}
            for other in others
        )

    return asdict(heading) | {
        "constant": heading.constant or suggested.is_label,
        "suggestion": suggested.name if suggested.name and is_free(suggested.name) else "",
        "confidence": suggested.confidence,
        "holds": [name for name in suggested.holds if is_free(name)],
        "meant": field_meant(heading.name, domain),
        "repeats": any(len(row.cells.get(heading.id, ())) > 1 for row in sheet.rows),
    }


def _row(row: Row, sheet: Sheet, part: RulePart) -> dict[str, Any]:
    return {
        "page": part.training[row.page].id,
        "spans": row.spans,
        "similarity": row.similarity,
        "exact": row.exact,
        "cells": {
            heading.id: [{"text": _short(cell.text), "span": cell.span} for cell in row.cells[heading.id]]
            for heading in sheet.headings
            if heading.id in row.cells
        },
    }


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
