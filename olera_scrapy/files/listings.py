"""Reading listings from a file."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from olera_scrapy.bibliographic.terms import RECORD_ID
from olera_scrapy.domain.dates import NUMERIC_DATE, parse_date
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import MONEY_KINDS, Domain, Record
from olera_scrapy.domain.people import parse_people
from olera_scrapy.domain.prices import decimals_of, parse_currency
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import clean, field_of_kind, is_usable, normalise
from olera_scrapy.errors import InputError
from olera_scrapy.files.cells import ERRORS, cell_text, members, record_id
from olera_scrapy.files.checks import remarks_on
from olera_scrapy.files.export import BOOK_COLUMNS, LATER_BOOK_COLUMNS, LISTING_COLUMNS, NESTED
from olera_scrapy.files.headings import (
    SITE,
    column_names,
    headed_unit,
    heading_text,
    helpers_role,
    holds_further_authors,
    holds_tags,
)
from olera_scrapy.files.programs import program_of
from olera_scrapy.files.tables import HEAD_ROWS, Cells, is_blank, open_table
from olera_scrapy.integrate.listings import Listing

TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|итого|合计|合計):?")
_IDENTIFIED = re.compile(r"""(?i)\bisbn(?:[-_]?1[03])?"?: ?"?([\dX-]{10,17})""")
_NAME_PART = re.compile(
    r"author(?:'?s)?[ _]?(?:(?P<family>last|family|sur)|(?P<given>first|given|fore))[ _]?(?:name)?"
)
_ACCESSION = re.compile(r"acc(?:ession|n)?\.?[ _]?(?:no\.?|nr\.?|number|#)")

_Row = tuple[int, tuple[str, ...], Cells]


def read_listings(
    path: Path,
    domain: Domain,
    warn: Callable[[str], None],
    *,
    site: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> Iterator[Listing]:
    """The file's listings. Whatever is left out or guessed goes to `warn`; what cannot be read is an error.

    Rows without a `site` column get `site`, or else the file's name.
    """
    from olera_scrapy.files.library.reading import library_records

    records = library_records(path, domain, warn, encoding)
    if records is None:
        records = _TableReader(path, domain, warn, encoding, day_first).records()
    return _listings(path, records, domain, warn, site or path.stem)


def _listings(
    path: Path,
    records: Iterator[tuple[int, str, Record]],
    domain: Domain,
    warn: Callable[[str], None],
    default_site: str,
) -> Iterator[Listing]:
    found, essential = False, " or ".join(_essential(domain))
    for number, where, raw in records:
        site = clean(str(raw.pop(SITE, ""))) or default_site
        values = normalise(raw, domain)
        for remark in remarks_on(raw, values, domain):
            warn(f"{where}: {remark}")
        if raw.get("gone") == "yes":
            warn(f"{where} was left out: it is marked as gone.")
        elif is_usable(values, domain):
            found = True
            yield Listing(site, raw, values, f"{path.name}#{number}")
        else:
            warn(f"{where} was left out: it has no {essential}.")
    if not found:
        raise InputError(f"{path} has no row with a {essential}. Add one.")


def _essential(domain: Domain) -> list[str]:
    return [name for name in (domain.name_field, domain.field_for("identifier")) if name]


class _TableReader:
    def __init__(
        self,
        path: Path,
        domain: Domain,
        warn: Callable[[str], None],
        encoding: str | None,
        day_first: bool | None,
    ) -> None:
        self._domain, self._warn, self._stated_order = domain, warn, day_first
        self._essential = _essential(domain)
        self._names = lru_cache(256)(self._column_names)
        self._table = open_table(path, self._rate, warn, encoding)
        self._header = (0, ()) if self._table.form == "json" else self._find_header()

    def records(self) -> Iterator[tuple[int, str, Record]]:
        for number, headings, cells in self._rows():
            where = self._table.where(number)
            raw = self._record(headings, cells, where)
            if self._is_total(cells, raw) and not _our_columns(headings):
                self._warn(f"{where} was left out: it is a row of totals.")
            else:
                is_gone = dict(zip(headings, cells, strict=False)).get("gone") in (True, "yes")
                yield number, where, raw | {"gone": "yes"} if is_gone else raw

    def _column_names(self, headings: tuple[str, ...]) -> list[str]:
        """The columns that `olera export` adds are named "", and are not read back."""
        ours = _our_columns(headings)
        skipped = {*ours, *NESTED, *(LATER_BOOK_COLUMNS if ours == BOOK_COLUMNS else ())} if ours else set()
        names = iter(column_names([heading for heading in headings if heading not in skipped], self._domain))
        return ["" if heading in skipped else next(names) for heading in headings]

    def _rate(self, cells: Cells) -> float:
        names = set(self._names(tuple(map(heading_text, cells[:200]))))
        if names.isdisjoint(self._essential):
            return 0
        return len(names & {SITE, *self._domain.fields}) + min(len(cells), 200) / 1000

    def _find_header(self) -> tuple[int, tuple[str, ...]]:
        head = list(islice(self._table.rows(), HEAD_ROWS))
        number, cells = max(head, key=lambda row: int(self._rate(row[1])), default=(0, []))
        if self._rate(cells):
            return number, tuple(map(heading_text, cells))
        isbn = field_of_kind(self._domain, "isbn")
        if isbn and head and all(len(cells) == 1 for _, cells in head):
            where = self._table.where(head[0][0])
            if parse_isbn(cell_text(head[0][1][0], "isbn", where)):
                return 0, (isbn,)
        raise InputError(
            f"{self._table.path} has no column headed {' or '.join(self._essential)} near its top. "
            f"Add a row of headings, from: {', '.join([SITE, *self._domain.fields])}."
        )

    def _rows(self) -> Iterator[_Row]:
        if self._table.form == "json":
            for number, item in self._table.objects():
                if not isinstance(item, dict):
                    example = json.dumps({self._domain.name_field: "..."})
                    raise InputError(
                        f"{self._table.where(number)}: write each listing as an object, like {example}."
                    )
                yield number, tuple(map(heading_text, item)), list(item.values())
            return
        start, headings = self._header
        for number, cells in self._table.rows():
            if number <= start or (
                cells[:1] == [*headings[:1]] and tuple(map(heading_text, cells)) == headings
            ):
                continue
            if len(cells) > len(headings) and self._table.form == "text":
                raise InputError(
                    f"{self._table.where(number)} has {len(cells)} cells under {len(headings)} headings. "
                    f"Put quotes around a value that holds {self._table.separator!r}, or add a heading."
                )
            yield number, headings + ("",) * (len(cells) - len(headings)), cells

    def _record(self, headings: tuple[str, ...], cells: Cells, where: str) -> Record:
        raw: Record = {}
        headed, names = None, self._names(headings)
        is_csv, is_ours = self._table.form == "text", bool(_our_columns(headings))
        columns = zip(headings, names, cells, strict=False)
        for heading, name, cell in sorted(columns, key=lambda column: holds_further_authors(column[0])):
            if not name or is_blank(cell):
                continue
            if isinstance(cell, str) and cell.strip() in ERRORS and not is_ours:
                self._warn(f"{where}: the {name} is the spreadsheet error {cell.strip()}, and was not used.")
                continue
            kind = field.kind if (field := self._domain.fields.get(name)) else ""
            if (
                kind in MONEY_KINDS
                and isinstance(cell, float)
                and self._is_in_thousandths(heading, names, cells)
            ):
                cell = f"{cell:.3f}"
            texts = [cell_text(each, kind, where, is_csv=is_csv, is_ours=is_ours) for each in members(cell)]
            if field and (field.unit or kind in MONEY_KINDS) and (unit := headed_unit(heading)):
                texts = [f"{text} {unit}" if text[-1:].isdigit() else text for text in texts]
            if kind == "date":
                texts = [self._date(text, where) for text in texts]
            elif kind == "texts" and isinstance(cell, str) and holds_tags(heading) and ";" not in cell:
                texts = list(map(str.strip, texts[0].split(",")))
            elif name == RECORD_ID and not is_ours:
                texts = [record_id(text, where) for text in texts]
            elif name == self._domain.contributor_field and (role := helpers_role(heading)):
                texts = [f"{person} ({role})" for person in parse_people(texts)] or texts
            if texts := as_list(raw.get(name)) + list(filter(None, texts)):
                raw[name] = texts if len(texts) > 1 or isinstance(cell, list) else texts[0]
            if kind == "price" and name in raw and not parse_currency(str(raw[name])):
                headed = parse_currency(heading)  # As in "Price (EUR)"
        if headed and (currency := field_of_kind(self._domain, "currency")):
            raw.setdefault(currency, headed)
        return _ours_read_back(raw, headings) if is_ours else self._mended(raw, headings)

    def _is_in_thousandths(self, heading: str, names: list[str], cells: Cells) -> bool:
        currency = dict(zip(names, cells, strict=False)).get(field_of_kind(self._domain, "currency") or "?")
        return decimals_of(parse_currency(str(currency or heading))) == 3

    def _mended(self, raw: Record, headings: tuple[str, ...]) -> Record:
        if program := program_of(headings, self._domain):
            program.mend(raw)
        isbn = field_of_kind(self._domain, "isbn")
        if isbn and isbn not in raw and (found := _IDENTIFIED.search(str(raw.get("identifiers")))):
            raw[isbn] = found[1]
        if "author" in self._domain.fields and "author" not in raw and (name := _name_in_parts(raw)):
            raw["author"] = name
        accession = next((str(raw[name]) for name in raw if _ACCESSION.fullmatch(name)), "")
        if any(map(str.isdigit, accession)):
            raw.setdefault(RECORD_ID, accession)
        return raw

    def _date(self, text: str, where: str) -> str:
        found = NUMERIC_DATE.search(text)
        if not found or (found[2] == "." and self._stated_order is None) or len(parse_date(text) or "") != 4:
            return text
        if self._day_first is None:
            self._warn(
                f"{where}: the date {text} may have its day or its month first, so only the year was kept. "
                "Import again with --day-first or --month-first."
            )
            return text
        return parse_date(text, self._day_first) or text

    @cached_property
    def _day_first(self) -> bool | None:
        """One date such as 31/01/2024 tells how the file writes them all."""
        if self._stated_order is not None:
            return self._stated_order
        dates = {name for name, field in self._domain.fields.items() if field.kind == "date"}
        orders = set()
        for _, headings, cells in self._rows():
            for name, cell in zip(self._names(headings), cells, strict=False):
                found = NUMERIC_DATE.search(str(cell)) if name in dates else None
                if found and max(int(found[1]), int(found[3])) > 12:
                    orders.add(int(found[1]) > 12)
        return orders.pop() if len(orders) == 1 else None

    def _is_total(self, cells: Cells, raw: Record) -> bool:
        first = next((cell for cell in cells if not is_blank(cell)), "")
        if not TOTAL.fullmatch(str(first).strip()):
            return False
        values, fields = normalise(raw, self._domain), self._domain.fields
        return {fields[name].role for name in values if name in fields}.isdisjoint(("creator", "identifier"))


@lru_cache(256)
def _our_columns(headings: tuple[str, ...]) -> tuple[str, ...]:
    """The columns that `olera export` has added, if the row comes from it."""
    return next((ours for ours in (BOOK_COLUMNS, LISTING_COLUMNS) if set(ours) <= set(headings)), ())


def _name_in_parts(raw: Record) -> str:
    """Such as under "Author last name" and "Author first name"."""
    parts = {found.lastgroup: text for name, text in raw.items() if (found := _NAME_PART.fullmatch(name))}
    return ", ".join(str(parts[part]) for part in ("family", "given") if part in parts and "family" in parts)


def _ours_read_back(raw: Record, headings: tuple[str, ...]) -> Record:
    raw = _with_other_fields(raw)
    if _our_columns(headings) == BOOK_COLUMNS:
        raw.pop(RECORD_ID, None)  # The ids of different sites would pass for those of one.
    return raw


def _with_other_fields(raw: Record) -> Record:
    """Unpacks the column in which `olera export` gathers the fields that the domain does not know."""
    try:
        other = json.loads(str(raw.get("other")))
    except (ValueError, RecursionError):
        return raw
    if isinstance(other, dict):
        del raw["other"]
        raw |= {name: value if isinstance(value, str) else as_list(value) for name, value in other.items()}
    return raw
