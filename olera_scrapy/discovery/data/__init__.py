"""Rules for documents that are JSON or XML."""

from collections.abc import Sequence

from olera_scrapy.discovery.data.belonging import belongs
from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.naming import NamedPlace, name_fields
from olera_scrapy.discovery.data.places import places
from olera_scrapy.discovery.data.standards import STANDARDS
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.discovery.survey import MOST_PAGES
from olera_scrapy.domain import Domain, Record
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import PathExtractor, Profile
from olera_scrapy.wrapper.paths.path import ANY


def is_data(pages: Sequence[Page]) -> bool:
    return bool(pages) and pages[0].kind != "html"


def discover_data(
    pages: Sequence[Page],
    domain: Domain,
    known: Known,
    *,
    queries: Sequence[str] = (),
    listed: Sequence[Record] = (),
    single: bool | None = None,
) -> PathExtractor:
    """As `discover`. Raises UnreadableError for a broken document."""
    pages = pages[:MOST_PAGES]
    for standard in STANDARDS:
        if fixed := standard(pages, domain):
            return profiled(fixed, pages)
    best = best_place(pages, Judge(domain, known, queries, listed), True if listed else single, bool(listed))
    sure = {name: Profile(0, round(it.named.confidence, 2)) for name, it in best.fields.items()}
    return profiled(PathExtractor((best.group,), profiles=sure), pages)


def best_place(
    pages: Sequence[Page], judge: Judge, single: bool | None, is_listed: bool = False
) -> NamedPlace:
    """Of pages that a list has led to, it is known already that they are the domain's."""
    named = [
        found
        for place in places(pages, single=single)
        if not place.is_aside and (found := name_fields(place, judge))
    ]
    named.sort(key=lambda it: -it.worth)
    own = [it for it in named if is_listed or belongs(it, judge, pages[0].url)]
    if not own:
        raise _refusal(named, pages, judge.domain)
    return next(it for it in own if not any(_is_part_of(it, other) for other in own))


def _is_part_of(inner: NamedPlace, outer: NamedPlace) -> bool:
    """What is listed inside a record with an identifier of its own is its chapters, or other works."""
    start = outer.place.records
    is_identified = any(it.field.role == "identifier" and not it.leaf.in_list for it in outer.fields.values())
    steps = inner.place.records[len(start) :] if inner.place.records[: len(start)] == start else ()
    is_own_part = any(it.leaf.path[: len(steps)] == steps for it in outer.fields.values())
    return is_identified and not is_own_part and steps[0].key is not ANY


def _refusal(named: Sequence[NamedPlace], pages: Sequence[Page], domain: Domain) -> LearnError:
    cause = f"Found no {domain.plural} in this {pages[0].kind.upper()}"
    if not named:
        return LearnError(
            f"{cause}.", f"Give a document that holds {domain.plural}, or teach one with --field NAME=VALUE."
        )
    sample = named[0].fields[domain.name_field].named.column.firsts[0].value
    return LearnError(
        f"{cause}: there are records such as {sample[:60]!r}, but nothing shows that they are {domain.plural}.",
        "If they are, teach one with --field NAME=VALUE.",
    )
