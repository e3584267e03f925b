"""olera review"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from olera_scrapy.store.decisions import Decision, Decisions
    from olera_scrapy.store.repository import Repository

command = typer.Typer(invoke_without_command=True, subcommand_metavar="[ACTION]")

BookId = Annotated[int, typer.Argument(metavar="BOOK", help="Its id, as in an export's book_id.")]
BookIds = Annotated[list[int], typer.Argument(metavar="BOOK...", help="Their ids.")]


class Only(StrEnum):
    CONFLICT = "conflict"
    DOUBTFUL = "doubtful"
    NEAR = "near"


@command.callback()
def review(
    context: typer.Context,
    db: Db = DEFAULT_DB,
    only: Annotated[Only | None, typer.Option(help="One kind of case.")] = None,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="Cases of each kind; 0 for all.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, one for each case.")] = False,
) -> None:
    """List conflicts of ISBNs, doubtful merges and near misses, or correct one."""
    if action := context.invoked_subcommand:
        if (source := context.get_parameter_source("db")) and source.name == "COMMANDLINE":
            raise InputError(f"--db stands before `{action}`. Put it after.")
        return
    from olera_scrapy.cli import cases
    from olera_scrapy.store.review import HEADINGS, Review

    with _opened(db) as (repository, connection):
        counts = []
        for kind in [only] if only else Only:
            found, number = Review(repository, connection).cases(kind), 0
            for case in islice(found, limit or None):
                number += 1
                typer.echo((cases.as_json if as_json else cases.as_text)(case, repository.domain))
            more = f" shown (--only {kind} --limit 0 shows all)" if next(found, None) else ""
            counts.append(f"{HEADINGS[kind]}: {number:,}{more}.")
    typer.echo(" ".join(counts), err=True)


@command.command()
def show(book: BookId, db: Db = DEFAULT_DB) -> None:
    """Show a book's listings, doubts and decisions."""
    from olera_scrapy.cli import cases
    from olera_scrapy.store.decisions import Decisions
    from olera_scrapy.store.review import Review

    with _opened(db) as (repository, connection):
        decisions, domain = Decisions(repository, connection), repository.domain
        typer.echo(cases.table([found := decisions.book(book)], domain, fused=True) + "\n")
        for case in Review(repository, connection).about(found):
            typer.echo(cases.as_text(case, domain, with_table=len(case.books) > 1))
        for each in decisions.about(found):
            typer.echo(cases.decision_line(each, domain))


@command.command()
def split(
    book: BookId,
    listings: Annotated[list[int], typer.Argument(metavar="LISTING...", help="Their numbers, from `show`.")],
    db: Db = DEFAULT_DB,
) -> None:
    """Make some of a book's listings a book of their own."""
    _decide(db, lambda decisions: decisions.split(book, listings))


@command.command()
def join(
    books: BookIds,
    db: Db = DEFAULT_DB,
    across: Annotated[bool, typer.Option("--across-isbns", help="Even if their identifiers differ.")] = False,
) -> None:
    """Make two or more books one."""
    from olera_scrapy.store.decisions import OtherIdentifiersError

    try:
        _decide(db, lambda decisions: decisions.join(books, across=across))
    except OtherIdentifiersError as error:
        raise InputError(f"{error} To join them all the same, add --across-isbns.") from None


@command.command()
def confirm(books: BookIds, db: Db = DEFAULT_DB) -> None:
    """Keep one book as it is, or several books apart."""
    _decide(db, lambda decisions: decisions.confirm(books))


@command.command()
def pin(
    book: BookId,
    field: Annotated[str, typer.Argument(metavar="FIELD", help="Such as title, author or published.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help='Set people apart with ";". "" is no value.')],
    db: Db = DEFAULT_DB,
) -> None:
    """Set a book's value, whatever its listings say."""
    _decide(db, lambda decisions: decisions.pin(book, field, value))


@command.command("decisions")
def list_decisions(db: Db = DEFAULT_DB) -> None:
    """List the decisions that hold, the latest first."""
    from olera_scrapy.cli.cases import decision_line
    from olera_scrapy.store.decisions import Decisions

    with _opened(db) as (repository, connection):
        decisions = Decisions(repository, connection)
        if not (page := decisions.latest()):
            typer.echo("There are no decisions.", err=True)
        while page:
            typer.echo("\n".join(decision_line(each, repository.domain) for each in page))
            page = decisions.latest(before=page[-1].id)


@command.command()
def undo(
    decision: Annotated[int, typer.Argument(metavar="DECISION", help="Its number, from `decisions`.")],
    db: Db = DEFAULT_DB,
) -> None:
    """Take a decision back."""
    _decide(db, lambda decisions: decisions.take_back(decision), "Taken back: ")


@contextmanager
def _opened(db: str, *, writing: bool = False) -> Iterator[tuple["Repository", "Connection"]]:
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    with Database.open(db, create=False) as database:
        repository = Repository(database)
        with database.write() if writing else database.read() as connection:
            yield repository, connection


def _decide(db: str, act: Callable[["Decisions"], "Decision"], prefix: str = "") -> None:
    from olera_scrapy.cli.cases import decision_line
    from olera_scrapy.store.decisions import Decisions

    with _opened(db, writing=True) as (repository, connection):
        decision = act(Decisions(repository, connection))
    typer.echo(prefix + decision_line(decision, repository.domain))
