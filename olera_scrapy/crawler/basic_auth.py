"""Answering a site's HTTP Basic challenge with the user's login."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.http import Response

from olera_scrapy.crawler.requests import ONCE, route_of
from olera_scrapy.harvest.options import Options
from olera_scrapy.harvest.outcome import Outcome, Reason, Stop
from olera_scrapy.page import Page
from olera_scrapy.site import origin_of, same_site
from olera_scrapy.standards.credentials import basic_credentials, challenges, loses_encryption


class BasicAuth:
    """For one site. Scrapy takes the header off a request that is redirected to another origin."""

    def __init__(self, options: Options, outcome: Outcome, start: str) -> None:
        user = options.login_user
        self._header = basic_credentials(user, options.login_password) if user else None
        self._outcome, self._start, self._lock = outcome, start, asyncio.Lock()
        self._accepted: set[str | None] = set()
        self._refusal: Stop | None = None

    @property
    def is_signed_in(self) -> bool:
        return bool(self._accepted)

    async def send(self, request: Request, send: Callable[[Request], Awaitable[Response]]) -> Response:
        if origin_of(request.url) in self._accepted:
            request.headers.setdefault("Authorization", self._header)
        response = await send(request)
        asked = response.request
        if not self._header or not asked or "basic" not in challenges(Page.of(response)):
            return response
        if not same_site(self._start, asked.url):
            return response
        if asked.headers.get("Authorization") == self._header or ONCE in asked.meta:
            return response
        if loses_encryption([self._start, *route_of(asked)]):
            raise Stop(Reason.LOGIN, f"{asked.url} asks for the password without encryption. Not sent.")
        again = asked.copy()
        again.headers["Authorization"] = self._header
        # One at a time, as trying a wrong password again could lock the account.
        async with self._lock:
            if self._refusal:
                raise self._refusal
            response = await send(again)
            if response.status != 401:
                self._outcome.counts["logins"] += not self._accepted
                self._accepted.add(origin_of(again.url))
            elif not self._accepted:
                advice = "Check OLERA_LOGIN_USER and OLERA_LOGIN_PASSWORD."
                self._refusal = Stop(Reason.LOGIN, f"The site refused the login at {again.url}. {advice}")
                raise self._refusal
        return response
