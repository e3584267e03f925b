"""Why a field got its column, or none."""

from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.discovery.data import best_place, is_data
from olera_scrapy.discovery.data.claims import Claim
from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.models import BIAS, chances, shipped, sort_of
from olera_scrapy.discovery.naming import read_columns, rivals_for
from olera_scrapy.discovery.survey import best_table, context_of
from olera_scrapy.domain import Domain
from olera_scrapy.page import Page

_SHOWN = 3


@dataclass(frozen=True)
class Candidate:
    values: Sequence[str]
    """One of each record that has any."""
    chance: float
    evidence: Sequence[tuple[str, float]]
    """What each feature adds to the log-odds, the weightiest first."""


def candidates(
    pages: Sequence[Page], domain: Domain, fields: Sequence[str], single: bool | None
) -> dict[str, list[Candidate]]:
    """For each field, the likeliest columns of the visible text. Raises LearnError if that holds no records."""
    if is_data(pages):
        claims = best_place(pages, Judge(domain, Known([], domain)), single).claims
        return {name: [_of_claim(it) for it in claims if it.field.name == name][:_SHOWN] for name in fields}
    context = context_of(pages, domain, Known([], domain), shipped())
    table = best_table(context, single)
    columns = read_columns(table.regions, context, detail=table.detail)
    found = {}
    for field in (domain.fields[name] for name in fields):
        weights = context.models.fields[sort_of(field)]
        name = None if field.role == "name" else table.fields[table.name_field].column
        rivals = rivals_for(field, columns, name)
        odds = chances(weights, [features for _, features in rivals])
        alike: dict[tuple[str, ...], Candidate] = {}
        for chance, (column, features) in sorted(zip(odds, rivals, strict=True), key=lambda it: -it[0]):
            values = tuple(cell.value for cell in column.firsts)
            evidence = [it for it in weights.evidence(features) if it[0] != BIAS]
            first = alike.get(values, Candidate(values, 0, evidence))
            alike[values] = Candidate(values, first.chance + chance, first.evidence)
        found[field.name] = sorted(alike.values(), key=lambda it: -it.chance)[:_SHOWN]
    return found


def _of_claim(claim: Claim) -> Candidate:
    named = claim.named
    evidence = shipped().fields[sort_of(claim.field)].evidence(named.features)
    values = [cell.value for cell in named.column.firsts]
    return Candidate(values, named.confidence, [it for it in evidence if it[0] != BIAS])
