"""olera forms"""

from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_RULES, DomainName, Rules


def command(
    source: Annotated[str, typer.Argument(metavar="URL|FILE", help="A page with forms.")],
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Where FILE was saved from.")
    ] = None,
    rules: Rules = DEFAULT_RULES,
    domain: DomainName = None,
) -> None:
    """Show how each form of a page is understood, and the request that would be sent. Submits nothing."""
    from olera_scrapy.domain import load_domain
    from olera_scrapy.domain.labels import LabelMatcher
    from olera_scrapy.errors import InputError
    from olera_scrapy.forms import find_forms, form_links
    from olera_scrapy.forms.report import describe_forms
    from olera_scrapy.harvest.fetch import load_pages
    from olera_scrapy.harvest.rulebook import Rulebook, rule_for
    from olera_scrapy.sources.scripts import has_scripts

    if rules != DEFAULT_RULES and not rules.is_dir():
        raise InputError(f"{rules} is no folder. Give --rules the folder that holds the rule files.")
    (page,) = load_pages([source], url)
    sound, broken = Rulebook(rules).load_all()
    for error in broken.values():
        typer.echo(f"Warning: {error}", err=True)
    site = rule_for(page.url, sound)
    known = load_domain(domain or (site.rule.domain if site else "books"))
    hints = site.rule.forms if site else ()
    forms = find_forms(page, LabelMatcher(known), hints)
    if site and hints:
        typer.echo(f"With the hints of the rule {site.name!r}.\n")
    typer.echo(describe_forms(forms, form_links(page, known), known, scripts=has_scripts(page)))
