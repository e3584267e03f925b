"""Comparing text the way people and search boxes do, and telling when it is cut short."""

import html
import re
import unicodedata

_BLOCKS_WITH_MARKS = (
    *range(0x300, 0x1E00),
    *range(0x3099, 0x309B),
    *range(0xA800, 0xAC00),
    *range(0xFE20, 0xFE30),
)
MARKS = "".join(it for it in map(chr, _BLOCKS_WITH_MARKS) if unicodedata.category(it)[0] == "M") + "\u200d"
"""For a character class: the vowel signs, points and joiner that belong to a word, though `\\w` lacks them."""
WORD = re.compile(rf"[^\W_]+(?:[{MARKS}]+[^\W_]*)*")
"""A word in any script. Text without spaces, such as Chinese or Thai, makes long ones."""
# The marks that writers may leave out: accents, Hebrew and Arabic points, the joiner. Others change the letter.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670\u200d\ufe20-\ufe2f]"
)
_SPACING = re.compile(r"[\s\-\u2010-\u2015\u2212_]|(?<!\d)\.|\.(?!\d)")
_ELLIPSIS = re.compile(r"[\[(]?(?:\.\.|…)")
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,8}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_ABBREVIATED = re.compile(r"\b(?:[^\W\d_a-z]|St|Dr|Mrs?|Ms|Prof|Wm)$")
_ET_AL = re.compile(r"\bet al\b")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"})


def squeeze(text: str) -> str:
    """`text` with its white space folded."""
    return " ".join(text.split())


def without_entities(text: str) -> str:
    """`text` with "&amp;" and the like read as their characters. For comparing and parsing, not for showing."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text)


def fold(text: str) -> str:
    """`text` without case, accents and left-over entities."""
    if "&" in text:
        text = without_entities(text)
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().translate(_PLAIN)


def words(text: str) -> list[str]:
    """The words of `text` in lower case, accents kept: what one would type into a search box."""
    if not text.isascii():
        # NFKC takes apart a Thai vowel that keyboards and search engines keep whole.
        text = unicodedata.normalize("NFKC", text).replace("\u0e4d\u0e32", "\u0e33")
    return WORD.findall(text.lower())


def folded_words(text: str) -> list[str]:
    """The words of `text` without case and accents: for comparing."""
    return WORD.findall(fold(text))


def comparable_code(code: str) -> str:
    """A code without case, spaces and dashes: "C 25/114" is "c25/114". "1.5" and "15" stay two codes."""
    return _SPACING.sub("", fold(code))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def as_list(value: object) -> list[str]:
    """A field's values, whether it has none, one or several."""
    if value is None or value == "":
        return []
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]


def is_abbreviated(text: str) -> bool:
    """Whether a point after this text is likelier that of an initial or of "St." than a full stop."""
    return bool(_ABBREVIATED.search(text[-8:]))


def has_ellipsis(text: str) -> bool:
    return ".." in text or "…" in text


def before_ellipsis(text: str) -> str:
    """What the whole of a shortened text must begin with."""
    return _ELLIPSIS.split(text, maxsplit=1)[0].strip()


def is_cut(value: str | list[str] | None) -> bool:
    """Whether a page has shortened a field's value, or its list of people."""
    return any(has_ellipsis(text) or _ET_AL.search(text) for text in as_list(value))
