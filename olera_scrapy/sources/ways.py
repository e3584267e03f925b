"""The ways into one site, the cheapest first. A harvest takes the first that leads to records."""

from collections.abc import AsyncIterator
from dataclasses import replace

from olera_scrapy.errors import InputError
from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.api.finding import api_approaches
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.overheard.finding import with_overheard
from olera_scrapy.sources.pages import page_approaches
from olera_scrapy.sources.protocols.finding import protocol_approaches
from olera_scrapy.sources.search.source import SearchSource
from olera_scrapy.wrapper import Way, reads_data
from olera_scrapy.wrapper.rulefile.way import KINDS


class Ways:
    """With `forms_only` the site is searched, as by a spider that reads its result pages itself."""

    def __init__(self, entrance: Entrance, search: SearchSource, *, forms_only: bool) -> None:
        self._entrance, self.search, self._forms_only = entrance, search, forms_only
        self._asked = entrance.context.options.source.lower()
        if self._asked and self._asked not in KINDS:
            raise InputError(f"OLERA_SOURCE is {self._asked!r}. Set it to one of {', '.join(KINDS)}.")

    async def __aiter__(self) -> AsyncIterator[Approach]:
        entrance = self._entrance
        if self._forms_only:
            yield Approach(self.search, Way("search"))
            return
        entrance.saved = saved = self._saved()
        if afresh := await self._needs_own_rule():
            entrance.rule = None
        kinds = {saved.kind} if saved else {self._asked} if self._asked else set(KINDS)
        poorer: list[Approach] = []
        for approaches in (
            protocol_approaches(entrance, kinds, poorer),
            api_approaches(entrance, kinds),
            with_overheard(entrance, kinds, self.search, page_approaches(entrance, kinds, self.search)),
        ):
            async for approach in approaches:
                way = saved if saved and saved.kind == approach.way.kind and saved.why else approach.way
                yield replace(approach, way=replace(approach.way, why=way.why), afresh=afresh)
        for approach in poorer:
            yield replace(approach, afresh=afresh)

    @property
    def advice(self) -> str:
        if self._asked:
            return f"Only the way that OLERA_SOURCE names was tried: {KINDS[self._asked]}."
        if self._entrance.saved:
            return "The rule names its way in under [source]. Remove that, and the crawl looks for another."
        return ""

    def _saved(self) -> Way | None:
        context, rule = self._entrance.context, self._entrance.rule
        way = rule.way if rule and rule.start in (None, context.start) else None
        return way if way and self._asked in ("", way.kind) else None

    async def _needs_own_rule(self) -> bool:
        """One site may have pages, an API and a protocol, and a rule that was learned on one reads no other."""
        entrance, rule = self._entrance, self._entrance.rule
        if entrance.saved or not rule or rule.origin != "learned":
            return False
        if not rule.way and reads_data(rule.results):
            return False
        kind = rule.way.kind if rule.way else "search"
        if self._asked:
            return self._asked != kind
        if rule.start in (None, entrance.context.start):
            return False
        return kind not in ("search", "browse") or (await entrance.start()).kind != "html"
