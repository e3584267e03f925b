"""Finding records in XML, whatever envelope and namespace they come in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from olera_scrapy.errors import UnreadableError
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.etree import _Element

# These describe a record, a set or the server, in the same formats.
_ASIDES = ("about", "setDescription", "extraRecordData", "extraResponseData", "Identify")


def name_of(element: _Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def namespace_of(element: _Element) -> str:
    return element.tag.rpartition("}")[0][1:] if isinstance(element.tag, str) else ""


def text_in(element: _Element | None) -> str:
    return "" if element is None else " ".join("".join(map(str, element.itertext())).split())


def text_at(element: _Element, *names: str) -> str:
    """That of the first child with these names, each below the one before."""
    return text_in(element.find("/".join(f"{{*}}{name}" for name in names)))


def records_in(page: Page, is_record: Callable[[_Element], bool]) -> Iterator[_Element]:
    """The outermost ones, in order. SRU may send each as escaped text."""
    waiting = [(page.xml, True)] if page.kind == "xml" else []
    while waiting:
        element, may_unpack = waiting.pop()
        if is_record(element):
            yield element
        elif may_unpack and name_of(element) == "recordData" and not len(element):
            with suppress(UnreadableError):
                waiting.append((Page(element.text or "").xml, False))
        elif name_of(element) not in _ASIDES and element.find("{*}header[@status='deleted']") is None:
            waiting += ((child, may_unpack) for child in reversed(element))
