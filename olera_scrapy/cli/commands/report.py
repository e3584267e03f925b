"""`olera report`"""

from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db


def command(
    db: Db = DEFAULT_DB,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line a site.")] = False,
) -> None:
    """Show each site's latest pass: forms filled, pages, valid pages, duplicates and coverage."""
    import json
    from dataclasses import asdict

    from olera_scrapy.harvest.outcome import printable
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.reports import failed_pages, site_reports

    with Database.open(db, create=False) as database:
        reports = site_reports(database)
        failures = {report.site: failed_pages(database, report.site) for report in reports}
    if as_json:
        for report in reports:
            print(json.dumps(asdict(report) | {"failures": failures[report.site]}))
        return
    if not reports:
        print("No site has been crawled into this database.")
        return
    rows = [
        ["Site", "Pass", "Forms filled", "Queries", "Pages", "Valid pages", "New", "Duplicates", "Coverage"]
    ]
    for r in reports:
        valid = f"{r.valid_pages:,}" + ("" if r.valid_share is None else f" ({r.valid_share:.0%})")
        counts = [f"{number:,}" for number in (r.pass_number, r.forms_filled, r.queries, r.pages)]
        coverage = "-" if r.coverage is None else f"{r.coverage:.1%}"
        rows.append([r.site, *counts, valid, f"{r.new_listings:,}", f"{r.duplicates:,}", coverage])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for site, *figures in rows:
        print(site.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")
    print()
    for report in reports:
        print(f"{report.site}: {printable(report.message)}")
        for failure in failures[report.site]:
            print(f"  Failed: {printable(failure)}")
