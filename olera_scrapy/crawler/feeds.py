"""A feed that cannot be written stops the crawl. Scrapy would log a traceback for each item, and go on."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage

from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.errors import InputError


class _WatchedFile(io.RawIOBase):
    """Unbuffered, so that the crawl cannot have ended well by the time a write fails."""

    def __init__(self, file: IO[bytes], failed: Callable[[OSError], None]) -> None:
        self._file, self._failed = file, failed

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            self._failed(error)
        return len(data)

    def close(self) -> None:
        try:
            self._file.close()
        except OSError as error:
            self._failed(error)
        super().close()


class WatchedFileStorage(FileFeedStorage):
    _runtime: Runtime
    _uri: str

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        storage = cls(uri, feed_options=feed_options)
        storage._runtime, storage._uri = Runtime.of(crawler), uri
        return storage

    def open(self, spider: Spider) -> Any:
        return _WatchedFile(super().open(spider), self._failed)

    def _failed(self, error: OSError) -> None:
        self._runtime.abort(
            InputError(
                f"Cannot write the feed {Path(self._uri).name}: {error.strerror}. Free some space, and run "
                "again to resume. The listings so far are in the database: `olera export` gives them."
            )
        )
