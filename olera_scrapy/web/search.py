"""The search page, and the export of its results."""

from dataclasses import dataclass
from io import BytesIO
from math import ceil
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.files import export
from olera_scrapy.store.repository import Results
from olera_scrapy.store.search import searchable
from olera_scrapy.store.sql import batched
from olera_scrapy.web.entries import entries_for, label_of
from olera_scrapy.web.templating import render
from olera_scrapy.web.workspace import Workspace

PAGE_SIZE = 20
_BOXES = 4
_ROWS_A_CHUNK = 200


@dataclass(frozen=True)
class Asked:
    criteria: dict[str, str]
    everything: bool
    """Also what is out of stock or gone."""
    page: int

    def link(self, path: str = "/", **changes: object) -> str:
        query = urlencode({**self.criteria, **({"all": 1} if self.everything else {}), **changes})
        return f"{path}?{query}" if query else path


def _asked(request: Request, domain: Domain) -> Asked:
    given = request.query_params
    criteria = {name: text for name in searchable(domain) if (text := " ".join(given.getlist(name)).strip())}
    page = given.get("page", "")
    return Asked(criteria, bool(given.get("all")), max(1, int(page[:9])) if page.isdecimal() else 1)


def search_page(request: Request) -> Response:
    workspace: Workspace = request.app.state.workspace
    repository = workspace.repository()
    domain = repository.domain if repository else workspace.domain()
    asked, results, hidden = _asked(request, domain), Results([], 0, False), 0
    start = (asked.page - 1) * PAGE_SIZE
    if repository:
        results = repository.search(
            asked.criteria, limit=PAGE_SIZE, offset=start, include_unavailable=asked.everything
        )
        if not asked.everything and not results.more:
            hidden = (
                repository.search(asked.criteria, limit=0, include_unavailable=True).total - results.total
            )
    names = [name for name in searchable(domain) if name != KEYWORD]
    boxes = [name for number, name in enumerate(names) if number < _BOXES or name in asked.criteria]
    last = max(ceil(results.total / PAGE_SIZE), 1)
    if results.more and results.books:
        last = max(last, asked.page + (len(results.books) == PAGE_SIZE))
    return render(
        request,
        "search.html",
        domain=domain,
        asked=asked,
        boxes={name: label_of(name) for name in boxes},
        creator=next((name for name in names if name == domain.field_for("creator")), KEYWORD),
        results=results,
        start=start,
        entries=entries_for(results.books, repository) if repository else [],
        hidden=hidden,
        pages=_page_numbers(asked.page, last),
    )


def _page_numbers(current: int, last: int) -> list[int]:
    """The first, the last and those near the current one. A 0 stands for a gap."""
    numbers: list[int] = []
    for number in sorted({1, last, *range(max(1, current - 2), min(last, current + 2) + 1)}):
        numbers += [0, number] if numbers and number > numbers[-1] + 1 else [number]
    return numbers


def export_results(request: Request) -> Response:
    form, repository = request.path_params["form"], request.app.state.workspace.repository()
    if form not in export.MEDIA_TYPES or repository is None:
        raise HTTPException(404)
    asked = _asked(request, repository.domain)
    books = repository.matches(asked.criteria, include_unavailable=asked.everything)
    sheet = export.book_sheet(books, repository.domain)
    headers = {"Content-Disposition": f'attachment; filename="olera.{form}"'}
    if form == "xlsx":
        export.write(sheet, form, file := BytesIO())
        return Response(file.getvalue(), headers=headers, media_type=export.MEDIA_TYPES[form])
    # Each chunk costs a switch of threads, which takes longer than making a row.
    chunks = map(b"".join, batched(export.text_chunks(sheet, form), _ROWS_A_CHUNK))
    return StreamingResponse(chunks, headers=headers, media_type=export.MEDIA_TYPES[form])


ROUTES = [Route("/", search_page), Route("/export.{form}", export_results)]
