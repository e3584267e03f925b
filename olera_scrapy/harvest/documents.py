"""Results that are plain documents with no record structure: each is kept as URL, title and text."""

from olera_scrapy.errors import LimitError
from olera_scrapy.forms import find_next_page
from olera_scrapy.harvest.channel import Delivery, Refused, Reply
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.outcome import printable
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.source import Source
from olera_scrapy.site import same_site
from olera_scrapy.store.ledger import Result


class Documents:
    def __init__(self, context: Context, source: Source, recorder: Recorder) -> None:
        self._context, self._source, self._recorder = context, source, recorder
        stored, since = context.stores.repository.listings(context.site), context.job.pass_started
        self._keys = {listing.page: [listing.key] for listing in stored if listing.seen_at >= since}

    async def collect(self, results: Reply, query: dict[str, str]) -> list[int]:
        """Store the documents that a result page links to, and return their keys."""
        from olera_scrapy.discovery import result_links

        links, following = result_links(results), find_next_page(results)
        # Where the results link to nothing, the largest group of links is the pager.
        if following and following.url in links:
            return []
        keys = []
        for url in links:
            if not same_site(self._context.start, url):
                self._context.count("refused/offsite")
                continue
            if url not in self._keys:
                self._keys[url] = await self._store(url, query)
            keys += self._keys[url]
        return keys

    async def _store(self, url: str, query: dict[str, str]) -> list[int]:
        from olera_scrapy.discovery import document

        context = self._context
        try:
            page = await self._source.fetch_detail(url)
            record = document(page) if page.status == 200 and "\x00" not in page.html[:2000] else None
        except (Refused, LimitError) as error:
            context.count("refused/limit", isinstance(error, LimitError))
            logger.warning("%s: %s", context.site, printable(str(error)))
            return []
        context.count("details")
        if not record:
            context.count("pages/error")
            return []
        delivery = Delivery(context.site, page, lambda _: [record], query)
        return list((await self._recorder.record([delivery], None, Result("results"))).listings)
