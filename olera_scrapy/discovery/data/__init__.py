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
    sure = {name: Profile(0, round(it.confidence, 2)) for name, it in best.fields.items()}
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
    best = next((it for it in named if is_listed or belongs(it, judge, pages[0].url)), None)
    if best is None:
        raise _refusal(named, pages, judge.domain)
    return best


def _refusal(named: Sequence[NamedPlace], pages: Sequence[Page], domain: Domain) -> LearnError:
    cause = f"Found no {domain.plural} in this {pages[0].kind.upper()}"
    if not named:
        return LearnError(
            f"{cause}.", f"Give a document that holds {domain.plural}, or teach one with --field NAME=VALUE."
        )
    sample = named[0].fields[domain.name_field].column.firsts[0].value
    return LearnError(
        f"{cause}: there are records such as {sample[:60]!r}, but nothing shows that they are {domain.plural}.",
        "If they are, teach one with --field NAME=VALUE.",
    )
