"""Whether data says what a person typed or a page showed, though in another form."""

from collections.abc import Callable, Mapping, Sequence

from olera_scrapy.discovery.known import values_key
from olera_scrapy.domain import Field
from olera_scrapy.domain.availability import parse_availability
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.languages import parse_language
from olera_scrapy.domain.measures import parse_decimal
from olera_scrapy.domain.people import parse_people
from olera_scrapy.domain.prices import parse_currency, parse_price
from olera_scrapy.domain.text import before_ellipsis, folded_words, has_ellipsis
from olera_scrapy.wrapper.paths.readings import text_of

_PARSERS: Mapping[str, Callable[[str], str | None]] = {
    "price": parse_price,
    "isbn": parse_isbn,
    "date": parse_date,
    "currency": parse_currency,
    "language": parse_language,
    "availability": parse_availability,
    "decimal": parse_decimal,
    "count": lambda text: "".join(filter(str.isdecimal, text)) if len(text) < 20 else None,
}


def likeness(field: Field, read: Sequence[str], wanted: Sequence[str]) -> float:
    """1 for the same texts, less for the same in another form or for a part of it, and 0 for anything else."""
    shown = list(map(text_of, wanted))
    if not read:
        return 0
    if sorted(read) == sorted(shown):
        return 1
    one, other = read[0], shown[0]
    if field.kind in ("url", "image"):
        return 0.8 * (
            min(len(one), len(other)) > 3 and "/" in one and (one.endswith(other) or other.endswith(one))
        )
    if parse := _PARSERS.get(field.kind):
        one, other = parse(one[:200]) or "", parse(other[:200]) or ""
        return (
            1
            if one == other != ""
            else 0.7 * (field.kind == "date" and other != "" and one.startswith(other))
        )
    if field.kind == "people":
        read, shown = parse_people(list(read)), parse_people(shown)
    if (key := values_key(read)) and key == values_key(shown):
        return 0.9
    if field.kind in ("people", "texts"):
        # A page may name only the first few.
        return 0.6 * any(
            values_key(read[:count]) == values_key(shown) != "" for count in range(1, len(read[:9]))
        )
    start = " ".join(folded_words(before_ellipsis(other))) if has_ellipsis(other) else ""
    return 0.6 * (len(start) > 7 and " ".join(folded_words(one)).startswith(start))
