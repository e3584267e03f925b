"""The features that only a field of one kind has, and whether a column can be of that kind at all."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from math import log
from statistics import fmean

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.clues import has_other_part, link_of
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.known import value_key
from olera_scrapy.discovery.layout import HEADINGS
from olera_scrapy.discovery.models import signed
from olera_scrapy.discovery.prices import price_features
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.sample import ColumnSample
from olera_scrapy.discovery.shapes import find_values, shape_of
from olera_scrapy.domain import Field
from olera_scrapy.domain.availability import speaks_of_stock
from olera_scrapy.domain.languages import usual_language
from olera_scrapy.domain.measures import is_unit, parse_decimal
from olera_scrapy.domain.names import is_filed, person_likeness
from olera_scrapy.domain.places import is_place
from olera_scrapy.domain.text import folded_words, has_ellipsis

Looks = dict[str, float] | None

_MOSTLY = 0.6
_PLAIN_PAGE = 1500
"""On a detail page with more text, a name must stand out in some way."""
_NUMERAL = re.compile(r"#?\d{1,4}[.)]\s")
_STRESSED = ("b", "strong", "big", "cite", "dt", "i", "em")
_NEXT_CLAUSE = re.compile(r"[:;] |[a-z]{4}\. [A-Z\d]")
_ASIDE = re.compile(r"[(\[]|\bet\.? al\b|\d")
_JOINT = r"(?:[,;&、]| and| und| et| y| e) ?"
_NEXT_PERSON = re.compile(rf" ?(?:\([^()\n]{{1,20}}\))? ?{_JOINT}([^,;&、(|\n]{{2,40}})")
_LAST_PERSON = re.compile(rf"([^,;:&、(|\n]{{2,40}}?){_JOINT}$")
_LAST_WORDS = re.compile(r"([^\n:：|]{2,30}?) ?[,:] $")
_CREDIT = re.compile(r"([^:\"“„«]{5,70}?)(?:: |[,.] [\"“„«])")
_IMPRINT_END = re.compile(r"[,(/] ?[\[c©]?$")
_BEFORE_ISBN = re.compile(r"\)?[.,;] ISBN")
_CODE = re.compile(r"(?=\D*\d)[\w./ -]{3,30}")


def looks(sample: ColumnSample, field: Field, name: CellColumn | None) -> Looks:
    """None if the values cannot be of this field."""
    if sample.column.is_repeated and field.kind not in ("people", "texts"):
        return None
    if field.role == "name":
        return _name(sample, field)
    if _is_the_pages(sample, field):
        return None
    if field.kind == "price":
        return price_features(sample, name) if sample.shaped("price", "number") >= _MOSTLY else None
    return _BY_KIND.get(field.kind, _text)(sample, field)


def _is_the_pages(sample: ColumnSample, field: Field) -> bool:
    """A blog shows who posted the page, and when."""
    markup = sample.context.markup
    return (
        sample.clues.get(("label", field.name), 0) < 0.5
        and sample.average(lambda region, cell: markup[region.sheet].own_words.include(field, cell.value))
        > 0.5
    )


def _name(sample: ColumnSample, field: Field) -> Looks:
    # One book is called "1984", but a whole column of numbers holds no names.
    if sample.wordy < 0.5 and (len(sample.rows) > 2 or sample.shaped("date", "number") == 0):
        return None
    if len(sample.rows) > 2 and sample.share(lambda cell: _values_in(cell.value) - {"date"}) > _MOSTLY:
        return None
    if sample.share(lambda cell: _opens_with_filed_person(cell.value)) >= _MOSTLY:
        return None
    if sample.detail and sample.average(lambda region, cell: _frames_name(region, cell, field)) > 0.5:
        return None
    first, context, detail = sample.first, sample.context, sample.detail
    tags = set() if first.is_attribute else {node.tag for node in first.inner.lineage(4)}
    in_title = detail and sample.average(
        lambda region, cell: _in_title(context.markup[region.sheet].title, cell)
    )
    is_plain = not (
        tags & HEADINGS or tags.intersection(_STRESSED) or in_title or field.name in sample.suggested
    )
    if sample.length > 400 or (
        detail and is_plain and len(sample.rows[0][0].text) > _PLAIN_PAGE and not sample.otherwise_labelled
        and (sample.is_constant or len(sample.rows) == 1) and not sample.average(_has_byline)
    ):  # fmt: skip
        return None
    is_listed = sample.share(lambda cell: value_key(cell.value) in context.listed) == 1
    is_called = is_listed or sample.clues.get(("label", field.name), 0) > 0.8
    linked = sample.share(link_of)
    return signed(
        {
            "phrase": sample.trust * sample.shaped("phrase"),
            "several words": min(1, sample.length / 20),
            "main heading": "h1" in tags,
            "heading": bool(tags & HEADINGS),
            "stressed": bool(tags.intersection(_STRESSED)),
            "holds the query": sample.asked,
            "byline follows": sample.average(_has_byline),
            "in the page's title": in_title > 0,
            "share of the page's title": in_title,
            "a link in a list": linked * (not detail),
            "its picture's text": not first.is_attribute
            and sample.average(lambda region, cell: value_key(cell.value) in region.tooltips),
            "opens its record": not detail
            and not first.is_attribute
            and sample.average(lambda region, cell: 1 - min(1, (cell.start - region.text.start) / 50)),
            "before a slash": sample.column.cut.startswith("part by / 0"),
            "in quotes": sample.column.cut == "part in quotes",
            "after a person": sample.trust * sample.average(_follows_person) ** 2,
            "a picture's text in a list": not detail and first.cut in ("@alt", "@title"),
            "called so, though unvaried": is_called * sample.trust * (1 - sample.variety),
        },
        {
            "no words": sample.wordy < 0.5,
            "people": sample.trust * max(0, sample.personal - 0.4),
            "another field's words": sample.trust * max(sample.hinted.values(), default=0) ** 2,
            "a place": sample.share(lambda cell: is_place(cell.value)),
            "long": sample.share(lambda cell: len(cell.value) > 200),
            "lower case": sample.share(lambda cell: cell.value[0].islower()),
            "opens with a person": sample.trust
            * sample.share(lambda cell: _opens_with_person(cell.value)) ** 2,
            "numbered": sample.share(lambda cell: _NUMERAL.match(cell.value)),
            "cut short": sample.share(lambda cell: has_ellipsis(cell.value)),
            "holds a byline": sample.share(lambda cell: " by " in cell.value or " / " in cell.value) ** 2,
            "holds a value": sample.share(lambda cell: _values_in(cell.value)) ** 2,
            "repeats itself": max(0, 0.8 - sample.variety),
            "a link on its own page": linked * detail,
        },
    )


def _frames_name(region: Region, cell: PageCell, field: Field) -> bool:
    """As the heading "Review: Emma" does, on a page that says "Title: Emma"."""
    if cell.caption:
        return False
    return any(cell.value.find(name) > 4 for name in region.sheet.labelled_lines.get(field.name, ()))


@lru_cache(4096)
def _opens_with_person(text: str) -> bool:
    lead = _CREDIT.match(text)
    return bool(lead and person_likeness(lead[1]) >= 0.5)


def _opens_with_filed_person(text: str) -> bool:
    """As in "Austen, Jane: Emma", but not "Paris, Texas: A Screenplay"."""
    credit, colon, _ = text.partition(": ")
    return bool(colon) and is_filed(credit) and person_likeness(credit) >= 0.5 and not is_place(credit)


def _has_byline(region: Region, cell: PageCell) -> bool:
    following = region.sheet.captions_in(cell.end, cell.end + 40)[:1]
    return any(field and field.role == "creator" for field in map(region.sheet.announced, following))


def _follows_person(region: Region, cell: PageCell) -> bool:
    lead = region.sheet.layout.text[max(region.text.start, cell.start - 75) : cell.start + 1].rpartition(
        "\n"
    )[2]
    return not cell.caption and not cell.is_attribute and _opens_with_person(lead)


def _in_title(page_title: str, cell: PageCell) -> float:
    """The share of the page's title that the value makes. Its start counts more."""
    title, value = _words(page_title), _words(cell.value[:300])
    if cell.inner.tag in ("title", "meta") or len(value) < 4 or value not in title:
        return 0.0
    return (len(value) / len(title) + title.startswith(value)) / 2


