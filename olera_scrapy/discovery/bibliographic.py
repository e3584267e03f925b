"""The fixed paths of MARC, Dublin Core and OPDS, for the fields of any domain."""

from collections.abc import Sequence

from olera_scrapy.bibliographic.opds import ATOM_PUBLISHED, is_opds, opds_publications
from olera_scrapy.bibliographic.terms import COMMON, OFFERED, term_of
from olera_scrapy.domain.model import Domain
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper import PathExtractor, RecordExtractor
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.path import PathStep
from olera_scrapy.wrapper.paths.readings import FIRST

_READ = {"people": "all", "texts": "all", "price": "amount"}
_SOURCES = ("opds", "marc", "dublin-core")
_BEFORE_OPDS = 2008


def bibliographic(pages: Sequence[Page], domain: Domain) -> PathExtractor | None:
    for page in pages:
        for source in _SOURCES:
            if any(Embedded(page)[source] or ()) and (source != "opds" or is_opds(page)):
                return fixed_paths(source, domain, pages)
    return None


def reads_standard(extractor: RecordExtractor) -> bool:
    """Its values are named by a standard, so they cannot move or swap."""
    return (
        isinstance(extractor, PathExtractor)
        and bool(extractor.paths)
        and all(it.records[0].key in _SOURCES for it in extractor.paths)
    )


def fixed_paths(source: str, domain: Domain, samples: Sequence[Page] = ()) -> PathExtractor:
    """Also for the fields that the samples lack, as a later record may have them."""
    terms, fields = COMMON | (OFFERED if source == "opds" else {}), {}
    for name, field in domain.fields.items():
        # Dublin Core's "contributor" may be anyone, and so says less than the domain's.
        if (name != domain.contributor_field or source == "marc") and (term := term_of(field, terms)):
            keys = [term]
            if term == "datePublished" and source == "opds" and _dates_are_of_publication(samples):
                keys.append(ATOM_PUBLISHED)
            fields[name] = FieldPath(tuple((PathStep(key),) for key in keys), _READ.get(field.kind, FIRST))
    return PathExtractor((PathGroup((PathStep(source),), fields),))


def _dates_are_of_publication(samples: Sequence[Page]) -> bool:
    """Entries cannot have been added over many years before there were such catalogues."""
    entries = [entry for page in samples for entry in opds_publications(page)]
    years = {int(entry[ATOM_PUBLISHED][0][:4]) for entry in entries if ATOM_PUBLISHED in entry}
    has_own = any("datePublished" in entry for entry in entries)
    return not has_own and len(years) > 1 and min(years) < _BEFORE_OPDS and max(years) - min(years) > 2
