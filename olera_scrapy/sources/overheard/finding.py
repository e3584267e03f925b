"""Offering a page's own request for JSON before the page itself."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Collection, Sequence
from dataclasses import replace
from functools import partial

from olera_scrapy.errors import LimitError
from olera_scrapy.forms import find_next_page
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import as_number
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint
from olera_scrapy.sources.api.guesses import places
from olera_scrapy.sources.api.opening import unreachable
from olera_scrapy.sources.api.picking import Picker
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.overheard.hearing import Listener, Showing
from olera_scrapy.sources.overheard.naming import learn_reader
from olera_scrapy.sources.overheard.replay import NotReplayable, Replay, plan_replay, verify
from olera_scrapy.sources.overheard.source import HeardSource
from olera_scrapy.sources.overheard.stages import BoxStage, ListStage, Stage, box_stages
from olera_scrapy.sources.overheard.tokens import Tokens
from olera_scrapy.sources.scripts import has_scripts
from olera_scrapy.sources.search.browser import NoBrowser
from olera_scrapy.sources.search.source import SearchSource
from olera_scrapy.wrapper import Way, reads_data

MOST_LISTS = 3
_ENDLESS = re.compile(r"infinite.?scroll|IntersectionObserver|onscroll|sentinel", re.IGNORECASE)
_DEAD_ENDS = (Reason.NO_FORM, Reason.NO_RECORDS, Reason.ROBOTS)


async def with_overheard(
    entrance: Entrance, kinds: Collection[str], search: SearchSource, pages: AsyncIterable[Approach]
) -> AsyncIterator[Approach]:
    """The ways through the site's `pages`, and those by the requests of their scripts.

    What may be only a selection of the records comes last.
    """
    overhearer, rule = Overhearer(entrance, search), entrance.rule
    if entrance.saved and entrance.saved.kind == "json":
        yield await overhearer.reopen(entrance.saved)
        return
    listens = "json" in kinds and (rule is None or reads_data(rule.results))
    if listens and (rule or len(kinds) == 1) and (found := await overhearer.find()):
        yield found
    end = None
    try:
        async for approach in pages:
            if listens and (found := await overhearer.find_before(approach)):
                yield found
            yield approach
    except Stop as stop:
        if stop.reason not in _DEAD_ENDS:
            raise
        end = stop
    if listens and (found := await overhearer.find_selection()):
        yield found
    if end:
        raise end


def _is_later_page(request: ApiRequest) -> bool:
    parameters = request.parameters()
    return any((as_number(parameters[at]) or 0) > 1 for at in places(request, (*names.PAGE[:-1], "offset")))


class Overhearer:
    def __init__(self, entrance: Entrance, search: SearchSource) -> None:
        self._entrance, self._context, self._search = entrance, entrance.context, search
        self._browser = search.browser
        self._has_listened = False
        self._selections: list[tuple[Stage, Replay, list[Showing]]] = []

    async def find(self) -> Approach | None:
        if self._has_listened:
            return None
        self._has_listened = True
        for stage in await self._stages():
            if approach := await self._guarded(stage):
                return approach
        return None

    async def find_before(self, approach: Approach) -> Approach | None:
        """Browsing would get only the first page of a list that a script extends."""
        if approach.source is self._search:
            return await self.find()
        page = self._entrance.seen.get(approach.way.url or "")
        if self._has_listened or not page or not has_scripts(page) or find_next_page(page):
            return None
        if not (_ENDLESS.search(page.html) or self._browser.pages_by_script(page)):
            return None
        return await self._guarded(ListStage(self._browser, page.url))

    async def find_selection(self) -> Approach | None:
        for stage, replay, showings in self._selections:
            if approach := await self._guarded(stage, (replay, showings)):
                return approach
        return None

    async def _stages(self) -> Sequence[Stage]:
        try:
            await self._search.open()
        except Stop as stop:
            if stop.reason not in _DEAD_ENDS:
                raise
            return [ListStage(self._browser, url) for url in self._lists()[:MOST_LISTS]]
        return [*box_stages(self._context, await self._search.in_browser())][:1]

    def _lists(self) -> list[str]:
        """Without their later pages, unless only such were seen."""
        urls = self._browser.scripted_lists()
        return [url for url in urls if not _is_later_page(ApiRequest(url))] or urls

    async def _guarded(
        self, stage: Stage, heard: tuple[Replay, list[Showing]] | None = None
    ) -> Approach | None:
        """A fault that is the site's will show again on the next way, which reports it."""
        try:
            heard = heard or await self._listen(stage)
            return await self._approach(stage, *heard) if heard else None
        except NotReplayable as why:
            self._context.note(f"{stage.page} gets JSON, but is not replaced by its request: {why}.")
        except Refused as refusal:
            self._context.note(str(refusal))
        except (FetchError, LimitError, NoBrowser):
            pass
        finally:
            if isinstance(stage, ListStage):
                await self._browser.rest()
        return None

    async def _listen(self, stage: Stage) -> tuple[Replay, list[Showing]] | None:
        context, rule = self._context, self._entrance.rule
        with activity(context, "listening to the page's requests"):
            showings = await Listener(stage, context.domain, rule.results if rule else None).listen()
        if not (heard := [one for one in showings if one.exchange]):
            return None
        replay = plan_replay(showings, stage.page)
        is_one_of_many = len(self._lists()) > 1 and replay.has_parameters
        if isinstance(stage, ListStage) and (replay.is_a_selection or is_one_of_many):
            self._selections.append((stage, replay, heard))
            if heard[-1].number > 1 and not context.options.source:
                context.note(
                    f"A script extends the list on {stage.page}, which seems to be a part of the catalogue. "
                    "To get all of it, crawl that address with OLERA_SOURCE=json."
                )
            return None
        return replay, heard

    async def _approach(self, stage: Stage, replay: Replay, heard: list[Showing]) -> Approach:
        context, endpoint, results = self._context, replay.endpoint, None
        if not self._entrance.rule:
            alike = [one for one in heard if one.place == endpoint.records]
            with activity(context, "learning a rule"):
                results = await in_background(partial(learn_reader, alike, context.domain))

        async def same_stage() -> Stage:
            return stage

        tokens = Tokens(context, self._browser, same_stage, endpoint.request, replay.secrets)
        client = Client(self._entrance, tokens)
        try:
            first = await verify(client, replay)
            # Without its paging, the picker goes back to the first page.
            is_later = _is_later_page(endpoint.request)
            picker = Picker(client, replace(endpoint, paging=None) if is_later else endpoint, first)
            endpoint = await picker.pick()
        except FetchError as error:
            raise NotReplayable(f"sent again, it fails. {error}".rstrip(".")) from None
        if not endpoint.paging and any(
            one.turn.more for one in (heard if endpoint.search else replay.showings)
        ):
            raise NotReplayable("its way to the next page is not understood")
        await self._browser.rest()
        if isinstance(stage, BoxStage) and self._context.outcome.counts["forms/found"] > 1:
            endpoint = replace(endpoint, partial=True)
        does = "search is answered with" if endpoint.search else "records come as"
        why = f"On {stage.page} the {does} JSON, which is cheaper without the browser."
        source = HeardSource(client, endpoint, self._browser, is_whole=picker.is_whole)
        return Approach(source, endpoint.way(why), results)

    async def reopen(self, way: Way) -> Approach:
        """The browser is started only for a key, or if the request is refused without the page's cookies."""
        context, endpoint = self._context, Endpoint.load(way)
        if self._entrance.login.wanted:
            await self._search.look_for_forms(0)
        tokens = Tokens(context, self._browser, partial(self._stage_of, endpoint), endpoint.request)
        client, is_whole = Client(self._entrance, tokens), False
        if not (endpoint.paging or endpoint.search):
            try:
                picker = Picker(client, endpoint, await client.ask(endpoint.request))
                endpoint, is_whole = await picker.pick(), picker.is_whole
            except FetchError as error:
                raise unreachable(error) from None
        return Approach(HeardSource(client, endpoint, self._browser, is_whole=is_whole), way)

    async def _stage_of(self, endpoint: Endpoint) -> Stage:
        if endpoint.search:
            await self._search.open()
            for stage in box_stages(self._context, self._search.searchers):
                if stage.page == endpoint.page:
                    return stage
        return ListStage(self._browser, endpoint.page or self._context.start)
