"""Encoding the parts of a block as small numbers, so that blocks of one shape are seen to be alike.

This runs for every tag and text of every record, and decides the speed of extraction.
"""

import re
from itertools import compress
from threading import Lock

from olera_scrapy.html.labels import COLONS, label_key
from olera_scrapy.html.markup import TAG_START, folded_text
from olera_scrapy.wrapper.encoding import TEXT_TAG, scheme_named
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import (
    KINDS,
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

BLANK = 0
_KEPT_DATA = "|".join(name.removeprefix("data-") for name in NAMING if name.startswith("data-"))
DATA = re.compile(
    rf""" (?:href|src|srcset|alt|title|id|value|action|on[a-zA-Z]++|data-(?!{_KEPT_DATA})[\w-]++|HREF|SRC|ALT)"""
    r"""=(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
)
# Text that is read as it stands: no entity, tag or odd blank, and no label at its end.
_PLAIN = re.compile(r"(?![.:：])(?!.*\([sS]\))[^\s&<]++(?: [^\s&<]++)*+(?<![:：])").fullmatch
_COUNT = re.compile(r"[\d.]{1,3}").fullmatch

_BareTag = tuple[int, tuple[str, ...], Symbol, dict[tuple[bool, ...], int]]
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
        self.beginnings = frozenset(key[:3] for key in self._constants if len(key) > 2)
        self.beginnings |= {(it.text or " ")[:3].lower() for it in signature}
        cues = {mark for column in signature if not column.token for mark in column.marks}
        self._cues = [
            (cue, cue.lower(), re.compile(word_pattern(cue.lower()))) for cue in sorted(cues) if cue
        ]
        self.has_cues = bool(self._cues)
        self.counts_are_data = not any(map(_COUNT, [*self._constants, *cues]))
        """Whether a short number, such as a record's rank, can be neither a constant nor hold a cue."""
        self.any_cue = re.compile("|".join(re.escape(word) for _, word, _ in self._cues)).search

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
        text = text[:300].lower()
        return frozenset(
            [
                cue
                for cue, word, whole in self._cues
                if (at := text.find(word)) >= 0 and whole.search(text, at)
            ]
        )


class Codes(dict[str, int]):
    """The number of each part's symbol. The template's own parts are kept, data only for one page."""

    def __init__(self, vocabulary: TemplateWords) -> None:
        self.symbols: list[Symbol] = [Symbol(" ")]
        self._vocabulary = vocabulary
        self._numbers: dict[Symbol, int] = {}
        self._bare_tags: dict[str, _BareTag] = {}
        self._data: list[str] = []
        self._lock = Lock()
        self._kinds = {kind: self._number(Symbol(TEXT, kind=kind)) for kind in KINDS}
        self._words = self._kinds["words"]

    @property
    def size(self) -> int:
        return len(self) + len(self.symbols) + len(self._bare_tags)

    def forget_data(self) -> None:
        data, self._data = self._data, []
        for part in data:
            self.pop(part, None)

    def __missing__(self, part: str) -> int:
        vocabulary = self._vocabulary
        if part and part[0] == "<" and part[-1] == ">" and vocabulary.is_tag(part):
            bare = DATA.sub("", part)
            code, stems, _, codes = known = self._bare_tags.get(bare) or self._bare_tag(bare)
            if stems:
                shown = tuple(map(part.__contains__, stems))
                code = codes.get(shown) or self._with_stems(known, shown)
            self[part] = code
            if len(bare) < len(part):
                self._data.append(part)
            return code
        # Most data shows at a glance at both ends that it is no constant of the template.
        text = part.strip()
        if (
            len(text) > 3
            and text[:3].lower() not in vocabulary.beginnings
            and not (vocabulary.has_cues and ("&" in text or "<" in text or vocabulary.any_cue(text.lower())))
        ):
            if len(text) > 5 and text[0].isalpha() and text[-2:].isalpha():
                return self._words
            if _PLAIN(text):
                code = self[part] = self._kinds[kind_of(text)]
                self._data.append(part)
                return code
        elif len(text) < 4 and text.removesuffix(".").isdecimal() and vocabulary.counts_are_data:
            return self._kinds["number"]
        symbol = vocabulary.text(text)
        code = self[part] = BLANK if symbol is None else self._number(symbol)
        if len(part) > 300 or (
            symbol and not (symbol.text or symbol.kind == "sign" or text.endswith(COLONS))
        ):
            self._data.append(part)
        return code

    def stems_of(self, tag: str) -> tuple[str, ...]:
        """The strings in a tag's data on which its code depends."""
        return self._bare_tag(DATA.sub("", tag))[1]

    def _bare_tag(self, bare: str) -> _BareTag:
        symbol = self._vocabulary.tag(bare)
        stems = tuple(self._vocabulary.stems.get(symbol.token, {}).values())
        known = self._bare_tags[bare] = (self._number(symbol), stems, symbol, {})
        return known

    def _with_stems(self, known: _BareTag, shown: tuple[bool, ...]) -> int:
        _, _, symbol, codes = known
        marks = compress(self._vocabulary.stems[symbol.token], shown)
        code = codes[shown] = self._number(Symbol(symbol.token, symbol.marks.union(marks)))
        return code

    def _number(self, symbol: Symbol) -> int:
        code = self._numbers.get(symbol)
        if code is None:
            with self._lock:
                self.symbols.append(symbol)
                code = self._numbers[symbol] = len(self.symbols) - 1
        return code
