"""Whether two listings are the same edition of a book.

Some findings rule a match out. The others have weights, in editions.json, which training/editions.py fits.
A publisher alone never decides, because shops name the imprint or its parent as they please.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from olera_scrapy.bibliographic.terms import EDITION, SERIES, SUBTITLE, VOLUME
from olera_scrapy.domain.catalogue import publisher_and_date
from olera_scrapy.domain.dates import is_undated, year_span
from olera_scrapy.domain.lives import Life
from olera_scrapy.domain.model import CONTRIBUTOR, Record, load_domain
from olera_scrapy.domain.names import word_set
from olera_scrapy.domain.people import life_dates
from olera_scrapy.domain.text import as_list, fold, folded_words
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import normalise
from olera_scrapy.integrate.persons import Name, close, parse_name, same_person
from olera_scrapy.integrate.title_findings import TITLES_APART, title_findings
from olera_scrapy.integrate.titles import Title, leading_words, parse_title, significant, stated_number
from olera_scrapy.linear import Weights

NEVER = -100.0
RULING_OUT = TITLES_APART | {
    "other authors",
    "an author with other life dates",
    "another translator",
    "another binding",
    "another language",
}

_TRADE_WORDS = word_set(
    """books book press publishing publishers publisher publications pub publ group inc ltd limited co
    company corp corporation incorporated llc verlag editions edition editorial paperbacks paperback media
    sons young readers childrens children trade usa us uk new york london university reprint international
    house"""
)
_BINDINGS = {
    "audio": "audio|horbuch|\\bcd\\b|cassette|mp3",
    "digital": "e-?book|kindle|nook|epub|pdf|digital",
    "hard": "hard|hbk|cloth|gebunden|relie|tapa dura|library binding",
    "soft": "paper|pbk|soft|mass market|taschenbuch|broche|poche|tapa blanda|brossura",
}
_TRANSLATED = re.compile(r"\b(?:tr[snl]?\b|trans\b|transl|trad\b|tradu|ubers|пер(?:\.|евод))")
_MOST_PEOPLE = 8
_SLIP_OF_YEARS = 2
"""Catalogues differ by so much about one person's birth or death."""


def same_book(a: Mapping[str, object], b: Mapping[str, object]) -> bool:
    """Whether two records, as their sites gave them, are the same edition. Any field may be missing."""
    left, right = (normalise(record, load_domain()) for record in (a, b))
    if "isbn" in left and "isbn" in right:
        return left["isbn"] == right["isbn"]
    matcher = BookMatcher()
    return sum(matcher.evidence(matcher.profile(left, a), matcher.profile(right, b)).values()) > 0


def unread_date(field: str, values: Record, raw: Mapping[str, object]) -> str:
    """A date that was given and could not be read, also after a publisher. Databases write zeros for none."""
    if field in values:
        return ""
    texts = as_list(raw.get(field)) or [publisher_and_date(it)[1] for it in as_list(raw.get("publisher"))]
    return " ".join(text for text in texts if text.strip("0-/.:? ") and not is_undated(text))[:200]


@dataclass(frozen=True, slots=True)
class Edition:
    title: Title
    people: tuple[Name, ...]
    lives: tuple[tuple[Name, Life], ...]
    publisher: frozenset[str]
    date: str
    unread_date: str
    pages: int
    binding: str
    language: str
    url: str
    volume: str = ""
    number: str = ""
    """The volume and the edition, where they have fields of their own."""
    has_series: bool = False
    """Then the volume may be its number in that series."""
    translators: tuple[Name, ...] = ()


class BookMatcher:
    sure, near = 2.75, -1.5
    """Log-odds: chances of 94% and 18%."""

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
        starts = leading_words(str(title))
        if VOLUME in values:
            starts |= leading_words(f"{title} vol. {stated_number(str(values[VOLUME]))}")
        return starts, others

    def profile(self, values: Record, raw: Mapping[str, object]) -> Edition:
        def text(field: str) -> str:
            return str(values.get(field, ""))

        binding, credits = fold(text("format")), as_list(raw.get("author"))[:50]
        lives = life_dates(credits) if re.search(r"\d", "".join(credits)) else {}
        people = as_list(values.get("author"))[:50]
        return Edition(
            parse_title(_with_subtitle(text("title"), text(SUBTITLE))),
            tuple(filter(None, map(parse_name, people))),
            tuple((parse_name(name), life) for name, life in lives.items()),
            frozenset(word for word in significant(text("publisher")) if word.isalpha()) - _TRADE_WORDS,
            text("published"),
            unread_date("published", values, raw),
            int(text("pages")) if text("pages").isdecimal() else 0,
            next((name for name, signs in _BINDINGS.items() if binding and re.search(signs, binding)), ""),
            text("language") if len(text("language")) == 2 else "",
            lasting_part(text("url")) if "url" in values else "",
            stated_number(text(VOLUME)) if VOLUME in values else "",
            stated_number(text(EDITION)) if EDITION in values else "",
            SERIES in values,
            _translators(values, raw) if CONTRIBUTOR in values else (),
        )

    def evidence(self, a: Edition, b: Edition) -> dict[str, float]:
        weights = Weights.load(__package__, "editions.json").by_feature
        return {it: NEVER if it in RULING_OUT else weights[it] for it in findings(a, b)}


