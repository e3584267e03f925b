"""The ways through a site's own pages: its search forms, or browsing."""

from collections.abc import AsyncIterator, Collection

from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.search.source import SearchSource
from olera_scrapy.wrapper import Way


async def page_approaches(
    entrance: Entrance, kinds: Collection[str], search: SearchSource
) -> AsyncIterator[Approach]:
    if "search" in kinds:
        yield Approach(search, Way("search", why="The site offers no cheaper way in."))
