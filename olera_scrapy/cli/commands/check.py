"""`olera check`"""

import typer

from olera_scrapy.cli import options

DRIFTED = 3


def command(
    site: options.Site,
    pages: options.SamplePages = None,
    db: options.Db = options.DEFAULT_DB,
    rules: options.Rules = options.DEFAULT_RULES,
    set_: options.Settings = None,
) -> None:
    """Test whether a site's rule still fits it.

    Exits with 0 if it does, 3 if the layout has changed, and 1 if the site could not be tested.
    """
    from olera_scrapy.cli.inspection import examine
    from olera_scrapy.harvest.outcome import printable

    with examine(site, rules, db) as inspection:
        sample = inspection.pages(pages or (), options.parse_settings(set_))
        symptoms = [
            f"{part}: {why}" for part, found in sample.items() for why in inspection.symptoms(part, found)
        ]
    if symptoms:
        print(f"{site}: the layout has changed.", *map(printable, symptoms), sep="\n  ")
        print(f"Next: olera repair {site}")
        raise typer.Exit(DRIFTED)
    waiting = (
        f" It is a repair that waits for: olera repair {site} --accept" if inspection.site.repair else ""
    )
    print(f"{site}: the rule fits all {sum(map(len, sample.values()))} pages tried.{waiting}")
