"""Values that tell which field a box searches, and what the answers to them prove."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.domain.model import Field
from olera_scrapy.domain.text import as_list
from olera_scrapy.planner.terms import field_terms

ROLES = ("name", "creator", "identifier")
_WORDY = ("text", "texts", "people")
_SHARE = 0.5
_BEST_HITS = 3
# Shorter words may be ignored, and longer ones are often two that have run together.
_SHORTEST, _LONGEST = 4, 12


@dataclass(frozen=True)
class Telling:
    """A value that the known records have in one field only."""

    concept: str
    field: Field
    value: str
    record: Record

    def is_in(self, record: Record) -> bool:
        return self.value in _terms(record, self.field)


def telling_values(domain: Domain, records: Sequence[Record]) -> list[Telling]:
    """One for each concept that the records allow: the name, the creator and the identifier first."""
    fields = {
        concept.name: domain.fields[concept.fields[0]]
        for concept in domain.concepts.values()
        if len(concept.fields) == 1
    }
    counts = {
        field.name: Counter(term for record in records for term in set(_terms(record, field)))
        for field in fields.values()
    }
    found = []
    for concept, field in fields.items():
        own, others = counts[field.name], [count for name, count in counts.items() if name != field.name]
        usable = [term for term in own if _is_word(term) and not any(term in count for count in others)]
        if usable and (field.kind in _WORDY or field.role == "identifier"):
            value = min(usable, key=lambda term: (own[term], len(term) > _LONGEST, -len(term), term))
            holder = next(record for record in records if value in _terms(record, field))
            found.append(Telling(concept, field, value, holder))
    return sorted(
        found, key=lambda one: ROLES.index(one.field.role) if one.field.role in ROLES else len(ROLES)
    )


def _terms(record: Record, field: Field) -> list[str]:
    return as_list(record.get(field.name)) if field.role == "identifier" else field_terms(record, field)


def _is_word(term: str) -> bool:
    """Two Chinese or Japanese characters are one."""
    return len(term) >= _SHORTEST or (len(term) > 1 and term[0] >= "\u3040")


def searched_concept(domain: Domain, answers: Sequence[tuple[Telling, Mapping[int, Record]]]) -> str | None:
    """What a box searches, given the records that it found for each value, by key and in the page's order."""

    def is_met(telling: Telling, records: Mapping[int, Record]) -> bool:
        return bool(records) and sum(map(telling.is_in, records.values())) >= _SHARE * len(records)

    hits = []
    for telling, records in answers:
        # A box that is ignored gets the same page for every value, and a known record may well be on it.
        alike = [
            (other, shown)
            for other, shown in answers
            if other is not telling and shown.keys() == records.keys()
        ]
        if not all(is_met(*answer) for answer in alike):
            continue
        # A lenient search adds near matches after the true ones.
        leads = len(answers) > 1 and any(map(telling.is_in, list(records.values())[:_BEST_HITS]))
        if is_met(telling, records) or (leads and not alike):
            hits.append(telling.concept)
    return KEYWORD if len(hits) > 1 and KEYWORD in domain.concepts else next(iter(hits), None)
