"""olera search"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, RatesFile

if TYPE_CHECKING:
    from olera_scrapy.domain import Domain
    from olera_scrapy.integrate.listings import Book
    from olera_scrapy.store.finder import SearchAnswer
    from olera_scrapy.store.narrowing import Narrowing

Words = Annotated[str, typer.Option(metavar="WORDS", show_default=False)]
_MOST_OFFERS = 5
_WORDING = {"list price": "(list {})", "shipping": "+ {} shipping", "condition": "[{}]", "seller": "from {}"}


def command(
    words: Annotated[list[str] | None, typer.Argument(help="Words to find in any field.")] = None,
    title: Words = "",
    author: Words = "",
    isbn: Annotated[str, typer.Option(metavar="ISBN", show_default=False, help="10 or 13 digits.")] = "",
    publisher: Words = "",
    keyword: Words = "",
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=WORDS", help="Any other field. May be repeated.")
    ] = None,
    db: Db = DEFAULT_DB,
    everything: Annotated[bool, typer.Option("--all", help="Also what is out of stock or gone.")] = False,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Results a page.")] = 20,
    page: Annotated[int, typer.Option(min=1, metavar="N")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, as in an export.")] = False,
    rates: RatesFile = None,
    site: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only its offers. May be repeated.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Only this whole publisher or condition. May be repeated."),
    ] = None,
    years: Annotated[
        str, typer.Option(metavar="FROM..TO", help="As 1990..1999, ..1950 or 1965.", show_default=False)
    ] = "",
    price: Annotated[
        str, typer.Option(metavar="FROM..TO", help="With postage, as 5..20 or ..10.", show_default=False)
    ] = "",
    currency: Annotated[
        str, typer.Option(metavar="CODE", help="That of --price.", show_default="the commonest")
    ] = "",
    sort: Annotated[
        str,
        typer.Option(metavar="ORDER", help="cheapest, dearest, newest or oldest.", show_default="best match"),
    ] = "",
    facets: Annotated[
        bool, typer.Option("--facets", help="Count the results by site, publisher and so on.")
    ] = False,
    near: Annotated[
        bool | None,
        typer.Option(
            "--near/--exact", help="Whether near matches follow.", show_default="they do, except in --json"
        ),
    ] = None,
) -> None:
    """Find books that hold all the words, whatever their case and accents, and then near matches."""
    from olera_scrapy.errors import InputError
    from olera_scrapy.files import export
    from olera_scrapy.files.rates import read_rates
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.finder import SearchQuestion, find
    from olera_scrapy.store.repository import Repository
    from olera_scrapy.store.search import has_invalid_isbn

    keywords = " ".join([*(words or ()), keyword])
    given = {"title": title, "author": author, "isbn": isbn, "publisher": publisher, "keyword": keywords}
    criteria = {name: text for name, text in given.items() if text.strip()}
    for setting in field or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--field {setting} has no =. Write it like --field subject=history.")
        criteria[name] = f"{criteria.get(name, '')} {text}"
    if not any((criteria, site, only, years, price, sort, facets)):
        raise InputError("Say what to search for, as in: olera search dune --author herbert")

    start = (page - 1) * limit
    with Database.open(db, create=False) as database:
        repository = Repository(database, rates=read_rates(rates))
        domain = repository.domain
        chosen = [*(f"site={name}" for name in site or ()), *(only or ())]
        narrowing = _narrowing(domain, chosen, {"year": years, "price": price}, currency)
        question = SearchQuestion(
            criteria, everything, not as_json if near is None else near, narrowing, sort
        )
        results = find(repository, question, limit=limit, offset=start, facets=facets)
        if not results.total:
            repository.require_sites(narrowing.only.get("site", ()))
    if as_json:
        export.write(export.book_sheet(results.books, domain), "jsonl", sys.stdout.buffer)
    else:
        for place, book in enumerate(results.books, start):
            name, *more = _lines(book, domain)
            text = "\n".join([name + " (near match)" * (place >= results.exact), *more])
            encoding = sys.stdout.encoding or "utf-8"
            print(text.encode(encoding, "replace").decode(encoding), end="\n\n")
    summary = _summary(results, domain, start)
    if results.unrated and (price or sort in ("cheapest", "dearest")):
        fate = "are left out" if price else "come last"
        summary += f". Prices in {', '.join(results.unrated)} {fate}: give --rates to compare them"
    if not results.total and has_invalid_isbn(criteria, domain):
        summary += ". That is no valid ISBN: check its digits"
    sys.stdout.flush()
    typer.echo("\n".join([*_facet_lines(results, domain), summary + "."]), err=True)


def _narrowing(domain: "Domain", chosen: list[str], spans: dict[str, str], currency: str) -> "Narrowing":
    from olera_scrapy.errors import InputError
    from olera_scrapy.store.narrowing import LABELLED, Narrowing, facet_names, span_of

    names = facet_names(domain)
    facets = {names[facet]: facet for facet in LABELLED if facet in names}
    only: dict[str, tuple[str, ...]] = {}
    for setting in chosen:
        name, _, text = setting.partition("=")
        if name not in facets or not text:
            raise InputError(f"--only {setting} is not NAME=VALUE with a name among {', '.join(facets)}.")
        only[facets[name]] = (*only.get(facets[name], ()), text)
    ends = []
    for facet, text in spans.items():
        if text and facet not in names:
            raise InputError(f"{domain.plural.capitalize()} have no {facet}. Leave that option out.")
        low, points, high = text.replace("-", "..").partition("..")
        ends.append(span_of(facet, low, high if points else low))
    return Narrowing(only, ends[0], ends[1], currency.upper())


def _summary(results: "SearchAnswer", domain: "Domain", start: int) -> str:
    summary = f"{results.exact:,} {domain.singular if results.exact == 1 else domain.plural}"
    if results.near:
        summary += f", and {results.near:,} near match{'es' * (results.near > 1)}"
    if results.books and len(results.books) < results.total:
        summary += f"; these are {start + 1:,} to {start + len(results.books):,}"
    elif results.total and not results.books:
        summary += "; they end before this page"
    if results.hidden:
        summary += f". --all shows {results.hidden:,} more, out of stock or gone"
    if results.meant and not results.exact:
        summary = f'Did you mean "{" ".join(results.meant.values())}"? {summary}'
    return summary


def _facet_lines(results: "SearchAnswer", domain: "Domain") -> list[str]:
    from olera_scrapy.domain.values import clean
    from olera_scrapy.store.narrowing import facet_names

    names = facet_names(domain) | {"price": f"price {results.currency}".strip()}
    return [
        clean(f"{names[facet]}: " + ", ".join(f"{it.text} ({it.count:,})" for it in choices))
        for facet, choices in results.facets.items()
        if choices
    ]


def _lines(book: "Book", domain: "Domain") -> list[str]:
    from olera_scrapy.domain.text import as_list
    from olera_scrapy.domain.values import clean

    fields = [each for each in domain.fields.values() if each.role != "name"]
    brief = [
        each for each in fields if each.role in ("creator", "identifier") or each.kind in ("text", "date")
    ]
    facts = [", ".join(as_list(book.values.get(each.name))) for each in brief if each.role != "offer"]
    lines = [str(book.values.get(domain.name_field, f"(no {domain.name_field})"))]
    lines += [f"  {' | '.join(filter(None, facts))}"] if any(facts) else []
    for listing in book.listings[:_MOST_OFFERS]:
        offer = [
            _WORDING.get(each.kind, "{}").format(listing.values[each.name])
            for each in fields
            if each.role == "offer" and each.name in listing.values
        ]
        lines.append(
            "  "
            + clean(" ".join([f"{listing.site}:" if offer else listing.site, *offer]))
            + " (gone)" * listing.gone
        )
    if len(book.listings) > _MOST_OFFERS:
        lines.append(f"  and {len(book.listings) - _MOST_OFFERS} more listings")
    return lines
