"""Finding books by their terms.

Matches come in three tiers: the main title is just the words asked; the words are in the name or the
creators; they are anywhere. Only the first matches of a tier are ranked among themselves, and counting
stops at a limit, so a word that half of all books hold costs no more than a rare one.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.text import folded_words
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.store.keys import identifier_field
from olera_scrapy.store.sql import is_sqlite, rows, rows_in
from olera_scrapy.store.terms import HIDDEN, exact_term, prefixes, search_words

MOST_COUNTED = 10_000
_MOST_RANKED = 1000
_MOST_WORDS = 32
_LONGEST_TEXT = 2000
_FEWEST_DIGITS = 9
_LETTERS = re.compile(r"[^\W\d_]+")

Terms = tuple["str | Terms", ...]
"""All of these, each of which is any of its own, each of which is all of its own, and so on.

A term that ends in * stands for every term that begins so.
"""


def searchable(domain: Domain) -> dict[str, tuple[str, ...]]:
    """The names that one can search by, each with its fields: concepts, fields, and `keyword`."""
    known = prefixes(domain)
    names = {
        name: tuple(field for field in each.fields if field in known)
        for name, each in domain.concepts.items()
    }
    names |= {name: (name,) for name in known if name not in names} | {KEYWORD: tuple(known)}
    return {name: fields for name, fields in names.items() if fields}


@dataclass(frozen=True)
class Tier:
    wanted: Terms
    unless: tuple[Terms, ...] = ()

    def select(self, connection: Connection) -> tuple[str, list[str]]:
        """The statement that gives the books' ids, with its arguments."""
        if is_sqlite(connection):
            matching = "SELECT rowid AS id FROM book_index WHERE book_index MATCH ?"
            unless = [_written(each, _FTS5) for each in self.unless]
            if self.wanted:
                return matching, [" NOT ".join([_written(self.wanted, _FTS5), *unless])]
            return "SELECT id FROM books WHERE 1" + f" AND id NOT IN ({matching})" * len(unless), unless
        parts = [_written(self.wanted, _TSQUERY)] if self.wanted else []
        parts += [f"!{_written(each, _TSQUERY)}" for each in self.unless]
        if not parts:
            return "SELECT id FROM books WHERE true", []
        return "SELECT id FROM books WHERE vector @@ CAST(? AS tsquery)", [" & ".join(parts)]


@dataclass(frozen=True)
class Sought:
    """What one box asks for."""

    name: str
    words: list[str]
    prefixes: list[str]
    """Those of the fields that may hold the words."""

    def terms(self, prefixes: list[str] | None = None) -> Terms:
        # Text without any word must find nothing, and no book has the term "_none".
        words = dict.fromkeys(self.words or ["_none"])
        return tuple(tuple(start + word for start in prefixes or self.prefixes) for word in words)