@lru_cache(1024)
def _words(text: str) -> str:
    return f" {' '.join(folded_words(text))} "


@lru_cache(4096)
def _values_in(text: str) -> set[str]:
    return {kind for kind, _, _ in find_values(text, 0, len(text))}


def _people(sample: ColumnSample, field: Field) -> Looks:
    if sample.wordy < 0.7 or (sample.personal < 0.28 and field.name not in sample.suggested):
        return None
    markup, constant = sample.context.markup, sample.trust * sample.is_constant
    others = [cell for _, cells in sample.records for cell in cells[1:]]
    sizes = [len(cells) for cells in sample.column.rows.values()]
    ends = [(region, cells[-1]) for region, cells in sample.records]
    return signed(
        {
            "like a person": sample.personal,
            "like people throughout": sample.trust * sample.personal**2,
            "holds the query": sample.asked,
            "unvaried, as asked for": constant * sample.asked,
            "in the page's title": sample.detail
            and sample.average(lambda region, cell: _is_credited(markup[region.sheet].title, cell)),
            "several people": bool(others) and fmean(person_likeness(cell.value) for cell in others),
            "a link": sample.share(link_of),
            "after a slash": sample.share(lambda cell: cell.before.endswith(" / ")),
            "filed by surname": sample.share(lambda cell: is_filed(cell.value) and not is_place(cell.value)),
        },
        {
            "another field's words": sample.trust * max(sample.hinted.values(), default=0),
            "a place": sample.share(lambda cell: is_place(cell.value)),
            "long": sample.share(lambda cell: len(cell.value) > 60 and person_likeness(cell.value) < 0.3),
            "one word": sample.share(lambda cell: cell.value.isalpha() and cell.value.isascii()),
            "holds an aside": sample.share(lambda cell: _ASIDE.search(cell.value)),
            "holds another clause": sample.share(lambda cell: ". - " in cell.value or ": " in cell.value),
            "had another part": sample.share(has_other_part),
            "leaves out the next person": fmean(_is_followed(*end) for end in ends) ** 0.5,
            "leaves out the last person": sample.average(_is_preceded) ** 0.5,
            "always several": len(sizes) > 3 and min(sizes) > 1,
            "goes on with other things": bool(others)
            and fmean(
                person_likeness(cell.value) < 0.3 or bool(sample.context.words.hinted(cell.value))
                for cell in others
            ),
        },
    )


