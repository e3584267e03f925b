"""What the embedded data of some pages says of their records, and how far each value can be believed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from olera_scrapy.discovery.embedded.own_words import OwnWords
from olera_scrapy.discovery.embedded.places import Place, script_places, stated_places
from olera_scrapy.discovery.embedded.shown import Shown
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.availability import IN_STOCK, OUT_OF_STOCK, PRE_ORDER
from olera_scrapy.domain.text import as_list, folded_words, has_letters
from olera_scrapy.domain.values import normalise
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.html.text import title_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper.paths.extractor import headings_of
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup, headed, key_of
from olera_scrapy.wrapper.paths.path import select
from olera_scrapy.wrapper.paths.readings import texts_of

CONFIRMED = 0.87
"""The belief in a value that follows a standard, and that the page shows too."""
_LABELLED = 0.99
_BELIEF = {"typed": (0.9, 0.95), "tags": (0.7, 0.88), "named": (0.65, 0.85), "loose": (0.55, 0.7)}
"""In a value that the page does not show, and in one that it shows."""
_UNSHOWN_PRICE = 0.12
_ONE_OF_SEVERAL = 0.1
_FORMER_PRICE = 0.3
_WORDY_CODE = 0.6
_UNSHOWN_KINDS = ("url", "image", "prose", "currency", "availability", "language")
_THINGS_JUDGED = 12
_SHORTEST_CODE = 3


@dataclass(frozen=True)
class FieldWay:
    """One way to read a field."""

    place: Place
    path: FieldPath
    belief: float


@dataclass(frozen=True, eq=False)
class PlaceRecords:
    """The records at one place."""

    place: Place
    things: Mapping[Page, Sequence[Sequence[Any]]]
    """For each record of each page, the objects that describe it."""
    ways: Mapping[str, FieldWay]
    single: bool

    def records(self, page: Page) -> list[Record]:
        group = PathGroup(self.place.records, {name: way.path for name, way in self.ways.items()})
        return [group.record(*it) for it in self.things.get(page, ())]

    @property
    def count(self) -> int:
        return sum(map(len, self.things.values()))


class EmbeddedReading:
    def __init__(self, pages: Sequence[Page], domain: Domain, *, scripts: bool = True):
        self.pages, self.domain, words = pages, domain, vocabulary_of(domain)
        self.shown = {page: Shown(page, words) for page in pages}
        self.own_words = {page: OwnWords(page, domain) for page in pages}
        self._headings = {page: headings_of(page) for page in pages}
        self._places = [*stated_places(pages, words), *(script_places(pages, words) if scripts else ())]

    @cached_property
    def subjects(self) -> list[PlaceRecords]:
        """The places that describe what most of the pages are about."""
        found = []
        for place in self._places:
            things = {page: [own] for page in self.pages if (own := self._subject(place, page))}
            if 2 * len(things) > len(self.pages) and (finding := self._find(place, things, single=True)):
                found.append(finding)
        return found

    @cached_property
    def lists(self) -> list[PlaceRecords]:
        """The places at which some page has several named things, the fullest first."""
        found = []
        for place in (place for place in self._places if place.key):
            things = {page: place.group.things(Embedded(page)) for page in self.pages}
            if any(len(self._names(place, own)) > 1 for own in things.values()):
                finding = self._find(
                    place, {page: [[it] for it in own] for page, own in things.items() if own}, single=False
                )
                found += [finding] if finding and place.key in finding.ways else []
        return sorted(found, key=lambda it: (it.place.standing != "typed", -it.count * len(it.ways)))

    def is_own(self, finding: PlaceRecords) -> bool:
        """Whether the data alone shows that these are records of the domain."""
        fields = [self.domain.fields[name] for name in finding.ways]
        if self.domain.name_field not in finding.ways:
            return False
        if any(field.kind == "isbn" for field in fields):
            return True
        if finding.place.standing != "typed":
            return finding.place.own and any(map(is_telling, fields))
        is_for_sale = any(field.kind == "price" for field in fields)
        return finding.place.own or (
            is_for_sale and all(self._is_called_so(finding, it) for it in finding.things)
        )

    def _is_called_so(self, finding: PlaceRecords, page: Page) -> bool:
        """A shop's "Product" is a book if the page's title or address speaks of books, or many names do."""
        names = [str(record.get(self.domain.name_field, "")) for record in finding.records(page)]
        is_called = vocabulary_of(self.domain).names_domain
        if is_called(f"{title_of(page).replace(names[0], '')} {page.url.partition('?')[0]}".lower()):
            return True
        return len(names) > 2 and 3 * sum(is_called(name.lower()) for name in names) > len(names)

    def is_headed(self, finding: PlaceRecords) -> bool:
        """Whether the pages are headed with their record's name, or have no heading that says otherwise."""
        names = (
            (page, it.get(self.domain.name_field)) for page in finding.things for it in finding.records(page)
        )
        return all(not self._headings[page] or self._is_heading(name, page) for page, name in names)

    def _is_heading(self, name: str | list[str] | None, page: Page) -> bool:
        """A shop may word its heading a little differently."""
        own = set(key_of(name).split())
        headings = (set(folded_words(heading)) for heading in self._headings[page])
        return any(2 * len(own & words) > max(len(own), len(words)) for words in headings) or bool(
            headed([key_of(name)], self._headings[page])
        )

    def _subject(self, place: Place, page: Page) -> list[Any]:
        if not place.key:
            things = select(place.records, Embedded(page))
            return things if place.standing == "loose" or len(things) == 1 else []
        things = place.group.subject(Embedded(page), lambda: self._headings[page])
        # A script may hold anything, such as the one product in the basket.
        is_stray = place.standing == "named" and things
        return (
            []
            if is_stray and not self._is_heading(place.fields[place.key][0].values(*things), page)
            else things
        )

    def _names(self, place: Place, things: Sequence[Any]) -> set[str]:
        return {key_of(place.fields[place.key][0].values(thing)) for thing in things[: 4 * _THINGS_JUDGED]}

    def _find(
        self, place: Place, things: Mapping[Page, Sequence[Sequence[Any]]], *, single: bool
    ) -> PlaceRecords | None:
        judged = [(page, it) for page, own in things.items() for it in own]
        judged = judged[:: max(1, len(judged) // _THINGS_JUDGED)]
        ways = {}
        for name, paths in place.fields.items():
            field = self.domain.fields[name]
            options = []
            for rank, path in enumerate(variant for it in paths for variant in _variants(field, it)):
                found = [(page, it, values) for page, it in judged if (values := path.values(*it))]
                beliefs = [self._belief(place, field, path, *one) for one in found]
                if beliefs and 2 * sum(map(bool, beliefs)) > len(beliefs):
                    options.append(FieldWay(place, path, fmean(beliefs) - rank / 1000))
            if options:
                ways[name] = max(options, key=lambda way: way.belief)
        return PlaceRecords(place, things, ways, single) if ways else None

    def _belief(
        self,
        place: Place,
        field: Field,
        path: FieldPath,
        page: Page,
        things: Sequence[Any],
        values: list[str],
    ) -> float:
        """0 for a value that is not to be read at all."""
        shown, value = self.shown[page], values[0]
        unshown_belief, shown_belief = _BELIEF[place.standing]
        if not _is_valid(field, values, place, page, self.domain):
            return 0.0
        is_one_of_several = field.kind in ("price", "code", "isbn") and _are_several(path, things)
        if is_one_of_several and place.standing == "loose":
            return 0.0
        if field.kind == "price":
            return _in_price(
                place, path, value, shown
            ) - _ONE_OF_SEVERAL * is_one_of_several * shown.has_price(value)
        if field.kind in _UNSHOWN_KINDS:
            return shown_belief
        if field.role == "name":
            is_heading = key_of(value) in map(key_of, self._headings[page][:1])
            return shown_belief if is_heading or shown.has(value) else unshown_belief
        if shown.is_labelled(field.name, value):
            return _LABELLED
        if self.own_words[page].include(field, value) or _is_of_the_page(place, path, field, value):
            return 0.0
        if field.kind == "code" and " " in value:
            return min(unshown_belief, _WORDY_CODE)
        if shown.has(value) or (field.kind == "code" and value in page.url):
            return shown_belief
        return 0.0 if place.standing == "loose" and field.kind == "isbn" else unshown_belief


def is_telling(field: Field) -> bool:
    """Any page has a name, a description, an address and a picture."""
    return field.role != "name" and field.kind not in _UNSHOWN_KINDS


def _variants(field: Field, path: FieldPath) -> Iterator[FieldPath]:
    """1999 may be cents, 1.999 may be thousands, and a title may end in the site's name."""
    yield path
    if path.read == "amount":
        yield from (replace(path, read=read) for read in ("cents", "price"))
    elif field.role == "name" and str(path.paths[0][0]) == "og:title":
        yield replace(path, read="headline")


def _is_valid(field: Field, values: list[str], place: Place, page: Page, domain: Domain) -> bool:
    if field.kind in ("url", "image") and not page.url:
        return True
    value = normalise({field.name: values}, domain, page.base_url).get(field.name)
    if not value or (field.kind != "availability" and values[0] in ("true", "false", "undefined")):
        return False
    if field.kind == "availability":
        return place.standing == "typed" or value in (IN_STOCK, OUT_OF_STOCK, PRE_ORDER)
    if field.kind == "code":
        return len(value) >= _SHORTEST_CODE and "{" not in value and value != "0" * len(value)
    # A number or an address in its place refers to the person, and does not name them.
    is_name = all(has_letters(it) and not it.startswith(("http:", "https:")) for it in as_list(value))
    return is_name or field.kind not in ("people", "text", "texts") or field.role == "name"


def _are_several(path: FieldPath, things: Sequence[Any]) -> bool:
    found = (set(texts_of(select(one, list(things)))) for one in path.paths)
    return len(next(filter(None, found), ())) > 1


def _in_price(place: Place, path: FieldPath, value: str, shown: Shown) -> float:
    unshown_belief, shown_belief = _BELIEF[place.standing]
    if shown.has_price(value):
        return shown_belief
    if shown.has_former_price(value):
        return _FORMER_PRICE
    # No standard says whether a script's whole number counts units or cents.
    is_whole = path.read != "cents" and value.endswith(".00")
    is_plain = place.standing in ("typed", "tags") or (place.standing == "named" and not is_whole)
    is_as_written = any(path in ways for ways in place.fields.values())
    return unshown_belief - _UNSHOWN_PRICE if is_plain and is_as_written else 0.0


def _is_of_the_page(place: Place, path: FieldPath, field: Field, value: str) -> bool:
    """Dublin Core tags describe the page, unless its type is the record's. No record has a time of day."""
    if place.standing != "tags" or field.kind == "isbn" or not str(path.paths[0][0]).startswith("dc"):
        return False
    return not place.own or (field.kind == "date" and ":" in value)