class Search:
    def __init__(self, domain: Domain, criteria: Mapping[str, str], include_hidden: bool) -> None:
        known, names = prefixes(domain), searchable(domain)
        leading = [field.name for field in domain.fields.values() if field.role in ("name", "creator")]
        broad: Terms = ()
        narrow: Terms = ()
        exact: Terms = ()
        self.sought: list[Sought] = []
        for name, text in criteria.items():
            if name not in names:
                raise InputError(
                    f"{domain.plural.capitalize()} have no {name!r}. Search by {', '.join(names)}."
                )
            if not text.strip():
                continue
            fields, words = _understood(text[:_LONGEST_TEXT], names[name], domain)
            starts = [known[field] for field in fields] + ([""] if name == KEYWORD else [])
            sought = Sought(name, words[:_MOST_WORDS], list(dict.fromkeys(starts)))
            self.sought.append(sought)
            broad += sought.terms()
            narrow += sought.terms([known[field] for field in fields if field in leading])
            if domain.name_field in fields and words:
                exact = (exact_term(words),)
        hidden = () if include_hidden else ((HIDDEN,),)
        self._all = Tier(broad, hidden)
        steps = list(dict.fromkeys([(*exact, *narrow), narrow, broad]))
        before: list[tuple[Terms, ...]] = [(), *((step,) for step in steps)]
        self.tiers = [Tier(step, (*hidden, *earlier)) for step, earlier in zip(steps, before, strict=False)]

    def count(self, connection: Connection) -> int:
        """How many books match, up to one more than MOST_COUNTED."""
        sql, arguments = self._all.select(connection)
        counting = f"SELECT count(*) FROM ({sql} LIMIT {MOST_COUNTED + 1}) AS hits"
        return int(rows(connection, counting, *arguments)[0][0])

    def ids(self, connection: Connection) -> Iterator[int]:
        """The ids of all matching books, best first."""
        for tier in self.tiers:
            found = _after(connection, tier, 0, _MOST_RANKED)
            weights = rows_in(connection, "SELECT weight, id FROM books WHERE id IN (?)", found)
            yield from (number for _, number in sorted(map(tuple, weights)))
            more = len(found) == _MOST_RANKED
            while more and (found := _after(connection, tier, found[-1], MOST_COUNTED)):
                yield from found


def _understood(text: str, fields: tuple[str, ...], domain: Domain) -> tuple[tuple[str, ...], list[str]]:
    """The fields to search and the words to find. An ISBN, however written, is sought as one."""
    identifier = identifier_field(domain)
    for name in fields:
        field = domain.fields[name]
        if field.kind == "isbn" and (len(fields) == 1 or name == identifier):
            plain = _as_typed(text)
            if (isbn := parse_isbn(plain)) and (len(fields) == 1 or _is_number(plain, field.labels)):
                return (name,), [isbn]
        if field.kind == "language" and len(fields) == 1:
            text = str(normalise({name: text}, domain).get(name, text))
    return fields, search_words(text)


def has_invalid_isbn(criteria: Mapping[str, str], domain: Domain) -> bool:
    """Whether the ISBN's box, or a long number in the main box, holds one that cannot be right."""
    if not (isbn := next((it for it in domain.fields.values() if it.kind == "isbn"), None)):
        return False
    own, main = (_as_typed(criteria.get(name, "")[:_LONGEST_TEXT]) for name in (isbn.name, KEYWORD))
    is_meant = sum(map(str.isdecimal, main)) >= _FEWEST_DIGITS and _is_number(main, isbn.labels)
    return any(text.strip() and not parse_isbn(text) for text in (own, main * is_meant))


def _as_typed(text: str) -> str:
    """Without the invisible marks that come with a paste, and with the digits of any script as 0 to 9."""
    return "".join(str(unicodedata.decimal(it, it)) for it in text if unicodedata.category(it) != "Cf")


def _is_number(text: str, labels: tuple[str, ...]) -> bool:
    """Whether the text is just a number, or is labelled as one, as "ISBN 0441172695 (pbk.)" is."""
    said = set(_LETTERS.findall(" ".join(folded_words(text)))) - {"x"}
    return not said or any(said >= set(_LETTERS.findall(" ".join(folded_words(it)))) for it in labels)


def _after(connection: Connection, tier: Tier, last: int, limit: int) -> list[int]:
    sql, arguments = tier.select(connection)
    found = rows(connection, f"{sql} AND id > ? ORDER BY id LIMIT {limit}", *arguments, last)
    return [number for (number,) in found]


_FTS5 = (" AND ", " OR ", '"{}"', "*")
_TSQUERY = (" & ", " | ", "'{}'", ":*")


def _written(terms: Terms | str, syntax: tuple[str, str, str, str], depth: int = 0) -> str:
    """Terms hold only letters, digits and _, so quoting them is enough."""
    if isinstance(terms, str):
        return syntax[2].format(terms.removesuffix("*")) + syntax[3] * terms.endswith("*")
    return "(" + syntax[depth % 2].join(_written(each, syntax, depth + 1) for each in terms) + ")"
