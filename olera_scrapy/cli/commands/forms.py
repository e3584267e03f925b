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
    from olera_scrapy.forms import find_forms, form_links
    from olera_scrapy.forms.report import describe_forms
    from olera_scrapy.harvest.fetch import load_pages

    (page,) = load_pages([source], url)
    known = load_domain(domain or "books")
    forms = find_forms(page, LabelMatcher(known))
    typer.echo(describe_forms(forms, form_links(page, known), known))
