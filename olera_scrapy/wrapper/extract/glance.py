"""Patterns that tell a text's symbol in one call. They read it decoded and stripped, but not folded.

They may miss a text, which is then encoded in full. They never give it another symbol.
"""

import re
from collections.abc import Callable, Collection, Iterable

from olera_scrapy.wrapper.symbols import JOINING, Symbol, is_spaced

Check = Callable[[str], re.Match[str] | None]

CUE_REACH = 300
"""How much of a text is searched for cues."""

_LETTER = r"[^\W\d_]"
_KINDS = {
    "words": rf"[A-Za-z][a-z][a-z][a-z](?<!with)|(?![(（\[])(?:[\W\d_]*+{_LETTER}){{4}}(?<!with)"
    rf"|(?!{JOINING}){_LETTER}\D*+\Z",
    "number": r"[#(]?\d[\d .,/()%-]{0,30}+X?\Z",
    "price": r"(?:[A-Z]{0,2}[$£€] ?\d[\d.,]{0,14}+|\d[\d.,]{0,14}+ ?[$£€])\Z",
    "aside": rf"\((?!{JOINING}){_LETTER}[^()]{{0,29}}+\)\Z",
}
_NO_LABEL = r".*+(?<![:：])"
# Their lower case is that of another capital.
_ODD_CAPITALS = "\u0130\u03f4\u1e9e\u2126\u212a\u212b"


class Glance:
    def __init__(self, constants: Collection[str], cues: Collection[str]) -> None:
        """`constants` are the label keys of a template's texts."""
        self._words = {cue: (cue.split() or [cue])[0] for cue in sorted(cues)}
        keys = "|".join(map(_spellings, sorted(filter(None, constants))))
        self._no_constant = keys and rf"(?![\s:：.]*+(?:{keys})[sS]?[\s:：.]*+(?![^/])|[^(]*+.*\([sS]\))"
        kinds = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
        self.kind = re.compile(f"{self._no_constant}(?>{kinds}){_NO_LABEL}", re.S).match
        """Matches a text that is no constant. The last group is named as its kind."""
        words = "|".join(re.escape(word.lower()) for word in self._words.values())
        self.may_have_cue = re.compile(words).search if cues else None
        """For such a text in lower case."""
        longest_first = sorted({cue.lower() for cue in cues}, key=lambda it: (-len(it), it))
        any_cue = "|".join(map(_whole, longest_first))
        self._found = re.compile(
            f"[{_initials(cues)}](?<=(?=({any_cue})).)" if cues else "(?!)", re.S
        ).findall

    def cue_key(self, text: str) -> list[str]:
        """It is equal only for texts that hold the same cues."""
        return self._found(" ".join(text.split())[:CUE_REACH].lower())

    def check(self, symbol: Symbol) -> Check | None:
        """Matches only texts with this symbol. There is none for a constant, which is looked up."""
        if symbol.text or symbol.kind not in _KINDS:
            return None
        held = "".join(
            rf"(?=.{{0,{max(0, CUE_REACH - 1 - len(it))}}}{_whole(it)})" for it in sorted(symbol.marks)
        )
        lacking = _without([word for cue, word in self._words.items() if cue not in symbol.marks])
        return re.compile(
            f"{held}{lacking}{self._no_constant}(?:{_KINDS[symbol.kind]}){_NO_LABEL}", re.S
        ).match


def _initials(words: Iterable[str]) -> str:
    """What the words may start with, in any case, for a set of characters."""
    small = {word.lower()[0] for word in words}
    capitals = (it for it in (*"".join(small).upper(), *_ODD_CAPITALS) if it.lower()[0] in small)
    return re.escape("".join(sorted({*small, *capitals})))


def _spellings(key: str) -> str:
    """It starts with a set, by which it is passed over at once. The capital of a dotted i is one character."""
    rest = r"\s++".join(map(re.escape, key[1:].split(" "))).replace("\u0307", "\u0307?")
    return f"[{_initials([key])}](?i:{rest})"


def _whole(cue: str, last: str = r"[^\W\d]", following: str = r"[^\W\d]") -> str:
    """With neither of these beside it. It starts with a plain character, for which a search is far quicker."""
    before = f"(?<!{last}.)" if is_spaced(cue[0]) else ""
    after = f"(?!{following})" if is_spaced(cue[-1]) else ""
    return f"{re.escape(cue[0])}{before}{re.escape(cue[1:])}{after}"


def _without(words: Collection[str]) -> str:
    if not words:
        return ""
    initials = _initials(words)
    # A word may also end where the search for cues does.
    letter = "(?-i:[a-zA-Z])"
    any_word = "|".join(_whole(word, letter, f"(?<!.{{{CUE_REACH}}}){letter}") for word in words)
    return rf"(?=[^{initials}]*+(?:(?!(?i:{any_word})).[^{initials}]*+)*+\Z)"
