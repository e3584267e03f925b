"""Sending an API's requests. Keys and tokens are put in at the last moment, and taken out of all that comes back."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from urllib.parse import quote

from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.sources.api.request import SECRET, ApiRequest
from olera_scrapy.sources.entrance import Entrance

Secrets = Callable[[bool], Awaitable[Mapping[str, str]]]
"""Gives the values by their places, as `ApiRequest.secrets` does. True says that the last ones were refused."""

_REFUSED = (401, 403, 419)
# A shorter one could stand in a record by chance.
_SHORTEST_HIDDEN = 8


class Client:
    """Without `secrets`, they are those of the address that the user gave."""

    def __init__(self, entrance: Entrance, secrets: Secrets | None = None) -> None:
        self.entrance, self._provider, self._lock = entrance, secrets, asyncio.Lock()
        self._secrets = None if secrets else ApiRequest(entrance.context.start).secrets()
        self._are_unproven = False
        """They were asked for after a refusal, and nothing has been answered since."""
        self._renewals = 0
        self._kept: dict[ApiRequest, Reply] = {}

    def keep(self, request: ApiRequest, page: Reply) -> None:
        """An answer that has been paid for serves once more."""
        self._kept[request] = page

    async def ask(self, request: ApiRequest, depth: int = 0) -> Reply:
        if page := self._kept.pop(request, None):
            return page
        places = request.blanks()
        used = await self._current() if places else {}
        renewals, page = self._renewals, await self._send(request, places, used, depth)
        if page.status in _REFUSED and self._provider:
            # The provider may as well have renewed a cookie.
            fresh = await self._current(refused=used)
            if self._renewals != renewals:
                page = await self._send(request, places, fresh, depth)
        self._are_unproven &= page.status in _REFUSED
        return page

    async def _current(self, refused: Mapping[str, str] | None = None) -> dict[str, str]:
        async with self._lock:
            is_stale = refused is not None and refused == (self._secrets or {}) and not self._are_unproven
            if self._provider and (self._secrets is None or is_stale):
                self._secrets, self._are_unproven = dict(await self._provider(is_stale)), is_stale
                self._renewals += 1
            return self._secrets or {}

    async def _send(
        self, request: ApiRequest, places: list[str], secrets: Mapping[str, str], depth: int
    ) -> Reply:
        if missing := next((place for place in places if place not in secrets), None):
            advice = "Delete the rule's [source]." if self._provider else "Crawl the address with its key."
            raise Stop(
                Reason.LOGIN,
                f"{request.url} needs `{request.name_of(missing)}`, which is never saved. {advice}",
            )
        filled = request.with_values({place: secrets[place] for place in places})
        target = filled.url if filled.method == "GET" else filled.submission()
        try:
            page = await self.entrance.fetch(
                target, depth=depth, headers=dict(filled.headers), is_document=False
            )
        except FetchError as error:
            error.args = (_hidden(str(error).replace(filled.url, request.url), secrets.values()),)
            raise error from None
        return without_secrets(page, secrets)


def without_secrets(page: Reply, secrets: Mapping[str, str]) -> Reply:
    """An API may repeat the key in its links."""
    if not (values := secrets.values()):
        return page
    url = _hidden(ApiRequest(page.url).hiding(secrets).url, values)
    headers = {name: _hidden(value, values) for name, value in page.headers.items()}
    return rewritten(page, _hidden(page.html, values), url, headers)


def rewritten(page: Reply, text: str, url: str = "", headers: Mapping[str, str] | None = None) -> Reply:
    new = Reply(text, url or page.url, page.status, charset=page.charset, headers=headers or page.headers)
    new.response, new.redirected, new.authenticated = page.response, page.redirected, page.authenticated
    return new


def _hidden(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        bare = secret.rpartition(" ")[2]  # Without a scheme such as "Bearer".
        for written in (bare, quote(bare, safe="")) if len(bare) >= _SHORTEST_HIDDEN else ():
            text = text.replace(written, SECRET)
    return text
