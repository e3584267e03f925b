"""A pager's numbers: which is the current one, and which comes after it."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from olera_scrapy.domain.text import has_letters
from olera_scrapy.forms.counters import position
from olera_scrapy.forms.labelling import backwards
from olera_scrapy.forms.steps import Stepper, place_of
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import around
from olera_scrapy.html.text import short_text

NUMBERED = re.compile(r"\W{0,3}(?:[^\W\d]{1,7} ?)?(\d{1,6})(?: ?[-–] ?(\d{1,6}))?[\W页頁]{0,3}")
_DIGITS = re.compile(r"\d{1,9}")
_GRID_PAGE = re.compile(r"Page(?:\$|%24)(\d{1,6})")


def caption(element: HtmlElement) -> str:
    if element.tag == "input":
        return element.get("alt") or element.get("value") or ""
    return short_text(element)


def after_current(numbered: list[HtmlElement], stepper: Stepper) -> Iterator[HtmlElement]:
    """The links whose number comes right after that of the current page, in the text as in counting."""
    for element in numbered:
        number = NUMBERED.fullmatch(caption(element)) or _GRID_PAGE.search(element.get("href", ""))
        if number is None or int(number[1]) < 2:
            continue
        before = _number_before(element)
        if before is None or before[0] != int(number[1]) - 1 or not _is_current(before[1], stepper):
            continue
        wide, url = around(element, 6), stepper.url_of(element)
        there = place_of(url) if url else None
        paged = there is None or there[0] == stepper.here[0] or position(there) is not None
        if mentions("pager", wide) or (paged and not mentions("not_a_page", wide)):
            yield element


def _number_before(element: HtmlElement) -> tuple[int, HtmlElement | None] | None:
    """The number that is shown just before `element`, and the element that shows it."""
    nodes = islice(backwards(element), 24)
    for node in nodes:
        if not isinstance(node, str):
            if node.tag == "tr":
                return None
            shown = caption(node) if node.tag in ("input", "button") else ""
            if shown.isdecimal() and len(shown) < 7 and node.get("type") != "hidden":
                return int(shown), node
        elif numbers := _DIGITS.findall(node[-40:]):
            if node.rstrip().rstrip(" |,.·-])页頁\xa0")[-1:].isdecimal():
                holder = next(nodes, None)
                own = holder is not None and not isinstance(holder, str) and holder.text == node
                return int(numbers[-1]), holder if own and not isinstance(holder, str) else None
            return None
        elif has_letters(node) and not mentions("current", node) and not says("page_number", node):
            return None
    return None


def _is_current(shown: HtmlElement | None, stepper: Stepper) -> bool:
    if shown is None:
        return True
    link = next(
        (item for item in (shown, *islice(shown.iterancestors(), 2)) if item.tag in ("a", "button")), shown
    )
    pressable = (
        link.get("href") or link.get("onclick") or link.tag == "button" or link.get("type") == "submit"
    )
    if not pressable or link.get("disabled") is not None or link.get("aria-current", "false") != "false":
        return True
    parent = link.getparent()
    marks = f"{around(shown, 1)} {around(link, 2 if parent is not None and len(parent) == 1 else 1)}"
    if any(mentions(state, marks.replace("inactive", "")) for state in ("current", "disabled")):
        return True
    url = stepper.url_of(link)
    if url is None:
        return link.get("href") == "#" and not link.get("onclick") and not link.get("data-page")
    there = place_of(url)
    first = caption(link) == "1" and position(stepper.here) is None and there[0] == stepper.here[0]
    return there == stepper.here or (first and position(there) is not None)
