"""Where a page can be heard: at a search box, or at a list that has none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from olera_scrapy.forms import Dimension
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.search.browser import Browser, Turn
from olera_scrapy.sources.search.script_searcher import ScriptSearcher
from olera_scrapy.store.label_values import SEED, USER

_SHORTEST_SEED = 3


class Stage(Protocol):
    @property
    def page(self) -> str: ...

    @property
    def seeds(self) -> list[str]:
        """Words that are likely to have hits. None if nothing can be typed."""

    async def turn(self, words: str, number: int, *, afresh: bool = False) -> Turn: ...


@dataclass(frozen=True)
class ListStage:
    browser: Browser
    page: str

    @property
    def seeds(self) -> list[str]:
        return []

    async def turn(self, words: str, number: int, *, afresh: bool = False) -> Turn:
        return await self.browser.list_page(self.page, number, afresh=afresh)


@dataclass(frozen=True)
class BoxStage:
    context: Context
    searcher: ScriptSearcher
    box: Dimension

    @property
    def page(self) -> str:
        return self.searcher.page

    @property
    def seeds(self) -> list[str]:
        table, concept = self.context.stores.label_values, self.box.concept or ""
        concepts = self.context.domain.concepts
        related = [name for name, one in concepts.items() if set(one.fields) <= set(concepts[concept].fields)]
        given = [word for origin in (USER, SEED) for name in related for word in table.given(name, origin)]
        order = {
            word: at for at, word in enumerate(seed for name in related for seed in concepts[name].seeds)
        }
        usable = (word for word in dict.fromkeys(given) if len(word) >= _SHORTEST_SEED)
        return sorted(usable, key=lambda word: order.get(word, -1)) or [concept]

    async def turn(self, words: str, number: int, *, afresh: bool = False) -> Turn:
        query = Query(self.searcher.form.key, ((self.box.name, words),) if words else ())
        return await self.searcher.turn(Step(query, number), afresh=afresh)


def box_stages(context: Context, searchers: list[ScriptSearcher]) -> Iterator[BoxStage]:
    """A form that needs more than one box filled stays in the browser."""
    domain = context.domain
    naming = {
        name: len(one.fields) for name, one in domain.concepts.items() if domain.name_field in one.fields
    }
    for searcher in searchers:
        dimensions = searcher.form.dimensions
        boxes = [one for one in dimensions if one.concept in naming and not one.choices]
        box = max(boxes, key=lambda one: naming[one.concept or ""], default=None)
        if box and not any(one.required and one is not box for one in dimensions):
            yield BoxStage(context, searcher, box)
