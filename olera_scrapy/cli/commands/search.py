"""olera search"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, RatesFile

if TYPE_CHECKING:
    from olera_scrapy.domain import Domain
    from olera_scrapy.integrate.listings import Book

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
) -> None:
    """Find books that hold all the words, whatever their case and accents."""
    from olera_scrapy.domain.isbn import parse_isbn
    from olera_scrapy.errors import InputError
    from olera_scrapy.files import export
    from olera_scrapy.files.rates import read_rates
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    keywords = " ".join([*(words or ()), keyword])
    given = {"title": title, "author": author, "isbn": isbn, "publisher": publisher, "keyword": keywords}
    criteria = {name: text for name, text in given.items() if text.strip()}
    for setting in field or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--field {setting} has no =. Write it like --field subject=history.")
        criteria[name] = f"{criteria.get(name, '')} {text}"
    if not criteria:
        raise InputError("Say what to search for, as in: olera search dune --author herbert")

    start = (page - 1) * limit
    with Database.open(db, create=False) as database:
        repository = Repository(database, rates=read_rates(rates))
        results = repository.search(criteria, limit=limit, offset=start, include_unavailable=everything)
        hidden = 0 if results.more else repository.search(criteria, limit=0, include_unavailable=True).total
    domain = repository.domain
    if as_json:
        export.write(export.book_sheet(results.books, domain), "jsonl", sys.stdout.buffer)
    else:
        for book in results.books:
            text = "\n".join(_lines(book, domain))
            encoding = sys.stdout.encoding or "utf-8"
            print(text.encode(encoding, "replace").decode(encoding), end="\n\n")
    noun = domain.singular if results.total == 1 else domain.plural
    summary = f"{'More than ' if results.more else ''}{results.total:,} {noun}"
    if results.books and len(results.books) < results.total:
        summary += f"; these are {start + 1:,} to {start + len(results.books):,}"
    if hidden > results.total:
        summary += f". --all shows {hidden - results.total:,} more, out of stock or gone"
    if isbn.strip() and not results.total and not parse_isbn(isbn):
        summary += ". That is no valid ISBN: check its digits"
    sys.stdout.flush()
    typer.echo(f"{summary}.", err=True)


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
