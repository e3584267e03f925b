"""The first entry of a blog's list, which many themes set apart: in a box, or with a class of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from olera_scrapy.discovery.profiles import shapes_of
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import NO_MARKS

_FEWEST_FIELDS = 4
_MOST_WRAPPERS = 2


def with_lead_entry(extractor: Extractor, pages: Sequence[Page], domain: Domain) -> Extractor:
    """With wider bounds, if those only add a whole record at the head of a list. In a shop, that is an advert."""
    fields = extractor.fields
    if len(extractor.templates) != 1 or extractor.single or field_of_kind(domain, "price") in fields:
        return extractor
    before = [extractor.extract(page) for page in pages]
    listed = [record for records in before for record in records]
    usual = set(fields).intersection(*(normalise(record, domain, "http://site/") for record in listed))
    if len(usual) < _FEWEST_FIELDS:
        return extractor
    for template in _widened(extractor.templates[0]):
        wider = replace(extractor, templates=(template,))
        after = [wider.extract(page) for page in pages]
        if not all(old in (new, new[1:]) for old, new in zip(before, after, strict=True)):
            continue
        leads = [new[0] for old, new in zip(before, after, strict=True) if new != old]
        is_furniture = len(leads) > 1 and all(lead == leads[0] for lead in leads)
        if leads and not is_furniture and all(_is_like(lead, listed, usual, domain) for lead in leads):
            return wider
    return extractor


def _widened(template: Template) -> Iterator[Template]:
    """Without its bounds; then without the elements that wrap each record, the outermost first."""
    template = replace(template, within=None, after="", opener=NO_MARKS)
    for _ in range(_MOST_WRAPPERS + 1):
        first, *inner, last = template.signature
        yield template
        yield replace(template, signature=(replace(first, marks=NO_MARKS), *inner, last))
        if template.span or first.slots or len(inner) < 2 or not inner[0].token:
            return
        if inner[-1].token != inner[0].token.replace("<", "</"):
            return
        template = replace(template, signature=tuple(inner))


def _is_like(lead: Record, listed: Sequence[Record], usual: set[str], domain: Domain) -> bool:
    if not usual <= normalise(lead, domain, "http://site/").keys():
        return False
    texts = {"name", "phrase", "words"}
    shapes = (
        (shapes_of(name, [lead]).keys(), shapes_of(name, listed).keys()) for name in usual & lead.keys()
    )
    return all(own <= others or (own <= texts and not texts.isdisjoint(others)) for own, others in shapes)
