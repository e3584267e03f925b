"""What a harvest needs from a browser, and the signs that a page needs one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from olera_scrapy.domain.text import squeeze
from olera_scrapy.forms import Form
from olera_scrapy.forms.words import mentions
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.page import Page
from olera_scrapy.planner import Step

if TYPE_CHECKING:
    from olera_scrapy.harvest.finder import FormReader, FoundForm

_SCRIPT = re.compile(r"<script(?![^>]{0,200}json)|\son(?:click|load|key[a-z]{2,5}|submit)=", re.IGNORECASE)
_TEXTS = "//text()[not(ancestor::script or ancestor::style or ancestor::noscript or ancestor::template)]"
_FRAME = "ancestor::title or ancestor::nav or ancestor::footer or ancestor::form"
_OWN_TEXTS = f"{_TEXTS}[not(ancestor::*[@hidden])][not({_FRAME})]"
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
    bookmark: str
    """The browser's way back to this page in a later run. May be empty."""


class Browser(Protocol):
    """Its coroutines raise what `Channel.fetch` raises, or NoBrowser."""

    async def look(self, page: Page, read: FormReader) -> Sight:
        """Run a page that has been fetched."""

    async def visit(
        self, found: FoundForm, read: FormReader, step: Step, bookmark: str | None, *, afresh: bool = False
    ) -> Turn:
        """A result page. `bookmark` is that of the page before. `afresh` fetches the form's page again."""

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


def is_shell(page: Page, least: int = _A_SHELL) -> bool:
    """Whether it says next to nothing of its own, so that its scripts may have the rest."""
    return sum(map(len, texts_of(page, _OWN_TEXTS))) < least


def says_nothing_found(page: Page) -> bool:
    return any(mentions("nothing_found", text) for text in texts_of(page, _OWN_TEXTS))


def gain(fetched: Page, drawn: Page) -> int:
    """How much text the scripts have added."""
    return sum(map(len, set(texts_of(drawn)) - set(texts_of(fetched))))


def as_reply(html: str, url: str, status: int = 200) -> Reply:
    return Reply(html, url, status, charset="utf-8")
