"""Learning the template of a list: which block is one record, and which other blocks are records too."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from statistics import mean, median

from olera_scrapy.html.markup import BLOCK, tags
from olera_scrapy.wrapper.effort import can_refine
from olera_scrapy.wrapper.extract.lists import ListFinder, used_end
from olera_scrapy.wrapper.extract.reader import BlockMatch
from olera_scrapy.wrapper.learn.blocks import BARE, Block, blocks_around, in_like_places, stripes
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.first_signature import PlacedExample, first_signature
from olera_scrapy.wrapper.learn.generalise import generalise, highlighted_fields, row_of, sample, with_samples
from olera_scrapy.wrapper.learn.list_bounds import LOWEST_THRESHOLD, bounded, without_frame
from olera_scrapy.wrapper.signature import DEFAULT_THRESHOLD, Template
from olera_scrapy.wrapper.symbols import kind_of, pieces, semantic

LARGEST_BLOCK = 900
_BOX = re.compile(r"<(?:select|textarea|input(?![^>]*(?:hidden|submit|image|checkbox)))\b", re.I)
_UNSHOWN = tags("input meta link")
_ITEMS = tags("li tr article")
_HEADINGS = tags("h2 h3 h4 h5 h6")
_ITEM_WORDS = frozenset({"result", "results", "hit", "hits", "item", "card", "listing", "entry"})


@dataclass(frozen=True)
class Trial:
    """A block, tried on the training pages."""

    example: PlacedExample
    block: Block
    template: Template
    rows: list[list[BlockMatch]]

    @property
    def matches(self) -> list[BlockMatch]:
        return [match for page in self.rows for match in page]

    @cached_property
    def worth(self) -> float:
        """About the number of records found, less for those that are partial or unlike the example."""
        return sum(self.filled(it) * min(1, it.plan.fit.similarity / 0.8) ** 2 for it in self.matches)

    def filled(self, match: BlockMatch) -> float:
        return len(dict(match.values())) / len(self.fields) if self.fields else 1

    @cached_property
    def whole(self) -> int:
        return sum(self.filled(it) == 1 for it in self.matches)

    @cached_property
    def is_many_alike(self) -> bool:
        """Whether a page has several sizeable elements built like this one, even if they fill few slots."""
        sizeable = not self.block.span and self.block.last - self.block.first >= 25 and len(self.fields) > 1
        return sizeable and any(sum(it.plan.fit.similarity >= 0.75 for it in page) >= 5 for page in self.rows)

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return self.template.fields

    @cached_property
    def is_list(self) -> bool:
        """Whether some page plainly has several such records."""
        document = self.example.document
        start, end = document.starts[self.example.first], document.starts[self.example.last]
        for found in self.rows:
            # The paragraphs of one value are no records of their own.
            page = [it for it in found if not start < it.start < end or is_group(self.example)]
            good = [match.plan.fit.similarity for match in page if self.filled(match) > 0.6]
            whole = sum(
                it.plan.fit.cover >= 0.9 and it.plan.fit.similarity >= 0.6 and self.filled(it) == 1
                for it in page
            )
            if whole >= 2 or sum(it >= 0.75 for it in good) >= 2 or (len(good) >= 4 and mean(good) >= 0.55):
                return True
        return self.is_many_alike


def try_block(example: PlacedExample, block: Block, documents: Sequence[Document], fewest: int = 1) -> Trial:
    """Approximate matching of the enclosed block, on the training pages that could have `fewest` records."""
    threshold = example.threshold
    example = replace(example, stripes=stripes(example, block))
    signature = first_signature(example, block.first, block.last)
    if threshold is not None:
        # The user's threshold is for the structure: one record cannot show which of its texts are data.
        signature = tuple(it if it.label or it.kind == "sign" else replace(it, text="") for it in signature)
    span = block.span and min(block.span + (block.span > 1), 100)
    template = Template(
        signature, example.document.encoding, threshold or DEFAULT_THRESHOLD, opener=block.opener, span=span
    )
    finder = ListFinder(template)

    # The rows of a search form can be much like records, but for the boxes to fill in.
    has_boxes = any(column.token in tags("input select textarea") for column in signature)

    def accepts(match: BlockMatch) -> bool:
        fit = match.plan.fit
        filled = trial.filled(match) if fit.similarity >= min(LOWEST_THRESHOLD, template.threshold) else 0
        # Alternating classes, or extras that only the example has, halve the similarity of true records.
        plainer = filled > 0.6 and not span and len(fit.kept) == len(fit.pairs) - fit.pairs.count(None)
        evident = threshold is None and (
            fit.cover >= 0.9 or ((filled == 1 or plainer) and len(trial.fields) > 1 and fit.similarity > 0.35)
        )
        return (
            (evident or fit.similarity >= template.threshold)
            and filled >= 0.3
            and not finder.is_advert(match)
            and (has_boxes or fit.similarity >= 0.75 or not any(map(_BOX.match, match.parts[1::2])))
        )

    trial = Trial(example, block, template, [])
    for document in documents:
        starts = in_like_places(document, example.document, block.first)
        trial.rows.append(
            finder.candidates(document.html, accepts, (0, len(document.html)), starts)
            if len(starts) >= fewest
            else []
        )
    return trial


def best_trial(examples: Sequence[PlacedExample]) -> Trial | None:
    """The placement and block that explain most of the page."""
    best: Trial | None = None
    for example in examples:
        if best and not can_refine():
            break
        trial = _best_block(example)
        if trial is None or (best and not trial.is_list):
            continue
        # Values that are a little out of the way do not make a list of a page about one thing.
        doubt = sum(it.cost for it in example.targets) - sum(it.cost for it in examples[0].targets)
        plain = len(trial.template.fields) > 2 and trial.worth >= 5
        if best is None or ((doubt < 1 or plain) and (not best.is_list or trial.worth > 1.3 * best.worth)):
            best = trial
    return best


def in_phase(trial: Trial, examples: Sequence[PlacedExample]) -> Trial:
    """Of placements that cut a list at different points, the one that leaves no half record at its ends."""
    for example in examples:
        other = _best_block(example) if can_refine() else None
        if other and other.is_list and (not trial.is_list or other.worth > trial.worth + 0.25):
            trial = other
    return trial


def _best_block(example: PlacedExample) -> Trial | None:
    """Of blocks that find the same records the widest, whose tags say the most."""
    document = example.document
    # The hidden fields of a form are all built alike, and are no list.
    if example.targets and all(document.tokens[it.first] in _UNSHOWN for it in example.targets):
        return None
    blocks = [it for it in blocks_around(example) if it.last - it.first <= LARGEST_BLOCK + _repeated(example)]
    if document.tokens.count("<h1>") == 1:
        heading = document.tokens.index("<h1>")
        blocks = [it for it in blocks if not it.first <= heading <= it.last or it.last - it.first < 150]
    trials = _trials(example, blocks, [document])
    if len(example.documents) > 1 and not any(trial.is_list for trial in trials):
        small = [block for block in blocks if _is_compact(document, block) or is_group(example)]
        trials = _trials(example, small, example.documents) or trials
    lists = [trial for trial in trials if trial.is_list]
    if not lists:
        return _lone(trials) if trials else None
    chosen = lists[0]
    for wider in lists[1:] if not example.enclosed else ():
        if wider.worth >= 0.97 * chosen.worth or _is_part(chosen, wider) or _is_surer(chosen, wider):
            chosen = wider
    return chosen


def _trials(example: PlacedExample, blocks: Sequence[Block], documents: Sequence[Document]) -> list[Trial]:
    trials: list[Trial] = []
    for block in blocks:
        trials.append(try_block(example, block, documents, fewest=2))
        if not can_refine() and any(trial.is_list for trial in trials):
            break
        if len(trials) > 1 and trials[-2].is_list and not (trials[-1].is_list or block.span):
            break
    return trials


def _is_part(inner: Trial, outer: Trial) -> bool:
    """Whether the further matches of `inner` are other parts of each record, as the cells of a row are.

    If not, `outer` is a row of a grid or a section, and holds several records.
    """
    groups = _groups(inner, outer)
    crowded = [group for group in groups if len(group) > 1]
    if not crowded or sum(map(len, groups)) < 0.8 * len(inner.matches):
        return False
    # What `inner` finds besides is fragments: it has no more whole records.
    if inner.block.span and not outer.block.span and outer.whole >= inner.whole >= 3:
        return True
    if median(group[-1] - group[-2] for group in crowded) > 0.1:
        return True
    signature = inner.template.signature
    named = any(
        semantic(it.marks) or any("href" in mark for mark in it.marks) for it in signature if it.token
    )
    plain = (inner.block.span > 1 or len(signature) <= 7) and not named
    # A price beside each value shows records side by side: a record has no price for each of its cells.
    plain = plain and not (inner.block.span > 1 and signature[0].token == "<td>" and _all_priced(inner))
    sizes = Counter(map(len, groups))
    return plain and len(groups) > 2 and max(sizes) <= 20 and max(sizes.values()) >= 0.5 * len(groups)


def _all_priced(trial: Trial) -> bool:
    kinds = ({kind_of(value) for _, value in match.values()} for match in trial.matches)
    return all(it >= {"price", "words"} for it in kinds)


def _is_surer(inner: Trial, outer: Trial) -> bool:
    """Whether `inner` is too bare to tell its records from menus, and `outer` wraps one of them each time."""
    signature = inner.template.signature
    if len(signature) > BARE or any(semantic(column.marks) for column in signature if column.token):
        return False
    if outer.worth < 5 or (outer.block.span == 0 and len(outer.template.signature) > 40 * BARE):
        return False
    return outer.block.span > 0 or median(map(len, _groups(inner, outer))) == 1


def _groups(inner: Trial, outer: Trial) -> list[list[float]]:
    """For each record of `outer`, the similarities of the matches of `inner` in it."""
    groups = []
    for inside, around in zip(inner.rows, outer.rows, strict=True):
        starts = [match.start for match in inside]
        for record in around:
            found = inside[bisect_left(starts, record.start) : bisect_left(starts, used_end(record))]
            groups.append(sorted(match.plan.fit.similarity for match in found))
    return groups


def _is_compact(document: Document, block: Block) -> bool:
    return block.last - block.first <= 150 and "<h1>" not in document.tokens[block.first : block.last + 1]


def is_group(example: PlacedExample) -> bool:
    """Whether the example holds a list of its own, whose items have several fields."""
    counts = Counter(target.name for target in example.targets)
    order = [target.name for target in sorted(example.targets, key=lambda it: (it.first, it.start))]
    turns = Counter(name for name, _ in groupby(order))
    return sum(counts[name] > 1 and turns[name] == counts[name] for name in counts) > 1


def _repeated(example: PlacedExample) -> int:
    """About how many tokens the example's repeated values take."""
    return 8 * (len(example.targets) - len({target.name for target in example.targets}))


