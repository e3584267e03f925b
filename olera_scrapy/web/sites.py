"""The list of sites, and a page for each."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from olera_scrapy.store.jobs import LOOK_UP
from olera_scrapy.store.reports import best_queries, growth, site_reports
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.web.plot import plot_of
from olera_scrapy.web.templating import render
from olera_scrapy.web.workspace import Workspace


def site_list(request: Request) -> Response:
    workspace: Workspace = request.app.state.workspace
    repository = workspace.repository()
    reports = {each.site: each for each in site_reports(repository.database)} if repository else {}
    for name in [name for name in reports if name.removesuffix(LOOK_UP) not in reports]:
        reports[name.removesuffix(LOOK_UP)] = reports.pop(name)
    listings = dict.fromkeys(reports, 0) | (repository.sites() if repository else {})
    return render(request, "sites.html", reports=reports, listings=listings)


def site_page(request: Request) -> Response:
    workspace: Workspace = request.app.state.workspace
    site, repository = request.path_params["site"], workspace.repository()
    if repository is None or not site.isprintable():
        raise HTTPException(404)
    database, counts = repository.database, repository.counts(site.removesuffix(LOOK_UP))
    # A site that was only ever looked up shows its latest look-up.
    report = next(iter(site_reports(database, site) or site_reports(database, site + LOOK_UP)), None)
    ledger = report.site if report else site
    if report is None and not counts.listings:
        raise HTTPException(404, "No site of this name has been crawled or imported.")
    points, forms = growth(database, ledger), SiteMemory(database, ledger).forms()
    return render(
        request,
        "site.html",
        site=site,
        domain=repository.domain,
        counts=counts,
        report=report,
        reached=points[-1],
        plot=plot_of(points),
        forms=forms,
        concepts={control: concept for form in forms for control, _, concept in form.controls if concept},
        queries=best_queries(database, ledger),
        failures=report.failures if report else (),
    )


ROUTES = [Route("/sites", site_list), Route("/sites/{site:path}", site_page)]
