"""What the keys on the way to a value say that it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources

from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import Words, label_words
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.toml_text import toml_data

_SHAPED_KINDS = ("price", "isbn", "date", "availability", "currency", "code")
_NUMBERED = re.compile(r"\d+")


class WordList:
    def __init__(self, text: str):
        self._places = {word: at for at, word in reversed(list(enumerate(text.split())))}

    def __contains__(self, word: str) -> bool:
        return word in self._places or singular(word) in self._places

    def meets(self, words: Sequence[str]) -> bool:
        return any(word in self for word in words)

    def covers(self, words: Sequence[str]) -> bool:
        return all(word in self for word in words)

    def rank(self, words: Sequence[str]) -> int:
        """The place of the first of its words that is among these."""
        return min((self._places.get(word, len(self._places)) for word in words), default=len(self._places))


@cache
def listed(name: str) -> WordList:
    """One of the lists in key_words.toml."""
    return WordList(toml_data((resources.files(__package__) / "key_words.toml").read_bytes())[name])


def singular(word: str) -> str:
    if len(word) < 3 or word.endswith("ss"):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") and word != "movies" else word.removesuffix("s")


@lru_cache(4096)
def key_words(key: str) -> Words:
    return label_words(key[:80])


def _without_tax_words(words: Words) -> Words:
    kept = tuple(it for it in words if it not in listed("with_tax") and it not in listed("without_tax"))
    return words if kept == words else tuple(it for it in kept if it not in listed("taxes"))


@dataclass(frozen=True)
class Meaning:
    field: str = ""
    sureness: float = 0.0
    """1 for one of the field's own keys or labels; less for a key that only holds one, or shortens one."""
    rank: int = 0
    """Among the field's `keys`, of which the surest is first."""
    is_blank: bool = False
    """The key says nothing at all, so only the values can."""
    is_foreign: bool = False
    """It is known to hold no field."""


BLANK, UNKNOWN, FOREIGN = Meaning(is_blank=True), Meaning(), Meaning(is_foreign=True)


