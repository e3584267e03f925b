"""Learning the template of a list: which block is one record, and which other blocks are records too."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from statistics import mean, median

from rapidfuzz.distance import LCSseq

from olera_scrapy.wrapper.document import Document
from olera_scrapy.wrapper.fencing import LOWEST_THRESHOLD, fenced, without_frame
from olera_scrapy.wrapper.generalising import generalise, highlighted_fields, informed, row_of, sample
from olera_scrapy.wrapper.markup import BLOCK, VOID, tags
from olera_scrapy.wrapper.reading import Match, Reader
from olera_scrapy.wrapper.scanning import needle_of
from olera_scrapy.wrapper.search import ListFinder, used_end
from olera_scrapy.wrapper.seeding import Seed, label_of, seed_signature
from olera_scrapy.wrapper.signature import DEFAULT_THRESHOLD, Signature, Template
from olera_scrapy.wrapper.symbols import TEXT, differ, firm, is_name, pieces

LARGEST_BLOCK = 900
_FRAMING = BLOCK - tags("html body p form center tbody br hr")
_UNSHOWN = tags("input meta link")
_ITEMS = tags("li tr article")
_ITEM_WORDS = frozenset({"result", "results", "hit", "hits", "item", "card", "listing", "entry"})


@dataclass(frozen=True)
class Block:
    """An enclosed record. `span` is 0 if it is one element; else how many like its first it has."""

    first: int
    last: int
    span: int = 0


@dataclass(frozen=True)
class Trial:
    """A block, tried on the training pages."""

    seed: Seed
    block: Block
    template: Template
    rows: list[list[Match]]

    @property
    def matches(self) -> list[Match]:
        return [match for page in self.rows for match in page]

    @cached_property
    def worth(self) -> float:
        """About the number of records found, less for those that are partial or unlike the example."""
        return sum(self.filled(it) * min(1, it.plan.fit.similarity / 0.8) ** 2 for it in self.matches)

    def filled(self, match: Match) -> float:
        return len(dict(match.values())) / len(self.fields) if self.fields else 1

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return self.template.fields

    @cached_property
    def is_list(self) -> bool:
        """Whether some page plainly has several such records."""
        for page in self.rows:
            good = [match.plan.fit.similarity for match in page if self.filled(match) > 0.6]
            whole = sum(
                it.plan.fit.cover >= 0.9 and it.plan.fit.similarity >= 0.6 and self.filled(it) == 1
                for it in page
            )
            if whole >= 2 or sum(it >= 0.75 for it in good) >= 2 or (len(good) >= 4 and mean(good) >= 0.55):
                return True
        return False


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


def _blocks(seed: Seed) -> Iterator[Block]:
    """The siblings that hold the values, then each element around them."""
    document, tree = seed.document, seed.document.tree
    head = min(seed.targets, key=lambda target: target.first, default=None)
    label = label_of(seed, head.first, head.name) if head and not seed.enclosed else None
    # A label that other records have too is part of the record; a column's heading is not.
    recurs = label is not None and document.text_counts[document.texts[label]] > 1
    first = (
        label
        if label is not None and (recurs or tree.parents[label] >= tree.common(seed.first, seed.last))
        else seed.first
    )
    root = tree.common(first, seed.last)
    if run := block_between(document, first, seed.last):
        yield run
    if root >= 0:
        for index in islice((root, *tree.ancestors(root)), 8):
            if tree.ends[index] > index and (not run or index < run.first):
                yield Block(index, tree.ends[index])


def _lineage(document: Document, index: int) -> list[int]:
    """The blocks around a token, but for records that were left unclosed."""
    own = document.symbol(index)
    return [
        it
        for it in islice(document.tree.ancestors(index), 300)
        if document.tokens[it] in _FRAMING and not (firm(own.marks) and document.symbol(it) == own)
    ]


def _kin(document: Document, example: Document, first: int) -> set[int]:
    """Where the tags are that stand in the same kind of place as the example's first."""
    wanted = [example.symbol(index) for index in _lineage(example, first)]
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


