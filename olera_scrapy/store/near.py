"""Near matches: what a query may have meant, where its very words find little.

The reading is loosened step by step, and only while little has been found. Each step keeps the earlier ones.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain
from olera_scrapy.store import vocabulary
from olera_scrapy.store.search import Sought, Terms
from olera_scrapy.store.terms import people_prefixes

A_PAGE = 20
_A_FEW = 5
_MOST_PIECES = 5
_MOST_SPLITS = 4
_MOST_DOUBTED = 6
"""Of a query's words. In a longer one, only those that no book has are taken for slips."""
_FILLERS = frozenset({"the", "and", "of", "an", "by"})

_Way = tuple[tuple[str, ...], ...]
"""One way to read a word: pieces that a book must all have, each as any of its terms."""


class SoughtWords:
    """The ways in which each word of one box may be read. At first there is one: as it is written."""

    def __init__(self, connection: Connection, sought: Sought, domain: Domain) -> None:
        self._connection, self.name, self.words = connection, sought.name, sought.words
        self._ways: list[list[_Way]] = [
            [(tuple(it + word for it in sought.prefixes),)] for word in self.words
        ]
        self._optional: set[int] = set()
        self._fields = [it for it in sought.prefixes if it]
        self._people = [it for it in people_prefixes(domain).values() if it in self._fields]
        self.is_name = self._people == sought.prefixes
        self._known: vocabulary.Known = {}

    @property
    def has_several_words(self) -> bool:
        return len(self._ways) > 1 or any(len(way) > 1 for ways in self._ways for way in ways)

    def terms(self) -> Terms:
        needed = (ways for at, ways in enumerate(self._ways) if at not in self._optional)
        return tuple(tuple(dict.fromkeys(ways)) for ways in needed)

    def as_in(self, held: Collection[str]) -> list[str] | None:
        """The words as a book or a person with these terms has them. None if one is missing."""
        found: list[list[str]] = []
        for at, ways in enumerate(self._ways):
            pieces = ([_word_in(held, piece) for piece in way] for way in ways)
            if way := next(filter(all, pieces), None):
                # Words that were joined are each read as the whole.
                found += [way] * (found[-1:] != [way] or len(way[0]) <= len(self.words[at]))
            elif at not in self._optional:
                return None
        return [word for way in found for word in way]

    def respace(self) -> None:
        """Read "LeGuin" as "Le Guin", "JK" as "J. K.", "catch22" as "Catch-22", and the other way round."""
        words = self.words
        spans = [(start, end) for start, end in _spans(len(words)) if 1 < end - start <= _MOST_PIECES]
        joined = {span: "".join(words[slice(*span)]) for span in spans}
        pieces = {word[start:end] for word in words for start, end in _spans(len(word))}
        self._known = vocabulary.known(self._connection, {*pieces, *joined.values()})
        for span, word in joined.items():
            for at in range(*span) if self._terms_of(word) else ():
                self._ways[at].append((self._terms_of(word),))
        self._split(self._people if len(words) == 1 and self._terms_of(words[0]) else self._fields)

    def complete(self, every: bool) -> None:
        """The last word, or every word, may be only begun, as in "harry pot"."""
        for at, word in enumerate(self.words):
            is_last = at == len(self.words) - 1
            if (every or is_last) and len(word) >= 3 - (is_last and at > 0) and not word.isdecimal():
                self._add(at, [f"{field}{word}*" for field in self._fields])

    def correct(self, every: bool, bold: bool = False) -> None:
        """The words that no book has, or every word, may be mistyped, as "tolkein" is."""
        every = every and len(self.words) <= _MOST_DOUBTED
        doubted = [at for at, word in enumerate(self.words) if every or not self._terms_of(word)]
        for at in doubted[:_MOST_DOUBTED]:
            if not any(map(str.isdecimal, self.words[at])):
                alike = vocabulary.alike(self._connection, self.words[at], self._fields, bold)
                for word, fields in alike.items():
                    self._add(at, [field + word for field in fields])

    def shorten(self) -> None:
        """A given name for its initial and the other way round. A middle initial or an "and" may be missing."""
        whole = [at for at, word in enumerate(self.words) if len(word) > 1 and word not in _FILLERS]
        # Else "hobbit 2007" would find every H. of that year.
        names = [at for at in whole if self._may_be_name(self.words[at])]
        for at, word in enumerate(self.words if whole else ()):
            if word in _FILLERS or (len(word) == 1 and word.isalpha() and 0 < at < whole[-1]):
                self._optional.add(at)
            if not self._people or not word.isalpha() or len(self.words) == 1:
                continue
            if len(word) == 1:
                self._add(at, [f"{field}{word}*" for field in self._people])
            elif at in names[:-1]:
                self._add(at, [field + word[0] for field in self._people])
                if len(word) <= 3:
                    self._ways[at].append(tuple(tuple(f"{it}{c}*" for it in self._people) for c in word))

    def _may_be_name(self, word: str) -> bool:
        """A person has the word, or no book has."""
        return word.isalpha() and bool(self._terms_of(word, self._people) or not self._terms_of(word))

    def _add(self, at: int, terms: list[str]) -> None:
        if terms:
            self._ways[at].append((tuple(terms),))

    def _terms_of(self, word: str, fields: Sequence[str] | None = None) -> tuple[str, ...]:
        """The vocabulary has no numbers, so any field may have one."""
        having = self._fields if word.isdecimal() else self._known.get(word, ())
        return tuple(it + word for it in (self._fields if fields is None else fields) if it in having)

    def _split(self, of_letters: Sequence[str]) -> None:
        """`of_letters` are the fields in which a lone letter counts: "it" is not the I and the t of "I can't"."""
        for ways, word in zip(self._ways, self.words, strict=True):
            ends: list[list[_Way]] = [[()], *([] for _ in word)]
            for start, end in _spans(len(word)):
                piece = word[start:end]
                cuts_number = end < len(word) and word[end - 1 : end + 1].isdecimal()
                terms = self._terms_of(piece, of_letters if len(piece) == 1 and word.isalpha() else None)
                if terms and piece != word and not cuts_number:
                    longer = [(*way, terms) for way in ends[start] if len(way) < _MOST_PIECES]
                    ends[end] = sorted(ends[end] + longer, key=len)[:_MOST_SPLITS]
            ways += ends[-1]