class KeyReader:
    def __init__(self, domain: Domain):
        self.domain, self._words = domain, vocabulary_of(domain)
        self._keys: dict[str, tuple[str, int]] = {}
        for field in domain.sought.values():
            for rank, key in enumerate(field.keys):
                self._keys.setdefault(_letters(key), (field.name, rank))
        self._price_field = field_of_kind(domain, "price")
        self._list_prices = {
            _letters(key) for it in domain.fields.values() if it.kind == "list price" for key in it.keys
        }
        self._nouns = {*label_words(domain.singular), *label_words(domain.plural)}
        self.of_key = lru_cache(4096)(self._of_key)

    def of_keys(self, keys: Sequence[str]) -> Meaning:
        """`keys` lead from a record to a value: "authors", "edges", "node", "name"."""
        meanings = [*map(self.of_holder, keys[:-1]), self.of_key(keys[-1])]
        for at, outer in enumerate(meanings[:-1]):
            kind = self.domain.fields[outer.field].kind if outer.field else ""
            if kind and all(self._spells_out(key, outer.field) for key in keys[at + 1 :]):
                return outer
            # An author's year and a category's description are not the record's. A price's currency is.
            is_entity = kind in ("people", "texts", "language", "text")
            if (
                kind
                and outer.sureness < 1
                and any(it.sureness == 1 and it.field != self.domain.name_field for it in meanings[at:])
            ):
                continue
            if is_entity and not (kind == "text" and self._is_date(meanings[-1])):
                return meanings[-1] if meanings[-1].field == outer.field else FOREIGN
            if not kind and (is_aside(keys[at]) or (outer.is_foreign and not self.is_own(keys[at]))):
                return FOREIGN
        telling = [at for at, key in enumerate(keys) if not _is_empty(key_words(key))]
        if not telling:
            return next((it for it in reversed(meanings) if it.field), BLANK)
        # Of "format/name" the last key says nothing, but of "volumeInfo/name" the first.
        return meanings[telling[-1]]

    def of_holder(self, key: str) -> Meaning:
        """Of a key that has an object. Where "author_id" or "authorInfo" has one, it is the author."""
        words = key_words(key)
        if singular(key.lower()) == "edition":
            return UNKNOWN  # A label of French pages, where it names the publisher.
        if len(words) < 2 or singular(words[-1]) not in ("id", "info", "detail", "element"):
            return self.of_key(key)
        bare = self.of_key(" ".join(words[:-1]))
        return bare if bare.sureness == 1 or singular(words[-1]) == "id" else self.of_key(key)

    def names_records(self, key: str) -> bool:
        return key.lower() in self._nouns

    def is_own(self, key: str) -> bool:
        """What stands under it is said of the record."""
        return all(word in self._nouns or _is_empty([word]) for word in key_words(key))

    def _is_date(self, meaning: Meaning) -> bool:
        return meaning.sureness == 1 and self.domain.fields[meaning.field].kind == "date"

    def _spells_out(self, key: str, field: str) -> bool:
        """Whether it leads on to the value of the field that holds it."""
        kind = self.domain.fields[field].kind
        is_named = kind in ("people", "text", "texts")
        return (is_named and self.of_holder(key).field == field) or all(
            _is_empty([word], ids=kind in ("isbn", "code"))
            or (kind == "price" and word in listed("amounts"))
            or (is_named and word in listed("entities"))
            for word in (_without_tax_words(key_words(key)) if kind == "price" else key_words(key))
        )

    def _of_key(self, key: str) -> Meaning:
        words = key_words(key)
        if exact := self._exact(key):
            return exact
        if all(len(word) < 2 or word in listed("blank") for word in words):
            return BLANK
        if creator := listed("makers").covers(words) and self.domain.field_for("creator"):
            return Meaning(creator, 0.9)
        if count := self._counted(words):
            return count
        if price := self._price(words):
            return price
        for bare in self._stripped(words):
            digits = "".join(it for it in _NUMBERED.findall(key) if it in ("10", "13"))
            if exact := self._exact(" ".join(bare) + digits) or self._exact(" ".join(map(singular, bare))):
                return exact
        if any(word in listed("foreign") for word in words) or words[0].startswith("sub"):
            return FOREIGN
        telling = [word for word in words if word not in listed("fillers") and word not in self._nouns]
        return self._within(telling) or self._shortened(telling) or UNKNOWN

    def _exact(self, key: str) -> Meaning | None:
        if known := self._keys.get(_letters(key)):
            return Meaning(known[0], 1, known[1])
        is_word = len(_letters(key)) > 2 or not key.isascii() or key == "by"
        name = is_word and (self._words.exact(key) or (" " not in key and self._words.marked(key)))
        return Meaning(name, 1, len(self.domain.fields[name].keys) + (key.lower() != name)) if name else None

    def _price(self, words: Words) -> Meaning | None:
        """One with or without tax; or a list price, which is the price where there is no other."""
        if self._price_field and "".join(words) in self._list_prices:
            return None if listed("foreign").meets(words) else Meaning(self._price_field, 0.6)
        bare = _without_tax_words(words)
        found = self._exact(" ".join(bare)) if bare and bare != words else None
        return found if found and found.field == self._price_field else None

    def _counted(self, words: Words) -> Meaning | None:
        found = self._exact(" ".join(word for word in words if word not in listed("counting")))
        found = found or self._exact(" ".join(f"{word}s" for word in words if word not in listed("counting")))
        is_count = found and self.domain.fields[found.field].kind == "count"
        # A lone "page" is where the record stands.
        return found if is_count and len(words) > 1 and words[-1] not in ("no", "num", "number") else None

    def _stripped(self, words: Words) -> list[Words]:
        """With fewer and fewer of the words at its ends that add nothing."""
        adds_nothing = [word in listed("fillers") or word in self._nouns for word in words]
        # An "authorList" holds the authors, but a "listPrice" is not the price.
        adds_nothing[-1] |= words[-1] == "list"
        spans = [
            words[start:end]
            for start in range(len(words[:6]))
            for end in range(start + 1, len(words) + 1)
            if all(adds_nothing[:start]) and all(adds_nothing[end:])
        ]
        # In "author_name" the name is the author's, and in "content_en" there is none.
        return sorted(
            (it for it in spans if it != ("name",) or "name" in (words[0], words[-1])),
            key=len,
            reverse=True,
        )

    def _within(self, words: Sequence[str]) -> Meaning | None:
        """The last word says what a thing is. Where values have a shape of their own, any word may."""
        named = [self._exact(word) for word in words]
        shaped = [it for it in named if it and self.domain.fields[it.field].kind in _SHAPED_KINDS]
        if found := (named[-1] if named else None) or next(iter(shaped), None):
            return Meaning(found.field, 0.6)
        if any(named):
            return FOREIGN
        match = self._words.label(" ".join(words))
        return Meaning(match.name, match.score**2) if match else None

    def _shortened(self, words: Sequence[str]) -> Meaning | None:
        """ "auth", "ttl", "pub_yr": the start of a field's name, or its first letter and some consonants."""
        word = words[-1] if words else ""
        if not 2 <= len(word) <= 6 or not word.isascii():
            return None
        is_spoken = any(letter in "aeiou" for letter in word[1:])
        pattern = re.compile(word if is_spoken else ".*".join(word))
        names = [
            field.name
            for field in self.domain.sought.values()
            if any(pattern.match(it) for it in (field.name, *field.keys) if it.islower() and it != "name")
        ]
        # "pub" is the publisher or the date: a clue for either would be one against the other.
        return Meaning(names[0], 0.6) if len(names) == 1 else BLANK if names else None


reader_of = cache(KeyReader)


def is_aside(key: str) -> bool:
    words = key_words(key)
    return listed("asides").meets(words) and words not in (("collection",), ("children",))


def _is_empty(words: Sequence[str], *, ids: bool = True) -> bool:
    return all(
        (word in listed("fillers") or word in listed("wrappers"))
        and (ids or singular(word) not in ("id", "code"))
        for word in words
    )


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))
