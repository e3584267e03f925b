"""The blocks that could be an example's record, and the places where others like them could stand."""

from dataclasses import dataclass
from itertools import islice

from rapidfuzz.distance import LCSseq

from olera_scrapy.html.markup import BLOCK, SEPARATORS, VOID, tags
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.first_signature import PlacedExample, label_of
from olera_scrapy.wrapper.symbols import NO_MARKS, TEXT, differ, is_name, semantic

_FRAMING = BLOCK - tags("html body p form center tbody br hr")
BARE = 5
"""A block of this many tokens, such as a link, is like too many things to be told by its tags."""


@dataclass(frozen=True)
class Block:
    """An enclosed record. `span` is 0 if it is one element; else how many like its first it has."""

    first: int
    last: int
    span: int = 0
    opener: frozenset[str] = NO_MARKS
    """For an element that is never closed, the marks by which the next one shows its end."""


def block_between(document: Document, first: int, last: int) -> Block | None:
    """The whole sibling elements that hold these tokens."""
    tree = document.tree
    root = tree.common(first, last)
    parent = tree.parents[root] if root == first else root
    start, end = tree.child(parent, first), tree.ends[tree.child(parent, last)]
    while start > parent and (document.tokens[start] == TEXT or tree.openers[start] != start):
        start = tree.openers[start] if 0 <= tree.openers[start] < start else start - 1
    if start <= parent:
        return None
    if tree.ends[start] == end and document.tokens[start] not in VOID:
        return Block(start, end)
    return Block(start, end, document.tokens[start : end + 1].count(document.tokens[start]))


def blocks_around(example: PlacedExample) -> list[Block]:
    """The siblings that hold the values, then each element around them."""
    document, tree = example.document, example.document.tree
    head = min(example.targets, key=lambda target: target.first, default=None)
    label = label_of(example, head.first, head.name) if head and not example.enclosed else None
    # A label that other records have too is part of the record; a column's heading is not.
    recurs = label is not None and document.text_counts[document.texts[label]] > 1
    first = (
        label
        if label is not None and (recurs or tree.parents[label] >= tree.common(example.first, example.last))
        else example.first
    )
    root = tree.common(first, example.last)
    run = block_between(document, first, example.last)
    blocks = [run] if run else []
    for index in islice((root, *tree.ancestors(root)), 8 if root >= 0 else 0):
        if tree.ends[index] > index and (not run or index < run.first):
            blocks += filter(None, (_unclosed(document, index, example.last), Block(index, tree.ends[index])))
    bare = sum(block.last - block.first < BARE for block in blocks)
    if bare and (line := _line(document, blocks[bare - 1])):
        blocks.insert(bare, line)
    return blocks


def _line(document: Document, run: Block) -> Block | None:
    """The block with what comes before it on its line."""
    tree = document.tree
    parent = tree.parents[run.first]
    for index in range(run.first - 1, max(parent - 1, run.first - 20, -1), -1):
        if index == parent or (tree.parents[index] == parent and document.tokens[index] in SEPARATORS):
            first = next(it for it in range(index + 1, run.first + 1) if document.tokens[it])
            inline = not BLOCK.intersection(document.tokens[first : run.last])
            return block_between(document, first, run.last) if inline and first < run.first else None
    return None


def _unclosed(document: Document, index: int, last: int) -> Block | None:
    """A named element up to the next one like it, if that one came to lie inside it."""
    own, tree = document.symbol(index), document.tree
    if own.token not in BLOCK or not semantic(own.marks):
        return None
    twins = (
        it
        for it in range(last + 1, tree.ends[index] + 1)
        if document.tokens[it] == own.token and document.symbol(it) == own
    )
    twin = next(twins, None)
    return None if twin is None else Block(index, twin - 1, opener=semantic(own.marks))


def _lineage(document: Document, index: int) -> list[int]:
    """The blocks around a token, but for records that were left unclosed."""
    own = document.symbol(index)
    return [
        it
        for it in islice(document.tree.ancestors(index), 300)
        if document.tokens[it] in _FRAMING and not (semantic(own.marks) and document.symbol(it) == own)
    ]


def in_like_places(document: Document, example: Document, first: int) -> set[int]:
    """Where the tags are that stand in the same kind of place as the example's first."""
    wanted = [example.symbol(index) for index in _lineage(example, first)]
    spend(len(document.tokens) // 3)
    verdicts: dict[int, bool] = {}
    found = set()
    for index, token in enumerate(document.tokens):
        if token == example.tokens[first]:
            parent = document.tree.parents[index]
            if parent not in verdicts:
                lineage = _lineage(document, index)
                verdicts[parent] = [document.tokens[it] for it in lineage] == [
                    it.token for it in wanted
                ] and not any(
                    _elsewhere(ours.marks, document.symbol(it).marks)
                    for ours, it in zip(wanted, lineage, strict=True)
                )
            if verdicts[parent]:
                found.add(document.starts[index])
    return found


def _elsewhere(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    ids = [{it for it in side if it[0] == "#" and is_name(it)} for side in (ours, theirs)]
    return differ(ours, theirs) or (all(ids) and ids[0] != ids[1])


def stripes(example: PlacedExample, block: Block) -> frozenset[str]:
    """The classes of an element that its neighbour lacks, though it is built alike and the next has them."""
    document, tree = example.document, example.document.tree
    if block.span or len(example.targets) < 2:
        return NO_MARKS
    row = [it for it in document.children(tree.parents[block.first]) if document.tokens[it]]
    place = row.index(block.first) if block.first in row else len(row)
    pair = row[place + 1 : place + 3] if place + 2 < len(row) else row[max(0, place - 2) : place][::-1]
    if len(pair) < 2:
        return NO_MARKS
    extents = [range(it, min(tree.ends[it], it + 1000) + 1) for it in (block.first, *pair)]
    ours, beside, _ = ([document.tokens[it] for it in extent] for extent in extents)
    if LCSseq.normalized_similarity(ours, beside) < 0.9:
        return NO_MARKS
    own, others, again = (semantic(NO_MARKS.union(*(document.symbol(it).marks for it in e))) for e in extents)
    return own & again - others if others - own else NO_MARKS
