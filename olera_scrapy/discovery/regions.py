"""Repetition within a page: the ways to cut it into records."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import log, pow
from statistics import median

from olera_scrapy.discovery.cells import PageSheet
from olera_scrapy.discovery.known import value_key
from olera_scrapy.discovery.layout import Node

_LONGEST_PERIOD = 4
_LONG_RUN = 5


@dataclass(frozen=True)
class Region:
    """One record's share of a page: some neighbouring siblings and the text after each."""

    sheet: PageSheet
    roots: tuple[Node, ...]
    text: range

    @property
    def nodes(self) -> range:
        return range(self.roots[0].order, self.roots[-1].after)

    @property
    def shown(self) -> str:
        return self.sheet.layout.text[self.text.start : self.text.stop]

    @cached_property
    def tooltips(self) -> set[str]:
        """The `value_key` of each `alt` and `title` in it."""
        nodes = self.sheet.layout.nodes[self.nodes.start : self.nodes.stop]
        return {
            value_key(node.attributes[name])
            for node in nodes
            for name in ("alt", "title")
            if name in node.attributes
        }


def whole_page(sheet: PageSheet) -> Region:
    return Region(sheet, (sheet.layout.nodes[0],), range(len(sheet.layout.text)))


def segmentations(sheets: Sequence[PageSheet], limit: int) -> list[list[Region]]:
    """The most promising ways to cut all the pages alike. If all cut one stretch, some others too."""
    paths: dict[tuple[int, str], int] = {}
    by_anchor: dict[Hashable, list[Region]] = defaultdict(list)
    promise: dict[Hashable, float] = defaultdict(float)
    for sheet in sheets:
        cutter = _Cutter(sheet)
        for key, anchors in _anchor_groups(sheet, paths).items():
            for rotation, (regions, worth) in enumerate(cutter.cuts(anchors)):
                by_anchor[key, rotation] += regions
                promise[key, rotation] += worth
    ranked = [by_anchor[key] for key in sorted(promise, key=lambda key: -promise[key]) if promise[key]]
    best = _distinct(ranked, limit)
    if len(best) < limit or not all(_overlap(regions, best[0]) for regions in best):
        return best
    # A long menu can be cut in so many ways that the results get no turn.
    return best + _distinct((regions for regions in ranked if not _overlap(regions, best[0])), limit // 2)


def _distinct(cuts: Iterable[list[Region]], limit: int) -> list[list[Region]]:
    distinct: dict[Hashable, list[Region]] = {}
    for regions in cuts:
        distinct.setdefault(tuple((region.text, region.sheet) for region in regions), regions)
        if len(distinct) == limit:
            break
    return list(distinct.values())


def _overlap(one: Sequence[Region], other: Sequence[Region]) -> bool:
    """Whether the stretches that two cuts take of the first one's first page meet."""
    own, theirs = ([it.text for it in cut if it.sheet is one[0].sheet] for cut in (one, other))
    return bool(theirs) and own[0].start < theirs[-1].stop and theirs[0].start < own[-1].stop


def _anchor_groups(sheet: PageSheet, paths: dict[tuple[int, str], int]) -> dict[Hashable, list[Node]]:
    """Elements that may stand once in each record: alike by path, by class, by label, or every so many."""
    groups: dict[Hashable, list[Node]] = defaultdict(list)
    path_of: list[int] = []
    place_of: list[int] = []
    for node in sheet.layout.nodes:
        above = path_of[node.parent.order] if node.parent else -1
        path_of.append(path := paths.setdefault((above, node.tag), len(paths)))
        place = place_of[node.parent.order] if node.parent else -1
        place_of.append(paths.setdefault((place, f"{node.tag} {node.nth}"), len(paths)))
        if len(node.children) >= _LONG_RUN:
            # A menu in the next table cell has the same path as the records.
            for tag, count in Counter(child.tag for child in node.children).items():
                if count >= _LONG_RUN:
                    groups["under", place_of[-1], tag] = [it for it in node.children if it.tag == tag]
        if node.end > node.start or node.tag in ("hr", "img"):
            groups[path].append(node)
            if node.style:
                groups[path, node.style].append(node)
            if node.tag == "tr":
                groups[path, len(node.children)].append(node)
            if node.end - node.start < 200 and (captions := sheet.captions_in(node.start, node.end)):
                groups[path, "label", captions[0].text].append(node)
        if node.tag == "br" and node.order + 1 < len(sheet.layout.nodes):
            # Records with no element of their own end in a blank line, or start with a label.
            following = sheet.layout.nodes[node.order + 1]
            if following.tag == "br" and following.start == node.start:
                groups[path, "blank"].append(following)
            elif captions := sheet.captions_in(node.start, node.start + 2):
                groups[path, "label", captions[0].text].append(node)
    for key, nodes in list(groups.items()):
        if isinstance(key, int) and len(nodes) >= 6 and len({node.parent for node in nodes}) == 1:
            for period in range(2, _LONGEST_PERIOD + 1):
                if len(nodes) % period == 0 and len(nodes) >= 3 * period:
                    groups[key, "every", period] = nodes[::period]
    return {key: nodes for key, nodes in groups.items() if len(nodes) > 1}


class _Cutter:
    def __init__(self, sheet: PageSheet):
        self._sheet = sheet
        self._place = {
            child: place for node in sheet.layout.nodes for place, child in enumerate(node.children)
        }
        self._done: dict[tuple[Node, ...], list[tuple[list[Region], float]]] = {}

    def cuts(self, anchors: Sequence[Node]) -> list[tuple[list[Region], float]]:
        """Records that start at each anchor; and, if something alike leads up to each, that start there."""
        roots = _roots(anchors)
        if roots not in self._done:
            found = [self._regions(roots, lead) for lead in sorted({0, self._lead(roots)})]
            self._done[roots] = [(regions, self._promise(regions)) for regions in found]
        return self._done[roots]

    def _gaps(self, roots: Sequence[Node]) -> Iterator[int]:
        for one, other in pairwise(roots):
            if one.parent is other.parent:
                yield self._place[other] - self._place[one]

    def _lead(self, roots: Sequence[Node]) -> int:
        """How many siblings before the first root are like those before the second."""
        if len(roots) < 2 or roots[0].parent is None or roots[0].parent is not roots[1].parent:
            return 0
        siblings, first, second = roots[0].parent.children, self._place[roots[0]], self._place[roots[1]]
        lead = 0
        while lead < min(first, min(self._gaps(roots)) - 1):
            one, other = siblings[first - lead - 1], siblings[second - lead - 1]
            if (one.tag, len(one.children)) != (other.tag, len(other.children)):
                break
            lead += 1
        return lead

    def _regions(self, roots: Sequence[Node], lead: int) -> list[Region]:
        gaps = sorted(self._gaps(roots))
        widest = gaps[len(gaps) * 3 // 4] if gaps else 1
        regions = []
        for root, following in zip(roots, [*roots[1:], None], strict=True):
            if root.parent is None:
                continue
            siblings, first = root.parent.children, max(0, self._place[root] - lead)
            stop = first + widest
            if following is not None and following.parent is root.parent:
                stop = min(first + 3 * widest, self._place[following] - lead)
            own = tuple(siblings[first:stop])
            end = siblings[stop].start if stop < len(siblings) else root.parent.end
            regions.append(Region(self._sheet, own, range(own[0].start, end)))
        return regions

    def _promise(self, regions: Sequence[Region]) -> float:
        """A quick guess, so that only a few cuts need their columns read: many alike records, rich in text."""
        texts = {region.shown for region in regions}
        if len(texts) < 2:
            return 0.0
        size = median(len(region.text) for region in regions)
        marks = median(
            len(self._sheet.captions_in(region.text.start, region.text.stop)) for region in regions[:20]
        )
        richness = log(1 + min(size, 250) / 12) + 0.5 * min(marks, 3)
        margin = sum(region.roots[0].in_margin for region in regions) / len(regions)
        return log(1 + min(len(texts), 60)) * pow(richness, 1.5) * regularity(regions) * (1 - 0.7 * margin)


def _roots(anchors: Sequence[Node]) -> tuple[Node, ...]:
    """For each anchor, the highest element that holds no other; no higher than is usual among them."""
    lines = []
    for place, anchor in enumerate(anchors):
        neighbours = [anchors[at] for at in (place - 1, place + 1) if 0 <= at < len(anchors)]
        line = [anchor]
        while (above := line[-1].parent) is not None and not any(map(above.holds, neighbours)):
            line.append(above)
        lines.append(line)
    usual = Counter(map(len, lines)).most_common(1)[0][0]
    return tuple(line[:usual][-1] for line in lines)


def regularity(regions: Sequence[Region]) -> float:
    """From 0 to 1: how much each record's tags and size are like the next one's."""
    sample = regions[:12]
    tags = [
        {
            (node.tag, node.parent.tag)
            for node in region.sheet.layout.nodes[region.nodes.start : region.nodes.stop][:200]
            if node.parent
        }
        for region in sample
    ]
    sizes = [len(region.nodes) + 2 for region in sample]
    alike = [len(one & other) / max(1, len(one | other)) for one, other in pairwise(tags)]
    even = [min(pair) / max(pair) for pair in pairwise(sizes)]
    return sum(a * (0.5 + e / 2) for a, e in zip(alike, even, strict=True)) / max(1, len(alike))
