"""Whether two listings are the same edition of a book.

Titles and people must agree. Date, pages and publisher then add or take away evidence. A publisher
alone never decides, because shops name the imprint or its parent as they please.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from olera_scrapy.domain.model import Record, load_domain
from olera_scrapy.domain.names import word_set
from olera_scrapy.domain.text import as_list, fold
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import normalise
from olera_scrapy.integrate.persons import Name, close, parse_name, same_person
from olera_scrapy.integrate.titles import Title, leading_words, parse_title, significant

_NEVER = -100.0
_TRADE_WORDS = word_set(
    """books book press publishing publishers publisher publications pub publ group inc ltd limited co
    company corp corporation incorporated llc verlag editions edition editorial paperbacks paperback media
    sons young readers childrens children trade usa us uk new york london university reprint international
    house"""
)
_BINDINGS = {
    "audio": "audio|horbuch|\\bcd\\b|cassette|mp3",
    "digital": "e-?book|kindle|nook|epub|pdf|digital",
    "hard": "hard|cloth|gebunden|relie|tapa dura|library binding",
    "soft": "paper|soft|mass market|taschenbuch|broche|poche|tapa blanda|brossura",
}
_MOST_PEOPLE = 8


def same_book(a: Mapping[str, object], b: Mapping[str, object]) -> bool:
    """Whether two records, as their sites gave them, are the same edition. Any field may be missing."""
    left, right = (normalise(record, load_domain()) for record in (a, b))
    if "isbn" in left and "isbn" in right:
        return left["isbn"] == right["isbn"]
    matcher = BookMatcher()
    return matcher.score(matcher.profile(left), matcher.profile(right)) > 0


@dataclass(frozen=True, slots=True)
class Edition:
    title: Title
    people: tuple[Name, ...]
    publisher: frozenset[str]
    date: str
    pages: int
    binding: str
    language: str
    url: str


class BookMatcher:
    def blocks(self, values: Record) -> tuple[set[str], set[str]]:
        """The start of the title, and what a match must share besides: a surname, or year and publisher."""
        title = values.get("title")
        if not title:
            return set(), set()
        others = {name[-1] for name in map(parse_name, as_list(values.get("author"))[:_MOST_PEOPLE]) if name}
        if not others and "url" in values:
            others.add(lasting_part(str(values["url"])))
        if "published" in values and "publisher" in values:
            others.add(f"{values['published'][:4]}{str(values['publisher'])[:4].lower()}")
        return leading_words(str(title)), others

    def profile(self, values: Record) -> Edition:
        def text(field: str) -> str:
            return str(values.get(field, ""))

        binding = fold(text("format"))
        return Edition(
            parse_title(text("title")),
            tuple(filter(None, map(parse_name, as_list(values.get("author"))[:50]))),
            frozenset(word for word in significant(text("publisher")) if word.isalpha()) - _TRADE_WORDS,
            text("published"),
            int(text("pages")) if text("pages").isdecimal() else 0,
            next((name for name, signs in _BINDINGS.items() if binding and re.search(signs, binding)), ""),
            text("language") if len(text("language")) == 2 else "",
            lasting_part(text("url")) if "url" in values else "",
        )

    def score(self, a: Edition, b: Edition) -> float:
        """Above 0 for the same edition; the higher, the surer."""
        if _differ(a.binding, b.binding) or _differ(a.language, b.language):
            return _NEVER
        title = _title_evidence(a.title, b.title)
        if title == _NEVER:
            return _NEVER
        same_page = 4.0 if a.url and a.url == b.url and not (a.people or b.people) else 0.0
        return title + same_page + _people_evidence(a.people, b.people) + _printing_evidence(a, b)


def _differ(a: object, b: object) -> bool:
    return bool(a and b and a != b)


def _title_evidence(a: Title, b: Title) -> float:
    if not a.main or not b.main or _differ(a.edition, b.edition) or _differ(a.volumes, b.volumes):
        return _NEVER
    volumes = a.volumes | a.noted_volumes, b.volumes | b.noted_volumes
    if all(volumes) and volumes[0].isdisjoint(volumes[1]):
        return _NEVER
    doubt = 1.0 if {a.edition, b.edition} - {"", "1"} and a.edition != b.edition else 0.0
    if "".join(a.whole) == "".join(b.whole):
        return 2.0 - doubt - (1.0 if a.notes and b.notes and a.notes.isdisjoint(b.notes) else 0.0)
    only_a, only_b = _unmatched(a.whole, b), _unmatched(b.whole, a)
    if not only_a and not only_b:
        return 1.5 - doubt
    if any(map(str.isdigit, only_a)) and any(map(str.isdigit, only_b)):
        return _NEVER
    if _is_in_series(a, b) or _is_in_series(b, a):
        return 0.5 - doubt
    main_a, main_b = _unmatched(a.main, b), _unmatched(b.main, a)
    if any(word.isdigit() or word in ("i", "v", "x") for word in main_a + main_b):
        return _NEVER  # "Rocky" and "Rocky 2"
    if only_a and only_b:
        # Each says something that the other does not: a reworded subtitle, or another book of a series.
        shared = len(a.whole) - len(only_a) + len(b.whole) - len(only_b)
        if main_a or main_b or shared < 4 * (len(only_a) + len(only_b)):
            return _NEVER
        return -2.0 - doubt
    short, long = (b, a) if only_a else (a, b)
    if long.volumes - short.volumes - short.noted_volumes:
        doubt += 1.5
    if not main_a and not main_b:
        return 1.0 - doubt  # Only the subtitle is longer.
    if not _unmatched(short.main, Title(long.subtitle, (), frozenset(), frozenset(), frozenset(), "")):
        return -0.5 - doubt  # "Series: Title" and "Title"
    return -2.0 - doubt if 2 * len(short.whole) >= len(long.main) else _NEVER


def _is_in_series(long: Title, short: Title) -> bool:
    """As "Redwall #3: Mattimeo" to "Mattimeo" or to "Redwall: Mattimeo"."""
    if not long.volumes or not long.subtitle or short.volumes - long.volumes:
        return False
    unnumbered = tuple(word for word in long.whole if word not in long.volumes)
    return short.whole in (long.subtitle, unnumbered)


def _unmatched(words: tuple[str, ...], other: Title) -> list[str]:
    known = {*other.whole, *other.notes}
    known |= {first + second for first, second in pairwise(other.whole)}
    joined = {word for pair in pairwise(words) if "".join(pair) in known for word in pair}
    return [
        word
        for word in words
        if word not in known and word not in joined and not any(close(word, k) for k in known)
    ]


def _people_evidence(a: tuple[Name, ...], b: tuple[Name, ...]) -> float:
    if not a or not b:
        return -3.5
    if any(same_person(x, y) for x in a for y in b):
        return 0.0
    # A credit that could not be split holds the other's name whole.
    if any(len(x) > 1 < len(y) and (set(x) <= set(y) or set(y) <= set(x)) for x in a for y in b):
        return 0.0
    return -3.0 if any(x[-1] == y[-1] for x in a for y in b) else _NEVER


def _printing_evidence(a: Edition, b: Edition) -> float:
    evidence = 0.0
    if a.date and b.date:
        years = abs(int(a.date[:4]) - int(b.date[:4]))
        if years:
            evidence -= 2.5 if years == 1 else 3.0
        elif len(a.date) == 4 or len(b.date) == 4:
            evidence += 1.0
        else:
            evidence += 2.5 if a.date == b.date else 1.5 if a.date[:7] == b.date[:7] else -1.0
    if a.pages and b.pages:
        apart = abs(a.pages - b.pages) / max(a.pages, b.pages)
        evidence += 1.0 if not apart else 0.0 if apart < 0.1 else -1.0 if apart < 0.25 else -2.5
    if a.publisher and b.publisher:
        evidence += 0.75 if a.publisher & b.publisher else -0.5
    return evidence
