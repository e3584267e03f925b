"""A rule for a page's JSON, whose fields are named by what the page showed of the same records."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.data.example import learn_data
from olera_scrapy.discovery.data.keys import reader_of
from olera_scrapy.discovery.data.leaves import leaves
from olera_scrapy.discovery.known import agree
from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.sources.overheard.hearing import EXAMPLES, Showing, names_group
from olera_scrapy.sources.overheard.replay import NotReplayable
from olera_scrapy.wrapper import Example, PathExtractor
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup

_PAGES = 3
_MOST = 0.8
_SURE = 0.8
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?P<hour>[ T](?!00:00)\d\d:\d\d)?")
_BARE_DATE = re.compile(r"(?i)^(?:post_?)?date$")


class _Twin(NamedTuple):
    """One record, as the page showed it and as the JSON has it."""

    written: Record
    shown: Record
    thing: Any
    page: Page


def learn_reader(showings: Sequence[Showing], domain: Domain) -> PathExtractor:
    """Raises NotReplayable if the JSON lacks something that the page shows."""
    pages = list(dict.fromkeys(one.answer.page for one in showings))[:_PAGES]
    # Of the later ones only the names were read.
    first = max(showings, key=lambda one: max(map(len, one.records)))
    group = names_group(first, domain)
    twins = list(_twins(first, group, domain)) if group else []
    if not group or len(twins) < _MOST * len(first.records):
        raise NotReplayable("its JSON does not name the records as the page does")
    named = _named_by_json(pages, group, twins, domain)
    fields = dict(group.fields)
    for name in dict.fromkeys(name for twin in twins for name in twin.shown if name not in fields):
        own = [twin for twin in twins if name in twin.shown]
        ways = _ways(name, own, group, named, domain)
        if way := next((way for way in ways if _agrees(name, way, own, domain)), None):
            fields[name] = way
        elif 2 * len(own) > len(twins) and _is_missed(name, twins, named, domain):
            raise NotReplayable(f"its JSON lacks the {name} that the page shows")
        else:
            named.pop(name, None)
    taken = {way.paths for way in fields.values() if not way.template}
    # A link that the page does not offer may be the API's own, or not lead anywhere.
    named.pop(field_of_kind(domain, "url"), None)
    fields |= {
        name: way
        for name, way in named.items()
        if name not in fields and way.paths not in taken and not _is_timestamp(way, twins)
    }
    price, currency = (field_of_kind(domain, kind) for kind in ("price", "currency"))
    codes = {str(twin.shown[currency]) for twin in twins if currency in twin.shown}
    if price in fields and currency not in fields and len(codes) == 1:
        fields[currency] = replace(fields[price], template=codes.pop())
    reader = profiled(PathExtractor((replace(group, fields=fields),)), pages)
    assert isinstance(reader, PathExtractor)
    return reader


def _twins(showing: Showing, group: PathGroup, domain: Domain) -> Iterator[_Twin]:
    page, name = showing.answer.page, domain.name_field
    left = [(" ".join(group.fields[name].values(one)), one) for one in group.things(Embedded(page))]
    for record in showing.records:
        shown = normalise(record, domain, showing.turn.page.url)
        alike = [at for at, (own, _) in enumerate(left) if agree(own, shown.get(name))]
        if alike:
            at = next((at for at in alike if left[at][0] == shown[name]), alike[0])
            yield _Twin(record, shown, left.pop(at)[1], page)


def _named_by_json(
    pages: Sequence[Page], group: PathGroup, twins: Sequence[_Twin], domain: Domain
) -> dict[str, FieldPath]:
    """The fields that its keys and values leave no doubt about."""
    with suppress(LearnError):
        found = discover(pages, domain, known=[twin.shown for twin in twins], single=False)
        if isinstance(found, PathExtractor):
            sure = {name for name, one in found.profiles.items() if (one.confidence or 1) >= _SURE}
            return {name: way for name, way in _fields_from(group, found.paths[0]).items() if name in sure}
    return {}


def _fields_from(group: PathGroup, other: PathGroup) -> dict[str, FieldPath]:
    """The other's fields that can be reached from the group's records: a hit and its document are one record."""
    start, found = len(group.records), {}
    for name, way in other.fields.items():
        whole = [(*other.records, *path) for path in way.paths]
        if all(path[:start] == group.records for path in whole):
            found[name] = replace(way, paths=tuple(path[start:] for path in whole))
    return found


def _is_timestamp(way: FieldPath, twins: Sequence[_Twin]) -> bool:
    """When the entry was made: it has an hour, or is a day that is called no more than "date"."""
    days = [found for twin in twins for value in way.values(twin.thing) if (found := _DAY.match(value))]
    return any(day["hour"] for day in days) or bool(days and _BARE_DATE.search(str(way)))


def _ways(
    name: str, twins: Sequence[_Twin], group: PathGroup, named: dict[str, FieldPath], domain: Domain
) -> Iterator[FieldPath]:
    """Where the JSON's own name for a field agrees with the page, it may say more: all authors, the whole date."""
    if name in named:
        yield named[name]
    if name in (field_of_kind(domain, "url"), field_of_kind(domain, "image")):
        yield from _link_ways(str(twins[0].shown[name]), twins[0].thing, domain)
        return
    # The longest values show best whether a field has several.
    written = [twin for twin in twins if name in twin.written]
    written.sort(key=lambda twin: -len(str(twin.written[name])))
    examples = [
        Example({field: twin.written[field] for field in (domain.name_field, name)})
        for twin in written[:EXAMPLES]
    ]
    for some in (examples, *([one] for one in examples)) if examples else ():
        with suppress(LearnError):
            taught = learn_data([twins[0].page], some, domain, single=False).paths[0]
            if way := _fields_from(group, taught).get(name):
                yield way


def _link_ways(link: str, thing: Any, domain: Domain) -> Iterator[FieldPath]:
    """A script makes a record's link of one or two of its values."""
    ways = (leaf.way for leaf in leaves([thing], reader_of(domain)) if not leaf.in_list)
    parts = [(way, own[0]) for way in ways if len(own := way.values(thing)) == 1 and own[0] in link][:20]
    for way, value in sorted(parts, key=lambda part: -len(part[1])):
        before, _, after = link.rpartition(value)
        yield replace(way, template=f"{before}{{}}{after}" if before or after else "")
    for (one, first), (other, second) in permutations(parts, 2):
        head, _, after = link.rpartition(second)
        before, found, between = head.rpartition(first)
        if found and between:
            join = (one.paths[0], other.paths[0])
            yield FieldPath(((),), join=join, between=between, template=f"{before}{{}}{after}")


def _agrees(name: str, way: FieldPath, twins: Sequence[_Twin], domain: Domain) -> bool:
    kind = domain.fields[name].kind if name in domain.fields else ""

    def same(twin: _Twin) -> bool:
        read = normalise({name: way.values(twin.thing)}, domain, twin.page.url).get(name)
        if kind in ("url", "image", "price", "isbn"):
            return read == twin.shown[name]
        return bool(as_list(read)) and agree(read, twin.shown[name])

    return sum(map(same, twins)) >= _MOST * len(twins)


def _is_missed(name: str, twins: Sequence[_Twin], named: dict[str, FieldPath], domain: Domain) -> bool:
    """A link matters where only the record's own page can identify it."""
    if name == field_of_kind(domain, "url"):
        return domain.field_for("identifier") not in {*named, *twins[0].shown}
    return name not in (field_of_kind(domain, kind) for kind in ("image", "currency"))
