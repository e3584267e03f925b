"""Matching the labels of controls and of page text to a domain's concepts and fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from olera_scrapy.domain.model import Domain, load_domain
from olera_scrapy.domain.text import MARKS, fold, without_entities

KEYWORD = "keyword"
"""The concept of a box that searches several fields at once."""

SIMILARITY = 88
MAX_LABEL = 200
# Korean has spaces, but its words take their endings without one.
_UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[{MARKS}])+")
_ASCII_WORD = re.compile("[a-z]+")
# Hebrew and Arabic vowel points are optional, and Arabic and Persian keyboards differ in some letters.
_POINTS = (*range(0x300, 0x370), *range(0x5B0, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x653))
_SPELLINGS = dict.fromkeys(_POINTS) | str.maketrans("أإآىیکة", "اااييكه")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_ALTERNATIVES = re.compile(
    r"[,;/|&+、，・،]|或|または|또는|หรือ"
    r"|\b(?:or|and|oder|und|ou|et|o|y|e|или|и|eller|tai|lub|nebo|ili|vagy|sau|veya|atau|або|ή|أو|یا|או)\b",
    re.IGNORECASE,
)
# A subtitle is no title.
_LESSER = frozenset({"sub", "unter", "sotto", "onder", "under", "pod", "ala", "под", "під"})

Words = tuple[str, ...]


@dataclass(frozen=True)
class Match:
    name: str
    score: float
    """1 for a known label; less for a label that only holds one, or is spelt much like one."""


def label_words(text: str) -> Words:
    """Folded words without digits. "txtAuthor2" is two words, and so are two Chinese characters."""
    text = _HUMP.sub(" ", without_entities(text) if "&" in text else text)
    if text.isascii():
        return tuple(_ASCII_WORD.findall(text.lower()))
    found = _WORD.findall(unicodedata.normalize("NFKC", text).translate(_SPELLINGS))
    # In so short a word the accent is half the meaning: "år" is a year, and "ár" a price.
    return tuple(fold(word) if len(word) > 2 else word.casefold() for word in found)


class _Synonyms:
    """The labels of some names, found in a text as phrases, as parts of compounds, or misspelt."""

    def __init__(self, labels: Iterable[tuple[str, str]]):
        self.phrases: dict[Words, str] = {}
        for label, name in labels:
            if phrase := label_words(label):
                self.phrases.setdefault(phrase, name)
        self.longest = max(map(len, self.phrases), default=0)
        self.joined = {"".join(phrase): name for phrase, name in reversed(self.phrases.items())}
        self.long_words = [word for word in self.joined if len(word) >= 5]

    def exact(self, words: Words) -> str | None:
        return self.phrases.get(words) or (self.joined.get(words[0]) if len(words) == 1 else None)

    def within(self, words: Words, shortest: int) -> list[tuple[str, int, float]]:
        """Each name that `words` mention, the number of words that do so, and how surely."""
        found, start = [], 0
        while start < len(words):
            for size in range(min(self.longest, len(words) - start), 0, -1):
                phrase = words[start : start + size]
                if phrase in self.phrases and (size > 1 or len(phrase[0]) >= shortest):
                    found.append((self.phrases[phrase], size, 1.0))
                    break
            else:
                size = 1
                if name := self._misspelt(words[start]) or self._compound(words[start]):
                    found.append((name, 1, 0.85))
            start += size
        return found

    def _compound(self, word: str) -> str | None:
        # The last part says what a compound is: an "Erscheinungsjahr" is a "Jahr".
        for cut in range(3, len(word) - 3):
            if word[cut:] in self.joined:
                return None if word[:cut] in _LESSER else self.joined[word[cut:]]
        for cut in range(len(word) - 3, 4, -1):
            if word[:cut] in self.joined:
                return self.joined[word[:cut]]
        return None

    def _misspelt(self, word: str) -> str | None:
        if len(word) < 5:
            return None
        from rapidfuzz import fuzz, process

        alike = process.extract(word, self.long_words, scorer=fuzz.ratio, score_cutoff=SIMILARITY)
        # Another ending makes another word, unless it is a plural: an "editor" is no "editore".
        same = (known for known, _, _ in alike if known[-1] == word[-1] or word.startswith(known))
        return next((self.joined[known] for known in same if known[0] == word[0]), None)


class _DomainLabels:
    """What all matchers of one domain share. The same labels recur on every page, so answers are kept."""

    def __init__(self, domain: Domain):
        self._domain = domain
        self._concepts = _Synonyms(
            (label, item.name) for item in domain.concepts.values() for label in (item.name, *item.labels)
        )
        self._fields = _Synonyms(
            [(name, name) for name in domain.sought]
            + [(label, item.name) for item in domain.sought.values() for label in item.labels]
        )
        self.concept = lru_cache(4096)(self._concept)
        self.field = lru_cache(4096)(self._field)

    def _concept(self, label: str) -> Match | None:
        if name := self._concepts.exact(label_words(label)):
            return Match(name, 1.0)
        named: dict[str, float] = {}
        for part in map(label_words, _ALTERNATIVES.split(label)):
            found = self._concepts.within(part, shortest=3)
            # In "search by title" and "title keywords" the general word adds nothing.
            specific = [hit for hit in found if hit[0] != KEYWORD]
            share = sum(size for _, size, _ in found) / max(len(part), 1)
            for name, _, sureness in specific or found:
                named[name] = max(named.get(name, 0), sureness * (0.6 + 0.3 * share))
        if len(named) > 1 and KEYWORD in self._domain.concepts:
            return Match(KEYWORD, max(named.values()))
        return max((Match(*item) for item in named.items()), key=lambda match: match.score, default=None)

    def _field(self, label: str) -> Match | None:
        words = label_words(label)
        if name := self._fields.exact(words):
            return Match(name, 1.0)
        found = self._fields.within(words, shortest=4) if len(words) <= 8 else []
        share = sum(size for _, size, _ in found) / max(len(words), 1)
        # Page text that merely mentions a field, or names two, is no label.
        if len({name for name, _, _ in found}) != 1 or share < 0.5:
            return None
        return Match(found[0][0], found[0][2] * (0.6 + 0.3 * share))


_labels_of = cache(_DomainLabels)


class LabelMatcher:
    """`learned` maps labels that proved right on some site to their concepts."""

    def __init__(self, domain: Domain, learned: Mapping[str, str] | None = None):
        self.domain = domain
        self._known = _labels_of(domain)
        self._learned = {
            words: concept
            for label, concept in (learned or {}).items()
            if concept in domain.concepts and (words := label_words(label))
        }

    def concept(self, label: str) -> Match | None:
        """What a control with this label asks for. A label that names several concepts is `keyword`."""
        if len(label) > MAX_LABEL:
            return None
        if self._learned and (name := self._learned.get(label_words(label))):
            return Match(name, 1.0)
        return self._known.concept(label)

    def field(self, label: str) -> Match | None:
        """The field that a page's label or a column heading announces."""
        if len(label) > MAX_LABEL:
            return None
        match = self._known.field(label)
        if match is None and self._learned and (name := self._learned.get(label_words(label))):
            fields = self.domain.concepts[name].fields
            return Match(fields[0], 0.9) if len(fields) == 1 else None
        return match


def is_usual_label(text: str) -> bool:
    """For code that has no domain at hand: whether the default one knows it as a field's label."""
    return label_words(text) in _usual_labels()


def usual_markup(name: str) -> set[str]:
    """Likewise, what markup calls this field. Anything has a "name", so a title's words tell nothing."""
    field = load_domain().sought.get(name)
    return set(field.markup) if field and field.role != "name" else set()


@cache
def _usual_labels() -> set[Words]:
    return {label_words(label) for field in load_domain().sought.values() for label in field.labels} - {()}
