"""Links and selects on a result page that show more records at once."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from olera_scrapy.forms.controls import read_controls
from olera_scrapy.forms.counters import is_size_name
from olera_scrapy.forms.links import is_harmful_link
from olera_scrapy.forms.postback import change_fields
from olera_scrapy.forms.steps import Stepper, place_of
from olera_scrapy.forms.submission import Submission
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import around
from olera_scrapy.html.text import short_text
from olera_scrapy.page import Page, join_url

_ALL = 10**6
_SMALLEST = 5
_MAX_OFFERS = 100
_SIZE = re.compile(r"\D{0,20}(\d{1,5})\D{0,30}")

_Offer = tuple[int, Submission | None]
"""A size and the request for it, or None for the size that the page has."""


def find_larger_page(page: Page) -> Submission | None:
    """The request for this list with the most records a page, or None if it has that many already."""
    stepper = Stepper(page)
    offers = [*islice(_links(stepper), _MAX_OFFERS), *islice(_selects(stepper), _MAX_OFFERS)]
    offers += [
        (size, None) for name, value in stepper.here[1] if is_size_name(name) and (size := _size(value))
    ]
    current = max((size for size, step in offers if step is None), default=0)
    size, step = max(offers, key=lambda offer: offer[0], default=(0, None))
    return step if size > current else None


def _size(text: str) -> int:
    number = _SIZE.fullmatch(text)
    return int(number[1]) if number else _ALL if says("all", text) else 0


def _sets_size(url: str, size: int, stepper: Stepper) -> bool:
    path, parameters = place_of(url)
    # "All" must keep the query, or it is a filter's "All" or a link to the whole shop.
    if size == _ALL:
        kept = {
            item for item in stepper.here[1] if not is_size_name(item[0]) and not says("position", item[0])
        }
        asks_all = re.search(r"[?&](?:show_?)?all(?:=|&|$)", url, re.IGNORECASE) or any(
            is_size_name(name) and _size(value) >= 100 for name, value in parameters
        )
        return bool(asks_all) and path == stepper.here[0] and kept <= set(parameters)
    return size >= _SMALLEST and any(is_size_name(name) and value == str(size) for name, value in parameters)


def _links(stepper: Stepper) -> Iterator[_Offer]:
    for link in stepper.page.tree.iter("a"):
        if "?" not in link.get("href", ""):
            continue
        size, url = _size(short_text(link)), stepper.url_of(link)
        if size and url and _sets_size(url, size, stepper):
            if mentions("current", around(link, 2)) or url == stepper.page.url:
                yield size, None
            elif step := stepper.press(link):
                yield size, step
                yield from ((shown, None) for shown in _unlinked_sizes(link))


def _unlinked_sizes(link: HtmlElement) -> Iterator[int]:
    """The current size is often the one of the row that is no link."""
    item = link.getparent()
    row = item.getparent() if item is not None and item.tag == "li" else item
    if row is not None and len(row) <= 12:
        texts = [text.strip(" |,\xa0\n") for text in row.xpath(".//text()[not(ancestor::a)]")[:30]]
        yield from (int(text) for text in texts if text.isdecimal() and len(text) <= 4)


def _selects(stepper: Stepper) -> Iterator[_Offer]:
    for element in stepper.page.tree.iter("select"):
        name = element.get("name", "")
        if not is_size_name(f"{name.rpartition('$')[2]} {element.get('id', '')}"):
            continue
        control = read_controls([element])[0]
        sizes = {_size(option.label): option for option in control.options if not option.disabled}
        if len(sizes) < 2 or min(sizes) < _SMALLEST:
            continue
        yield from ((size, None) for size, option in sizes.items() if option.selected)
        size, value = max(sizes), sizes[max(sizes)].value
        step = None
        if "?" in value:
            url = join_url(stepper.page.base_url, value) or ""
            if url.startswith(("http://", "https://")) and not is_harmful_link(url):
                step = stepper.follow(url) if _sets_size(url, size, stepper) else None
        elif name and (form := stepper.owner_of(element)):
            fields = change_fields(control.get("onchange"))
            if fields is not None or form.element.get("method", "get").lower() == "get":
                step = stepper.send(form, extra={name: value, **(fields or {})})
        if step:
            yield size, step
