"""Learning the records of a text that has no tags."""

from __future__ import annotations

from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper.extract.plain_text import TextFinder, text_symbols
from olera_scrapy.wrapper.learn.drill_down import aligned_drill
from olera_scrapy.wrapper.signature import MAX_COLUMNS, Column, Slot, Template


def learn_text(block: str, texts: list[str], encoding: str, threshold: float) -> Template:
    """The template of an enclosed piece of plain text."""

    def template(rows: list[str]) -> Template:
        drill = aligned_drill([text_symbols(encoding, row)[0] for row in rows])
        return Template((Column(slots=(Slot(encoding=encoding, drill=drill),)),), encoding, threshold)

    if not 2 <= len(text_symbols(encoding, block)[0]) <= MAX_COLUMNS // 4:
        raise LearnError(
            f"The encoding {encoding!r} finds no pattern in this block. Choose another of the two."
        )
    finder = TextFinder(template([block]))
    return template([block, *(match.parts[0] for text in texts for match in finder.find(text))])
