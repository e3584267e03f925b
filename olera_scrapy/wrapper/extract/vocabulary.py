"""Encoding the parts of a block as one character each, so that blocks of one shape are seen to be alike.

This runs for every tag and text of every record, and decides the speed of extraction.
"""

import re
from collections.abc import Hashable
from functools import cached_property
from itertools import compress
from threading import Lock

from olera_scrapy.html.labels import COLONS, label_key
from olera_scrapy.html.markup import TAG_START, decode, folded_text
from olera_scrapy.wrapper.encoding import TEXT_TAG, scheme_named
from olera_scrapy.wrapper.extract.glance import CUE_REACH, Check, Glance
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import (
    LINE_THROUGH,
    NAMING,
    NO_MARKS,
    TEXT,
    Symbol,
    constant_of,
    kind_of,
    semantic,
    tag_symbol,
    word_pattern,
)

BLANK = "\0"
_KEPT_DATA = "|".join(name.removeprefix("data-") for name in NAMING if name.startswith("data-"))
DATA = re.compile(
    rf""" (?:href|src|srcset|alt|title|id|value|action|on[a-zA-Z]++|data-(?!{_KEPT_DATA})[\w-]++|HREF|SRC|ALT)"""
    r"""=(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
)

_BareTag = tuple[str, tuple[str, ...], Symbol, dict[tuple[bool, ...], str]]
"""A tag without its data: its code, the strings that show further marks, its symbol, the codes with those."""


class TemplateWords:
    """The marks, constants and words of one template. Whatever else a page says is data."""

    def __init__(self, template: Template) -> None:
        signature = template.signature
        scheme = scheme_named(template.encoding)
        self.is_tag = TAG_START.match if scheme.name == TEXT_TAG else scheme.delimiter.fullmatch
        self._marks = frozenset(mark for column in signature if column.token for mark in column.marks)
        self._marks |= {LINE_THROUGH}
        self.stems: dict[str, dict[str, str]] = {}
        """For a tag, its marks that stand in attributes with data, and the string that shows each."""
        for column in signature:
            for mark in sorted(column.marks) if column.token else ():
                if mark.startswith(("#", "href*=")):
                    self.stems.setdefault(column.token, {})[mark] = mark.removeprefix("#").removeprefix(
                        "href*="
                    )
        # A label such as "Country/Region" loses a part where the record does.
        self._labels = {label_key(it.text.partition("/")[0]): it.text for it in signature if it.label}
        self._labels.pop("", None)
        self._constants = self._labels | {label_key(it.text): it.text for it in signature if it.text}
        cues = {mark for column in signature if not column.token for mark in column.marks}
        self._cues = [
            (cue, cue.lower(), re.compile(word_pattern(cue.lower()))) for cue in sorted(cues) if cue
        ]

    @cached_property
    def glance(self) -> Glance:
        return Glance(self._constants, [cue for cue, _, _ in self._cues])

    def tag(self, tag: str) -> Symbol:
        token, marks, _, _ = tag_symbol(tag)
        return Symbol(token, marks & self._marks | semantic(marks))

    def text(self, part: str) -> Symbol | None:
        text = folded_text(part)
        if not text:
            return None
        constant = ""
        if self._constants and (key := constant_of(text)):
            key = label_key(key)
            constant = self._constants.get(key) or self._labels.get(key.partition("/")[0], "")
        return Symbol(TEXT, self.cues(text), constant, kind_of(text))

    def cues(self, text: str) -> frozenset[str]:
        if not self._cues:
            return NO_MARKS
        text = text[:CUE_REACH].lower()
        return frozenset(
            [
                cue
                for cue, word, whole in self._cues
                if (at := text.find(word)) >= 0 and whole.search(text, at)
            ]
        )


class Codes(dict[str, str]):
    """The code of each part's symbol. The template's own parts are kept, data only for one page."""

    def __init__(self, vocabulary: TemplateWords) -> None:
        self.symbols = {BLANK: Symbol(" ")}
        self._vocabulary = vocabulary
        self._codes: dict[Symbol, str] = {}
        self._bare_tags: dict[str, _BareTag] = {}
        self._data: list[str] = []
        self._lock = Lock()
        self._data_texts: dict[Hashable, str] = {}
        self._kind, self._may_have_cue = vocabulary.glance.kind, vocabulary.glance.may_have_cue

    @property
    def size(self) -> int:
        return len(self) + len(self.symbols) + len(self._bare_tags)

    def forget_data(self) -> None:
        data, self._data = self._data, []
        for part in data:
            self.pop(part, None)

    def __missing__(self, part: str) -> str:
        if "<" in part:
            is_tag = part[0] == "<" and part[-1] == ">" and self._vocabulary.is_tag(part)
            return self._tag(part) if is_tag else self._text(part)
        text = (decode(part) if "&" in part else part).strip()
        if not (found := self._kind(text)):
            return self._text(part)
        has_cue = self._may_have_cue and self._may_have_cue(text.lower())
        key = (found.lastgroup, *self._vocabulary.glance.cue_key(text)) if has_cue else found.lastgroup
        return self._data_texts.get(key) or self._data_texts.setdefault(key, self._text(part))

    def check_for(self, text: str) -> Check | None:
        """Matches most texts that have the code of this one, and no others."""
        return self._vocabulary.glance.check(self.symbols[self[text]])

    def is_template(self, text: str) -> bool:
        """Whether other pages are likely to have this text too."""
        symbol = self.symbols[self[text]]
        is_wording = symbol.text or symbol.kind == "sign" or text.rstrip().endswith(COLONS)
        return len(text) <= 300 and bool(is_wording or self[text] == BLANK)

    def _tag(self, part: str) -> str:
        bare = DATA.sub("", part)
        code, stems, _, codes = known = self._bare_tags.get(bare) or self._bare_tag(bare)
        if stems:
            shown = tuple(map(part.__contains__, stems))
            code = codes.get(shown) or self._with_stems(known, shown)
        self[part] = code
        if len(bare) < len(part):
            self._data.append(part)
        return code

    def _text(self, part: str) -> str:
        symbol = self._vocabulary.text(part)
        code = self[part] = BLANK if symbol is None else self._code(symbol)
        if not self.is_template(part):
            self._data.append(part)
        return code

    def stems_of(self, tag: str) -> tuple[str, ...]:
        """The strings in a tag's data on which its code depends."""
        return self._bare_tag(DATA.sub("", tag))[1]

    def _bare_tag(self, bare: str) -> _BareTag:
        symbol = self._vocabulary.tag(bare)
        stems = tuple(self._vocabulary.stems.get(symbol.token, {}).values())
        known = self._bare_tags[bare] = (self._code(symbol), stems, symbol, {})
        return known

    def _with_stems(self, known: _BareTag, shown: tuple[bool, ...]) -> str:
        _, _, symbol, codes = known
        marks = compress(self._vocabulary.stems[symbol.token], shown)
        code = codes[shown] = self._code(Symbol(symbol.token, symbol.marks.union(marks)))
        return code

    def _code(self, symbol: Symbol) -> str:
        code = self._codes.get(symbol)
        if code is None:
            with self._lock:
                code = chr(len(self.symbols))
                self.symbols[code] = symbol
                self._codes[symbol] = code
        return code
