"""Requests and answers of SRU 1.1, 1.2 and 2.0."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from w3lib.url import url_query_cleaner

from olera_scrapy.bibliographic.elements import name_of, namespace_of, text_at
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.sources.protocols.answers import complaint, number_in

if TYPE_CHECKING:
    from lxml.etree import _Element

VERSIONS = ("2.0", "1.2", "1.1")
ROOTS = ("explainResponse", "searchRetrieveResponse", "scanResponse", "explain", "diagnostics", "diagnostic")
_PARAMETERS = (
    *(
        "version",
        "operation",
        "query",
        "queryType",
        "startRecord",
        "maximumRecords",
        "recordSchema",
        "stylesheet",
    ),
    *("recordPacking", "recordXMLEscaping", "httpAccept", "scanClause", "responsePosition", "maximumTerms"),
)


def base_of(address: str) -> str:
    return url_query_cleaner(address, _PARAMETERS, remove=True, unique=False)


def request_url(base: str, version: str, operation: str, parameters: dict[str, str | int]) -> str:
    """Version 2.0 names neither itself nor the operation. Most of its servers take both, and some need them."""
    named = {"version": version, "operation": operation} if version else {}
    query = urlencode({name: it for name, it in (named | parameters).items() if it}, quote_via=quote)
    return f"{base}{'&' if '?' in base else '?'}{query}" if query else base


@dataclass(frozen=True)
class SruSearch:
    base: str
    version: str
    query: str
    schema: str
    size: int

    def url(self, start: int = 1) -> str:
        asked: dict[str, str | int] = {"query": self.query, "recordSchema": self.schema}
        paging = {"maximumRecords": self.size, "startRecord": start}
        return request_url(self.base, self.version, "searchRetrieve", asked | paging)


@dataclass(frozen=True)
class Diagnostic:
    number: int | None
    details: str
    message: str

    def __str__(self) -> str:
        said = ": ".join(filter(None, (self.message, self.details)))[:200].rstrip(".")
        return f"diagnostic {self.number or 'without a number'}{f' ({said})' if said else ''}"


def _diagnostic(element: _Element) -> Diagnostic:
    number = number_in((text_at(element, "uri") or text_at(element, "code")).rpartition("/")[2])
    return Diagnostic(number, text_at(element, "details"), text_at(element, "message"))


class SruAnswer:
    """Raises FetchError if the page is none. Diagnostics come with any status."""

    def __init__(self, page: Reply) -> None:
        if page.kind != "xml" or name_of(root := page.xml) not in ROOTS:
            raise complaint(page, "SRU")
        self.page, self.root = page, root
        stated = text_at(root, "version")
        self.version = stated if stated in VERSIONS else "2.0" if "search-ws" in namespace_of(root) else "1.2"
        self.total = number_in(text_at(root, "numberOfRecords"))
        records = root.findall("{*}records/{*}record") or (root.findall("{*}record") if self.total else [])
        self.records, self.sent = records, len(records)
        inside = (it for it in records if "diagnostic" in text_at(it, "recordSchema") or _has_surrogate(it))
        self.surrogates = [_diagnostic(next(it.iter("{*}diagnostic"), it)) for it in inside]
        """What stands in place of single records."""
        own = (it for it in root.iter("{*}diagnostic", "{*}diagnostics") if it.find("{*}uri") is not None)
        self.diagnostics = [
            _diagnostic(it) for it in own if next(it.iterancestors("{*}record"), None) is None
        ]
        if page.status >= 400 and not self.diagnostics:
            raise complaint(page, "SRU")

    @property
    def fault(self) -> str:
        said = next(iter(self.diagnostics or self.surrogates), None)
        return f"{self.page.url} answers with {said or 'no record that could be read'}."


def _has_surrogate(record: _Element) -> bool:
    return record.find("{*}recordData//{*}diagnostic") is not None