def loosened(readings: Sequence[SoughtWords], found: Collection[int]) -> Iterator[None]:
    """Loosen the readings, and pause after each step for the caller to add what they now match to `found`."""
    several = sum(len(reading.words) for reading in readings) > 1
    # Whoever finds a book by several words wants no guesses beside it, nor a Jameson beside William James.
    guesses = 1 if found else _A_FEW
    is_name = several and any(reading.is_name for reading in readings)
    steps = [
        (A_PAGE, SoughtWords.respace),
        (guesses if is_name else A_PAGE, lambda reading: reading.complete(every=False)),
        (guesses if several else _A_FEW, lambda reading: reading.correct(every=not several)),
        (guesses, lambda reading: reading.complete(every=True)),
        (guesses * several, lambda reading: reading.correct(every=True, bold=True)),
        (_A_FEW, SoughtWords.shorten),
    ]
    for fewest, step in steps:
        if len(found) < fewest:
            before = [reading.terms() for reading in readings]
            for reading in readings:
                step(reading)
            if before != [reading.terms() for reading in readings]:
                yield


def _spans(length: int) -> Iterator[tuple[int, int]]:
    return ((start, end) for start in range(length) for end in range(start + 1, length + 1))


def _word_in(held: Collection[str], terms: Iterable[str]) -> str:
    for term in terms:
        begun = sorted(it for it in held if it.startswith(term[:-1])) if term.endswith("*") else [term]
        if begun and begun[0] in held:
            return begun[0].rpartition("_")[2]
    return ""
