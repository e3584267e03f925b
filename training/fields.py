"""Refit the models of a rule with no example, and cross-validate them by groups of sites.

    python -m training.fields FOLDER [--together PREFIX,PREFIX]... [--write]

docs/models.md describes the folder and the method.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from olera_scrapy import discovery
from olera_scrapy.discovery.belonging import signs_of_domain, signs_of_reading
from olera_scrapy.discovery.models import Models
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.readings import readings
from olera_scrapy.discovery.survey import likeliest
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.fitting import folds
from olera_scrapy.linear import Features, Weights
from training.choosing import Choice, fit_choices
from training.columns import column_choices, fit_fields, site_context, weight_of
from training.labelled import Site, agreement, pages_of_other_sites, read_sites
from training.made_up import made_up_sites, pages_without_books

FOLDS = 5
_STRENGTH = 0.25
_FAIR = 0.4
_MADE_UP = 700
_OTHER_PAGES = 60


@dataclass(frozen=True)
class Judged:
    """One reading of a site, by a field model that has not seen the site's group."""

    features: Features
    detail: bool
    fields: Mapping[str, tuple[float, float | None]]
    """For each labelled field, its F1 and its confidence."""
    signs: Features

    @property
    def score(self) -> float:
        return fmean([f1 for f1, _ in self.fields.values()] or [0])


def variants(site: Site) -> Iterator[Site]:
    """A site is met with one page or with several."""
    yield replace(site, pages=site.pages[:1], records=site.records[:1]) if not site.made_up else site
    if len(site.pages) > 1 and not site.made_up:
        yield site if site.detail else replace(site, pages=site.pages[1:3], records=site.records[1:3])


def judge(site: Site, fields: Mapping[str, Weights]) -> list[Judged]:
    context = site_context(site, Models(fields, Weights({}), Weights({})))
    return [
        Judged(
            it.features,
            it.table.detail,
            _scores(site, it.table, len(it.regions)),
            signs_of_domain(it.table, context),
        )
        for it in readings(context, True if site.listed else None)
    ]


def _scores(site: Site, table: RecordTable, size: int) -> dict[str, tuple[float, float | None]]:
    scores = {}
    shown = {name for page in site.records for record in page for name in record}
    for name in site.fields & (shown | table.fields.keys()):
        found = [(table.regions[row].sheet.page, as_list(table.record(row).get(name))) for row in table.rows]
        f1 = agreement(site, site.domain.fields[name], found, len(table.regions) / size)
        scores[name] = (
            f1 * (table.detail == site.detail),
            table.fields[name].confidence if name in table.fields else None,
        )
    return scores


def reading_choices(site: Site, judged: Sequence[Judged]) -> Iterator[Choice]:
    """Of a page that is labelled with its price alone, the reading as one record is right."""
    is_named = site.domain.name_field in site.fields
    scores = [it.score if is_named else float(it.detail) for it in judged]
    if site.fields and (best := max(scores, default=0)) >= _FAIR:
        right = [score >= best - 0.04 for score in scores]
        yield Choice(site.group, [it.features for it in judged], right, weight_of(site))
        wrong = [it.features for it, score in zip(judged, scores, strict=True) if score < 0.15]
        yield Choice(site.group, wrong, [False] * len(wrong), 0.2 * weight_of(site))


def chosen(judged: Sequence[Judged], weights: Weights) -> tuple[Judged, Features] | None:
    """The reading that `survey` would take, with its signs of the domain."""
    if not judged:
        return None
    at, chance = likeliest([(it.features, it.detail) for it in judged], weights)
    return judged[at], {**judged[at].signs, **signs_of_reading(chance)}


def belonging_choices(site: Site, judged: Sequence[Judged], weights: Weights) -> Iterator[Choice]:
    if best := chosen(judged, weights):
        has_records = any(site.records)
        if not has_records or best[0].score >= _FAIR or site.domain.name_field not in site.fields:
            # Users bring pages with records far more often than not.
            yield Choice(site.group, [best[1]], [has_records], weight_of(site) * (3 if has_records else 0.6))


