"""What is kept of a tag or a text when it is encoded: enough to tell look-alikes apart, and no data."""

import re
from functools import lru_cache
from typing import NamedTuple

from olera_scrapy.domain.prices import CURRENCY_LETTERS, CURRENCY_SIGNS
from olera_scrapy.html.labels import LABEL, LONGEST_LABEL, label_at_end
from olera_scrapy.html.markup import STRUCK, attributes, token_of

TEXT = ""
KINDS = ("words", "number", "price", "sign", "label", "aside")
NUMERIC = ("number", "price")
NO_MARKS: frozenset[str] = frozenset()

NAMING = ("itemprop", "property", "data-testid", "data-test", "data-field", "data-label", "data-th")
_STYLING = frozenset(
    {"name", "rel", "type", "role", "size", "color", "bgcolor", "width", "align", "valign", "colspan", "face"}
)
_STATES = re.compile(r"(?:^|[-_.])(?:odd|even|alt|first|last|active|selected|current)|(?:odd|even)$", re.I)
_FORMER = frozenset(
    {"old", "was", "original", "previous", "strike", "struck", "crossed", "strikethrough", "rrp", "msrp"}
)
LINE_THROUGH = "style=line-through"
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LINK = re.compile(r"(?:[a-z]+:)?(?://[^/]*)?")
_STEP = re.compile(r"[./]*[^\W\d][^\d/?=&;]{0,30}[/?=]")
_AMOUNT = r"\d[\d., ]{0,14}"
JOINING = r"(?:and|und|et|y|e|en|och|og|i|и|with)\b"
_KIND = re.compile(
    f"(?P<label>{LABEL}$)"
    rf"|(?P<sign>[\W_]{{0,8}}(?:{JOINING}[\W_]{{0,4}})?$)"
    rf"|(?P<price>(?:\D{{0,3}}[{CURRENCY_SIGNS}]|[A-Z]{{3}}) ?{_AMOUNT}$"
    f"|{_AMOUNT}[{CURRENCY_SIGNS}{CURRENCY_LETTERS}]$)"
    r"|(?P<number>\W{0,3}\d[\W\d]{0,30}[^\W\d]{0,2}\W?$)"
    r"|(?P<aside>[(（\[][^()]{1,30}[)）\]][\W_]{0,3}(?:and)?$)"
)


class Symbol(NamedTuple):
    token: str
    """A tag as `<a>` or `</a>`, another delimiter, or TEXT."""
    marks: frozenset[str] = NO_MARKS
    """A tag's classes and telling attributes; the template's words that a text holds."""
    text: str = ""
    kind: str = ""


def kind_of(text: str) -> str:
    found = _KIND.match(text)
    return (found.lastgroup or "words") if found else "words"


def tag_symbol(tag: str) -> Symbol:
    return Symbol(token_of(tag), marks_of(tag) if "=" in tag else NO_MARKS)


def marks_of(tag: str) -> frozenset[str]:
    marks: list[str] = []
    for name, value in attributes(tag).items():
        if name == "class":
            marks += class_marks(value)
        elif name == "href":
            marks += _link_marks(value)
        elif name == "id":
            marks.append(f"#{value}")
        elif name == "style":
            marks += [LINE_THROUGH] if "line-through" in value else []
        elif name in _STYLING or name in NAMING:
            marks.append(f"{name}={value}")
    return frozenset(mark for mark in marks if len(mark) <= 100)


@lru_cache(maxsize=4096)
def class_marks(value: str) -> tuple[str, ...]:
    return tuple(f".{name}" for name in value.split()[:12] if not _STATES.search(name))


def _link_marks(address: str) -> list[str]:
    """The first steps of a link's path tell a link to an author from a link to a publisher."""
    host = _LINK.match(address)
    start = end = host.end() if host else 0
    marks: list[str] = []
    while len(marks) < 4 and (step := _STEP.match(address, end)):
        end = step.end()
        marks.append(f"href*={address[start:end]}")
    return marks


def pieces(name: str) -> list[str]:
    """The words of a class or field name."""
    return [piece.lower() for piece in _PIECE.findall(name)]


@lru_cache(maxsize=4096)
def is_semantic(mark: str) -> bool:
    """Whether a person chose this name for what the element holds. Generated names change at any time."""
    if not mark.startswith("."):
        return mark.partition("=")[0] in NAMING
    if any(map(str.isdigit, mark)) or mark.startswith((".sc-", ".css-", "._")):
        return False
    return mark.islower() or sum(len(piece) <= 2 for piece in pieces(mark)) < 2


def is_name(mark: str) -> bool:
    """Whether the mark is semantic, or an id without a running number."""
    return is_semantic(mark) or (mark.startswith("#") and not any(map(str.isdigit, mark)))


@lru_cache(maxsize=4096)
def semantic(marks: frozenset[str]) -> frozenset[str]:
    return frozenset(filter(is_semantic, marks))


@lru_cache(maxsize=4096)
def name_words(marks: frozenset[str]) -> frozenset[str]:
    return frozenset(piece for mark in semantic(marks) for piece in pieces(mark.rpartition("=")[2]))


@lru_cache(maxsize=4096)
def _names(marks: frozenset[str]) -> tuple[str, ...]:
    return tuple(mark.lstrip(".").lower() for mark in semantic(marks))


def differ(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether two elements are named as different things. `price` and `sale-price` are not."""
    one, other = _names(ours), _names(theirs)
    return bool(one and other) and not any(a in b or b in a for a in one for b in other)


def is_alike(ours: Symbol, theirs: Symbol) -> bool:
    """Whether their tag could be ours once more: it has our names or none at all, and links to the same path."""
    named = semantic(ours.marks)
    links = sorted(mark for mark in ours.marks if mark.startswith("href"))[:1]
    is_same = ours.token == theirs.token and theirs.marks >= {*named, *links}
    return is_same and bool(named or not semantic(theirs.marks))


def is_former(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether their class says that the value no longer holds, as `price old` does beside `price`."""
    return not _FORMER.isdisjoint(name_words(theirs) - name_words(ours))


def is_struck(symbol: Symbol) -> bool:
    return symbol.token in STRUCK or LINE_THROUGH in symbol.marks


def is_outdated(symbol: Symbol) -> bool:
    """Whether the tag says that what it holds no longer applies."""
    return is_struck(symbol) or bool(symbol.marks and symbol.token and _says_former(symbol.marks))


@lru_cache(maxsize=4096)
def _says_former(marks: frozenset[str]) -> bool:
    return is_former(NO_MARKS, marks)


def constant_of(text: str) -> str:
    """What of a text could be template: a label at its end, or all of it if it is short."""
    return label_at_end(text) or (text if len(text) <= LONGEST_LABEL else "")


def is_spaced(character: str) -> bool:
    """Whether it is a letter of a script that puts blanks between words."""
    return character.isalpha() and character < "\u0e00"


def word_pattern(word: str) -> str:
    """A pattern for a constant that does not match inside a longer word, in scripts that use spaces."""
    before = r"(?<![^\W\d])" if is_spaced(word[0]) else ""
    after = r"(?![^\W\d])" if is_spaced(word[-1]) else ""
    return before + re.escape(word) + after
