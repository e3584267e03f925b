"""Keeping every page that a crawl fetches, as WARC. No request is kept, as that is where secrets are sent."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from olera_scrapy.crawler.redaction import Redactor
from olera_scrapy.crawler.requests import HOSTS
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.errors import InputError
from olera_scrapy.files.warc import WarcRecord, WarcWriter
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.kept import NOTE_TYPE, site_mark
from olera_scrapy.page import Headers, Page
from olera_scrapy.standards.redirects import REDIRECTS

# Scrapy has joined the chunks, and the body may lose a secret.
_OUTDATED = ("content-length", "transfer-encoding", "content-md5")
_LASTING_SECRETS = 100
"""A site that has had more changes them from page to page, so only the last pages can hold the next."""


class Archive:
    def __init__(self, crawler: Crawler) -> None:
        self._runtime = runtime = Runtime.of(crawler)
        self._redactor, self._secrets = Redactor([runtime.options.login_password]), 0
        folder, is_private = Path(runtime.options.archive).expanduser(), bool(runtime.options.login_user)
        self._writer = WarcWriter(folder, private=is_private)
        self._ids: WeakKeyDictionary[Response, str] = WeakKeyDictionary()
        self._failure: InputError | None = None
        crawler.signals.connect(self._asked, signals.request_scheduled)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)
        crawler.signals.connect(self._received, signals.response_received)
        crawler.signals.connect(self._writer.close, signals.engine_stopped)

    def note(self, site: str, note: Mapping[str, Any], page: Reply | None = None) -> None:
        """Raises InputError if the archive could not be written, so that the page is not closed."""
        uri, refers_to = self._redactor.url(page.url) if page else "urn:olera:run", ""
        if page:
            response = page.response
            as_fetched = isinstance(response, Response) and page.body is response.body
            refers_to = self._ids.get(response, "") if isinstance(response, Response) and as_fetched else ""
            if not refers_to:
                # It was drawn by the browser, mended, or completed from other answers.
                kind = {"html": "text/html"}.get(page.kind, f"application/{page.kind}")
                body = self._redactor.text(page.html).encode()
                self._write(resource := WarcRecord("resource", uri, body, f"{kind}; charset=utf-8"))
                refers_to = resource.id
        text = json.dumps({"site": site_mark(site), **self._hidden(note)}, separators=(",", ":"))
        self._write(WarcRecord("metadata", uri, text.encode(), NOTE_TYPE, refers_to=refers_to))
        if self._failure:
            raise self._failure

    def _hidden(self, thing: Any) -> Any:
        if isinstance(thing, Mapping):
            return {name: self._hidden(value) for name, value in thing.items()}
        if isinstance(thing, list | tuple):
            return list(map(self._hidden, thing))
        if not isinstance(thing, str):
            return thing
        return self._redactor.url(thing) if thing.startswith("http") else self._redactor.text(thing)

    def _asked(self, request: Request) -> None:
        body = request.body.decode("utf-8", "replace")
        self._take_out(
            self._redactor.learn_request(
                request.method, request.url, Headers(request.headers), body, is_scripts=HOSTS in request.meta
            )
        )

    def _downloaded(self, response: Response, request: Request) -> None:
        """By now the request has its cookies and credentials. A redirect gets no further than this."""
        self._asked(request)
        self._take_out(self._redactor.learn_response(_headers(response)))
        if response.status in REDIRECTS and "Location" in response.headers:
            self._keep(response, b"")

    def _received(self, response: Response, request: Request) -> None:
        if "replayed" not in request.flags and response not in self._ids:
            self._redactor.learn_response(_headers(response))
            self._keep(response, response.body)

    def _keep(self, response: Response, body: bytes) -> None:
        redactor = self._redactor
        stale = _OUTDATED if body else (*_OUTDATED, "content-encoding")
        headers = redactor.headers(pair for pair in _headers(response) if pair[0].lower() not in stale)
        record = WarcRecord("response", redactor.url(response.url), body, "", response.status, headers)
        self._write(replace(record, body=redactor.body(body, _charset(record))))
        self._ids[response] = record.id

    def _take_out(self, secrets: list[str]) -> None:
        """A page shows a key before its script sends it."""
        if not secrets or self._failure:
            return
        self._secrets += len(secrets)
        redactor = self._redactor

        def without(record: WarcRecord) -> WarcRecord:
            body = redactor.body(record.body, _charset(record), secrets)
            uri, headers = redactor.url(record.uri, secrets), redactor.headers(record.headers, secrets)
            return replace(record, uri=uri, body=body, headers=headers)

        try:
            self._writer.revise(without, *([8] if self._secrets > _LASTING_SECRETS else []))
        except InputError as error:
            self._fail(error)

    def _write(self, record: WarcRecord) -> None:
        try:
            if not self._failure:
                self._writer.write(record)
        except InputError as error:
            self._fail(error)

    def _fail(self, error: InputError) -> None:
        self._failure = error
        self._runtime.abort(error)


def _headers(response: Response) -> Iterable[tuple[str, str]]:
    pairs = response.headers.items()
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, values in pairs for value in values]


def _charset(record: WarcRecord) -> str:
    if not record.status:
        return "utf-8"
    return Page(record.body[:4096], headers=dict(record.headers)).charset or "utf-8"
