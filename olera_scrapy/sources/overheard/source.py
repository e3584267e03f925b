"""A list that a page was heard to ask for, as a source."""

from olera_scrapy.harvest.channel import Reply
from olera_scrapy.site import same_site
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint
from olera_scrapy.sources.api.searching import SearchedSource
from olera_scrapy.sources.search.browser import Browser


class HeardSource(SearchedSource):
    """Its records link to the site's pages, which scripts may draw too."""

    def __init__(
        self, client: Client, endpoint: Endpoint, browser: Browser, *, is_whole: bool = False
    ) -> None:
        super().__init__(client, endpoint, is_whole=is_whole)
        self._browser = browser

    async def fetch_detail(self, url: str) -> Reply:
        entrance = self._client.entrance
        if not same_site(entrance.context.start, url):
            return await super().fetch_detail(url)
        return await self._browser.completed(url, await entrance.fetch(url, depth=1))
