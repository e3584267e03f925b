"""Examples and embedded data: a person's example may stand in it, and its own records are examples for the text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from olera_scrapy.discovery.embedded.reading import EmbeddedReading
from olera_scrapy.discovery.embedded.shown import Shown
from olera_scrapy.discovery.embedded.walk import (
    LINKED,
    Thing,
    is_in_item_list,
    objects,
    step_for,
    types_of,
    where,
)
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain
from olera_scrapy.domain.prices import parse_price
from olera_scrapy.domain.text import as_list, squeeze
from olera_scrapy.errors import LearnError
from olera_scrapy.html.embedded import IN_HTML, Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper import (
    Example,
    Extractor,
    LearnedExtractor,
    RecordExtractor,
    learn_extractor,
    parts_of,
    with_paths,
)
from olera_scrapy.wrapper.paths.extractor import headings_of
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup, headed, key_of
from olera_scrapy.wrapper.paths.path import Condition, Path, PathStep, flattened, select
from olera_scrapy.wrapper.paths.readings import FIRST, text_of

Values = Mapping[str, list[str]]

_DEEPEST = 4
"""How far inside its record a value may stand."""
_MOST_TRIED = 40
_LONGEST_PRICE = 24


def taught_by_data(reading: EmbeddedReading, group: PathGroup, threshold: float | None) -> Extractor:
    """Signatures for a list that shows more records than its data has, with one of these for the example."""
    stated = {page: [] if group.single else group.read(Embedded(page)) for page in reading.pages}
    for number, (page, records) in enumerate(stated.items()):
        shown = reading.shown[page]
        seen = (
            {name: it for name, it in one.items() if all(map(shown.has, as_list(it)))} for one in records[:8]
        )
        if not (values := max((it for it in seen if group.key in it), key=len, default=None)):
            continue
        with suppress(LearnError):
            signatures = learn_extractor(
                reading.pages, [Example(values, number)], single=False, threshold=threshold
            )
            given = {key_of(it.get(group.key)) for own in stated.values() for it in own}
            found = [it for page in reading.pages for it in signatures.extract(page)]
            # A menu may look like the list, but it has names only.
            whole = {key_of(it[group.key]) for it in found if it.keys() >= values.keys()}
            if len(values) > 1 and given < whole | (given & {key_of(it.get(group.key)) for it in found}):
                return signatures
        break
    return Extractor(())


def learn_from_examples(
    pages: Sequence[Page],
    examples: Sequence[Example],
    domain: Domain,
    *,
    base: RecordExtractor | None,
    single: bool | None,
    threshold: float | None,
) -> LearnedExtractor:
    """`learn_extractor`, with paths for the values that only the embedded data has."""
    old, paths = parts_of(base) if base else (Extractor(()), ())

    def signatures_for(some: Sequence[Example], single: bool | None) -> Extractor:
        if not some and not old.templates and (paths or examples):
            return old
        return learn_extractor(
            pages, some, base=old if old.templates else None, single=single, threshold=threshold
        )

    try:
        return with_paths(signatures_for(examples, single), paths)
    except LearnError as error:
        failure = error
    if not examples or any(not 0 <= it.page < len(pages) or it.block for it in examples):
        raise failure
    # What the text shows is read from there, if that can be done: the data may cover only some records.
    for from_text in (True, False):
        with suppress(LearnError):
            rest, groups = [], list(paths)
            for example in examples:
                shown, own = _split(example, pages[example.page], domain, single, from_text=from_text)
                rest += [replace(example, values=shown)] if shown else []
                groups += [group for group in own if group not in groups]
            if len(groups) > len(paths):
                are_single = single or (all(group.single for group in groups) if single is None else False)
                learned = with_paths(signatures_for(rest, are_single or single), tuple(groups))
                if all(_explains(learned, example, pages[example.page]) for example in examples):
                    return learned
    raise failure


def _explains(extractor: RecordExtractor, example: Example, page: Page) -> bool:
    return any(
        all(_says(as_list(record.get(name)), as_list(values)) for name, values in example.values.items())
        for record in extractor.extract(page)
    )


def _says(read: Sequence[str], wanted: Sequence[str]) -> bool:
    return len(read) == len(wanted) and all(map(_is_same, sorted(read), sorted(map(squeeze, wanted))))


def _is_same(read: str, wanted: str) -> bool:
    """A person writes 19.90 for the 19.9 of a program."""
    are_numbers = all(len(it) < _LONGEST_PRICE and it.replace(".", "", 1).isdigit() for it in (read, wanted))
    return text_of(read) == text_of(wanted) or (
        are_numbers and "." in read + wanted and parse_price(read) == parse_price(wanted)
    )


def _split(
    example: Example, page: Page, domain: Domain, single: bool | None, *, from_text: bool
) -> tuple[Values, list[PathGroup]]:
    """The values for signatures, and the paths to the others."""
    values = {name: as_list(value) for name, value in example.values.items()}
    if not all(values.values()):
        raise LearnError("A field has no value.")
    text = Shown(page, vocabulary_of(domain))
    shown = {name: own for name, own in values.items() if from_text and all(map(text.has, own))}
    found = sorted(_groups(page, values, domain), key=lambda group: -len(group.fields))
    groups: list[PathGroup] = []
    lacking = values.keys() - shown.keys()
    for group in found:
        if lacking.isdisjoint(group.fields):
            continue
        known = [name for name in group.fields if name not in lacking]
        keys = known if known else list(group.fields)
        key = domain.name_field if domain.name_field in keys else keys[0]
        things = select(group.records, Embedded(page))
        is_one = single if single is not None else len(things) == 1 or _is_subject(values, group, key, page)
        adds = bool(shown or groups)
        if adds and not known and not is_one:
            continue
        fields = {name: it for name, it in group.fields.items() if name in lacking or name == key}
        keyed = not is_one or len(things) > 1 or key == domain.name_field
        groups.append(PathGroup(group.records, fields, is_one, key if keyed else "", adds))
        lacking -= fields.keys()
    if lacking:
        raise LearnError("A value is neither in the text nor in the data.")
    return shown, groups


def _is_subject(values: Values, group: PathGroup, key: str, page: Page) -> bool:
    """The page is headed with its name, and the others at its place are not listed as results."""
    is_listed = is_in_item_list(group.records)
    return not is_listed and headed([key_of(values[key])], headings_of(page)[:1]) is not None


def _groups(page: Page, values: Values, domain: Domain) -> Iterator[PathGroup]:
    """For each object that holds some of the values, the paths to them. Of those that hold as many, the innermost."""
    for source in IN_HTML:
        holders: dict[int, tuple[Path, Thing]] = {}
        every = list(objects(Embedded(page), source))
        holding = {id(thing) for _, thing in every if _holds(thing, values)}
        for _ in range(_DEEPEST):
            for path, thing in every:
                if id(thing) not in holders and (id(thing) in holding or _has_any(thing, holding)):
                    holders[id(thing)] = (path, thing)
            holding |= holders.keys()
        for path, thing in sorted(holders.values(), key=lambda it: -len(it[0]))[:_MOST_TRIED]:
            fields = {
                name: way
                for name, own in values.items()
                if (
                    way := _way_to(
                        thing, own, name in domain.fields and domain.fields[name].kind in ("people", "texts")
                    )
                )
            }
            types = types_of(thing) if source in LINKED else []
            if fields:
                yield PathGroup(where(path, Condition("@type", tuple(types))) if types else path, fields)


def _holds(thing: Thing, values: Values) -> bool:
    texts = (text_of(it) for it in flattened(thing.values()) if not isinstance(it, Mapping))
    wanted = [squeeze(own[0]) for own in values.values()]
    return any(_is_same(text, it) or text == it.replace(".", "") for text in texts for it in wanted)


def _has_any(thing: Thing, inner: set[int]) -> bool:
    return any(id(it) in inner for it in flattened(thing.values()) if isinstance(it, Mapping))


def _way_to(thing: Thing, wanted: list[str], repeats: bool) -> FieldPath | None:
    """The shortest path that gives just these values."""
    reads = ("all",) if len(wanted) > 1 else ("all", FIRST) if repeats else (FIRST, "cents")
    level: list[Path] = [()]
    for _ in range(_DEEPEST):
        level = [(*path, step) for path in level for step in _steps(select(path, thing))][:500]
        for way in (FieldPath((path,), read) for read in reads for path in level):
            if _says(way.values(thing), wanted):
                return way
    return None


def _steps(nodes: Sequence[Any]) -> list[PathStep]:
    members = (
        (key, it) for node in nodes[:20] if isinstance(node, Mapping) for key, it in node.items() if key
    )
    steps = (step_for(key) if isinstance(it, dict) else PathStep(key) for key, it in members)
    return list(dict.fromkeys(steps))
