"""Learning a template from an enclosed block alone, before any slot has a name."""

from dataclasses import replace

from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper.encoding import scheme_named
from olera_scrapy.wrapper.extract.lists import ListFinder
from olera_scrapy.wrapper.extract.plain_text import TextFinder
from olera_scrapy.wrapper.extract.reader import BlockMatch
from olera_scrapy.wrapper.extract.slots import encode
from olera_scrapy.wrapper.learn.blocks import in_like_places
from olera_scrapy.wrapper.learn.drill_down import aligned_drill
from olera_scrapy.wrapper.learn.first_signature import PlacedExample
from olera_scrapy.wrapper.learn.generalise import generalise, row_of
from olera_scrapy.wrapper.learn.improve import PROVEN
from olera_scrapy.wrapper.learn.lists import Trial, best_trial, learn_list, looks_listed
from olera_scrapy.wrapper.learn.separators import learn_from_first, with_first_record
from olera_scrapy.wrapper.learn.single_records import enclosed_once
from olera_scrapy.wrapper.signature import MAX_COLUMNS, Column, Slot, Template
from olera_scrapy.wrapper.symbols import Symbol, semantic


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


def _count(trial: Trial) -> int:
    return len(trial.matches) if trial.is_list else 0


def _own_match(trial: Trial, example: PlacedExample) -> BlockMatch | None:
    document = example.document
    own = (rows for rows, it in zip(trial.rows, trial.example.documents, strict=False) if it is document)
    rows = trial.rows[0] if len(trial.rows) == 1 else next(own, [])
    return next((it for it in rows if it.start <= document.starts[example.first] < it.end), None)


def _by_usual_record(example: PlacedExample) -> Trial | None:
    """The list that a like element of middling size finds. A record with more lines than most is a poor measure."""
    document, ends = example.document, example.document.tree.ends
    if not example.first < example.last == ends[example.first]:
        return None
    names = semantic(document.symbol(example.first).marks)
    places = map(document.token_at, sorted(in_like_places(document, document, example.first)))
    peers = [it for it in places if semantic(document.symbol(it).marks) == names]
    # With no class to go by, a far smaller element is another thing.
    least = 0 if names else 0.4
    smaller = [it for it in peers if least < (ends[it] - it) / (example.last - example.first) < 1]
    for peer in sorted(smaller, key=lambda it: ends[it] - it)[len(smaller) // 2 :][:1]:
        trial = best_trial([replace(example, enclosed=(peer, ends[peer]))])
        if trial and trial.is_list and trial.block.first == peer and _own_match(trial, example):
            return trial
    return None


def _finding(template: Template, trial: Trial, example: PlacedExample) -> Template:
    """The template, loosened if it does not find the very block that was enclosed."""
    own, html = _own_match(trial, example), example.document.html
    if not own or any(it.start < own.end and own.start < it.end for it in ListFinder(template).find(html)):
        return template
    signature = generalise(template.signature, [row_of(own)], proven=PROVEN, listed=True)
    return Template(signature, template.encoding, trial.template.threshold, span=template.span)


def learn_block(example: PlacedExample, single: bool | None) -> Template:
    """The template of an enclosed piece of HTML."""
    trial = None if single else best_trial([example])
    if not single and (usual := _by_usual_record(example)) and (not trial or _count(usual) > _count(trial)):
        trial = usual
    if not (single or (trial and trial.is_list)) and (first := learn_from_first(example)):
        return first
    if trial and (trial.is_list or single is False or looks_listed(trial)):
        return with_first_record(_finding(learn_list(trial), trial, example), example.documents)
    if example.last - example.first > MAX_COLUMNS // 2:
        raise LearnError(f"The block has more than {MAX_COLUMNS // 2:,} tags and texts. Enclose it in parts.")
    for context in (2, 8, 30):
        start, end = max(0, example.first - context), min(len(example.document.tokens) - 1, example.last + 2)
        if template := enclosed_once(example, start, end, common=context == 30):
            return template
    raise LearnError("Nothing in or before the block marks its place on the page. Enclose more.")
