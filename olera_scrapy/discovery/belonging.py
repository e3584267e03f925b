"""The features that tell whether some records are of the domain. Recipes and news have titles and authors too."""

from collections.abc import Sequence
from math import log
from statistics import fmean

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.models import BIAS, signed
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.sample import SurveyContext
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.names import is_filed
from olera_scrapy.domain.text import as_list, folded_words

_OTHER_TYPES = frozenset(
    """recipe newsarticle blogposting jobposting event restaurant hotel vehicle car realestatelisting
    softwareapplication musicalbum musicrecording videogame movie video.movie book books.book""".split()
)
_LINES_READ = 1500


def signs_of_domain(table: RecordTable, context: SurveyContext) -> dict[str, float]:
    signs = {BIAS: 1.0} | _in_values(table, context) | _in_fields(table, context) | _in_pages(table, context)
    # A bookshop's news have no creator, and a blog's posts do not stand among the domain's nouns.
    creator, nouns = signs.get("a creator", 0), signs.get("the domain's nouns on the page", 0)
    is_counted = context.markup[table.regions[0].sheet].total is not None and not table.detail
    return signs | signed(
        {
            "a creator, among the domain's nouns": creator * min(1, nouns),
            "counted results, among the domain's nouns": is_counted * min(1, nouns),
        },
        {},
    )


def signs_of_reading(chance: float) -> dict[str, float]:
    """`chance` is the probability that the table is the right reading of its pages."""
    return signed({"a likely reading": chance}, {"an unlikely reading": -log(max(chance, 0.01))})


def _in_values(table: RecordTable, context: SurveyContext) -> dict[str, float]:
    records = [table.record(row) for row in table.rows]
    values = [(name, value) for record in records for name in record for value in as_list(record[name])[:1]]
    # One telephone number in eleven passes for an ISBN of ten digits.
    valid = sum(
        context.fields[name].kind == "isbn" and shape_of(value) == "isbn"
        for name, value in values
        if "ten bare digits, once" not in table.fields[name].features
    )
    known = sum(name == table.name_field and name in context.known.fields_of(value) for name, value in values)
    names = zip(table.rows, table.fields[table.name_field].column.firsts, strict=True)
    answers = fmean(
        not context.queries[table.regions[row].sheet].isdisjoint(folded_words(cell.value))
        for row, cell in names
    )
    return signed(
        {
            "valid identifiers or stored names": min(1, 3 * (valid + known) / len(records)),
            "names that were asked for": answers,
        },
        {},
    )


def _in_fields(table: RecordTable, context: SurveyContext) -> dict[str, float]:
    """Fields that few other things have: those with words of their own, or with one of the domain's labels."""
    others = {context.fields[name]: it for name, it in table.fields.items() if name != table.name_field}
    hinted = sum(
        min(1, 2 * fmean(field.name in context.words.hinted(cell.value) for cell in it.column.firsts))
        for field, it in others.items()
        if field.hints
    )
    common = ("price", "date", "prose", "texts", "availability", "language", "currency")
    labelled = [
        field for field, it in others.items() if field.kind not in common and _is_called_so(it.column.firsts)
    ]
    dates = [it.column.firsts[0] for field, it in others.items() if field.kind == "date"]
    creator = max((it.confidence for field, it in others.items() if field.role == "creator"), default=0)
    price = max((it.confidence for field, it in others.items() if field.kind == "price"), default=0)
    return signed(
        {
            "a field's own words": hinted,
            "the domain's labels": log(1 + len(labelled)),
            "a creator": creator,
            "a creator and a year": creator * any(len(cell.value) == 4 for cell in dates),
            "people filed by surname": fmean(
                [
                    is_filed(cell.value)
                    for field, it in others.items()
                    if field.kind == "people"
                    for cell in it.column.firsts
                ]
                or [0]
            ),
            "a creator and a price": creator * price,
            # Anything may be "by" someone, and an article has an "Author:" too. But no article has a price.
            "a labelled creator and a price": price * any(field.role == "creator" for field in labelled),
            "a price": price,
            "any goods will do": context.words.takes_any_goods,
            "any goods will do, and a price": price * context.words.takes_any_goods,
        },
        {
            "names and dates alone": all(field.kind in ("date", "prose", "language") for field in others),
            "dated to the day, like a post": not hinted and any(map(_is_posted, dates)),
            "values beside boxes to type in": any(
                "beside a box to type in" in it.features for it in others.values()
            ),
        },
    )


def _is_posted(date: PageCell) -> bool:
    return not date.caption and len(parse_date(date.value) or "") == len("2001-02-03")


def _is_called_so(cells: Sequence[PageCell]) -> bool:
    labels = [cell.caption.text if cell.caption and cell.caption.match else cell.role for cell in cells]
    return sum(len(label) > 3 or not label.isascii() for label in labels) * 2 > len(labels)


def _in_pages(table: RecordTable, context: SurveyContext) -> dict[str, float]:
    """The domain's nouns in the site's title and in the records' own classes and links; its markup types."""
    words, sheet = context.words, table.regions[table.rows[0]].sheet
    markup, names = context.markup[sheet], table.fields[table.name_field].column.firsts
    is_own_type = any(name.lower() in markup.types for name in words.domain.types)
    # The query and a record's own name say nothing about the site.
    title = " ".join(
        word
        for word in markup.title.replace(names[0].value, "").split()
        if word.lower() not in context.queries[sheet]
    )

    def is_called(cell: PageCell) -> bool:
        said = (
            it.attributes.get(key, "")[:80] for it in cell.inner.lineage(6) for key in ("class", "id", "href")
        )
        return words.names_domain(" ".join(said))

    lines = {line for line in sheet.layout.text.split("\n")[:_LINES_READ] if len(line) < 80}
    lines -= {cell.value for cell in names}
    unseen = sheet.page.tree.xpath("//option/text() | //img/@alt | //img/@title | //input/@placeholder")
    short = lines | {str(text).strip() for text in unseen[:_LINES_READ] if len(text) < 80}
    asked = {name for text in short if (name := words.exact(text))}
    telling = (
        field
        for name in asked
        if (field := words.domain.fields[name]).role in ("creator", "identifier") or field.hints
    )
    return signed(
        {
            "marked up as the domain's": is_own_type,
            "the site's name or address says so": words.names_domain(
                f"{title} {sheet.page.url.partition('?')[0]}"
            ),
            "the records' classes or links say so": all(map(is_called, names[:5])),
            "the domain's nouns on the page": log(1 + min(12, sum(map(words.names_domain, short)))),
            "the domain's labels on the page": sum(1 for _ in telling),
        },
        {"marked up as something else": not is_own_type and bool(_OTHER_TYPES & markup.types)},
    )
