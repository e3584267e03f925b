"""Reviewing and correcting merges. Plain forms, so that it all works without scripts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from olera_scrapy.errors import InputError
from olera_scrapy.integrate.listings import PINNED, Book
from olera_scrapy.integrate.side_by_side import side_by_side
from olera_scrapy.store.decisions import Decision, Decisions, OtherIdentifiersError
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.review import HEADINGS, START, Review
from olera_scrapy.web.entries import label_of
from olera_scrapy.web.templating import render

_DECISIONS = "decisions"
_DECISIONS_A_PAGE = 50
_MOST_FOUND = 6


def case_list(request: Request) -> Response:
    """Without a `kind`, the first that has a case."""
    kind, after = request.query_params.get("kind"), _number(request.query_params.get("after", START))
    if kind not in (*HEADINGS, _DECISIONS, None):
        raise HTTPException(404)
    if request.app.state.workspace.repository() is None:
        return render(request, "review.html", domain=None)
    with _opened(request) as (repository, connection):
        if kind == _DECISIONS:
            made = Decisions(repository, connection).latest(
                after if after > 0 else 2**62, _DECISIONS_A_PAGE + 1
            )
            more = made[_DECISIONS_A_PAGE - 1].id if made[_DECISIONS_A_PAGE:] else None
            values: dict[str, Any] = {"kind": kind, "decisions": made[:_DECISIONS_A_PAGE], "more": more}
        else:
            for shown in [kind] if kind else HEADINGS:
                page = Review(repository, connection).page(shown, after, 10)
                if page.cases:
                    break
            values = {"kind": shown, "cases": page.cases, "more": page.next}
        here = "/review?" + urlencode({"kind": values["kind"]} | ({"after": after} if after != START else {}))
        return _page(request, repository, connection, "review.html", here, is_first=after == START, **values)


def book_page(request: Request) -> Response:
    asked = request.query_params.get("with", "").strip()
    with _opened(request) as (repository, connection):
        decisions = Decisions(repository, connection)
        try:
            book = decisions.book(request.path_params["id"])
        except InputError as error:
            raise HTTPException(404, str(error)) from None
        return _page(
            request, repository, connection, "review_book.html", f"/review/book/{book.id}",
            book=book, cases=Review(repository, connection).about(book), decisions=decisions.about(book),
            fields=decisions.pinnable(), asked=asked, found=_others(repository, book, asked) if asked else [],
        )  # fmt: skip


async def decide(request: Request) -> Response:
    async with request.form(max_files=0, max_fields=100_000) as form:
        return await run_in_threadpool(_decide, request, form)


def _decide(request: Request, form: FormData) -> Response:
    books, listings = ([_number(it) for it in form.getlist(name)] for name in ("book", "listing"))
    book, text = next(iter(books), 0), {name: str(value) for name, value in form.items()}
    actions: dict[str, Callable[[Decisions], Decision]] = {
        "split": lambda it: it.split(book, listings),
        "join": lambda it: it.join(books, across="across" in form),
        "confirm": lambda it: it.confirm(books),
        "pin": lambda it: it.pin(book, text.get("field", ""), text.get("value", "")),
        "undo": lambda it: it.take_back(_number(text.get("decision"))),
    }
    if (action := text.get("action", "")) not in actions:
        raise HTTPException(400, "The form names no action. Go back, reload the page and try again.")
    back = text.get("back", "")
    back = back if back.startswith(("/review?", "/review/book/")) else "/review?"
    try:
        with _opened(request, writing=True) as (repository, connection):
            decision = actions[action](Decisions(repository, connection))
            if back.startswith("/review/book/"):
                number = _number(back.rpartition("/")[2])
                # A join, or the undoing of a split, may have done away with the book whose page this was.
                stays = repository.books_at(connection, [number]) or not decision.book_ids
                back = f"/review/book/{number if stays else decision.book_ids[0]}?"
    except InputError as error:
        to_join = books if isinstance(error, OtherIdentifiersError) else []
        return render(
            request, "review_refusal.html", status=400, message=str(error), here=back, to_join=to_join
        )
    done = urlencode({"undone" if action == "undo" else "made": decision.id})
    return RedirectResponse(back + "&" * (not back.endswith("?")) + done, 303)


@contextmanager
def _opened(request: Request, *, writing: bool = False) -> Iterator[tuple[Repository, Connection]]:
    if (repository := request.app.state.workspace.repository()) is None:
        raise HTTPException(404)
    with repository.database.write() if writing else repository.database.read() as connection:
        yield repository, connection


def _page(
    request: Request,
    repository: Repository,
    connection: Connection,
    template: str,
    here: str,
    **values: Any,
) -> Response:
    made, undone = (_number(request.query_params.get(name, 0)) for name in ("made", "undone"))
    just = [it for it in Decisions(repository, connection).latest(made + 1, 1) if it.id == made]
    return render(
        request, template, domain=repository.domain, here=here, just=just, undone=undone, headings=HEADINGS,
        side_by_side=side_by_side, label_of=label_of, pinned=[PINNED], **values,
    )  # fmt: skip


def _others(repository: Repository, book: Book, asked: str) -> list[Book]:
    """The book with this id, and those with these words."""
    by_id = repository.book(int(asked)) if asked.isdecimal() and len(asked) < 19 else None
    found = repository.search({"keyword": asked}, limit=_MOST_FOUND, include_unavailable=True).books
    return list({it.id: it for it in ([by_id] if by_id else []) + found if it.id != book.id}.values())


def _number(given: object) -> int:
    text = str(given)
    if text != str(START) and not (text.isdecimal() and len(text) < 20 and int(text) < 2**63 - 1):
        raise HTTPException(
            400, f"{text[:40]!r} is no number of a book, listing or decision. Check the address."
        )
    return int(text)


ROUTES = [
    Route("/review", case_list),
    Route("/review/book/{id:int}", book_page),
    Route("/review/decide", decide, methods=["POST"]),
]
