"""`olera report`"""

from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db


def command(
    db: Db = DEFAULT_DB,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line a site.")] = False,
) -> None:
    """Show each site's latest pass: forms filled, pages, valid pages, duplicates, coverage and the verdict."""
    import json
    from dataclasses import asdict

    from olera_scrapy.harvest.outcome import printable
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.reports import site_reports

    with Database.open(db, create=False) as database:
        reports = site_reports(database)
    if as_json:
        for report in reports:
            print(json.dumps(asdict(report) | {"findings": report.findings, "clean": report.is_clean}))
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
        verdict = "" if report.running else " Clean." if report.is_clean else " Not clean."
        print(f"{report.site}: {printable(report.message)}{verdict}")
        for finding in report.findings:
            print(f"  Warning: {printable(finding)}")
        for failure in report.failures:
            print(f"  Failed: {printable(failure)}")
