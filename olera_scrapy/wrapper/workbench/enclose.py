"""Ways to say which block to enclose. Each gives its start and end in `page.html`."""

from olera_scrapy.errors import LearnError
from olera_scrapy.html.markup import is_closer
from olera_scrapy.page import Page
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.locator import Locator, Occurrence

_NUMBER = "data-olera-token"


def block_by_css(page: Page, css: str) -> tuple[int, int]:
    """The first element that the selector picks. "dt, dd" goes from the first `dt` to the `dd` after it."""
    from cssselect import HTMLTranslator, SelectorError, parse
    from lxml.etree import XPathError

    document = Document(page)
    # lxml does not say where in the source an element is, so each tag is given its number.
    numbered = []
    for index, token in enumerate(document.tokens):
        raw = document.raw(index)
        if token and token != "<!>" and not is_closer(token):
            raw = f'{raw[: len(token) - 1]} {_NUMBER}="{index}"{raw[len(token) - 1 :]}'
        numbered.append(raw)
    tree = Page("".join(numbered), page.url).tree
    try:
        found = [tree.xpath(HTMLTranslator().selector_to_xpath(selector)) for selector in parse(css)]
    except (SelectorError, XPathError, ValueError, RecursionError) as error:
        raise LearnError(f"{css!r} is no CSS selector that can be used: {error}. Correct it.") from None
    picked: list[int] = []
    for elements in found:
        numbers = (int(it.get(_NUMBER)) for it in elements if it.get(_NUMBER, "").isdigit())
        number = next((it for it in numbers if not picked or it > picked[-1]), None)
        if number is None:
            raise LearnError(f"{css!r} selects nothing on the page. Check it against the saved HTML.")
        picked.append(number)
    last = max(document.tree.ends[index] for index in picked)
    return document.source.to_original(document.starts[picked[0]], document.ends[last])


def block_by_text(page: Page, first: str, last: str) -> tuple[int, int]:
    """The shortest stretch that starts with one text and ends with the other."""
    if not first.strip() or not last.strip():
        raise LearnError("A block needs both its first and its last text. Give both.")
    document = Document(page)
    locator = Locator(document)
    heads, tails = (
        sorted(locator.find(name, text), key=lambda it: it.cost)[:300]
        for name, text in (("first text", first), ("last text", last))
    )

    def cost(pair: tuple[Occurrence, Occurrence]) -> float:
        return pair[0].cost + pair[1].cost + (pair[1].last - pair[0].first) / 20

    pairs = [
        (head, tail)
        for head in heads
        for tail in tails
        if (head.first, head.start) <= (tail.first, tail.start)
    ]
    if not pairs:
        raise LearnError(f"{last!r} does not come after {first!r} on the page. Swap them.")
    head, tail = min(pairs, key=cost)
    return document.text_span(head.first, head.start, 1)[0], document.text_span(
        tail.first, tail.start, tail.length
    )[1]
