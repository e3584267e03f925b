"""`olera serve`"""

from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, DEFAULT_RULES, Db, DomainName, RatesFile, Rules


def command(
    db: Db = DEFAULT_DB,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    rules: Rules = DEFAULT_RULES,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="On an address that others can reach, only search is served."),
    ] = "127.0.0.1",
    domain: DomainName = None,
    rates: RatesFile = None,
) -> None:
    """Serve the search page, a page for each site, and the rule studio."""
    from olera_scrapy.files.rates import read_rates
    from olera_scrapy.web.server import serve

    serve(db, rules, host, port, domain, read_rates(rates))