def _resembling(document: Document, starts: set[int], signature: Signature) -> set[int]:
    """Those of the blocks that have enough of the signature's tags and names to be worth aligning."""
    tokens = [column.token for column in signature]
    names = {needle_of(mark) for column in signature if column.token for mark in firm(column.marks)}
    kept = set()
    for start in starts:
        first = document.token_at(start)
        last = min(len(document.tokens) - 1, max(document.tree.ends[first], first + 2 * len(tokens)))
        if LCSseq.similarity(tokens, document.tokens[first : last + 1]) >= 0.4 * len(tokens):
            html = document.raw(first, last)
            if len(names) < 6 or sum(name in html for name in names) >= 0.5 * len(names):
                kept.add(start)
    return kept


def try_block(
    seed: Seed, block: Block, documents: Sequence[Document], threshold: float | None, fewest: int = 1
) -> Trial:
    """Approximate matching of the enclosed block, on the training pages that could have `fewest` records."""
    kin = [_kin(document, seed.document, block.first) for document in documents]
    signature = seed_signature(seed, block.first, block.last)
    span = block.span and min(block.span + (block.span > 1), 100)
    template = Template(signature, seed.document.encoding, threshold or DEFAULT_THRESHOLD, span=span)
    finder = ListFinder(Reader(template))

    def accepts(match: Match) -> bool:
        fit = match.plan.fit
        filled = trial.filled(match) if fit.similarity >= min(LOWEST_THRESHOLD, template.threshold) else 0
        # Alternating classes, or extras that only the example has, halve the similarity of true records.
        evident = threshold is None and (
            fit.cover >= 0.9 or (filled == 1 and len(trial.fields) > 1 and fit.similarity > 0.35)
        )
        return (
            (evident or fit.similarity >= template.threshold)
            and filled >= 0.3
            and not finder.is_advert(match)
        )

    trial = Trial(seed, block, template, [])
    for document, places in zip(documents, kin, strict=True):
        starts = _resembling(document, places, signature) if len(places) >= fewest else set()
        trial.rows.append(
            finder.candidates(document.html, accepts, (0, len(document.html)), starts)
            if len(starts) >= fewest
            else []
        )
    return trial


def best_trial(seeds: Sequence[Seed], documents: Sequence[Document], threshold: float | None) -> Trial | None:
    """The placement and block that explain most of the page."""
    best: Trial | None = None
    for seed in seeds:
        trial = _best_block(seed, documents, threshold)
        if trial is None or (best and not trial.is_list):
            continue
        # Values that are a little out of the way do not make a list of a page about one thing.
        doubt = sum(it.cost for it in seed.targets) - sum(it.cost for it in seeds[0].targets)
        plain = len(trial.template.fields) > 2 and trial.worth >= 5
        if best is None or ((doubt < 1 or plain) and (not best.is_list or trial.worth > 1.3 * best.worth)):
            best = trial
    return best


def in_phase(
    trial: Trial, seeds: Sequence[Seed], documents: Sequence[Document], threshold: float | None
) -> Trial:
    """Of placements that cut a list at different points, the one that leaves no half record at its ends."""
    for seed in seeds:
        other = _best_block(seed, documents, threshold)
        if other and other.is_list and (not trial.is_list or other.worth > trial.worth + 0.25):
            trial = other
    return trial


def _best_block(seed: Seed, documents: Sequence[Document], threshold: float | None) -> Trial | None:
    """Of blocks that find the same records the widest, whose tags say the most."""
    document = seed.document
    # The hidden fields of a form are all built alike, and are no list.
    if seed.targets and all(document.tokens[it.first] in _UNSHOWN for it in seed.targets):
        return None
    blocks = [it for it in _blocks(seed) if it.last - it.first <= LARGEST_BLOCK + _repeated(seed)]
    if document.tokens.count("<h1>") == 1:
        heading = document.tokens.index("<h1>")
        blocks = [it for it in blocks if not it.first <= heading <= it.last or it.last - it.first < 150]
    trials = _trials(seed, blocks, [document], threshold)
    if len(documents) > 1 and not any(trial.is_list for trial in trials):
        small = [block for block in blocks if _is_compact(document, block) or is_group(seed)]
        trials = _trials(seed, small, documents, threshold) or trials
    lists = [trial for trial in trials if trial.is_list]
    if not lists:
        return _lone(trials) if trials else None
    chosen = lists[0]
    for wider in lists[1:] if not seed.enclosed else ():
        if wider.worth >= 0.97 * chosen.worth or _is_part(chosen, wider):
            chosen = wider
    return chosen