def fit_tables(judged: Mapping[Site, Sequence[Judged]], fields: Mapping[str, Weights]) -> Models:
    cuts = fit_choices([it for site, own in judged.items() for it in reading_choices(site, own)], _STRENGTH)
    signs = [it for site, own in judged.items() for it in belonging_choices(site, own, cuts)]
    return Models(fields, cuts, fit_choices(signs, _STRENGTH))


def outcome(judged: Sequence[Judged], models: Models) -> Judged | None:
    best = chosen(judged, models.readings)
    return best[0] if best and models.belonging.probability(best[1]) >= 0.5 else None


def report(outcomes: Mapping[Site, Judged | None]) -> None:
    real = {site: it for site, it in outcomes.items() if not site.made_up}
    for domain in sorted({site.domain.name for site in real}):
        own = [it for site, it in real.items() if site.domain.name == domain and site.fields]
        print(
            f"{domain}: F1 {fmean(it.score if it else 0 for it in own):.3f}; refused {own.count(None)} of {len(own)}"
        )
    others = [it for site, it in real.items() if not any(site.records)]
    print(f"pages with no books: refused {others.count(None)} of {len(others)}")
    named = [(sure, f1) for it in real.values() if it for f1, sure in it.fields.values() if sure is not None]
    for low, high in pairwise((0, 0.7, 0.9, 0.98, 1.01)):
        if band := [pair for pair in named if low <= pair[0] < high]:
            sure, f1 = map(fmean, zip(*band, strict=True))
            print(f"confidence from {low}: {len(band)} fields, mean {sure:.2f}, F1 {f1:.2f}")


def as_no_books(site: Site) -> Site:
    return replace(site, domain=load_domain("books"), pages=site.pages[:1], records=[[]], fields=frozenset())


def cross_validate(
    sites: Sequence[Site], choices: Sequence[tuple[str, Choice]]
) -> tuple[Models, dict[Site, Judged | None]]:
    """The models fitted on all sites, and what became of each site under those that had not seen its group."""
    real = {site.group for site in sites if not site.made_up}
    fold = dict(
        zip((site.group for site in sites), folds([site.group for site in sites], FOLDS), strict=True)
    )
    judged: dict[Site, Sequence[Judged]] = {}
    for out in range(FOLDS):
        fields = fit_fields([it for it in choices if fold.get(it[1].group) != out], real)
        judged |= {site: judge(site, fields) for site in sites if fold[site.group] == out}
    outcomes = {}
    for out in range(FOLDS):
        models = fit_tables({site: it for site, it in judged.items() if fold[site.group] != out}, {})
        outcomes |= {site: outcome(it, models) for site, it in judged.items() if fold[site.group] == out}
    return fit_tables(judged, fit_fields(choices, real)), outcomes


def write(models: Models) -> None:
    fields = {
        f"{sort}: {name}": it for sort, own in models.fields.items() for name, it in own.by_feature.items()
    }
    files = {
        "fields": fields,
        "readings": models.readings.by_feature,
        "belonging": models.belonging.by_feature,
    }
    for name, weights in files.items():
        weighty = Weights({feature: it for feature, it in weights.items() if abs(it) >= 0.01})
        (Path(discovery.__file__).parent / f"{name}.json").write_text(weighty.dumps(), "utf-8")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds sites/, and may hold products/ and forms/")
    parser.add_argument("--together", action="append", default=[], help="sites that share a template")
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    args = parser.parse_args(arguments)
    real = read_sites(args.folder, [names.split(",") for names in args.together])
    for name in ("title", "author", "publisher"):
        if not any(site.domain.name == "books" and name in site.fields for site in real):
            parser.error(f"{args.folder} has no book site with a labelled {name}. See docs/models.md.")
    labelled = [
        *(it for site in real if site.fields for it in variants(site)),
        *made_up_sites(real, _MADE_UP),
    ]
    others = [
        *(as_no_books(site) for site in real if site.domain.name != "books"),
        *pages_of_other_sites(args.folder, _OTHER_PAGES),
        *pages_without_books(real, _MADE_UP // 3),
    ]
    models, outcomes = cross_validate(
        [*labelled, *others], [it for site in labelled for it in column_choices(site)]
    )
    report(outcomes)
    if args.write:
        write(models)


if __name__ == "__main__":
    main()
