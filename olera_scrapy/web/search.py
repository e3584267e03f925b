"""The search page, and the export of its results."""

from dataclasses import replace
from io import BytesIO
from math import ceil

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.files import export
from olera_scrapy.store.finder import SearchAnswer, find, find_all
from olera_scrapy.store.narrowing import facet_names, sorts_of
from olera_scrapy.store.search import has_invalid_isbn, searchable
from olera_scrapy.store.sql import batched
from olera_scrapy.web.asked import read_asked
from olera_scrapy.web.entries import entries_for, label_of
from olera_scrapy.web.templating import render
from olera_scrapy.web.workspace import Workspace

PAGE_SIZE = 20
_BOXES = 4
_ROWS_A_CHUNK = 200
_EXPORTS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines"}
_EXPORTS |= {"marc": "MARC", "marcxml": "MARCXML", "ris": "RIS", "bibtex": "BibTeX"}


def search_page(request: Request) -> Response:
    workspace: Workspace = request.app.state.workspace
    repository = workspace.repository()
    domain = repository.domain if repository else workspace.domain()
    asked, results = read_asked(request.query_params, domain), SearchAnswer()
    start, criteria = (asked.page - 1) * PAGE_SIZE, asked.question.criteria
    if repository:
        question = replace(asked.question, near=True)
        results = find(repository, question, limit=PAGE_SIZE, offset=start, facets=True)
    names = [name for name in searchable(domain) if name != KEYWORD]
    boxes = [name for number, name in enumerate(names) if number < _BOXES or name in criteria]
    return render(
        request,
        "search.html",
        status=400 if asked.problems else 200,
        domain=domain,
        asked=asked,
        question=asked.question,
        boxes={name: label_of(name) for name in boxes},
        creator=next((name for name in names if name == domain.field_for("creator")), KEYWORD),
        results=results,
        invalid_isbn=has_invalid_isbn(criteria, domain),
        start=start,
        entries=entries_for(results.books, repository) if repository else [],
        facet_labels={facet: label_of(name) for facet, name in facet_names(domain).items()},
        sorts=sorts_of(domain),
        exports={form: label for form, label in _EXPORTS.items() if form in export.formats_for(domain)},
        pages=_page_numbers(asked.page, max(ceil(results.total / PAGE_SIZE), 1)),
    )


def _page_numbers(current: int, last: int) -> list[int]:
    """The first, the last and those near the current one. A 0 stands for a gap."""
    numbers: list[int] = []
    for number in sorted({1, last, *range(max(1, current - 2), min(last, current + 2) + 1)}):
        numbers += [0, number] if numbers and number > numbers[-1] + 1 else [number]
    return numbers


def export_results(request: Request) -> Response:
    form, repository = request.path_params["form"], request.app.state.workspace.repository()
    if repository is None or form not in export.formats_for(repository.domain):
        raise HTTPException(404)
    asked = read_asked(request.query_params, repository.domain)
    if asked.problems:
        raise HTTPException(400, " ".join(asked.problems))
    sheet = export.book_sheet(find_all(repository, asked.question), repository.domain)
    headers = {"Content-Disposition": f'attachment; filename="olera.{export.ENDINGS[form]}"'}
    if form == "xlsx":
        export.write(sheet, form, file := BytesIO())
        return Response(file.getvalue(), headers=headers, media_type=export.MEDIA_TYPES[form])
    # Each chunk costs a switch of threads, which takes longer than making a row.
    chunks = map(b"".join, batched(export.text_chunks(sheet, form), _ROWS_A_CHUNK))
    return StreamingResponse(chunks, headers=headers, media_type=export.MEDIA_TYPES[form])


ROUTES = [Route("/", search_page), Route("/export.{form}", export_results)]
