"""A book's title, taken apart: main title, subtitle, notes, volume and edition."""

import re
from dataclasses import dataclass
from functools import lru_cache

from olera_scrapy.domain.names import word_set
from olera_scrapy.domain.text import WORD, fold

_SMALL = word_set(
    """the a an of and in on to for with der die das ein eine und le la les l un une et de du des el los
    las il lo gli het een"""
)
_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_ORDERING = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ROMAN = re.compile(r"(x{0,3}|xl|lx{0,3})(ix|iv|v?i{0,3})")
_NUMBER_WORDS = {word: str(n) for words in (_COUNTING, _ORDERING) for n, word in enumerate(words.split(), 1)}
_WORD = re.compile(rf"{WORD.pattern}(?:\+\+|#(?!\d))?")
_NOTE = re.compile(r"\([^()]*\)?|\[[^\[\]]*\]?")
_BREAK = re.compile(r"[:;(\[]| [-–—/=] |--|—")
_PARALLEL = re.compile(r"(?<=\w{3}) = [^\W\d_]{2}[^\d(\[:]*$")
"""The title once more, in another language."""
_IN_SERIES = re.compile(r"[^:]*#\d+ ?:(.+)")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th|e|d)?")
_EDITION = re.compile(
    rf"\b(\d\d?(?:st|nd|rd|th|e|d|a)?|{_ORDERING.replace(' ', '|')})\.?,? ?"
    r"(?:(?:rev\w*|upd\w*|and|exp\w*)\.? ){0,3}"
    r"(?:edition|edn?\b|auflage|aufl\b|edicion|edizione|edicao)|\bedition (\d\d?)\b|\b(\d\d?)/?e$"
)
_VOLUME = re.compile(
    r"(?:\b(?:volume|vol|v|book|bk|part|pt|no|number|episode|tome|tomo|band|bd|teil|deel|том|книга"
    r"|level|grade|stage|step|unit|module|section|parte|partie|livre|libro|heft|stufe|niveau|nivel|livello|часть"
    r")\b\.? ?"
    r"|\b(?:vol|t)\.?(?=\d)|(?<![cf])# ?|第)(\d+|[a-z]+\b)"
)
_PUFF = re.compile(
    r"\ba novel$|\b(?:(?:rev\w+|updated|expanded|new|and|special|reprint|illustrated) ){1,4}edition\b"
    r"|\b(?:paperback|hardcover|hardback)$"
)
_LONGEST = 1000


@dataclass(frozen=True, slots=True)
class Title:
    main: tuple[str, ...]
    subtitle: tuple[str, ...] = ()
    notes: frozenset[str] = frozenset()
    """The words in brackets, which shops add and leave out at will."""
    volumes: frozenset[str] = frozenset()
    noted_volumes: frozenset[str] = frozenset()
    edition: str = ""
    marks: tuple[str, ...] = ()
    """The numbers, codes and single letters in brackets, in their order."""

    @property
    def whole(self) -> tuple[str, ...]:
        return self.main + self.subtitle


@lru_cache(maxsize=4096)
def parse_title(text: str) -> Title:
    text = _PARALLEL.sub("", _folded(text))
    found = _EDITION.search(text)
    edition = _number(found[1] or found[2] or found[3]) if found else ""
    text = _EDITION.sub(" ", text)
    notes = " ".join(_NOTE.findall(text))
    bare = _PUFF.sub(" ", _NOTE.sub(" ", text).strip())
    main, *rest = _BREAK.split(bare if _WORD.search(bare) else " ".join(_WORD.findall(text)), maxsplit=1)
    return Title(
        _words(main) or tuple(_WORD.findall(main)),
        _words(" ".join(rest)),
        frozenset(_words(notes)),
        _volumes(bare),
        _volumes(notes),
        edition or "",
        tuple(_number(word, "ivx") or word for word in _WORD.findall(notes) if _is_mark(word, notes)),
    )


def leading_words(text: str) -> set[str]:
    """How the title starts, and how it does after a "Series #3:". Cheap, since every listing needs it."""
    text = _folded(text)
    in_series = _IN_SERIES.match(text) if "#" in text else None
    return {_start(text), _start(in_series[1])} if in_series else {_start(text)}


def stated_number(text: str) -> str:
    """The number in a field of its own, such as "2nd ed.", "Rev. 3rd ed." or "v. II"; "" if it has several."""
    words = _WORD.findall(_folded(text))
    numbers = {_number(word, "ivx" if at == len(words) - 1 else "") for at, word in enumerate(words)}
    short = [number for number in numbers if number and len(number) < 4]
    return short[0] if len(short) == 1 else ""


def _start(text: str) -> str:
    """The first two telling words of the main title, and its numbers."""
    main = _BREAK.split(text, maxsplit=1)[0] or text
    if "ed" in main and ("edition" in main or " ed" in main):
        main = _EDITION.sub(" ", main)
    words = [word for word in _WORD.findall(main.removesuffix(" a novel")) if word not in _SMALL]
    # Numbers keep the many volumes of a series out of each other's block.
    numbers = [word.lstrip("0") for word in words[2:] if word.isdigit()]
    return " ".join([_NUMBER_WORDS.get(word, word) for word in words[:2]] + numbers) or main


def significant(text: str) -> tuple[str, ...]:
    return _words(_folded(text))


def _folded(text: str) -> str:
    return fold(text[:_LONGEST]).replace("'", "").replace("’", "").replace("\ufffd", "")


def _words(text: str) -> tuple[str, ...]:
    text = _VOLUME.sub(
        lambda found: f" {number} " if (number := _number(found[1], "ivx")) else found[0], text
    )
    return tuple(_number(word) or word for word in _WORD.findall(text) if word not in _SMALL)


def _is_mark(word: str, notes: str) -> bool:
    is_article = word in _SMALL and re.search(rf"\b{word} [^\W\d_]{{2}}", notes)
    return any(map(str.isdigit, word)) or bool(_number(word)) or (len(word) == 1 and not is_article)


def _volumes(text: str) -> frozenset[str]:
    found = (_number(word, "ivx") or (word if len(word) == 1 else None) for word in _VOLUME.findall(text))
    return frozenset(filter(None, found))


def _number(word: str, letters: str = "") -> str | None:
    """The digits for "03", "3rd", "three" or "III". A single letter counts only if among `letters`."""
    if found := _ORDINAL.fullmatch(word.removesuffix("a")):
        return found[1].lstrip("0") or "0"
    if (len(word) > 1 or word in letters) and (found := _ROMAN.fullmatch(word)):
        tens = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx").index(found[1])
        units = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix").index(found[2])
        return str(10 * tens + units)
    return _NUMBER_WORDS.get(word)
