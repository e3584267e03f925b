"""Generalising a template over further pages. Its slots stay on their columns, and so keep their names."""

from collections.abc import Sequence
from dataclasses import replace

from olera_scrapy.wrapper.extract.anchors import best_block
from olera_scrapy.wrapper.extract.lists import ListFinder
from olera_scrapy.wrapper.extract.reader import BlockReader
from olera_scrapy.wrapper.learn.generalise import generalise, row_of, sample
from olera_scrapy.wrapper.learn.single_records import generalised
from olera_scrapy.wrapper.signature import Template

PROVEN = 3
"""How many records an existing signature counts as, against those of the new pages."""


def improved(template: Template, pages: Sequence[str], threshold: float | None = None) -> Template:
    """`pages` are the HTML of a `StrippedHtml` each."""
    template = replace(template, threshold=threshold or template.threshold)
    if template.plain:
        return template
    reader = BlockReader(template)
    if template.single:
        found = [best_block(reader, html) for html in pages]
        new = [it for it in found if it and (it.plan.steps or not template.fields) and not it.plan.fit.exact]
        return generalised(template, new, PROVEN) if new else template
    # What lies just under the threshold, in the right place, is why the page was added.
    lenient = replace(template, threshold=threshold or 0.8 * template.threshold)
    matches = [match for html in pages for match in ListFinder(lenient, reader).find(html)]
    rows = [row_of(match) for match in sample([it for it in matches if not it.plan.fit.exact])]
    if not rows:
        return template
    return replace(template, signature=generalise(template.signature, rows, proven=PROVEN, listed=True))
