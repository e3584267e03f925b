"""The extractor: templates applied to a page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from olera_scrapy.domain.model import Record
from olera_scrapy.errors import RuleError
from olera_scrapy.html.markup import StrippedHtml, folded_text
from olera_scrapy.html.preformatted import source_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.anchors import best_block
from olera_scrapy.wrapper.extract.lists import ListFinder, used_end
from olera_scrapy.wrapper.extract.plain_text import TextFinder
from olera_scrapy.wrapper.extract.reader import BlockMatch, BlockReader, Values
from olera_scrapy.wrapper.extraction import Extraction, Profile, RecordExtractor
from olera_scrapy.wrapper.signature import Template

Found = list[tuple[BlockMatch, Values]]
"""The blocks that make up one record, each with the values that it gives."""


@dataclass(frozen=True)
class Extractor:
    """The `RecordExtractor` of the paper, which finds records by aligning a page with signatures."""

    templates: tuple[Template, ...]
    profiles: Mapping[str, Profile] = field(default_factory=dict)

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for template in self.templates for name in template.fields))

    @property
    def single(self) -> bool:
        """Whether it takes one record from a page."""
        return all(template.single for template in self.templates)

    @cached_property
    def lines(self) -> bool:
        """Whether pages are read with the line ends in a `<pre>` as tags."""
        return any(template.lines for template in self.templates)

    @cached_property
    def rows(self) -> bool:
        """Whether a cell that spans rows is read in each of them."""
        return bool(self.templates) and all(template.is_row for template in self.templates)

    def with_profiles(self, profiles: Mapping[str, Profile]) -> "Extractor":
        """The same signatures, which go on with the alignments that they have made so far."""
        other = Extractor(self.templates, profiles)
        vars(other).update({name: it for name, it in vars(self).items() if name in ("_lists", "_singles")})
        return other

    def source(self, page: Page) -> StrippedHtml:
        """The page as the templates read it."""
        return source_of(page.html, self.lines, self.rows)

    def extract(self, page: Page) -> list[Record]:
        """The page's records, in page order."""
        return self.run(page).records

    def run(self, page: Page) -> Extraction:
        return self.read(self.source(page).html)

    def read(self, html: str) -> Extraction:
        """`html` is that of a page's `source`."""
        single, matches = self._blocks(html)
        if values := [value for _, own in single for value in own]:
            is_exact = all(match.plan.fit.exact for match, _ in single)
            return Extraction([as_record(values)], int(not is_exact), html, ((-1, -1),))
        records, fallbacks, spans = [], 0, []
        for match, values in _rows(matches):
            if values:
                record: Record = dict(values)
                records.append(record if len(record) == len(values) else as_record(values))
                fallbacks += not match.plan.fit.exact
                spans.append((match.start, match.end))
        return Extraction(records, fallbacks, html, tuple(spans), used_end(matches[-1]) if spans else 0)

    def locate(self, html: str) -> list[Found]:
        """The blocks of each record, in the HTML of a `StrippedHtml`."""
        single, matches = self._blocks(html)
        return [single] if single else [[row] for row in _rows(matches)]

    def _blocks(self, html: str) -> tuple[Found, list[BlockMatch]]:
        """Either those of the page's one record, or those of its list."""
        single = self._single(html) if self._singles else []
        matches: list[BlockMatch] = []
        for finder in self._lists:
            matches += finder.find(html)
        if len(self._lists) > 1:
            matches = _most_similar(matches)
        if single and (
            not matches or _similarity(single) >= max(m.plan.fit.similarity for m in matches) - 0.1
        ):
            return single, []
        return [], matches

    def _single(self, html: str) -> Found:
        """Each field comes from the first block that has it, unless a later one is clearly more similar."""
        best: dict[str, tuple[float, BlockMatch, Values]] = {}
        blank = []
        for reader, names in self._singles:
            if names and all(name in best and best[name][0] >= 0.9 for name in names):
                continue
            if match := best_block(reader, html):
                values, similarity = match.values(), match.plan.fit.similarity
                blank += [] if names else [match]
                for name in names:
                    own = [value for value in values if value[0] == name]
                    if own and (name not in best or similarity > best[name][0] + 0.1):
                        best[name] = (similarity, match, own)
        # A stray field or two on a page of another kind is no record.
        if 3 * len(best) < self._single_fields or (len(best) == 1 and self._single_fields > 2):
            return []
        return [(match, values) for _, match, values in best.values()] + [(match, []) for match in blank]

    @cached_property
    def _lists(self) -> list[ListFinder | TextFinder]:
        lists = (template for template in self.templates if not template.single)
        return [
            TextFinder(template)
            if template.plain
            else ListFinder(template, BlockReader(template, compiles=True))
            for template in lists
        ]

    @cached_property
    def _singles(self) -> list[tuple[BlockReader, tuple[str, ...]]]:
        return [(BlockReader(template), template.fields) for template in self.templates if template.single]

    @cached_property
    def _single_fields(self) -> int:
        return len({name for _, names in self._singles for name in names})

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles leave out what was compiled."""
        return Extractor, (self.templates, self.profiles)


def by_signatures(extractor: RecordExtractor) -> Extractor:
    """The extractor, for what works on its signatures: improving, the workbench, the rule file."""
    if not isinstance(extractor, Extractor):
        kind = type(extractor).__name__
        raise RuleError(f"A {kind} has no signatures to show, change or save. Use a rule from `olera learn`.")
    return extractor


def _rows(matches: list[BlockMatch]) -> Iterator[tuple[BlockMatch, Values]]:
    is_first = True
    for match in matches:
        values, heading = match.values(), match.reader.template.heading
        if not heading or not (
            heading == tuple(value for _, value in values)
            # The slots may have been named anew since.
            or (is_first and set(heading) <= set(map(folded_text, match.parts[::2])))
        ):
            is_first = False
            yield match, values


def _most_similar(matches: list[BlockMatch]) -> list[BlockMatch]:
    """Section 5: where the records of several templates overlap, the most similar one is kept."""
    taken = bytearray(max((match.end for match in matches), default=0))
    kept = []
    for match in sorted(
        matches, key=lambda it: (-it.plan.fit.similarity, -len(it.plan.steps), it.end - it.start)
    ):
        start, end = match.start, used_end(match)
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append(match)
    return sorted(kept, key=lambda match: match.start)


def _similarity(found: Found) -> float:
    return sum(match.plan.fit.similarity for match, _ in found) / len(found)


def as_record(values: Values) -> Record:
    lists: dict[str, list[str]] = {}
    for name, value in values:
        if name in lists:
            lists[name].append(value)
        else:
            lists[name] = [value]
    return {name: items if len(items) > 1 else items[0] for name, items in lists.items()}
