"""Learning a template from an enclosed block alone, before any slot has a name."""

from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper.encoding import scheme_named
from olera_scrapy.wrapper.extract.plain_text import TextFinder
from olera_scrapy.wrapper.extract.slots import encode
from olera_scrapy.wrapper.learn.drill_down import aligned_drill
from olera_scrapy.wrapper.learn.first_signature import PlacedExample
from olera_scrapy.wrapper.learn.lists import best_trial, learn_list, looks_listed
from olera_scrapy.wrapper.learn.separators import learn_from_first, with_first_record
from olera_scrapy.wrapper.learn.single_records import enclosed_once
from olera_scrapy.wrapper.signature import MAX_COLUMNS, Column, Slot, Template
from olera_scrapy.wrapper.symbols import Symbol


def learn_text(block: str, texts: list[str], encoding: str, threshold: float) -> Template:
    """The template of an enclosed piece of plain text."""
    scheme = scheme_named(encoding)

    def symbols(text: str) -> list[Symbol]:
        return encode(scheme, scheme.split(text))[0]

    def template(rows: list[str]) -> Template:
        drill = aligned_drill([symbols(row) for row in rows])
        return Template((Column(slots=(Slot(encoding=encoding, drill=drill),)),), encoding, threshold)

    if not 2 <= len(symbols(block)) <= MAX_COLUMNS // 4:
        raise LearnError(
            f"The encoding {encoding!r} finds no pattern in this block. Choose another of the two."
        )
    finder = TextFinder(template([block]))
    return template([block, *(match.parts[0] for text in texts for match in finder.find(text))])


def learn_block(example: PlacedExample, single: bool | None) -> Template:
    """The template of an enclosed piece of HTML."""
    trial = None if single else best_trial([example])
    if not (single or (trial and trial.is_list)) and (first := learn_from_first(example)):
        return first
    if trial and (trial.is_list or single is False or looks_listed(trial)):
        return with_first_record(learn_list(trial), example.documents)
    if example.last - example.first > MAX_COLUMNS // 2:
        raise LearnError(f"The block has more than {MAX_COLUMNS // 2:,} tags and texts. Enclose it in parts.")
    for context in (2, 8, 30):
        start, end = max(0, example.first - context), min(len(example.document.tokens) - 1, example.last + 2)
        if template := enclosed_once(example, start, end, common=context == 30):
            return template
    raise LearnError("Nothing in or before the block marks its place on the page. Enclose more.")
