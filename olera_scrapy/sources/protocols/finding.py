"""Finding such a way into a site."""

from collections.abc import AsyncIterator, Collection

from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.entrance import Entrance


async def protocol_approaches(entrance: Entrance, kinds: Collection[str]) -> AsyncIterator[Approach]:
    return
    yield
