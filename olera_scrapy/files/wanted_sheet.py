"""The sheet of `olera export --only`: a row for each offer of a wanted book, and one for a book that has none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from olera_scrapy.domain.model import Domain
from olera_scrapy.files.export import Export, utc_time
from olera_scrapy.integrate.listings import StoredListing
from olera_scrapy.integrate.offers import Rates, best_first, can_be_had, cheapest, total
from olera_scrapy.integrate.wanted import FAILED, FOUND, NOT_STOCKED, LookupAnswer, Wanted, WantedList

OUT_OF_STOCK, NOT_ASKED = "out of stock", "not asked"
RESULTS = (FOUND, OUT_OF_STOCK, NOT_STOCKED, FAILED, NOT_ASKED)
_ANY_EDITION = "This offer shows no ISBN, so it may be of another edition."
_OFFER = ("price", "shipping", "total", "currency", "condition", "seller", "availability", "url")
_COLUMNS = (
    *("row", "isbn", "title", "author", "result", "cheapest", "site", *_OFFER),
    *("seen_at", "not_stocked_by", "failed_at", "note", "book_id"),
)


def wanted_sheet(
    wanted: WantedList,
    listings: Mapping[str, Sequence[StoredListing]],
    answers: Iterable[LookupAnswer],
    domain: Domain,
    rates: Rates,
) -> Export:
    """`listings` are by the books' keys, gone ones too. The list's other columns come last."""
    said = defaultdict(list)
    for answer in answers:
        said[answer.wanted].append(answer)
    headings = dict.fromkeys(heading for book in wanted.rows for heading in book.own)
    own = {heading: f"{heading}_" if heading.lower() in _COLUMNS else heading for heading in headings}
    rows = [
        dict.fromkeys(_COLUMNS) | row | {name: book.own.get(heading) or None for heading, name in own.items()}
        for book in wanted.rows
        for row in _rows(book, listings.get(book.key, ()), said[book.key], domain, rates)
    ]
    return Export(domain, [*_COLUMNS, *own.values()], rows, ("row", "total"))


def remarks(sheet: Export, rates: Rates) -> str:
    """A book counts by its first row, which is its best."""
    results, units = dict[int, str](), defaultdict(set)
    for row in sheet.rows:
        results.setdefault(row["row"], row["result"])
        if row["cheapest"]:
            units[row["row"]].add(row["currency"] in rates or row["currency"])
    counts = Counter(results.values())
    said = (
        f"{len(results):,} wanted: {', '.join(f'{counts[one]:,} {one}' for one in RESULTS if counts[one])}."
    )
    if counts[NOT_ASKED]:
        said += " Ask the sites with `olera crawl URL --only FILE`."
    if mixed := sum(len(some) > 1 for some in units.values()):
        said += f" For {mixed:,}, the cheapest in each currency is marked. Give --rates FILE to compare them."
    return said


def _rows(
    book: Wanted,
    listings: Sequence[StoredListing],
    answers: Sequence[LookupAnswer],
    domain: Domain,
    rates: Rates,
) -> Iterator[dict[str, Any]]:
    by_site = {answer.site: answer for answer in answers}

    def is_old(listing: StoredListing) -> bool:
        return listing.site in by_site and listing.seen_at < by_site[listing.site].asked_at

    # A crawl marks nothing gone if it is killed, or on a site that has several start pages.
    offers = [
        one for one in listings if not one.gone and not (is_old(one) and by_site[one.site].result != FAILED)
    ]
    offering, failed = {one.site for one in offers}, [one for one in answers if one.result == FAILED]
    lacking = [one for one in answers if one.result != FAILED and one.site not in offering]
    notes = [f"{one.site}: {one.cause}" for one in answers if one.cause]
    about = {
        "row": book.row,
        "not_stocked_by": [one.site for one in lacking] or None,
        "failed_at": [one.site for one in failed] or None,
        "note": " ".join(notes) or None,
    }
    best = cheapest(offers, domain, rates)
    for offer in best_first(offers, domain, rates):
        cost, values = total(offer.values, domain), offer.values
        yield (
            about
            | _naming(book, [offer])
            | {name: values.get(name) for name in _OFFER}
            | {
                "result": FAILED if is_old(offer) else FOUND if can_be_had(offer, domain) else OUT_OF_STOCK,
                "cheapest": any(offer is one for one in best),
                "site": offer.site,
                "book_id": offer.book_id,
                "total": None if cost is None else str(cost),
                "url": values.get("url") or (offer.page if "://" in offer.page else None),
                "seen_at": utc_time(offer.seen_at),
                "note": " ".join([_ANY_EDITION] * bool(book.isbn and "isbn" not in values) + notes) or None,
            }
        )
    if not offers:
        result = FAILED if failed else NOT_STOCKED if lacking else NOT_ASKED
        known = listings if book.isbn else ()
        yield (
            about | _naming(book, known) | {"result": result, "book_id": known[0].book_id if known else None}
        )


def _naming(book: Wanted, listings: Sequence[StoredListing]) -> dict[str, Any]:
    """In the list's own words. What it leaves out is as a site has it."""
    given = {"isbn": book.isbn, "title": book.title, "author": list(book.authors)}
    return {
        name: value or next((one.values[name] for one in listings if name in one.values), None)
        for name, value in given.items()
    }
