"""What to type: an ISBN in the ways that sites write it, a title's safest words, and words to learn from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice, zip_longest

from stdnum import isbn as numbers

from olera_scrapy.domain.text import MARKS, words
from olera_scrapy.harvest.context import Context
from olera_scrapy.integrate.persons import parse_name
from olera_scrapy.integrate.titles import significant
from olera_scrapy.integrate.wanted import Wanted
from olera_scrapy.store.label_values import USER

LESSONS = 14
SAMPLED = 500
PLAIN, TEN = "13 digits", "10 digits"
_SUBTITLE = re.compile(r"[:;(\[]| [-–—/] ")
# A search may drop punctuation, split at it, or want it as the site has it.
_MARKED_WORD = re.compile(rf"\S*[\w{MARKS}]['’.&/-]\w\S*|[^\w\s{MARKS}]|\band\b", re.IGNORECASE)


def _ten(isbn: str) -> str:
    return str(numbers.to_isbn10(isbn)) if isbn.startswith("978") else ""


SPELLINGS: dict[str, Callable[[str], str]] = {
    "13 with hyphens": lambda isbn: str(numbers.format(isbn)),
    "13 with one hyphen": lambda isbn: f"{isbn[:3]}-{isbn[3:]}",
    PLAIN: str,
    "10 with hyphens": lambda isbn: _ten(isbn) and str(numbers.format(_ten(isbn))),
    TEN: _ten,
}
"""Each gives nothing for an ISBN that cannot be written so."""


def spelling_of(isbn: str, written: str) -> str:
    return next(
        (name for name, spell in SPELLINGS.items() if (text := spell(isbn)) and text in written), PLAIN
    )


def title_words(title: str) -> str:
    """The longest plain run of the main title, which both a search for words and one for a phrase will find."""
    main = _SUBTITLE.split(title, maxsplit=1)[0] or title
    runs = [run.split() for run in _MARKED_WORD.split(main)]
    for run in runs:
        for end in (0, -1):
            while run and not significant(run[end]):
                run.pop(end)
    return max(map(" ".join, runs), key=len) or " ".join(main.split())


def surname(book: Wanted) -> str:
    """As it is written, where that is one plain word."""
    written = words(book.authors[0]) if book.authors else []
    return written[-1] if written and parse_name(book.authors[0]) else ""


def lesson_words(context: Context, wanted: Iterable[Wanted]) -> list[str]:
    """Words that should bring a list of books, the surest first."""
    stored = islice(context.stores.repository.listings(context.site), SAMPLED)
    known = _commonest(str(one.values.get("title", "")) for one in stored if not one.gone)
    given = [
        word for concept in ("title", "keyword") for word in context.stores.label_values.given(concept, USER)
    ]
    concept = context.domain.concepts.get("title")
    seeds = [seed for seed in (concept.seeds if concept else ()) if len(seed) > 2]
    guesses = zip_longest(seeds, _commonest(book.title for book in wanted))
    mixed = (word for pair in guesses for word in pair if word)
    return list(dict.fromkeys([*given[:3], *known[:2], *mixed]))[:LESSONS]


def _commonest(titles: Iterable[str]) -> list[str]:
    counts = Counter(word for title in titles for word in dict.fromkeys(words(title)) if len(word) > 2)
    return [word for word, _ in counts.most_common(LESSONS)]
