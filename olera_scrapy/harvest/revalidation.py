"""Conditional requests (RFC 9110, 13.1). After a 304, the copy of the page is read as if it had just come.

So its listings are seen, its links are followed and today's rule applies, whatever the source.
"""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from functools import cached_property
from urllib.parse import urlsplit

from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.outcome import Outcome
from olera_scrapy.html.text import visible_texts
from olera_scrapy.page import Page
from olera_scrapy.store.copies import KEPT_PASSES, Copies, Copy
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Entry

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
# An ETag is mostly made of the body alone, and a 304 need not repeat these.
_PAGING = re.compile("^link$|^content-range$|total|count|pag(?:e|in)|cursor|next")
_LARGEST = 4 * 2**20


@dataclass
class _Scope:
    """In a session, one address may be a page of many queries. So a copy belongs to a page of the ledger."""

    entry: Entry
    asked: set[str] = field(default_factory=set)
    fresh: dict[str, Copy | None] = field(default_factory=dict)


_scope = ContextVar[_Scope | None]("scope", default=None)


@contextmanager
def unconditionally() -> Iterator[None]:
    """For what is fetched on the side, as a control is."""
    token = _scope.set(None)
    try:
        yield
    finally:
        _scope.reset(token)


class Revalidation:
    def __init__(self, job: Job, outcome: Outcome, *, is_on: bool) -> None:
        self._job, self._outcome, self.is_on = job, outcome, is_on
        self._has_checked = False

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self._job)

    @contextmanager
    def working_on(self, entry: Entry) -> Iterator[None]:
        """What is fetched meanwhile is kept only if the page is read whole."""
        token = _scope.set(scope := _Scope(entry))
        try:
            yield
        except FetchError:
            self._copies.drop(entry)
            raise
        finally:
            _scope.reset(token)
        if scope.fresh and self.is_on and self._copies.is_trusted:
            self._copies.keep(entry, scope.fresh)

    async def fetch(self, url: str, get: Callable[[Mapping[str, str]], Awaitable[Reply]]) -> Reply:
        """`get` sends the request with further headers. A page that is asked for twice is doubted, and so fetched."""
        scope = _scope.get()
        if not (scope and self.is_on and self._copies.is_trusted):
            return await get({})
        copy = None if url in scope.asked else self._copies.find(scope.entry, url)
        scope.asked.add(url)
        is_conditional = copy is not None and not self._is_checked(scope.entry)
        validators = copy.headers if copy and is_conditional else {}
        page = await get({asks: validators[name] for name, asks in _CONDITIONS.items() if name in validators})
        if copy and is_conditional and page.status == 304:
            if not page.redirected:
                self._outcome.counts["pages/not_modified"] += 1
                return Reply(copy.body, page.url, headers=copy.headers)
            page = await get({})
        new = _copy_of(page)
        if copy and new and new.headers == copy.headers and _differs(page, copy):
            self._copies.distrust()
            self._outcome.notes.append(
                f"{page.url} has changed, and its ETag or Last-Modified has not. Pages are fetched whole from now on."
            )
        if new or copy or url in scope.fresh:
            scope.fresh[url] = new
        return page

    def _is_checked(self, entry: Entry) -> bool:
        """A site may never move its validators. So a run's first page is fetched whole, and each page in its turn."""
        is_first, self._has_checked = not self._has_checked, True
        # Without the host, a site's pages take the same turns wherever it is served.
        turn = replace(entry, form=None, url=entry.url and "?".join(urlsplit(entry.url)[2:4])).key
        return is_first or (turn + self._job.pass_number) % KEPT_PASSES == 0


def _copy_of(page: Reply) -> Copy | None:
    headers = page.headers
    name = "etag" if headers.get("etag") else "last-modified" if _is_past(page) else None
    if not name or page.status != 200 or page.redirected or len(page.body) > _LARGEST:
        return None
    if "no-store" in headers.get("cache-control", "").lower() or not headers[name].isascii():
        return None
    if page.kind != "html" and any(map(_PAGING.search, headers)):
        return None
    return Copy({one: headers[one] for one in (name, "content-type") if one in headers}, page.body)


def _is_past(page: Reply) -> bool:
    """A page that was modified in this very second may be so again, and many claim that whenever they are asked."""
    with suppress(KeyError, ValueError, TypeError, OverflowError):
        modified, now = (parsedate_to_datetime(page.headers[name]) for name in ("last-modified", "date"))
        return modified < now
    return False


def _differs(page: Reply, copy: Copy) -> bool:
    """Under a weak ETag, tokens and nonces may change."""
    if page.body == copy.body or page.kind != "html":
        return page.body != copy.body
    return list(visible_texts(page)) != list(visible_texts(Page(copy.body, headers=copy.headers)))
