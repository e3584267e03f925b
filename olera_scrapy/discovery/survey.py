"""Finding the records of some pages and naming their fields, with no rule yet."""

from collections.abc import Mapping, Sequence

from olera_scrapy.discovery.belonging import signs_of_domain, signs_of_reading
from olera_scrapy.discovery.cells import PageSheet
from olera_scrapy.discovery.known import Known, values_key
from olera_scrapy.discovery.layout import Layout
from olera_scrapy.discovery.markup import read_markup
from olera_scrapy.discovery.models import Models, chances, shipped
from olera_scrapy.discovery.naming import RecordTable, with_links
from olera_scrapy.discovery.readings import readings
from olera_scrapy.discovery.sample import SurveyContext
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.text import folded_words
from olera_scrapy.errors import LearnError
from olera_scrapy.linear import Features, Weights
from olera_scrapy.page import Page

MOST_PAGES = 8


def survey(
    pages: Sequence[Page],
    domain: Domain,
    known: Known,
    *,
    queries: Sequence[str] = (),
    listed: Sequence[Record] = (),
    fields: Mapping[str, Field] | None = None,
    single: bool | None = None,
) -> RecordTable:
    """The best reading of the first `MOST_PAGES` pages, as lists or as a record each."""
    if not pages:
        raise LearnError("There is no page to learn from.", "Give at least one.")
    if pages[0].kind != "html":
        raise LearnError(f"Found no {domain.plural} in the text: this is {pages[0].kind.upper()}.")
    context = context_of(pages, domain, known, shipped(), queries=queries, listed=listed, fields=fields)
    return best_table(context, single)


def best_table(context: SurveyContext, single: bool | None) -> RecordTable:
    models, domain = context.models, context.words.domain
    table, chance = None, 0.0
    if rivals := readings(context, single):
        best, chance = likeliest([(it.features, it.table.detail) for it in rivals], models.readings)
        table = rivals[best].in_full(context)
    if table and (
        context.listed
        or models.belonging.probability(signs_of_domain(table, context) | signs_of_reading(chance)) >= 0.5
    ):
        return with_links(table, context)
    where = "this page" if len(context.markup) == 1 else "these pages"
    if table and chance >= 0.5:
        sample = table.record(table.rows[0])[domain.name_field]
        raise LearnError(
            f"Found no {domain.plural} on {where}: there are records such as {sample[:60]!r}, but nothing shows "
            f"that they are {domain.plural}.",
            "If they are, teach one with --field NAME=VALUE.",
        )
    raise LearnError(
        f"Found no {domain.plural} on {where}.",
        f"Give pages that list several {domain.plural} or describe one each, "
        "or teach one with --field NAME=VALUE.",
    )


def context_of(
    pages: Sequence[Page],
    domain: Domain,
    known: Known,
    models: Models,
    *,
    queries: Sequence[str] = (),
    listed: Sequence[Record] = (),
    fields: Mapping[str, Field] | None = None,
) -> SurveyContext:
    words = vocabulary_of(domain)
    asked = [frozenset(folded_words(" ".join(queries[at : at + 1]))) for at in range(len(pages[:MOST_PAGES]))]
    sheets = [PageSheet(Layout(page, query), words) for page, query in zip(pages, asked, strict=False)]
    markup = {sheet: read_markup(sheet.page, words) for sheet in sheets}
    return SurveyContext(
        words,
        fields or domain.sought,
        known,
        markup,
        {
            sheet: Known([*markup[sheet].records, *listed[at : at + 1]], domain)
            for at, sheet in enumerate(sheets)
        },
        dict(zip(sheets, asked, strict=True)),
        frozenset(values_key(record.get(domain.name_field)) for record in listed),
        models,
    )


def likeliest(rivals: Sequence[tuple[Features, bool]], weights: Weights) -> tuple[int, float]:
    """The best of some readings, each with whether it is of detail pages; and the chance that its kind is right."""
    odds = chances(weights, [features for features, _ in rivals])
    best = odds.index(max(odds))
    return best, sum(
        chance for chance, (_, detail) in zip(odds, rivals, strict=True) if detail == rivals[best][1]
    )
