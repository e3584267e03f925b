"""Whether some records are of the domain at all. Recipes and news have titles, authors and dates too."""

from collections.abc import Sequence

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.naming import RecordTable, weight_of
from olera_scrapy.discovery.sample import SurveyContext
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.domain.text import as_list, folded_words

_OTHER_TYPES = frozenset(
    """recipe newsarticle blogposting jobposting event restaurant hotel vehicle car realestatelisting
    softwareapplication musicalbum musicrecording videogame movie video.movie book books.book""".split()
)
_ENOUGH = 2.0


def belongs(table: RecordTable, context: SurveyContext) -> bool:
    return _in_values(table, context) + _in_fields(table, context) + _in_pages(table, context) >= _ENOUGH


def _in_values(table: RecordTable, context: SurveyContext) -> float:
    """Valid identifiers and known names settle it."""
    records = [table.record(row) for row in table.rows]
    values = [(name, value) for record in records for name in record for value in as_list(record[name])[:1]]
    valid = sum(context.fields[name].kind == "isbn" and shape_of(value) == "isbn" for name, value in values)
    known = sum(name == table.name_field and name in context.known.fields_of(value) for name, value in values)
    return 5.0 * min(1.0, 3 * (valid + known) / len(records))


def _in_fields(table: RecordTable, context: SurveyContext) -> float:
    """Fields that few other things have: those with words of their own, or a count with its label."""
    weight = 0.0
    for name, named in table.fields.items():
        field, cells = context.fields[name], named.column.firsts
        labelled = sum(bool(cell.caption and cell.caption.match) for cell in cells) * 2 > len(cells)
        if field.hints:
            hinted = sum(name in context.words.hinted(cell.value) for cell in cells) / len(cells)
            weight += min(1.5, 3 * hinted) + 0.5 * labelled
        elif field.kind == "count" or (field.kind == "people" and field.role != "creator"):
            weight += 1.0 * labelled
        elif field.role == "creator":
            weight += 0.5 + 1.5 * (_is_for_sale(table, context) and _is_called_so(cells))
    if weight or any(
        weight_of(context.fields[name]) >= 1 for name in table.fields if name != table.name_field
    ):
        return weight
    # A library's news has headings and dates, and the library's name above it.
    regions, names = [table.regions[row] for row in table.rows], table.fields[table.name_field].column.firsts
    pairs = zip(regions, names, strict=True)
    answers = sum(not context.queries[it.sheet].isdisjoint(folded_words(name.value)) for it, name in pairs)
    return -1.5 if answers * 2 <= len(names) else 0.0 if len(table.fields) > 1 else -1.0


def _is_for_sale(table: RecordTable, context: SurveyContext) -> bool:
    return any(context.fields[name].kind == "price" for name in table.fields)


def _is_called_so(creators: Sequence[PageCell]) -> bool:
    """Anything may be "by" someone, and an article has an "Author:" too. But no article has a price."""
    labels = [cell.caption.text if cell.caption and cell.caption.match else cell.role for cell in creators]
    return sum(len(label) > 3 or not label.isascii() for label in labels) * 2 > len(labels)


def _in_pages(table: RecordTable, context: SurveyContext) -> float:
    """The domain's nouns in the site's title and in the records' own classes and links; its markup types."""
    words, region = context.words, table.regions[table.rows[0]]
    markup, layout = context.markup[region.sheet], region.sheet.layout
    own = {name.lower() for name in words.domain.types}
    weight = 3.0 if own & markup.types else -3.0 if _OTHER_TYPES & markup.types else 0.0
    name = table.fields[table.name_field].column.rows[table.rows[0]][0]
    # The query and a record's own name say nothing about the site.
    title = " ".join(
        word
        for word in markup.title.replace(name.value, "").split()
        if word.lower() not in context.queries[region.sheet]
    )
    if words.names_domain(f"{title} {region.sheet.page.url.partition('?')[0]}"):
        weight += 2.0

    def is_called(row: int) -> bool:
        cell = table.fields[table.name_field].column.rows[row][0]
        names = (
            f"{node.attributes.get('class', '')} {node.attributes.get('id', '')} {node.attributes.get('href', '')[:80]}"
            for node in cell.inner.lineage(6)
        )
        return words.names_domain(" ".join(names))

    if all(map(is_called, table.rows[:5])):
        weight += 1.5
    lines = {line for line in layout.text.split("\n")[:1500] if len(line) < 60 and words.names_domain(line)}
    # A department store has them in its menu too, so these and a creator are not yet enough.
    return weight + min(1.2, 0.3 * len(lines))
