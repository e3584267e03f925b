"""How much a column looks like a field of each kind, before any label is read. Scores are log-odds."""

import re
from collections.abc import Callable, Mapping
from statistics import fmean

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.clues import LABEL, link_of
from olera_scrapy.discovery.known import value_key
from olera_scrapy.discovery.layout import HEADINGS
from olera_scrapy.discovery.prices import not_asked
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.sample import ColumnSample
from olera_scrapy.domain import Field
from olera_scrapy.domain.availability import IN_STOCK, OUT_OF_STOCK, PRE_ORDER, parse_availability
from olera_scrapy.domain.languages import parse_language
from olera_scrapy.domain.names import person_likeness
from olera_scrapy.domain.text import folded_words, has_letters

NEVER = -20.0
_MOSTLY = 0.6
_NUMERAL = re.compile(r"\d{1,4}[.)]\s")
_PROMINENCE = (
    dict.fromkeys(("b", "strong", "big", "cite", "dt", "i"), 0.6) | dict.fromkeys(HEADINGS, 1.5) | {"h1": 2.5}
)


def look(sample: ColumnSample, field: Field) -> float:
    """NEVER if the values cannot be of this field. Links and pictures are chosen later, by where they stand."""
    if sample.is_address or field.kind in ("url", "image"):
        return NEVER
    return (_name if field.role == "name" else _BY_KIND.get(field.kind, _text))(sample, field)


def _name(sample: ColumnSample, field: Field) -> float:
    # One book is called "1984", but a whole column of numbers holds no names.
    if sample.wordy < 0.5 and (len(sample.rows) > 2 or sample.shaped("date", "number") == 0):
        return NEVER
    score = -0.5 + 1.5 * sample.trust * sample.shaped("phrase") - 2.5 * (sample.wordy < 0.5)
    score -= 5 * sample.trust * max(0, sample.personal - 0.4)
    score -= 3 * sample.trust * max(sample.hinted.values(), default=0) ** 2
    score -= 4 * sample.share(lambda cell: len(cell.value) > 220) ** 2
    score -= 2 * sample.share(lambda cell: cell.value[0].islower())
    score -= 4 * sample.share(lambda cell: _NUMERAL.match(cell.value)) ** 2
    # Detail pages may be of several editions of one work.
    if (
        not sample.context.listed
        or sample.share(lambda cell: value_key(cell.value) in sample.context.listed) < 1
    ):
        score -= 6 * sample.is_constant + 4 * max(0, 0.8 - sample.variety)
    if sample.first.node.tag == "meta":
        return score - 2.0
    if sample.first.is_attribute:
        # A wall of covers may name its records in `alt` alone.
        return score + 2.5 * (not sample.detail and sample.first.cut in ("@alt", "@title"))
    return score if score < -5 else score + _stands_as_name(sample) - 7 * sample.prompting


def _stands_as_name(sample: ColumnSample) -> float:
    def has_byline(region: Region, cell: PageCell) -> bool:
        following = region.sheet.captions_in(cell.end, cell.end + 40)[:1]
        return any(
            it.match and sample.context.words.domain.fields[it.match.name].role == "creator"
            for it in following
        )

    score = (
        fmean(_prominence(cell) for _, cell in sample.rows) + sample.asked + 1.2 * sample.average(has_byline)
    )
    if sample.detail:
        markup = sample.context.markup
        score += sample.average(lambda region, cell: _in_page_title(markup[region.sheet].title, cell))
        return score - 0.7 * sample.share(link_of)
    score += 1.2 * sample.share(link_of)
    score += 1.5 * sample.average(lambda region, cell: value_key(cell.value) in region.tooltips)
    return score + 1.5 - sample.average(lambda region, cell: min(1, (cell.start - region.text.start) / 50))


def _prominence(cell: PageCell) -> float:
    if cell.inner.tag == "title":
        return -2.5
    return max(_PROMINENCE.get(node.tag, 0) for node in cell.inner.lineage(4))


def _in_page_title(page_title: str, cell: PageCell) -> float:
    title, value = " ".join(folded_words(page_title)), " ".join(folded_words(cell.value))
    if cell.inner.tag == "title" or not value or f" {value} " not in f" {title} ":
        return 0.0
    return 2.0 + 0.7 * title.startswith(value) + min(0.5, len(value) / 80)


def _people(sample: ColumnSample, field: Field) -> float:
    if sample.wordy < 0.7:
        return NEVER
    score = -1.5 + 7 * sample.trust * (sample.personal - 0.42) + 0.5 * sample.asked
    score -= 4 * sample.trust * max(sample.hinted.values(), default=0)
    score -= 3 * sample.share(lambda cell: len(cell.value) > 80 and person_likeness(cell.value) < 0.2)
    if sample.is_constant:
        # All the results of a search for one author have that author.
        score -= (4 if sample.detail else 2) * (1 - sample.asked) * sample.trust
    elif sample.detail and len(sample.rows) > 1 and sample.personal > 0.25:
        score += 2 * sample.average(
            lambda region, cell: _is_credited(sample.context.markup[region.sheet].title, cell)
        )
    score -= 6 * sample.prompting if score > -3 else 0
    if sample.column.is_repeated:
        others = [cell for cells in sample.column.rows.values() for cell in cells[1:]]
        score += 1.0 if fmean(person_likeness(cell.value) for cell in others) >= 0.35 else -1.0
        # Lines that every record has, or that name a company, are other fields.
        sizes = [len(cells) for cells in sample.column.rows.values()]
        score -= 2.5 * (len(sizes) > 3 and min(sizes) > 1)
        score -= 5 * fmean(bool(sample.context.words.hinted(cell.value)) for cell in others)
    return score


