"""Choosing each of a book's values by agreement between its sources. Each site has one vote."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.integrate.credits import fuse_people
from olera_scrapy.integrate.persons import parse_name, same_person


@dataclass(frozen=True)
class Fused:
    values: Record
    sources: dict[str, list[str]]
    """For each field, the sites that back its value."""


def fuse(claims: Sequence[tuple[str, Record]], domain: Domain) -> Fused:
    """The best values from (site, values) pairs in any order, without offers and unknown fields."""
    values: Record = {}
    sources = {}
    for name, field in domain.fields.items():
        given = [(site, record[name]) for site, record in claims if name in record]
        if not given or field.role == "offer":
            continue
        if all(value == given[0][1] for _, value in given):
            values[name], sites = given[0][1], {site for site, _ in given}
        elif field.kind == "people":
            values[name], sites = fuse_people([(site, as_list(value)) for site, value in given])
        elif field.kind == "texts":
            values[name], sites = _united([(site, as_list(value)) for site, value in given])
        else:
            parts = _PARTS.get(field.kind, lambda text: [text])
            values[name], sites = _elected([(site, str(value)) for site, value in given], parts)
        sources[name] = sorted(sites)
    creator, helper = domain.field_for("creator") or "", domain.contributor_field or ""
    if len(claims) > 1 and helper in values and isinstance(people := values.get(creator), list):
        values[creator] = people[:1] + [
            it
            for it in people[1:]
            if not any(_only_helped(it, record, creator, helper) for _, record in claims)
        ]
    return Fused(values, sources)


def _only_helped(person: str, record: Record, creator: str, helper: str) -> bool:
    """A source that gives roles knows better than one that lists the translator as a second author."""
    name = parse_name(person)
    made, helped = (
        any(same_person(name, parse_name(it)) for it in as_list(record.get(field))[:50])
        for field in (creator, helper)
    )
    return helped and not made and creator in record


_PARTS: dict[str, Callable[[str], list[str]]] = {
    "text": folded_words,
    "prose": folded_words,
    "date": lambda text: text.split("-"),
}


def _elected(given: list[tuple[str, str]], parts: Callable[[str], list[str]]) -> tuple[str, set[str]]:
    """A value is backed by the same value and by its beginning: 2006 backs 2006-03, a title its subtitle."""
    sites: dict[tuple[str, ...], set[str]] = defaultdict(set)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for site, text in set(given):
        sites[key := tuple(parts(text))].add(site)
        spellings[key][text] += 1
    backers = {
        key: {site for other in sites if key[: len(other)] == other for site in sites[other]} for key in sites
    }
    # One site's addition, such as "(used copy)", does not outvote a longer title that several agree on.
    best = max(sites, key=lambda key: (len(backers[key]), len(sites[key]), len(key), key))
    agreed = [key for key in sites if best[: len(key)] == key and len(sites[key]) > 1]
    if len(sites[best]) == 1 and (len(agreed) > 1 or any(len(sites[key]) > 3 for key in agreed)):
        best = max(agreed, key=len)
        backers[best] |= {site for key in sites if key[: len(best)] == best for site in sites[key]}
    counts = spellings[best]
    return max(
        counts, key=lambda text: (not text.isupper() and not text.islower(), counts[text], text)
    ), backers[best]


def _united(given: list[tuple[str, list[str]]]) -> tuple[list[str], set[str]]:
    votes = Counter(text for _, text in {(site, text) for site, texts in given for text in texts})
    united: dict[str, str] = {}
    for text in sorted(votes, key=lambda text: (-votes[text], text)):
        united.setdefault(text.casefold(), text)
    return list(united.values()), {site for site, _ in given}
