"""Sites whose records are known, and how well a reading of them agrees with those."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from olera_scrapy.discovery.known import value_key
from olera_scrapy.domain import Domain, Field, Record, load_domain
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.prices import parse_price
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.page import Page

PAGES_USED = 4
_ISBN = re.compile(r"\b97[89]\d{10}\b|(?i:isbn)")
_OTHER_NAMES = {
    "isbn_13": "isbn",
    "publication_date": "published",
    "binding": "format",
    "model": "title",
    "name": "title",
}


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    group: str
    """Sites that share a template stay on one side of a split."""
    domain: Domain
    pages: Sequence[Page]
    records: Sequence[Sequence[Record]]
    """For each page."""
    fields: frozenset[str]
    """Those that are labelled: where a record lacks one of these, the page does not show it."""
    detail: bool
    made_up: bool = False
    queries: Sequence[str] = ()
    known: Sequence[Record] = ()
    listed: Sequence[Record] = ()


def read_sites(folder: Path, together: Sequence[Sequence[str]] = ()) -> list[Site]:
    """`together` lists the name prefixes of sites that make one group."""
    sites = (_site(path.parent, together) for path in sorted(folder.glob("sites/*/site.json")))
    return [site for site in (*sites, *_product_pages(folder / "products")) if site.pages]


def _rows(folder: Path) -> list[dict[str, object]]:
    return [json.loads(line) for line in (folder / "truth.jsonl").read_text("utf-8").splitlines()]


def _site(folder: Path, together: Sequence[Sequence[str]]) -> Site:
    about = json.loads((folder / "site.json").read_text("utf-8"))
    is_book = about["domain"] == "book"
    domain = load_domain("books" if is_book else "products")
    rows = [row for row in _rows(folder) if row["records"]][:PAGES_USED]
    records = [[_renamed(record, domain) for record in row["records"]] for row in rows]
    shared = next((names[0] for names in together if folder.name.startswith(tuple(names))), None)
    return Site(
        folder.name,
        shared or folder.name.removesuffix("-list").removesuffix("-detail"),
        domain,
        [_saved_page(folder / "pages" / row["page"]) for row in rows],
        records,
        frozenset(name for page in records for record in page for name in record),
        about["kind"] != "list",
    )


def _saved_page(path: Path) -> Page:
    """Many were saved again as UTF-8, and still declare their first charset."""
    raw, url = path.read_bytes(), "http://site.invalid/"
    try:
        return Page(raw.decode("utf-8-sig"), url)
    except UnicodeDecodeError:
        return Page(raw, url)


def _renamed(record: Record, domain: Domain) -> Record:
    named = ((_OTHER_NAMES.get(name, name), value) for name, value in record.items())
    return {
        name: [it.strip(": ") for it in as_list(value)]
        for name, value in named
        if name in domain.fields and name != "url"
    }


def _product_pages(folder: Path) -> Iterator[Site]:
    for row in _rows(folder) if folder.is_dir() else ():
        page = Page((folder / row["page"]).read_text("utf-8"), row["url"])
        record = {name: values for name in ("price", "sku") if (values := row["right"].get(name))}
        shop = max((urlsplit(page.url).hostname or "").split(".")[-3:], key=len)
        yield Site(
            Path(row["page"]).stem, shop, load_domain("products"), [page], [[record]], frozenset(record), True
        )


def pages_of_other_sites(folder: Path, count: int) -> list[Site]:
    """Pages from the corpora of forms and pagers, taken to show no books unless they mention ISBNs."""
    sites = []
    for corpus, share in (("pagination", 0.8), ("form-types", 0.6)):
        rows = _rows(own) if (own := folder / "forms" / corpus).is_dir() else []
        for row in rows[:: max(1, int(len(rows) / count / share))]:
            page = Page((own / row["page"]).read_bytes().decode(row["encoding"], "replace"), row["url"])
            if not _ISBN.search(page.html):
                name, host = f"{corpus}/{row['page']}", urlsplit(page.url).hostname or ""
                sites.append(Site(name, host, load_domain("books"), [page], [[]], frozenset(), False))
    return sites


def keys(field: Field, values: Iterable[str]) -> set[str]:
    """What must agree: the words of people's names, in any order, and the substance of other values."""
    if field.kind == "people":
        return {word for value in values for word in folded_words(value)} - {"and", "by"}
    if field.kind in ("price", "date"):
        return {_parsed(field.kind, value) for value in values}
    return set(map(value_key, values))


@cache
def _parsed(kind: str, value: str) -> str:
    return (len(value) < 30 and (parse_price if kind == "price" else parse_date)(value)) or value


@cache
def _wanted(site: Site, field: Field) -> Counter[tuple[Page, str]]:
    pairs = zip(site.pages, site.records, strict=True)
    return Counter(
        (page, key) for page, own in pairs for it in own for key in keys(field, as_list(it.get(field.name)))
    )


def agreement(
    site: Site, field: Field, found: Iterable[tuple[Page, Sequence[str]]], share: float = 1
) -> float:
    """F1 of one field's values, each given with its page. They are from this `share` of the records."""
    got, wanted = (
        Counter((page, key) for page, values in found for key in keys(field, values)),
        _wanted(site, field),
    )
    right = (got & wanted).total()
    if not right:
        return 0.0
    # Of several prices or numbers that one record is labelled with, any is right.
    records = sum(bool(record.get(field.name)) for page in site.records for record in page)
    count = wanted.total() if field.kind in ("people", "texts") else records
    return 2 * right / (got.total() + max(right, share * count))