def _is_followed(region: Region, cell: PageCell) -> bool:
    found = not cell.is_attribute and _NEXT_PERSON.match(region.sheet.layout.text, cell.end)
    return bool(found and person_likeness(found[1].strip()) >= 0.5)


def _is_preceded(region: Region, cell: PageCell) -> bool:
    text = region.sheet.layout.text
    found = not cell.is_attribute and _LAST_PERSON.search(text, max(0, cell.start - 40), cell.start)
    return bool(found and person_likeness(found[1].strip().removeprefix("by ")) >= 0.3)


def _is_credited(page_title: str, cell: PageCell) -> bool:
    """The page's title names the person too, in either order."""
    words = folded_words(cell.value)[:2]
    return (
        cell.node.tag not in ("title", "meta")
        and len(words) > 1
        and set(words) < set(_words(page_title).split())
    )


def _text(sample: ColumnSample, field: Field, understood: float = 0) -> Looks:
    is_before = sample.column.cut.startswith("part before") and _is_company(field)
    if sample.length > 120 or not (understood or field.name in sample.suggested or is_before):
        return None
    if sample.wordy < _MOSTLY and ("label", field.name) not in sample.clues:
        return None
    hinted, words = sample.hinted.get(field.name, 0), sample.context.words
    wholly = fmean(words.hinted(cell.value).get(field.name, 0) for cell in sample.cells) if hinted else 0
    return signed(
        {
            "its own words": sample.trust * min(1, 2.5 * hinted),
            "only its own words": wholly,
            "its own words, before a date": is_before * hinted,
            "after a place": _is_company(field) and sample.average(_follows_place),
            "a known value": understood,
            "known values throughout": understood * sample.trust,
            "several values": sample.column.is_repeated,
        },
        {
            "another field's words": max(sample.hinted.values(), default=0) - hinted,
            "phrase": sample.shaped("phrase") * (1 - max(hinted, understood)),
            "people": sample.trust * max(0, sample.personal - 0.5),
            "a place": sample.share(lambda cell: is_place(cell.value) and not words.hinted(cell.value))
            if field.hints
            else 0,
            "opens with a place": sample.share(lambda cell: is_place(cell.value) and _has_rest(cell.value)),
            "says more": sample.share(lambda cell: _NEXT_CLAUSE.search(cell.value) or _values_in(cell.value))
            ** 0.5,
            "unvaried words": sample.trust * sample.is_constant * (1 - max(wholly, understood)),
            "long": min(1, sample.length / 80),
            "a label's words": sample.share(lambda cell: words.exact(cell.value)),
            "a bare link on a record's page": sample.detail and not sample.clues and sample.share(link_of),
            "words of its own, but rarely": bool(hinted and not sample.clues)
            * sample.trust
            * max(0, 1 - 3 * hinted),
            "digits": sample.share(lambda cell: any(map(str.isdigit, cell.value))),
        },
    )