def _trials(
    seed: Seed, blocks: Sequence[Block], documents: Sequence[Document], threshold: float | None
) -> list[Trial]:
    trials: list[Trial] = []
    for block in blocks:
        trials.append(try_block(seed, block, documents, threshold, fewest=2))
        if len(trials) > 1 and trials[-2].is_list and not (trials[-1].is_list or block.span):
            break
    return trials


def _is_part(inner: Trial, outer: Trial) -> bool:
    """Whether the further matches of `inner` are other parts of each record, as the cells of a row are.

    If not, `outer` is a row of a grid or a section, and holds several records.
    """
    groups = []
    for inside, around in zip(inner.rows, outer.rows, strict=True):
        starts = [match.start for match in inside]
        for record in around:
            found = inside[bisect_left(starts, record.start) : bisect_left(starts, used_end(record))]
            groups.append(sorted(match.plan.fit.similarity for match in found))
    crowded = [group for group in groups if len(group) > 1]
    if not crowded or sum(map(len, groups)) < 0.8 * len(inner.matches):
        return False
    if median(group[-1] - group[-2] for group in crowded) > 0.1:
        return True
    signature = inner.template.signature
    named = any(firm(it.marks) or any("href" in mark for mark in it.marks) for it in signature if it.token)
    plain = (inner.block.span > 1 or len(signature) <= 7) and not named
    sizes = Counter(map(len, groups))
    return plain and len(groups) > 2 and max(sizes) <= 20 and max(sizes.values()) >= 0.5 * len(groups)


def _is_compact(document: Document, block: Block) -> bool:
    return block.last - block.first <= 150 and "<h1>" not in document.tokens[block.first : block.last + 1]


def is_group(seed: Seed) -> bool:
    """Whether the example holds a list of its own, whose items have several fields."""
    counts = Counter(target.name for target in seed.targets)
    order = [target.name for target in sorted(seed.targets, key=lambda it: (it.first, it.start))]
    turns = Counter(name for name, _ in groupby(order))
    return sum(counts[name] > 1 and turns[name] == counts[name] for name in counts) > 1


def _repeated(seed: Seed) -> int:
    """About how many tokens the example's repeated values take."""
    return 8 * (len(seed.targets) - len({target.name for target in seed.targets}))


def _lone(trials: list[Trial]) -> Trial:
    """With one result to learn from, only the tags can say where a record begins and ends."""
    document = trials[0].seed.document
    if trials[0].block.span and document.tokens[trials[0].block.first] in tags("tr dt"):
        return trials[0]
    elements = [trial for trial in trials if not trial.block.span]
    items = [trial for trial in elements[:3] if document.tokens[trial.block.first] in _ITEMS]
    blocks = [trial for trial in elements if document.tokens[trial.block.first] in BLOCK]
    return (items or blocks or trials)[0]


def looks_listed(trial: Trial) -> bool:
    """Whether the page's only record is marked up as an item of a list, not as the page's subject."""
    document, block = trial.seed.document, trial.block
    if not _is_compact(document, block):
        return False
    if document.tokens[block.first] in _ITEMS and not (
        block.span and any(it.label for it in trial.template.signature)
    ):
        return len(trial.template.fields) > 1 or not any(column.label for column in trial.template.signature)
    around = (block.first, *islice(document.tree.ancestors(block.first), 2))
    words = {
        word
        for it in around
        for mark in document.symbol(it).marks
        if mark[0] in ".#"
        for word in pieces(mark)
    }
    return bool(words & _ITEM_WORDS) and len(trial.template.fields) > 1


def learn_list(trial: Trial, documents: Sequence[Document], threshold: float | None) -> Template:
    seed, block = trial.seed, trial.block
    if names := highlighted_fields(trial.matches):
        seed = replace(seed, highlighted=names)
    trial = try_block(seed, block, documents, threshold)
    seed = informed(seed, sample(trial.matches))
    signature = seed_signature(seed, block.first, block.last)
    if [column.marks for column in signature] != [column.marks for column in trial.template.signature]:
        trial = try_block(seed, block, documents, threshold)
    rows = without_frame(trial.rows, documents, seed.document.starts[block.first])
    found = [row_of(match) for match in sample([match for page in rows for match in page])]
    template = replace(trial.template, signature=generalise(signature, found, listed=True))
    return fenced(template, documents, rows, tune_threshold=threshold is None)
