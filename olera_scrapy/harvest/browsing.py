"""What a harvest needs from a browser, and the signs that a page needs one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from olera_scrapy.domain.text import squeeze
from olera_scrapy.forms import Form
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.planner import Step
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from olera_scrapy.harvest.finder import FormReader

_SCRIPT = re.compile(r"<script(?![^>]{0,200}json)|\son(?:click|load|key[a-z]{2,5}|submit)=", re.IGNORECASE)
_TEXTS = "//text()[not(ancestor::script or ancestor::style or ancestor::noscript or ancestor::template)]"
_OWN_TEXTS = f"{_TEXTS}[not(ancestor::title or ancestor::nav or ancestor::footer or ancestor::form)]"
_A_SHELL = 40


class NoBrowser(Exception):
    """There is none to be had. The message says how to get one."""


@dataclass(frozen=True)
class Sight:
    """A page after its scripts have run."""

    frames: list[Page]
    forms: list[Form]
    """Those that search."""


@dataclass(frozen=True)
class Turn:
    page: Reply
    more: bool


class Browser(Protocol):
    """Its coroutines raise what `Channel.fetch` raises, or NoBrowser."""

    async def look(self, page: Page, read: FormReader) -> Sight:
        """Run a page that has been fetched."""

    async def visit(
        self, form: Form, url: str, read: FormReader, step: Step, *, afresh: bool = False
    ) -> Turn:
        """A result page of the form on the page `url`, which is loaded only once unless `afresh`."""

    def pages_by_script(self, page: Page) -> bool:
        """Whether a result page has a control for the next one that only a script can work."""

    async def completed(self, url: str, page: Reply) -> Reply:
        """A detail page as its scripts complete it, on a site where they do. Never raises NoBrowser."""


@dataclass(frozen=True)
class BrowsingContext(Context):
    browser_for: BrowserSource


class BrowserSource(Protocol):
    def __call__(self, context: Context) -> Browser:
        """The site's browser, the same on every call."""


def browser_of(context: Context) -> Browser:
    assert isinstance(context, BrowsingContext)
    return context.browser_for(context)


def has_scripts(page: Page) -> bool:
    return _SCRIPT.search(page.html) is not None


def texts_of(page: Page, path: str = _TEXTS) -> list[str]:
    return [text for piece in page.tree.xpath(path, smart_strings=False) if (text := squeeze(piece))]


def is_shell(page: Page) -> bool:
    """Whether it says next to nothing of its own, so that its scripts may have the rest."""
    return sum(map(len, texts_of(page, _OWN_TEXTS))) < _A_SHELL


def gain(fetched: Page, drawn: Page) -> int:
    """How much text the scripts have added."""
    return sum(map(len, set(texts_of(drawn)) - set(texts_of(fetched))))


def as_reply(html: str, url: str, status: int = 200) -> Reply:
    return Reply(html, url, status, charset="utf-8")
