"""Sparing the records' own pages whose `lastmod` in a sitemap has not moved since they were read."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection
from w3lib.url import canonicalize_url

from olera_scrapy.errors import LimitError, UnreadableError
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.revalidation import unconditionally
from olera_scrapy.harvest.rulebook import fingerprint
from olera_scrapy.site import same_site
from olera_scrapy.standards.sitemaps import kind_of, mentions_in
from olera_scrapy.store.ledger import Entry
from olera_scrapy.store.stamps import MOST_PASSES_UNREAD, Stamps
from olera_scrapy.wrapper import Rule

SPOT_CHECKS = 3
SPARED = "spared"
# What reading sitemaps may cost: so many requests, and one more for so many listings.
SITEMAPS, LISTINGS_A_SITEMAP = 4, 100


class Lastmods:
    """Some sites change a price and leave its `lastmod` alone. So pages are read all the same, in turn, as a check."""

    def __init__(self, context: Context) -> None:
        self._context, self._stamps = context, Stamps(context.job)
        # A look-up asks afresh.
        self._is_on = context.options.revalidate and context.job.site == context.site
        self._rule: tuple[Rule | None, str] = None, ""
        self._checks: set[Entry] = set()
        self._unchanged = 0
        self._times: dict[int, int] | None = None
        """By a hash of each address."""
        self._lock = asyncio.Lock()

    def _fingerprint(self, rule: Rule) -> str:
        if rule is not self._rule[0]:
            self._rule = rule, fingerprint(rule)
        return self._rule[1]

    def skip_unchanged(self, entries: Iterable[Entry], rule: Rule | None) -> None:
        """Of a few hundred pages, which were queued with their `lastmod`."""
        context = self._context
        if not (self._is_on and rule and context.job.pass_number > 1):
            return
        found = self._stamps.unchanged(set(entries) - self._checks, self._fingerprint(rule))
        self._unchanged += len(found)
        due = max(SPOT_CHECKS, self._unchanged // MOST_PASSES_UNREAD) - len(self._checks)
        self._checks.update(found[:due])
        context.count(SPARED, context.ledger.skip(found[due:], is_unchanged=True))

    def has_read(
        self, connection: Connection, entry: Entry, rule: Rule, *, found: bool, changed: bool
    ) -> None:
        """In the transaction that closes a record's own page."""
        context = self._context
        was_trusted = self._stamps.renew(connection, entry, self._fingerprint(rule), has_records=found)
        if was_trusted and (changed or not found):
            waiting, counts = self._stamps.void(connection), context.outcome.counts
            counts[SPARED] -= min(waiting, counts[SPARED])
            context.note(f"{entry.url} has changed, and its lastmod has not. So this pass reads every page.")

    def of(self, url: str) -> int | None:
        return self._times.get(hash(canonicalize_url(url))) if self._times else None

    async def read_sitemaps(self) -> None:
        """Once a run, those that robots.txt names. Without them, every page is read."""
        context = self._context
        async with self._lock:
            if self._times is not None or not self._is_on:
                return
            self._times, waiting = {}, list(context.channel.sitemaps(context.start))
            listings = context.stores.repository.counts(context.site).listings if waiting else 0
            for number, url in enumerate(waiting):
                if number == SITEMAPS + listings // LISTINGS_A_SITEMAP:
                    break
                with suppress(FetchError, LimitError, UnreadableError), unconditionally():
                    waiting += [part for part in await self._read(url, self._times) if part not in waiting]

    async def _read(self, url: str, times: dict[int, int]) -> list[str]:
        """Gives the further sitemaps that it names."""
        if not same_site(self._context.start, url):
            return []
        page, parts = await self._context.channel.fetch(url), []
        for number, mention in enumerate(mentions_in(page) if page.status == 200 and kind_of(page) else ()):
            if mention.is_part:
                parts.append(mention.url)
            elif mention.changed is not None:
                with suppress(ValueError):
                    times[hash(canonicalize_url(mention.url))] = int(mention.changed) + 1
            if number % 1000 == 0:
                await asyncio.sleep(0)
        return parts
