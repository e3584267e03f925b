"""Finding books by their terms.

Matches come in three tiers: the main title is just the words asked; the words are in the name or the
creators; they are anywhere. Only the first matches of a tier are ranked among themselves, and counting
stops at a limit, so a word that half of all books hold costs no more than a rare one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.store.keys import identifier_field
from olera_scrapy.store.sql import is_sqlite, rows, rows_in
from olera_scrapy.store.terms import HIDDEN, exact_term, prefixes, search_words

MOST_COUNTED = 10_000
_MOST_RANKED = 1000
_MOST_WORDS = 32

_AllOf = tuple[tuple[str, ...], ...]
"""A book must have one term of each group."""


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
class _Tier:
    wanted: _AllOf
    unless: tuple[_AllOf, ...]


class Search:
    def __init__(self, domain: Domain, criteria: Mapping[str, str], include_hidden: bool) -> None:
        known, names = prefixes(domain), searchable(domain)
        leading = [field.name for field in domain.fields.values() if field.role in ("name", "creator")]
        broad: list[tuple[str, ...]] = []
        narrow: list[tuple[str, ...]] = []
        exact: _AllOf = ()
        for name, text in criteria.items():
            if name not in names:
                raise InputError(
                    f"{domain.plural.capitalize()} have no {name!r}. Search by {', '.join(names)}."
                )
            if not text.strip():
                continue
            fields, words = _understood(text, names[name], domain)
            starts = [known[field] for field in fields] + ([""] if name == KEYWORD else [])
            best = [known[field] for field in fields if field in leading] or starts
            # Text without any word must find nothing, and no book has the term "_none".
            for word in list(dict.fromkeys(words))[:_MOST_WORDS] or ["_none"]:
                broad.append(tuple(dict.fromkeys(start + word for start in starts)))
                narrow.append(tuple(dict.fromkeys(start + word for start in best)))
            if domain.name_field in fields and words:
                exact = ((exact_term(words),),)
        hidden = () if include_hidden else (((HIDDEN,),),)
        self._all = _Tier(tuple(broad), hidden)
        steps = list(dict.fromkeys([(*exact, *narrow), tuple(narrow), tuple(broad)]))
        before: list[tuple[_AllOf, ...]] = [(), *((step,) for step in steps)]
        self._tiers = [_Tier(step, (*hidden, *earlier)) for step, earlier in zip(steps, before, strict=False)]

    def count(self, connection: Connection) -> int:
        """How many books match, up to one more than MOST_COUNTED."""
        sql, arguments = _select(connection, self._all)
        counting = f"SELECT count(*) FROM ({sql} LIMIT {MOST_COUNTED + 1}) AS hits"
        return int(rows(connection, counting, *arguments)[0][0])

    def ids(self, connection: Connection) -> Iterator[int]:
        """The ids of all matching books, best first."""
        for tier in self._tiers:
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
        kind = domain.fields[name].kind
        is_isbn = name == identifier and kind == "isbn" and set(text.lower()) <= set("0123456789xisbn-‐–: ")
        has_forms = is_isbn or (len(fields) == 1 and kind in ("isbn", "language"))
        if has_forms and (value := normalise({name: text}, domain).get(name)):
            return (name,), search_words(str(value))
    return fields, search_words(text[:2000])


def _after(connection: Connection, tier: _Tier, last: int, limit: int) -> list[int]:
    sql, arguments = _select(connection, tier)
    column = "rowid" if is_sqlite(connection) else "id"
    found = rows(connection, f"{sql} AND {column} > ? ORDER BY {column} LIMIT {limit}", *arguments, last)
    return [number for (number,) in found]


def _select(connection: Connection, tier: _Tier) -> tuple[str, list[str]]:
    """Terms hold only letters, digits and _, so quoting them is enough."""
    if is_sqlite(connection):
        if not tier.wanted:
            hidden = "SELECT rowid FROM book_index WHERE book_index MATCH ?"
            tests = "".join(f" AND id NOT IN ({hidden})" for _ in tier.unless)
            return f"SELECT id FROM books WHERE 1{tests}", [
                _written(each, '"', "AND", "OR") for each in tier.unless
            ]
        query = " NOT ".join(_written(each, '"', "AND", "OR") for each in (tier.wanted, *tier.unless))
        return "SELECT rowid FROM book_index WHERE book_index MATCH ?", [query]
    parts = [_written(tier.wanted, "'", "&", "|")] if tier.wanted else []
    parts += [f"!{_written(each, chr(39), '&', '|')}" for each in tier.unless]
    if not parts:
        return "SELECT id FROM books WHERE true", []
    return "SELECT id FROM books WHERE vector @@ CAST(? AS tsquery)", [" & ".join(parts)]


def _written(groups: _AllOf, quote: str, both: str, either: str) -> str:
    choices = (f" {either} ".join(f"{quote}{term}{quote}" for term in group) for group in groups)
    return "(" + f" {both} ".join(f"({choice})" for choice in choices) + ")"
