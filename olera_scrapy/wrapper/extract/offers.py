"""Finding the price to pay. Shops mark it up in one way when it is reduced, and in another when it is not.

Alignment cannot tell which price of a reduced offer answers to the only price of an ordinary one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from olera_scrapy.html.nesting import Nesting
from olera_scrapy.wrapper.alignment import Pairs
from olera_scrapy.wrapper.signature import Column, Signature
from olera_scrapy.wrapper.symbols import TEXT, Symbol, differ, is_outdated, name_words

LARGEST_OFFER = 40
"""In tokens: the prices of one thing, with their labels."""
_LARGEST_PRICE = 14
_OTHER_AMOUNTS = frozenset(
    {"shipping", "postage", "post", "delivery", "save", "saving", "savings", "tax", "used", "unit", "monthly"}
)

Extent = tuple[int, int]


def former_element(symbols: Sequence[Symbol], tree: Nesting, token: int) -> int | None:
    """The element around a token that shows it to hold no longer: struck out, or with a class like `old`."""
    for index in islice((token, *tree.ancestors(token)), 6):
        if tree.ends[index] - index > _LARGEST_PRICE:
            break
        if is_outdated(symbols[index]):
            return index
    return None


def holds_price(column: Column) -> bool:
    return any(
        not slot.attribute and "price" in (column.kind, *(it.kind for it in slot.drill if it.slots))
        for slot in column.slots
    )


@dataclass(frozen=True)
class PriceColumns:
    """Which columns of a signature read a price."""

    signature: Signature
    nesting: Nesting

    @cached_property
    def former(self) -> frozenset[int]:
        """Every column in a former price, read or not."""
        symbols = [column.symbol for column in self.signature]
        indices = range(len(symbols)) if any(map(holds_price, self.signature)) else ()
        return frozenset(it for it in indices if former_element(symbols, self.nesting, it) is not None)

    @cached_property
    def current(self) -> list[int]:
        return [i for i, it in enumerate(self.signature) if holds_price(it) and i not in self.former]

    def unread_former(self, symbols: Sequence[Symbol], tree: Nesting) -> set[int]:
        """The tokens of former prices that no slot wants. Without them, a reduced offer is like any other."""
        if not self.current or any(
            self.signature[it].slots or not self.signature[it].optional for it in self.former
        ):
            return set()
        offer = BlockPrices(self, symbols, tree, [])
        return {
            token
            for index, symbol in enumerate(symbols)
            if index
            and is_outdated(symbol)
            and tree.ends[index] - index <= _LARGEST_PRICE
            and offer.beside(self.current[0], index)
            for token in range(index, tree.ends[index] + 1)
        }


@dataclass(frozen=True)
class BlockPrices:
    """The prices of one block, as it was aligned."""

    columns: PriceColumns
    symbols: Sequence[Symbol]
    tree: Nesting
    pairs: Pairs

    def to_pay(self, index: int, aligned: Sequence[Extent]) -> Extent | None:
        """Where a column's price stands, if it was aligned with a former price or with none."""
        aligned = [it for it in aligned if it[0] < it[1] or self.symbols[it[0]].kind != "label"]
        area = range(aligned[0][0], aligned[0][1] + 1) if aligned else self._gap(index)
        old = next((it for it in area if self.symbols[it].token == TEXT and self._is_former(it)), None)
        if old is not None:
            return self.beside(index, old)
        found = list(self._prices(index, area)) if self._is_expected(index) and not aligned else []
        return found[0] if len(found) == 1 else None

    def _is_expected(self, index: int) -> bool:
        """Whether training showed a reduced offer, or this price in more than one kind of element."""
        parent = self.columns.nesting.parents[index]
        return bool(self.columns.former) or (
            parent > 0
            and self.columns.signature[parent].optional
            and self.columns.signature[parent - 1].optional
        )

    def is_only_price(self, index: int, extent: Extent) -> bool:
        """Whether what was aligned with a former price is not marked as one, and no other stands beside it."""
        inside = range(extent[0], extent[1] + 1)
        if not holds_price(self.columns.signature[index]) or any(map(self._is_former, inside)):
            return False
        parent = self.tree.parents[self.tree.parents[extent[0]]] if self.tree.parents[extent[0]] >= 0 else -1
        area = range(parent + 1, self.tree.ends[parent] + 1 if parent >= 0 else len(self.symbols))
        return all(it[0] in inside for it in self._prices(index, area))

    def _is_former(self, token: int) -> bool:
        return former_element(self.symbols, self.tree, token) is not None

    def beside(self, index: int, old: int) -> Extent | None:
        """The next price after a former one, or else the last before it, in the least element that has one."""
        for parent in (*islice(self.tree.ancestors(old), 5), -1):
            last = self.tree.ends[parent] if parent >= 0 else len(self.symbols) - 1
            area = range(max(parent + 1, old - _LARGEST_PRICE), min(last, old + 2 * _LARGEST_PRICE) + 1)
            if found := list(self._prices(index, area)):
                return next((it for it in found if it[0] > old), found[-1])
        return None

    def _gap(self, index: int) -> range:
        """The tokens between the column's neighbours, within its own element."""
        signature, pairs = self.columns.signature, self.pairs
        fixed = [(i, j) for i, j in enumerate(pairs) if j is not None and self._is_other(index, i)]
        first = max((j + 1 for i, j in fixed if i < index), default=0)
        end = min((j for i, j in fixed if i > index), default=len(self.symbols))
        for parent in self.columns.nesting.ancestors(index):
            found = pairs[parent]
            if (
                found is not None
                and not signature[parent].optional
                and not differ(signature[parent].marks, self.symbols[found].marks)
                and any(self.symbols[it].token == TEXT for it in range(found, self.tree.ends[found] + 1))
            ):
                first, end = max(first, found), min(end, self.tree.ends[found] + 1)
                break
        return range(first, min(end, first + LARGEST_OFFER))

    def _is_other(self, index: int, other: int) -> bool:
        """Whether a column is a text that records have beside this price."""
        column = self.columns.signature[other]
        is_text = column.token == TEXT and not column.rolled and column.kind not in ("label", "sign")
        lasting = bool(column.slots) or not column.optional
        return other != index and is_text and lasting and other not in self.columns.former

    def _prices(self, index: int, area: range) -> Iterator[Extent]:
        taken = {j for i, j in enumerate(self.pairs) if self._is_other(index, i)}
        reached = -1
        for token in area:
            if token > reached and token not in taken and (extent := self._price_at(index, token)):
                around = (self.symbols[it].marks for it in islice(self.tree.ancestors(token), 2))
                if not self._is_former(token) and not any(_OTHER_AMOUNTS & name_words(it) for it in around):
                    reached = extent[1]
                    yield extent

    def _price_at(self, index: int, token: int) -> Extent | None:
        """A price that starts here. Its sign and its cents may have elements of their own."""
        symbol = self.symbols[token]
        if symbol.token != TEXT:
            return None
        if symbol.kind == "words":
            cues = {it.lower() for it in self.columns.signature[index].marks}
            return (token, token) if cues & {it.lower() for it in symbol.marks} else None
        for parent in islice(self.tree.ancestors(token), 2):
            inside = range(parent, min(self.tree.ends[parent], parent + _LARGEST_PRICE) + 1)
            texts = [it for it in inside if self.symbols[it].token == TEXT]
            kinds = sorted(self.symbols[it].kind for it in texts)
            in_parts = kinds in (["number", "price"], ["number", "sign"], ["number", "number", "sign"])
            if in_parts and texts[0] == token and not any(map(self._is_former, texts)):
                return token, texts[-1]
        return (token, token) if symbol.kind == "price" else None
