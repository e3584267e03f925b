"""One session for Scrapy and the browser: each learns what the other has set or deleted."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from http.cookiejar import Cookie, CookieJar
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error

Key = tuple[str, str, str]
"""Domain, path and name."""


class Cookies:
    def __init__(self, jar: CookieJar, start: str) -> None:
        self._jar, self._host = jar, urlsplit(start).hostname or ""
        self._lock = asyncio.Lock()
        self._context: BrowserContext | None = None
        self._in_browser: Mapping[Key, str] = {}
        self._in_jar: Mapping[Key, str] = {}
        self._scripted: set[Key] = set()

    async def exchange(self, context: BrowserContext) -> None:
        async with self._lock:
            if context is not self._context:
                self._context, self._in_browser, self._in_jar = context, {}, {}
            shown = await _values(context)
            for key in self._in_browser.keys() - shown.keys():
                if gone := self._ours().get(key):
                    self._jar.clear(gone.domain, gone.path, gone.name)
            for key, value in shown.items() - self._in_browser.items():
                self._keep(key, value)
            ours = self._ours()
            kept = {key: cookie.value or "" for key, cookie in ours.items()}
            for domain, path, name in self._in_jar.keys() & shown.keys() - kept.keys():
                await context.clear_cookies(name=name, domain=domain, path=path)
                del shown[domain, path, name]
            for key, value in kept.items() - self._in_jar.items() - shown.items():
                await _give(context, key, ours[key])
                # Chromium may refuse one. That must not look as if a script had deleted it.
                if (await _values(context)).get(key) == value:
                    shown[key] = value
            self._in_browser, self._in_jar = shown, kept

    def of_site(self) -> list[str]:
        """The values that the site has set, as against its scripts."""
        return [cookie.value or "" for key, cookie in self._ours().items() if key not in self._scripted]

    def _ours(self) -> dict[Key, Cookie]:
        return {
            (domain, cookie.path, cookie.name): cookie
            for cookie in self._jar
            if self._is_ours(domain := self._as_browser(cookie.domain))
        }

    def _is_ours(self, domain: str) -> bool:
        bare = self._host.removeprefix("www.")
        return f".www.{bare}".endswith(f".{domain.lstrip('.')}")

    def _as_browser(self, domain: str) -> str:
        """Python's jar adds ".local" to a host without a dot, and a dot to an address."""
        bare = domain.lstrip(".")
        plain = "." not in self._host or self._host.replace(".", "").isdecimal()
        return self._host if plain and bare in (self._host, f"{self._host}.local") else domain

    def _keep(self, key: Key, value: str) -> None:
        if known := self._ours().get(key):
            known.value = value
            return
        self._scripted.add(key)
        domain, path, name = key
        domain, wide = domain if "." in domain else f"{domain}.local", domain.startswith(".")
        self._jar.set_cookie(
            Cookie(
                0, name, value, None, False, domain, wide, wide, path, True, False, None, True, None, None, {}
            )
        )


async def _values(context: BrowserContext) -> dict[Key, str]:
    return {(item["domain"], item["path"], item["name"]): item["value"] for item in await context.cookies()}


async def _give(context: BrowserContext, key: Key, cookie: Cookie) -> None:
    domain, path, name = key
    hidden = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))
    with suppress(Error):
        await context.add_cookies(
            [
                {
                    "name": name,
                    "value": cookie.value or "",
                    "domain": domain,
                    "path": path,
                    "secure": bool(cookie.secure),
                    "httpOnly": hidden,
                }
            ]
        )