def _with_subtitle(title: str, subtitle: str) -> str:
    return f"{title}: {subtitle}" if subtitle and fold(subtitle) not in fold(title) else title


def _translators(values: Record, raw: Mapping[str, object]) -> tuple[Name, ...]:
    """Cleaning drops the roles. Other contributors tell nothing, as each source names some and not others."""
    credits = [text for field in (CONTRIBUTOR, "author", "title") for text in as_list(raw.get(field))[:50]]
    parts = (part for text in credits for part in fold(text[:1000]).split(";"))
    marked = {word for part in parts if _TRANSLATED.search(part) for word in parse_name(part)}
    names = map(parse_name, as_list(values[CONTRIBUTOR])[:_MOST_PEOPLE])
    return tuple(name for name in names if name and name[-1] in marked)


def findings(a: Edition, b: Edition) -> Iterator[str]:
    yield from title_findings(_numbered(a, b), _numbered(b, a))
    if any(x.volume not in ("", "1") and not (x.has_series or _names_volume(y)) for x, y in ((a, b), (b, a))):
        yield "only one names a volume"
    yield from _people(a, b)
    if a.translators and b.translators:
        pairs = [(x, y) for x in a.translators for y in b.translators]
        if not any(same_person(x, y) or x[-1] == y[-1] for x, y in pairs):
            yield "another translator"
    yield from _dates(a, b)
    if a.pages and b.pages:
        apart = abs(a.pages - b.pages) / max(a.pages, b.pages)
        limits = {0: "the same number of pages", 0.1: "nearly as many pages", 0.25: "another number of pages"}
        yield next(
            (text for limit, text in limits.items() if apart <= limit), "a very different number of pages"
        )
    if a.publisher and b.publisher:
        yield "the same publisher" if _share_a_word(a.publisher, b.publisher) else "another publisher"
    if a.binding and b.binding and a.binding != b.binding:
        yield "another binding"
    if a.language and b.language and a.language != b.language:
        yield "another language"


def _names_volume(book: Edition) -> bool:
    return bool(book.volume or book.title.volumes or book.title.noted_volumes)


def _numbered(book: Edition, other: Edition) -> Title:
    """Its title with its volume and edition, put as the other has them. Many sources have no such fields."""
    title = book.title
    if book.number and not title.edition and (other.number or other.title.edition):
        title = replace(title, edition=book.number)
    if not book.volume or title.volumes:
        return title
    if not other.title.volumes:
        return replace(title, noted_volumes=title.noted_volumes | {book.volume})
    title = replace(title, volumes=frozenset([book.volume]))
    if other.title.volumes.intersection(other.title.main):
        return replace(title, main=(*title.main, book.volume))
    return replace(title, subtitle=(*title.subtitle, book.volume))


def _share_a_word(a: frozenset[str], b: frozenset[str]) -> bool:
    """Publishers' names are shortened and run together: "Harper", "HarperCollins", "Harpercollins Juv"."""
    return any(
        close(x, y) or (min(len(x), len(y)) > 3 and (x.startswith(y) or y.startswith(x)))
        for x in a
        for y in b
    )


def _people(a: Edition, b: Edition) -> Iterator[str]:
    pairs = [(x, y) for x in a.people for y in b.people]
    if not pairs:
        yield "no author to compare"
        if a.url and a.url == b.url and not (a.people or b.people):
            yield "the same page"
    # A credit that could not be split holds the other's name whole.
    elif any(same_person(x, y) or (len(x) > 1 < len(y) and {*x} | {*y} in ({*x}, {*y})) for x, y in pairs):
        lives = [_may_be_one(x, y) for one, x in a.lives for other, y in b.lives if same_person(one, other)]
        yield "an author with other life dates" if lives and not any(lives) else "the same author"
    else:
        yield (
            "only the author's surname is the same"
            if any(x[-1] == y[-1] for x, y in pairs)
            else "other authors"
        )


def _may_be_one(a: Life, b: Life) -> bool:
    if any(
        x is not None and y is not None and abs(x - y) > _SLIP_OF_YEARS for x, y in zip(a, b, strict=True)
    ):
        return False
    return all(x.born is None or y.died is None or 0 < y.died - x.born < 120 for x, y in ((a, b), (b, a)))


def _dates(a: Edition, b: Edition) -> Iterator[str]:
    if a.date and b.date:
        if years := abs(int(a.date[:4]) - int(b.date[:4])):
            yield "a year apart" if years == 1 else "another year"
        elif len(a.date) == 4 or len(b.date) == 4:
            yield "the same year"
        elif a.date[:7] != b.date[:7]:
            yield "another month"
        else:
            yield "the same day" if a.date == b.date and len(a.date) > 7 else "the same month"
    elif (a.date or a.unread_date) and (b.date or b.unread_date):
        one, other = ((int(it.date[:4]),) * 2 if it.date else year_span(it.unread_date) for it in (a, b))
        if one and other:
            yield (
                "uncertain dates that may agree"
                if one[0] <= other[1] and other[0] <= one[1]
                else "another year"
            )
        elif a.unread_date and folded_words(a.unread_date) == folded_words(b.unread_date):
            yield "uncertain dates that may agree"
        else:
            yield "a date that could not be read"
    else:
        yield "no date to compare"
