"""Learning pages that hold one record.

Its fields lie far apart, among parts that come and go, so each gets a small block of its own.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from rapidfuzz.distance import LCSseq

from olera_scrapy.domain.places import is_in_imprint_place
from olera_scrapy.domain.text import has_ellipsis
from olera_scrapy.errors import LearnError
from olera_scrapy.html.markup import is_closer, tags
from olera_scrapy.wrapper.effort import can_refine, spend
from olera_scrapy.wrapper.extract.anchors import MOST_ANCHOR_HITS, best_block, blocks
from olera_scrapy.wrapper.extract.offers import LARGEST_OFFER
from olera_scrapy.wrapper.extract.openings import needle_of
from olera_scrapy.wrapper.extract.reader import BlockMatch, BlockReader
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.first_signature import PlacedExample, first_signature, label_of
from olera_scrapy.wrapper.learn.generalise import generalise, row_of, with_samples
from olera_scrapy.wrapper.learn.locator import Occurrence, Occurrences, following, loosely, squash
from olera_scrapy.wrapper.learn.variants import spare_templates
from olera_scrapy.wrapper.signature import DEFAULT_THRESHOLD, MAX_COLUMNS, Signature, Template
from olera_scrapy.wrapper.symbols import TEXT, is_name, is_outdated, is_semantic, kind_of

_CONTEXTS = (5, 12, 30, 80)
"""How many tokens before a value its block takes in, until it is like no other."""
_CANDIDATES = 4
_RARE = 8
_LARGEST_CARD = 120
_HEADINGS = tags("h2 h3 h4 h5 h6 th dt b strong legend caption")

Reading = tuple[str, ...]


@dataclass(frozen=True)
class _Candidate:
    """One occurrence of a field, and what its template reads on each training page."""

    template: Template
    cost: float
    readings: list[Reading]


def comparable(values: Sequence[str]) -> Reading:
    return tuple(loosely(squash(value)) for value in values)


def learn_single(
    example: PlacedExample, occurrences: Occurrences, truths: Mapping[int, Mapping[str, Sequence[str]]]
) -> list[Template]:
    """A template for each field. `truths` are the values that other examples give, by page."""
    best, spares, documents = [], [], example.documents
    for name, values in occurrences.items():
        beside = [it for it in example.targets if it.name != name]
        near = [target.first for target in beside] or [example.first]
        # Two fields with the same text most likely have a place each.
        taken = {(it.first, it.start, it.length) for it in beside}
        heads = [
            replace(
                it,
                cost=it.cost
                + ((it.first, it.start, it.length) in taken)
                + 2 * _in_card(example.document, it.first),
            )
            for it in sorted(values[0], key=lambda it: it.cost)[:30]
        ]
        options = sorted(
            (following(head, values[1:]) for head in heads),
            key=lambda targets: _cost(targets, near),
        )
        candidates: list[_Candidate] = []
        for targets in options[: 2 * _CANDIDATES]:
            cost = _cost(targets, near)
            if candidates and (
                len(documents) == 1
                or not can_refine()
                or len(candidates) == _CANDIDATES
                or cost > candidates[0].cost + (4 if any(all(it.readings) for it in candidates) else 8)
            ):
                break
            if template := _learn_place(replace(example, targets=targets, others=beside)):
                # Values that repeat side by side are likelier the field than the same ones scattered.
                cost += 3 * (sum(bool(column.slots) for column in template.signature) > 1)
                candidates.append(_candidate(template, cost, documents))
        if not candidates:
            raise LearnError(
                f"The field {name!r} is on the page, but nothing around it marks its place. "
                "Choose another example, or enclose the record with --enclose."
            )
        wanted = {page: comparable(truth[name]) for page, truth in truths.items() if name in truth}
        first, *others = sorted(candidates, key=lambda it: -_merit(it, candidates, wanted))
        best.append(first.template)
        if not all(first.readings):
            others += (_candidate(it, first.cost, documents) for it in spare_templates(first.template))
        agreeing = [other for other in others if _agrees(other, first)]
        spares += [it.template for it in sorted(agreeing, key=lambda it: -_gaps_filled(it, first))[:1]]
    return best + spares


def _cost(targets: Sequence[Occurrence], near: Sequence[int]) -> float:
    distance = min(abs(targets[0].first - other) for other in near)
    spread = abs(targets[-1].last - targets[0].first)
    own = sum(target.cost for target in targets) / len(targets)
    return own + 0.25 * math.log2(8 + distance) + 0.5 * math.log2(8 + spread)


def _candidate(template: Template, cost: float, documents: Sequence[Document]) -> _Candidate:
    reader = BlockReader(template)
    return _Candidate(template, cost, [_read(reader, document.html) for document in documents])


def _gaps_filled(spare: _Candidate, first: _Candidate) -> int:
    return sum(bool(ours) and not theirs for ours, theirs in zip(spare.readings, first.readings, strict=True))


def _read(reader: BlockReader, html: str) -> Reading:
    match = best_block(reader, html)
    return comparable([value for _, value in match.values()]) if match else ()


def _in_card(document: Document, token: int) -> bool:
    """Whether the token is in one of several like tiles with a picture and a link: related products."""
    tree = document.tree
    for card in islice(tree.ancestors(token), 5):
        own = document.tokens[card : min(tree.ends[card], card + _LARGEST_CARD) + 1]
        if len(own) <= _LARGEST_CARD and "<a>" in own and "<img>" in own:
            others = (document.tokens[it : tree.ends[it] + 1] for it in document.children(tree.parents[card]))
            if sum(LCSseq.normalized_similarity(own, other) >= 0.85 for other in others) >= 3:
                return True
    return False


def _merit(candidate: _Candidate, all_: Sequence[_Candidate], wanted: Mapping[int, Reading]) -> float:
    """An occurrence is the field if it is on every page, changes with the record, and others agree."""
    readings = candidate.readings
    filled = sum(map(bool, readings)) / len(readings)
    others = [other.readings for other in all_ if other is not candidate]
    agreed = sum(bool(it) and any(other[i] == it for other in others) for i, it in enumerate(readings))
    fixed = len(set(readings) - {()}) == 1 and any(len(set(other) - {()}) > 1 for other in others)
    right = sum(readings[page] == values for page, values in wanted.items()) / max(1, len(wanted))
    fuller = any(set(it) > set(other[i]) > set() for other in others for i, it in enumerate(readings))
    return 1.5 * fuller + 6 * filled + 2 * agreed / len(readings) - 5 * fixed + 20 * right - candidate.cost


def _agrees(spare: _Candidate, first: _Candidate) -> bool:
    """Whether another occurrence has proved able to stand in when the first is missing."""
    pairs = list(zip(spare.readings, first.readings, strict=True))
    same = {ours for ours, theirs in pairs if ours and ours == theirs}
    return len(same) > 1 and all(ours == theirs for ours, theirs in pairs if ours and theirs)


def _learn_place(example: PlacedExample) -> Template | None:
    """Widen the block around a value until it is like no other on the page."""
    fallback = None
    core = _core(example)
    for repeats in (True, False):
        for context, needed in [*([(_CONTEXTS[0], core)] if core else []), *((it, None) for it in _CONTEXTS)]:
            tried = replace(example, repeats=repeats, needed=needed)
            first, last = _window(tried, context)
            if last - first > MAX_COLUMNS // 2:
                return fallback
            template = enclosed_once(tried, first, last, context == _CONTEXTS[-1])
            if template is None:
                continue
            found = list(blocks(BlockReader(template), example.document.html))
            own = [match for match in found if _is_example(match, example)]
            if not own:
                break
            top = max(own, key=lambda match: match.plan.fit.score)
            rivals = [it.plan.fit.similarity for it in found if it.plan.steps and it.values() != top.values()]
            if max(rivals, default=0) < top.plan.fit.similarity - 0.15:
                return template
            if (best := best_block(top.reader, example.document.html)) and best.values() == top.values():
                fallback = template
        if fallback:
            break
    return fallback


def _core(example: PlacedExample) -> tuple[int, int] | None:
    """The tokens that name the value, if any do. Its neighbours may then come and go."""
    document, tree = example.document, example.document.tree
    if (box := _offer_around(example)) is not None:
        return box, box
    label = label_of(example, example.first, example.targets[0].name)
    if label is not None:
        return label, example.last
    root = tree.common(example.first, example.last)
    for index in islice((root, *tree.ancestors(root)), 3 if root >= 0 else 0):
        symbol = document.symbol(index)
        if symbol.token in ("<h1>", "<title>") or any(map(_is_lasting, symbol.marks)):
            return (index, example.last) if example.first - index <= _CONTEXTS[0] else None
    return None


def _offer_around(example: PlacedExample) -> int | None:
    """The named element that holds a price, and would hold it in other tags if it were reduced or were not."""
    document, tree = example.document, example.document.tree
    target = example.targets[0]
    if target.attribute or kind_of(document.text(example.first, example.last)) != "price":
        return None
    box, reduced = None, False
    for index in islice(tree.ancestors(example.first), 4):
        inside = range(index, tree.ends[index] + 1)
        if len(inside) > LARGEST_OFFER:
            break
        old = {
            token
            for it in inside
            if is_outdated(document.symbol(it))
            for token in range(it, tree.ends[it] + 1)
        }
        others = [it for it in inside if it not in old and not example.first <= it <= example.last]
        if example.first in old or any(
            document.symbol(it).kind not in ("", "sign", "label") for it in others
        ):
            break
        if not reduced and example.last in inside and any(map(_is_lasting, document.symbol(index).marks)):
            box, reduced = index, bool(old)
    is_inner = box == tree.parents[example.first]
    return box if reduced or not (is_inner or label_of(example, example.first, target.name)) else None


def _is_lasting(mark: str) -> bool:
    """Frameworks put a short, fixed number into an id: `ctl00_title`."""
    return is_name(mark) or (mark.startswith("#") and not re.search(r"\d{3}|\d$", mark))


def _is_example(match: BlockMatch, example: PlacedExample) -> bool:
    lengths = sorted(len(squash(value)) for _, value in match.values())
    inside = match.start <= example.document.starts[example.first] < match.end
    shortened = len(lengths) == len(example.targets) == 1 and has_ellipsis(
        example.document.texts[example.last]
    )
    return inside and (shortened or lengths == sorted(target.length for target in example.targets))


def _window(example: PlacedExample, context: int) -> tuple[int, int]:
    document = example.document
    label = label_of(example, example.first, example.targets[0].name)
    first = example.first - context if label is None else min(label - 2, example.first - context)
    first, last = min(first, example.needed[0]) if example.needed else first, example.last
    root = document.tree.common(example.first, example.last)
    if root >= 0 and not any(document.texts[root : example.first]):
        first = min(first, root)
    while (
        last + 1 < len(document.tokens) and last < example.last + 8 and is_closer(document.tokens[last + 1])
    ):
        last += 1
    return max(0, first), min(len(document.tokens) - 1, max(last, example.last + context // 2))


def enclosed_once(example: PlacedExample, first: int, last: int, common: bool) -> Template | None:
    """The template of a block that each page has once. `common`: take anchors even if they are frequent."""
    anchors = _anchors(example, first, last, MOST_ANCHOR_HITS if common else _RARE)
    if not anchors:
        return None
    signature = first_signature(example, first, last)
    template = Template(signature, example.document.encoding, example.threshold or DEFAULT_THRESHOLD, anchors)
    matches = _matches(template, example)
    several = any(target.name in example.several for target in example.targets)
    if several or any(slot.drill for column in signature for slot in column.slots):
        template = replace(template, signature=first_signature(with_samples(example, matches), first, last))
        matches = _matches(template, example)
    return generalised(template, matches, proven=1)


def generalised(template: Template, matches: Sequence[BlockMatch], proven: int) -> Template:
    signature = generalise(template.signature, [row_of(it) for it in matches], proven=proven, listed=False)
    if all(column.optional for column in signature):
        return template
    added = _tags(signature) - _tags(template.signature)
    anchors = tuple((html, min(MAX_COLUMNS, before + added // 2)) for html, before in template.anchors)
    return replace(template, signature=signature, anchors=anchors)


def _tags(signature: Signature) -> int:
    return sum(column.token != TEXT for column in signature)


def _matches(template: Template, example: PlacedExample) -> list[BlockMatch]:
    reader = BlockReader(template)
    found = (best_block(reader, it.html) for it in example.documents if it is not example.document)
    return [match for match in found if match and (match.plan.steps or not template.fields)]


def _anchors(example: PlacedExample, first: int, last: int, most: int) -> tuple[tuple[str, int], ...]:
    """Up to three strings of the block that are on every page, and seldom."""
    document, documents = example.document, example.documents
    ranked: list[tuple[float, str, int, float]] = []
    middle = example.first if example.targets else first
    for index in range(max(first, middle - 100), min(last, middle + 100) + 1):
        options = []
        for needle, doubt in _needles(example, index, len(documents) > 1):
            spend(sum(len(page.html) for page in documents) // 1000)
            counts = [page.html.count(needle) for page in documents]
            missing = counts.count(0) / len(counts)
            if document.html.count(needle) <= most and (missing < 1 - 1 / len(counts) or doubt < 2):
                rank = 6 * missing + math.log2(max(counts) + 1) + doubt + abs(index - middle) / 8
                before = document.html.count("<", document.starts[first], document.ends[index])
                options.append((rank, needle, before, doubt))
        ranked += sorted(options)[:1]
    ranked.sort()
    # A text that all the training pages happen to share may still be data, so one anchor must be more.
    sure = [it for it in ranked if it[3] < 2][:1]
    if not sure and most == _RARE:
        return ()
    return tuple(
        {
            needle: before for _, needle, before, _ in sorted({*ranked[:2], *sure, *ranked[: 3 - len(sure)]})
        }.items()
    )


def _needles(example: PlacedExample, index: int, comparable: bool) -> Iterator[tuple[str, float]]:
    """Strings of one token, each with the doubt that it is template and not data."""
    document = example.document
    raw, symbol = document.raw(index), document.symbol(index)
    if symbol.token == TEXT:
        is_value = any(target.first <= index <= target.last for target in example.targets)
        wording = re.match(
            r"[^\d:：]{2,30}[:：]" if is_value else r"[^\n\r/\d]{3,30}(?![^\n\r]*\d)|\D{3,30}\d*:|ISBN",
            raw.strip(),
        )
        is_label = bool(example.targets) and index == label_of(
            example, example.first, example.targets[0].name
        )
        is_heading = document.tokens[index - 1] in _HEADINGS
        # A value may hold a colon, and so may the place before a publisher.
        if wording and (example.opens_value(index) or is_in_imprint_place(raw.strip(), 0)):
            return
        if wording and (comparable or is_value or is_label or symbol.kind == "label"):
            doubt: float = -1 if is_label or is_value else 1 if symbol.kind == "label" or is_heading else 2
            # "Author:" becomes "Authors:" when there are two.
            if is_label and len(stem := wording[0].rstrip(" :：").removesuffix("s")) > 3:
                yield f">{stem}" if raw.startswith(stem) else stem, doubt - 2
            yield wording[0], doubt
            if raw.startswith(wording[0]):
                yield f">{wording[0]}", doubt + 0.25
    elif not is_closer(symbol.token):
        yield raw[: len(symbol.token) - 1], 1
        for mark in symbol.marks:
            if len(needle := needle_of(mark)) > 2 and needle in raw:
                doubt = (
                    0 if is_semantic(mark) else 2 if any(map(str.isdigit, mark)) and mark[0] != "." else 0.5
                )
                yield needle, doubt
                if quoted := re.search(rf"""[\w-]+=["']?{re.escape(needle)}["' >]""", raw):
                    yield quoted[0], doubt + 0.25
        if len(raw) <= 80:
            yield raw, 2
