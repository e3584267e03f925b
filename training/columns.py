"""The examples for the field model: each labelled field of a site, with its rival columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from olera_scrapy.discovery.columns import CellColumn, line_up
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.models import BIAS, Models, sort_of
from olera_scrapy.discovery.naming import read_columns, rivals_for
from olera_scrapy.discovery.regions import Region, segmentations, whole_page
from olera_scrapy.discovery.sample import SurveyContext
from olera_scrapy.discovery.survey import context_of
from olera_scrapy.domain import Field
from olera_scrapy.linear import Features, Weights
from training.choosing import Choice, fit_choices
from training.labelled import Site, agreement

SORTS = (
    "name creator people text texts code isbn price date count currency availability language prose".split()
)
_RIGHT_ENOUGH = 0.6
_FAMILIES = {"creator": "people"} | dict.fromkeys(("texts", "availability", "language"), "text")
_SHARED_STRENGTH, _OWN_STRENGTH = 0.15, 0.5


def weight_of(site: Site) -> float:
    return 0.2 if site.made_up else 1.0


def site_context(site: Site, models: Models) -> SurveyContext:
    known = Known(site.known, site.domain)
    return context_of(site.pages, site.domain, known, models, queries=site.queries, listed=site.listed)


def column_choices(site: Site) -> Iterator[tuple[str, Choice]]:
    """Each with the sort of its field."""
    context = site_context(site, Models({}, Weights({}), Weights({})))
    sheets, naming = list(context.markup), site.domain.fields[site.domain.name_field]
    regions = [whole_page(sheet) for sheet in sheets] if site.detail else _right_cut(site, context)
    columns = read_columns(regions, context, detail=site.detail) if regions else []
    names = [column for column, _ in rivals_for(naming, columns, None)]
    if naming.name in site.fields:
        scored = [
            (_score(site, naming, it, regions), not it.firsts[0].is_attribute and not _in_head(it), it)
            for it in names
        ]
        score, _, name = max(
            scored, key=lambda it: (round(it[0], 1), it[1], _is_heading(it[2])), default=(0, 0, None)
        )
        name = name if score >= _RIGHT_ENOUGH else None
    else:
        headings = (it for it in names if _is_heading(it) and not it.firsts[0].node.in_margin)
        name = next(
            (it for it in headings if it.firsts[0].value[:12] in context.markup[sheets[0]].title), None
        )
    shown = {field for page in site.records for record in page for field in record}
    for field in (site.domain.fields[it] for it in sorted(site.fields) if name):
        rivals = rivals_for(field, columns, None if field is naming else name)
        scores = [_score(site, field, column, regions) for column, _ in rivals]
        best, features = max(scores, default=0), [it for _, it in rivals]
        if best >= _RIGHT_ENOUGH or field.name not in shown:
            # A name is wanted where it is shown, for the other fields stand by it.
            right = [
                score >= max(_RIGHT_ENOUGH, best - 0.02) and not (field is naming and _in_head(column))
                for score, (column, _) in zip(scores, rivals, strict=True)
            ]
            yield sort_of(field), Choice(site.group, features, right, weight_of(site))
        if best >= _RIGHT_ENOUGH and not site.made_up:
            # As if the site did not show the field.
            rest = [it for it, score in zip(features, scores, strict=True) if score < 0.1]
            yield (
                sort_of(field),
                Choice(
                    site.group,
                    rest,
                    [False] * len(rest),
                    0.05 if field is naming or field.kind == "price" else 0.2,
                ),
            )


def _is_heading(column: CellColumn) -> bool:
    return any(node.tag == "h1" for node in column.firsts[0].inner.lineage(3))


def _in_head(column: CellColumn) -> bool:
    return column.firsts[0].node.tag in ("title", "meta")


def _score(site: Site, field: Field, column: CellColumn, regions: Sequence[Region]) -> float:
    found = [(regions[row].sheet.page, [it.value for it in cells]) for row, cells in column.rows.items()]
    return agreement(site, field, found)


def _right_cut(site: Site, context: SurveyContext) -> Sequence[Region]:
    """The one with as many records as the labels have, and the most of their values."""
    size = sum(map(len, site.records))
    cuts = [
        it
        for it in segmentations(list(context.markup), 8)
        if 0.7 * size <= len(it) <= min(1.5 * size + 2, 200)
    ]

    def merit(regions: Sequence[Region]) -> float:
        columns = line_up(regions, max(2, len(regions) // 2))
        fields = [site.domain.fields[name] for name in site.records[0][0]]
        return sum(max((_score(site, it, column, regions) for column in columns), default=0) for it in fields)

    return cuts[0] if len(cuts) == 1 else max(cuts, key=merit, default=())


def _in_another_language(features: Features) -> Features:
    """Its labels and hint words are not known."""
    lost = ("label", "preposition", "words", "byline", "said to be", "beside another", "a way to buy")
    kept = {name: value for name, value in features.items() if not any(word in name for word in lost)}
    kept |= {name: features[name] for name in ("several words", "no words") if name in features}
    labelled = max(
        abs(features.get(it, 0))
        for it in ("label", "another field's label", "unknown label", "unknown label, but a class")
    )
    name = "unknown label, but a class" if "class" in features or "markup" in features else "unknown label"
    return kept | ({name: -labelled} if labelled else {})


def _with_bare_tags(features: Features) -> Features:
    lost = ("class", "markup", "stated", "scripts")
    return {
        name: value
        for name, value in features.items()
        if not any(word in name for word in lost) and name not in ("link", "another field's link")
    }


def fit_fields(choices: Sequence[tuple[str, Choice]], real: set[str]) -> dict[str, Weights]:
    """First one weight for each feature, then each sort's own, drawn towards that. `real` has the real groups."""
    by_sort: dict[str, list[Choice]] = defaultdict(list)
    for sort, choice in choices:
        by_sort[sort].append(choice)
        if choice.group in real:
            by_sort[sort] += [choice.changed(_in_another_language, 0.2), choice.changed(_with_bare_tags, 0.3)]
    families: dict[str, set[str]] = defaultdict(set)
    for sort, own in by_sort.items():
        for name in {name for choice in own for rival in choice.rivals for name in rival}:
            families[name].add(_FAMILIES.get(sort, sort))

    def shared_name(sort: str, name: str) -> str:
        return f"{sort} {BIAS}" if name == BIAS else name

    def prior(sort: str) -> Weights:
        """What several families of fields have, any field may have."""
        met = (name for name, own in families.items() if _FAMILIES.get(sort, sort) in own or len(own) > 2)
        return Weights({name: shared.get(shared_name(sort, name), 0) for name in met})

    pooled = [
        choice.changed(
            lambda it, sort=sort: {shared_name(sort, name): value for name, value in it.items()}, 1
        )
        for sort, own in by_sort.items()
        for choice in own
    ]
    shared = fit_choices(pooled, _SHARED_STRENGTH).by_feature
    return {sort: fit_choices(by_sort[sort], _OWN_STRENGTH, prior(sort)) for sort in SORTS}
