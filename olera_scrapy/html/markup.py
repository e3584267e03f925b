"""HTML as a string of tags and texts. No tree is built, so any part of a page can be read alone."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from html import unescape
from itertools import accumulate, groupby

_NAME = r"[a-zA-Z][^\s<>/]*+"
# A quoted value may hold ">", but only if its closing quote stands where one can.
_QUOTED = r"""(?:"[^"]*+"|'[^']*+')(?=[\s/>])"""
_TAG_REST = rf"(?:[^<>=]*+(?:=\s*+(?:{_QUOTED})?+[^<>=]*+){{0,200}}+>|[^<>]*+>)"
TAG_START = re.compile("<[a-zA-Z/!?]")
TAG = re.compile(f"({TAG_START.pattern}{_TAG_REST})")
ENTITY = re.compile(r"(&#?\w{1,32};?)")
_PLAIN_TAG = re.compile(f"({TAG_START.pattern}[^>]*+>)")
_VISIBLE = re.compile(rf"{TAG.pattern}|{ENTITY.pattern}|\S")
_TAG_NAME = re.compile(rf"</?{_NAME}")
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s"'<>/=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+))""")
_ATTRIBUTE_ENTITY = re.compile(r"&(?:#\w{1,8};?|\w{1,32}+;|(?:amp|nbsp|quot|lt|gt)(?![\w=]))")
_RARE_ENTITY = re.compile(r"&(?!amp;|[A-Z]?(?!\S))")
_RARE_IN_ATTRIBUTE = re.compile(r"&(?![a-zA-Z0-9_]++=|amp;)")
# Cents that are only raised, or have an element of their own, must not run into the whole amount.
_CENTS = re.compile(r"<(?<=\d<)[^<>]*+>(?:<[^<>]*+>){0,4}+(?=\d\d(?!\d))")
_SET_APART = re.compile(r"<(?:su[pb]|small)\b|/span><span|cent|decimal|frac", re.I)
_HUGE_ENTITY = re.compile(r"&#\d{9,}")
_UNSEEN = re.compile(
    r"<(?:!--|[sS](?:[cC](?i:ript)|[tT](?i:yle))(?=[\s>])"
    r"|/[mM](?i:ark)(?:\s[^<>]*+)?>|[mM](?i:ark)(?:\s[^<>]*+)?>|wbr ?/?>)"
)
_RAW_END = {"c": re.compile(r"</(?i:script)[^<>]*+>"), "t": re.compile(r"</(?i:style)[^<>]*+>")}


def tags(names: str) -> frozenset[str]:
    return frozenset(f"<{name}>" for name in names.split())


BLOCK = tags(
    "address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol "
    "option p pre section select summary table tbody td tfoot th thead title tr ul"
)
VOID = tags("area base basefont br col embed frame hr img input link meta param source spacer track !")
STRUCK = tags("del s strike")
SEPARATORS = tags("br hr p")
EMPHASIS = tags("abbr b bdi big cite code em font i nobr q span strong sub sup tt u")
_BLOCK_NAMES = "|".join(sorted(token[1:-1] for token in BLOCK))
BLOCK_LEVEL_TAG = re.compile(rf"(</?(?i:{_BLOCK_NAMES})(?=[\s/>]){_TAG_REST})")


def is_closer(token: str) -> bool:
    return token.startswith("</")


def opener_of(token: str) -> str:
    return token.replace("</", "<", 1)


def token_of(tag: str) -> str:
    """`<A href=x>` is the token `<a>`."""
    found = _TAG_NAME.match(tag)
    return f"{found[0].lower()}>" if found else "<!>"


def split_tags(html: str) -> list[str]:
    """Texts and tags by turns."""
    count = html.count("<")
    # With no stray bracket, quotes need no minding, and a far quicker pattern does.
    if count == html.count(">") and html.rfind(">") > html.rfind("<"):
        parts = _PLAIN_TAG.split(html)
        if len(parts) == 2 * count + 1:
            return parts
    return TAG.split(html)


@lru_cache(maxsize=512)
def tags_named(*both: str, opening: str = "") -> re.Pattern[str]:
    """Finds the tags of some elements without splitting the page, up to the end of their names.

    Of the element `opening`, only the opening tags are found.
    """
    closing = f"|/(?:{_any_name(both)})" if both else ""
    return re.compile(rf"<(?:{_any_name(filter(None, (*both, opening)))}{closing})(?=[\s/>])")


def _any_name(tokens: Iterable[str]) -> str:
    """A choice that starts with a set of characters is passed over far sooner than one that ignores case."""
    return "|".join(
        f"[{re.escape(initial + initial.upper())}](?i:{'|'.join(re.escape(it[2:-1]) for it in own)})"
        for initial, own in groupby(sorted(tokens), key=lambda token: token[1])
    )


def element_end(html: str, start: int, token: str) -> int:
    """Where the element that opens at `start` ends, counting tags of its own name only."""
    depth = 0
    for found in tags_named(token).finditer(html, start):
        depth += -1 if found[0][1] == "/" else 1
        if depth <= 0:
            return found.start()
    return len(html)


