"""What the search forms of a site need from a browser."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from olera_scrapy.forms import Form
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.page import Page
from olera_scrapy.planner import Step
from olera_scrapy.sources.search.form_reader import FormReader, FoundForm


class NoBrowser(Exception):
    """There is none to be had. The message says how to get one."""


@dataclass(frozen=True)
class Sight:
    """A page after its scripts have run."""

    frames: list[Page]
    forms: list[Form]
    """Those that search."""


@dataclass(frozen=True)
class Exchange:
    """A script's request that was answered with JSON."""

    method: str
    url: str
    headers: Mapping[str, str]
    body: str
    answer: Reply


@dataclass(frozen=True)
class Turn:
    page: Reply
    more: bool
    bookmark: str
    """The browser's way back to this page in a later run. May be empty."""
    heard: tuple[Exchange, ...] = ()
    """What was asked to bring it up."""
    loaded: tuple[Exchange, ...] = ()
    """What the page had asked before it was worked."""


class Browser(Protocol):
    """Its coroutines raise what `Channel.fetch` raises, or NoBrowser."""

    async def look(self, page: Page, read: FormReader) -> Sight:
        """Run a page that has been fetched."""

    async def visit(
        self, found: FoundForm, read: FormReader, step: Step, bookmark: str | None, *, afresh: bool = False
    ) -> Turn:
        """A result page. `bookmark` is that of the page before. `afresh` fetches the form's page again."""

    def scripted_lists(self) -> list[str]:
        """The pages that were run, have no search form, and may show a list that a script draws or extends."""

    async def list_page(self, url: str, number: int, *, afresh: bool = False) -> Turn:
        """A page of such a list."""

    async def rest(self) -> None:
        """Close the tabs, which may keep asking the site. They open again when they are needed."""

    def pages_by_script(self, page: Page) -> bool:
        """Whether a result page has a control for the next one that only a script can work."""

    async def completed(self, url: str, page: Reply) -> Reply:
        """A detail page as its scripts complete it, on a site where they do. Never raises NoBrowser."""


def as_reply(html: str, url: str, status: int = 200) -> Reply:
    return Reply(html, url, status, charset="utf-8")