def _is_company(field: Field) -> bool:
    return "ltd" in field.hints


def _has_rest(text: str) -> bool:
    return ":" in text or "," in text


def _follows_place(region: Region, cell: PageCell) -> bool:
    found = _LAST_WORDS.search(region.sheet.layout.text, max(0, cell.start - 32), cell.start)
    return bool(found and is_place(found[1].rpartition(" - ")[2]))


def _availability(sample: ColumnSample, field: Field) -> Looks:
    if sample.length > 70 or sample.wordy < _MOSTLY:
        return None
    understood = sample.share(lambda it: speaks_of_stock(it.value))
    return _text(sample, field, understood) if understood >= 0.3 or _is_called(sample, field) else None


def _is_called(sample: ColumnSample, field: Field) -> bool:
    return any(sample.clues.get((source, field.name), 0) > 0.7 for source in ("label", "markup", "class"))


def _language(sample: ColumnSample, field: Field) -> Looks:
    if sample.length > 30 or sample.wordy < _MOSTLY:
        return None
    understood = sample.share(lambda cell: usual_language(cell.value) not in (None, cell.value))
    return _text(sample, field, understood) if understood >= _MOSTLY or _is_called(sample, field) else None


def _code(sample: ColumnSample, field: Field) -> Looks:
    if field.name not in sample.suggested or sample.length > 40:
        return None
    return signed(
        {
            "like a code": sample.share(lambda cell: _CODE.fullmatch(cell.value)),
            "no spaces": sample.share(lambda cell: " " not in cell.value),
            "in the address": sample.average(
                lambda region, cell: (
                    len(cell.value) > 3 and cell.value.lower() in region.sheet.page.url.lower()
                )
            ),
        },
        {
            "short": sample.length < 4,
            "a price or a date": sample.shaped("price", "date"),
            "a piece": sample.column.cut.startswith(("part", "clause", "amount")),
        },
    )


def _prose(sample: ColumnSample, field: Field) -> Looks:
    if sample.length < 60 or sample.is_constant or sample.shaped("phrase") < 0.5:
        return None
    # Of a single page's long texts, any may be about the site.
    if field.name not in sample.suggested and (len(sample.rows) < 2 or sample.variety < 0.8):
        return None
    is_piece = sample.column.cut.startswith(("part", "clause"))
    return signed({"length": log(min(sample.length, 300) / 60)}, {"a piece": is_piece})


