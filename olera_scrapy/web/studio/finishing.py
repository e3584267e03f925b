"""From the signatures that a person has worked on to those that are saved."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Extractor, learn_extractor
from olera_scrapy.wrapper.workbench.blank_slots import lean


def finished(extractor: Extractor, pages: Sequence[Page], *, relearn: bool) -> Extractor:
    """The form that does best on other pages, of those that read on these all that the spreadsheet shows.

    With `relearn`, the spreadsheet's records are examples for the learner, which finds what repeats.
    """
    shown = [extractor.extract(page) for page in pages]
    for rival in _rivals(extractor, pages, shown, relearn):
        if all(_reads(rival.extract(page), own) for page, own in zip(pages, shown, strict=True)):
            return rival
    return extractor


def _rivals(
    extractor: Extractor, pages: Sequence[Page], shown: Sequence[list[Record]], relearn: bool
) -> Iterator[Extractor]:
    examples = [Example(max(own, key=_size), number) for number, own in enumerate(shown) if own]
    if relearn and examples:
        examples.sort(key=lambda it: -_size(it.values))
        with suppress(LearnError):
            learned = learn_extractor(pages, examples, single=extractor.single, strict=False)
            yield from [learned] * (set(learned.fields) == set(extractor.fields))
    yield lean(extractor)


def _size(record: Mapping[str, object]) -> int:
    return 100 * len(record) + sum(len(as_list(it)) for it in record.values())


def _reads(records: Sequence[Record], shown: Sequence[Record]) -> bool:
    """The same records, though a list may be longer."""
    return len(records) == len(shown) and all(
        one.keys() == other.keys()
        and all({*as_list(it)} <= {*as_list(one[name])} for name, it in other.items())
        for one, other in zip(records, shown, strict=True)
    )
