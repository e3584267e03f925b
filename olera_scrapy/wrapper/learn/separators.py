"""Lists whose records start with text, and have only a `<br>`, `<hr>` or `<p>` between them.

The signature starts with that separator, which the first record of each page lacks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from olera_scrapy.html.markup import SEPARATORS
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.lists import ListFinder
from olera_scrapy.wrapper.extract.reader import BlockReader
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.first_signature import PlacedExample, label_of
from olera_scrapy.wrapper.learn.lists import Trial, best_trial, learn_list
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import TEXT

_REACH = 30


def learn_from_first(example: PlacedExample) -> Template | None:
    """The template, if the example is the first record of such a list. It is lent a separator to learn by."""
    for lent, separator in _with_separator(example):
        trial = best_trial([lent])
        if trial and trial.block.first == separator and _is_plainly_list(trial):
            return replace(learn_list(trial), separated=True)
    return None


def _is_plainly_list(trial: Trial) -> bool:
    """The lines of an address are no list of their own."""
    whole = max(sum(trial.filled(match) == 1 for match in page) for page in trial.rows)
    return trial.is_list and whole >= (3 if len(trial.fields) > 1 else 8)


def _with_separator(example: PlacedExample) -> Iterator[tuple[PlacedExample, int]]:
    document, tree, first = example.document, example.document.tree, example.first
    if example.targets:
        label = label_of(example, first, min(example.targets, key=lambda it: it.first).name)
        first = label if label is not None and tree.holds(tree.parents[label], example.last) else first
    parent = tree.parents[first]
    if document.tokens[first] != TEXT or not tree.holds(parent, example.last):
        return
    after = range(example.last + 1, min(len(document.tokens), example.last + _REACH))
    found = {document.tokens[index] for index in after if tree.parents[index] == parent}
    targets = [replace(it, first=it.first + 1, last=it.last + 1) for it in example.targets]
    enclosed = example.enclosed and (example.first + 1, example.last + 1)
    # A record may have line breaks of its own, so these come last.
    for separator in (it for it in ("<hr>", "<p>", "<br>") if it in found):
        html = document.html[: document.starts[first]] + separator + document.html[document.starts[first] :]
        lent = Document(Page(html, document.page.url), document.encoding)
        pages = [lent if it is document else it for it in example.documents]
        yield replace(example, document=lent, documents=pages, targets=targets, enclosed=enclosed), first


def with_first_record(template: Template, documents: Sequence[Document]) -> Template:
    """The template as `separated`, if that finds one more record at the top of every list."""
    head = [column.token for column in template.signature[:2]]
    if head[0] not in SEPARATORS or head[1:] != [TEXT]:
        return template
    separated, reader = replace(template, separated=True), BlockReader(template)
    firsts = []
    for document in documents:
        usual, more = (ListFinder(it, reader).find(document.html) for it in (template, separated))
        if usual and more[0].start == usual[0].start:
            return template
        firsts += [tuple(more[0].values())] if usual else []
    return template if len(firsts) > 2 and len(set(firsts)) == 1 else separated
