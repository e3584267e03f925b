"""MARCXML and MarcXchange."""

from __future__ import annotations

from typing import TYPE_CHECKING

from olera_scrapy.bibliographic.description import Description
from olera_scrapy.bibliographic.elements import name_of, records_in
from olera_scrapy.bibliographic.marc import marc_values
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.etree import _Element
    from pymarc import Record


def marc_records(page: Page) -> list[Description]:
    return list(map(marc_values, parsed_records(page)))


def parsed_records(page: Page) -> list[Record]:
    return list(map(_parsed, records_in(page, _is_record)))


def _is_record(element: _Element) -> bool:
    return name_of(element) == "record" and element.find("{*}datafield") is not None


def _parsed(element: _Element) -> Record:
    """From a tree that has been checked, so that pymarc runs no XML parser of its own."""
    from pymarc import Field, Indicators, Leader, Record, Subfield

    record = Record()
    # A field without a tag or a leader of the wrong length costs only itself.
    for node in element:
        name, tag = name_of(node), node.get("tag", "")
        if name == "leader" and len(node.text or "") == 24:
            record.leader = Leader(node.text or "")
        elif name == "controlfield" and tag.startswith("00"):
            record.fields.append(Field(tag, data=node.text or ""))
        elif name == "datafield" and len(tag) == 3 and tag.isascii() and tag >= "010":
            parts = node.iterfind("{*}subfield")
            subfields = [Subfield(it.get("code", ""), "".join(it.itertext())) for it in parts]
            record.fields.append(
                Field(tag, Indicators(node.get("ind1", " "), node.get("ind2", " ")), subfields)
            )
    return record
