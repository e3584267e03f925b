"""MARCXML and MarcXchange."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from olera_scrapy.bibliographic.description import Description
from olera_scrapy.bibliographic.elements import name_of, records_in
from olera_scrapy.bibliographic.marc import marc_values
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.etree import _Element
    from pymarc import Record


def marc_records(page: Page) -> list[Description]:
    return [marc_values(_parsed(element)) for element in records_in(page, _is_record)]


def _is_record(element: _Element) -> bool:
    return name_of(element) == "record" and element.find("{*}datafield") is not None


def _parsed(element: _Element) -> Record:
    """pymarc gets the events of a tree that has been checked, and so runs no XML parser of its own."""
    from lxml.etree import iterwalk
    from pymarc import XmlHandler
    from pymarc.exceptions import PymarcException

    handler: Any = XmlHandler()  # type: ignore[no-untyped-call]
    for event, node in iterwalk(element, events=("start", "end")):
        name = (None, name_of(node))
        if node is not element and name[1] == "record":
            continue
        # A field without a tag or a leader of the wrong length costs only itself.
        with suppress(KeyError, ValueError, PymarcException):
            if event == "start":
                handler.startElementNS(name, None, _Attributes({(None, key): it for key, it in node.items()}))
                handler.characters(node.text or "")
            else:
                handler.endElementNS(name, None)
    record: Record = handler.records[0]
    return record


class _Attributes(dict[tuple[None, str], str]):
    getValue = dict.__getitem__
