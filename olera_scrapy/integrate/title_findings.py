"""How two titles relate, in words."""

from collections.abc import Iterator
from itertools import pairwise

from olera_scrapy.domain.names import word_set
from olera_scrapy.integrate.persons import close
from olera_scrapy.integrate.titles import Title

_OTHER_TITLE, _OTHER_PART, _OTHER_EDITION = (
    "another title",
    "another volume, part or level",
    "another edition",
)
TITLES_APART = frozenset([_OTHER_TITLE, _OTHER_PART, _OTHER_EDITION])

_COMPANIONS = word_set(
    """teacher teachers instructor instructors workbook answer answers solutions supplement appendix index
    lehrerband lehrerhandbuch arbeitsbuch arbeitsheft losungen cahier corriges professeur cuaderno profesor"""
)
"""What is published beside a book, under its title."""
_GRADED = [
    word_set(words)
    for words in (
        "starter beginner beginners beginning basic elementary pre lower intermediate upper advanced higher foundation",
        "spring summer autumn fall winter",
        "january february march april may june july august september october november december",
        "student students pupil pupils teacher teachers activity workbook",
        "abridged unabridged",
    )
]
_IDLE_NOTES = word_set(
    "paperback hardcover hardback pbk hbk used new import edition ed series book books text"
)


def title_findings(a: Title, b: Title) -> Iterator[str]:
    if a.edition and b.edition and a.edition != b.edition:
        yield _OTHER_EDITION
    elif {a.edition, b.edition} - {"", "1"} and a.edition != b.edition:
        yield "only one names an edition"
    if _are_other_parts(a, b):
        yield _OTHER_PART
    elif a.notes and b.notes and a.notes.isdisjoint(b.notes):
        yield "other notes in brackets"
    yield from _wording(a, b) if a.main and b.main else [_OTHER_TITLE]


def _are_other_parts(a: Title, b: Title) -> bool:
    if a.volumes and b.volumes and a.volumes != b.volumes:
        return True
    left, right = (it.volumes | it.noted_volumes for it in (a, b))
    if left - right and right - left:
        return True
    if a.marks != b.marks and len(a.marks) == len(b.marks):
        return True  # "(Level 1, Book 2)" and "(Level 2, Book 1)"; "(B1)" and "(B2)"; "(A-K)" and "(L-Z)"
    only_a, only_b = (set(_unmatched(tuple(x.notes - _IDLE_NOTES), y)) for x, y in ((a, b), (b, a)))
    if not _COMPANIONS.isdisjoint(only_a | only_b):
        return True
    if any(words & (only_a | only_b) and words & a.notes and words & b.notes for words in _GRADED):
        return True
    # Notes that are alike but for one word tell two things apart: "(Violin)" and "(Viola)".
    return len(only_a) == len(only_b) == 1 and len(a.notes) == len(b.notes)


def _wording(a: Title, b: Title) -> Iterator[str]:
    only_a, only_b = _unmatched(a.whole, b), _unmatched(b.whole, a)
    main_a, main_b = _unmatched(a.main, b), _unmatched(b.main, a)
    short, long = (b, a) if only_a else (a, b)
    if "".join(a.whole) == "".join(b.whole):
        yield "the same title"
    elif not only_a and not only_b:
        yield "the same title, spelt otherwise"
    elif all(any(len(word) > 1 and word.isalpha() for word in words) for words in (main_a, main_b)):
        yield _OTHER_TITLE
    elif any(map(str.isdigit, only_a)) and any(map(str.isdigit, only_b)):
        yield _OTHER_PART
    elif _is_in_series(a, b) or _is_in_series(b, a):
        yield "only one names the series"
    elif any(word.isdigit() or word in ("i", "v", "x") for word in main_a + main_b):
        yield _OTHER_PART  # "Rocky" and "Rocky 2"
    elif only_a and only_b:
        # Each says something that the other does not: a reworded subtitle, or another book of a series.
        shared = len(a.whole) - len(only_a) + len(b.whole) - len(only_b)
        is_other = main_a or main_b or shared < 4 * (len(only_a) + len(only_b))
        yield _OTHER_TITLE if is_other else "another subtitle"
    elif long.subtitle and len(only_a + only_b) < 4 and not _COMPANIONS.isdisjoint(only_a + only_b):
        yield _OTHER_PART
    else:
        if long.volumes - short.volumes - short.noted_volumes:
            yield "only one names a volume"
        if not main_a and not main_b:
            yield "one has a longer subtitle"
        elif not _unmatched(short.main, Title(long.subtitle)):
            yield "only one names the series"
        elif 2 * len(short.whole) < len(long.main):
            yield _OTHER_TITLE
        else:
            is_end = long.main[-len(short.main) :] == short.main
            yield "one title ends with the other" if is_end else "one title has more words"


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
