"""The pages that tell an odd page from a page of a second kind, and both from a new layout."""

from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

from olera_scrapy.harvest.checker import Checker
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor

DRIFTED_KEPT = 8
READ_KEPT = 3


@dataclass(frozen=True)
class Gathered:
    drifted: list[Page]
    readable: list[Page]
    """Pages that the rule still reads."""
    confirmed: bool
    """Other pages were fetched, and the rule reads none of them."""


class Witnesses:
    """Of one part of a rule, since it last changed."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._drifted: deque[Page] = deque(maxlen=DRIFTED_KEPT)
        self.read: deque[Page] = deque(maxlen=READ_KEPT)
        """The latest pages that it has read."""

    async def gather(self, extractor: RecordExtractor, page: Page, more: AsyncIterator[Page]) -> Gathered:
        """Fetches further pages until the rule reads one."""
        self._keep(page)
        fresh = 0
        async for other in more:
            health = await self._checker.health(extractor, other, extractor.extract(other))
            if health.status == "ok":
                return Gathered(list(self._drifted), [other, *self.read], False)
            if health.status == "drift":
                fresh += 1
                self._keep(other)
        # Only fresh pages can show that what the rule read a moment ago is gone.
        return Gathered(list(self._drifted), [] if fresh else list(self.read), fresh > 0)

    def _keep(self, page: Page) -> None:
        if all(page.html != other.html for other in self._drifted):
            self._drifted.append(page)

    def forget(self) -> None:
        self._drifted.clear()
