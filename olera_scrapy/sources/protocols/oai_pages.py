"""Requests and answers of OAI-PMH 2.0."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from w3lib.url import url_query_cleaner

from olera_scrapy.bibliographic.elements import name_of, text_at, text_in
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.sources.protocols.answers import complaint, number_in

if TYPE_CHECKING:
    from lxml.etree import _Element

_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken")


def request_url(address: str, verb: str, arguments: dict[str, str] | None = None) -> str:
    """Other parameters of the address stay, as some servers are told by them that OAI-PMH is wanted."""
    base = base_of(address)
    return f"{base}{'&' if '?' in base else '?'}{urlencode({'verb': verb, **(arguments or {})}, quote_via=quote)}"


def base_of(address: str) -> str:
    return url_query_cleaner(address, _ARGUMENTS, remove=True, unique=False)


@dataclass(frozen=True)
class Header:
    identifier: str
    is_deleted: bool
    record: _Element
    """What the header stands in."""


class OaiAnswer:
    """Raises FetchError if the page is none. Errors come with any status."""

    def __init__(self, page: Reply) -> None:
        if page.kind != "xml" or name_of(page.xml) != "OAI-PMH":
            raise complaint(page, "OAI-PMH")
        self.page, self.root = page, page.xml
        error, token = self.root.find("{*}error"), self.root.find("{*}*/{*}resumptionToken")
        self.error = "" if error is None else error.get("code") or "error"
        self.words = text_in(error)[:200].rstrip(".")
        self.fault = f"{page.url} answers {self.error[:50]}: {self.words}."
        self.token = "" if token is None else (token.text or "").strip()
        self.total = None if token is None else number_in(token.get("completeListSize"))
        self.date = text_at(self.root, "responseDate")
        found = [*self.root.iterfind("{*}*/{*}record/{*}header"), *self.root.iterfind("{*}*/{*}header")]
        self.headers = [
            Header(text_at(it, "identifier"), it.get("status") == "deleted", next(it.iterancestors()))
            for it in found
        ]
        if page.status >= 400 and not self.error:
            raise complaint(page, "OAI-PMH")

    def has(self, verb: str) -> bool:
        return self.root.find(f"{{*}}{verb}") is not None
