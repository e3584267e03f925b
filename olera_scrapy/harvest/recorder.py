"""Taking a page's records through the pipelines and into the database, in one step with the ledger."""

import time
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.channel import Delivery
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.kept import KeptNote, shown_in
from olera_scrapy.harvest.lastmods import Lastmods
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.seeding import concept_values
from olera_scrapy.store.corrections import rows_with
from olera_scrapy.store.fill import fill_counts
from olera_scrapy.store.ledger import Entry, Result
from olera_scrapy.store.repository import Added, Listing


def added_counts(added: Added) -> dict[str, int]:
    return {
        "listings/new": added.new_listings,
        "books/new": added.new_books,
        "listings/duplicate": added.duplicates,
        "listings/changed": added.changed,
    } | ({"listings/gone": added.gone} if added.gone else {})


class PipelineError(Exception):
    """The user's callback or pipeline raised an exception on one of the page's records."""


class Recorder:
    def __init__(self, context: Context, agenda: Agenda, rule: LiveRule | None) -> None:
        self._context, self._agenda, self._rule = context, agenda, rule
        self.lastmods = Lastmods(context)
        self._requests = 0
        self._former: tuple[int, ...] = ()
        """A page that is not closed, as one that was cut off, leaves these to the next."""

    async def record(self, deliveries: Sequence[Delivery], entry: Entry | None, result: Result) -> Result:
        await self.deliver(deliveries)
        return self.commit(deliveries, entry, result)

    async def deliver(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            await self._context.channel.deliver(delivery)

    def commit(self, deliveries: Sequence[Delivery], entry: Entry | None, result: Result) -> Result:
        """Returns `result` with the keys of the delivered listings added. Without `entry`, only stores."""
        context, stores = self._context, self._context.stores
        keys = [*result.listings, *(key for delivery in deliveries for key in delivery.record_keys)]
        result = replace(result, listings=keys, outcome="results" if keys else result.outcome)
        if not keys and result.outcome == "results":
            result = replace(result, outcome="no-results")
        errors = [error for delivery in deliveries for error in delivery.errors]
        fed_back = [pair for delivery in deliveries for pair in delivery.fed_back]
        listings = [listing for delivery in deliveries for listing in delivery.listings]
        repeats = [listing for delivery in deliveries for listing in delivery.repeats]
        requests = context.outcome.counts["requests"]
        rule = self._rule.current if self._rule else None
        with stores.database.write() as connection:
            began = time.time()
            added = stores.repository.add(
                connection,
                listings,
                since=context.job.pass_started,
                repair=context.outcome.repair,
                repeats=repeats,
                fields={*rule.results.fields, *(rule.detail or rule.results).fields} if rule else None,
            )
            stores.repository.mark_seen(
                connection, (key for one in deliveries for key in one.filtered), context.job.pass_started
            )
            rows = (
                row for _, values in fed_back for row in concept_values(context.domain, values, context.site)
            )
            # They could not be taken back with a repair that is rejected.
            if not context.outcome.repair:
                stores.label_values.add_values(connection, rows)
            if context.archive and rule and deliveries and not errors:
                self._note(connection, deliveries, began)
            if context.lookup and not errors:
                context.lookup.saw(connection, entry, deliveries)
            self._former += added.former_keys
            if entry and not errors:
                if entry.form:
                    result, self._former = replace(result, former=self._former), ()
                if rule and entry.url and entry.number is None:
                    changed = bool(added.changed or added.new_listings)
                    self.lastmods.has_read(connection, entry, rule, found=bool(keys), changed=changed)
                context.ledger.finish(
                    connection, entry, result, added.new_listings, requests - self._requests
                )
                self._requests = requests
        context.outcome.counts.update(added_counts(added))
        self._count_fields(listings)
        unwanted = [pair for delivery in deliveries for pair in delivery.unwanted]
        self._agenda.observe(entry if entry and not errors else Entry(), result, fed_back + unwanted)
        if errors:
            raise PipelineError(f"A record of {deliveries[0].page.url} was not processed: {errors[0]}")
        return result

    def _note(self, connection: Connection, deliveries: Sequence[Delivery], began: float) -> None:
        """The deliveries are all of one page."""
        context, first = self._context, deliveries[0]
        assert context.archive and self._rule
        keys = {listing.key or 0 for one in deliveries for listing in (*one.listings, *one.repeats)}
        stored, page, is_detail = rows_with(connection, keys), first.page, bool(first.completes)
        shown = [
            each for one in deliveries for each in shown_in(one, stored, context.domain, is_detail=is_detail)
        ]
        note = KeptNote(
            began,
            max(time.time(), context.job.pass_started) + 1e-6,
            context.job.pass_started,
            shown,
            page.link or page.url,
            first.query,
            page.charset,
            is_detail=is_detail,
            is_own_page=page in self._rule.own_pages,
            redirected=page.redirected,
            cut_off=first.cut_off,
            is_look_up=context.job.site != context.site,
            drops_out_of_stock=context.options.drop_out_of_stock,
        )
        context.archive.note(context.site, note.dump(), page)

    def _count_fields(self, listings: Sequence[Listing]) -> None:
        context, rule = self._context, self._rule and self._rule.current
        listed = [listing for listing in listings if not listing.detail]
        if not rule or not rule.detail or context.domain.name_field not in rule.detail.fields:
            context.count(
                "listings/nameless", sum(context.domain.name_field not in one.values for one in listed)
            )
        if not rule or not listings:
            return
        if listed:
            extractor, names = rule.results, rule.results.fields
        else:
            extractor = rule.detail or rule.results
            names = tuple(name for name in extractor.fields if name not in rule.results.fields)
        taught = {name: extractor.profiles[name].fill if name in extractor.profiles else 0 for name in names}
        context.outcome.counts.update(fill_counts(listings, taught))
