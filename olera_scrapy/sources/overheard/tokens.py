"""The keys and tokens of a page's request, read from that page whenever they are needed."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.overheard.requests import differences, request_of, same_endpoint
from olera_scrapy.sources.overheard.stages import Stage
from olera_scrapy.sources.search.browser import Browser, NoBrowser, Turn

_WORDS = 3


class Tokens:
    """The `Secrets` of a client. Running the page also renews the cookies that the request may need."""

    def __init__(
        self,
        context: Context,
        browser: Browser,
        stage: Callable[[], Awaitable[Stage]],
        request: ApiRequest,
        heard: Mapping[str, str] | None = None,
    ) -> None:
        self._context, self._browser, self._stage = context, browser, stage
        self._request, self._heard = request, heard

    async def __call__(self, were_refused: bool) -> Mapping[str, str]:
        if self._heard is not None and not were_refused:
            return self._heard
        self._context.count("sessions/renewed", were_refused)
        try:
            return await self._read(await self._stage(), afresh=were_refused)
        except NoBrowser as why:
            raise Stop(
                Reason.ERROR, f"{self._request.url} needs what only its page's scripts have. {why}"
            ) from None
        finally:
            await self._browser.rest()

    async def _read(self, stage: Stage, *, afresh: bool) -> Mapping[str, str]:
        own, places = self._request, self._request.blanks()
        async for turn in _turns(stage, afresh):
            sent = [request_of(exchange) for exchange in reversed((*turn.loaded, *turn.heard))]
            alike = [one for one in sent if same_endpoint(one, own) and one.parameters().keys() >= {*places}]
            if alike:
                values = min(alike, key=lambda one: len(differences(one, own))).parameters()
                return {place: values[place] for place in places}
        raise FetchError(
            f"{stage.page} no longer sends the request to {own.url}. Remove the rule file to learn the site anew."
        )


async def _turns(stage: Stage, afresh: bool) -> AsyncIterator[Turn]:
    for number, words in enumerate((*stage.seeds[:_WORDS], "")):
        yield (first := await stage.turn(words, 1, afresh=afresh and not number))
        if first.more:
            yield await stage.turn(words, 2)