def _lone(trials: list[Trial]) -> Trial:
    """With one result to learn from, only the tags can say where a record begins and ends."""
    document = trials[0].example.document
    opener = document.tokens[trials[0].block.first]
    # Further groups would stand beside the only one, each under a heading of its own.
    heads_group = opener in _HEADINGS and is_group(trials[0].example)
    if trials[0].block.span and (opener in tags("tr dt") or heads_group):
        return trials[0]
    elements = [trial for trial in trials if not trial.block.span]
    items = [trial for trial in elements[:3] if document.tokens[trial.block.first] in _ITEMS]
    blocks = [trial for trial in elements if document.tokens[trial.block.first] in BLOCK]
    return (items or blocks or trials)[0]


def looks_listed(trial: Trial) -> bool:
    """Whether the page's only record is marked up as an item of a list, not as the page's subject."""
    document, block = trial.example.document, trial.block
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


def learn_list(trial: Trial) -> Template:
    example, block = trial.example, trial.block
    if names := highlighted_fields(trial.matches):
        example = replace(example, highlighted=names)
    if not can_refine():
        example = replace(example, documents=[example.document])
    if names or len(trial.rows) != len(example.documents) or not all(trial.rows):
        trial = try_block(example, block, example.documents)
    example = with_samples(example, sample(trial.matches))
    signature = first_signature(example, block.first, block.last)
    if [column.marks for column in signature] != [column.marks for column in trial.template.signature]:
        trial = try_block(example, block, example.documents)
    rows = without_frame(trial.rows, example.documents, example.document.starts[block.first])
    found = [row_of(match) for match in sample([match for page in rows for match in page])]
    template = replace(trial.template, signature=generalise(signature, found, listed=True))
    return bounded(template, example.documents, rows, tune_threshold=example.threshold is None)
