"""Finding an example's values on its page."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, islice

from rapidfuzz import fuzz, process

from olera_scrapy.domain.labels import usual_markup
from olera_scrapy.domain.prices import CURRENCY_SIGNS
from olera_scrapy.domain.text import squeeze
from olera_scrapy.errors import LearnError
from olera_scrapy.html.images import with_picture
from olera_scrapy.html.labels import BOX_LEVELS, COLONS, heads_facts
from olera_scrapy.html.markup import BLOCK, opener_of, tags
from olera_scrapy.page import join_url
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.symbols import name_words, pieces, semantic

MOST_OCCURRENCES = 3000
_OUT_OF_THE_WAY = tags("title head option select nav footer noscript textarea button")
_PRICE = re.compile(r"(\D{0,4}?)(\d[\d.,]*)[.,](\d\d)(\D{0,4})")
_LOOKALIKES = str.maketrans("‘’“”–—‐‑", "''\"\"----")


@dataclass(frozen=True)
class Occurrence:
    """Where a value stands: in the tokens `first` to `last`, or in an attribute of `first`."""

    name: str
    first: int
    last: int
    start: int
    length: int
    """`start` and `length` count the characters that are not blank."""
    attribute: str = ""
    cost: float = 0
    """How unlikely it is that the user meant this occurrence."""


Occurrences = dict[str, list[list[Occurrence]]]
"""For each field, for each of its values, where it occurs."""


def squash(text: str) -> str:
    return "".join(text.split())


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character).lower().translate(_LOOKALIKES)
    return plain if len(plain) == 1 else character


def loosely(text: str) -> str:
    """`text` without case and typographic variants, at the same length."""
    return text.lower() if text.isascii() else "".join(map(_plain, text))


def offset_in(text: str, count: int) -> int:
    """The position of the character that has `count` characters before it, not counting blanks."""
    filled = (position for position, character in enumerate(text) if not character.isspace())
    return next(islice(filled, count, None), len(text))


def span_in(text: str, start: int, length: int) -> tuple[int, int]:
    return offset_in(text, start), min(len(text), offset_in(text, start + length - 1) + 1)


def _edge_cost(inside: str, outside: str) -> float:
    """The cost of cutting a text between a value's last character and what lies beyond it."""
    if not outside.strip():
        return 0
    if not outside[0].isspace() and inside.isalnum() and outside[0].isalnum():
        same_run = inside.isdigit() == outside[0].isdigit()
        return 1.5 if not same_run else 3 if inside >= "\u0e00" else 12
    return 0.5 if not outside.strip()[0].isalnum() else 1.25


def _cut_cost(text: str, start: int, length: int) -> float:
    if length >= len(text) - text.count(" "):
        return 0
    begin, end = span_in(text, start, length)
    edges = _edge_cost(text[begin], text[:begin][::-1]) + _edge_cost(text[end - 1], text[end:])
    return edges + min(3, (len(text) - length) / 60)


