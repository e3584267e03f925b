"""Whether two spellings name one person."""

from functools import lru_cache

from olera_scrapy.domain import names
from olera_scrapy.domain.people import name_words

Name = tuple[str, ...]


@lru_cache(maxsize=8192)
def parse_name(name: str) -> Name:
    """The telling words of a name; none for "Anonymous" and the like."""
    words = tuple(name_words(name[:300]))
    if len(words) > 2 and words[-2] in ("mc", "mac", "le", "o"):
        words = (*words[:-2], words[-2] + words[-1])  # Written apart or together, as the typist likes.
    return () if len(words) == 1 and words[0] in names.VAGUE else words


def close(a: str, b: str) -> bool:
    """The same word, but for a slip of the pen."""
    if a == b:
        return True
    if min(len(a), len(b)) < 5 or abs(len(a) - len(b)) > 2 or not (a + b).isalpha():
        return False
    if a[0] != b[0]:
        return len(a) > 7 and a[1:] == b[1:]
    from rapidfuzz.distance import OSA

    return OSA.distance(a, b) <= (1 if min(len(a), len(b)) < 9 else 2)


def _lacks_a_letter(a: str, b: str) -> bool:
    """Feeds lose accented letters: "Noël" arrives as "Nol"."""
    return len(a) > 2 and len(b) == len(a) + 1 and any(b[:at] + b[at + 1 :] == a for at in range(1, len(b)))


def same_person(a: Name, b: Name) -> bool:
    """The surnames agree, and the given names do not disagree. "Knuth Donald" is "D. E. Knuth"."""
    if not a or not b:
        return False
    if close(a[-1], b[-1]) or a[-1] == "".join(b[-2:]) or b[-1] == "".join(a[-2:]):
        return len(a) == 1 or len(b) == 1 or _given_names_agree(a[:-1], b[:-1])
    if a[:-1] == b[:-1] != () and (_lacks_a_letter(a[-1], b[-1]) or _lacks_a_letter(b[-1], a[-1])):
        return True
    return "".join(a) == "".join(b) or _is_turned(a, b) or _is_turned(b, a)


def _is_turned(a: Name, b: Name) -> bool:
    return len(a) > 1 < len(b) and len(a[0]) > 1 and a[0] == b[-1] and a[1][0] == b[0][0]


def _given_names_agree(a: Name, b: Name) -> bool:
    return any(_is_short_for(x, y) or _is_short_for(y, x) for x in a[:1] for y in b) or any(
        _is_short_for(x, b[0]) or _is_short_for(b[0], x) for x in a[1:]
    )


_PET_NAMES = {
    "bill": "wil", "bob": "rob", "bobby": "rob", "dick": "ric", "ted": "edw the", "tony": "ant", "jim": "jam",
    "jack": "joh", "joe": "jos", "tom": "tho", "mike": "mic", "chuck": "cha", "liz": "eli", "beth": "eli",
    "peggy": "mar", "hank": "hen", "larry": "law lau", "sue": "sus", "jon": "joh",
}  # fmt: skip


def _is_short_for(short: str, full: str) -> bool:
    return full.startswith(short[:3]) or full[:3] in _PET_NAMES.get(short, "").split()
