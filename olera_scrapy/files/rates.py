"""Reading the user's file of exchange rates."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path

from olera_scrapy.domain.names import word_set
from olera_scrapy.domain.prices import is_currency_code
from olera_scrapy.errors import InputError
from olera_scrapy.files.cells import cell_text
from olera_scrapy.files.headings import heading_text
from olera_scrapy.files.tables import Cells, Table, is_blank, open_table
from olera_scrapy.integrate.offers import NO_RATES, Rates

_LOG = logging.getLogger(__name__)
_FORM = "Give each currency a row with its code and what one unit is worth in yours: EUR,1 and USD,0.92."
_NUMBER = re.compile(r"[$€£]? ?\+?([0-9]{0,9}[.,]?[0-9]{1,20}(?:[eE][+-]?[0-9]{1,2})?) ?[$€£]?")
_RATE_HEADING = re.compile(r"(?i)rate|kurs|taux|worth|value|wert|cambio|koers|^in [a-z]{3}$")
# Which of these is worth more has never changed, so they show a file that is the wrong way round.
_BY_WORTH = (
    word_set("GBP"),
    word_set("USD"),
    word_set("BRL CNY CZK DKK HKD INR MXN NOK PLN SEK TRY ZAR"),
    word_set("HUF IDR JPY KRW VND"),
)
_ALSO_LARGE = word_set("CHF EUR")


def read_rates(path: str | os.PathLike[str] | None, warn: Callable[[str], None] = _LOG.warning) -> Rates:
    """Rows of a currency and what one unit of it is worth. No path gives no rates."""
    if path is None:
        return NO_RATES
    table = open_table(Path(path), _rate, warn)
    rates: dict[str, Decimal] = {}
    for where, code, cell in _entries(table):
        worth = _number(cell, where)
        if rates.setdefault(code, worth) != worth:
            raise InputError(f"{where}: {code} has the rate {rates[code]} already. Keep one of the two rows.")
    if len(rates) < 2:
        raise InputError(f"{path} has {f'only {next(iter(rates))}' if rates else 'no rates'}. {_FORM}")
    for rank, larger in enumerate(_BY_WORTH):
        for large in sorted(rates.keys() & (larger | _ALSO_LARGE if rank == 1 else larger)):
            for small in sorted(rates.keys() & set[str]().union(*_BY_WORTH[rank + 1 :])):
                if rates[small] > rates[large]:
                    raise InputError(
                        f"{path} makes one {small} worth more than one {large}, so its rates seem to be "
                        f"the wrong way round. {_FORM}"
                    )
    return rates


def _code(cell: object) -> str:
    text = heading_text(cell).upper()
    return text if is_currency_code(text) else ""


def _is_number(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(cell_text(cell, "", "")))


def _rate(cells: Cells) -> float:
    return any(map(_code, cells)) + any(map(_is_number, cells))


def _rows(table: Table) -> Iterator[tuple[int, Cells]]:
    if table.form != "json":
        yield from table.rows()
        return
    for number, item in table.objects():
        if not isinstance(item, dict):
            raise InputError(f"{table.where(number)} is no JSON object. {_FORM}")
        is_mapping = all(map(_code, item))
        yield from ((number, list(row)) for row in (item.items() if is_mapping else (item, item.values())))


def _entries(table: Table) -> Iterator[tuple[str, str, object]]:
    """Where each rate stands, its currency and its cell. What comes before the first is a title or headings."""
    headings: Cells = []
    has_begun = False
    for number, cells in _rows(table):
        where, codes = table.where(number), [it for it in map(_code, cells) if it]
        numbers = [cell for cell in cells if _is_number(cell)]
        if not codes and not numbers and (cells == headings or not has_begun or table.form == "json"):
            headings = cells
            continue
        if not codes and not has_begun and sum(not is_blank(cell) for cell in cells) != 2:
            continue
        if not codes and str(cells[0]).startswith("#"):
            continue
        has_begun = True
        named = [at for at, it in enumerate(headings) if _RATE_HEADING.search(heading_text(it))]
        if len(named) == 1 and named[0] < len(cells) <= len(headings):
            numbers = [cells[named[0]]]
        if len(codes) != 1 or len(numbers) != 1:
            shown = ", ".join(heading_text(cell) for cell in cells)[:80]
            raise InputError(f"{where}: {shown!r} is not one currency code and one rate. {_FORM}")
        yield where, codes[0], numbers[0]


def _number(cell: object, where: str) -> Decimal:
    text = cell_text(cell, "", where)
    found = _NUMBER.fullmatch(text)
    if not found or not (worth := Decimal(found[1].replace(",", "."))):
        raise InputError(f"{where}: {text[:40]!r} is no rate. Write a number above 0, such as 0.92.")
    return worth
