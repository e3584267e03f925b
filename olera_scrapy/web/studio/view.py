"""A draft as JSON, for the studio's script to draw."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from difflib import unified_diff
from typing import Any

from olera_scrapy.domain import Domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import is_usable, normalise
from olera_scrapy.web.studio.drafts import Draft
from olera_scrapy.web.studio.parts import Opened, RulePart
from olera_scrapy.web.studio.suggestions import Suggestion, suggestions
from olera_scrapy.web.studio.trials import misses, rows_on
from olera_scrapy.wrapper import Heading, PathExtractor, Row, Sheet, encodings

ROWS_SHOWN = 100
"""Of each page. More would make the browser slow, and teach nothing more."""
_LONGEST_TEXT = 400


def view(draft: Draft, part_name: str) -> dict[str, Any]:
    part, rule, domain = draft.parts[part_name], draft.rule(), draft.domain
    sheets = part.bench.sheets
    rows = {
        page: sorted(
            (row for it in sheets for row in it.rows if row.page == number), key=lambda row: row.spans
        )
        for number, page in enumerate(part.training)
    } | {page: rows_on(part.extractor, page) for page in part.trials}
    results = draft.parts["results"]
    text = rule.dumps() if results.extractor.templates or results.paths else ""
    before = (draft.file_text or text).splitlines()
    return {
        "version": draft.version,
        "part": part_name,
        "name": draft.proposed_name(rule),
        "start": rule.start or "",
        "hasFile": draft.file_text is not None,
        "hasChanges": draft.has_changes,
        "repairWaits": draft.repair_waits,
        "canUndo": draft.can_move(-1),
        "canRedo": draft.can_move(1),
        "text": text,
        "diff": list(unified_diff(before, text.splitlines(), lineterm=""))[2:],
        "domainFields": list(domain.fields),
        "nameField": domain.name_field,
        "encodings": encodings(),
        "fields": part.whole.fields,
        "embedded": [name for name in part.whole.fields if name not in part.extractor.fields],
        "pages": [_page(part, page, found, domain, part_name) for page, found in rows.items()],
        "sheets": [_sheet(part, sheet, domain) for sheet in sheets],
    }


def _page(
    part: RulePart, page: Opened, rows: Sequence[Row], domain: Domain, part_name: str
) -> dict[str, Any]:
    records = _completed([row for row in rows if row.record], part, page)
    return {
        "id": page.id,
        "label": page.label,
        "firstName": _first_name(page, domain),
        "trial": page in part.trials,
        "found": [{"spans": row.spans, "exact": row.exact} for row in rows],
        "misses": [asdict(miss) for miss in misses(part.extractor, page, rows, domain)],
        "recordCount": len(records),
        "records": [_record(row, page, domain, part_name) for row in records[:ROWS_SHOWN]],
    }


def _completed(rows: list[Row], part: RulePart, page: Opened) -> list[Row]:
    """With what the paths read. A record that only they find has no place on the page."""
    records = PathExtractor(part.paths).completed([row.record for row in rows], page.page)
    rows = rows or [Row(0, (), 1.0, True, {}, {})] * len(records)
    return [replace(row, record=record) for row, record in zip(rows, records, strict=True)]


def _first_name(page: Opened, domain: Domain) -> str:
    return _short(" ".join(as_list(page.guessed[0].get(domain.name_field)))) if page.guessed else ""


def _record(row: Row, page: Opened, domain: Domain, part_name: str) -> dict[str, Any]:
    stored = normalise(row.record, domain, page.page.url)
    return {
        "spans": row.spans,
        "exact": row.exact,
        "usable": part_name == "detail" or is_usable(stored, domain),
        "values": [
            {"field": name, "texts": list(map(_short, as_list(value))), "valid": name in stored}
            for name, value in row.record.items()
        ],
    }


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
        "columns": [_column(heading, suggested[heading.id]) for heading in sheet.headings],
        "rowCount": len(sheet.rows),
        "rows": [_row(row, sheet, part) for rows in by_page for row in rows[:ROWS_SHOWN]],
    }


def _column(heading: Heading, suggested: Suggestion) -> dict[str, Any]:
    constant = heading.constant or suggested.is_label
    return asdict(heading) | {"constant": constant, "suggestion": suggested.name, "holds": suggested.holds}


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