class Locator:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._texts = [index for index, text in enumerate(document.texts) if text]
        squashed = [squash(document.texts[index]) for index in self._texts]
        self._offsets = list(accumulate(map(len, squashed), initial=0))
        self._flat = "".join(squashed)
        self._found: dict[tuple[str, str], list[Occurrence]] = {}

    @cached_property
    def _attributes(self) -> list[tuple[int, str, str, str]]:
        document = self.document
        return [
            (index, name, squeeze(value), squash(value))
            for index, token in enumerate(document.tokens)
            if token and "=" in document.raw(index)
            for name, value in with_picture(document.raw(index)).items()
            if name != "style"
        ]

    def occurrences(self, values: Mapping[str, Sequence[str]]) -> Occurrences:
        return {
            name: [[self._among(it, values) for it in self.find(name, value)] for value in items]
            for name, items in values.items()
        }

    def _among(self, target: Occurrence, fields: Iterable[str]) -> Occurrence:
        """A value is less likely meant where the element is named after another field, as `sub-title` is."""
        parent = self.document.tree.parents[target.first]
        if target.attribute or parent < 0:
            return target
        words = name_words(self.document.symbol(parent).marks)
        others = {it.lower() for it in fields} - {*pieces(target.name)}
        is_others = words & others and words.isdisjoint(pieces(target.name))
        return replace(target, cost=target.cost + 1.5) if is_others else target

    def find(self, name: str, value: str) -> list[Occurrence]:
        if (name, value) not in self._found:
            wanted = squash(value)
            found = [*self._in_texts(name, wanted, self._flat), *self._in_attributes(name, wanted)]
            if all(target.cost >= 4 for target in found):
                loose = self._in_texts(name, loosely(wanted), loosely(self._flat))
                found += [replace(target, cost=target.cost + 1) for target in loose]
            if all(target.cost >= 3 for target in found):
                found += self._as_split_price(name, wanted)
            found = found or list(self._as_link(name, value))
            if not found:
                raise self._missing(name, value)
            found = [replace(target, cost=target.cost + self._place_cost(target)) for target in found]
            least = min(target.cost for target in found)
            self._found[name, value] = [target for target in found if target.cost < least + 9]
        return self._found[name, value]

    def _in_texts(self, name: str, wanted: str, flat: str) -> Iterator[Occurrence]:
        document, position = self.document, -1
        for _ in range(MOST_OCCURRENCES):
            if (position := flat.find(wanted, position + 1)) < 0:
                return
            begin = bisect_right(self._offsets, position) - 1
            end = bisect_right(self._offsets, position + len(wanted) - 1) - 1
            first, last, start = self._texts[begin], self._texts[end], position - self._offsets[begin]
            text = document.texts[first] if first == last else document.text(first, last)
            spend(20 + len(text) // 5)
            blocks = self._crosses_block(first, last)
            cost = _cut_cost(text, start, len(wanted)) + (0.25 if first < last else 0) + (3 if blocks else 0)
            yield Occurrence(name, first, last, start, len(wanted), cost=cost)

    def _in_attributes(self, name: str, wanted: str) -> Iterator[Occurrence]:
        for index, attribute, value, squashed in self._attributes:
            if (start := squashed.find(wanted)) >= 0:
                cost = 3.0 if squashed == wanted else 5 + _cut_cost(value, start, len(wanted))
                cost += 2 if attribute.startswith("on") or attribute in ("id", "width", "height") else 0
                cost += 0.25 if attribute == "alt" else 0
                yield Occurrence(name, index, index, start, len(wanted), attribute, cost)

    def _as_split_price(self, name: str, wanted: str) -> Iterator[Occurrence]:
        """Where the cents have an element of their own, the point may be missing or be the currency sign."""
        if not (price := _PRICE.fullmatch(wanted)):
            return
        before, whole, cents, after = price.groups()
        sign = before or after
        spellings = [f"{whole}{it}{cents}" for it in CURRENCY_SIGNS if sign in ("", it)]
        for amount in (f"{whole}{point}{cents}" for point in ("", ".", ",")):
            spellings += (sign + amount, amount + sign)
        for spelling in dict.fromkeys(it for it in spellings if it != wanted):
            for it in self._in_texts(name, spelling, self._flat):
                # The cents may be in a block of their own, but "1650" in one piece is another number.
                if it.first < it.last and whole + cents not in self.document.text(it.first, it.last):
                    yield replace(it, cost=it.cost - 2 * self._crosses_block(it.first, it.last))

    def _crosses_block(self, first: int, last: int) -> bool:
        return any(opener_of(token) in BLOCK for token in self.document.tokens[first:last])

    def _as_link(self, name: str, value: str) -> Iterator[Occurrence]:
        """A browser shows and copies a link in full, where the page has it relative."""
        for index, attribute, link, squashed in self._attributes:
            if attribute in ("href", "src") and link and join_url(self.document.page.url, link) == value:
                yield Occurrence(name, index, index, 0, len(squashed), attribute, 3)

    def _place_cost(self, target: Occurrence) -> float:
        document = self.document
        around = list(islice(document.tree.ancestors(target.first), 12))
        names = [document.tokens[index] for index in around]
        cost = 1.5 if _OUT_OF_THE_WAY.intersection(names) else -1 if "<h1>" in names else 0
        boxes = (heads_facts(document.tokens[at].strip("<>"), document.raw(at)) for at in around[:BOX_LEVELS])
        cost -= 1.5 if any(boxes) else 0
        if target.attribute:
            around.insert(0, target.first)
            # A picture's link comes and goes with the picture.
            inside = document.texts[target.first : document.tree.ends[target.first] + 1]
            cost += 0 if any(inside) else 0.25
        wanted = {word for word in pieces(target.name) if len(word) > 2} | usual_markup(target.name)
        marks = [semantic(document.symbol(index).marks) for index in around[:3]]
        if wanted.intersection(word for own in marks for mark in own for word in pieces(mark)):
            cost -= 0.75
        if not target.attribute:
            own = document.texts[target.first]
            text = own[: offset_in(own, target.start)].rstrip()
            if not text and (label := document.wording_before(target.first)) is not None:
                text = document.texts[label]
            words = text.split()
            named = any(names_field(it, target.name) for it in (text, *words[-1:]))
            cost -= 1.5 if named else 0.5 if text.endswith(COLONS) else 0
            cost -= 0.4 if not named and len(words) == 2 and names_field(words[0], target.name) else 0
        elif document.tokens[target.first] == "<input>":
            cost += 1
        return cost

    def _missing(self, name: str, value: str) -> LearnError:
        choices = [text for text in self.document.texts if text]
        choices += [it[2] for it in self._attributes] if choices else []
        choices = [choice[:400] for choice in choices if 3 * len(choice) >= min(len(value), 60)]
        nearest = process.extractOne(value[:400], choices, scorer=fuzz.WRatio, processor=str.lower)
        advice = "The page has no text. If scripts fill it, save it from a browser once it has loaded."
        if value in self.document.page.html:
            advice = "It is only in a script or a comment. Give a value that the page shows."
        elif nearest:
            advice = f"The nearest text is {nearest[0][:120]!r}. Copy the value as the page shows it."
        return LearnError(f"The field {name!r} is not on the page: {value[:120]!r} was not found. {advice}")


def names_field(text: str, name: str) -> bool:
    """Whether a text on the page reads like the field's name."""
    ours, theirs = ("".join(filter(str.isalnum, it[:60].lower())) for it in (name, text))
    return len(ours) > 2 and fuzz.ratio(ours, theirs) >= 85


def placements(document: Document, occurrences: Occurrences) -> list[list[Occurrence]]:
    """Ways to take one occurrence of each value so that they lie close together, the likeliest first."""
    ranked: dict[tuple[Occurrence, ...], float] = {}
    for pivot in _pivots(occurrences)[:8]:
        chosen = tuple(_around(document, occurrences, pivot))
        first, last = min(it.first for it in chosen), max(it.last for it in chosen)
        ranked[chosen] = sum(it.cost for it in chosen) + math.log2(last - first + 8)
    return [list(chosen) for chosen in sorted(ranked, key=ranked.__getitem__)[:3]]


def _pivots(occurrences: Occurrences) -> list[Occurrence]:
    firsts = [values[0] for values in occurrences.values()]
    rarest = min(firsts, key=lambda found: (len(found), -found[0].length))
    return sorted(rarest, key=lambda target: target.cost)


def shifted(occurrences: Occurrences, placement: Sequence[Occurrence]) -> list[list[Occurrence]]:
    """Placements that take a recurring value from the other side.

    Where no element wraps a record, a publisher just before a title may be that of the record above.
    """
    name = _pivots(occurrences)[0].name
    pivot = next(target for target in placement if target.name == name)
    variants = []
    for side in (1, -1):
        variant: list[Occurrence] = []
        for name, values in occurrences.items():
            own = [target for target in placement if target.name == name]
            options = [
                it for it in values[0] if side * (it.first - pivot.first) > 0 and it.cost < own[0].cost + 1
            ]
            if options and side * (own[0].first - pivot.first) < 0:
                own = following(min(options, key=lambda it: abs(it.first - pivot.first)), values[1:])
            variant += own
        if variant != list(placement):
            variants.append(variant)
    return variants


def _around(document: Document, occurrences: Occurrences, pivot: Occurrence) -> list[Occurrence]:
    tree = document.tree

    def apart(target: Occurrence, first: int, last: int) -> float:
        root = tree.common(min(first, target.first), max(last, target.last))
        size = len(document.tokens) if root < 0 else tree.ends[root] - root
        # A record's other values more often follow its rarest one, which is mostly its name.
        distance = max(0, 1.5 * (first - target.last), target.first - last)
        return math.log2(size + 8) + math.log2(1 + distance / 4) + target.cost

    def nearby(found: list[Occurrence]) -> list[Occurrence]:
        return sorted(found, key=lambda it: abs(it.first - pivot.first) * (1 + max(0, it.cost)))[:40]

    rough = {pivot.name: pivot}
    for name in sorted(occurrences.keys() - {pivot.name}, key=lambda it: (-occurrences[it][0][0].length, it)):
        taken = list(rough.values())
        rough[name] = min(
            nearby(occurrences[name][0]),
            key=lambda it: apart(it, pivot.first, pivot.last) + _clash(it, taken),
        )
    chosen: list[Occurrence] = []
    for name, values in occurrences.items():
        others = [it for it in rough.values() if it.name != name] or [pivot]
        first, last = min(it.first for it in others), max(it.last for it in others)
        near = nearby(values[0]) if len(rough) > 1 else [pivot]
        longer = [it for it in others if it.length > values[0][0].length]
        head = min(near, key=lambda it: apart(it, first, last) + _clash(it, [*chosen, *longer]))
        chosen += following(head, values[1:])
    return chosen


def _clash(target: Occurrence, others: Sequence[Occurrence]) -> float:
    """The cost of taking text that another field has. Two fields may be equal; one in the other is rarer."""
    return max(
        (
            4.5 if it.length == target.length else 7 * (target.length < it.length)
            for it in others
            if (it.first, it.attribute) == (target.first, target.attribute)
            and it.start < target.start + target.length
            and target.start < it.start + it.length
        ),
        default=0,
    )


def following(head: Occurrence, values: Sequence[list[Occurrence]]) -> list[Occurrence]:
    """`head`, and for each further value of its field the occurrence that comes next."""
    chosen = [head]

    def distance(target: Occurrence) -> tuple[float, int]:
        last = chosen[-1]
        backwards = (target.first, target.start) <= (last.last, last.start if last.first == last.last else -1)
        cost = target.cost + 2 * math.log2(2 + abs(target.first - last.last))
        return cost + 8 * backwards + 3 * (target.attribute != head.attribute), target.start

    for found in values:
        near = sorted(found, key=lambda target: abs(target.first - chosen[-1].last))[:30]
        chosen.append(min(near, key=distance))
    return chosen
