"""Comparing text the way people and search boxes do, and telling when it is cut short."""

import html
import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")
# Only the marks that Latin, Greek and Cyrillic letters take: in other scripts a mark changes the letter.
_ACCENTS = re.compile("[\u0300-\u036f]")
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
    return _WORD.findall(text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower())


def folded_words(text: str) -> list[str]:
    """The words of `text` without case and accents: for comparing."""
    return _WORD.findall(fold(text))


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
