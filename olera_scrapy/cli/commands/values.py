"""`olera values`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, DomainName
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from olera_scrapy.harvest.context import Stores

Texts = list[str] | None


def command(
    concept: Annotated[
        str | None, typer.Argument(help="Such as title or author. Without it: an overview.")
    ] = None,
    add: Annotated[Texts, typer.Option(metavar="VALUE", help="A value that every crawl asks first.")] = None,
    remove: Annotated[Texts, typer.Option(metavar="VALUE", help="A value to forget.")] = None,
    add_label: Annotated[
        Texts, typer.Option(metavar="LABEL", help="A form label that means the concept.")
    ] = None,
    remove_label: Annotated[
        Texts, typer.Option(metavar="LABEL", help="A learned or added label to forget.")
    ] = None,
    load: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the values of a CSV, xlsx or text file.")
    ] = None,
    seed_page: Annotated[
        Texts, typer.Option(metavar="PAGE", help="Add the labels and values shown on this file or URL.")
    ] = None,
    db: Db = DEFAULT_DB,
    domain: DomainName = None,
) -> None:
    """List and edit the label-value table, from which search forms are filled."""
    from contextlib import closing

    from olera_scrapy.harvest.context import Stores
    from olera_scrapy.harvest.fetch import load_pages
    from olera_scrapy.harvest.seeding import analyse_page, load_user_values

    edits = any((add, remove, add_label, remove_label))
    stores = Stores.open(db, domain, create=bool(edits or load or seed_page))
    with closing(stores.database):
        if (concept or edits) and concept not in stores.domain.concepts:
            raise InputError(f"Name a concept first, one of: {', '.join(stores.domain.concepts)}.")
        if load:
            print(f"{load_user_values(load, stores):,} values taken from {load}.")
        for source, page in zip(seed_page or (), load_pages(seed_page or ()), strict=True):
            print(
                f"{analyse_page(page, stores, page.url or source, records=True):,} values taken from {source}."
            )
        if concept and edits:
            _edit(stores, concept, add or [], remove or [], add_label or [], remove_label or [])
        if concept and not edits:
            _list(stores, concept)
        else:
            _overview(stores)


def _edit(
    stores: "Stores",
    concept: str,
    add: list[str],
    remove: list[str],
    labels: list[str],
    old_labels: list[str],
) -> None:
    from olera_scrapy.store.label_values import USER

    table = stores.label_values
    with stores.database.write():
        table.add_user_values(concept, add)
        for label in labels:
            table.add_label(label, concept, USER)
        missing = [value for value in remove if not table.remove_value(concept, value)]
        missing += [label for label in old_labels if not table.remove_label(concept, label)]
        if missing:
            raise InputError(
                f"{concept} has no {missing[0]!r}; nothing was changed. See: olera values {concept}"
            )


def _list(stores: "Stores", concept: str) -> None:
    from olera_scrapy.harvest.outcome import printable

    for label, meant in stores.label_values.labels().items():
        if meant == concept:
            print("label", printable(label), sep="\t")
    for value, source in stores.label_values.values(concept):
        print("value", printable(value), printable(source), sep="\t")


def _overview(stores: "Stores") -> None:
    counts, learned = stores.label_values.counts(), list(stores.label_values.labels().values())
    print(f"{'Concept':12}{'Built-in labels':>16}{'Other labels':>14}{'Values':>10}")
    for name, concept in stores.domain.concepts.items():
        print(f"{name:12}{len(concept.labels):>16,}{learned.count(name):>14,}{counts.get(name, 0):>10,}")
