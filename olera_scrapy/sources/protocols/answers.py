"""A protocol's answer as sound data, without the records that would spoil the whole page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from olera_scrapy.errors import UnreadableError
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.page import Page

_RECORD_TAG = re.compile(r"<(/?)(?:[\w.-]{1,40}:)?(?:record|entry)(?:\s[^<>]*)?(?<!/)>")
_BAD_REFERENCE = re.compile(
    r"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1[0-9a-f]));", re.IGNORECASE
)
_MOST_RECORDS = 10_000
_LONGEST_FRAME = 20_000


class Broken(FetchError):
    def __init__(self, page: Reply, message: str) -> None:
        super().__init__(message)
        self.page = page


def sound(page: Reply) -> tuple[Reply, int]:
    """The page, and how many broken records were cut out of it. Raises FetchError if that is not enough."""
    try:
        if page.kind != "html":
            getattr(page, page.kind)
    except UnreadableError as error:
        if page.kind == "xml" and page.status < 400:
            with suppress(UnreadableError):
                return _mended(page)
        if page.status >= 400:
            raise FetchError(f"{page.url} answers with status {page.status}.") from None
        raise Broken(page, str(error)) from None
    return page, 0


def _mended(page: Reply) -> tuple[Reply, int]:
    text = _BAD_REFERENCE.sub("", page.html)
    spans = list(_record_spans(text))
    head, tail = (text[: spans[0][0]], text[spans[-1][1] :]) if spans else ("", "")
    if len(spans) > _MOST_RECORDS or len(head) + len(tail) > _LONGEST_FRAME:
        raise UnreadableError
    Page(head + tail).xml  # noqa: B018 (a page that is cut off, or declares entities, is not mended)
    kept = []
    for start, end in spans:
        with suppress(UnreadableError):
            Page(head + text[start:end] + tail).xml  # noqa: B018
            kept.append(text[start:end])
    between = "".join(text[end:start] for (_, end), (start, _) in pairwise(spans))
    mended = Reply("".join([head, *kept, between, tail]), page.url, page.status, headers=page.headers)
    mended.xml  # noqa: B018
    return mended, len(spans) - len(kept)


def _record_spans(text: str) -> Iterator[tuple[int, int]]:
    """A record of MARC stands inside one of the protocol."""
    depth = start = 0
    for tag in _RECORD_TAG.finditer(text):
        if not tag[1]:
            depth, start = depth + 1, start if depth else tag.start()
        elif depth and not (depth := depth - 1):
            yield start, tag.end()


def complaint(page: Page, protocol: str) -> FetchError:
    fault = f"answers with status {page.status}" if page.status >= 400 else f"is no answer of {protocol}"
    return FetchError(f"{page.url} {fault}.")


def number_in(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,15}\s*", text) else None
