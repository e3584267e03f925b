"""Names and titles as a catalogue files them."""

import re
from collections.abc import Iterable, Sequence

from olera_scrapy.domain.names import GIVEN, ORGANISATION, PARTICLES, SUFFIXES
from olera_scrapy.domain.text import folded_words

_DIRECT = re.compile(r".*(?:,| (?:of|the|and|&|for) |[\u2e80-\ud7ff]).*|.* (?:[IVX]+|(?:\w\.)+)")
_ALSO_SURNAMES = ("board", "council", "guild", "service", "staff")
_ARTICLES = {
    "en": "the|an|a(?! (?:is|to|b) )",
    "de": "der|die|das|eine?",
    "fr": "les?|la|l'|une?",
    "es": "el|las?|los|una?",
    "it": "il|l[oae]|l'|i|gli|un[oa]?|un'",
    "pt": "os?|as?|uma?",
    "nl": "de|het|een|'t",
    "ca": "els?|la|les|l'|una?",
    "sv": "en|ett|den|det",
    "da": "en|et|den|det",
    "no": "en|e[it]|den|det",
    "hu": "az?|egy",
    "ar": "al-|el-",
}


def is_body(name: str) -> bool:
    words = folded_words(name)
    is_person = len(words) > 1 and words[0] in GIVEN and words[-1] in _ALSO_SURNAMES
    return not ORGANISATION.isdisjoint(words[:-1] if is_person else words)


def filed(name: str, headings: Sequence[str] = ()) -> list[str]:
    """The family name, the given names and any "Jr.", or the name alone if it is not turned round.

    Only one of the `headings` that the sources gave can tell two surnames from a middle name.
    """
    words = name.split()
    suffix = [words.pop()] if len(words) > 2 and words[-1].lower().rstrip(".") in SUFFIXES else []
    ways = [[" ".join(words[at:]), " ".join(words[:at]), *suffix] for at in range(1, min(len(words), 8))]
    if not ways or f"{name}," in headings:
        return [name]
    if stated := [way for way in ways if any(it.startswith(f"{way[0]}, {way[1]}") for it in headings)]:
        return stated[0]
    if is_body(name) or len(words) > 8 or _DIRECT.fullmatch(" ".join(words)):
        return [name]
    at = len(words) - 1
    # "Le Guin, Ursula", but "Beethoven, Ludwig van".
    while at > 1 and words[at - 1].istitle() and words[at - 1].lower().rstrip(".") in PARTICLES:
        at -= 1
    return ways[at - 3 if at > 2 and words[at - 1] == "y" else at - 1]


def unusual_headings(names: Iterable[tuple[str, str]]) -> list[str]:
    """Of (name, family name) pairs, the headings that `filed` would not find by itself.

    A name in direct order ends in a comma, as in RIS.
    """
    return [
        f"{family}, {name.partition(family)[0]}".strip()
        for name, family in names
        if family and family in name and filed(name)[0] != family
    ]


def non_filing(title: str, language: str) -> int:
    """How many characters of a leading article a catalogue skips. "Die" is one only in German."""
    articles = _ARTICLES.get(language[:2] or "en", "(?!)")
    found = re.match(rf"(?i)\W*(?:{articles})(?: |(?<=['-]))\W*(?=\w)", title[:40].replace("’", "'"))
    return min(found.end(), 9) if found else 0