def _isbn(sample: ColumnSample, field: Field) -> Looks:
    valid = sample.shaped("isbn")
    # Some shops give all their stock a number of the same look, and call it an ISBN.
    if valid < 0.5 and not (
        ("label", field.name) in sample.clues
        and sample.share(lambda it: 9 <= sum(map(str.isdigit, it.value)) <= 13 and len(it.value) <= 17)
        > _MOSTLY
    ):
        return None
    own = sample.detail and sample.average(_is_the_pages_own)
    return signed(
        {
            "valid": valid,
            # Ten digits pass the check by chance, so it takes several of them.
            "valid throughout": valid * sample.trust * sample.fill,
            "thirteen digits": sample.share(lambda cell: len(cell.value) >= 13),
            "called so in its link": sample.share(
                lambda cell: field.name in cell.node.attributes.get("href", "").lower()
            ),
            "the page's own": own,
        },
        {
            "repeats itself": max(0, 0.8 - sample.variety),
            "ten bare digits, once": len(sample.rows) == 1
            and len(sample.first.value) == 10
            and not sample.clues,
        },
    )


def _is_the_pages_own(region: Region, cell: PageCell) -> float:
    """The other identifiers are of related items."""
    return (1 + region.sheet.own_isbns.get(value_key(cell.value), -1)) / 2


def _date(sample: ColumnSample, field: Field) -> Looks:
    def follows_label(region: Region, cell: PageCell) -> bool:
        return any(caption.match for caption in region.sheet.captions_in(cell.start - 60, cell.start))

    def is_in_a_phrase(region: Region, cell: PageCell) -> bool:
        return (
            not cell.caption and shape_of(cell.before.strip()) == "phrase" and not ends_imprint(region, cell)
        )

    def ends_imprint(region: Region, cell: PageCell) -> bool:
        """As in "Murray, 1816" and "Publisher: Ace (May 2010)"."""
        over = region.sheet.announced(region.sheet.label_over(cell))
        return bool(
            (over and over.hints)
            or (_IMPRINT_END.search(cell.before) and sample.context.words.hinted(cell.before))
            or (_IMPRINT_END.search(cell.before) and _BEFORE_ISBN.match(region.sheet.layout.text, cell.end))
        )

    if sample.shaped("date") < _MOSTLY:
        return None
    return signed(
        {
            "all dates": sample.shaped("date"),
            "ends an imprint": sample.average(ends_imprint),
            "among labelled facts": sample.average(follows_label),
            "more than a year": sample.share(lambda cell: len(cell.value) > 4),
        },
        {"in a phrase": sample.average(is_in_a_phrase), "in a link": sample.share(link_of)},
    )


def _count(sample: ColumnSample, field: Field) -> Looks:
    whole = sample.share(lambda cell: cell.value.isdecimal() and len(cell.value) < 6)
    return {} if whole >= _MOSTLY and field.name in sample.suggested else None


def _decimal(sample: ColumnSample, field: Field) -> Looks:
    if field.name not in sample.suggested or sample.length > 30:
        return None

    def is_measure(region: Region, cell: PageCell) -> bool:
        # A figure that is cut from its unit would be taken for one in the field's.
        after = region.sheet.layout.text[cell.end : cell.end + 12]
        return bool(parse_decimal(cell.value, field.unit)) and not is_unit(after)

    return {} if sample.average(is_measure) >= _MOSTLY else None


def _currency(sample: ColumnSample, field: Field) -> Looks:
    return {} if sample.length <= 3 and sample.wordy >= _MOSTLY and field.name in sample.suggested else None


_BY_KIND: Mapping[str, Callable[[ColumnSample, Field], Looks]] = {
    "people": _people,
    "prose": _prose,
    "isbn": _isbn,
    "code": _code,
    "date": _date,
    "count": _count,
    "decimal": _decimal,
    "currency": _currency,
    "availability": _availability,
    "language": _language,
}
