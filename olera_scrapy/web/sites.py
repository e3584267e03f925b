"""The list of sites, a page for each, and what its latest pass has changed."""

from collections import Counter
from itertools import islice

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from olera_scrapy.store.changes import KINDS, changes
from olera_scrapy.store.jobs import LOOK_UP
from olera_scrapy.store.lookups import stored_answers
from olera_scrapy.store.reports import best_queries, growth, site_reports
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.store.stock import site_stocks
from olera_scrapy.web.plot import plot_of
from olera_scrapy.web.templating import render
from olera_scrapy.wrapper.rulefile import way

CHANGES_A_PAGE = 50


def site_list(request: Request) -> Response:
    repository: Repository | None = request.app.state.workspace.repository()
    if repository is None:
        return render(request, "sites.html", reports={}, stocks={})
    # A harvest's report comes before that of the site's look-up.
    reports = {each.site.removesuffix(LOOK_UP): each for each in reversed(site_reports(repository.database))}
    stocks = site_stocks(repository.database, sorted({*reports, *repository.sites()}))
    return render(request, "sites.html", reports=reports, stocks=stocks)


def site_page(request: Request) -> Response:
    repository: Repository | None = request.app.state.workspace.repository()
    ledger = request.path_params["site"]
    if repository is None or not ledger.isprintable():
        raise HTTPException(404)
    database, site = repository.database, ledger.removesuffix(LOOK_UP)
    stock, look_ups = site_stocks(database, [site])[site], site_reports(database, site + LOOK_UP)
    # A site that was only ever looked up shows its latest look-up.
    report = next(iter(site_reports(database, ledger) or look_ups), None)
    if report is None and not stock.live + stock.gone:
        raise HTTPException(404, "No site of this name has been crawled or imported.")
    if (kind := request.query_params.get("changes")) is not None:
        return _changes_page(request, repository, site, kind)
    ledger = report.site if report else site
    points, forms = growth(database, ledger), SiteMemory(database, ledger).forms()
    answers = stored_answers(database, site) if look_ups else []
    return render(
        request,
        "site.html",
        site=site,
        domain=repository.domain,
        stock=stock,
        report=report,
        way=way.KINDS.get(report.way or "") if report else None,
        look_up=next(iter(look_ups), None),
        answers=Counter(each.result for each in answers if each.asked_at >= look_ups[0].began),
        reached=points[-1],
        plot=plot_of(points),
        forms=forms,
        concepts={control: concept for form in forms for control, _, concept in form.controls if concept},
        queries=best_queries(database, ledger),
    )


def _changes_page(request: Request, repository: Repository, site: str, kind: str) -> Response:
    if kind not in KINDS:
        raise HTTPException(404, f"There is no such kind of change. Choose one of {', '.join(KINDS)}.")
    stock, given = site_stocks(repository.database, [site])[site], request.query_params.get("page", "")
    page = max(1, int(given[:9])) if given.isdecimal() else 1
    found = changes(repository.database, site, stock.began, [kind]) if stock.began else iter(())
    shown = list(islice(found, (page - 1) * CHANGES_A_PAGE, page * CHANGES_A_PAGE + 1))
    return render(
        request,
        "changes.html",
        site=site,
        domain=repository.domain,
        stock=stock,
        kind=kind,
        changes=shown[:CHANGES_A_PAGE],
        page=page,
        has_more=len(shown) > CHANGES_A_PAGE,
    )


ROUTES = [Route("/sites", site_list), Route("/sites/{site:path}", site_page)]