def _is_credited(page_title: str, cell: PageCell) -> bool:
    """The page's title names the person too, in either order."""
    words = folded_words(cell.value)[:2]
    return (
        cell.node.tag not in ("title", "meta")
        and len(words) > 1
        and set(words) < set(folded_words(page_title))
    )


def _text(sample: ColumnSample, field: Field) -> float:
    if sample.length > 120 or (field.kind != "code" and sample.wordy < _MOSTLY):
        return NEVER
    hinted, words = sample.hinted.get(field.name, 0), sample.context.words
    wholly = fmean(words.hinted(cell.value).get(field.name, 0) for cell in sample.cells) if hinted else 0
    score = -2.3 + sample.trust * (10 * min(hinted, 0.4) + wholly)
    score -= 1.5 * sample.shaped("phrase") * (1 - hinted)
    if sample.is_constant and wholly < 0.9 and field.kind in ("text", "texts"):
        score -= 2 * sample.trust * (1 + hinted)
    score -= 6 * sample.prompting if hinted else 0
    is_imprint = sample.first.cut.startswith("part before")
    return score + (0.5 + hinted) * is_imprint + 0.3 * sample.column.is_repeated


def _prose(sample: ColumnSample, field: Field) -> float:
    if sample.length < 60 or sample.is_constant or sample.shaped("phrase") < 0.5:
        return NEVER
    return -2.0 + min(1.0, sample.length / 500)


def _isbn(sample: ColumnSample, field: Field) -> float:
    valid, clues = sample.shaped("isbn"), sample.clues.get(field.name, 0)
    if valid < 0.5:
        # Some shops give all their stock a number of the same look, and call it an ISBN.
        alike = sample.share(
            lambda cell: 9 <= sum(map(str.isdigit, cell.value)) <= 13 and len(cell.value) <= 17
        )
        return -1.0 if clues > 0.85 * LABEL and alike > _MOSTLY else NEVER
    long = sample.share(lambda cell: len(cell.value) >= 13)
    called = sample.share(lambda cell: field.name in cell.node.attributes.get("href", "").lower())
    if long < 0.5 and called < 0.5 and not clues:
        # Ten digits pass the check by chance, so it takes several of them.
        score = -3.9 + 8 * valid * sample.trust * sample.fill
    else:
        score = 1.0 + 2 * valid * sample.trust + 0.8 * long
    score -= 7 * sample.is_constant + 3 * max(0, 0.7 - sample.variety)
    return score + sample.average(_is_the_pages_own) if sample.detail else score


def _is_the_pages_own(region: Region, cell: PageCell) -> float:
    """The other identifiers are of related items."""
    return float(region.sheet.own_isbns.get(value_key(cell.value), -2.0))


def _price(sample: ColumnSample, field: Field) -> float:
    if sample.shaped("price", "number") < _MOSTLY:
        return NEVER
    signed = sample.shaped("price")
    cents = sample.share(lambda cell: cell.value[-3:-2] in (".", ","))
    score = 4 * signed - 2 if signed >= _MOSTLY else -2.5 + 1.3 * cents
    return score - sample.average(not_asked) - 0.7 * sample.is_constant * sample.trust


def _date(sample: ColumnSample, field: Field) -> float:
    def follows_label(region: Region, cell: PageCell) -> bool:
        return any(caption.match for caption in region.sheet.captions_in(cell.start - 60, cell.start))

    if sample.shaped("date") < _MOSTLY:
        return NEVER
    # A detail page has many dates. The record's own stands among its labelled facts.
    score = sample.average(follows_label) if sample.detail else 1.0
    score += 3 * (sample.shaped("date") - 1) + 0.5 * sample.share(lambda cell: len(cell.value) > 4)
    return score - 3 * sample.is_constant * sample.trust


def _count(sample: ColumnSample, field: Field) -> float:
    return (
        -2.5
        if sample.share(lambda cell: cell.value.isdecimal() and len(cell.value) < 6) >= _MOSTLY
        else NEVER
    )


def _currency(sample: ColumnSample, field: Field) -> float:
    return -2.5 if sample.length <= 3 and sample.wordy >= _MOSTLY else NEVER


def _availability(sample: ColumnSample, field: Field) -> float:
    if sample.length > 70 or (score := _text(sample, field)) <= NEVER:
        return NEVER
    states = (IN_STOCK, OUT_OF_STOCK, PRE_ORDER)
    understood = sample.share(
        lambda cell: has_letters(cell.value) and parse_availability(cell.value) in states
    )
    # "Out of stock" is a phrase, which speaks against any other short field.
    listed = 3.5 + 1.5 * sample.shaped("phrase")
    return score + listed * understood * (not sample.detail) - 2 * (1 - understood)


def _language(sample: ColumnSample, field: Field) -> float:
    if sample.length > 30 or (score := _text(sample, field)) <= NEVER:
        return NEVER
    understood = sample.share(lambda cell: parse_language(cell.value) != cell.value)
    return score + 3 * sample.trust * understood - 1.5 * (1 - understood)


_BY_KIND: Mapping[str, Callable[[ColumnSample, Field], float]] = {
    "people": _people,
    "prose": _prose,
    "isbn": _isbn,
    "price": _price,
    "date": _date,
    "count": _count,
    "currency": _currency,
    "availability": _availability,
    "language": _language,
}
