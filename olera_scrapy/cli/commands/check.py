"""`olera check`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli import options

if TYPE_CHECKING:
    from olera_scrapy.cli.inspection import Inspection
    from olera_scrapy.page import Page

DRIFTED = 3
DIFFERENCES_SHOWN = 20


def command(
    site: options.Site,
    pages: options.SamplePages = None,
    expect: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR",
            help="The records of the pages, as `olera extract` prints them; or a folder of NAME.html and NAME.jsonl.",
        ),
    ] = None,
    detail: options.DetailPages = False,
    db: options.Db = options.DEFAULT_DB,
    rules: options.Rules = options.DEFAULT_RULES,
    set_: options.Settings = None,
) -> None:
    """Test whether a site's rule still fits it, or reads saved pages as expected.

    Exits with 0 if it does, 3 if the layout has changed, a field has vanished or a record differs, and 1 if the
    site could not be tested.
    """
    from olera_scrapy.cli.inspection import examine

    with examine(site, rules, db) as inspection:
        if expect:
            passed = _compare(inspection, site, expect, pages or [], "detail" if detail else "results")
        else:
            passed = _try(
                inspection, site, inspection.pages(pages or (), options.parse_settings(set_), detail)
            )
    waiting = (
        f" It is a repair that waits for: olera repair {site} --accept" if inspection.site.repair else ""
    )
    print(f"{site}: {passed}{waiting}")


def _try(inspection: "Inspection", site: str, sample: "dict[str, list[Page]]") -> str:
    from olera_scrapy.harvest.outcome import printable

    findings = {part: inspection.findings(part, pages) for part, pages in sample.items()}
    symptoms = [f"{part}: {why}" for part, found in findings.items() for why in found.symptoms]
    faded = [f"{part}: {why}" for part, found in findings.items() for why in found.faded]
    if symptoms:
        print(f"{site}: the layout has changed.", *map(printable, symptoms + faded), sep="\n  ")
        print(f"Next: olera repair {site}")
    elif faded:
        print(f"{site}: a field is missing.", *map(printable, faded), sep="\n  ")
        print("Next: look at the pages. If they show it, teach it with `olera learn --improve --field`.")
    else:
        tried = sum(map(len, sample.values()))
        return f"the rule fits {'the page' if tried == 1 else f'all {tried} pages'} tried."
    raise typer.Exit(DRIFTED)


def _compare(inspection: "Inspection", site: str, expect: Path, pages: list[str], part: str) -> str:
    from olera_scrapy.cli.expectations import differences, expectations
    from olera_scrapy.harvest.fetch import Fetcher, load_pages
    from olera_scrapy.harvest.outcome import printable

    extractor, expected, failed = inspection.extractor(part), expectations(expect, pages), 0
    for one in expected:
        loaded = load_pages(one.pages, inspection.site.rule.start, Fetcher(extractor))
        found = list(
            differences(one.records, [record for page in loaded for record in extractor.extract(page)])
        )
        if found:
            failed += 1
            more = [f"and {len(found) - DIFFERENCES_SHOWN:,} more"] if len(found) > DIFFERENCES_SHOWN else []
            print(*map(printable, [f"{one.file}:", *found[:DIFFERENCES_SHOWN], *more]), sep="\n  ")
    if failed:
        print(f"{site}: the rule's records differ from those in {failed} of {len(expected)} files.")
        raise typer.Exit(DRIFTED)
    records, tried = sum(len(one.records) for one in expected), sum(len(one.pages) for one in expected)
    return f"the rule reads {records:,} record{'s' * (records != 1)} on {tried} page{'s' * (tried != 1)} as expected."