def decode(text: str) -> str:
    common = text.replace("&nbsp;", "\xa0").replace("&#160;", "\xa0")
    if "&" not in common or not _RARE_ENTITY.search(common):
        return common.replace("&amp;", "&")
    # Python refuses to read a number of several thousand digits.
    return unescape(_HUGE_ENTITY.sub("\ufffd", text) if "&#" in text else text)


def attributes(tag: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, double, single, bare in _ATTRIBUTE.findall(tag):
        value = double or single or bare
        found.setdefault(name.lower(), _decode_attribute(value) if "&" in value else value)
    return found


def attribute(tag: str, wanted: str) -> str:
    return attribute_reader(wanted)(tag)


@lru_cache(maxsize=256)
def attribute_reader(name: str) -> Callable[[str], str]:
    """It passes over a tag's other attributes as `attributes` does. A quote left open ends with the tag."""
    first = f"(?:{re.escape(name)}|{re.escape(name.upper())})"
    own = rf"""(?i:{re.escape(name)})\s*+="""
    plain = rf"""(?:<\w++)?+(?:\s++(?!{own})[\w-]++="[^"]*+")*+\s*+"""
    other = _ATTRIBUTE.pattern.replace("([", "(?:[")
    value = r"""\s*+(?:"([^"]*+)"|'([^']*+)'|"(.*)>\Z|([!-=?-~]*+[^\s>]*+))"""
    match = re.compile(rf"""(?:<\w++ {first}=|{plain}(?>{other}|.)*?(?<=[\s"'/]){own}){value}""", re.S).match

    def read(tag: str) -> str:
        value = found[found.lastindex or 0] if (found := match(tag)) else ""
        return _decode_attribute(value) if "&" in value else value

    return read


def _decode_attribute(value: str) -> str:
    """In an address, "&copy=1" is a parameter and no copyright sign."""
    if not _RARE_IN_ATTRIBUTE.search(value):
        return value.replace("&amp;", "&")
    return _ATTRIBUTE_ENTITY.sub(lambda found: decode(found[0]), value)


@lru_cache(maxsize=512)
def _is_block(token: str) -> bool:
    return opener_of(token) in BLOCK


def _before_cents(found: re.Match[str]) -> str:
    """A highlight may also part a number, so plain emphasis counts only beside a currency sign."""
    before = decode(_PLAIN_TAG.sub("", found.string[max(0, found.start() - 200) : found.start()]))
    after = decode(_PLAIN_TAG.sub("", found.string[found.end() + 2 : found.end() + 200]))
    beside = before.rstrip("0123456789.,").rstrip()[-1:] + after.lstrip()[:1]
    apart = _SET_APART.search(found[0]) or any(unicodedata.category(it) == "Sc" for it in beside)
    return f"{found[0]} " if apart else found[0]


def text_of(html: str) -> str:
    """What a reader sees of a piece of HTML, with its white space as it stands."""
    if "<" in html:
        parts = split_tags(_CENTS.sub(_before_cents, html))
        parts[1::2] = ["\n" if _is_block(token_of(tag)) else "" for tag in parts[1::2]]
        return "".join(map(decode, parts))
    return decode(html) if "&" in html else html


def folded_text(html: str) -> str:
    """The same with its white space folded."""
    return " ".join((text_of(html) if "&" in html or "<" in html else html).split())


def raw_span(html: str, start: int, skip: int, length: int) -> tuple[int, int]:
    """Where some of the text from `start` on stands in the HTML. Blanks count for neither number."""
    first, last, seen = None, start, 0
    for piece in _VISIBLE.finditer(html, start):
        if seen >= skip + length:
            break
        if not piece[1]:
            seen += len("".join(decode(piece[0]).split()))
            if seen > skip:
                first, last = piece.start() if first is None else first, piece.end()
    return last if first is None else first, last


class StrippedHtml:
    """A page without its comments, scripts, styles and highlighter marks, which belong to no template."""

    def __init__(self, original: str) -> None:
        self.original = original
        self._kept: list[tuple[int, int]] = []
        position = 0
        comments_end = True
        while found := _UNSEEN.search(original, position):
            self._kept.append((position, found.start()))
            position = found.end()
            if found[0] == "<!--":
                end = original.find("-->", position - 2) if comments_end else -1
                comments_end = end >= 0
                # Old pages close comments with a bare ">".
                position = end + 3 if comments_end else original.find(">", position) + 1 or len(original)
            elif not found[0].endswith(">"):
                closer = _RAW_END[found[0][2].lower()].search(original, position)
                position = closer.end() if closer else len(original)
        self._kept.append((position, len(original)))
        self.html = "".join([original[start:end] for start, end in self._kept])

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((end - start for start, end in self._kept[:-1]), initial=0))

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        first = bisect_right(self._starts, start) - 1
        last = max(first, bisect_left(self._starts, end) - 1)
        return (
            self._kept[first][0] + start - self._starts[first],
            self._kept[last][0] + end - self._starts[last],
        )

    def from_original(self, position: int) -> int:
        piece = max(0, bisect_right(self._kept, (position, len(self.original))) - 1)
        start, end = self._kept[piece]
        return self._starts[piece] + max(0, min(position, end) - start)


def is_struck_out(tag: str, classes: str, style: str) -> bool:
    return f"<{tag}>" in STRUCK or "line-through" in classes or "line-through" in style
