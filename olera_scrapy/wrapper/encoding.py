"""The encoding hierarchy of the paper's figure 4: each scheme is a set of delimiters."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from olera_scrapy.errors import InputError
from olera_scrapy.html.markup import BLOCK_LEVEL_TAG, TAG, split_tags, token_of
from olera_scrapy.wrapper.symbols import is_spaced, word_pattern

BLOCK_TAG = "block-tag"
TEXT_TAG = "text-tag"
AUTO = "auto"
"""No fixed scheme: the delimiters are those that the signature itself holds."""


@dataclass(frozen=True)
class Scheme:
    name: str
    delimiter: re.Pattern[str]
    """Has one group, so that `split` gives texts and delimiters by turns."""
    markup: bool = False

    def split(self, text: str) -> list[str]:
        return split_tags(text) if self.delimiter is TAG else self.delimiter.split(text)

    def token(self, delimiter: str) -> str:
        if self.markup:
            return token_of(delimiter)
        if self.name == "paragraph":
            return "\n" if delimiter.strip("\t") else "\t"
        return delimiter.strip().lower() or (" " if self.name == "word" else delimiter)


def _delimiters(name: str, delimiters: Iterable[str]) -> Scheme:
    longest_first = sorted(set(delimiters), key=lambda text: (-len(text), text))
    return Scheme(name, re.compile(f"({'|'.join(map(word_pattern, longest_first))})", re.I))


_SCHEMES = {
    scheme.name: scheme
    for scheme in (
        Scheme(BLOCK_TAG, BLOCK_LEVEL_TAG, markup=True),
        Scheme(TEXT_TAG, TAG, markup=True),
        Scheme("paragraph", re.compile(r"([\n\r\t]+)")),
        # A point or comma between digits belongs to the number.
        Scheme("sentence", re.compile(r"([?!。？！]|(?<!\d)\.|\.(?!\d))")),
        # A point at the very start ends what stood in the element before: "<i>Emma</i>. Penguin".
        # Not in the paper: it parts labels from values, and spares the commas inside them.
        Scheme(
            "label", re.compile(r"(\A\s*\.(?=\s)|[：|｜·•]|(?<!\d):(?!//)|:(?![\d/])|(?<=\s)[-–—/](?=\s))")
        ),
        Scheme(
            "phrase",
            re.compile(r'(\A\s*\.(?=\s)|[:;\[\](){}"“”：；，、（）|·•~]|(?<!\d),|,(?!\d)|(?<=\s)[–—](?=\s))'),
        ),
        Scheme("word", re.compile(r"([@$/-]|\s+)")),
    )
}
_BUILT_IN = (*_SCHEMES, AUTO)


def encodings() -> tuple[str, ...]:
    """The names of the schemes, from coarse to fine, then the registered ones."""
    return tuple(_SCHEMES)


def register_encoding(name: str, delimiters: Iterable[str]) -> None:
    """Add a scheme that cuts text at these strings. Register it before loading a rule that names it."""
    strings = list(delimiters)
    if name in _BUILT_IN:
        raise InputError(f"The encoding {name!r} is built in. Choose another name.")
    if not strings or not all(strings):
        raise InputError(f"The encoding {name!r} needs delimiters, and none may be empty.")
    _SCHEMES[name] = _delimiters(name, strings)


def scheme_named(name: str) -> Scheme:
    if name not in _SCHEMES:
        raise InputError(f"There is no encoding {name!r}. Use one of {', '.join(_SCHEMES)}.")
    return _SCHEMES[name]


def own_scheme(delimiters: Iterable[str]) -> Scheme:
    """The scheme of an `auto` drill-down. A blank beside a delimiter must be there: " - " spares "e-book"."""
    patterns: list[str] = []
    for delimiter in sorted(set(delimiters), key=lambda text: (-len(text.strip()), text)):
        core = delimiter.strip() or " "
        before = (
            r"(?<!\S.)" if delimiter[0] == " " != core else r"(?<![^\W\d].)" if is_spaced(core[0]) else ""
        )
        after = r"(?!\S)" if delimiter[-1] == " " != core else r"(?![^\W\d])" if is_spaced(core[-1]) else ""
        # A choice whose branches all start with a plain character is searched for several times as fast.
        initials = sorted(it for it in {core[0], core[0].lower()[0], core[0].upper()} if len(it) == 1)
        patterns += (f"{re.escape(it)}{before}(?i:{re.escape(core[1:])}){after}" for it in initials)
    return Scheme(AUTO, re.compile(f"({'|'.join(patterns) or '(?!)'})", re.S))
