"""A book's own page: what is known of it, all its offers, and their prices over time."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.store.changes import KINDS, OfferHistory, offer_histories
from olera_scrapy.store.repository import Repository
from olera_scrapy.web.entries import entries_for
from olera_scrapy.web.prices import price_plots
from olera_scrapy.web.templating import render


def book_page(request: Request) -> Response:
    repository: Repository | None = request.app.state.workspace.repository()
    book = repository.book(request.path_params["id"]) if repository else None
    if repository is None or book is None:
        raise HTTPException(404, "No book has this id. It may have been joined with another: search for it.")
    domain = repository.domain

    def label(offer: OfferHistory) -> str:
        terms = (offer.listing.values.get(field_of_kind(domain, kind)) for kind in ("seller", "condition"))
        return " · ".join([offer.listing.site, *(text for term in terms for text in as_list(term))])

    offers = [
        (label(each), each)
        for each in offer_histories(repository.database, domain, book.id, repository.rates)
    ]
    steps = [(name, step) for name, offer in offers for step in offer.steps if step.change in KINDS]
    return render(
        request,
        "book.html",
        domain=domain,
        entry=entries_for([book], repository)[0],
        creator=domain.field_for("creator") or KEYWORD,
        plots=price_plots(offers),
        steps=sorted(steps, key=lambda each: -each[1].at),
    )


ROUTES = [Route("/book/{id:int}", book_page)]
